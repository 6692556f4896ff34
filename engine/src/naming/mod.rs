//! Generated names.

mod rules;

use std::collections::BTreeMap;

pub(crate) use rules::StackName;
use rules::{HEX, Part, Rule};
use sha2::{Digest, Sha256};

use crate::check::violation;
use crate::diagnostic::Problem;
use crate::path::PropertyPath;
use crate::provider::package_name;
use crate::schema::{Limits, NameStrategy, Naming, ResourceSchema};
use crate::value::Value;

/// The `pulumi:autonaming` config.
#[derive(Default)]
pub(crate) struct Autonaming {
    /// By canonical token, by package, or under the empty string for all.
    rules: BTreeMap<String, Rule>,
}

pub(crate) struct GeneratedName {
    pub(crate) text: String,
    /// Another generation gives another name.
    pub(crate) varies: bool,
}

impl Autonaming {
    /// The name for a type that has a [`crate::schema::Naming`]. A pure function of its arguments.
    pub(crate) fn generate(
        &self,
        schema: &ResourceSchema,
        logical_name: &str,
        seed: &str,
        generation: u32,
    ) -> Result<GeneratedName, Problem> {
        let token = schema.token.as_str();
        let Some(naming) = &schema.naming else {
            return Err(Problem::error(PropertyPath::default(), format!("`{token}` has no name")));
        };
        let property = schema.signature.inputs.properties.get(&naming.property);
        let unlimited = Limits::default();
        let limits = property.and_then(|property| property.limits.as_deref()).unwrap_or(&unlimited);
        let mut dice = Dice::new(format!("{seed}\0{token}\0{generation}\0{logical_name}"));
        let rule = [token, package_name(token), ""].iter().find_map(|scope| self.rules.get(*scope));
        let refuse = |message: String| {
            let hint = format!("set `{}` yourself", naming.property);
            Problem::error(PropertyPath::of(&naming.property), message).hint(hint)
        };
        let (text, varies) = match (rule.unwrap_or(&Rule::Default), naming.strategy) {
            (Rule::Disabled, _) => {
                return Err(refuse("`pulumi:autonaming` disables generated names".into()));
            }
            (Rule::Pattern { parts, enforce }, strategy)
                if *enforce || strategy != NameStrategy::Uuid =>
            {
                let varies = parts.iter().any(|part| matches!(part, Part::Random(..) | Part::Uuid));
                (parts.iter().map(|part| expand(part, logical_name, &mut dice)).collect(), varies)
            }
            (_, NameStrategy::Uuid) => (dice.uuid(), true),
            (Rule::Verbatim, _) | (_, NameStrategy::Copy) => (logical_name.to_owned(), false),
            (_, NameStrategy::Suffix(digits)) => {
                (suffixed(logical_name, digits, naming, limits, &dice), true)
            }
        };
        match violation(&Value::from(text.as_str()), limits, true) {
            Some((fault, _)) => {
                Err(refuse(format!("the generated name `{text}` will not do: it {fault}")))
            }
            None => Ok(GeneratedName { text, varies }),
        }
    }
}

fn expand(part: &Part, logical_name: &str, dice: &mut Dice) -> String {
    match part {
        Part::Text(text) => text.clone(),
        Part::Name => logical_name.to_owned(),
        Part::Uuid => dice.uuid(),
        Part::Random(alphabet, length) => dice.text(alphabet, *length),
    }
}

/// The logical name and hex digits. The name is shortened, and then made plainer, only as far as
/// the type's limits demand.
fn suffixed(
    logical_name: &str,
    digits: usize,
    naming: &Naming,
    limits: &Limits,
    dice: &Dice,
) -> String {
    let candidate = |lowercase: bool, alphanumeric: bool| {
        let mut stem = logical_name.to_owned();
        if lowercase || naming.lowercase {
            stem = stem.to_lowercase();
        }
        if alphanumeric || naming.alphanumeric {
            stem.retain(|letter| letter.is_ascii_alphanumeric());
        }
        let longest = naming.longest.or(limits.max_length).unwrap_or(usize::MAX);
        let digits = digits.min(longest.saturating_sub(1));
        let room = (longest - digits).saturating_sub(naming.separator.len());
        let stem: String = stem.chars().take(room).chain(naming.separator.chars()).collect();
        let lacking = limits.min_length.unwrap_or(0).saturating_sub(stem.chars().count());
        stem + &dice.clone().text(HEX, digits.max(lacking))
    };
    [(false, false), (true, false), (false, true), (true, true)]
        .into_iter()
        .map(|(lowercase, alphanumeric)| candidate(lowercase, alphanumeric))
        .find(|name| violation(&Value::from(name.as_str()), limits, true).is_none())
        .unwrap_or_else(|| candidate(false, false))
}

/// An endless, repeatable run of bytes. Plans of every release must draw the same ones.
#[derive(Clone)]
struct Dice {
    block: [u8; 32],
    used: usize,
}

impl Dice {
    fn new(seed: String) -> Self {
        Self { block: Sha256::digest(seed).into(), used: 0 }
    }

    fn roll(&mut self) -> u8 {
        if self.used == self.block.len() {
            *self = Self { block: Sha256::digest(self.block).into(), used: 0 };
        }
        self.used += 1;
        self.block[self.used - 1]
    }

    fn text(&mut self, alphabet: &[u8], length: usize) -> String {
        (0..length)
            .map(|_| char::from(alphabet[usize::from(self.roll()) % alphabet.len()]))
            .collect()
    }

    fn uuid(&mut self) -> String {
        uuid::Builder::from_random_bytes(std::array::from_fn(|_| self.roll()))
            .into_uuid()
            .to_string()
    }
}
