//! One of the projects that `--all` works on.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::deployment::Source;
use cairn_engine::files::{Files, Folder};
use cairn_engine::load::LoadOptions;

use super::other_stacks::SharedOutputs;
use super::{Context, Workspace, projects};
use crate::error::Result;

pub(crate) struct Member {
    /// Its folder, as messages show it.
    pub(crate) name: String,
    /// Its folder in the base revision.
    pub(crate) former_folder: PathBuf,
    pub(crate) workspace: Workspace<'static>,
    pub(crate) options: LoadOptions,
    pub(crate) outputs: SharedOutputs,
}

impl Member {
    pub(super) fn load(
        context: &Context,
        folder: &Path,
        options: &dyn Fn(&Context) -> Result<LoadOptions>,
        files: Option<&Arc<dyn Files>>,
    ) -> Result<Self> {
        // Like a stack, it is never dropped.
        let context = &*Box::leak(Box::new(context.within(folder)));
        let source = || {
            files.map_or(Source::Disk, |files| {
                Source::Other(Arc::new(Folder::new(folder, files.clone())))
            })
        };
        let mut options = options(context)?;
        let mut workspace = context.workspace_from(&options, source())?;
        // A `-c` is for the projects that have its key.
        let unused = &workspace.stack.unused_overrides;
        if !unused.is_empty() {
            options.overrides.retain(|(key, _)| !unused.contains(key));
            workspace = workspace.reloaded(&options, source());
        }
        Ok(Self {
            name: projects::label(folder),
            former_folder: folder.to_owned(),
            workspace,
            options,
            outputs: SharedOutputs::default(),
        })
    }
}
