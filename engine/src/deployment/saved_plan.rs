//! A saved plan: what was reviewed, bound by a digest to the state and the inputs that gave it.
//!
//! The file does not hold steps to run. It holds all that planning read, so that `apply` can plan
//! again and go ahead only if it gets the very same steps.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::attachments::{Attachments, Pieces};
use super::hiding::HIDDEN;
use super::snapshot::{Replay, Snapshot};
use super::{CheckedPlan, Deployment};
use crate::diff::{Change, Drift};
use crate::disk::{self, Permissions};
use crate::error::{EngineError, ErrorKind};
use crate::files::{self, Files};
use crate::findings::{blocked, refuse_denied};
use crate::load::LoadOptions;
use crate::plan::{Evidence, Planned, RemovalKind};
use crate::privacy::PrivateReads;
use crate::provider::Environment;
use crate::secrets::Cipher;
use crate::secrets::{Envelope, KeySource};
use crate::state::{Access, Edit, Ledger, MemoryStore, State};
use crate::value::{Map, Value};

/// Version 2 adds, to the hash of each step, what it removes and its changes of options.
const FORMAT_VERSION: u64 = 2;

/// The file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedPlan {
    pub(super) format_version: u64,
    /// It covers every other member: the attachments, by their hash in `inputs`.
    pub digest: String,
    /// The stack instance.
    pub stack: String,
    /// The name of the cloud that it was made for.
    pub cloud: String,
    pub(super) state_digest: String,
    /// As `plan --format json` prints it. It is there to be read, and is never run.
    plan: Json,
    inputs: Stored,
    #[serde(rename = "attachments", skip_deserializing, skip_serializing_if = "Option::is_none")]
    to_attach: Option<Pieces>,
    #[serde(skip)]
    attached: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Stored {
    Clear(Box<SavedInputs>),
    Sealed(Envelope),
}

/// What the plan was made from, and what came of it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedInputs {
    stack_file: Option<PathBuf>,
    overrides: Vec<(String, String)>,
    /// The keys whose records a refresh changed before planning.
    pub(super) refreshed: Vec<String>,
    pub(super) destroy: bool,
    pub(super) targets: Vec<String>,
    pub(super) replace: Vec<String>,
    snapshot: Arc<Snapshot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    attachments_digest: Option<String>,
    /// Set if the inputs are sealed. It is random, so that no piece costs a key derivation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    attachments_key: Option<String>,
    pub(super) steps: Fingerprints,
    pub(super) drift: Fingerprints,
    /// What else was in the resources that it deletes. Set if it was made with a refresh.
    pub(super) unmanaged: Option<Vec<String>>,
}

/// By key, a hash for each step or each drift. Secret values count, so these are sealed with them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Fingerprints(BTreeMap<String, Vec<String>>);

fn file_error(cause: impl ToString) -> EngineError {
    EngineError::new(ErrorKind::SavedPlan, cause.to_string())
}

