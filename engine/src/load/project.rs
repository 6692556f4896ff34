//! Finds and reads a stack's files.

use std::io;
use std::path::{Path, PathBuf};

use super::loader::Loader;
use super::{LoadOptions, RESOURCE_OPTIONS};
use crate::diagnostic::Diagnostic;
use crate::stack::Source;
use crate::stack::source::{text_of, with_line_feeds};
use crate::yaml::{self, Yaml};

const PULUMI_FILES: [&str; 3] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"];
const CAIRN_FILE: &str = "cairn.yaml";

pub(super) struct Project {
    /// The folder of the project file.
    pub(super) root: PathBuf,
    pub(super) manifest: Yaml,
    /// The same as `manifest`, unless there is a `Main.yaml`.
    pub(super) program: Yaml,
    /// The instance's config file.
    pub(super) instance: Option<Yaml>,
}

type File = (PathBuf, Vec<u8>);

/// Something was reported that leaves nothing to load.
pub(super) struct Stop;

impl Loader<'_> {
    pub(super) fn read_project(&mut self, options: &LoadOptions) -> Option<Project> {
        let (path, bytes) = self.find_manifest(options).ok()?;
        let root = path.parent().map(Path::to_owned).unwrap_or_default();
        let is_pulumi = path.file_stem().is_some_and(|stem| stem == "Pulumi");
        self.stack.program_file = Some(path.clone());
        self.stack.folder.clone_from(&root);
        let manifest = self.read_yaml(&path, &bytes, false).ok()?;
        if let Some(name) = self.setting(&manifest, "name") {
            self.stack.project = name.to_owned();
        }
        let runtime = self.check_runtime(&manifest);
        let instance = self.read_instance(&manifest, &root, is_pulumi);
        let program = runtime.and_then(|()| self.read_program(&manifest, is_pulumi));
        if program.is_err() || instance.is_err() {
            self.mask_all_suspects(&manifest);
            program.iter().for_each(|program| self.mask_all_suspects(program));
        }
        let program = program.ok()?;
        self.check_top_level(&program);
        if program.span != manifest.span {
            self.check_top_level(&manifest);
            self.read_project_options(&program);
        }
        self.read_project_options(&manifest);
        self.stack.is_blank = program.is_null();
        if self.stack.is_blank {
            let name = self.stack.locate(program.span).0;
            let warning =
                Diagnostic::warning(None, format!("{name} is empty, so it declares nothing"));
            self.report(warning.hint("if that is meant, write `resources: {}`"));
        }
        let instance = instance.ok()?;
        self.stack.is_read = true;
        let mut project = Project { root, manifest, program, instance };
        self.include(&mut project);
        Some(project)
    }

    fn setting<'y>(&mut self, manifest: &'y Yaml, key: &str) -> Option<&'y str> {
        self.literal(manifest.get(key)?, &format!("`{key}`"))
    }

    fn stop(&mut self, diagnostic: Diagnostic) -> Stop {
        self.report(diagnostic);
        Stop
    }

    /// The one of these files that exists. A second would go unread.
    fn only_one_of(&mut self, folder: &Path, names: &[&str]) -> Result<Option<File>, Stop> {
        let mut found: Option<File> = None;
        for path in names.iter().map(|name| folder.join(name)) {
            match (self.stack.files.read(&path), &found) {
                (Ok(_), Some((first, _))) => {
                    let error = both_exist(first, &path).hint("merge them into one");
                    self.stack.program_file.get_or_insert(path);
                    return Err(self.stop(error));
                }
                (Ok(bytes), None) => found = Some((path, bytes)),
                (Err(error), _) if error.kind() == io::ErrorKind::NotFound => {}
                (Err(error), _) => {
                    return Err(self.stop(Diagnostic::error(None, error.to_string())));
                }
            }
        }
        Ok(found)
    }

    /// Stops at a file that would go unread because its name is not quite `meant`.
    fn refuse_misnamed(
        &mut self,
        folder: &Path,
        names: &[impl AsRef<Path>],
        meant: &str,
    ) -> Result<(), Stop> {
        let mut paths = names.iter().map(|name| folder.join(name));
        let Some(path) = paths.find(|path| self.stack.files.read(path).is_ok()) else {
            return Ok(());
        };
        let error = Diagnostic::error(None, format!("{} would be ignored", path.display()));
        Err(self.stop(error.hint(format!("rename it to {meant}"))))
    }

    /// Pulumi's `options`, whose one key is `refresh`.
    fn read_project_options(&mut self, manifest: &Yaml) {
        let Some(options) = manifest.get("options") else { return };
        let misplaced = |key: &str| {
            let is_option = RESOURCE_OPTIONS.iter().any(|option| option.eq_ignore_ascii_case(key));
            is_option.then(|| "indent `options` under its resource".to_owned())
        };
        for (_, refresh) in
            self.fields(options, "the project's `options`", &["refresh"], &misplaced)
        {
            match refresh.value.text() {
                Some("always") => self.stack.always_refresh = true,
                Some("never") => {}
                _ => self.error(refresh.value.head(), "`refresh` must be `always` or `never`"),
            }
        }
    }

    fn find_manifest(&mut self, options: &LoadOptions) -> Result<File, Stop> {
        if let Some(path) = &options.file {
            let bytes = self.stack.files.read(path);
            let bytes =
                bytes.map_err(|error| self.stop(Diagnostic::error(None, error.to_string())))?;
            return Ok((path.clone(), bytes));
        }
        let here = Path::new("");
        match (self.only_one_of(here, &PULUMI_FILES)?, self.only_one_of(here, &[CAIRN_FILE])?) {
            (Some(pulumi), Some(cairn)) if !is_in_another_language(&pulumi.1) => {
                self.stack.program_file = Some(cairn.0.clone());
                Err(self
                    .stop(both_exist(&pulumi.0, &cairn.0).hint("remove one, or choose with -f")))
            }
            (_, Some(file)) | (Some(file), None) => Ok(file),
            (None, None) => {
                let error = Diagnostic::error(None, "there is no Pulumi.yaml or cairn.yaml here");
                Err(self
                    .stop(error.hint("start one with `cairn new`, or point to it with -C or -f")))
            }
        }
    }

    pub(super) fn read_yaml(
        &mut self,
        path: &Path,
        bytes: &[u8],
        is_config: bool,
    ) -> Result<Yaml, Stop> {
        let name = path.to_string_lossy().into_owned();
        let text = with_line_feeds(text_of(&name, bytes).map_err(|error| self.stop(error))?);
        let index = self.stack.sources.len() as u32;
        let parsed = yaml::parse(&text, index);
        self.stack.sources.push(Source::new(name.clone(), text));
        self.stack.diagnostics.extend(parsed.diagnostics);
        self.mask(parsed.secrets);
        self.anchors.extend(parsed.anchors);
        if parsed.root.as_ref().and_then(Yaml::entries).is_none() {
            self.hide_unparsed(index, is_config);
        }
        let root = parsed.root.ok_or(Stop)?;
        if root.entries().is_none() {
            let error = Diagnostic::error(root.head(), format!("{name} must hold a mapping"));
            return Err(self.stop(error.hint("its lines start with keys such as `config:`")));
        }
        Ok(root)
    }

    fn check_runtime(&mut self, manifest: &Yaml) -> Result<(), Stop> {
        let compiler =
            manifest.get("runtime").and_then(|runtime| runtime.get("options")?.entry("compiler"));
        self.stack.is_foreign = foreign_runtime(manifest).is_some();
        let error = match (foreign_runtime(manifest), compiler) {
            (Some(name), _) => Diagnostic::error(
                name.span,
                format!("the runtime `{}` is not supported", name.text().unwrap_or_default()),
            )
            .hint("cairn runs YAML programs; `cairn import --from-pulumi` writes one for a stack"),
            (None, Some(compiler)) => {
                Diagnostic::error(compiler.span, "`compiler` is not supported")
                    .hint("run the compiler yourself, and give cairn its output with -f")
            }
            (None, None) => return Ok(()),
        };
        Err(self.stop(error))
    }

    fn read_program(&mut self, manifest: &Yaml, is_pulumi: bool) -> Result<Yaml, Stop> {
        let main = self.setting(manifest, "main").filter(|main| !matches!(*main, "" | "." | "./"));
        self.stack.folder.extend(main);
        let folder = self.stack.folder.clone();
        let mut found = None;
        if is_pulumi || main.is_some() {
            found = self.only_one_of(&folder, &["Main.json", "Main.yaml"])?;
        }
        if found.is_none() && main.is_some() {
            found = self.only_one_of(&folder, &["Pulumi.yaml"])?;
        }
        let Some((path, bytes)) = found else {
            let Some(main) = main else {
                if is_pulumi && manifest.get("resources").is_none() {
                    self.refuse_misnamed(
                        &folder,
                        &["Main.yml", "main.yaml", "main.yml"],
                        "Main.yaml",
                    )?;
                }
                return Ok(manifest.clone());
            };
            let message = format!("there is no Main.yaml in `{main}`");
            return Err(self.stop(Diagnostic::error(manifest.get("main").map(Yaml::head), message)));
        };
        for section in ["resources", "variables", "outputs", "configuration", "components"] {
            let is_empty = |value: &Yaml| value.entries().is_some_and(<[_]>::is_empty);
            if let Some(entry) = manifest.entry(section).filter(|entry| !is_empty(&entry.value)) {
                let message = format!(
                    "`{section}` would be ignored, because the program is {}",
                    path.display()
                );
                self.report(Diagnostic::error(entry.span, message).hint("move it to that file"));
                self.mask_suspects(entry);
            }
        }
        self.stack.program_file = Some(path.clone());
        self.read_yaml(&path, &bytes, false)
    }

    fn read_instance(
        &mut self,
        manifest: &Yaml,
        root: &Path,
        is_pulumi: bool,
    ) -> Result<Option<Yaml>, Stop> {
        let folder = root.join(self.setting(manifest, "stackConfigDir").unwrap_or_default());
        let instance = &self.stack.instance;
        let endings =
            [("Pulumi", "yaml"), ("Pulumi", "yml"), ("Pulumi", "json"), ("cairn", "yaml")];
        let names = endings.map(|(start, extension)| format!("{start}.{instance}.{extension}"));
        let names = names.each_ref().map(String::as_str);
        self.stack.config_file = folder.join(if is_pulumi { names[0] } else { names[3] });
        let Some((path, bytes)) = self.only_one_of(&folder, &names)? else {
            let beside = if folder == root { None } else { self.only_one_of(root, &names)? };
            let Some((path, _)) = beside else {
                let meant = names[if is_pulumi { 0 } else { 3 }];
                return self
                    .refuse_misnamed(&folder, &misnamings(&self.stack.instance), meant)
                    .map(|()| None);
            };
            let message =
                format!("{} would be ignored, because of `stackConfigDir`", path.display());
            let error = Diagnostic::error(manifest.get("stackConfigDir").map(Yaml::head), message);
            return Err(self.stop(error.hint(format!("move it to `{}`", folder.display()))));
        };
        self.stack.config_file.clone_from(&path);
        self.stack.has_config_file = true;
        let instance = self.read_yaml(&path, &bytes, true)?;
        self.hide_values(&instance);
        if let Some(entry) = instance.entry("environment").filter(|entry| !entry.value.is_null()) {
            let message = "`environment` (Pulumi ESC) is not supported";
            self.report(
                Diagnostic::error(entry.span, message).hint("set its values under `config`"),
            );
        }
        Ok(Some(instance))
    }
}

