//! The other instances of a project.

use std::path::Path;

use cairn_engine::diagnostic::near_miss;
use cairn_engine::stack::Stack;
use cairn_engine::state::State;

use super::Context;
use super::Workspace;
use crate::error::{Error, Result};

impl Workspace<'_> {
    /// Refuses to start an instance, with no config file, whose name is one slip from that of an
    /// instance which has one, or has state here.
    pub(crate) fn refuse_misspelt_instance(&self, state: &State) -> Result<()> {
        if state.records.is_empty() {
            self.context.refuse_misspelt_instance(self.stack)
        } else {
            Ok(())
        }
    }
}

impl Context {
    /// The instances that have a config file.
    pub(crate) fn configured_instances(&self, stack: &Stack) -> Vec<String> {
        let names = fs_err::read_dir(self.config_folder(stack))
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.file_name());
        let is_config = |name: &&str| {
            [".yaml", ".yml", ".json"].iter().any(|it| name.ends_with(it))
                && !name.ends_with(".state.json")
        };
        names
            .filter_map(|name| instance_of(name.to_str().filter(is_config)?))
            .filter(|it| super::instance_name(it).is_ok())
            .collect()
    }

    fn config_folder(&self, stack: &Stack) -> std::path::PathBuf {
        Path::new(".").join(&self.folder).join(stack.config_file.parent().unwrap_or(Path::new("")))
    }

    /// The same, for an instance that is not known to have state.
    pub(crate) fn refuse_misspelt_instance(&self, stack: &Stack) -> Result<()> {
        let (instance, file) = (&stack.instance, &stack.config_file);
        if self.options.stack.is_none() || self.folder.join(file).exists() {
            return Ok(());
        }
        let folder = self.config_folder(stack);
        let folders = [folder, self.data_folder()].map(fs_err::read_dir);
        let names = folders.into_iter().flatten().flatten().flatten().map(|it| it.file_name());
        let others: Vec<_> = names.filter_map(|name| instance_of(name.to_str()?)).collect();
        match near_miss(instance, others.iter().map(String::as_str))
            .filter(|_| !others.contains(instance))
        {
            None => Ok(()),
            Some(meant) => Err(Error::new(format!(
                "the instance `{instance}` has no config file and no state"
            ))
            .hint(format!(
                "did you mean `{meant}`? To start a new one, create `{}`",
                file.display()
            ))),
        }
    }
}

/// The `prod` of `Pulumi.prod.yaml` or of `prod.state.json`.
pub(super) fn instance_of(file: &str) -> Option<String> {
    if let Some(instance) = file.strip_suffix(".state.json") {
        return Some(instance.to_owned());
    }
    let rest = file.strip_prefix("Pulumi.").or(file.strip_prefix("cairn."))?;
    rest.rsplit_once('.').map(|(instance, _)| instance.to_owned())
}
