//! What a step newly exposes.
//!
//! Each rule lists the exposures of one resource, or the guards that it has, by what they are and not
//! by their place. A finding is an exposure that comes, or a guard that goes.

mod access;
mod addresses;
mod governance;
mod growth;
mod network;
mod ports;
mod settings;

use std::collections::HashSet;
use std::net::Ipv4Addr;

use cairn_engine::review::{Remark, Severity, Side, Subject};
use cairn_engine::value::{Value, has_gap};

use crate::path;

/// A rule's name, and the severity of what it finds.
type Rule = (&'static str, Severity);

/// A resource, for the rules.
struct Resource<'a> {
    /// Its type in lower case, with no `microsoft.`.
    kind: String,
    id: String,
    body: &'a Value,
}

impl<'a> Resource<'a> {
    fn new(side: &Side, body: &'a Value) -> Self {
        let kind = side.request.kind.to_ascii_lowercase();
        Self {
            kind: kind.strip_prefix("microsoft.").unwrap_or(&kind).to_owned(),
            id: path::id_of(side),
            body,
        }
    }

    fn name(&self) -> String {
        cairn_engine::id::name(&self.id).to_lowercase()
    }

    /// Its own body if it is of the type `parent/list`, and its `list` if it is a `parent`.
    fn itself_or_listed(&self, parent: &str, list: &str) -> &'a [Value] {
        match self.kind.strip_prefix(parent) {
            Some("") => crate::body::items(crate::body::at(self.body, list)),
            Some(child) if child.strip_prefix('/') == Some(list) => std::slice::from_ref(self.body),
            _ => &[],
        }
    }
}

struct Exposure {
    rule: Rule,
    /// What tells it from others of its rule.
    identity: String,
    /// What the step does, if this is new: a phrase such as "opens port 22".
    effect: String,
    /// The unknown that decides whether it is one.
    doubt: Option<String>,
    /// It follows from what is not set.
    is_default: bool,
    /// The addresses that it admits, if they are one range. A part of an old one is not new.
    range: Option<(Ipv4Addr, Ipv4Addr)>,
}

struct Guard {
    rule: Rule,
    identity: String,
    /// What the step does, if this goes.
    effect: String,
    /// `None` if that is unknown.
    holds: Option<bool>,
    /// It counts as lost even if all that it guarded goes too.
    is_missed: bool,
}

/// What the rules have found in one resource.
#[derive(Default)]
struct Posture {
    exposures: Vec<Exposure>,
    guards: Vec<Guard>,
    /// It sends every log, whichever it names.
    covers_all_logs: bool,
    /// What its delete does, for a setting that then goes back to its default.
    if_deleted: Option<(Rule, &'static str)>,
}

impl Posture {
    fn of(resource: Option<&Resource<'_>>) -> Self {
        let mut posture = Self::default();
        let rules =
            [settings::find, access::find, network::find, addresses::find, governance::find];
        resource
            .into_iter()
            .for_each(|resource| rules.iter().for_each(|find| find(resource, &mut posture)));
        posture
    }

    fn expose(&mut self, rule: Rule, identity: &str, effect: impl Into<String>) -> &mut Exposure {
        let (identity, effect) = (identity.to_lowercase(), effect.into());
        self.exposures.push_mut(Exposure {
            rule,
            identity,
            effect,
            doubt: None,
            is_default: false,
            range: None,
        })
    }

    /// An exposure if `test` holds of `deciding`, and a doubtful one if that is unknown.
    fn expose_if(
        &mut self,
        rule: Rule,
        identity: &str,
        deciding: &str,
        test: impl FnOnce(&str) -> bool,
        effect: impl Into<String>,
    ) {
        let doubt = has_gap(deciding).then(|| deciding.to_owned());
        if doubt.is_some() || test(deciding) {
            self.expose(rule, identity, effect).doubt = doubt;
        }
    }

