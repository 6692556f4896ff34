//! The log of `--verbose`, on standard error.

use std::sync::{Mutex, PoisonError};

use cairn_engine::deployment::Deployment;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::{self, format, time};
use tracing_subscriber::prelude::*;

use crate::text::one_line;

/// The stacks whose private files the log must not quote. A log is the process's, so these are too.
static DEPLOYMENTS: Mutex<Vec<&'static Deployment>> = Mutex::new(Vec::new());

pub(crate) fn redact_for(deployment: &'static Deployment) {
    DEPLOYMENTS.lock().unwrap_or_else(PoisonError::into_inner).push(deployment);
}

pub(super) fn redacted(text: String) -> String {
    let deployments = DEPLOYMENTS.lock().unwrap_or_else(PoisonError::into_inner).clone();
    deployments.into_iter().fold(text, |text, it| it.redact(text))
}

/// Logs cairn's own events only: those of its libraries are not masked. Each is one line of text,
/// whatever a stack or a server has put into its fields.
pub(super) fn start() {
    let fields = format::debug_fn(|line, field, value| {
        let value = redacted(format!("{value:?}"));
        match field.name() {
            "message" => line.write_str(&one_line(&value)),
            name => write!(line, "{name}={}", one_line(&value)),
        }
    });
    let lines = fmt::layer()
        .fmt_fields(fields.delimited(" "))
        .with_timer(time::uptime())
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(std::io::stderr);
    let ours = Targets::new().with_target("cairn", LevelFilter::DEBUG);
    let _ = tracing_subscriber::registry().with(lines).with(ours).try_init();
}
