//! Plans as a pull request uses them: read, gated, compared with a revision, saved and applied.

mod base;
mod reading;
mod saved;
