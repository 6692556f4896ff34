//! Functions on strings.

use cairn_engine::value::Value;
use regex::Regex;
use unicode_segmentation::UnicodeSegmentation;

use super::Parameter::{Integer, List, Rest, Text, Texts};
use super::{Arguments, Definition, INPUT, Outcome, format, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("basename", &[INPUT], |a| Ok(basename(a.input()).into())),
    ("chomp", &[INPUT], |a| Ok(a.input().trim_end_matches(['\r', '\n']).into())),
    ("dirname", &[INPUT], |a| Ok(dirname(a.input()).into())),
    ("endswith", &[INPUT, Text("suffix")], |a| Ok(a.input().ends_with(a.text("suffix")).into())),
    ("format", &[INPUT, Rest(&List("args"))], |a| format::format(a.input(), a.list("args"))),
    ("formatlist", &[INPUT, Rest(&List("args"))], format::each),
    ("indent", &[Integer("spaces"), INPUT], indent),
    ("join", &[Text("separator"), Texts("input")], join),
    ("lower", &[INPUT], |a| Ok(a.input().to_lowercase().into())),
    ("regex", &[Text("pattern"), Text("string")], |a| {
        Ok(matches(a, 1)?.pop().ok_or("the pattern matches nothing")?)
    }),
    ("regexall", &[Text("pattern"), Text("string")], |a| matches(a, usize::MAX).map(Value::List)),
    ("replace", &[Text("text"), Text("search"), Text("replace")], replace),
    ("split", &[Text("separator"), Text("text")], split),
    ("startswith", &[INPUT, Text("prefix")], |a| {
        Ok(a.input().starts_with(a.text("prefix")).into())
    }),
    ("strcontains", &[INPUT, Text("substring")], |a| {
        Ok(a.input().contains(a.text("substring")).into())
    }),
    ("strrev", &[INPUT], |a| Ok(a.input().graphemes(true).rev().collect::<String>().into())),
    ("substr", &[INPUT, Integer("offset"), Integer("length")], substr),
    ("title", &[INPUT], title),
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

fn dirname(path: &str) -> String {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let (is_absolute, mut parts) = (path.starts_with('/'), Vec::new());
    for part in folder.split('/').filter(|it| !matches!(*it, "" | ".")) {
        let goes_up = part == ".." && (parts.pop_if(|last| *last != "..").is_some() || is_absolute);
        parts.extend((!goes_up).then_some(part));
    }
    match is_absolute {
        true => format!("/{}", parts.join("/")),
        false if parts.is_empty() => ".".to_owned(),
        false => parts.join("/"),
    }
}

/// Terraform leaves the other letters of a word as they are.
fn title(arguments: &Arguments) -> Outcome {
    let text = arguments.input();
    if !arguments.is_terraforms {
        return Ok(text.split_word_bounds().map(capitalised).collect::<String>().into());
    }
    let words = text.split_inclusive(|it: char| {
        (it.is_ascii() && !it.is_alphanumeric() && it != '_') || it.is_whitespace()
    });
    Ok(words
        .flat_map(|word| {
            word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1))
        })
        .collect::<String>()
        .into())
}

/// Each match is its text, or else the list or the object of its groups.
fn matches(arguments: &Arguments, most: usize) -> Result<Vec<Value>, String> {
    let regex = Regex::new(arguments.text("pattern"))
        .map_err(|_| "`pattern` is not a valid regular expression")?;
    let (names, text): (Vec<_>, _) =
        (regex.capture_names().skip(1).collect(), arguments.text("string"));
    let named: Option<Vec<_>> = names.iter().copied().collect();
    if named.is_none() && names.iter().any(Option::is_some) {
        return Err("`pattern` has groups with names and groups without".to_owned());
    }
    within_limit(
        text.len() + regex.find_iter(text).take(most).count() * size_of::<Value>(),
        regex.captures_len(),
    )?;
    let value = |found: regex::Captures<'_>| {
        let groups = found.iter().skip(1).map(|it| it.map_or(Value::Null, |it| it.as_str().into()));
        match &named {
            _ if names.is_empty() => found[0].into(),
            Some(names) => {
                Value::Object(names.iter().map(|it| (*it).to_owned()).zip(groups).collect())
            }
            None => Value::List(groups.collect()),
        }
    };
    Ok(regex.captures_iter(text).take(most).map(value).collect())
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
        offset if arguments.is_terraforms => {
            offset.saturating_add(letters.clone().count() as i64).max(0)
        }
        offset => offset.rem_euclid(letters.clone().count().max(1) as i64),
    };
    let size = |number: i64| usize::try_from(number).unwrap_or(usize::MAX);
    let length = match size(arguments.integer("length").unwrap_or(-1)) {
        // So it is in Terraform.
        0 if arguments.is_terraforms && arguments.integer("offset") < Some(0) => usize::MAX,
        length => length,
    };
    Ok(letters.skip(size(offset)).take(length).collect::<String>().into())
}
