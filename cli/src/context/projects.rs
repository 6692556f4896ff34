//! The projects under the working directory, and which of them have an instance.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cairn_engine::state::Part;

use super::{Workspace, is_shared};
use crate::error::{Error, Result};

const PROJECT_FILES: [&str; 4] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json", "cairn.yaml"];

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

/// What messages call the project in `folder`.
pub(super) fn label(folder: &Path) -> String {
    let parts: Vec<_> = folder.iter().map(|part| part.to_string_lossy()).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// For each project, whether it has the instance: by a config file or by state. One that has no
/// config file at all has `dev`, and any instance that no project has a file for. Shared state
/// is looked for only `online`.
pub(super) async fn have_instance(projects: &[Workspace<'_>], online: bool) -> Result<Vec<bool>> {
    let is_configured = projects.iter().any(|it| it.stack.has_config_file);
    let has = async |project: &Workspace<'_>| {
        let stack = project.stack;
        // A project that cannot be read may have it, and its errors must be seen.
        if stack.has_config_file || !stack.is_read {
            return Ok(true);
        }
        if (stack.instance == "dev" || !is_configured)
            && project.context.configured_instances(stack).is_empty()
        {
            return Ok(true);
        }
        let store = project.store()?;
        let is_in_reach = online || !is_shared(&project.place()?);
        Ok(is_in_reach
            && (store.read(Part::State).await?.is_some()
                || store.read(Part::Journal).await?.is_some()))
    };
    futures::future::try_join_all(projects.iter().map(has)).await
}
