//! Config keys that nothing reads. A file may hold config for other tools, so there only what
//! looks like a slip is refused. The command line speaks to this run alone.

use std::collections::{BTreeMap, BTreeSet};

use super::OWN_KEYS;
use super::declared::Declared;
use super::given::Given;
use crate::diagnostic::{Diagnostic, closest, near_miss};
use crate::load::LoadOptions;
use crate::load::config_key::ConfigKey;
use crate::load::loader::Loader;
use crate::load::placement::SECTIONS;
use crate::provider::{LOCATION, SUBSCRIPTION};
use crate::stack::short_key;

/// Providers whose settings, such as `region`, are often named like a project's own keys.
const OTHER_PROVIDERS: [&str; 18] = [
    "aws",
    "aws-native",
    "azapi",
    "azuread",
    "azuredevops",
    "cloudflare",
    "databricks",
    "datadog",
    "digitalocean",
    "gitlab",
    "newrelic",
    "okta",
    "vault",
    "docker",
    "gcp",
    "github",
    "google-native",
    "kubernetes",
];

/// How many of the keys in use each unused one is compared with, which keeps the check linear.
const MOST_COMPARED: usize = 1024;

impl Loader<'_> {
    pub(super) fn note_config_keys(
        &mut self,
        given: &BTreeMap<String, Given>,
        declared: &BTreeMap<String, Declared>,
        options: &LoadOptions,
    ) {
        let short = |key: &str| short_key(key, &self.stack.project);
        let renamed: BTreeSet<_> = declared.values().filter_map(|it| it.reads).map(short).collect();
        let typed: BTreeMap<_, _> =
            options.overrides.iter().map(|(key, _)| (short(key), key)).collect();
        let keys: BTreeSet<_> = given.keys().chain(declared.keys()).chain(&renamed).collect();
        let describe = |key: &String| {
            let in_file = given.get(key).and_then(|given| given.written.as_ref());
            let written = in_file.map(|(written, _)| &**written);
            let written = written.or(typed.get(key).map(|typed| typed.as_str()));
            ConfigKey {
                key: key.clone(),
                written: written.unwrap_or(key).to_owned(),
                span: in_file.map(|(_, span)| *span).or(declared.get(key).map(|it| it.span)),
                is_read: renamed.contains(key) || self.is_setting(key),
                is_declared: declared.contains_key(key) && !key.contains(':'),
                is_bare: declared.get(key).is_some_and(|it| it.shape.is_none() && !it.secret),
                fallen_out_of: given.get(key).and_then(|it| it.fallen_out_of.clone()),
                falls_back: !given.contains_key(key)
                    && declared.get(key).is_none_or(|it| it.default.is_some()),
            }
        };
        self.config_keys = keys.into_iter().map(describe).collect();
    }

    /// Whether a key configures cairn or one of its providers.
    pub(super) fn is_setting(&self, key: &str) -> bool {
        OWN_KEYS.contains(&key) || self.setting_of(key).is_some()
    }

    /// `named` says of each node whether another names it.
    pub(in crate::load) fn verify_config_keys(&mut self, named: &[bool]) {
        let keys = std::mem::take(&mut self.config_keys);
        let is_named = |it: &ConfigKey| {
            let node = self.names.get(it.key.as_str()).copied();
            // A variable or a resource of the same name is not the config value.
            node.is_some_and(|node| named[node] && self.config_nodes.contains(&node))
        };
        let (used, unused): (Vec<_>, Vec<_>) =
            keys.iter().partition(|it| it.is_read || is_named(it));
        let own = used.iter().chain(&unused).filter(|it| it.is_declared);
        let own = own.chain(used.iter().filter(|it| !it.key.contains(':')));
        let own: BTreeMap<_, _> = own.map(|it| (it.key.as_str(), it.falls_back)).collect();
        let mut known: Vec<_> = OWN_KEYS.map(String::from).into();
        for (package, settings) in &self.settings {
            known.extend(settings.keys().map(|name| format!("{package}:{name}")));
        }
        for key in own.keys().take(MOST_COMPARED) {
            known.extend([(*key).to_owned(), format!("{}:{key}", self.stack.project)]);
        }
        for key in unused {
            let Some(finding) = self.unused_key(key, &own, &known) else { continue };
            self.stack.unused_overrides.extend(key.span.is_none().then(|| key.written.clone()));
            self.report(finding);
        }
    }

    /// `own` has the project's keys, each with whether its default stands in, and `known` every key in use.
    fn unused_key(
        &self,
        unused: &ConfigKey,
        own: &BTreeMap<&str, bool>,
        known: &[String],
    ) -> Option<Diagnostic> {
        let ConfigKey { key, written, span, .. } = unused;
        if unused.is_declared {
            let is_word =
                ["default", "secret", "value"].iter().chain(&SECTIONS).any(|word| word == key);
            let message = format!("`{key}` is read as a config key here, which nothing uses");
            return (is_word && unused.is_bare)
                .then(|| Diagnostic::error(*span, message).hint("check its indentation"));
        }
        let known = || known.iter().map(String::as_str);
        let meant = |meant: &str| format!("did you mean `{meant}`?");
        let (namespace, name) = key.split_once(':').unwrap_or(("", key));
        let settings = self.settings.get(namespace).filter(|settings| !settings.is_empty());
        let project = &self.stack.project;
        let hint = if let Some(near) =
            near_miss(written, known()).or_else(|| near_miss(key, known()))
        {
            let guards = self.names.get(near).is_some_and(|it| self.protecting.contains(it))
                && own.get(near) == Some(&true);
            Some(
                meant(near)
                    + if guards {
                        " As it is, its default stands in, and can lift `protect`"
                    } else {
                        ""
                    },
            )
        } else if namespace == "cairn" {
            Some(
                "cairn's own keys are `cairn:state`, `cairn:stacks`, `cairn:policy` and `cairn:defaultTags`"
                    .to_owned(),
            )
        } else if let Some(near) =
            settings.and_then(|it| closest(name, it.keys().map(String::as_str)))
        {
            Some(meant(&format!("{namespace}:{near}")))
        } else if let Some(own) = OWN_KEYS
            .iter()
            .find(|it| it.strip_prefix("cairn:") == Some(name))
            .filter(|_| namespace.is_empty() || settings.is_some())
        {
            Some(meant(own))
        } else if let Some(near) =
            settings.and_then(|it| other_word_for(name).filter(|near| it.contains_key(*near)))
        {
            Some(meant(&format!("{namespace}:{near}")))
        } else if own.get(name) == Some(&true) && !OTHER_PROVIDERS.contains(&namespace) {
            Some(format!(
                "this project is named `{project}`, so the key is `{name}` or `{project}:{name}`"
            ))
        } else if let Some(around) = unused.fallen_out_of.as_ref().filter(|_| namespace.is_empty())
        {
            Some(format!("it looks like a member of `{around}`; indent it under that"))
        } else if key == "subscriptionId" {
            known().rfind(|it| it.ends_with(":subscriptionId")).map(meant)
        } else if self.is_namespace(key) {
            Some(format!("write each of its values as `{key}:NAME`"))
        } else {
            None
        };
        match (span, hint) {
            (None, hint) => {
                let message =
                    format!("the command line sets `{written}`, which the stack never uses");
                let hint = hint.or_else(|| self.suggest(key, known()));
                Some(Diagnostic { hint, ..Diagnostic::error(None, message) })
            }
            (Some(span), Some(hint)) => {
                let message = format!("nothing uses the config key `{written}`");
                Some(Diagnostic::error(*span, message).hint(hint))
            }
            // Pulumi's providers have switches for features that cairn's lack.
            (Some(span), None) => settings.map(|_| {
                Diagnostic::warning(
                    *span,
                    format!("`{namespace}` has no setting `{name}` in cairn"),
                )
            }),
        }
    }

    /// Whether a key is a namespace with a mapping under it.
    fn is_namespace(&self, key: &str) -> bool {
        let is_name =
            self.settings.contains_key(key) || ["cairn", &self.stack.project].contains(&key);
        is_name && self.stack.config.get(key).is_some_and(|value| value.as_object().is_some())
    }
}

/// The setting that says where resources go, and that `name` is another word for.
fn other_word_for(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let words = [
        ("sub", SUBSCRIPTION),
        ("region", LOCATION),
        ("location", LOCATION),
        ("tenant", "tenantId"),
        ("cloud", "environment"),
    ];
    words
        .into_iter()
        .find(|(word, _)| name.starts_with(word) || name.ends_with(word))
        .map(|(_, setting)| setting)
}
