//! Which provider, and which of its versions, a package asks for.

use std::fmt;

use semver::{Version, VersionReq};

use crate::error::{Error, Result};

pub(super) const DEFAULT_HOST: &str = "registry.opentofu.org";

/// `[HOST/]NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub(super) host: Option<String>,
    pub(super) namespace: String,
    pub(crate) name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Requirement {
    pub(crate) address: Address,
    pub(super) versions: VersionReq,
}

impl Address {
    pub(crate) fn is_official(&self) -> bool {
        self.namespace == "hashicorp"
    }

    pub(super) fn host(&self) -> &str {
        self.host.as_deref().unwrap_or(DEFAULT_HOST)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host.iter().try_for_each(|host| write!(formatter, "{host}/"))?;
        write!(formatter, "{}/{}", self.namespace, self.name)
    }
}

impl Requirement {
    pub(crate) fn parse(address: &str, versions: Option<&str>) -> Result<Self> {
        // Each part becomes a segment of a path and of a URL.
        let is_plain = |part: &&str| {
            part.starts_with(|it: char| it.is_ascii_alphanumeric())
                && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.:".contains(it))
        };
        let lowercase = address.to_lowercase();
        let parts: Vec<_> = lowercase.split('/').collect();
        let (host, namespace, name) = match parts[..] {
            [name] if is_plain(&name) => (None, "hashicorp", name),
            [namespace, name] if parts.iter().all(is_plain) => (None, namespace, name),
            [host, namespace, name] if parts.iter().all(is_plain) => {
                (Some(host.to_owned()), namespace, name)
            }
            _ => {
                return Err(Error::unusable(
                    format!("`{address}` is not the address of a provider"),
                    "write `[HOST/]NAMESPACE/NAME`, or a path that starts with `.` or `/`",
                ));
            }
        };
        let address = Address { host, namespace: namespace.to_owned(), name: name.to_owned() };
        Ok(Self { address, versions: versions.map_or(Ok(VersionReq::STAR), constraint)? })
    }

    /// The newest of these that it accepts.
    pub(super) fn newest<'a>(
        &self,
        versions: impl IntoIterator<Item = &'a str>,
    ) -> Option<Version> {
        versions
            .into_iter()
            .filter_map(|it| it.parse().ok())
            .filter(|it| self.versions.matches(it))
            .max()
    }

    /// The one version that it accepts, if it is that strict.
    pub(super) fn exact(&self) -> Option<Version> {
        self.versions.to_string().strip_prefix('=')?.parse().ok()
    }
}

/// In Terraform a bare version is exact, and `~>` lets only its last number grow.
fn constraint(text: &str) -> Result<VersionReq> {
    let part = |part: &str| match part.trim().trim_start_matches('v') {
        bare if bare.starts_with(|it: char| it.is_ascii_digit()) => format!("={bare}"),
        other => match other.strip_prefix("~>").map(str::trim) {
            Some(least) if least.split('.').count() == 2 => {
                format!(">={least}, ={}", least.split('.').next().unwrap_or_default())
            }
            Some(least) => format!("~{least}"),
            None => other.to_owned(),
        },
    };
    text.split(',').map(part).collect::<Vec<_>>().join(",").parse().map_err(|_| {
        Error::unusable(
            format!("`{text}` is not a version of a provider"),
            "write one such as `3.0.0` or `~> 3.0`",
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_mean_what_they_do_in_terraform() {
        let newest = |wanted| {
            let found = Requirement::parse("a/b", wanted).unwrap().newest([
                "0.9.0",
                "0.9.4",
                "0.14.0",
                "1.2.0",
                "2.0.0-rc1",
                "junk",
            ]);
            found.map(|it| it.to_string()).unwrap_or_default()
        };
        let wanted = [
            None,
            Some("0.9.0"),
            Some("~> 0.9"),
            Some("~> 0.9.0"),
            Some(">= 0.9, < 0.10"),
            Some("v1.2.0"),
            Some("3.0.0"),
        ];
        assert_eq!(wanted.map(newest), ["1.2.0", "0.9.0", "0.14.0", "0.9.4", "0.9.4", "1.2.0", ""]);
    }

    #[test]
    fn an_address_cannot_leave_its_folder() {
        for address in ["a/../b", "a/b/c/d", "", "a/", "a/b?c", "a\\b/c"] {
            assert!(Requirement::parse(address, None).is_err(), "{address}");
        }
    }
}
