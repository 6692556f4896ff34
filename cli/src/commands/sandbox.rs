//! `cairn sandbox serve`: the local Resource Manager on its own, for any client.

use std::path::PathBuf;
use std::time::Duration;

use cairn_sandbox::{Fault, Options, SUBSCRIPTION, Sandbox};

use crate::context::Context;
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  cairn sandbox serve --port 8080")]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Serve on loopback until stopped, and print the URL
    Serve(Serve),
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn sandbox serve --port 8080
  cairn sandbox serve --tls ca.pem --latency 200 --throttle
  cairn sandbox serve --fault-rate 0.2 --fault-seed 7")]
struct Serve {
    /// Listen on this port [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Serve HTTPS, and write the certificate that clients must trust to this file
    #[arg(long, value_name = "CA_FILE")]
    tls: Option<PathBuf>,

    /// Keep the resources in this folder, and not only in memory
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,

    /// Start with the resources of this JSON file, which maps IDs to bodies
    #[arg(long, value_name = "FILE")]
    existing: Option<PathBuf>,

    /// Put at most this many items in a page of a list
    #[arg(long, value_name = "N", default_value_t = Options::default().page_size)]
    page_size: usize,

    /// Take this long over each call
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u32,

    /// Take this long over each operation on a resource type; `*` is every other long-running type
    #[arg(long, value_name = "TYPE=MS", value_parser = operation_time)]
    operation_time: Vec<(String, Duration)>,

    /// Send this Retry-After while an operation runs
    #[arg(long, value_name = "SECONDS")]
    retry_after: Option<u32>,

    /// Ration calls as Azure does; SPEED refills the buckets that many times as fast
    #[arg(long, value_name = "SPEED", num_args = 0..=1, default_missing_value = "1")]
    #[arg(value_parser = speed)]
    throttle: Option<f64>,

    /// Let this share of calls meet a fault, from 0 to 1
    #[arg(long, value_name = "RATE", default_value_t = 0.0, value_parser = rate)]
    fault_rate: f64,

    /// Draw the faults from this seed
    #[arg(long, value_name = "N", default_value_t = 0, requires = "fault_rate")]
    fault_seed: u64,

    /// Draw only these kinds of fault
    #[arg(long, value_name = "KIND", value_delimiter = ',', requires = "fault_rate")]
    #[arg(value_parser = Fault::ALL.iter().map(|fault| fault.name()).collect::<Vec<_>>())]
    faults: Vec<String>,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let Command::Serve(serve) = args.command;
    let sandbox = Sandbox::start(serve.options())?;
    let url = sandbox.url();
    context.console.print(url);
    context.console.note(format!(
        "to use it, set ARM_RESOURCE_MANAGER_ENDPOINT={url} CAIRN_ACCESS_TOKEN=any \
         ARM_SUBSCRIPTION_ID={SUBSCRIPTION}"
    ));
    Ok(tokio::signal::ctrl_c().await?)
}

impl Serve {
    fn options(self) -> Options {
        let chosen = |fault: &Fault| {
            self.faults.is_empty() || self.faults.iter().any(|name| name == fault.name())
        };
        Options {
            faults: Fault::ALL.iter().copied().filter(chosen).collect(),
            fault_rate: self.fault_rate,
            fault_seed: self.fault_seed,
            port: self.port.unwrap_or(0),
            tls_ca_file: self.tls,
            data: self.data,
            existing: Vec::from_iter(self.existing),
            record: false,
            page_size: self.page_size,
            latency: Duration::from_millis(self.latency.into()),
            operation_times: self.operation_time,
            retry_after: self.retry_after,
            throttle: self.throttle,
        }
    }
}

fn operation_time(text: &str) -> Result<(String, Duration), &'static str> {
    let (kind, time) =
        text.split_once('=').ok_or("write it as Microsoft.Batch/batchAccounts=2000")?;
    let time: u32 = time.parse().map_err(|_| "the time must be a whole number of milliseconds")?;
    Ok((kind.to_owned(), Duration::from_millis(time.into())))
}

fn speed(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|speed: &f64| speed.is_finite() && *speed > 0.0)
        .ok_or("it must be a number above 0")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .ok_or("it must be a number from 0 to 1")
}