    fn guard(
        &mut self,
        rule: Rule,
        identity: &str,
        holds: Option<bool>,
        effect: impl Into<String>,
    ) -> &mut Guard {
        self.guards.push_mut(Guard {
            rule,
            identity: identity.to_lowercase(),
            effect: effect.into(),
            holds,
            is_missed: false,
        })
    }
}

fn remark((rule, severity): Rule, is_sure: bool, effect: &str) -> Remark {
    let (severity, message) = match (is_sure, effect.split_at_checked(1)) {
        (true, Some((first, rest))) => (severity, format!("{}{rest}.", first.to_uppercase())),
        _ => (Severity::Unknown, format!("Cannot tell yet whether it {effect}.")),
    };
    Remark { rule: rule.to_owned(), severity, message }
}

pub(crate) fn new_in(subject: &Subject<'_>) -> Vec<Remark> {
    let before = subject.before.map(|it| Resource::new(it, &it.request.body));
    let after = subject.after.map(|it| Resource::new(it, &it.request.body));
    let as_new = || {
        let remarks = compare(None, after.as_ref(), false);
        match subject
            .after
            .filter(|_| !remarks.is_empty())
            .and_then(|side| Some((side, (subject.written)()?)))
        {
            Some((side, written)) => compare(None, Some(&Resource::new(side, &written)), false),
            None => remarks,
        }
    };
    let mut remarks = if before.is_some() {
        compare(before.as_ref(), after.as_ref(), subject.goes_with_parent)
    } else {
        as_new()
    };
    // Under another parent the same rule opens something else, and another name holds other data.
    let holds_data =
        || subject.after.is_some_and(|it| cairn_catalog::facts::of(&it.request.kind).holds_data);
    let parent =
        |it: &Resource<'_>| Some(cairn_engine::id::ancestors(&it.id).nth(1)?.to_lowercase());
    if before.as_ref().zip(after.as_ref()).is_some_and(|(old, new)| {
        parent(old) != parent(new) || (old.name() != new.name() && holds_data())
    }) {
        remarks.extend(as_new());
    }
    let mut seen = HashSet::new();
    remarks.retain(|it| seen.insert((it.rule.clone(), it.message.clone())));
    remarks
}

fn compare(
    before: Option<&Resource<'_>>,
    after: Option<&Resource<'_>>,
    goes_with_parent: bool,
) -> Vec<Remark> {
    let (old, new) = (Posture::of(before), Posture::of(after));
    let known: HashSet<_> =
        old.exposures.iter().map(|it| (it.rule.0, &it.identity, &it.doubt)).collect();
    let is_new = |it: &&Exposure| {
        let was = |doubt| known.contains(&(it.rule.0, &it.identity, doubt));
        let is_narrower = it.range.is_some_and(|(first, last)| {
            old.exposures
                .iter()
                .filter_map(|it| it.range)
                .any(|(from, to)| from <= first && last <= to)
        });
        !is_narrower && !was(&None) && !was(&it.doubt) && (before.is_some() || !it.is_default)
    };
    let mut remarks: Vec<_> = new
        .exposures
        .iter()
        .filter(is_new)
        .map(|it| remark(it.rule, it.doubt.is_none(), &it.effect))
        .collect();

    let guards: std::collections::HashMap<_, _> =
        new.guards.iter().map(|it| ((it.rule.0, &it.identity), it.holds)).collect();
    remarks.extend(old.guards.iter().filter_map(|it| {
        let is_sure = match (it.holds, guards.get(&(it.rule.0, &it.identity))) {
            (Some(false), _) | (_, Some(Some(true))) | (None, Some(None)) => return None,
            (_, None) if !it.is_missed || goes_with_parent => return None,
            // Where the whole setting goes, that says it all.
            _ if it.identity.starts_with(governance::LOG)
                && (new.covers_all_logs || after.is_none()) =>
            {
                return None;
            }
            (held, now) => held.is_some() && now != Some(&None),
        };
        Some(remark(it.rule, is_sure, &it.effect))
    }));
    remarks.extend(
        old.if_deleted
            .filter(|_| after.is_none() && !goes_with_parent)
            .map(|(rule, effect)| remark(rule, true, effect)),
    );
    if let Some(after) = after {
        remarks.extend(ports::newly_open(before, after));
        remarks.extend(before.into_iter().flat_map(|before| growth::between(before, after)));
    }
    remarks
}
