//! The further files of a program: those that it includes, and its local packages of components.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use globset::GlobBuilder;

use super::library::Library;
use super::loader::Loader;
use super::project::Project;
use crate::diagnostic::{Diagnostic, Span};
use crate::files::Hidden;
use crate::stack::short_key;
use crate::yaml::{Entry, Kind, Yaml, duplicate};

const SECTIONS: [&str; 5] = ["config", "variables", "resources", "outputs", "components"];
const PLUGIN_FILE: &str = "PulumiPlugin.yaml";

impl Loader<'_> {
    /// Adds the sections of each file that `cairn.include` lists to those of the program.
    pub(super) fn include(&mut self, project: &mut Project) {
        let (mut paths, mut files) = (Vec::new(), Vec::new());
        let is_apart = project.manifest.span != project.program.span;
        for file in [&project.program].into_iter().chain(is_apart.then_some(&project.manifest)) {
            let Some(section) = file.get("cairn") else { continue };
            self.fields(section, "`cairn`", &["include", "removed"], &|_| Some("it takes only `include` and `removed`; other settings are config keys, such as `cairn:state`".to_owned()));
            section.get("removed").into_iter().for_each(|keys| self.read_removed(keys));
            match section.get("include").map(|it| (it, &it.kind)) {
                Some((_, Kind::List(patterns))) => {
                    patterns.iter().for_each(|it| paths.extend(self.matches(it)))
                }
                Some((pattern, _)) => paths.extend(self.matches(pattern)),
                None => {}
            }
        }
        for (path, span) in paths {
            if self
                .stack
                .sources
                .iter()
                .any(|it| Path::new(&it.name).components().eq(path.components()))
            {
                continue;
            }
            let Some(file) = self.read_further(&path, span) else { continue };
            if file.is_null() {
                let error = Diagnostic::error(
                    span,
                    format!("{} is empty, as a failed write leaves a file", path.display()),
                );
                self.report(error.hint("if that is meant, write `resources: {}` in it"));
            }
            let used =
                file.entries().unwrap_or_default().iter().filter(|it| !it.key.starts_with("x-"));
            self.fields(
                &Yaml { kind: Kind::Map(used.cloned().collect()), ..file },
                "an included file",
                &SECTIONS,
                &|_| None,
            );
            files.push(file);
        }
        if !files.is_empty() {
            project.program = self.merged(project, &files);
        }
    }

    fn matches(&mut self, pattern: &Yaml) -> Vec<(PathBuf, Span)> {
        let Some(text) = self.literal(pattern, "what `include` lists") else { return Vec::new() };
        let text = text.strip_prefix("./").unwrap_or(text);
        let Some(wildcard) = text.find(['*', '?', '[', '{']) else {
            return vec![(self.stack.folder.join(text), pattern.span)];
        };
        let (folder, glob) =
            text.split_at(text.split_at(wildcard).0.rfind('/').map_or(0, |slash| slash + 1));
        let folder = self.stack.folder.join(folder);
        let found = GlobBuilder::new(glob)
            .literal_separator(true)
            .build()
            .map_err(|error| error.to_string())
            .and_then(|glob| {
                let (matcher, all) = (
                    glob.compile_matcher(),
                    self.stack
                        .files
                        .walk(&folder, Hidden::Skipped)
                        .map_err(|error| error.to_string())?,
                );
                let found: Vec<_> = all
                    .iter()
                    .filter(|it| matcher.is_match(it) && !is_of_a_project(it))
                    .map(|it| (folder.join(it), pattern.span))
                    .collect();
                if found.is_empty() { Err("no file matches it".to_owned()) } else { Ok(found) }
            });
        found
            .map_err(|cause| {
                self.error(pattern.span, format!("`{text}` cannot be included: {cause}"))
            })
            .unwrap_or_default()
    }

    fn read_further(&mut self, path: &Path, named_at: Span) -> Option<Yaml> {
        let bytes = self
            .stack
            .files
            .read(path)
            .map_err(|error| self.error(named_at, error.to_string()))
            .ok()?;
        self.read_yaml(path, &bytes, false).ok()
    }

    fn merged(&mut self, Project { program, manifest, .. }: &Project, files: &[Yaml]) -> Yaml {
        let mut entries = program.entries().unwrap_or_default().to_vec();
        for section in SECTIONS {
            // The defaults of an included file's config are expressions, as they are there.
            let target = if section == "config" { "configuration" } else { section };
            let name = |loader: &Self, entry: &Entry| {
                if section == "config" {
                    short_key(&entry.key, &loader.stack.project)
                } else {
                    entry.key.to_string()
                }
            };
            let mut all = self.section(program, target).to_vec();
            let elsewhere = [program, manifest]
                .map(|it| it.get(section).and_then(Yaml::entries).unwrap_or_default());
            let mut seen: HashMap<_, _> = all
                .iter()
                .chain(elsewhere.into_iter().flatten())
                .map(|it| (name(self, it), it.span))
                .collect();
            for file in files {
                for entry in self.section(file, section) {
                    match seen.insert(name(self, entry), entry.span) {
                        Some(first) => self.report(duplicate(&entry.key, entry.span, first)),
                        None => all.push(entry.clone()),
                    }
                }
            }
            entries.retain(|it| !it.key.eq_ignore_ascii_case(target));
            let value = Yaml { span: program.span, kind: Kind::Map(all.into()) };
            entries.push(Entry { key: target.into(), span: program.span, value });
        }
        Yaml { span: program.span, kind: Kind::Map(entries.into()) }
    }

    /// Reads the local packages that a project or a package lists, whose paths start at `folder`.
    pub(super) fn read_packages(&mut self, file: &Yaml, folder: &Path) {
        let listed = file.get("packages").and_then(Yaml::entries).unwrap_or_default().iter();
        let listed = listed.filter(|it| !super::hosted::is_provider(&it.value));
        let listed = listed.map(|it| (&*it.key, it.value.get("source").unwrap_or(&it.value)));
        let plugins = file.get("plugins").and_then(|it| it.get("providers"));
        let plugins =
            if let Some(Yaml { kind: Kind::List(items), .. }) = plugins { &**items } else { &[] };
        let plugins =
            plugins.iter().filter_map(|it| Some((it.get("name")?.text()?, it.get("path")?)));
        for (name, source) in listed.chain(plugins) {
            if let Some(text) = source.text().filter(|_| self.packages.of(name).is_err()) {
                self.read_package(name, text, source.span, folder);
            }
        }
    }

    fn read_of_package(&mut self, path: &Path, named_at: Span) -> Option<Yaml> {
        let file = self.read_further(path, named_at)?;
        if file.is_null() {
            let message = format!("{} is empty, so it adds no component", path.display());
            self.report(Diagnostic::warning(named_at, message));
        }
        Some(file)
    }

    fn read_package(&mut self, name: &str, source: &str, span: Span, from: &Path) {
        if self.libraries.contains_key(name) {
            return;
        }
        let folder = from.join(source);
        let is_remote = source.contains("://")
            || source.contains('@')
            || source.split('/').next().is_some_and(|it| it.contains('.') && !it.starts_with('.'));
        let plugin = match self.stack.files.read(&folder.join(PLUGIN_FILE)) {
            Ok(_) => match self.read_of_package(&folder.join(PLUGIN_FILE), span) {
                None => Err(format!("its {PLUGIN_FILE} has an error")),
                Some(plugin) if super::project::foreign_runtime(&plugin).is_some() => {
                    Err("cairn runs only components that are written in YAML".to_owned())
                }
                Some(plugin) => Ok(plugin),
            },
            Err(_) if is_remote => Err(format!(
                "cairn fetches no package: copy `{source}` into the repository, and list its path under `packages`"
            )),
            Err(error) => Err(format!("its package cannot be read: {error}")),
        };
        let plugin = match plugin {
            Ok(plugin) => plugin,
            Err(why) => {
                self.libraries.insert(name.to_owned(), Err(why));
                return;
            }
        };
        let up = || self.stack.folder.components().map(|_| "..").collect::<PathBuf>().join(&folder);
        let from_program =
            folder.strip_prefix(&self.stack.folder).map_or_else(|_| up(), Path::to_owned);
        let library =
            Rc::new(Library { name: name.to_owned(), from_program: Arc::new(from_program) });
        for alias in [name].into_iter().chain(plugin.get("name").and_then(Yaml::text)) {
            self.libraries.entry(alias.to_owned()).or_insert(Ok(Rc::clone(&library)));
        }
        self.define_components(&plugin, Some(&library));
        let others = self
            .stack
            .files
            .walk(&folder, Hidden::Skipped)
            .map_err(|error| self.error(span, error.to_string()))
            .unwrap_or_default();
        let is_yaml = |path: &&PathBuf| {
            path.iter().count() == 1
                && path.extension().is_some_and(|it| it == "yaml" || it == "yml")
        };
        for path in others.iter().filter(is_yaml).filter(|it| !is_of_a_project(it)) {
            if let Some(file) = self.read_of_package(&folder.join(path), span) {
                self.define_components(&file, Some(&library));
            }
        }
        self.read_packages(&plugin, &folder);
    }
}

/// Whether a file is named like a project's own, or an instance's config.
fn is_of_a_project(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["Pulumi.", "cairn.", PLUGIN_FILE].iter().any(|start| name.starts_with(start))
}
