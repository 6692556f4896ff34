//! `$filter`, as far as clients use it to look objects up: `eq` and `startsWith`, joined by `and`.

use serde_json::Value;

use crate::http::{Answer, Reply};
use crate::json::text;

struct Condition {
    member: String,
    /// In lower case, since Graph ignores case.
    wanted: String,
    is_prefix: bool,
}

pub(super) struct Filter(Vec<Condition>);

impl Filter {
    pub(super) fn parse(filter: &str) -> Answer<Self> {
        let (mut conditions, mut rest) = (Vec::new(), filter.trim());
        while !rest.is_empty() {
            let (condition, after) = condition(rest).ok_or_else(|| {
                let message = format!("The sandbox cannot filter by {filter}.");
                Reply::error(400, "Request_UnsupportedQuery", message)
            })?;
            conditions.push(condition);
            rest = after;
        }
        Ok(Self(conditions))
    }

    pub(super) fn passes(&self, object: &Value) -> bool {
        self.0.iter().all(|Condition { member, wanted, is_prefix }| {
            let found = text(object, member).to_lowercase();
            if *is_prefix { found.starts_with(wanted) } else { found == *wanted }
        })
    }
}

/// The first condition, and those that follow it.
fn condition(filter: &str) -> Option<(Condition, &str)> {
    let (head, rest) = filter.split_once('\'')?;
    let (wanted, rest) = literal(rest)?;
    let (member, rest, is_prefix) = match head.trim().split_once('(') {
        Some((function, member)) if function.eq_ignore_ascii_case("startsWith") => {
            (member.strip_suffix(',')?, rest.strip_prefix(')')?, true)
        }
        Some(_) => return None,
        None => (head.trim().strip_suffix(" eq")?, rest, false),
    };
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix(" and ")? };
    let is_name = member.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let condition =
        Condition { member: member.to_owned(), wanted: wanted.to_lowercase(), is_prefix };
    is_name.then_some((condition, rest))
}

/// The text up to the closing quote, in which a quote is doubled, and what follows it.
fn literal(mut rest: &str) -> Option<(String, &str)> {
    let mut text = String::new();
    loop {
        let (part, after) = rest.split_once('\'')?;
        text.push_str(part);
        let Some(more) = after.strip_prefix('\'') else { return Some((text, after)) };
        text.push('\'');
        rest = more;
    }
}
