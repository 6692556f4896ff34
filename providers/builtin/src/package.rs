//! A package whose types are a fixed list, built when the first of them is asked for.

use std::sync::{Arc, LazyLock};

use cairn_engine::diagnostic::closest;
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};

pub(crate) type Resources = Vec<Arc<dyn ResourceType>>;
pub(crate) type Functions = Vec<Arc<dyn Function>>;

pub(crate) struct Builtins {
    name: &'static str,
    resources: LazyLock<Resources>,
    functions: LazyLock<Functions, Box<dyn FnOnce() -> Functions + Send>>,
}

impl Builtins {
    pub(crate) fn package(
        name: &'static str,
        resources: fn() -> Resources,
        functions: impl FnOnce() -> Functions + Send + 'static,
    ) -> Arc<dyn Package> {
        let (resources, functions) =
            (LazyLock::new(resources), LazyLock::new(Box::new(functions) as _));
        Arc::new(Self { name, resources, functions })
    }

    fn missing(&self, kind: &str, token: &str, known: &[String]) -> EngineError {
        let names = || known.iter().map(|known| parts(known).1);
        let hint = match closest(parts(token).1, names()) {
            Some(meant) => format!("did you mean `{}:{meant}`?", self.name),
            None if known.is_empty() => format!("`{}` has no {kind}s", self.name),
            None => format!("`{}` has {}", self.name, names().collect::<Vec<_>>().join(", ")),
        };
        EngineError::token(format!("cairn has no {kind} `{token}`")).hint(hint)
    }
}

impl Package for Builtins {
    fn resource(&self, token: &str, _: Option<&str>) -> Result<Arc<dyn ResourceType>, EngineError> {
        // Pulumi's converted examples have Terraform's `random:Uuid` for `random:RandomUuid`.
        let (module, name) = parts(token);
        let prefixed = format!("{0}:{module}:{0}{name}", self.name);
        let is_it = |known: &str| is_same(token, known) || is_same(&prefixed, known);
        let found = self.resources.iter().find(|known| is_it(&known.schema().token));
        found.cloned().ok_or_else(|| self.missing("resource type", token, &self.resource_tokens()))
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        let found = self.functions.iter().find(|known| is_same(token, &known.schema().token));
        found.cloned().ok_or_else(|| self.missing("function", token, &self.function_tokens()))
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.resources.iter().map(|known| known.schema().token.clone()).collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.functions.iter().map(|known| known.schema().token.clone()).collect()
    }
}

/// The module and the name in `pkg:Name`, `pkg:module:Name` or `pkg:module/name:Name`.
fn parts(token: &str) -> (&str, &str) {
    let rest = token.split_once(':').map_or("", |(_, rest)| rest);
    let (module, name) = rest.split_once(':').unwrap_or(("index", rest));
    let short = module.split_once('/').filter(|(_, file)| file.eq_ignore_ascii_case(name));
    (short.map_or(module, |(module, _)| module), name)
}

fn is_same(written: &str, canonical: &str) -> bool {
    let (written, canonical) = (parts(written), parts(canonical));
    written.0.eq_ignore_ascii_case(canonical.0) && written.1.eq_ignore_ascii_case(canonical.1)
}
