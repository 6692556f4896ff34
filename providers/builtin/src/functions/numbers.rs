//! Functions on numbers.

use cairn_engine::value::Value;

use super::Parameter::{Integer, Number, Numbers, Optional, Rest, Text};
use super::{Arguments, Definition, Outcome, list, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("abs", &[Number("input")], |a| number(a.number("input").map(f64::abs))),
    ("ceil", &[Number("input")], |a| number(a.number("input").map(f64::ceil))),
    ("floor", &[Number("input")], |a| number(a.number("input").map(f64::floor))),
    ("log", &[Number("input"), Number("base")], |a| {
        number(a.number("input").zip(a.number("base")).map(|(it, base)| it.log(base)))
    }),
    ("max", &[Rest(&Numbers("input"))], |a| number(numbers(a).reduce(f64::max))),
    ("min", &[Rest(&Numbers("input"))], |a| number(numbers(a).reduce(f64::min))),
    ("parseint", &[Text("input"), Optional(&Integer("base"))], parse),
    ("pow", &[Number("base"), Number("exponent")], |a| {
        number(a.number("base").zip(a.number("exponent")).map(|(base, it)| base.powf(it)))
    }),
    ("range", &[Optional(&Number("start")), Number("limit"), Optional(&Number("step"))], range),
    ("signum", &[Integer("input")], |a| Ok(a.integer("input").unwrap_or(0).signum().into())),
    ("sum", &[Numbers("input")], |a| {
        number(numbers(a).reduce(|sum, it| sum + it).or((!a.is_terraforms).then_some(0.0)))
    }),
];

fn number(number: Option<f64>) -> Outcome {
    Ok(number.filter(|number| number.is_finite()).ok_or("`input` gives no number")?.into())
}

fn numbers(arguments: &Arguments) -> impl Iterator<Item = f64> {
    arguments.list("input").iter().filter_map(Value::as_number).map(|number| number.as_f64())
}

fn parse(arguments: &Arguments) -> Outcome {
    let base = u32::try_from(arguments.integer("base").unwrap_or(10))
        .ok()
        .filter(|it| (2..=36).contains(it));
    let number = i64::from_str_radix(arguments.input(), base.ok_or("`base` must be from 2 to 36")?);
    Ok(number.map_err(|_| "`input` is not a whole number in that base")?.into())
}

fn range(arguments: &Arguments) -> Outcome {
    let [start, limit] = ["start", "limit"].map(|name| arguments.number(name).unwrap_or(0.0));
    let step = arguments.number("step").unwrap_or(if start > limit { -1.0 } else { 1.0 });
    if step == 0.0 || (arguments.is_terraforms && (limit - start) * step < 0.0) {
        return Err("`step` does not lead from `start` to `limit`".to_owned());
    }
    let count = ((limit - start) / step).ceil() as usize;
    within_limit(count, size_of::<Value>())?;
    list((0..count).map(|index| (start + step * index as f64).into()))
}
