//! From a token to its type or function.

use std::sync::{Arc, OnceLock};

use cairn_arm::Connections;
use cairn_engine::diagnostic::closest;
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};
use cairn_engine::schema::{ObjectShape, Property, Shape, Signature};

use crate::client_config::{self, ClientConfig};
use crate::counterparts;
use crate::resource::ClassicResource;
use crate::types::TYPES;

/// The package of the tokens that start with `azure:`.
pub fn package(connections: Arc<Connections>) -> Arc<dyn Package> {
    Arc::new(Classic { connections, resources: Default::default() })
}

struct Classic {
    connections: Arc<Connections>,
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
            let counterpart = counterparts::of_resource(&short);
            return Err(unsupported("type", token, counterpart, &self.resource_tokens()));
        };
        let build = || Arc::new(ClassicResource::new(token, define(), self.connections.clone()));
        Ok(resource.get_or_init(build).clone())
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        let short = short_form(token);
        if short.eq_ignore_ascii_case(client_config::TOKEN) {
            return Ok(Arc::new(ClientConfig::new(self.connections.clone())));
        }
        let counterpart = counterparts::of_function(&short);
        Err(unsupported("function", token, counterpart, &self.function_tokens()))
    }

    fn settings(&self) -> Signature {
        let mut signature = cairn_arm::settings_signature();
        // Programs that came from Terraform have an empty one. None of its switches is taken.
        let features = Shape::Object(signature.add(ObjectShape::default()));
        signature.inputs.properties.insert("features".to_owned(), Property::new(features));
        signature
    }

    fn subscription_of<'a>(&self, id: &'a str) -> Option<&'a str> {
        cairn_arm::id::subscription(id)
    }

    fn resource_tokens(&self) -> Vec<String> {
        TYPES.iter().map(|(token, _)| (*token).to_owned()).collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        vec![client_config::TOKEN.to_owned()]
    }
}

/// `azure:batch/pool:Pool` is `azure:batch:Pool`.
fn short_form(token: &str) -> String {
    let shortened = token.split_once('/').and_then(|(start, rest)| {
        let (file, name) = rest.split_once(':')?;
        file.eq_ignore_ascii_case(name).then(|| format!("{start}:{name}"))
    });
    shortened.unwrap_or_else(|| token.to_owned())
}

fn unsupported(
    kind: &str,
    token: &str,
    counterpart: Option<String>,
    supported: &[String],
) -> EngineError {
    let nearest = closest(&short_form(token), supported.iter().map(String::as_str));
    let hint = match (counterpart, nearest) {
        (Some(native), _) => format!("use its counterpart `{native}`, whose inputs differ"),
        (None, Some(meant)) => format!("did you mean `{meant}`?"),
        (None, None) => {
            format!("use an azure-native {kind}, or one of {}", supported.join(", "))
        }
    };
    EngineError::token(format!("cairn does not support the classic {kind} `{token}`")).hint(hint)
}
