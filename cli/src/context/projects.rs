//! The projects under the working directory, and which of them have an instance.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use cairn_engine::state::Part;

use super::{Workspace, canonical, is_shared};
use crate::error::{Error, Result};

pub(super) const PROJECT_FILES: [&str; 4] =
    ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json", "cairn.yaml"];

/// The folders that have a project file, less those that are hidden or that git ignores.
pub(super) fn folders() -> Result<BTreeSet<PathBuf>> {
    let mut folders = BTreeSet::new();
    for entry in
        ignore::WalkBuilder::new(".").filter_entry(|it| it.file_name() != "node_modules").build()
    {
        let entry =
            entry.map_err(|error| Error::new(format!("cannot look for projects: {error}")))?;
        if PROJECT_FILES.iter().any(|name| entry.file_name() == *name) {
            folders.extend(entry.path().parent().map(|folder| folder.iter().skip(1).collect()));
        }
    }
    Ok(folders)
}

/// Whether a path is that of a project's file, where projects are looked for.
pub(super) fn is_project_file(path: &Path) -> bool {
    let is_passed_over = |part: Component<'_>| matches!(part, Component::Normal(name) if name == "node_modules" || name.as_encoded_bytes().starts_with(b"."));
    PROJECT_FILES.iter().any(|name| path.ends_with(name)) && !path.components().any(is_passed_over)
}

/// What messages call the project in `folder`.
pub(super) fn label(folder: &Path) -> String {
    let parts: Vec<_> = folder.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// For each project, whether it has the instance: by a config file or by state. One that has no
/// config file at all has `dev`, and any instance that no project has a file for. It is `None` if
/// only state can tell, and that is out of reach unless `online`.
pub(super) async fn have_instance(
    projects: &[Workspace<'_>],
    online: bool,
) -> Result<Vec<Option<bool>>> {
    let is_configured = projects.iter().any(|it| it.stack.has_config_file);
    let has = async |project: &Workspace<'_>| {
        let stack = project.stack;
        // A project that cannot be read may have it, and its errors must be seen.
        if stack.has_config_file || !stack.is_read {
            return Ok(Some(true));
        }
        if (stack.instance == "dev" || !is_configured)
            && project.context.configured_instances(stack).is_empty()
        {
            return Ok(Some(true));
        }
        let store = project.store()?;
        if !online && project.is_state_out_of_sight()? {
            return Ok(None);
        }
        Ok(Some(
            store.read(Part::State).await?.is_some() || store.read(Part::Journal).await?.is_some(),
        ))
    };
    futures::future::try_join_all(projects.iter().map(has)).await
}

impl Workspace<'_> {
    /// Whether its state is in Blob Storage, or in a folder that this machine lacks.
    pub(super) fn is_state_out_of_sight(&self) -> Result<bool> {
        let place = self.place()?;
        let has_folder = Path::new(".").join(&place).parent().is_some_and(Path::is_dir);
        Ok(is_shared(&place) || !(has_folder || self.is_state_in_default_place()))
    }
}

/// The folder that a project's `main` names. It has a project's file, and is no project.
pub(super) fn program_folder(project: &Workspace<'_>) -> Option<String> {
    let folder =
        project.stack.program_file.as_deref()?.parent().filter(|it| !it.as_os_str().is_empty())?;
    Some(canonical(&project.context.folder.join(folder).to_string_lossy()))
}
