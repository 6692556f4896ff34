//! Updates and deletes, and what every write needs while it runs.

use std::time::Duration;

use cairn_engine::provider::{Call, Effect, Observed, PriorState, ProviderError, WRITE_TIMEOUT};
use cairn_engine::value::{Map, Value};
use tempfile::TempPath;

use super::Resource;
use crate::children::Child;
use crate::error::{Error, Result};
use crate::gateway::{Errand, Role};
use crate::names::translate;
use crate::protocol::objects::Blanks;
use crate::protocol::{Applied, Kind};

const LOCK_POLL: Duration = Duration::from_millis(200);

impl Resource {
    pub(super) async fn update(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        prior: PriorState<'_>,
    ) -> std::result::Result<Observed, ProviderError> {
        let child = self.child(Role::Live, call.settings, inputs).await?;
        let (plugin, mut config) = (&child.plugin, self.timed_config(inputs, "update", call));
        plugin.validate(Kind::Resource, &self.terraform, &config).await?;
        // A provider sends what its state has for all that is not declared, so that must be fresh.
        let mut state = plugin
            .read(&self.terraform, &self.state_of(plugin, id, prior).await?)
            .await?
            .ok_or_else(|| {
                ProviderError::refused(format!("{id} no longer exists"))
                    .hint("run `cairn apply --refresh` to create it again")
            })?;
        self.add_withheld(&mut state.object, prior.inputs);
        self.keep_others_children(&mut config, prior.inputs, &state.object);
        let plan = plugin.plan(&self.terraform, Some(&state), &config).await?;
        if let Some(path) = self.replaces(&state.object, &plan).first() {
            let message = format!(
                "`{path}` turned out to need a replacement, which the plan did not show; nothing was sent"
            );
            return Err(ProviderError::refused(message).hint(
                "apply with `--replace KEY`, or with --refresh if it was changed outside cairn",
            ));
        }
        if self.differences(&state.object, &plan.planned.object, Blanks::Differ) == 0
            && !self.has_failed(call, id).await
        {
            return Ok(self.observed(id, inputs, &state));
        }
        let _files = self.write_assets(call, &child, inputs).await?;
        let apply = plugin.apply(&self.terraform, Some(&state), Some((&plan.planned, &config)));
        // After an error its state may show the plan as carried out, so that is not kept.
        match attended(call, &child, id, apply).await {
            Applied { state: Some(state), outcome: Ok(()) } => {
                Ok(self.observed(id, inputs, &state))
            }
            Applied { outcome: Err(error), .. } if !error.is_interruption() => {
                Err(error.with_effect(Effect::Failed))
            }
            Applied { outcome, .. } => Err(outcome
                .err()
                .unwrap_or_else(|| Error::protocol("an update gave no state"))
                .with_effect(Effect::Uncertain)),
        }
    }

    pub(super) async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
    ) -> std::result::Result<(), ProviderError> {
        if id.is_empty() {
            return Ok(self
                .find_unfinished(call, prior.inputs, prior.private, None)
                .await
                .map(drop)?);
        }
        let child = self.child(Role::Live, call.settings, prior.inputs).await?;
        let state = self.state_of(&child.plugin, id, prior).await?;
        match attended(call, &child, id, child.plugin.apply(&self.terraform, Some(&state), None))
            .await
            .outcome
        {
            Ok(()) => Ok(()),
            Err(error) if error.is_interruption() => Err(error.with_effect(Effect::Uncertain)),
            // Many providers fail to delete what is gone already.
            Err(error) => match child.plugin.read(&self.terraform, &state).await {
                Ok(None) => Ok(()),
                Ok(Some(_)) => Err(error.with_effect(Effect::Refused)),
                Err(_) => Err(error.with_effect(Effect::Uncertain)),
            },
        }
    }

    /// A provider has time limits of its own, which `customTimeouts` replaces.
    pub(super) fn timed_config(&self, inputs: &Map, operation: &str, call: Call<'_>) -> Map {
        let mut config = self.config(inputs);
        let is_hidden =
            self.terraform.block.field("timeouts").is_some_and(|it| it.property.is_none());
        if is_hidden && call.timeout != WRITE_TIMEOUT {
            let limit =
                Map::from([(operation.to_owned(), format!("{}s", call.timeout.as_secs()).into())]);
            config.insert("timeouts".to_owned(), limit.into());
        }
        config
    }

    /// Puts each asset where the configuration says that it is, until the result is dropped.
    pub(super) async fn write_assets(
        &self,
        call: Call<'_>,
        child: &Child,
        inputs: &Map,
    ) -> Result<Vec<AssetFile>> {
        let mut files = Vec::new();
        for value in inputs.values() {
            let Value::Asset(asset) = value.exposed() else { continue };
            let path = child.folder.path().join(translate::file_name(asset));
            // Another step may have the same content, and would remove the file when it is done.
            let turn = self.provider.children.turn(path.display().to_string()).await;
            let mut content: Box<dyn std::io::Read + Send> = match asset.url() {
                Some(url) => {
                    Box::new(self.provider.children.connections.open(call)?.download(url).await?)
                }
                None => Box::new(asset.open()?),
            };
            files.push(AssetFile { _path: TempPath::try_from_path(&path)?, _turn: turn });
            std::io::copy(&mut content, &mut fs_err::File::create(path)?)?;
        }
        Ok(files)
    }
}

pub(super) struct AssetFile {
    _path: TempPath,
    _turn: tokio::sync::OwnedMutexGuard<()>,
}

/// Runs an apply as a step in flight, so that the gateway lets its writes leave.
pub(super) async fn attended(
    call: Call<'_>,
    child: &Child,
    id: &str,
    apply: impl Future<Output = Applied>,
) -> Applied {
    wait_for_lock(call).await;
    let mut apply = std::pin::pin!(in_time(call, apply));
    let Some(mut step) = child.gateway.as_ref().map(|it| it.steps.begin(id, None)) else {
        return apply.await;
    };
    loop {
        tokio::select! {
            applied = &mut apply => return applied,
            Some(Errand::Allow(leave)) = step.errands.recv() => {
                wait_for_lock(call).await;
                let _ = leave.send(());
            }
        }
    }
}

/// Some resources take longer than cairn's usual limit, and their provider knows it.
pub(super) async fn in_time(call: Call<'_>, apply: impl Future<Output = Applied>) -> Applied {
    let limit = if call.timeout == WRITE_TIMEOUT { 12 * WRITE_TIMEOUT } else { call.timeout };
    tokio::time::timeout(limit, apply)
        .await
        .unwrap_or(Applied { state: None, outcome: Err(Error::Timeout) })
}

pub(super) async fn wait_for_lock(call: Call<'_>) {
    while !call.progress.may_write() {
        call.progress.waiting("the lock on state to be renewed");
        tokio::time::sleep(LOCK_POLL).await;
    }
}
