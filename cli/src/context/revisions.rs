//! The projects of a base revision, held against those of the working tree: which have another
//! folder now, and which are gone.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::deployment::Source;
use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::files::{Files, Folder};
use cairn_engine::load::LoadOptions;

use super::instances::instance_of;
use super::projects::{PROJECT_FILES, is_project_file, program_folder};
use super::{Context, Member, Workspace, canonical};
use crate::error::Result;
use crate::sources::paths_in;

/// The working tree and a commit. Both keep a stack inside the repository.
pub(crate) struct Revisions {
    pub(crate) head: Arc<dyn Files>,
    pub(crate) base: Arc<dyn Files>,
    pub(crate) commit: String,
}

impl Revisions {
    /// The folder of each project in the base. That of a new folder is the one that has gone and
    /// had a project of its name, if no other has that name.
    pub(crate) fn former_folders(
        &self,
        context: &Context,
        projects: &[&Workspace<'_>],
    ) -> Result<Vec<PathBuf>> {
        let mut folders: Vec<_> = projects.iter().map(|it| it.context.folder.clone()).collect();
        let is_new = |at: &usize| {
            !PROJECT_FILES.iter().any(|it| self.base.read(&folders[*at].join(it)).is_ok())
        };
        let new: Vec<_> = (0..projects.len()).filter(is_new).collect();
        if new.is_empty() || context.options.stack_file.is_some() {
            return Ok(folders);
        }
        let vanished = vanished(&paths_in(&self.commit)?);
        let old =
            vanished.iter().map(|it| self.at_base(context, it)).collect::<Result<Vec<_>>>()?;
        for at in &new {
            let is_named = |it: &Workspace<'_>| {
                it.stack.is_read && it.stack.project == projects[*at].stack.project
            };
            let old: Vec<_> = old.iter().filter(|it| is_named(it)).collect();
            if let ([only], 1) =
                (&old[..], new.iter().filter(|it| is_named(projects[**it])).count())
            {
                folders[*at].clone_from(&only.context.folder);
            }
        }
        Ok(folders)
    }

    /// Whether a project with no config file for the instance, whose state is out of sight, may
    /// have the instance. It cannot if it could not be applied before, and cannot be now.
    pub(super) fn may_have_instance(&self, context: &Context, project: &Member) -> Result<bool> {
        if is_sound(&project.workspace) {
            return Ok(true);
        }
        let base = self.at_base(context, &project.former_folder)?;
        Ok(is_sound(&base) && !base.stack.has_config_file)
    }

    /// The base's projects under the working directory that had the instance, and are not among
    /// the `members`.
    pub(super) fn gone(
        &self,
        context: &Context,
        members: &[Member],
        left_out: &[Member],
    ) -> Result<Vec<Workspace<'static>>> {
        let paths = paths_in(&self.commit)?;
        let mut folders = vanished(&paths);
        folders.retain(|it| !it.starts_with(".."));
        members.iter().chain(left_out).for_each(|it| _ = folders.remove(&it.former_folder));
        let load = |folder| self.at_base(context, folder);
        let mut gone =
            folders.iter().map(PathBuf::as_path).map(load).collect::<Result<Vec<_>>>()?;
        if !gone.is_empty() {
            let mut programs: HashSet<_> = gone.iter().filter_map(program_folder).collect();
            for project in members.iter().chain(left_out) {
                programs.extend(program_folder(&load(&project.former_folder)?));
            }
            gone.retain(|it| {
                !programs.contains(&canonical(&it.context.folder.to_string_lossy()))
                    && self.had_instance(it, &paths)
            });
        }
        for project in left_out {
            gone.extend(Some(load(&project.former_folder)?).filter(|it| it.stack.has_config_file));
        }
        Ok(gone)
    }

    fn had_instance(&self, project: &Workspace<'_>, paths: &[PathBuf]) -> bool {
        let config = project.context.folder.join(&project.stack.config_file);
        let is_config = |path: &PathBuf| {
            path.parent() == config.parent()
                && path.file_name().and_then(|it| instance_of(it.to_str()?)).is_some()
        };
        let may_have_state = || {
            project.is_state_out_of_sight().unwrap_or(true)
                || project
                    .place()
                    .is_ok_and(|it| Path::new(&it).exists() || self.base.read(it.as_ref()).is_ok())
        };
        !project.stack.is_foreign
            && (project.stack.has_config_file
                || (is_sound(project) && (!paths.iter().any(is_config) || may_have_state())))
    }

    fn at_base(&self, context: &Context, folder: &Path) -> Result<Workspace<'static>> {
        // Like a stack, it is never dropped.
        let context = &*Box::leak(Box::new(context.within(folder)));
        let mut options =
            LoadOptions { is_base: true, passphrase: None, ..context.load_options()? };
        let source = || Source::Other(Arc::new(Folder::new(folder, self.base.clone())));
        let project = context.workspace_from(&options, source())?;
        let unused = &project.stack.unused_overrides;
        options.overrides.retain(|(key, _)| !unused.contains(key));
        Ok(if unused.is_empty() { project } else { project.reloaded(&options, source()) })
    }
}

/// The folders that have a project's file among `paths`, and have none on disk.
fn vanished(paths: &[PathBuf]) -> BTreeSet<PathBuf> {
    let folders = paths.iter().filter(|it| is_project_file(it)).filter_map(|it| it.parent());
    let is_gone = |folder: &&Path| !PROJECT_FILES.iter().any(|name| folder.join(name).exists());
    folders.filter(is_gone).map(Path::to_owned).collect()
}

fn is_sound(project: &Workspace<'_>) -> bool {
    project.stack.is_read && !project.stack.diagnostics.iter().any(Diagnostic::is_error)
}
