//! Records and provider settings as JSON. Fields are in the alphabetical order of their stored
//! names, and a field at its default is left out.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::values::{map, value};
use crate::path::PropertyPath;
use crate::state::{Instance, Origin, Owner, Pending, PrivatePlaces, Record, Status};
use crate::value::{Map, Value};

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredRecord(#[serde(with = "shared")] pub(super) Arc<Record>);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Record", rename_all = "camelCase", deny_unknown_fields)]
struct RecordFormat {
    #[serde(default, skip_serializing_if = "is_default", rename = "apiVersion")]
    version: Option<String>,
    #[serde(default, skip_serializing_if = "is_default", with = "maps")]
    attempts: Vec<Map>,
    #[serde(default, skip_serializing_if = "is_default", with = "duration")]
    delete_timeout: Option<Duration>,
    #[serde(default, skip_serializing_if = "is_default")]
    deleted_with: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    dependencies: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    generation: u32,
    id: String,
    #[serde(default, skip_serializing_if = "is_default", with = "map")]
    inputs: Map,
    instance: Instance,
    key: String,
    #[serde(default, skip_serializing_if = "is_default", with = "map")]
    live: Map,
    name: String,
    #[serde(default, skip_serializing_if = "is_default", with = "OriginFormat")]
    origin: Origin,
    #[serde(default, skip_serializing_if = "is_default", with = "map")]
    outputs: Map,
    #[serde(default, skip_serializing_if = "is_default", with = "map")]
    preserved: Map,
    #[serde(default, skip_serializing_if = "is_default", with = "value")]
    private: Value,
    #[serde(default, skip_serializing_if = "is_default")]
    protect: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    provider: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    retain_on_delete: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    retired: bool,
    #[serde(default, skip_serializing_if = "is_default", with = "StatusFormat")]
    status: Status,
    #[serde(default, skip_serializing_if = "is_default")]
    subscription: Option<String>,
    #[serde(default, skip_serializing_if = "is_default", with = "value")]
    trigger: Value,
    #[serde(default, skip_serializing_if = "is_default", with = "optional_paths")]
    trusted: Option<Vec<PropertyPath>>,
    #[serde(rename = "type")]
    token: String,
    #[serde(default, skip_serializing_if = "is_default")]
    unmanaged_children: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default", with = "paths")]
    unreadable: Vec<PropertyPath>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Origin", rename_all = "camelCase")]
enum OriginFormat {
    Declared,
    Imported,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Status", rename_all = "camelCase")]
enum StatusFormat {
    Ready,
    Failed,
    Creating(#[serde(with = "PendingFormat")] Pending),
    Updating(#[serde(with = "PendingFormat")] Pending),
    Deleting(#[serde(with = "PendingFormat")] Pending),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Pending", deny_unknown_fields)]
struct PendingFormat {
    #[serde(default, skip_serializing_if = "is_default")]
    operation: Option<String>,
    since: Timestamp,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct StoredOwner(#[serde(with = "OwnerFormat")] pub(super) Owner);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Owner", deny_unknown_fields)]
struct OwnerFormat {
    project: String,
    stack: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct StoredPlaces {
    inputs: BTreeMap<String, StoredPaths>,
    outputs: StoredPaths,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct StoredPaths(#[serde(with = "paths")] Vec<PropertyPath>);

impl From<PrivatePlaces> for StoredPlaces {
    fn from(PrivatePlaces { inputs, outputs }: PrivatePlaces) -> Self {
        let inputs = inputs.into_iter().map(|(key, paths)| (key, StoredPaths(paths))).collect();
        Self { inputs, outputs: StoredPaths(outputs) }
    }
}

impl From<StoredPlaces> for PrivatePlaces {
    fn from(StoredPlaces { inputs, outputs }: StoredPlaces) -> Self {
        Self {
            inputs: inputs.into_iter().map(|(key, it)| (key, it.0)).collect(),
            outputs: outputs.0,
        }
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredMap(#[serde(with = "map")] pub(super) Map);

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredProviders(BTreeMap<String, StoredMap>);

impl From<BTreeMap<String, Map>> for StoredProviders {
    fn from(providers: BTreeMap<String, Map>) -> Self {
        Self(providers.into_iter().map(|(key, settings)| (key, StoredMap(settings))).collect())
    }
}

impl From<StoredProviders> for BTreeMap<String, Map> {
    fn from(providers: StoredProviders) -> Self {
        providers.0.into_iter().map(|(key, settings)| (key, settings.0)).collect()
    }
}

mod shared {
    use serde::{Deserializer, Serializer};

    use super::{Arc, Record, RecordFormat};

    pub(super) fn serialize<S: Serializer>(record: &Record, out: S) -> Result<S::Ok, S::Error> {
        RecordFormat::serialize(record, out)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Arc<Record>, D::Error> {
        RecordFormat::deserialize(input).map(Arc::new)
    }
}

mod maps {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Map, StoredMap};

    pub(super) fn serialize<S: Serializer>(maps: &[Map], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(maps.iter().cloned().map(StoredMap))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Map>, D::Error> {
        Ok(Vec::<StoredMap>::deserialize(input)?.into_iter().map(|stored| stored.0).collect())
    }
}

mod optional_paths {
    use serde::{Deserializer, Serializer};

    use super::{PropertyPath, paths};

    pub(super) fn serialize<S: Serializer>(
        list: &Option<Vec<PropertyPath>>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        paths::serialize(list.as_deref().unwrap_or_default(), out)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<Vec<PropertyPath>>, D::Error> {
        paths::deserialize(input).map(Some)
    }
}

/// As ISO 8601, such as `PT1H30M`.
mod duration {
    use jiff::SignedDuration;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    use super::Duration;

    pub(super) fn serialize<S: Serializer>(
        duration: &Option<Duration>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        duration.map(|duration| duration.try_into().unwrap_or(SignedDuration::MAX)).serialize(out)
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<Duration>, D::Error> {
        SignedDuration::deserialize(input)?.try_into().map(Some).map_err(D::Error::custom)
    }
}

/// Each path is a list of keys and indexes, with null for "every": its text form cannot spell
/// every key.
mod paths {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::path::{PropertyPath, Segment};

    #[derive(Serialize, Deserialize)]
    #[serde(remote = "Segment", untagged)]
    enum SegmentFormat {
        Key(String),
        Index(usize),
        Any,
    }

    #[derive(Serialize, Deserialize)]
    struct Stored(#[serde(with = "SegmentFormat")] Segment);

    pub(super) fn serialize<S: Serializer>(
        paths: &[PropertyPath],
        out: S,
    ) -> Result<S::Ok, S::Error> {
        let store = |path: &PropertyPath| path.0.iter().cloned().map(Stored).collect::<Vec<_>>();
        out.collect_seq(paths.iter().map(store))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Vec<PropertyPath>, D::Error> {
        let load = |path: Vec<Stored>| PropertyPath(path.into_iter().map(|step| step.0).collect());
        Ok(Vec::deserialize(input)?.into_iter().map(load).collect())
    }
}
