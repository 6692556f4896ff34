//! The files whose text has become a value.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::{Invoke, Stack};
use crate::diagnostic::Span;
use crate::provider::ProviderError;
use crate::value::{Map, Value};

/// Each read, by the expression that made it. A path may be known only during an apply.
#[derive(Default)]
pub(crate) struct TextReads {
    reads: Mutex<BTreeSet<(Span, PathBuf)>>,
    /// The private files, and how many reads there were when they were found.
    private: Mutex<(usize, HashSet<PathBuf>)>,
}

impl TextReads {
    pub(crate) fn all(&self) -> BTreeSet<(Span, PathBuf)> {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Those of the files that `find` picks. It runs git, so it is asked only after a new read.
    pub(crate) fn private(
        &self,
        find: impl FnOnce(&[PathBuf]) -> HashSet<PathBuf>,
    ) -> HashSet<PathBuf> {
        let paths: Vec<_> = self.all().into_iter().map(|(_, path)| path).collect();
        let mut private = self.private.lock().unwrap_or_else(PoisonError::into_inner);
        if private.0 != paths.len() {
            *private = (paths.len(), find(&paths));
        }
        private.1.clone()
    }
}

impl Stack {
    /// Notes that the expression at `site` gives the text of the file at `path`.
    pub(crate) fn note_text_read(&self, site: Span, path: &Value) {
        let read = path.as_str().map(|path| (site, self.folder.join(path)));
        self.text_reads.reads.lock().unwrap_or_else(PoisonError::into_inner).extend(read);
    }

    /// The result of a call, if its function needs no network.
    pub(crate) fn compute(
        &self,
        invoke: &Invoke,
        arguments: &Map,
    ) -> Option<Result<Value, ProviderError>> {
        if let Some(name) = invoke.function.schema().file_argument {
            self.note_text_read(invoke.arguments.span, &arguments[name]);
        }
        invoke.function.compute(arguments, &*self.files, &self.folder)
    }
}
