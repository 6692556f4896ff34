//! `cairn plan --unmanaged`: what lies in the stack's groups, or under its resources, and is in no
//! known state.

use std::collections::{BTreeMap, HashSet};

use cairn_engine::deployment::Deployment;
use cairn_engine::events::{Controls, Event, Failure};
use cairn_engine::id;
use cairn_engine::import::Wanted;
use cairn_engine::plan::{Planned, Stray};
use cairn_engine::provider::{Call, Environment};
use cairn_engine::state::State;
use cairn_native::discover::{Discovered, walk_group};

use crate::context::Workspace;
use crate::error::{Error, Result};

pub(super) async fn find(
    planned: &Planned,
    (state, peers): (&State, &[State]),
    workspace: &Workspace<'_>,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Result<Vec<Stray>> {
    let gone: HashSet<_> =
        planned.plan.drift.iter().filter(|it| it.vanished).map(|it| &it.id).collect();
    let records = || state.records.values().filter(|it| !gone.contains(&it.id));
    let own: HashSet<_> = records().map(|it| id::fold(&it.id)).collect();
    let on_the_way: HashSet<_> = own.iter().flat_map(|it| id::ancestors(it)).collect();
    let others = workspace.cloud.other_stacks.states(workspace.stack).await?;
    let managed =
        Deployment::managed_ids(planned, others.iter().chain(peers).chain([state]), environment);
    let is_within = |found: &str| id::and_ancestors(found).any(|it| own.contains(it));
    let is_elsewhere = |found: &Discovered| {
        Some(id::fold(&found.id))
            .is_some_and(|it| !is_within(&it) && !on_the_way.contains(it.as_str()))
    };

    let groups: BTreeMap<_, _> =
        records().filter_map(|it| Some((id::fold(group_of(&it.id)?), it))).collect();
    let (mut wanted, mut failures) = (Vec::new(), Vec::new());
    for record in groups.values() {
        let (settings, group) =
            (environment.settings_of(record, state), group_of(&record.id).unwrap_or_default());
        let progress = |done, total| (controls.observer)(Event::Read { done, total });
        let inventory = walk_group(
            &workspace.cloud.connections,
            Call::to_read(&settings),
            group,
            &is_elsewhere,
            &progress,
        )
        .await?;
        let is_stray = |it: &Discovered| {
            Some(id::fold(&it.id)).is_some_and(|it| is_within(&it) && !managed.contains(&it))
        };
        let found = inventory.found.into_iter().filter(is_stray);
        wanted.extend(found.map(|it| Wanted {
            id: it.id,
            token: it.token.to_owned(),
            ..Wanted::default()
        }));
        failures.extend(inventory.failed.into_iter().map(|(key, it)| Failure {
            key,
            message: it.message,
            hint: it.hint,
        }));
    }
    if !failures.is_empty() {
        workspace.context.console.failures(&failures);
        return Err(Error::new(
            "not everything could be listed, so what is unmanaged cannot be told",
        ));
    }
    Ok(workspace.deployment.strays(&wanted, environment, controls).await)
}

fn group_of(resource: &str) -> Option<&str> {
    id::and_ancestors(resource).find(|it| matches!(it.split('/').collect::<Vec<_>>()[..], ["", _, _, kind, _] if id::same(kind, "resourceGroups")))
}
