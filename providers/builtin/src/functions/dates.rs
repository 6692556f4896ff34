//! Functions on timestamps in the form of RFC 3339.

use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::Parameter::Text;
use super::{Arguments, Definition, Outcome};

pub(super) const ALL: &[Definition] = &[
    ("formatdate", &[Text("format"), Text("timestamp")], format),
    ("timeadd", &[Text("timestamp"), Text("duration")], add),
    ("timecmp", &[Text("timestampa"), Text("timestampb")], |a| {
        Ok((time(a, "timestampa")?.cmp(&time(a, "timestampb")?) as i64).into())
    }),
];

/// Terraform's letters, with the directives of `strftime` for them.
#[rustfmt::skip]
const LETTERS: [(&str, &str); 23] = [
    ("YYYY", "%Y"), ("YY", "%y"), ("MMMM", "%B"), ("MMM", "%b"), ("MM", "%m"), ("M", "%-m"),
    ("DD", "%d"), ("D", "%-d"), ("EEEE", "%A"), ("EEE", "%a"), ("hh", "%H"), ("h", "%-H"),
    ("HH", "%I"), ("H", "%-I"), ("AA", "%p"), ("aa", "%P"), ("mm", "%M"), ("m", "%-M"),
    ("ss", "%S"), ("s", "%-S"), ("ZZZZZ", "%:z"), ("ZZZZ", "%z"), ("ZZZ", "%z"),
];

fn time(arguments: &Arguments, name: &str) -> Result<ZonedDateTime, String> {
    let text = arguments.text(name);
    let parsed = || {
        let offset = Pieces::parse(text).ok()?.to_numeric_offset()?;
        Some(text.parse::<Timestamp>().ok()?.to_zoned_datetime(TimeZone::fixed(offset)))
    };
    parsed().ok_or_else(|| format!("`{name}` is not a time such as 2030-01-31T12:00:00Z"))
}

fn add(arguments: &Arguments) -> Outcome {
    let duration = arguments
        .text("duration")
        .parse::<SignedDuration>()
        .map_err(|_| "`duration` is not one such as 1h30m")?;
    written(
        &time(arguments, "timestamp")?
            .checked_add(duration)
            .map_err(|_| "the time is out of range")?,
        "YYYY-MM-DD'T'hh:mm:ssZ",
    )
}

fn format(arguments: &Arguments) -> Outcome {
    written(&time(arguments, "timestamp")?, arguments.text("format"))
}

fn written(time: &ZonedDateTime, mut format: &str) -> Outcome {
    let (mut text, mut is_quoted) = (String::new(), false);
    while let Some(first) = format.chars().next() {
        let is_letter = first.is_ascii_alphabetic() && !is_quoted;
        let length = if is_letter {
            format.len() - format.trim_start_matches(first).len()
        } else if format.starts_with("''") {
            2
        } else {
            first.len_utf8()
        };
        let word;
        (word, format) = format.split_at(length);
        match word {
            "''" => text.push('\''),
            "'" => is_quoted = !is_quoted,
            _ if !is_letter => text += word,
            "Z" if time.offset().is_zero() => text += "Z",
            "ZZZ" if time.offset().is_zero() => text += "UTC",
            "Z" => text += &time.strftime("%:z").to_string(),
            _ => {
                let (_, directive) = LETTERS
                    .iter()
                    .find(|(letters, _)| *letters == word)
                    .ok_or("`format` has a letter that means nothing; put text between `'`")?;
                text += &time.strftime(directive).to_string();
            }
        }
    }
    if is_quoted {
        Err("`format` has a `'` that is never closed".to_owned())
    } else {
        Ok(text.into())
    }
}
