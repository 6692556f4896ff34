//! `format` and `formatlist`.

use cairn_engine::value::Value;

use super::conversion::{flag_of, text_of};
use super::{Arguments, Outcome, documents, within_limit};

/// A verb is `%`, flags, a width, a precision, the number of its argument in brackets, and a letter.
pub(super) fn format(mut rest: &str, values: &[Value]) -> Outcome {
    let (mut result, mut next, mut used) = (String::new(), 0, 0);
    while let Some((before, after)) = rest.split_once('%') {
        result.push_str(before);
        let flags = after.find(|c: char| !c.is_ascii_digit() && !"-.+# ".contains(c));
        let (flags, mut after) =
            after.split_at(flags.ok_or("the format ends in the middle of a verb")?);
        if let Some((number, letter)) = after.strip_prefix('[').and_then(|it| it.split_once(']')) {
            next = number
                .parse::<usize>()
                .ok()
                .and_then(|it| it.checked_sub(1))
                .ok_or("arguments are numbered from 1")?;
            after = letter;
        }
        let mut letters = after.chars();
        match letters.next().ok_or("the format ends in the middle of a verb")? {
            '%' => result.push('%'),
            verb => {
                let value =
                    values.get(next).ok_or("the format has more verbs than `args` has items")?;
                result.push_str(&formatted(value, verb, flags)?);
                (next, used) = (next + 1, used.max(next + 1));
            }
        }
        within_limit(result.len(), 1)?;
        rest = letters.as_str();
    }
    match used < values.len() {
        true => Err("`args` has more items than the format has verbs".to_owned()),
        false => Ok((result + rest).into()),
    }
}

/// One text for each item of the lists among the arguments.
pub(super) fn each(arguments: &Arguments) -> Outcome {
    let values = arguments.list("args");
    let mut lengths = values.iter().filter_map(Value::as_list).map(<[_]>::len);
    let count = lengths.next().unwrap_or(1);
    if lengths.any(|it| it != count) {
        return Err("the lists differ in length".to_owned());
    }
    let mut size = 0;
    let text = |at: usize| {
        let row: Vec<_> = values
            .iter()
            .map(|it| it.as_list().and_then(|items| items.get(at)).unwrap_or(it).clone())
            .collect();
        let text = format(arguments.input(), &row)?;
        size += text.as_str().map_or(0, str::len);
        within_limit(size, 1).map(|()| text)
    };
    (0..count).map(text).collect::<Result<_, _>>().map(Value::List)
}

fn formatted(value: &Value, verb: char, flags: &str) -> Result<String, String> {
    let (flags, sizes) =
        flags.split_at(flags.len() - flags.trim_start_matches(['-', '+', '#', ' ', '0']).len());
    let (width, precision) = sizes.split_once('.').map_or((sizes, None), |(w, p)| (w, Some(p)));
    let size = |digits: &str| match digits {
        "" => Ok(0),
        digits => digits.parse::<u16>().map(usize::from).map_err(|_| "a width is too large"),
    };
    let precision = precision.map(size).transpose()?;
    let number = value.as_number().or_else(|| Some(value.as_str()?.parse::<f64>().ok()?.into()));
    let whole = number.and_then(|it| it.as_i64());
    let signed = |digits: fn(u64) -> String| {
        whole.map(|it| format!("{}{}", if it < 0 { "-" } else { "" }, digits(it.unsigned_abs())))
    };
    let cut =
        || Some(text_of(value)?.chars().take(precision.unwrap_or(usize::MAX)).collect::<String>());
    let text = match verb {
        'v' => {
            text_of(value).filter(|_| !flags.contains('#')).or_else(|| Some(documents::json(value)))
        }
        's' => cut(),
        'q' => cut().map(|it| documents::json(&it.into())),
        't' => flag_of(value).map(|it| it.to_string()),
        'd' => signed(|it| it.to_string()),
        'b' => signed(|it| format!("{it:b}")),
        'o' => signed(|it| format!("{it:o}")),
        'x' => signed(|it| format!("{it:x}")),
        'X' => signed(|it| format!("{it:X}")),
        'f' => number.map(|it| format!("{:.*}", precision.unwrap_or(6), it.as_f64())),
        _ => None,
    };
    let text = text.ok_or_else(|| {
        format!("the verb `%{verb}` is not supported, or does not fit its item of `args`")
    })?;
    let is_number = "dboxXf".contains(verb);
    let (sign, digits) = match text.strip_prefix('-').filter(|_| is_number) {
        Some(digits) => ("-", digits),
        None => (
            ["+", " "].into_iter().find(|it| is_number && flags.contains(it)).unwrap_or_default(),
            text.as_str(),
        ),
    };
    let padding = size(width)?.saturating_sub(sign.len() + digits.chars().count());
    Ok(match (flags.contains('-'), flags.contains('0')) {
        (true, _) => format!("{sign}{digits}{}", " ".repeat(padding)),
        (false, true) => format!("{sign}{}{digits}", "0".repeat(padding)),
        (false, false) => format!("{}{sign}{digits}", " ".repeat(padding)),
    })
}
