//! Sorts JSON into definitions, initiatives, assignments and exemptions.

use std::collections::HashMap;

use cairn_engine::review::Malformed;
use serde_json::Value as Json;

/// A member of an object, in any case. An absent one is null.
pub(super) fn get<'a>(json: &'a Json, name: &str) -> &'a Json {
    let found =
        json.as_object().into_iter().flatten().find(|(key, _)| key.eq_ignore_ascii_case(name));
    found.map_or(&Json::Null, |(_, value)| value)
}

pub(super) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// One object. Resource Manager has its members under `properties`, and the Azure CLI does not.
#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    document: usize,
    json: &'a Json,
}

impl<'a> Item<'a> {
    pub(super) fn get(self, name: &str) -> &'a Json {
        Some(get(get(self.json, "properties"), name))
            .filter(|it| !it.is_null())
            .unwrap_or_else(|| get(self.json, name))
    }

    pub(super) fn text(self, name: &str) -> &'a str {
        self.get(name).as_str().unwrap_or_default()
    }

    pub(super) fn name(self) -> &'a str {
        Some(self.text("name"))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| cairn_engine::id::name(self.text("id")))
    }

    /// Whether two definitions of one name say different things, with no IDs to tell them apart.
    fn is_mistaken_for(self, other: Self) -> bool {
        let ids = [self, other].map(|it| it.text("id").to_lowercase());
        (ids[0] == ids[1] || ids.contains(&String::new()))
            && ["policyRule", "policyDefinitions", "parameters"]
                .iter()
                .any(|it| self.get(it) != other.get(it))
    }

    /// What it is on.
    pub(super) fn scope(self) -> &'a str {
        Some(self.text("scope"))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| crate::path::scope_of(self.text("id")))
    }

    pub(super) fn malformed(self, near: &str, message: impl Into<String>) -> Malformed {
        let near = if near.is_empty() { self.name() } else { near };
        Malformed {
            document: self.document,
            near: near.to_owned(),
            message: message.into(),
            hint: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Library<'a> {
    /// Definitions and initiatives.
    pub(super) definitions: Vec<Item<'a>>,
    /// Their indexes, by whether each is an initiative, and by its ID and its name in lower case.
    index: HashMap<(bool, String), usize>,
    pub(super) assignments: Vec<Item<'a>>,
    pub(super) exemptions: Vec<Item<'a>>,
}

impl<'a> Library<'a> {
    pub(super) fn sort(documents: &'a [Json]) -> Result<Self, Vec<Malformed>> {
        let (mut library, mut faults) = (Self::default(), Vec::new());
        for (document, json) in documents.iter().enumerate() {
            let listed = json.as_array().or(get(json, "value").as_array());
            for json in listed.map_or(std::slice::from_ref(json), Vec::as_slice) {
                let item = Item { document, json };
                let has = |name| !item.get(name).is_null();
                if has("policyRule") || has("policyDefinitions") {
                    let (position, is_set) = (library.definitions.len(), !has("policyRule"));
                    let names =
                        [item.text("id"), item.name(), cairn_engine::id::name(item.text("id"))];
                    for name in names.iter().filter(|it| !it.is_empty()) {
                        let rival = library
                            .index
                            .insert((is_set, name.to_lowercase()), position)
                            .and_then(|it| library.definitions.get(it));
                        if rival.is_some_and(|it| it.is_mistaken_for(item)) {
                            faults.push(item.malformed("", format!("another definition in the folder is named `{name}` too, and differs")));
                            break;
                        }
                    }
                    library.definitions.push(item);
                } else if has("policyAssignmentId") {
                    library.exemptions.push(item);
                } else if has("policyDefinitionId") {
                    library.assignments.push(item);
                } else {
                    let hint = "these have a `policyRule`, `policyDefinitions`, a `policyDefinitionId` or a `policyAssignmentId`";
                    let fault = item.malformed(
                        "",
                        "this is not a definition, an initiative, an assignment or an exemption",
                    );
                    faults.push(Malformed { hint: Some(hint.to_owned()), ..fault });
                }
            }
        }
        if faults.is_empty() { Ok(library) } else { Err(faults) }
    }

    pub(super) fn definition(&self, id: &str) -> Option<Item<'a>> {
        let is_set = id.to_lowercase().contains("/policysetdefinitions/");
        let mut keys = [is_set, !is_set].into_iter().flat_map(|is_set| {
            [id, cairn_engine::id::name(id)].map(|it| (is_set, it.to_lowercase()))
        });
        let position = keys.find_map(|key| self.index.get(&key))?;
        self.definitions.get(*position).copied()
    }
}

/// The IDs of the definitions that an assignment or an initiative refers to.
pub fn referenced_definitions(json: &Json) -> Vec<&str> {
    let item = Item { document: 0, json };
    let members =
        list(item.get("policyDefinitions")).iter().map(|it| get(it, "policyDefinitionId"));
    members.chain([item.get("policyDefinitionId")]).filter_map(Json::as_str).collect()
}
