//! Import: makes records of resources that exist, and declarations for those that the stack lacks.
//!
//! It only reads, and its result is plain data. The caller writes the declarations and then
//! records the edits, so that a run which dies in between can be repeated.

mod children;
mod context;
mod declare;
mod generate;
mod index;
mod inherited;
mod keys;
mod links;
mod pulumi;
mod read;
mod references;

pub use links::Link;
pub use pulumi::{ExportError, PulumiExport};
pub use read::read;

use crate::edit::Fragment;
use crate::events::Failure;
use crate::path::PropertyPath;
use crate::state::Edit;
use crate::value::Map;

/// A resource to import.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// Its ID in the cloud.
    pub id: String,
    /// Its type, with any API version that is to be pinned.
    pub token: String,
    /// The key that it should have. With none, one is made from its name.
    pub key: Option<String>,
    /// The `name` of its declaration, if that is not its key.
    pub logical_name: Option<String>,
    /// The user chose its token and key, so a declaration or a record that contradicts them is an
    /// error. Otherwise they give way.
    pub is_chosen: bool,
    /// The key of an explicit provider in the stack.
    pub provider: Option<String>,
    /// Its declaration gets `retainOnDelete`.
    pub retain_on_delete: bool,
    /// Values for inputs that a read does not return.
    pub inputs: Map,
    /// The optional inputs to declare, if not all.
    pub properties: Option<Vec<String>>,
    /// Its provider's private state, as another tool kept it; or null.
    pub private: crate::value::Value,
}

/// What an import comes to.
#[derive(Debug, Default)]
pub struct Import {
    /// Each after what it needs.
    pub imported: Vec<Imported>,
    /// The entries that the stack's `resources` lack, in the same order.
    pub declarations: Vec<(String, Fragment)>,
    /// The references to them that the stack can have in place of literals.
    pub links: Vec<Link>,
    /// What records them in state.
    pub edits: Vec<Edit>,
    /// What needs no import, or can have none, each with the reason.
    pub left_out: Vec<(String, String)>,
    /// What should have been imported and was not.
    pub failed: Vec<Failure>,
}

/// One resource that is taken into state.
#[derive(Debug)]
pub struct Imported {
    /// Its key in the stack and in state.
    pub key: String,
    /// Its canonical token.
    pub token: String,
    /// Its ID, as the cloud spells it.
    pub id: String,
    /// The stack declares it already.
    pub is_declared: bool,
    /// Inputs that it has, that could not be read and that the stack does not declare.
    pub unreadable: Vec<PropertyPath>,
    /// Inputs that could not be read, and are taken to be what the stack declares.
    pub assumed: Vec<PropertyPath>,
    /// Inputs that were read but are not written into the stack, being secrets or content.
    pub unwritten: Vec<PropertyPath>,
    /// The cloud says that its last operation failed.
    pub is_broken: bool,
}

impl Import {
    /// Gives each declaration the `import` option in place of a record.
    pub fn leave_to_apply(&mut self) {
        self.edits.clear();
        self.imported.retain(|it| {
            let reason =
                "it is declared already, and an apply imports it if it has the `import` option";
            self.left_out.extend(it.is_declared.then(|| (it.id.clone(), reason.to_owned())));
            !it.is_declared
        });
        let ids: std::collections::HashMap<_, _> =
            self.imported.iter().map(|it| (&it.key, &it.id)).collect();
        for (key, declaration) in &mut self.declarations {
            let (Fragment::Map(entries), Some(id)) = (declaration, ids.get(key)) else { continue };
            let option = ("import".to_owned(), Fragment::Data(id.as_str().into()));
            match entries.iter_mut().find(|(name, _)| name == "options") {
                Some((_, Fragment::Map(options))) => options.push(option),
                _ => entries.push(("options".to_owned(), Fragment::Map(vec![option]))),
            }
        }
    }
}
