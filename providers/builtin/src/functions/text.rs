//! Functions on strings.

use cairn_engine::value::Value;
use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use super::Parameter::{Integer, List, Text, Texts};
use super::{Arguments, Definition, INPUT, Outcome, format, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("basename", &[INPUT], |a| Ok(basename(a.input()).into())),
    ("chomp", &[INPUT], |a| Ok(a.input().trim_end_matches(['\r', '\n']).into())),
    ("endswith", &[INPUT, Text("suffix")], |a| Ok(a.input().ends_with(a.text("suffix")).into())),
    ("format", &[INPUT, List("args")], format::format),
    ("indent", &[INPUT, Integer("spaces")], indent),
    ("join", &[Texts("input"), Text("separator")], join),
    ("lower", &[INPUT], |a| Ok(a.input().to_lowercase().into())),
    ("replace", &[Text("text"), Text("search"), Text("replace")], replace),
    ("split", &[Text("text"), Text("separator")], split),
    ("startswith", &[INPUT, Text("prefix")], |a| {
        Ok(a.input().starts_with(a.text("prefix")).into())
    }),
    ("strrev", &[INPUT], |a| Ok(a.input().graphemes(true).rev().collect::<String>().into())),
    ("substr", &[INPUT, Integer("offset"), Integer("length")], substr),
    ("title", &[INPUT], |a| {
        Ok(a.input().split_word_bounds().map(capitalised).collect::<String>().into())
    }),
    ("trim", &[INPUT, Text("cutset")], |a| {
        Ok(a.input().trim_matches(|c| a.text("cutset").contains(c)).into())
    }),
    ("trimprefix", &[INPUT, Text("prefix")], |a| {
        Ok(a.input().strip_prefix(a.text("prefix")).unwrap_or(a.input()).into())
    }),
    ("trimspace", &[INPUT], |a| Ok(a.input().trim().into())),
    ("trimsuffix", &[INPUT, Text("suffix")], |a| {
        Ok(a.input().strip_suffix(a.text("suffix")).unwrap_or(a.input()).into())
    }),
    ("upper", &[INPUT], |a| Ok(a.input().to_uppercase().into())),
];

fn basename(path: &str) -> &str {
    let fallback = if path.is_empty() { "." } else { "/" };
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(fallback)
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    first + &letters.as_str().to_lowercase()
}

fn indent(arguments: &Arguments) -> Outcome {
    let spaces = arguments.integer("spaces").and_then(|spaces| usize::try_from(spaces).ok());
    let spaces = spaces.ok_or("`spaces` cannot be negative")?;
    within_limit(arguments.input().split('\n').count(), spaces)?;
    Ok(arguments.input().replace('\n', &format!("\n{}", " ".repeat(spaces))).into())
}

fn join(arguments: &Arguments) -> Outcome {
    let pieces: Option<Vec<_>> = arguments.list("input").iter().map(Value::as_str).collect();
    let pieces = pieces.ok_or("an item of `input` is null; `std:compact` drops those")?;
    within_limit(pieces.len(), arguments.text("separator").len())?;
    Ok(pieces.join(arguments.text("separator")).into())
}

fn split(arguments: &Arguments) -> Outcome {
    let separator = arguments.text("separator");
    let pieces = arguments.text("text").split(separator);
    let pieces = pieces.filter(|piece| !separator.is_empty() || !piece.is_empty());
    within_limit(pieces.clone().count(), size_of::<Value>())?;
    Ok(Value::List(pieces.map(Value::from).collect()))
}

/// A search between slashes is a regular expression.
fn replace(arguments: &Arguments) -> Outcome {
    let [text, search, replacement] =
        ["text", "search", "replace"].map(|name| arguments.text(name));
    let Some(pattern) = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        within_limit(text.matches(search).count(), replacement.len())?;
        return Ok(text.replace(search, replacement).into());
    };
    let regex = Regex::new(pattern).map_err(|_| "`search` is not a valid regular expression")?;
    within_limit(regex.find_iter(text).count(), replacement.len())?;
    within_limit(replacement.matches('$').count(), text.len())?;
    Ok(regex.replace_all(text, replacement).into_owned().into())
}

/// A negative offset counts from the end, and a negative length takes the rest.
fn substr(arguments: &Arguments) -> Outcome {
    let letters = arguments.input().graphemes(true);
    let offset = match arguments.integer("offset").unwrap_or(0) {
        offset @ 0.. => offset,
        offset => offset.rem_euclid(letters.clone().count().max(1) as i64),
    };
    let size = |number: i64| usize::try_from(number).unwrap_or(usize::MAX);
    let length = size(arguments.integer("length").unwrap_or(-1));
    Ok(letters.skip(size(offset)).take(length).collect::<String>().into())
}
