//! End-to-end tests that need reference data or another program. Each fails if the variable that
//! names it is not set. Run them with `cargo test -p cairn --test external`.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]
#![allow(clippy::print_stderr, clippy::print_stdout, reason = "some suites report their figures")]

mod programs;
#[path = "../support/mod.rs"]
pub mod support;

mod adopt;
mod azurite;
mod blobs;
mod classic;
mod classic_programs;
mod estate;
mod expressions;
mod github_action;
mod hosted;
mod landing_zone;
mod language;
mod native;
mod review;
mod shared_state;
mod soak;
