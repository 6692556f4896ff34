//! A user who wants a design applied, and who takes the ways on that a refusal names. A refusal
//! with no cause in the design or the cloud is a fault.

use cairn_engine::deployment::Scope;
use cairn_engine::findings::{Finding, Policy, Rule};
use cairn_engine::state::State;

use crate::cloud::canonical;
use crate::design::{Design, PROTECT, RETAIN};
use crate::invariants::{as_designed, describe};
use crate::package::listed;
use crate::site::{Ending, Site};

const MOST_TRIES: usize = 8;

pub(crate) fn apply() -> Scope {
    Scope::default()
}

pub(crate) fn destroy() -> Scope {
    Scope { destroy: true, ..Scope::default() }
}

/// Runs the command until it is complete, meets an injected failure, or is blocked for good. The
/// design may lose an option on the way.
pub(crate) async fn insist(
    site: &Site,
    design: &mut Design,
    scope: &Scope,
) -> Result<Ending, String> {
    let mut policy = Policy::default();
    for _ in 0..MOST_TRIES {
        let ending = site.apply(&design.yaml(), scope, &policy).await?;
        let findings = match &ending {
            Ending::Complete | Ending::Incomplete => return Ok(ending),
            Ending::Obstructed => &[][..],
            Ending::Blocked(findings) => findings,
        };
        let state = site.state().await;
        let has_strangers = site.cloud.world().things.values().any(|thing| thing.is_foreign);
        let is_protected = design.has(PROTECT) || state.records.values().any(|it| it.protect);
        let retains = design.has(RETAIN) || state.records.values().any(|it| it.retain_on_delete);
        for Finding { rule, key, message, .. } in findings {
            match rule {
                Rule::Protected if is_protected => return Ok(ending),
                // A target may be inside a resource that it leaves alone.
                Rule::Kept | Rule::IdTaken if !scope.targets.is_empty() => return Ok(ending),
                Rule::DataLoss => policy.replace.push(key.clone()),
                Rule::Unmanaged if has_strangers || retains => policy.delete_unmanaged = true,
                Rule::IdTaken if retains && message.contains("retainOnDelete") => {
                    *design = design.without(RETAIN);
                    site.stop_retaining().await;
                }
                Rule::IdTaken if has_strangers => {}
                _ => return Err(format!("{key} was blocked for no cause: {message}")),
            }
        }
        if ending == Ending::Obstructed && retains {
            *design = design.without(RETAIN);
            site.stop_retaining().await;
        }
        if ending == Ending::Obstructed || ending.is_blocked_by(Rule::IdTaken) {
            clear_strangers(site, &state);
        }
    }
    Err("the ways on led nowhere".to_owned())
}

/// Deletes by hand what no stack manages.
fn clear_strangers(site: &Site, state: &State) {
    let held = state.records.values().flat_map(|record| {
        let lists = [&record.inputs].into_iter().chain(&record.attempts);
        lists.flat_map(|it| listed(&record.id, it)).map(|it| it.0).chain([record.id.clone()])
    });
    let managed: Vec<_> = held.map(|id| canonical(&id)).collect();
    let world = &mut *site.cloud.world();
    for (id, thing) in world.things.clone() {
        if thing.is_foreign && !managed.contains(&id) {
            world.delete(&id);
        }
    }
}

/// With nothing to disturb it, a command must reach the design.
pub(crate) async fn converge(
    site: &Site,
    design: &mut Design,
    scope: &Scope,
) -> Result<(), String> {
    match insist(site, design, scope).await? {
        Ending::Complete if scope.destroy => verify(site, &Design::default()).await,
        Ending::Complete => verify(site, design).await,
        ending => Err(format!("the run ended {ending:?}")),
    }
}

/// The cloud and state are as declared, and the next plan is empty.
pub(crate) async fn verify(site: &Site, design: &Design) -> Result<(), String> {
    let state = site.state().await;
    as_designed(design, &state, &site.cloud.world().things)?;
    let next = site.plan(&design.yaml(), &apply(), &Policy::default()).await?.planned.plan;
    match next.has_changes() {
        true => Err(format!("the next plan is not empty:\n{}", describe(&next))),
        false => Ok(()),
    }
}
