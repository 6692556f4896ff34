//! Loads a stack again, once a planner has found the keys of its loops.

use std::sync::Arc;

use super::Deployment;
use crate::files::Files;
use crate::load::{self, LoadOptions};
use crate::provider::{Environment, Packages};
use crate::stack::Stack;
use crate::state::State;
use crate::{plan, privacy};

pub(super) fn load(options: &LoadOptions, files: Arc<dyn Files>, packages: &Packages) -> Stack {
    let mut stack = load::load(options, files, packages);
    let faults = privacy::private_keys(&stack);
    stack.diagnostics.extend(faults);
    stack
}

impl Deployment {
    /// This deployment with the loops and conditions expanded that follow from functions, other
    /// stacks or state. `None` if that tells no more. Only `online` is the cloud read. A stack
    /// that is still [open](Stack::is_open) can be checked and compared, but not planned.
    pub async fn expanded(
        &self,
        state: &State,
        environment: &Environment,
        online: bool,
    ) -> Option<Self> {
        let mut expanded: Option<Self> = None;
        loop {
            let last = expanded.as_ref().unwrap_or(self);
            let answers = match last.stack.is_open() {
                true => plan::answers(&last.stack, state, environment, online).await,
                false => Default::default(),
            };
            let mut options = last.options.clone();
            options.answers.extend(answers);
            if options.answers.len() == last.options.answers.len() {
                return expanded;
            }
            let stack = load(&options, Arc::clone(&self.stack.files), &self.packages);
            expanded = Some(Self {
                stack,
                options,
                packages: self.packages.clone(),
                recorder: self.recorder.clone(),
            });
        }
    }
}
