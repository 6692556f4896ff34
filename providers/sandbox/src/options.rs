//! How a sandbox is set up.

use std::path::PathBuf;
use std::time::Duration;

/// How a sandbox behaves. The default is quick, faultless and held in memory.
#[derive(Clone, Debug)]
pub struct Options {
    /// The loopback port; 0 takes a free one.
    pub port: u16,
    /// A directory that keeps the resources between runs. Several processes may share it.
    pub data: Option<PathBuf>,
    /// A JSON file that maps IDs to the bodies of resources that exist already. Their parents are
    /// assumed. An entry is applied once, and again whenever it is edited.
    pub existing: Option<PathBuf>,
    /// Keeps every request for [`Sandbox::requests`](crate::Sandbox::requests). Turn it off outside tests.
    pub record: bool,
    /// The most items in one page of a list.
    pub page_size: usize,
    /// How long each call takes.
    pub latency: Duration,
    /// How long operations run, by resource type (`Microsoft.Batch/batchAccounts`); `*` stands for
    /// all others. An operation with no entry is over at its first poll.
    pub operation_times: Vec<(String, Duration)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            port: 0,
            data: None,
            existing: None,
            record: true,
            page_size: 100,
            latency: Duration::ZERO,
            operation_times: Vec::new(),
        }
    }
}
