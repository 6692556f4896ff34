//! The engine against a cloud in memory: seeded simulations of random stacks and edits, strangers,
//! failing writes and a crash at every record of the journal, and the planner's own tests.
//!
//! `CAIRN_SEEDS=FROM..TO` runs other seeds than the usual few.
#![cfg(test)]

mod cloud;
mod design;
mod edits;
mod forgetful;
mod invariants;
mod package;
mod planner;
mod site;
mod strangers;
mod user;

use std::sync::Arc;

use cairn_engine::deployment::Scope;
use cairn_engine::findings::{Policy, Rule};
use fastrand::Rng;

use self::design::{Design, IGNORE_SIZE, PROTECT};
use self::site::{Ending, Site};
use self::strangers::DRIFTED;
use self::user::{apply, converge, destroy, insist, verify};

type Outcome = Result<(), String>;

/// Runs a simulation for each seed. A failure names them all, and tells the shortest story.
async fn simulate(usual: u64, simulation: impl AsyncFn(&Site, &mut Rng) -> Outcome) {
    let seeds = std::env::var("CAIRN_SEEDS").map_or(0..usual, |range| {
        let (from, to) = range.split_once("..").expect("CAIRN_SEEDS is FROM..TO");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let mut faults = Vec::new();
    for seed in seeds {
        let site = Site::empty(seed);
        if let Err(fault) = simulation(&site, &mut Rng::with_seed(seed)).await {
            eprintln!("seed {seed}: {}", fault.lines().next().unwrap_or_default());
            faults.push(format!("{}\nseed {seed}: {fault}", site.log.borrow()));
        }
    }
    let shortest = faults.iter().min_by_key(|fault| fault.len());
    assert!(faults.is_empty(), "{} seeds fail, such as:\n{}", faults.len(), shortest.unwrap());
}

async fn applied(site: &Site, random: &mut Rng) -> Result<Design, String> {
    let mut design = Design::random(random, 9).without(PROTECT);
    converge(site, &mut design, &apply()).await?;
    Ok(design)
}

async fn edit_and_destroy(site: &Site, random: &mut Rng) -> Outcome {
    let mut design = Design::random(random, 9);
    converge(site, &mut design, &apply()).await?;
    for _ in 0..5 {
        let mut next = design.edited(random);
        if insist(site, &mut next, &apply()).await? == Ending::Complete {
            verify(site, &next).await?;
            design = next;
        }
    }
    let mut design = design.without(PROTECT);
    converge(site, &mut design, &apply()).await?;
    converge(site, &mut design, &destroy()).await
}

#[tokio::test(start_paused = true)]
async fn every_edit_is_applied_as_planned_and_in_order() {
    simulate(60, edit_and_destroy).await;
}

#[tokio::test(start_paused = true)]
async fn targeted_and_forced_runs_leave_the_rest_for_the_next() {
    simulate(60, async |site, random| {
        let mut design = applied(site, random).await?;
        for _ in 0..3 {
            design = design.edited(random).without(PROTECT);
            let keys = Vec::from_iter(design.any_key(random));
            let scope = match random.u8(..4) {
                0 => Scope { replace: keys, ..apply() },
                1 => Scope { targets: keys, ..destroy() },
                _ => Scope { targets: keys, ..apply() },
            };
            insist(site, &mut design, &scope).await?;
            converge(site, &mut design, &apply()).await?;
        }
        Ok(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn what_strangers_make_is_kept_imported_or_deleted_with_consent() {
    simulate(60, async |site, random| {
        let mut design = applied(site, random).await?;
        for _ in 0..4 {
            let importing = site.add_stranger(&mut design, random).await;
            design = if random.bool() { importing } else { design.edited(random).without(PROTECT) };
            converge(site, &mut design, &Scope { refresh: random.bool(), ..apply() }).await?;
        }
        converge(site, &mut design.settled(), &destroy()).await
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn drift_is_undone_only_by_a_plan_that_shows_it() {
    simulate(60, async |site, random| {
        let mut design = applied(site, random).await?;
        for _ in 0..3 {
            let drifted = site.add_drift(&design, random).await;
            let mut next = design.edited(random).without(PROTECT);
            if let Some(id) = drifted {
                let before = site.cloud.world().things[&id].clone();
                let replace = next.blocks().map(|it| it.key.clone()).collect();
                let ending = site
                    .apply(&next.yaml(), &apply(), &Policy { replace, ..Policy::default() })
                    .await?;
                let after =
                    site.cloud.world().things.get(&id).filter(|it| it.uid == before.uid).cloned();
                if after.is_some_and(|it| it.inputs["note"].as_str() != Some(DRIFTED)) {
                    return Err(format!("the drift of {id} was undone unseen"));
                } else if ending.is_blocked_by(Rule::Protected) {
                    return Err("nothing is protected".to_owned());
                }
            } else {
                site.remove_one(&design, random).await;
            }
            converge(site, &mut next, &Scope { refresh: true, ..apply() }).await?;
            design = next;
        }
        Ok(())
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_comparison_with_the_base_has_every_step_of_the_real_plan() {
    simulate(200, async |site, random| {
        let design = applied(site, random).await?;
        let next = design.edited(random).yaml();
        let real = site.plan(&next, &apply(), &Policy::default()).await?.planned.plan;
        let outcome = invariants::foretells(&site.compare(&design.yaml(), &next)?, &real);
        outcome.map_err(|fault| format!("{fault}{next}{}", invariants::describe(&real)))
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn failed_writes_leave_state_true_whatever_comes_next() {
    simulate(60, async |site, random| {
        let mut design = Design::random(random, 9).without(PROTECT);
        let mut earlier = design.clone();
        for _ in 0..6 {
            let is_disturbed = random.u8(..3) > 0;
            site.cloud.world().failure_odds = if is_disturbed { 4 } else { 0 };
            match is_disturbed {
                true => insist(site, &mut design, &apply()).await.map(drop)?,
                false => converge(site, &mut design, &apply()).await?,
            }
            match random.u8(..5) {
                0 | 1 => {
                    let next = design.edited(random).without(PROTECT);
                    earlier = std::mem::replace(&mut design, next);
                }
                2 => design = earlier.settled(),
                _ => {}
            }
        }
        Ok(())
    })
    .await;
}

/// Runs one command, then revives every moment at which it could have died. From there it runs the
/// same command, an apply of an edited stack or of the `earlier` one, or a destroy.
async fn crash_everywhere(
    site: &Site,
    [earlier, design]: [&Design; 2],
    scope: &Scope,
    random: &mut Rng,
) -> Outcome {
    let store = site.cloud.world().store.clone();
    let (start, mut things) = (store.writes(), site.cloud.world().things.clone());
    site.cloud.world().history.clear();
    let mut design = design.clone();
    converge(site, &mut design, scope).await?;
    let history = site.cloud.world().history.clone();
    for writes in start..=store.writes() {
        let mut moments = vec![things];
        moments.extend(history.iter().filter(|(at, _)| *at == writes).map(|it| it.1.clone()));
        for moment in &moments {
            let (mut next, scope) = match random.u8(..5) {
                0 => (design.edited(random).without(PROTECT), apply()),
                1 => (earlier.settled(), apply()),
                2 => (design.clone(), destroy()),
                _ => (design.clone(), scope.clone()),
            };
            let revived = Site::new(moment.clone(), store.as_of(writes), random.u64(..));
            converge(&revived, &mut next, &scope).await.map_err(|fault| {
                *site.log.borrow_mut() +=
                    &format!("=== crashed with {:#?}\n{}", moment.keys(), revived.log.borrow());
                format!("after a crash at write {writes}: {fault}")
            })?;
        }
        things = moments.pop().unwrap();
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_crash_at_any_journal_record_is_recovered_by_the_next_run() {
    simulate(15, async |site, random| {
        let first = Design::random(random, 6).without(PROTECT);
        let second = first.edited(random).edited(random).without(PROTECT);
        crash_everywhere(site, [&Design::default(), &first], &apply(), random).await?;
        crash_everywhere(site, [&first, &second], &apply(), random).await?;
        crash_everywhere(site, [&second, &second], &destroy(), random).await
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn the_simulation_catches_an_engine_without_its_write_ahead_step() {
    let (site, mut random) = (Site::empty(0), Rng::with_seed(0));
    let store = Arc::new(forgetful::Forgetful(site.cloud.world().store.clone()));
    let design = Design::random(&mut random, 6).without(PROTECT).without(IGNORE_SIZE);
    let site = Site { store, ..site };
    let fault =
        crash_everywhere(&site, [&design, &design], &apply(), &mut random).await.unwrap_err();
    assert!(fault.starts_with("after a crash"), "{fault}");
    assert!(fault.contains("already exists") || fault.contains("but the cloud has"), "{fault}");
}

#[tokio::test(start_paused = true)]
async fn the_simulation_catches_operations_that_do_not_say_what_they_remove() {
    let site = Site { hides_removals: true, ..Site::empty(0) };
    let fault = edit_and_destroy(&site, &mut Rng::with_seed(0)).await.unwrap_err();
    assert!(fault.ends_with("was deleted unannounced"), "{fault}");
}
