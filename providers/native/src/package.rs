//! From a token to its type or function.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cairn_arm::Connections;
use cairn_catalog::{Found, Missing};
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};
use cairn_engine::schema::Signature;

use crate::function::GenericFunction;
use crate::refusal::refusal;
use crate::resource::Generic;
use crate::shared::Shared;
use crate::version::Version;
use crate::{custom, hooks};

/// The package of `azure-native:*`. It decodes and connects to nothing until it is used.
pub fn package(connections: Arc<Connections>) -> Arc<dyn Package> {
    let shared = Shared::new(connections);
    Arc::new(Native { shared, resources: Mutex::default(), functions: Mutex::default() })
}

type Cache<T> = Mutex<HashMap<(&'static str, Version), Option<Arc<T>>>>;

struct Native {
    shared: Arc<Shared>,
    resources: Cache<dyn ResourceType>,
    functions: Cache<dyn Function>,
}

fn cached<T: ?Sized>(
    cache: &Cache<T>,
    token: &'static str,
    version: Version,
    make: impl FnOnce(&Version) -> Option<Arc<T>>,
) -> Result<Arc<T>, Missing> {
    let mut cache = cache.lock().unwrap_or_else(PoisonError::into_inner);
    let found = cache.entry((token, version)).or_insert_with_key(|(_, version)| make(version));
    found.clone().ok_or(Missing::Unmapped { token })
}

impl Package for Native {
    fn resource(
        &self,
        token: &str,
        recorded_version: Option<&str>,
    ) -> Result<Arc<dyn ResourceType>, EngineError> {
        let found = match cairn_catalog::resource(token) {
            Ok(Found { entry, version }) => {
                let version = Version::choose(version, recorded_version.unwrap_or(&entry.version));
                cached(&self.resources, &entry.token, version, |version| {
                    let (hooks, shared) = (hooks::of(&entry.token), self.shared.clone());
                    Some(Arc::new(Generic::new(entry, hooks, version, shared)))
                })
            }
            Err(Missing::Unmapped { token }) => {
                let make = |_: &Version| custom::make(&custom::RESOURCES, token, &self.shared);
                cached(&self.resources, token, Version::default(), make)
            }
            Err(missing) => Err(missing),
        };
        found.map_err(|missing| match missing {
            Missing::Unknown if cairn_catalog::function(token).is_ok() => {
                EngineError::token(format!("`{token}` is a function, not a resource type"))
                    .hint("call it with `fn::invoke`, under `variables`".to_owned())
            }
            missing => refusal("resource type", token, &missing, &self.resource_tokens()),
        })
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        let found = match cairn_catalog::function(token) {
            Ok(Found { entry, version }) => {
                let version = Version::choose(version, &entry.version);
                cached(&self.functions, &entry.token, version, |version| {
                    Some(Arc::new(GenericFunction::new(entry, version, Arc::clone(&self.shared))))
                })
            }
            Err(Missing::Unmapped { token }) => {
                let make = |_: &Version| custom::make(&custom::FUNCTIONS, token, &self.shared);
                cached(&self.functions, token, Version::default(), make)
            }
            Err(missing) => Err(missing),
        };
        found.map_err(|missing| refusal("function", token, &missing, &self.function_tokens()))
    }

    fn settings(&self) -> Signature {
        cairn_arm::settings_signature()
    }

    fn subscription_of<'a>(&self, id: &'a str) -> Option<&'a str> {
        cairn_arm::id::subscription(id)
    }

    fn identifying_outputs(&self) -> &'static [&'static [&'static str]] {
        &[&["principalId"], &["identity", "principalId"]]
    }

    fn name_of(&self, text: &str) -> Option<String> {
        let (collection, guid) = text.rsplit_once('/')?;
        let is_role = cairn_engine::id::name(collection).eq_ignore_ascii_case("roleDefinitions");
        Some(is_role.then(|| cairn_catalog::facts::built_in_role(guid))??.name.to_owned())
    }

    fn resource_tokens(&self) -> Vec<String> {
        merged(cairn_catalog::resource_tokens(), &custom::RESOURCES.map(|(token, _)| token))
    }

    fn former_resource_tokens(&self) -> Vec<String> {
        cairn_catalog::former_resource_tokens().to_vec()
    }

    fn function_tokens(&self) -> Vec<String> {
        merged(cairn_catalog::function_tokens(), &custom::FUNCTIONS.map(|(token, _)| token))
    }
}

fn merged(generic: &[String], custom: &[&str]) -> Vec<String> {
    let mut tokens = generic.to_vec();
    tokens.extend(custom.iter().map(|token| (*token).to_owned()));
    tokens.sort();
    tokens
}
