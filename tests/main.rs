//! End-to-end tests. Each drives the real binary in a scratch directory, against a sandbox on
//! loopback.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

pub mod support;

mod adopt;
mod classic;
mod command_line;
mod commenting;
mod discovery;
mod edits;
mod estate;
mod examples;
mod execution;
mod hand_written;
mod interruption;
mod job_reads;
mod language;
mod large_files;
mod lifecycle;
mod manual;
mod native;
mod parsers;
mod private_files;
mod readme;
mod review;
mod sandbox;
mod scale;
mod secrecy;
mod signing_in;
mod state_care;
mod state_fixtures;
mod surroundings;
mod unfinished;
mod validation;
