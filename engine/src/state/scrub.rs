//! Seals, in the history, the values that have since become secret.

use std::collections::HashSet;
use std::sync::Arc;

use super::format::{self, Stored};
use super::writer::Writer;
use super::{Edit, Part, Record, State, history, sealing};
use crate::error::EngineError;
use crate::mask::SecretTexts;
use crate::secrets::Keyring;
use crate::value::Value;

/// The text of each open secret in `state`.
fn secret_texts(state: &State) -> HashSet<&str> {
    let mut texts = HashSet::new();
    state.values().for_each(|value| gather(value, false, true, &mut texts));
    texts
}

/// Collects the texts whose secrecy is `wanted`.
fn gather<'a>(value: &'a Value, is_secret: bool, wanted: bool, texts: &mut HashSet<&'a str>) {
    match value {
        Value::String(text) if is_secret == wanted => _ = texts.insert(text),
        Value::Asset(asset) if is_secret == wanted => _ = texts.insert(asset.sha256()),
        Value::Secret(inner) => gather(inner, true, wanted, texts),
        Value::List(items) => items.iter().for_each(|it| gather(it, is_secret, wanted, texts)),
        Value::Object(members) => {
            members.values().for_each(|it| gather(it, is_secret, wanted, texts))
        }
        _ => {}
    }
}

/// Rewrites each version that holds, in the clear, a secret that `after` has and `before` lacks.
/// The version keeps its number and its time, so it can still be rolled back to.
pub(super) async fn scrub_history(
    writer: &mut Writer,
    keyring: &Keyring,
    before: &State,
    after: &State,
) -> Result<(), EngineError> {
    let new = secret_texts(after);
    let new: HashSet<_> = new.difference(&secret_texts(before)).copied().collect();
    if new.is_empty() || keyring.cipher()?.is_none() {
        return Ok(());
    }
    let marked: Vec<_> = new.iter().map(|text| Value::secret(*text)).collect();
    let secrets = SecretTexts::of(&marked);
    // What the present state shows is public, such as a name that a short secret is part of.
    let mut public = HashSet::new();
    after.values().for_each(|value| gather(value, false, false, &mut public));
    let is_leak =
        |text: &str| (new.contains(text) || secrets.reveals(text)) && !public.contains(text);
    let leaks = |leaf: &Value| match leaf {
        Value::String(text) => !text.is_empty() && is_leak(text),
        Value::Asset(asset) => is_leak(asset.sha256()),
        _ => false,
    };
    let mark = |leaf: &Value| if leaks(leaf) { Value::secret(leaf.clone()) } else { leaf.clone() };

    let mut versions = history::list(&*writer.store).await?;
    versions.retain(|version| !writer.is_current(version));
    for version in versions {
        let file = writer.store.read(Part::Version(&version.name)).await?;
        let Some(old) = file.and_then(|file| format::parse(&file).ok()) else { continue };
        if !old.state.values().any(|value| value.any(&mut |part| leaks(part))) {
            continue;
        }
        let mut scrubbed = Stored::default();
        for mut edit in sealing::as_edits(&old.state).map(|edit| with_marks(edit, &mark)) {
            scrubbed.encryption = sealing::seal(&mut edit, keyring)?.or(scrubbed.encryption);
            scrubbed.state.apply(edit);
        }
        // Secrets under two keys cannot share a file.
        if old.encryption.is_none() || old.encryption == scrubbed.encryption {
            let file = format::render(&scrubbed)?;
            writer.lock.keep_version(&version.name_for(&file.digest), file.content).await?;
        }
        writer.lock.forget_version(&version.name).await?;
    }
    Ok(())
}

fn with_marks(edit: Edit, mark: &impl Fn(&Value) -> Value) -> Edit {
    match edit {
        Edit::Put(record) => Edit::Put(Arc::new(Record {
            inputs: record.inputs.map_leaves(mark),
            live: record.live.map_leaves(mark),
            outputs: record.outputs.map_leaves(mark),
            preserved: record.preserved.map_leaves(mark),
            attempts: record.attempts.iter().map(|inputs| inputs.map_leaves(mark)).collect(),
            private: record.private.map_leaves(mark),
            trigger: record.trigger.map_leaves(mark),
            ..Record::clone(&record)
        })),
        Edit::Providers(all) => {
            Edit::Providers(all.into_iter().map(|(key, own)| (key, own.map_leaves(mark))).collect())
        }
        Edit::Outputs(outputs) => Edit::Outputs(outputs.map_leaves(mark)),
        other => other,
    }
}
