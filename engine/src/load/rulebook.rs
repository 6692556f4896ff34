//! Reads the policy folders: JSON for the cloud's policies, and YAML for the team's rules.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wildmatch::WildMatch;

use super::LoadOptions;
use super::loader::Loader;
use crate::diagnostic::{Diagnostic, Span};
use crate::files::Hidden;
use crate::stack::rulebook::{NAMES, Rulebook, TeamRule, Waiver};
use crate::stack::source::text_of;
use crate::stack::{ExprKind, Source};
use crate::value::Value;
use crate::yaml::{Kind, Yaml};

/// The config key that names the folders: one, or a list.
pub const POLICY_KEY: &str = "cairn:policy";

impl Loader<'_> {
    pub(super) fn load_rulebook(&mut self, options: &LoadOptions) {
        let folders = match self.policy_folders(options) {
            Some(folders) if folders.is_empty() => return,
            Some(folders) => folders,
            None => {
                return self.report(Diagnostic::error(
                    None,
                    format!("`{POLICY_KEY}` must be a folder, or a list of them"),
                ));
            }
        };
        // Conditions have names of their own, but their diagnostics are shown with the stack's.
        let mut own = Loader::new(options, Arc::clone(&self.stack.files), self.packages);
        own.stack.sources = std::mem::take(&mut self.stack.sources);
        own.stack.project.clone_from(&self.stack.project);
        let (mut rulebook, pulumi) = own.read_folders(&folders, options.is_base);
        self.stack.sources = std::mem::take(&mut own.stack.sources);
        let diagnostics = std::mem::take(&mut own.stack.diagnostics);
        rulebook.scope = Some((Arc::new(own.stack), pulumi));
        self.stack.diagnostics.extend(diagnostics.into_iter().filter(|_| !options.is_base));
        self.stack.rulebook = rulebook;
    }

    fn policy_folders(&self, options: &LoadOptions) -> Option<Vec<PathBuf>> {
        let given = options.overrides.iter().rev().find(|(key, _)| key == POLICY_KEY);
        let value = match given {
            Some((_, text)) => serde_json::from_str(text).map_or_else(
                |_| text.as_str().into(),
                |list: Vec<String>| Value::List(list.into_iter().map(Value::from).collect()),
            ),
            None => {
                self.stack.settings.get("cairn").map_or(Value::Null, |own| own["policy"].clone())
            }
        };
        let beside =
            self.stack.config_file.parent().filter(|_| given.is_none()).unwrap_or(Path::new(""));
        match &value {
            Value::Null => Some(Vec::new()),
            Value::List(items) => items.iter().map(|it| Some(beside.join(it.as_str()?))).collect(),
            one => Some(vec![beside.join(one.as_str()?)]),
        }
    }

    /// Of a base revision, all that is sound holds, so that one broken file does not lift the rest.
    fn read_folders(&mut self, folders: &[PathBuf], is_base: bool) -> (Rulebook, Value) {
        self.declare_pulumi(Path::new(""));
        self.settle(vec![0]);
        NAMES.iter().for_each(|name| _ = self.declare(&(*name).into(), Span::default()));
        let (mut rulebook, mut documents, mut texts) =
            (Rulebook::default(), Vec::new(), Vec::new());
        for (path, is_json, bytes) in self.policy_files(folders) {
            rulebook.exists = true;
            if is_json {
                let Some((document, text)) = self.read_json(&path, &bytes) else { continue };
                documents.push(document);
                texts.push((path, text));
            } else if let Ok(root) = self.read_yaml(&path, &bytes, false) {
                if root.is_null() {
                    let message =
                        format!("{} is empty, as a failed write leaves a file", path.display());
                    let error = Diagnostic::error(None, message);
                    self.report(error.hint("if that is meant, write `rules: []` in it"));
                }
                self.read_rules(&root, &mut rulebook);
            }
        }
        let is_sound = is_base || !self.stack.diagnostics.iter().any(Diagnostic::is_error);
        while is_base
            && let Some(Err(faults)) =
                self.packages.inspector.as_ref().map(|it| it.policies(&documents))
        {
            faults.iter().for_each(|fault| documents[fault.document] = serde_json::json!([]));
        }
        match self
            .packages
            .inspector
            .as_ref()
            .filter(|_| is_sound && !documents.is_empty())
            .map(|it| it.policies(&documents))
        {
            Some(Ok(policies)) if policies.lacks_assignments() => {
                let error = Diagnostic::error(
                    None,
                    "the policy folder has no assignment, so its definitions would check nothing",
                );
                self.report(error.hint(
                    "`cairn policy pull` saves those of the subscription; if there are none, remove the definitions",
                ));
            }
            Some(Ok(policies)) => rulebook.policies = Some(policies),
            Some(Err(faults)) => {
                for fault in faults {
                    let Some((path, text)) = texts.get(fault.document) else { continue };
                    let start = text.find(&fault.near).unwrap_or(0);
                    let span = self.span_in(path, text, start, fault.near.len());
                    self.report(Diagnostic {
                        hint: fault.hint,
                        ..Diagnostic::error(span, fault.message)
                    });
                }
            }
            None => {}
        }
        (rulebook, self.constants.values.first().cloned().unwrap_or_default())
    }

    /// Each file, with whether it is JSON.
    fn policy_files(&mut self, folders: &[PathBuf]) -> Vec<(PathBuf, bool, Vec<u8>)> {
        let (files, mut found) = (Arc::clone(&self.stack.files), Vec::new());
        for folder in folders {
            let before = found.len();
            let read = files.walk(folder, Hidden::Skipped).and_then(|names| {
                for path in names.iter().map(|name| folder.join(name)) {
                    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
                    if extension == "json" || extension == "yaml" || extension == "yml" {
                        let bytes = files.read(&path)?;
                        found.push((path, extension == "json", bytes));
                    }
                }
                match found.len() == before {
                    true => Err(io::Error::other("it has no .json or .yaml file")),
                    false => Ok(()),
                }
            });
            if let Err(error) = read {
                let error = Diagnostic::error(
                    None,
                    format!("cannot read the policy folder `{}`: {error}", folder.display()),
                );
                self.report(
                    error.hint(format!("check --policy, or the config key `{POLICY_KEY}`")),
                );
            }
        }
        found
    }

    fn read_json(&mut self, path: &Path, bytes: &[u8]) -> Option<(serde_json::Value, String)> {
        let text =
            text_of(&path.to_string_lossy(), bytes).map_err(|error| self.report(error)).ok()?;
        match serde_json::from_str(&text) {
            Ok(document) => Some((document, text)),
            Err(error) => {
                let before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
                let start = before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
                let span = self.span_in(path, &text, start, 1);
                self.error(span, format!("this is not valid JSON: {error}"));
                None
            }
        }
    }

    fn span_in(&mut self, path: &Path, text: &str, start: usize, length: usize) -> Span {
        let (name, sources) = (path.to_string_lossy(), &mut self.stack.sources);
        if sources.last().is_none_or(|last| last.name != name) {
            sources.push(Source::new(name.into_owned(), text.to_owned()));
        }
        let [start, end] = [start, start + length].map(|at| text.floor_char_boundary(at) as u32);
        Span { source: sources.len() as u32 - 1, start, end }
    }

    fn read_rules(&mut self, root: &Yaml, rulebook: &mut Rulebook) {
        for (section, entry) in
            self.fields(root, "a file of rules", &["rules", "waivers"], &|_| None)
        {
            let Kind::List(items) = &entry.value.kind else {
                self.report(
                    Diagnostic::error(entry.span, format!("`{section}` must be a list"))
                        .hint("start each with `- `"),
                );
                continue;
            };
            for item in items.iter() {
                match section {
                    "rules" => rulebook.rules.extend(self.team_rule(item)),
                    _ => rulebook.waivers.extend(self.waiver(item)),
                }
            }
        }
    }

    /// The values for `words`, all of which a mapping must have.
    fn required<'y, const N: usize>(
        &mut self,
        yaml: &'y Yaml,
        what: &str,
        words: [&'static str; N],
    ) -> Option<[&'y Yaml; N]> {
        let reported = self.stack.diagnostics.len();
        self.fields(yaml, what, &words, &|_| None);
        let is_set = |it: &&Yaml| it.text().is_none_or(|text| !text.trim().is_empty());
        let values: Result<Vec<_>, _> =
            words.iter().map(|word| yaml.get(word).filter(is_set).ok_or(word)).collect();
        if let (Err(word), true) = (&values, self.stack.diagnostics.len() == reported) {
            self.error(yaml.head(), format!("{what} needs its `{word}`"));
        }
        values.ok()?.try_into().ok()
    }

    fn team_rule(&mut self, yaml: &Yaml) -> Option<TeamRule> {
        let [name, types, condition, message] =
            self.required(yaml, "a rule", ["name", "types", "condition", "message"])?;
        let types =
            if let Kind::List(items) = &types.kind { items } else { std::slice::from_ref(types) };
        if types.is_empty() {
            self.error(yaml.head(), "a rule's `types` must name at least one; `*` is every type");
        }
        let types: Vec<_> = types.iter().filter_map(|it| self.type_pattern(it)).collect();
        let compiled =
            condition.text().filter(|text| text.contains("${") || ["true", "false"].contains(text));
        let compiled = compiled
            .map(|_| self.compile(condition))
            .filter(|it| !matches!(it.kind, ExprKind::Text(_)));
        if compiled.is_none() {
            let error =
                Diagnostic::error(condition.head(), "a rule's `condition` must be one expression");
            self.report(
                error
                    .hint("write what must hold, as in '${properties.location == \"westeurope\"}'"),
            );
        }
        Some(TeamRule {
            name: self.literal(name, "a rule's `name`")?.to_owned(),
            types,
            condition: compiled?,
            message: self.literal(message, "a rule's `message`")?.to_owned(),
        })
    }

    /// A token must exist, or a slip would leave the rule with nothing to check.
    fn type_pattern(&mut self, yaml: &Yaml) -> Option<WildMatch> {
        let text = self.literal(yaml, "a type")?;
        if text.contains('*') || self.packages.inspector.as_ref().is_some_and(|it| it.knows(text)) {
            return Some(WildMatch::new_case_insensitive(text));
        }
        if !text.contains(':') {
            let error = Diagnostic::error(yaml.span, format!("there is no type `{text}`"));
            self.report(
                error.hint(
                    "check its spelling; for a type that cairn does not know, end it with `*`",
                ),
            );
            return None;
        }
        let found = self
            .packages
            .resource(text, None)
            .map_err(|error| self.token_error((text, yaml.span), error))
            .ok()?;
        Some(WildMatch::new_case_insensitive(&found.schema().token))
    }

    fn waiver(&mut self, yaml: &Yaml) -> Option<Waiver> {
        let [rule, key, reason] = self.required(yaml, "a waiver", ["rule", "key", "reason"])?;
        let mut text = |yaml, word: &str| {
            self.literal(yaml, &format!("a waiver's `{word}`")).map(|it| it.trim().to_owned())
        };
        Some(Waiver {
            rule: text(rule, "rule")?,
            key: text(key, "key")?,
            reason: text(reason, "reason")?,
        })
    }
}
