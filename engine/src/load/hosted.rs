//! The entries of `packages` that name Terraform providers.

use super::loader::Loader;
use super::project::Project;
use crate::diagnostic::Diagnostic;
use crate::provider::DeclaredPackage;
use crate::yaml::{Entry, Kind, Yaml};

/// The `source` of such an entry.
const SOURCE: &str = "terraform-provider";

impl Loader<'_> {
    /// Hands the entries to the host, and returns what it has against them.
    pub(super) fn admit_providers(&mut self, project: &Project) -> Vec<Diagnostic> {
        let packages = self.packages;
        let Some(host) = &packages.host else { return Vec::new() };
        let listed = project.manifest.get("packages").and_then(Yaml::entries).unwrap_or_default();
        let entries: Vec<_> = listed.iter().filter(|it| is_provider(&it.value)).collect();
        let declared: Vec<_> = entries.iter().map(|entry| self.declared_package(entry)).collect();
        let verdicts = host.admit(&*self.stack.files, &project.root, &declared);
        let settings = host.packages().iter().map(|(name, it)| (name.as_str(), it.settings()));
        self.settings.extend(settings.map(|(name, it)| (name, it.inputs.properties)));
        let fault = |(entry, verdict): (&Entry, Result<(), crate::error::EngineError>)| {
            let error = verdict.err()?;
            self.unusable.insert(entry.key.to_ascii_lowercase());
            Some(Diagnostic { hint: error.hint, ..Diagnostic::error(entry.span, error.message) })
        };
        entries.into_iter().zip(verdicts).filter_map(fault).collect()
    }

    fn declared_package(&mut self, entry: &Entry) -> DeclaredPackage {
        // `version` is that of Pulumi's bridge, which cairn does not use.
        let words = ["source", "version", "parameters"];
        let what = format!("the package `{}`", entry.key);
        if entry.value.entries().is_some() {
            self.fields(&entry.value, &what, &words, &|_| None);
        }
        let parameters = match entry.value.get("parameters").map(|it| &it.kind) {
            Some(Kind::List(items)) => &**items,
            _ => &[],
        };
        let parameters = parameters.iter().filter_map(|it| self.literal(it, "a parameter"));
        DeclaredPackage {
            name: entry.key.to_string(),
            parameters: parameters.map(str::to_owned).collect(),
        }
    }
}

pub(super) fn is_provider(entry: &Yaml) -> bool {
    let source = entry.get("source").unwrap_or(entry).text();
    source.is_some_and(|it| it.split('@').next() == Some(SOURCE))
}
