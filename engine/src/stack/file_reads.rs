//! The files that have become values.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::{Invoke, NodeId, Stack};
use crate::diagnostic::Span;
use crate::path::PropertyPath;
use crate::provider::{PRIVATE_OUTPUT_NAMES, ProviderError};
use crate::schema::FileUse;
use crate::value::{Map, Value};

/// Each read, by the expression that made it. A path may be known only during an apply.
#[derive(Default)]
pub(crate) struct FileReads {
    reads: Mutex<BTreeSet<(FileUse, Span, PathBuf)>>,
    /// The private files, and how many reads there were when they were found.
    private: Mutex<(usize, HashSet<PathBuf>)>,
    /// The expressions that have met a path which was not known yet.
    undecided: Mutex<BTreeSet<Span>>,
    /// The private texts that form IDs in state. Their files may be read no more, or have changed.
    texts_in_ids: Mutex<Vec<String>>,
    /// By stack reference: the outputs that the other stack has from a private file, and their values.
    passed_on: Mutex<BTreeMap<NodeId, Map>>,
    encrypted: Mutex<BTreeMap<NodeId, Encrypted>>,
}

/// What state must encrypt of one node, since it holds the text of a private file.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Encrypted {
    /// Among a resource's inputs, or in an output's value.
    pub(crate) paths: Vec<PropertyPath>,
    pub(crate) trigger: bool,
}

impl FileReads {
    pub(crate) fn encrypts_any(&self) -> bool {
        !self.encrypted.lock().unwrap_or_else(PoisonError::into_inner).is_empty()
    }

    /// The reads that tell at least as much as `least` does.
    pub(crate) fn telling(&self, least: FileUse) -> Vec<(Span, PathBuf)> {
        let reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        let telling = reads.iter().take_while(|(usage, ..)| *usage <= least);
        telling.map(|(_, site, path)| (*site, path.clone())).collect()
    }

    /// Those of the files that `find` picks. It runs git, so it is asked only after a new read.
    pub(crate) fn private(
        &self,
        find: impl FnOnce(&[PathBuf]) -> HashSet<PathBuf>,
    ) -> HashSet<PathBuf> {
        let paths: Vec<_> = self.telling(FileUse::Text).into_iter().map(|(_, path)| path).collect();
        let mut private = self.private.lock().unwrap_or_else(PoisonError::into_inner);
        if private.0 != paths.len() {
            *private = (paths.len(), find(&paths));
        }
        private.1.clone()
    }

    /// The expressions that will read the text of a file whose path only an apply can tell.
    pub(crate) fn undecided(&self) -> BTreeSet<Span> {
        let mut sites = self.undecided.lock().unwrap_or_else(PoisonError::into_inner).clone();
        self.telling(FileUse::Text).iter().for_each(|(site, _)| _ = sites.remove(site));
        sites
    }

    /// Notes the private outputs in the result of a call, if it is a stack reference.
    pub(crate) fn note_result(&self, node: NodeId, result: &Value) {
        let names = result.get(PRIVATE_OUTPUT_NAMES).and_then(Value::as_list).unwrap_or_default();
        let output = |name: &Value| {
            Some((name.as_str()?.to_owned(), result.get("outputs")?.get(name.as_str()?)?.clone()))
        };
        let private: Map = names.iter().filter_map(output).collect();
        if !private.is_empty() {
            self.passed_on.lock().unwrap_or_else(PoisonError::into_inner).insert(node, private);
        }
    }

    pub(crate) fn passed_on(&self) -> BTreeMap<NodeId, Map> {
        self.passed_on.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(crate) fn set_texts_in_ids(&self, texts: Vec<String>) {
        *self.texts_in_ids.lock().unwrap_or_else(PoisonError::into_inner) = texts;
    }

    pub(crate) fn texts_in_ids(&self) -> Vec<String> {
        self.texts_in_ids.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Sets the places that state must encrypt, and tells whether they are new.
    pub(crate) fn encrypt(&self, places: BTreeMap<NodeId, Encrypted>) -> bool {
        let mut known = self.encrypted.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut *known, places) != *known
    }

    /// Those of one node.
    pub(crate) fn encrypted(&self, node: NodeId) -> Encrypted {
        let known = self.encrypted.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&node).cloned().unwrap_or_default()
    }
}

impl Stack {
    /// Notes that the expression at `site` reads the file or the folder at `path`.
    pub(crate) fn note_file_read(&self, usage: FileUse, site: Span, path: &Value) {
        if usage == FileUse::Text && path.has_unknown() {
            self.file_reads.undecided.lock().unwrap_or_else(PoisonError::into_inner).insert(site);
        }
        let read = path.as_str().map(|path| (usage, site, self.folder.join(path)));
        self.file_reads.reads.lock().unwrap_or_else(PoisonError::into_inner).extend(read);
    }

    /// The result of a call, if its function needs no network.
    pub(crate) fn compute(
        &self,
        invoke: &Invoke,
        arguments: &Map,
    ) -> Option<Result<Value, ProviderError>> {
        if let Some((name, usage)) = invoke.function.schema().file_argument {
            self.note_file_read(usage, invoke.arguments.span, &arguments[name]);
        }
        invoke.function.compute(arguments, &*self.files, &self.folder)
    }
}
