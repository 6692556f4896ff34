//! The client of a provider registry.

use std::collections::BTreeSet;
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::time::Duration;

use cairn_arm::{Connections, Session};
use cairn_engine::asset::digest_of_stream;
use cairn_engine::provider::{Call, Settings};
use semver::Version;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use super::address::{Address, Requirement};
use crate::error::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub(super) struct Registry<'a> {
    session: Session<'a>,
    /// Of one provider's versions.
    base: Url,
}

/// One platform's archive of one version.
pub(super) struct Release {
    url: Url,
    pub(super) hash: String,
    /// Those of all platforms.
    pub(super) hashes: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Services {
    #[serde(rename = "providers.v1")]
    providers: String,
}

#[derive(Deserialize)]
struct Versions {
    versions: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    shasum: String,
    download_url: String,
    shasums_url: String,
}

impl<'a> Registry<'a> {
    pub(super) async fn discover(
        connections: &'a Connections,
        settings: &'a Settings,
        address: &Address,
    ) -> Result<Self> {
        let chosen = crate::variable("CAIRN_REGISTRY").filter(|_| address.host.is_none());
        let origin = chosen.map_or_else(
            || format!("https://{}", address.host()),
            |it| it.to_string_lossy().into(),
        );
        let origin = Url::parse(&origin)
            .map_err(|error| faulty(format!("its address is no URL: {error}")))?;
        let session = connections.open(Call { settings, timeout: TIMEOUT, progress: &() })?;
        let mut registry = Self { session, base: join(&origin, "/.well-known/terraform.json")? };
        let Services { providers } = registry.json(&registry.base).await?;
        let own =
            format!("{}/{}/{}/", providers.trim_end_matches('/'), address.namespace, address.name);
        registry.base = join(&registry.base, &own)?;
        Ok(registry)
    }

    pub(super) async fn newest(&self, requirement: &Requirement) -> Result<Version> {
        let Versions { versions } = self.json(&join(&self.base, "versions")?).await?;
        let newest = requirement.newest(versions.iter().map(|it| it.version.as_str()));
        newest.ok_or_else(|| {
            faulty(format!("it has no version that meets `{}`", requirement.versions))
        })
    }

    pub(super) async fn release(&self, version: &Version, platform: &str) -> Result<Release> {
        let url = join(&self.base, &format!("{version}/download/{}", platform.replace('_', "/")))?;
        let download: Download = self.json(&url).await?;
        let mut sums = String::new();
        self.session
            .download(join(&url, &download.shasums_url)?.as_str())
            .await?
            .read_to_string(&mut sums)?;
        let archives = sums.lines().filter(|line| line.ends_with(".zip"));
        let hashes: BTreeSet<_> = archives
            .filter_map(|line| Some(format!("zh:{}", line.split_whitespace().next()?)))
            .collect();
        let hash = format!("zh:{}", download.shasum);
        if !hashes.contains(&hash) {
            return Err(faulty("its list of checksums lacks that of the archive"));
        }
        Ok(Release { url: join(&url, &download.download_url)?, hash, hashes })
    }

    /// Downloads a release, checks it, and unpacks it into an empty folder.
    pub(super) async fn unpack(&self, release: &Release, folder: &Path) -> Result<()> {
        let mut archive = self.session.download(release.url.as_str()).await?;
        if format!("zh:{}", digest_of_stream(&mut archive)?) != release.hash {
            return Err(faulty("the archive does not have the checksum that it was listed with"));
        }
        archive.rewind()?;
        let unpacked =
            zip::ZipArchive::new(BufReader::new(archive)).and_then(|mut it| it.extract(folder));
        unpacked.map_err(|error| faulty(format!("the archive cannot be unpacked: {error}")))
    }

    async fn json<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        let file = BufReader::new(self.session.download(url.as_str()).await?);
        serde_json::from_reader(file)
            .map_err(|error| faulty(format!("{} is not as a registry's: {error}", url.path())))
    }
}

/// What comes from there is run, so nobody on the way may be able to change it.
fn join(base: &Url, link: &str) -> Result<Url> {
    let url = base
        .join(link)
        .map_err(|error| faulty(format!("it gave a link that is no URL: {error}")))?;
    Ok(cairn_arm::secure_url("the address of a registry", url.as_str())?)
}

fn faulty(fault: impl Into<String>) -> Error {
    Error::unusable(fault, "")
}
