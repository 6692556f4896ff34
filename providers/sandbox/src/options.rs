//! How a sandbox is set up.

use std::path::PathBuf;
use std::time::Duration;

use crate::Fault;

/// How a sandbox behaves. The default is quick, faultless and held in memory.
#[derive(Clone, Debug)]
pub struct Options {
    /// The loopback port; 0 takes a free one.
    pub port: u16,
    /// A directory that keeps the resources between runs. Several processes may share it.
    pub data: Option<PathBuf>,
    /// JSON files that map IDs to the bodies of resources that exist already. Their parents are
    /// assumed. An entry is applied once, and again whenever it is edited. One under
    /// `/subscriptions/{subscription}` exists in every subscription.
    pub existing: Vec<PathBuf>,
    /// Keeps every request for [`Sandbox::requests`](crate::Sandbox::requests). Turn it off outside
    /// tests.
    pub record: bool,
    /// The most items in one page of a list.
    pub page_size: usize,
    /// How long each call takes.
    pub latency: Duration,
    /// How long operations run, by resource type (`Microsoft.Batch/batchAccounts`); `*` stands for
    /// all other long-running types. An operation with no entry is over at its first poll.
    pub operation_times: Vec<(String, Duration)>,
    /// The seconds that `Retry-After` asks for while an operation runs, and after an injected
    /// throttling.
    pub retry_after: Option<u32>,
    /// Rations calls with Resource Manager's token buckets, refilled this many times as fast as
    /// Azure's.
    pub throttle: Option<f64>,
    /// The share of Resource Manager calls that meet a fault, from 0 to 1.
    pub fault_rate: f64,
    /// The same seed gives the same faults for the same calls on each resource.
    pub fault_seed: u64,
    /// The faults to draw from; all of them by default.
    pub faults: Vec<Fault>,
    /// Serves HTTPS, and writes to this file the certificate of a new authority that vouches for
    /// it.
    pub tls_ca_file: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            port: 0,
            data: None,
            existing: Vec::new(),
            record: true,
            page_size: 100,
            latency: Duration::ZERO,
            operation_times: Vec::new(),
            retry_after: None,
            throttle: None,
            fault_rate: 0.0,
            fault_seed: 0,
            faults: Fault::ALL.to_vec(),
            tls_ca_file: None,
        }
    }
}
