//! From a token to its entry.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::archive;
use crate::model::{Function, Resource};

/// What a token resolves to.
#[derive(Debug)]
pub struct Found<T: 'static> {
    /// For a former token, the entry of the one that it became.
    pub entry: &'static T,
    /// The API version that the token names, as in `app/v20230401preview`.
    pub version: Option<String>,
}

/// Why a token has no entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Missing {
    /// azure-native has no such token.
    Unknown,
    /// Azure has retired the service, and azure-native has dropped its module.
    Retired,
    /// azure-native has it, but it is not a plain Resource Manager call.
    Unmapped {
        /// The canonical token.
        token: &'static str,
    },
}

/// The first line of a module's section. Names are in lower case.
#[derive(Deserialize)]
struct Index {
    resources: BTreeMap<String, Target>,
    functions: BTreeMap<String, Target>,
    retired: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Target {
    Line(u32),
    /// The token that it became.
    Alias(String),
    Unmapped(String),
}

/// Resolves a resource token: current, of version 2, or versioned.
pub fn resource(token: &str) -> Result<Found<Resource>, Missing> {
    resolve(token, |index| &index.resources)
}

/// Resolves a function token, as [`resource`] does.
pub fn function(token: &str) -> Result<Found<Function>, Missing> {
    resolve(token, |index| &index.functions)
}

/// The canonical token of every resource type that has an entry, in order.
pub fn resource_tokens() -> &'static [String] {
    tokens(0)
}

/// The canonical token of every function that has an entry, in order.
pub fn function_tokens() -> &'static [String] {
    tokens(1)
}

/// The resource tokens of version 2 that version 3 spells differently, in order.
pub fn former_resource_tokens() -> &'static [String] {
    tokens(2)
}

fn tokens(line: u32) -> &'static [String] {
    let tokens = archive::section("tokens").and_then(|section| section.line::<Vec<String>>(line));
    tokens.map_or(&[], Vec::as_slice)
}

fn resolve<T: DeserializeOwned + Send + Sync>(
    token: &str,
    targets: fn(&'static Index) -> &'static BTreeMap<String, Target>,
) -> Result<Found<T>, Missing> {
    let token = token.to_ascii_lowercase();
    let (module, version, name) = split(&token).ok_or(Missing::Unknown)?;
    let section = archive::section(&format!("module/{module}")).ok_or(Missing::Unknown)?;
    let index: &Index = section.line(0).ok_or(Missing::Unknown)?;
    let entry = match targets(index).get(name) {
        Some(Target::Line(line)) => section.line(*line).ok_or(Missing::Unknown)?,
        Some(Target::Alias(current)) => resolve(current, targets)?.entry,
        Some(Target::Unmapped(token)) => return Err(Missing::Unmapped { token }),
        None if index.retired => return Err(Missing::Retired),
        None => return Err(Missing::Unknown),
    };
    Ok(Found { entry, version })
}

/// The module, API version and name of a token in lower case.
fn split(token: &str) -> Option<(&str, Option<String>, &str)> {
    let (module, name) = token.strip_prefix("azure-native:")?.split_once(':')?;
    match module.split_once('/') {
        None => Some((module, None, name)),
        // The long form, as other packages spell their tokens.
        Some((module, repeated)) if repeated == name => Some((module, None, name)),
        Some((module, version)) => Some((module, Some(api_version(version)?), name)),
    }
}

/// `v20240502preview` is `2024-05-02-preview`.
fn api_version(text: &str) -> Option<String> {
    let (date, stage) = text.strip_prefix('v')?.split_at_checked(8)?;
    if !date.bytes().all(|byte| byte.is_ascii_digit())
        || !stage.bytes().all(|byte| byte.is_ascii_alphanumeric())
    {
        return None;
    }
    let (year, month, day) = (&date[..4], &date[4..6], &date[6..]);
    if !("01"..="12").contains(&month) || !("01"..="31").contains(&day) {
        return None;
    }
    let date = format!("{year}-{month}-{day}");
    Some(if stage.is_empty() { date } else { format!("{date}-{stage}") })
}
