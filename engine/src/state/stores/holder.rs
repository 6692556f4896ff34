//! Who has a lock.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The process that holds a lock. `Display` names it and says since when.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    host: String,
    pid: u32,
    since: Timestamp,
    user: String,
}

impl Holder {
    /// This process, from now.
    pub fn this_process() -> Self {
        let user = ["USER", "USERNAME", "LOGNAME"].iter().find_map(|name| std::env::var(name).ok());
        Self {
            host: hostname::get().unwrap_or_default().to_string_lossy().into_owned(),
            pid: std::process::id(),
            since: Timestamp::now(),
            user: user.unwrap_or_default(),
        }
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, pid, since, user } = self;
        let at = if user.is_empty() { "" } else { "@" };
        let (user, host) = (user.escape_debug(), host.escape_debug());
        write!(formatter, "{user}{at}{host} (process {pid}) since {since:.0}")
    }
}
