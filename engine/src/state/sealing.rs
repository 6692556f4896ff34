//! Turns the secrets in state into ciphertext and back, value by value.

use std::sync::Arc;

use super::format::values;
use super::stores::unstorable;
use super::{Edit, Record, State};
use crate::error::EngineError;
use crate::secrets::{Cipher, Encryption, KeyError, Keyring};
use crate::value::{Map, Value};

/// Plaintext is padded to a multiple of this, so that its length says little.
const PADDING: usize = 16;

/// Changes one secret, given its place in state.
type Visit<'a> = dyn FnMut(&mut Value, &[u8]) -> Result<(), EngineError> + 'a;

/// Seals the secrets in an edit, and says with which key. With no key they are withheld.
pub(super) fn seal(edit: &mut Edit, keyring: &Keyring) -> Result<Option<Encryption>, EngineError> {
    let mut used = None;
    visit_edit(edit, &mut |value, place| {
        let Value::Secret(inner) = value else { return Ok(()) };
        let ciphertext = match keyring.cipher()? {
            Some(cipher) => {
                let mut plaintext = values::to_plaintext(inner).map_err(unstorable)?;
                plaintext.resize(plaintext.len().next_multiple_of(PADDING), b' ');
                used.get_or_insert_with(|| cipher.encryption().clone());
                cipher.seal(place, plaintext).ok_or(KeyError::Failed)?
            }
            None => String::new(),
        };
        *value = Value::Sealed(ciphertext.into());
        Ok(())
    })?;
    Ok(used)
}

/// The state with its secrets opened. The error names the part that holds an altered one.
pub(super) fn open(sealed: &State, cipher: &Cipher) -> Result<State, String> {
    let mut state = State::default();
    for mut edit in as_edits(sealed) {
        let opened = visit_edit(&mut edit, &mut |value, _| {
            if let Value::Sealed(ciphertext) = value
                && !ciphertext.is_empty()
            {
                let plaintext = cipher.open(ciphertext);
                let inner = plaintext.and_then(|plaintext| values::from_plaintext(&plaintext));
                *value = Value::secret(inner.ok_or(KeyError::Altered)?);
            }
            Ok(())
        });
        match (opened, edit) {
            (Ok(()), edit) => state.apply(edit),
            (Err(_), Edit::Put(record)) => return Err(format!("{:?}", record.key)),
            (Err(_), Edit::Outputs(_)) => return Err("the outputs".to_owned()),
            (Err(_), _) => return Err("the providers".to_owned()),
        }
    }
    Ok(state)
}

/// The edits that make `state` from nothing.
pub(super) fn as_edits(state: &State) -> impl Iterator<Item = Edit> {
    let records = state.records.values().cloned().map(Edit::Put);
    records
        .chain(state.cloud.clone().map(Edit::Cloud))
        .chain(state.owner.clone().map(Edit::Owner))
        .chain([
            Edit::PrivatePlaces(state.private_places.clone()),
            Edit::Moves(state.moves.clone()),
            Edit::DependencyLists(state.dependency_lists.clone()),
        ])
        .chain(state.seed.clone().map(Edit::Seed))
        .chain(
            state
                .generations
                .iter()
                .map(|(name, next)| Edit::Generation(name.clone(), Some(*next))),
        )
        .chain([Edit::Providers(state.providers.clone()), Edit::Outputs(state.outputs.clone())])
}

fn visit_edit(edit: &mut Edit, visit: &mut Visit<'_>) -> Result<(), EngineError> {
    match edit {
        // Most records hold no secret, and stay shared.
        Edit::Put(record) if record.values().any(Value::has_secret) => {
            let Record {
                instance,
                inputs,
                attempts,
                preserved,
                live,
                outputs,
                private,
                trigger,
                ..
            } = Arc::make_mut(record);
            let place = |field: &str| format!("{instance}/{field}").into_bytes();
            visit_map(inputs, &mut place("inputs"), visit)?;
            attempts.iter_mut().try_for_each(|it| visit_map(it, &mut place("attempts"), visit))?;
            visit_map(preserved, &mut place("preserved"), visit)?;
            visit_map(live, &mut place("live"), visit)?;
            visit_map(outputs, &mut place("outputs"), visit)?;
            visit_value(private, &mut place("private"), visit)?;
            visit_value(trigger, &mut place("trigger"), visit)
        }
        Edit::Providers(providers) => providers.iter_mut().try_for_each(|(key, settings)| {
            visit_map(settings, &mut format!("providers/{key}").into_bytes(), visit)
        }),
        Edit::Outputs(outputs) => visit_map(outputs, &mut b"outputs".to_vec(), visit),
        Edit::Put(_)
        | Edit::Remove(_)
        | Edit::Cloud(_)
        | Edit::Owner(_)
        | Edit::PrivatePlaces(_)
        | Edit::Moves(_)
        | Edit::DependencyLists(_)
        | Edit::Seed(_)
        | Edit::Generation(..) => Ok(()),
    }
}

fn visit_map(map: &mut Map, place: &mut Vec<u8>, visit: &mut Visit<'_>) -> Result<(), EngineError> {
    let length = place.len();
    map.iter_mut().try_for_each(|(key, member)| {
        place.push(b'/');
        place.extend_from_slice(key.as_bytes());
        visit_value(member, place, visit).map(|()| place.truncate(length))
    })
}

/// A list index is no part of a place, so inserting an item leaves its neighbours' ciphertext.
fn visit_value(
    value: &mut Value,
    place: &mut Vec<u8>,
    visit: &mut Visit<'_>,
) -> Result<(), EngineError> {
    match value {
        Value::Secret(_) | Value::Sealed(_) => visit(value, place),
        Value::List(items) => items.iter_mut().try_for_each(|item| visit_value(item, place, visit)),
        Value::Object(members) => visit_map(members, place, visit),
        Value::Spelled(_) | Value::Resource(_) => {
            *value = std::mem::take(value).settled();
            visit_value(value, place, visit)
        }
        _ => Ok(()),
    }
}
