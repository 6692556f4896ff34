//! From a token to its type or function.

use std::sync::{Arc, OnceLock};

use cairn_arm::Connections;
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};
use cairn_engine::schema::Signature;

use crate::client_config::{self, ClientConfig};
use crate::counterparts;
use crate::resource::ClassicResource;
use crate::types::TYPES;

/// The package of the tokens that start with `azure:`. Those that are not written here are
/// `hosted`'s.
pub fn package(connections: Arc<Connections>, hosted: Arc<dyn Package>) -> Arc<dyn Package> {
    Arc::new(Classic { connections, hosted, resources: Default::default() })
}

struct Classic {
    connections: Arc<Connections>,
    hosted: Arc<dyn Package>,
    /// One for each of [`TYPES`], built when it is first asked for.
    resources: [OnceLock<Arc<ClassicResource>>; TYPES.len()],
}

impl Package for Classic {
    /// A table holds for one API version, so the one in state makes no difference.
    fn resource(
        &self,
        token: &str,
        _recorded_version: Option<&str>,
    ) -> Result<Arc<dyn ResourceType>, EngineError> {
        let short = short_form(token);
        let mut types = TYPES.iter().zip(&self.resources);
        let found = types.find(|((known, _), _)| known.eq_ignore_ascii_case(&short));
        let Some(((token, define), resource)) = found else {
            let found = self.hosted.resource(token, None);
            return found.map_err(|error| offering(counterparts::of_resource(&short), error));
        };
        let build = || Arc::new(ClassicResource::new(token, define(), self.connections.clone()));
        Ok(resource.get_or_init(build).clone())
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        let short = short_form(token);
        if short.eq_ignore_ascii_case(client_config::TOKEN) {
            return Ok(Arc::new(ClientConfig::new(self.connections.clone())));
        }
        self.hosted
            .function(token)
            .map_err(|error| offering(counterparts::of_function(&short), error))
    }

    fn settings(&self) -> Signature {
        cairn_arm::classic_settings_signature()
    }

    fn subscription_of<'a>(&self, id: &'a str) -> Option<&'a str> {
        cairn_arm::id::subscription(id)
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.hosted.resource_tokens()
    }

    fn is_at_hand(&self, token: &str) -> bool {
        TYPES.iter().any(|(own, _)| *own == token) || self.hosted.is_at_hand(token)
    }

    fn former_resource_tokens(&self) -> Vec<String> {
        self.hosted.former_resource_tokens()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.hosted.function_tokens()
    }
}

/// `azure:batch/pool:Pool` is `azure:batch:Pool`.
pub fn short_form(token: &str) -> String {
    let shortened = token.split_once('/').and_then(|(start, rest)| {
        let (file, name) = rest.split_once(':')?;
        file.eq_ignore_ascii_case(name).then(|| format!("{start}:{name}"))
    });
    shortened.unwrap_or_else(|| token.to_owned())
}

/// Adds the way round a provider that cannot be had, or a type that it no longer has.
fn offering(counterpart: Option<String>, error: EngineError) -> EngineError {
    let Some(native) = counterpart else { return error };
    let ways: Vec<_> = error
        .hint
        .iter()
        .cloned()
        .chain([format!("use its counterpart `{native}`, whose inputs differ")])
        .collect();
    error.hint(ways.join("; or "))
}