impl Deployment {
    /// The file for a plan of this deployment, which must have been opened as
    /// [`super::Source::Recorded`]. `document` is the plan for people and their tools to read.
    pub fn save(
        &self,
        CheckedPlan { planned, findings, refreshed, fingerprints, hidden_ids, .. }: &CheckedPlan,
        document: Json,
        ledger: &Ledger,
        environment: &Environment,
    ) -> Result<SavedPlan, EngineError> {
        refuse_denied(findings)?;
        let (plan, options, state) = (&planned.plan, &planned.work.options, ledger.state());
        if plan.lacks_key() {
            return Err(blocked(
                "the plan cannot be saved, because some secrets could not be compared",
            )
            .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE"));
        }
        let (recorder, [steps, drift]) = self
            .recorder
            .as_ref()
            .zip(fingerprints.clone())
            .ok_or_else(|| file_error("its files were not recorded"))?;
        // The steps may hide these names, and the apply has to know them again.
        let removals = planned
            .operations
            .iter()
            .flat_map(|it| it.removed(|kind| *kind == RemovalKind::Unmanaged));
        let unmanaged: Vec<_> =
            removals.map(|it| it.name.as_deref().unwrap_or(HIDDEN).to_owned()).collect();
        let snapshot = recorder.snapshot();
        // An ignored asset is usually a build's output, which is no reason to demand a passphrase.
        let is_sealed = (snapshot.has_private_files() && ledger.require_key().is_ok())
            || snapshot.has_private_credentials()
            || !(hidden_ids.is_empty() || unmanaged.is_empty())
            || self.involves_secrets(planned, &state, environment);
        let attachments = snapshot.attachments.clone();
        let no_cipher = || file_error("the system's cryptography failed");
        let key = is_sealed.then(|| Cipher::new_key().ok_or_else(no_cipher)).transpose()?;
        let cipher = key
            .as_deref()
            .map(|key| Cipher::from_key_file(key).ok_or_else(no_cipher))
            .transpose()?;
        let inputs = SavedInputs {
            stack_file: self.options.file.clone(),
            overrides: self.options.overrides.clone(),
            refreshed: edited_keys(&refreshed.edits, &state),
            destroy: options.destroy,
            targets: options.targets.clone(),
            replace: options.replace.clone(),
            snapshot: snapshot.into(),
            attachments_digest: attachments
                .as_ref()
                .map(Attachments::digest)
                .transpose()
                .map_err(file_error)?,
            attachments_key: key.filter(|_| attachments.is_some()),
            steps,
            drift,
            unmanaged: (plan.evidence == Evidence::Refreshed).then_some(unmanaged),
        };
        let inputs = match is_sealed {
            true => Stored::Sealed(ledger.seal(&serde_json::to_vec(&inputs).map_err(file_error)?)?),
            false => Stored::Clear(inputs.into()),
        };
        let unsigned = SavedPlan {
            format_version: FORMAT_VERSION,
            digest: String::new(),
            stack: self.stack.instance.clone(),
            cloud: environment.cloud.clone(),
            state_digest: ledger.digest()?,
            plan: document,
            inputs,
            to_attach: None,
            attached: Vec::new(),
        };
        let digest = digest_of(&mut serde_json::to_value(&unsigned).map_err(file_error)?);
        Ok(SavedPlan { digest, to_attach: attachments.map(|it| Pieces(it, cipher)), ..unsigned })
    }

    /// Whether a file, an override or a fingerprint that goes into a saved plan may hold a secret.
    fn involves_secrets(
        &self,
        planned: &Planned,
        state: &State,
        environment: &Environment,
    ) -> bool {
        let holds = |members: &Map| members.values().any(Value::has_secret);
        let is_credential = |(name, settings): (&String, &Map)| {
            let signature = environment.packages.of(name).map(|package| package.settings());
            let properties = signature.unwrap_or_default().inputs.properties;
            settings.keys().any(|key| properties.get(key).is_some_and(|property| property.secret))
        };
        planned.has_secrets()
            || !PrivateReads::of(&self.stack).is_empty()
            || self.stack.sources.iter().any(|source| source.masked() != source.text)
            || self.stack.settings.iter().any(|it| holds(it.1) || is_credential(it))
            || state.records.values().any(|record| holds(&record.inputs) || holds(&record.live))
    }
}

fn edited_keys(edits: &[Edit], state: &State) -> Vec<String> {
    let key = |edit: &Edit| match edit {
        Edit::Put(record) => Some(record.key.clone()),
        Edit::Remove(instance) => state.records.get(instance).map(|record| record.key.clone()),
        _ => None,
    };
    edits.iter().filter_map(key).collect()
}

impl SavedPlan {
    /// Writes the file. A device such as `/dev/stdout` cannot be replaced, and is written to.
    pub fn write(&self, path: &Path) -> Result<(), EngineError> {
        let fill = |file: &mut dyn Write| {
            let mut file = BufWriter::new(file);
            serde_json::to_writer_pretty(&mut file, self)?;
            file.write_all(b"\n").and_then(|()| file.flush())
        };
        let written = match path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            true => fs_err::File::create(path).and_then(|mut file| fill(&mut file)),
            false => disk::replace_with(path, fill, Permissions::Like(path)),
        };
        written.map_err(file_error)
    }

    /// Reads a file, and refuses one that is not as it was written.
    pub fn read(path: &Path) -> Result<Self, EngineError> {
        let refuse = |fault: &str| {
            file_error(format!("`{}` {fault}", path.display()))
                .hint("make one with `cairn plan --out FILE`")
        };
        let parse = |bytes: Vec<u8>| serde_json::from_str(&files::decode_in_place(&bytes)?).ok();
        let mut json: Json = parse(disk::read(path).map_err(file_error)?)
            .ok_or_else(|| refuse("is not a saved plan"))?;
        let attached = json.as_object_mut().and_then(|file| file.remove("attachments"));
        let attached = attached
            .map(serde_json::from_value)
            .transpose()
            .map_err(|_| refuse("is not a saved plan"))?;
        match json.get("inputs").and(json.get("formatVersion")).and_then(Json::as_u64) {
            Some(1..=FORMAT_VERSION) => {}
            Some(0) | None => return Err(refuse("is not a saved plan")),
            Some(_) => {
                return Err(refuse("was saved by a newer cairn").hint("apply it with that one"));
            }
        }
        let claimed = json.get("digest").and_then(Json::as_str).unwrap_or_default().to_owned();
        if digest_of(&mut json) != claimed {
            return Err(refuse("does not match its digest: it was changed after it was saved"));
        }
        let saved = serde_json::from_value(json).map_err(|_| refuse("is not a saved plan"))?;
        Ok(Self { digest: claimed, attached: attached.unwrap_or_default(), ..saved })
    }

