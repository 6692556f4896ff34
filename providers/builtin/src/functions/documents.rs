//! Functions that write JSON and YAML, and read YAML and CSV.

use cairn_engine::value::{Map, Value};

use super::Parameter::Any;
use super::{Arguments, Definition, INPUT, Outcome, list, within_limit};

pub(super) const ALL: &[Definition] = &[
    ("csvdecode", &[INPUT], csv_decode),
    ("jsonencode", &[Any("input")], |a| Ok(json(a.value("input")).into())),
    ("yamldecode", &[INPUT], yaml_decode),
    ("yamlencode", &[Any("input")], yaml_encode),
];

/// With the escapes of Go's encoder, so that a hash of it is Terraform's.
pub(super) fn json(value: &Value) -> String {
    let escape =
        |text: String, letter: char| text.replace(letter, &format!("\\u{:04x}", u32::from(letter)));
    ['<', '>', '&', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(value.to_revealed_json().to_string(), escape)
}

fn csv_decode(arguments: &Arguments) -> Outcome {
    let mut reader = csv::Reader::from_reader(arguments.input().as_bytes());
    let header =
        reader.headers().ok().filter(|it| !it.is_empty()).ok_or("`input` has no header")?.clone();
    within_limit(
        arguments.input().lines().count(),
        header.as_slice().len() + header.len() * 2 * size_of::<Value>(),
    )?;
    let row = |row: csv::Result<csv::StringRecord>| {
        let row = row.map_err(|error| {
            format!(
                "line {} of `input` does not fit its header",
                error.position().map_or(0, csv::Position::line)
            )
        })?;
        let cells =
            header.iter().zip(&row).map(|(name, cell)| (name.to_owned(), cell.into())).collect();
        Map::from_distinct(cells)
            .map(Value::from)
            .map_err(|_| "two columns have one name".to_owned())
    };
    list(reader.records().map(row).collect::<Result<Vec<_>, _>>()?)
}

fn yaml_decode(arguments: &Arguments) -> Outcome {
    let parsed = serde_saphyr::from_str::<serde_json::Value>(
        arguments.input().trim_start_matches('\u{feff}'),
    );
    parsed.map(Value::from).map_err(|error| match error.location() {
        Some(place) => format!("`input` is not YAML, at line {}", place.line()),
        None => "`input` is not YAML".to_owned(),
    })
}

fn yaml_encode(arguments: &Arguments) -> Outcome {
    let value = arguments.value("input");
    let end = if matches!(value, Value::Null | Value::Bool(_) | Value::Number(_)) {
        "\n...\n"
    } else {
        "\n"
    };
    Ok((yaml_lines(value).join("\n") + end).into())
}

/// Terraform's layout: every string and key in quotes, and a list as far in as its key.
fn yaml_lines(value: &Value) -> Vec<String> {
    let indented = |line: String| format!("  {line}");
    match value {
        Value::List(items) if !items.is_empty() => {
            let marked = |(at, line): (usize, String)| {
                if at == 0 { format!("- {line}") } else { indented(line) }
            };
            items
                .iter()
                .flat_map(|item| yaml_lines(item).into_iter().enumerate().map(marked))
                .collect()
        }
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, member): (&String, &Value)| {
                let (key, lines) = (serde_json::Value::from(key.as_str()), yaml_lines(member));
                match member {
                    Value::List(items) if !items.is_empty() => {
                        [vec![format!("{key}:")], lines].concat()
                    }
                    Value::Object(inner) if !inner.is_empty() => [format!("{key}:")]
                        .into_iter()
                        .chain(lines.into_iter().map(indented))
                        .collect(),
                    _ => vec![format!("{key}: {}", lines.concat())],
                }
            };
            members.iter().flat_map(member).collect()
        }
        scalar => vec![scalar.to_revealed_json().to_string()],
    }
}