/// What people call an instance's config file by mistake.
fn misnamings(instance: &str) -> Vec<String> {
    let (initial, rest) = instance.split_at_checked(1).unwrap_or_default();
    let cases = [instance.to_lowercase(), instance.to_uppercase(), initial.to_uppercase() + rest];
    let recased =
        cases.into_iter().filter(|it| it != instance).map(|it| format!("Pulumi.{it}.yaml"));
    let around = [
        ("pulumi.", "yaml"),
        ("pulumi.", "yml"),
        ("Pulumi-", "yaml"),
        ("Pulumi_", "yaml"),
        ("cairn.", "yml"),
        ("Cairn.", "yaml"),
    ];
    recased
        .chain(around.map(|(start, extension)| format!("{start}{instance}.{extension}")))
        .collect()
}

fn both_exist(one: &Path, other: &Path) -> Diagnostic {
    Diagnostic::error(None, format!("both {} and {} exist", one.display(), other.display()))
}

pub(super) fn foreign_runtime(manifest: &Yaml) -> Option<&Yaml> {
    let runtime = manifest.get("runtime")?;
    let name = runtime.get("name").unwrap_or(runtime);
    name.text().is_some_and(|name| !name.eq_ignore_ascii_case("yaml")).then_some(name)
}

/// A project in TypeScript, say, may lie beside the `cairn.yaml` that takes over from it.
fn is_in_another_language(bytes: &[u8]) -> bool {
    let manifest = text_of("", bytes).ok().and_then(|text| yaml::parse(&text, 0).root);
    manifest.is_some_and(|manifest| foreign_runtime(&manifest).is_some())
}