    /// Opens its inputs. They may say where state is kept, so this needs the key alone.
    pub async fn inputs(&self, keys: KeySource) -> Result<SavedInputs, EngineError> {
        let mut inputs = match &self.inputs {
            Stored::Clear(inputs) => SavedInputs::clone(inputs),
            Stored::Sealed(envelope) => {
                let keys =
                    Ledger::open(Arc::new(MemoryStore::default()), keys, Access::Read).await?;
                serde_json::from_slice(&keys.unseal(envelope)?).map_err(file_error)?
            }
        };
        if let Some(expected) = &inputs.attachments_digest {
            let cipher = inputs.attachments_key.as_deref().and_then(Cipher::from_key_file);
            let attachments =
                Attachments::from_pieces(&self.attached, cipher.as_ref()).map_err(file_error)?;
            let digest =
                attachments.as_ref().map(Attachments::digest).transpose().map_err(file_error)?;
            if digest.as_ref() != Some(expected) {
                return Err(Self::refusal(
                    "its files do not match its digest: it was changed after it was saved",
                ));
            }
            Arc::make_mut(&mut inputs.snapshot).attachments = attachments;
        }
        Ok(inputs)
    }
}

impl SavedInputs {
    /// How the stack was loaded, but for the passphrase.
    pub fn load_options(&self, saved: &SavedPlan, passphrase: Option<String>) -> LoadOptions {
        let (file, overrides) = (self.stack_file.clone(), self.overrides.clone());
        LoadOptions {
            file,
            instance: saved.stack.clone(),
            overrides,
            passphrase,
            ..LoadOptions::default()
        }
    }

    pub(super) fn files(&self, folder: &Path) -> Arc<dyn Files> {
        Arc::new(Replay { snapshot: self.snapshot.clone(), folder: folder.to_owned() })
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
    /// Covers all that decides what a step does, and none of its wording. What is unmanaged is
    /// held to the reviewed list by itself.
    pub(super) fn of_steps(planned: &Planned, format_version: u64) -> Self {
        let mut removed = vec![BTreeSet::new(); planned.plan.steps.len()];
        for operation in &planned.operations {
            let removals = operation.removed(|kind| *kind != RemovalKind::Unmanaged);
            removed[operation.step].extend(removals.map(|removal| removal.id.as_str()));
        }
        let steps = planned.plan.steps.iter().zip(removed);
        // In version 1, a change of options was no step.
        let steps = steps.filter(|(step, _)| format_version > 1 || !step.changes_only_options());
        Self::of(steps.map(|(step, removed)| {
            let mut facts = vec![
                json!([
                    step.token,
                    if step.op.ends_record() { "delete" } else { step.op.name() },
                    step.id,
                    step.old_id,
                    step.moved_from
                ]),
                json!([step.delete_first, step.conditional, step.retained, step.takes]),
                revealed(&step.changes),
            ];
            facts.extend((format_version > 1).then(|| json!([removed, revealed(&step.options)])));
            (&step.key, facts.into())
        }))
    }

    pub(super) fn to_save(planned: &Planned) -> [Self; 2] {
        [Self::of_steps(planned, FORMAT_VERSION), Self::of_drift(&planned.plan.drift)]
    }

    pub(super) fn of_drift(drift: &[Drift]) -> Self {
        Self::of(drift.iter().map(|it| (&it.key, json!([it.vanished, revealed(&it.changes)]))))
    }

    fn of<'a>(facts: impl Iterator<Item = (&'a String, Json)>) -> Self {
        let mut all = Self::default();
        facts.for_each(|(key, json)| all.0.entry(key.clone()).or_default().push(hash(&json)));
        all
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The keys that only one side has, or that the sides disagree on.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a String> {
        let keys = self.0.keys().chain(other.0.keys());
        keys.filter(|key| self.0.get(*key) != other.0.get(*key)).collect()
    }
}

fn revealed(changes: &[Change]) -> Json {
    let side = |value: &Option<Value>| value.as_ref().map(Value::to_revealed_json);
    changes.iter().map(|it| json!([it.path.to_string(), side(&it.old), side(&it.new)])).collect()
}
