//! The files whose text has become a value.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::{Invoke, Stack};
use crate::diagnostic::Span;
use crate::provider::ProviderError;
use crate::value::{Map, Value};

/// Each read, by the expression that made it. A path may be known only during an apply.
#[derive(Default)]
pub(crate) struct TextReads(Mutex<BTreeSet<(Span, PathBuf)>>);

impl TextReads {
    pub(crate) fn all(&self) -> BTreeSet<(Span, PathBuf)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Stack {
    /// Notes that the expression at `site` gives the text of the file at `path`.
    pub(crate) fn note_text_read(&self, site: Span, path: &Value) {
        let read = path.as_str().map(|path| (site, self.folder.join(path)));
        self.text_reads.0.lock().unwrap_or_else(PoisonError::into_inner).extend(read);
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
