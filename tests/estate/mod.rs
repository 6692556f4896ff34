//! Several stacks and several instances.

mod all;
mod comment;
mod drift;
mod history;
mod instances;
mod moving;
