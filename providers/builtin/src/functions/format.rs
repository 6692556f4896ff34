//! `std:format`.

use cairn_engine::value::Value;

use super::{Arguments, Outcome, within_limit};

/// The verbs `s`, `v`, `d`, `f`, `t`, `q` and `x`, with a width, a precision and the flags `0`
/// and `-`.
pub(super) fn format(arguments: &Arguments) -> Outcome {
    let mut values = arguments.list("args").iter();
    let mut result = String::new();
    let mut rest = arguments.input();
    while let Some((before, after)) = rest.split_once('%') {
        result.push_str(before);
        let flags = after.find(|c: char| !c.is_ascii_digit() && !"-.".contains(c));
        let (flags, after) =
            after.split_at(flags.ok_or("the format ends in the middle of a verb")?);
        let mut letters = after.chars();
        match letters.next() {
            Some('%') | None => result.push('%'),
            Some(verb) => {
                let value =
                    values.next().ok_or("the format has more verbs than `args` has items")?;
                result.push_str(&formatted(value, verb, flags)?);
            }
        }
        within_limit(result.len(), 1)?;
        rest = letters.as_str();
    }
    match values.next() {
        Some(_) => Err("`args` has more items than the format has verbs".to_owned()),
        None => Ok((result + rest).into()),
    }
}

fn formatted(value: &Value, verb: char, flags: &str) -> Result<String, String> {
    let (width, precision) = flags.split_once('.').map_or((flags, None), |(w, p)| (w, Some(p)));
    let size = |digits: &str| match digits.trim_start_matches('-') {
        "" => Ok(0),
        digits => digits.parse::<u16>().map(usize::from).map_err(|_| "a width is too large"),
    };
    let precision = precision.map(size).transpose()?;
    let whole = value.as_number().and_then(|number| number.as_i64());
    let text = match (verb, value, whole) {
        ('s' | 'v', Value::String(text), _) => {
            text.chars().take(precision.unwrap_or(usize::MAX)).collect()
        }
        ('q', Value::String(_), _) | ('t' | 'v', Value::Bool(_), _) => {
            value.to_revealed_json().to_string()
        }
        ('d', _, Some(whole)) => whole.to_string(),
        ('x', _, Some(whole @ 0..)) => format!("{whole:x}"),
        ('v', Value::Number(number), _) => number.to_string(),
        ('f', Value::Number(number), _) => {
            format!("{:.*}", precision.unwrap_or(6), number.as_f64())
        }
        _ => {
            return Err(format!(
                "the verb `%{verb}` is not supported, or does not fit its item of `args`"
            ));
        }
    };
    let padding = size(width)?.saturating_sub(text.chars().count());
    let after_minus = text.strip_prefix('-').filter(|_| value.as_number().is_some());
    Ok(match (width.chars().next(), after_minus) {
        (Some('-'), _) => text + &" ".repeat(padding),
        (Some('0'), Some(digits)) => format!("-{}{digits}", "0".repeat(padding)),
        (Some('0'), None) => "0".repeat(padding) + &text,
        _ => " ".repeat(padding) + &text,
    })
}
