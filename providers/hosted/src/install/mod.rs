//! Finds a provider's binary: in `CAIRN_PLUGIN_DIR`, then in the cache, then in a registry.

mod address;
pub(crate) mod pins;
mod registry;

use std::path::{Path, PathBuf};

use cairn_engine::provider::Settings;
use semver::Version;

pub(crate) use self::address::Requirement;
use self::pins::Pin;
use self::registry::Registry;
use crate::cache::{Cache, write_whole};
use crate::children::Children;
use crate::error::{Error, Result};
use crate::variable;

/// Beside a platform's folder in the cache: the hash of its archive, and then those of all.
const ARCHIVES_EXTENSION: &str = "archives";

/// A provider on this machine.
#[derive(Clone)]
pub(crate) struct Installed {
    pub(crate) binary: PathBuf,
    /// It changes with the provider's files, and only then.
    pub(crate) hash: String,
}

impl Installed {
    pub(crate) fn at(binary: &Path, cache: &Cache) -> Result<Self> {
        let binary = fs_err::canonicalize(binary)?;
        Ok(Self { hash: cache.hash(&binary)?, binary })
    }
}

/// Looks for the provider that one package asks for.
pub(crate) struct Search<'a> {
    pub(crate) children: &'a Children,
    pub(crate) requirement: &'a Requirement,
    pinned: Option<(&'a Pin, Version)>,
}

impl<'a> Search<'a> {
    /// A pin holds for as long as the requirement accepts its version.
    pub(crate) fn new(
        children: &'a Children,
        requirement: &'a Requirement,
        pin: Option<&'a Pin>,
    ) -> Self {
        let pinned = pin.and_then(|pin| Some((pin, requirement.newest([pin.version.as_str()])?)));
        Self { children, requirement, pinned }
    }

    /// The folder of the provider for this platform, if it needs no download.
    pub(crate) fn at_hand(&self) -> Option<(PathBuf, Version)> {
        let named = variable("CAIRN_PLUGIN_DIR").unwrap_or_default();
        let roots = std::env::split_paths(&named).filter(|it| !it.as_os_str().is_empty());
        let address = &self.requirement.address;
        let any_host = |root: PathBuf| match &address.host {
            Some(host) => vec![root.join(host)],
            None => names_in(&root).into_iter().map(|host| root.join(host)).collect(),
        };
        let mut hosts =
            roots.flat_map(any_host).chain([self.children.cache.providers().join(address.host())]);
        hosts.find_map(|host| {
            let versions = host.join(&address.namespace).join(&address.name);
            let folder = |version: &str| versions.join(version).join(platform());
            let is_pinned =
                |version: &str| self.pinned.as_ref().is_none_or(|(pin, _)| pin.version == version);
            let names = names_in(&versions);
            let found =
                names.iter().map(String::as_str).filter(|it| is_pinned(it) && folder(it).is_dir());
            self.requirement.newest(found).map(|version| (folder(&version.to_string()), version))
        })
    }

    /// The provider, and the pin that now stands for it.
    pub(crate) fn install(&self) -> Result<(Installed, Pin)> {
        let (folder, version) = match self.at_hand() {
            Some(found) => found,
            None => {
                self.children.block_on(self.download())?.map_err(|error| self.missing(&error))?
            }
        };
        let mut pin = self.pinned.as_ref().map(|(pin, _)| Pin::clone(pin)).unwrap_or_default();
        pin.version = version.to_string();
        let hash = self.children.cache.hash(&folder)?;
        let listed =
            std::fs::read_to_string(folder.with_extension(ARCHIVES_EXTENSION)).unwrap_or_default();
        let is_vouched_for = match (pin.platforms.get(&platform()), listed.lines().next()) {
            (Some(pinned), _) => *pinned == hash,
            (None, Some(archive)) => pin.archives.is_empty() || pin.archives.contains(archive),
            (None, None) => true,
        };
        if !is_vouched_for {
            return Err(self.mismatch(&folder.display().to_string()));
        }
        pin.platforms.insert(platform(), hash.clone());
        if pin.archives.is_empty() {
            pin.archives.extend(listed.lines().map(str::to_owned));
        }
        let start = format!("terraform-provider-{}", self.requirement.address.name);
        let binary = names_in(&folder)
            .into_iter()
            .find(|name| name.starts_with(&start))
            .ok_or_else(|| {
                Error::unusable(
                    format!("{} holds no file named {start}*", folder.display()),
                    "unpack the provider's archive there",
                )
            })?;
        Ok((Installed { binary: std::path::absolute(folder.join(binary))?, hash }, pin))
    }

    async fn download(&self) -> Result<(PathBuf, Version)> {
        let (address, settings) = (&self.requirement.address, Settings::new());
        let registry = Registry::discover(&self.children.connections, &settings, address).await?;
        let version = match self.version() {
            Some(version) => version,
            None => registry.newest(self.requirement).await?,
        };
        let release = registry.release(&version, &platform()).await?;
        let archives = self.pinned.iter().map(|(pin, _)| &pin.archives).find(|it| !it.is_empty());
        if archives.is_some_and(|pinned| !pinned.contains(&release.hash)) {
            return Err(self.mismatch("the registry's archive"));
        }
        self.children.tell(&format!("downloading the provider {address} {version}"));
        let parent = self.children.cache.providers().join(self.folder_of(&version.to_string()));
        fs_err::create_dir_all(&parent)?;
        let (draft, folder) = (tempfile::tempdir_in(&parent)?, parent.join(platform()));
        registry.unpack(&release, draft.path()).await?;
        let listed: Vec<_> =
            [&release.hash].into_iter().chain(&release.hashes).map(String::as_str).collect();
        write_whole(&folder.with_extension(ARCHIVES_EXTENSION), listed.join("\n").as_bytes())?;
        // Another run may have been quicker.
        fs_err::rename(draft.path(), &folder)
            .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
        self.children
            .tell(&format!("the provider {address} {version} is now in {}", folder.display()));
        Ok((folder, version))
    }

    fn version(&self) -> Option<Version> {
        self.pinned
            .as_ref()
            .map(|(_, version)| version.clone())
            .or_else(|| self.requirement.exact())
    }

    fn folder_of(&self, version: &str) -> PathBuf {
        let address = &self.requirement.address;
        [address.host(), &address.namespace, &address.name, version].iter().collect()
    }

    fn missing(&self, cause: &Error) -> Error {
        if let Error::Unusable { hint, .. } = cause
            && !hint.is_empty()
        {
            return cause.clone();
        }
        let version = self.version().map_or("VERSION".to_owned(), |it| it.to_string());
        let place = self.folder_of(&version).join(platform());
        Error::unusable(
            format!(
                "cannot get the provider {} {}: {cause}",
                self.requirement.address,
                self.version()
                    .map_or_else(|| self.requirement.versions.to_string(), |_| version.clone())
            ),
            format!("unpack it into FOLDER/{}, and set CAIRN_PLUGIN_DIR=FOLDER", place.display()),
        )
    }

    fn mismatch(&self, what: &str) -> Error {
        let address = &self.requirement.address;
        Error::unusable(
            format!(
                "{what} is not the provider {address} that {} pins, so it was not run",
                pins::FILE
            ),
            format!(
                "get the pinned build; if you trust this one, remove `{address}` from {}",
                pins::FILE
            ),
        )
    }
}

/// As Go names it, such as `linux_amd64`.
fn platform() -> String {
    let system = std::env::consts::OS.replace("macos", "darwin");
    let processor = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    format!("{system}_{processor}")
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> =
        entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}
