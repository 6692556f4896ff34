//! How large a stack may be. `docs/language.md` states the same figures.

/// The bytes of one stack or config file, and of its text once aliases are expanded.
pub(crate) const FILE_BYTES: usize = 64 << 20;

/// The keys and values of one file once aliases are expanded.
pub(crate) const NODES: usize = 4_000_000;

/// How many of those may come from aliases.
pub(crate) const ALIASED_NODES: usize = 1_000_000;

/// The anchors of one file.
pub(crate) const ANCHORS: usize = 500_000;

/// The references of one file once aliases are expanded.
pub(crate) const REFERENCES: usize = 2_000_000;

/// How deep lists and mappings nest, in a file or in a value built from variables.
pub(crate) const DEPTH: usize = 100;

/// The memory of one value that a reference or a builtin yields.
pub(crate) const VALUE_BYTES: usize = 16 << 20;

/// The memory of all such values together.
pub(crate) const EXPANSION_BYTES: usize = 256 << 20;

/// The resources of a stack that has loops or components.
pub(crate) const INSTANCES: usize = 100_000;

/// All that loops and components expand to: instances, inputs, variables, outputs and calls.
pub(crate) const EXPANDED_NODES: usize = 1_000_000;

/// How deep the brackets and strings of one expression nest.
pub(crate) const EXPRESSION_DEPTH: usize = 32;

/// The operators of one expression.
pub(crate) const OPERATORS: usize = 256;

/// The turns that all the `for`s and splats of one value take.
pub(crate) const ITERATIONS: usize = 2_000_000;
