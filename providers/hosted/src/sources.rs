//! Which providers one project may run, and its lock file.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use cairn_engine::files::Files;
use cairn_engine::provider::DeclaredPackage;

use crate::children::Children;
use crate::error::{Error, Result};
use crate::install::pins::{self, Pins};
use crate::install::{Installed, Requirement, Search};
use crate::provider::{Family, Provider};
use crate::{lock, names};

/// Pulumi's packages, with the provider and the version that the tables of names were made for.
const CLASSIC: [(&str, &str, &str); 2] =
    [("azure", "hashicorp/azurerm", "4.74.0"), ("azuread", "hashicorp/azuread", "3.8.0")];

/// Whose word it takes to run a provider, which is a program like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// That of the files that are loaded.
    Files,
    /// That of the revision that they are compared with, which is loaded first.
    BaseRevision,
}

/// Where a project's providers come from.
pub(crate) struct Sources {
    children: Arc<Children>,
    pub(crate) trust: Trust,
    admitted: OnceLock<Admitted>,
}

struct Admitted {
    /// `None` where there is no project.
    folder: Option<PathBuf>,
    pins: Result<Mutex<Pins>>,
    wanted: Vec<(String, Result<Wanted>)>,
}

#[derive(Clone)]
pub(crate) enum Wanted {
    Published(Requirement),
    /// A binary, by its path from the project's folder.
    File(PathBuf),
}

impl Sources {
    pub(crate) fn new(children: Arc<Children>, trust: Trust) -> Self {
        Self { children, trust, admitted: OnceLock::new() }
    }

    /// Takes in the project in `folder`, unless it is settled already which providers may run.
    pub(crate) fn admit(&self, files: &dyn Files, folder: &Path, declared: &[DeclaredPackage]) {
        self.admitted.get_or_init(|| Admitted {
            folder: std::path::absolute(files.root().join(folder).join(".")).ok(),
            pins: Pins::read(files, folder).map(Mutex::new),
            wanted: declared
                .iter()
                .map(|it| (it.name.clone(), Wanted::parse(it, self.trust)))
                .collect(),
        });
    }

    /// The provider of each declared package. The first call settles them.
    pub(crate) fn wanted(&self) -> &[(String, Result<Wanted>)] {
        &self.admitted().wanted
    }

    fn admitted(&self) -> &Admitted {
        self.admitted.get_or_init(|| Admitted {
            folder: None,
            pins: Ok(Mutex::default()),
            wanted: Vec::new(),
        })
    }

    /// The provider of `azure` or `azuread`, at the version that `packages` gives, if any.
    pub(crate) fn classic(&self, package: &str) -> Result<Wanted> {
        if let Some((_, wanted)) = self.wanted().iter().find(|(name, _)| name == package) {
            return wanted.clone();
        }
        let (_, address, version) =
            CLASSIC.iter().find(|(name, ..)| *name == package).unwrap_or(&CLASSIC[0]);
        Requirement::parse(address, Some(version)).map(Wanted::Published)
    }

    /// Whether a provider needs no download.
    pub(crate) fn has(&self, wanted: &Wanted) -> bool {
        match wanted {
            Wanted::Published(requirement) => {
                Search::new(&self.children, requirement, None).at_hand().is_some()
            }
            Wanted::File(_) => true,
        }
    }

    pub(crate) fn provider(&self, wanted: &Wanted) -> Result<Provider> {
        let folder = self.admitted().folder.clone().unwrap_or_else(|| ".".into());
        let installed = match wanted {
            Wanted::Published(requirement) => self.install(requirement)?,
            Wanted::File(path) => Installed::at(&folder.join(path), &self.children.cache)?,
        };
        let schemas = self.children.schemas(&installed.binary, &installed.hash)?;
        let mut config = schemas.provider()?.block;
        names::name_block(
            &mut config,
            "",
            if wanted.family() == Family::Azure { &[names::FEATURES] } else { &[] },
        );
        Ok(Provider {
            children: self.children.clone(),
            installed,
            schemas,
            config,
            family: wanted.family(),
            folder,
        })
    }

    fn install(&self, requirement: &Requirement) -> Result<Installed> {
        let Admitted { folder, pins, .. } = self.admitted();
        let (mut pins, key) =
            (lock(pins.as_ref().map_err(Error::clone)?), requirement.address.to_string());
        let (installed, pin) =
            Search::new(&self.children, requirement, pins.providers.get(&key)).install()?;
        let is_news = pins.providers.insert(key.clone(), pin.clone()) != Some(pin);
        if let Some(folder) = folder.as_ref().filter(|_| is_news && self.trust == Trust::Files) {
            self.children.tell(&match pins.write(folder) {
                Ok(()) => format!("{} now pins the provider {key}; commit it", pins::FILE),
                // A checkout that cannot be written is as safe as one that never had the pin.
                Err(error) => format!("the provider {key} could not be pinned: {error}"),
            });
        }
        Ok(installed)
    }
}

impl Wanted {
    pub(crate) fn parse(
        DeclaredPackage { name, parameters }: &DeclaredPackage,
        trust: Trust,
    ) -> Result<Self> {
        let wanted = match &parameters.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            _ if is_reserved(name) => {
                return Err(Error::unusable(
                    format!("a package cannot be named `{name}`"),
                    "cairn has its own, or the name cannot start a token; give this one another key",
                ));
            }
            [path] if path.starts_with(['.', '/']) && trust == Trust::BaseRevision => {
                return Err(Error::unusable(
                    format!("`{path}` is a file that a branch can change, so it is not run"),
                    "name the provider by its address and put it in CAIRN_PLUGIN_DIR, or plan without --base",
                ));
            }
            [path] if path.starts_with(['.', '/']) => Self::File(path.into()),
            [address] => Self::Published(Requirement::parse(address, None)?),
            [address, versions] => Self::Published(Requirement::parse(address, Some(versions))?),
            _ => {
                return Err(Error::unusable(
                    format!("the package `{name}` does not say which provider it is"),
                    "give it `parameters: [NAMESPACE/NAME, VERSION]`",
                ));
            }
        };
        match CLASSIC.iter().find(|(package, ..)| package == name) {
            Some((_, address, _))
                if wanted.family() != Family::Azure || !address.ends_with(&wanted.name()) =>
            {
                Err(Error::unusable(
                    format!("the package `{name}` is the provider {address}"),
                    "give any other provider another key",
                ))
            }
            _ => Ok(wanted),
        }
    }

    /// With which its types' names start.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Published(requirement) => requirement.address.name.clone(),
            Self::File(path) => {
                let file = path.file_name().unwrap_or_default().to_string_lossy();
                file.trim_start_matches("terraform-provider-")
                    .split(['_', '.'])
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            }
        }
    }

    pub(crate) fn family(&self) -> Family {
        match self {
            Self::Published(requirement) if !requirement.address.is_official() => Family::Other,
            _ => Family::of_official(&self.name()),
        }
    }
}

pub(crate) fn is_classic(package: &str) -> bool {
    CLASSIC.iter().any(|(name, ..)| *name == package)
}

/// Whether no declared package can have this name.
pub(crate) fn is_reserved(package: &str) -> bool {
    names::RESERVED.contains(&package.to_lowercase().as_str()) || package.contains([':', '/'])
}
