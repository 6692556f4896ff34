//! Several stacks and several instances.

mod all;
mod comment;
mod history;
mod instances;
mod moving;
