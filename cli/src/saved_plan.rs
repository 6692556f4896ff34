//! A saved plan: what was reviewed, bound by a digest to the state and the inputs that gave it.
//!
//! The file does not hold steps to run. It holds all that planning read, so that `apply` can plan
//! again and go ahead only if it gets the very same steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cairn_engine::plan::{Change, Drift, Plan};
use cairn_engine::secrets::Envelope;
use cairn_engine::state::Ledger;
use cairn_engine::value::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::sources::Snapshot;

const FORMAT_VERSION: u64 = 1;

/// The file. Its digest covers every other member.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SavedPlan {
    format_version: u64,
    pub(crate) digest: String,
    pub(crate) stack: String,
    pub(crate) cloud: String,
    pub(crate) state_digest: String,
    /// As `plan --format json` prints it. It is there to be read, and is never run.
    plan: Json,
    inputs: Stored,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stored {
    Clear(Box<Inputs>),
    Sealed(Envelope),
}

/// What the plan was made from, and what came of it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Inputs {
    pub(crate) stack_file: Option<PathBuf>,
    pub(crate) overrides: Vec<(String, String)>,
    /// The keys whose records a refresh changed before planning.
    pub(crate) refreshed: Vec<String>,
    pub(crate) destroy: bool,
    pub(crate) targets: Vec<String>,
    pub(crate) replace: Vec<String>,
    pub(crate) snapshot: Snapshot,
    pub(crate) steps: Fingerprints,
    pub(crate) drift: Fingerprints,
    /// What else lay in the groups that it deletes, if that was listed.
    pub(crate) unmanaged: Option<Vec<String>>,
}

/// By key, a hash for each step or each drift. Secret values count, so these are sealed with them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Fingerprints(BTreeMap<String, Vec<String>>);

/// What a plan is bound to, beside its inputs.
pub(crate) struct Basis<'a> {
    pub(crate) stack: &'a str,
    pub(crate) cloud: &'a str,
    pub(crate) ledger: &'a Ledger,
    /// The inputs are sealed with the state's key.
    pub(crate) has_secrets: bool,
}

impl SavedPlan {
    pub(crate) fn new(plan: &impl Serialize, inputs: Inputs, basis: &Basis) -> Result<Self> {
        let inputs = match basis.has_secrets {
            true => Stored::Sealed(basis.ledger.seal(&serde_json::to_vec(&inputs)?)?),
            false => Stored::Clear(inputs.into()),
        };
        let unsigned = Self {
            format_version: FORMAT_VERSION,
            digest: String::new(),
            stack: basis.stack.to_owned(),
            cloud: basis.cloud.to_owned(),
            state_digest: basis.ledger.digest()?,
            plan: serde_json::to_value(plan)?,
            inputs,
        };
        Ok(Self { digest: digest_of(&mut serde_json::to_value(&unsigned)?), ..unsigned })
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        Ok(fs_err::write(path, serde_json::to_string_pretty(self)? + "\n")?)
    }

    /// Reads a file, and refuses one that is not as it was written.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let refuse = |fault: &str| {
            Error::new(format!("`{}` {fault}", path.display()))
                .hint("make one with `cairn plan --out FILE`")
        };
        let text = cairn_engine::files::decode(&fs_err::read(path)?).unwrap_or_default();
        let mut json: Json =
            serde_json::from_str(&text).map_err(|_| refuse("is not a saved plan"))?;
        let version = json.get("inputs").and(json.get("formatVersion")).and_then(Json::as_u64);
        match version {
            Some(FORMAT_VERSION) => {}
            Some(_) => {
                return Err(refuse("was saved by a newer cairn").hint("apply it with that one"));
            }
            None => return Err(refuse("is not a saved plan")),
        }
        let claimed = json.get("digest").and_then(Json::as_str).unwrap_or_default().to_owned();
        if digest_of(&mut json) != claimed {
            return Err(refuse("does not match its digest: it was changed after it was saved"));
        }
        let saved = serde_json::from_value(json).map_err(|_| refuse("is not a saved plan"))?;
        Ok(Self { digest: claimed, ..saved })
    }

    /// `keys` is any ledger that has the key of the plan's state.
    pub(crate) fn inputs(&self, keys: &Ledger) -> Result<Inputs> {
        match &self.inputs {
            Stored::Clear(inputs) => Ok(Inputs::clone(inputs)),
            Stored::Sealed(envelope) => Ok(serde_json::from_slice(&keys.unseal(envelope)?)?),
        }
    }
}

/// The digest of a file's JSON, compact, with its keys sorted and its own digest emptied.
fn digest_of(file: &mut Json) -> String {
    if let Some(own) = file.get_mut("digest") {
        *own = "".into();
    }
    format!("sha256:{}", hash(file))
}

fn hash(json: &Json) -> String {
    hex::encode(Sha256::digest(json.to_string()))
}

impl Fingerprints {
    /// Covers all that decides what a step does, and none of its wording.
    pub(crate) fn of_steps(plan: &Plan) -> Self {
        Self::of(plan.steps.iter().map(|step| {
            let identity =
                json!([step.token, step.op.name(), step.id, step.old_id, step.moved_from]);
            let manner = json!([step.delete_first, step.conditional, step.retained, step.takes]);
            (&step.key, json!([identity, manner, revealed(&step.changes)]))
        }))
    }

    pub(crate) fn of_drift(drift: &[Drift]) -> Self {
        Self::of(drift.iter().map(|it| (&it.key, json!([it.vanished, revealed(&it.changes)]))))
    }

    fn of<'a>(facts: impl Iterator<Item = (&'a String, Json)>) -> Self {
        let mut all = Self::default();
        facts.for_each(|(key, json)| all.0.entry(key.clone()).or_default().push(hash(&json)));
        all
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The keys that only one side has, or that the sides disagree on.
    pub(crate) fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a String> {
        let keys = self.0.keys().chain(other.0.keys());
        keys.filter(|key| self.0.get(*key) != other.0.get(*key)).collect()
    }
}

fn revealed(changes: &[Change]) -> Json {
    let side = |value: &Option<Value>| value.as_ref().map(Value::to_revealed_json);
    changes.iter().map(|it| json!([it.path.to_string(), side(&it.old), side(&it.new)])).collect()
}
