//! From a token to a provider's resource type or data source.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use cairn_engine::diagnostic::closest;
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};
use cairn_engine::schema::{Property, Shape, Signature};

use crate::addresses::MOVED;
use crate::error::Result;
use crate::function::DataSource;
use crate::lock;
use crate::names::{self, classic, lookup_form, signature};
use crate::protocol::{Kind, Schema};
use crate::provider::{Family, Provider};
use crate::resource::Resource;
use crate::sources::{Sources, Wanted};

pub(crate) struct HostedPackage {
    sources: Arc<Sources>,
    name: String,
    /// `None` for `azure` and `azuread`, whose tokens are in a table.
    declared: Option<Wanted>,
    provider: OnceLock<Result<Arc<Provider>>>,
    /// By the token as it was written.
    resources: Mutex<HashMap<String, Arc<Resource>>>,
}

impl HostedPackage {
    pub(crate) fn new(sources: Arc<Sources>, name: &str, declared: Option<Wanted>) -> Self {
        Self {
            sources,
            name: name.to_owned(),
            declared,
            provider: OnceLock::new(),
            resources: Mutex::default(),
        }
    }

    fn wanted(&self) -> Result<Wanted> {
        self.declared.clone().map_or_else(|| self.sources.classic(&self.name), Ok)
    }

    pub(crate) fn provider(&self) -> Result<&Arc<Provider>> {
        self.provider
            .get_or_init(|| self.sources.provider(&self.wanted()?).map(Arc::new))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Each token, with Terraform's name for it.
    fn tokens(&self, kind: Kind) -> Vec<(String, &str)> {
        let Some(wanted) = &self.declared else {
            return classic::rows(&self.name, kind)
                .map(|row| (row.token.to_owned(), row.terraform))
                .collect();
        };
        let names = self.provider().into_iter().flat_map(|it| it.schemas.names(kind));
        names.map(|it| (names::token(&self.name, &wanted.name(), kind, it), it.as_str())).collect()
    }

    /// The canonical token, and the schema under Pulumi's names.
    fn resolve(
        &self,
        token: &str,
        kind: Kind,
    ) -> std::result::Result<(String, Schema), EngineError> {
        let form = lookup_form(token);
        let found = match self.declared {
            None => classic::row(token, kind).map(|row| (row.token.to_owned(), row.terraform)),
            Some(_) => self
                .provider()
                .map(|_| self.tokens(kind).into_iter().find(|(it, _)| it.to_lowercase() == form))?,
        };
        let what = if kind == Kind::Resource { "type" } else { "function" };
        let Some((canonical, terraform)) = found else {
            let tokens = self.tokens(kind);
            let hint = match closest(&form, tokens.iter().map(|(it, _)| it.as_str())) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "search with `cairn explain WORD`".to_owned(),
            };
            return Err(
                EngineError::token(format!("`{}` has no {what} `{token}`", self.name)).hint(hint)
            );
        };
        let mut schema = self.provider()?.schemas.get(kind, terraform).ok_or_else(|| {
            EngineError::token(format!("this version of the provider has no {what} `{token}`"))
                .hint("name another under `packages`")
        })??;
        let exceptions =
            if self.declared.is_none() { classic::exceptions(terraform, kind) } else { Vec::new() };
        names::name_type(&mut schema, kind, &exceptions);
        // Pulumi's blob of an archive is the same type, with one input renamed.
        let source = schema
            .block
            .fields
            .iter_mut()
            .filter(|it| it.name == "source" && canonical == "azure:storage:ZipBlob");
        source.for_each(|it| it.property = Some("content".to_owned()));
        Ok((canonical, schema))
    }

    fn is_of_azure(&self) -> bool {
        self.declared.as_ref().is_none_or(|it| it.family() == Family::Azure)
    }
}

impl Package for HostedPackage {
    fn resource(
        &self,
        token: &str,
        _: Option<&str>,
    ) -> std::result::Result<Arc<dyn ResourceType>, EngineError> {
        if let Some(known) = lock(&self.resources).get(token) {
            return Ok(known.clone());
        }
        let (canonical, schema) = self.resolve(token, Kind::Resource)?;
        let (provider, mut resources) = (self.provider()?.clone(), lock(&self.resources));
        let build = || Arc::new(Resource::new(provider, canonical.clone(), schema));
        let resource = resources.entry(canonical.clone()).or_insert_with(build).clone();
        resources.insert(token.to_owned(), resource.clone());
        Ok(resource)
    }

    fn function(&self, token: &str) -> std::result::Result<Arc<dyn Function>, EngineError> {
        let (canonical, schema) = self.resolve(token, Kind::DataSource)?;
        Ok(Arc::new(DataSource::new(self.provider()?.clone(), canonical, schema)))
    }

    fn settings(&self) -> Signature {
        match self.declared.as_ref().map(Wanted::name).as_deref() {
            Some("azurerm") if self.is_of_azure() => cairn_arm::classic_settings_signature(),
            _ if self.is_of_azure() => cairn_arm::settings_signature(),
            _ => {
                let mut settings =
                    self.provider().map(|it| signature::signature(&it.config)).unwrap_or_default();
                // The environment or a config key may give what an explicit provider leaves out.
                settings.inputs.properties.values_mut().for_each(|it| it.required = false);
                if self.provider().is_ok_and(|it| it.family == Family::Other) {
                    let moves = Property::new(Shape::Map(Box::new(Shape::String)));
                    settings.inputs.properties.insert(MOVED.to_owned(), moves);
                }
                settings
            }
        }
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.tokens(Kind::Resource).into_iter().map(|(token, _)| token).collect()
    }

    fn is_at_hand(&self, _: &str) -> bool {
        self.provider.get().is_some() || self.wanted().is_ok_and(|it| self.sources.has(&it))
    }

    fn former_resource_tokens(&self) -> Vec<String> {
        classic::rows(&self.name, Kind::Resource)
            .flat_map(classic::Row::former)
            .map(str::to_owned)
            .collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        self.tokens(Kind::DataSource).into_iter().map(|(token, _)| token).collect()
    }
}
