//! The packages that one project has, from the providers that it may run.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use cairn_engine::error::EngineError;
use cairn_engine::files::Files;
use cairn_engine::provider::{DeclaredPackage, Function, Host, Package, ResourceType};

use crate::children::Children;
use crate::error::{Error, Result};
use crate::package::HostedPackage;
use crate::sources::{Sources, Trust, Wanted, is_classic, is_reserved};

/// The hosted packages of one project.
pub struct Project {
    sources: Arc<Sources>,
    declared: OnceLock<Vec<(String, Arc<dyn Package>)>>,
}

impl Project {
    /// It has `azure` and `azuread` from the start, and others once its files are loaded.
    pub fn new(children: Arc<Children>, trust: Trust) -> Self {
        Self { sources: Arc::new(Sources::new(children, trust)), declared: OnceLock::new() }
    }

    /// `azure` or `azuread`.
    pub fn classic_package(&self, name: &str) -> Arc<dyn Package> {
        Arc::new(HostedPackage::new(self.sources.clone(), name, None))
    }

    /// From now on, no files can add a provider.
    pub fn close(&self) {
        self.sources.wanted();
        self.declared.get_or_init(Vec::new);
    }

    fn verdict(&self, declared: &DeclaredPackage) -> Result<()> {
        let own = Wanted::parse(declared, self.sources.trust)?;
        let admitted = self.sources.wanted().iter().find(|(name, _)| *name == declared.name);
        let admitted =
            admitted.and_then(|(_, it)| it.as_ref().ok()).filter(|it| it.name() == own.name());
        match admitted {
            _ if is_classic(&declared.name) => Ok(()),
            Some(wanted) => self.sources.provider(wanted).map(drop),
            None => Err(Error::unusable(
                format!(
                    "the base revision does not name the provider of `{}`, so it is not run",
                    declared.name
                ),
                "a provider is code: merge its entry under `packages` first, or plan without --base",
            )),
        }
    }
}

impl Host for Project {
    fn admit(
        &self,
        files: &dyn Files,
        folder: &Path,
        declared: &[DeclaredPackage],
    ) -> Vec<std::result::Result<(), EngineError>> {
        self.sources.admit(files, folder, declared);
        self.declared.get_or_init(|| {
            let is_own = |name: &str| !is_classic(name) && !is_reserved(name);
            let package = |(name, wanted): &(String, Result<Wanted>)| {
                let package: Arc<dyn Package> = match wanted.clone() {
                    Ok(it) => Arc::new(HostedPackage::new(self.sources.clone(), name, Some(it))),
                    Err(fault) => Arc::new(Faulty(fault.into())),
                };
                (name.clone(), package)
            };
            self.sources.wanted().iter().filter(|(name, _)| is_own(name)).map(package).collect()
        });
        declared.iter().map(|it| Ok(self.verdict(it)?)).collect()
    }

    fn packages(&self) -> &[(String, Arc<dyn Package>)] {
        self.declared.get().map_or(&[], Vec::as_slice)
    }
}

/// The package of an entry that names no provider. Whatever is asked of it gets the reason.
struct Faulty(EngineError);

impl Package for Faulty {
    fn resource(
        &self,
        _: &str,
        _: Option<&str>,
    ) -> std::result::Result<Arc<dyn ResourceType>, EngineError> {
        Err(self.0.clone())
    }

    fn function(&self, _: &str) -> std::result::Result<Arc<dyn Function>, EngineError> {
        Err(self.0.clone())
    }

    fn resource_tokens(&self) -> Vec<String> {
        Vec::new()
    }

    fn function_tokens(&self) -> Vec<String> {
        Vec::new()
    }
}
