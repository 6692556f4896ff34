//! Starts a provider that cannot outlive cairn.
//!
//! The signal for a parent's death has to be asked for between `fork` and `exec`, which safe Rust
//! cannot do. So cairn starts itself, asks for it, and becomes the provider.

use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Signal, set_parent_process_death_signal};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Command;

use super::Launch;
use crate::error::{Error, Result};
use crate::process::Process;
use crate::protocol::{Channel, Plugin};

/// The first argument of a cairn that is to become a provider. Its parent's process ID and the
/// binary follow.
const BECOME: &str = "--become-provider";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);
const VARIABLES: [(&str, &str); 4] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
    ("CHECKPOINT_DISABLE", "1"),
    ("TF_LOG_SDK", "off"),
];

/// Turns this process into a provider if cairn started it for that. Call it first in `main`.
pub fn become_provider_if_asked() {
    let arguments: Vec<_> = std::env::args_os().skip(1).take(3).collect();
    let [flag, parent, binary] = &arguments[..] else { return };
    if flag == BECOME {
        // A parent that died before the signal was asked for will never send it.
        if set_parent_process_death_signal(Some(Signal::KILL)).is_ok()
            && *parent == *std::os::unix::process::parent_id().to_string()
        {
            drop(std::process::Command::new(binary).exec());
        }
        std::process::exit(1);
    }
}

/// The signal comes when the thread that calls this ends, so that must live as long as cairn.
pub(crate) async fn launch(launch: Launch<'_>) -> Result<Plugin> {
    let mut child = Command::new("/proc/self/exe")
        .args([BECOME.as_ref(), std::process::id().to_string().as_ref(), launch.binary.as_os_str()])
        .current_dir(launch.working_folder)
        .env_clear()
        .envs(launch.variables)
        .envs(VARIABLES)
        .env("PLUGIN_UNIX_SOCKET_DIR", launch.private_folder)
        // Ctrl-C is for cairn, which lets the calls in flight end.
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let (stdout, process) = (child.stdout.take(), Process::watch(child));
    let mut handshake = String::new();
    if let Some(mut stdout) = stdout.map(BufReader::new) {
        drop(tokio::time::timeout(HANDSHAKE_TIMEOUT, stdout.read_line(&mut handshake)).await);
        tokio::spawn(async move { tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await });
    }
    let (protocol, socket) = match handshake.split('|').collect::<Vec<_>>()[..] {
        ["1", "5", "unix", socket, "grpc", ..] => (5, socket),
        ["1", "6", "unix", socket, "grpc", ..] => (6, socket),
        _ => {
            let panic = process.end().await.map(|it| format!(":\n{it}")).unwrap_or_default();
            return Err(Error::unusable(
                format!("{} did not start as a Terraform provider{panic}", launch.binary.display()),
                "it must be an executable for this platform that speaks plug-in protocol 5 or 6",
            ));
        }
    };
    let connect = async { Channel::open(UnixStream::connect(socket).await.ok()?).await.ok() };
    match connect.await {
        Some(channel) => Ok(Plugin { process, protocol, channel }),
        None => Err(Error::Ended(process.last_words().await)),
    }
}
