//! Components as they are defined, in the program or in a local package.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crate::diagnostic::Span;
use crate::stack::Input;
use crate::yaml::{Entry, Yaml};

/// A local package of components.
pub(super) struct Library {
    pub(super) name: String,
    /// Its folder, from the program's.
    pub(super) from_program: Arc<PathBuf>,
}

pub(super) struct Component {
    /// `NAME`, or `PACKAGE:NAME`.
    pub(super) token: String,
    pub(super) span: Span,
    pub(super) library: Option<Rc<Library>>,
    pub(super) inputs: Vec<Rc<DeclaredInput>>,
    pub(super) variables: Vec<Entry>,
    pub(super) resources: Vec<Entry>,
    pub(super) outputs: Vec<Entry>,
}

pub(super) type Components = BTreeMap<String, Rc<Component>>;

pub(super) struct DeclaredInput {
    pub(super) input: Arc<Input>,
    pub(super) span: Span,
    pub(super) default: Option<Yaml>,
    pub(super) secret: bool,
}
