//! A Batch pool goes on resizing after its write has ended, and the resize can fail by itself.

use std::time::Duration;

use serde_json::Value as Json;

use crate::error::{Error, Result};
use crate::request::Request;
use crate::session::Session;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// Whether a pool's `allocationState` is this word.
pub fn is_in_state(pool: &Json, state: &str) -> bool {
    pool["properties"]["allocationState"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(state))
}

/// Why a pool that has come to rest lacks nodes, or has a formula that cannot be evaluated.
pub fn scaling_fault(pool: &Json) -> Option<String> {
    let (pool, resize) = (&pool["properties"], &pool["properties"]["resizeOperationStatus"]);
    let lacks = |kind: &&str| {
        pool[format!("current{kind}Nodes")].as_u64().unwrap_or(0)
            < resize[format!("target{kind}Nodes")].as_u64().unwrap_or(0)
    };
    // The errors of a resize stay on record after its nodes have come.
    let is_short = ["Dedicated", "LowPriority"].iter().any(lacks);
    let of_resize = resize["errors"].as_array().into_iter().flatten().filter(|_| is_short);
    let of_formula = Some(&pool["autoScaleRun"]["error"])
        .filter(|_| pool["scaleSettings"]["autoScale"].is_object());
    let describe = |error: &Json| {
        Some(format!(
            "{}: {}",
            error["code"].as_str()?,
            error["message"].as_str().unwrap_or_default()
        ))
    };
    let errors: Vec<_> = of_resize.chain(of_formula).filter_map(describe).collect();
    (!errors.is_empty()).then(|| format!("the pool did not get its nodes: {}", errors.join("; ")))
}

impl Session<'_> {
    /// Waits until the pool, which last read as `body`, has stopped resizing.
    pub async fn steady_pool(&self, request: &Request, mut body: Json) -> Result<Json> {
        let mut pause = Duration::ZERO;
        while is_in_state(&body, "Resizing") || is_in_state(&body, "Stopping") {
            self.wait("the pool to finish resizing", pause).await?;
            pause = (pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            let gone = || Error::unexpected("the pool was deleted while it was resizing");
            body = self.get(request).await?.ok_or_else(gone)?;
        }
        Ok(body)
    }
}
