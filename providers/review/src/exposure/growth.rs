//! Numbers that move the wrong way: sizes that grow many times over, and backups that get shorter.

use cairn_engine::review::Remark;
use cairn_engine::review::Severity::Medium;
use cairn_engine::value::Value;

use super::{Resource, remark};
use crate::body::{at, is_unknown, member, text};

/// Growth is worth a word from this many times over, and once it reaches this much.
const TIMES: f64 = 4.0;
const LEAST: f64 = 10.0;

/// How the names of counts and sizes end, in lower case.
const AMOUNTS: [&str; 13] = [
    "count",
    "capacity",
    "replicas",
    "nodes",
    "instances",
    "throughput",
    "throughputunits",
    "vcores",
    "sizegb",
    "sizemb",
    "sizebytes",
    "quota",
    "workers",
];
/// Counts that cost nothing.
const FREE: [&str; 5] = ["retry", "delivery", "failure", "violation", "domain"];

/// What a server keeps its backups for unless it says otherwise.
const DEFAULT_BACKUP_DAYS: f64 = 7.0;

pub(super) fn between(before: &Resource<'_>, after: &Resource<'_>) -> Vec<Remark> {
    let mut remarks = Vec::new();
    walk("", before.body, after.body, &mut remarks);
    if after.kind.ends_with("/flexibleservers") {
        let [old, new] = [before, after].map(|it| at(it.body, "backup.backupRetentionDays"));
        let days = |it: &Value| {
            (!is_unknown(it)).then(|| it.as_number().map_or(DEFAULT_BACKUP_DAYS, |it| it.as_f64()))
        };
        remarks.extend(match days(old).zip(days(new)) {
            Some((old, new)) => (new < old).then(|| {
                remark(
                    ("recovery-off", Medium),
                    true,
                    &format!("keeps backups for {new} days, not {old}"),
                )
            }),
            None => (old != new)
                .then(|| remark(("recovery-off", Medium), false, "keeps backups for fewer days")),
        });
    }
    remarks
}

fn walk(path: &str, old: &Value, new: &Value, remarks: &mut Vec<Remark>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(_), Value::Object(members)) => {
            for (key, value) in members.iter().filter(|(key, _)| *key != "tags") {
                let inner = match (path, key.as_str()) {
                    (_, "properties") => path.to_owned(),
                    ("", _) => key.clone(),
                    _ => format!("{path}.{key}"),
                };
                walk(&inner, member(old, key), value, remarks);
            }
        }
        (Value::List(old), Value::List(new)) => {
            let named: std::collections::HashMap<_, _> =
                old.iter().filter_map(|it| Some((member(it, "name").as_str()?, it))).collect();
            for (position, item) in new.iter().enumerate() {
                let earlier = member(item, "name")
                    .as_str()
                    .map_or(old.get(position), |name| named.get(name).copied());
                earlier
                    .into_iter()
                    .for_each(|it| walk(&format!("{path}[{position}]"), it, item, remarks));
            }
        }
        _ => {
            let sizes = size(path, old)
                .zip(size(path, new))
                .filter(|(old, new)| *old > 0.0 && *new >= LEAST.max(old * TIMES));
            remarks.extend(sizes.map(|(from, to)| {
                let effect = format!(
                    "grows `{path}` {}-fold, from `{}` to `{}`",
                    (to / from).floor(),
                    text(old),
                    text(new)
                );
                remark(("growth", Medium), true, &effect)
            }));
        }
    }
}

fn size(path: &str, value: &Value) -> Option<f64> {
    let path = path.to_lowercase();
    match value {
        Value::Number(number) => {
            let name = path.rsplit('.').next()?;
            (AMOUNTS.iter().any(|it| name.ends_with(it))
                && !FREE.iter().any(|it| name.contains(it)))
            .then(|| number.as_f64())
        }
        // The cores: 8 in `Standard_D8ds_v5`, and 2 in `GP_Gen5_2`.
        Value::String(name)
            if !is_unknown(value) && (path.ends_with("sku.name") || path.ends_with("vmsize")) =>
        {
            let mut numbers =
                name.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok());
            if name.contains("Gen") { numbers.nth(1) } else { numbers.next() }
        }
        _ => None,
    }
}
