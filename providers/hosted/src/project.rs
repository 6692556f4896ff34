//! The packages that one project has, from the providers that it may run.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use cairn_engine::error::EngineError;
use cairn_engine::files::Files;
use cairn_engine::provider::{DeclaredPackage, Host, Package};

use crate::children::Children;
use crate::error::{Error, Result};
use crate::package::HostedPackage;
use crate::sources::{Sources, Trust, Wanted, is_classic};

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
            let own = self.sources.wanted().iter().filter(|(name, _)| !is_classic(name));
            let package = |(name, wanted): &(String, Result<Wanted>)| {
                let package =
                    HostedPackage::new(self.sources.clone(), name, Some(wanted.clone().ok()?));
                Some((name.clone(), Arc::new(package) as Arc<dyn Package>))
            };
            own.filter_map(package).collect()
        });
        declared.iter().map(|it| Ok(self.verdict(it)?)).collect()
    }

    fn packages(&self) -> &[(String, Arc<dyn Package>)] {
        self.declared.get().map_or(&[], Vec::as_slice)
    }
}
