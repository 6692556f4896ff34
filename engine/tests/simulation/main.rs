//! Seeded simulations of the engine against a cloud in memory: random stacks and edits, failing
//! writes, and a crash at every record of the journal.
//!
//! `CAIRN_SEEDS=FROM..TO` runs other seeds than the usual few.
#![cfg(test)]

mod cloud;
mod design;
mod forgetful;
mod site;

use std::ops::Range;
use std::sync::Arc;

use cairn_engine::plan::PlanOptions;
use cairn_engine::state::MemoryStore;
use fastrand::Rng;

use self::cloud::Things;
use self::design::Design;
use self::site::{Ending, Site};

fn seeds(usual: u64) -> Range<u64> {
    let Ok(range) = std::env::var("CAIRN_SEEDS") else { return 0..usual };
    let (from, to) = range.split_once("..").expect("CAIRN_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}

fn apply() -> PlanOptions {
    PlanOptions::default()
}

fn destroy() -> PlanOptions {
    PlanOptions { destroy: true, ..PlanOptions::default() }
}

fn empty_site(seed: u64) -> Site {
    Site::new(Things::new(), MemoryStore::default(), seed)
}

/// One run that nothing disturbs must reach the design.
async fn converge(site: &Site, design: &Design, options: &PlanOptions) -> Result<(), String> {
    match site.apply(design, options).await? {
        Ending::Complete if options.destroy => site.verify(&Design::default()).await,
        Ending::Complete => site.verify(design).await,
        ending => Err(format!("the run ended {ending:?}")),
    }
}

fn expect(outcome: Result<(), String>, seed: u64, designs: &[&Design]) {
    if let Err(fault) = outcome {
        let stacks: Vec<_> = designs.iter().map(|design| design.yaml()).collect();
        panic!("seed {seed}: {fault}\n{}", stacks.join("--- then ---\n"));
    }
}

#[tokio::test(start_paused = true)]
async fn every_edit_is_applied_as_planned_and_in_order() {
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let site = empty_site(seed);
        let mut design = Design::random(&mut random, 8);
        expect(converge(&site, &design, &apply()).await, seed, &[&design]);
        for _ in 0..5 {
            let next = design.edited(&mut random);
            let outcome = match site.apply(&next, &apply()).await {
                Ok(Ending::Blocked) => continue,
                Ok(_) => site.verify(&next).await,
                Err(fault) => Err(fault),
            };
            expect(outcome, seed, &[&design, &next]);
            design = next;
        }
        let design = design.unprotected();
        expect(converge(&site, &design, &apply()).await, seed, &[&design]);
        expect(converge(&site, &design, &destroy()).await, seed, &[&design]);
    }
}

#[tokio::test(start_paused = true)]
async fn targeted_and_forced_runs_leave_the_rest_for_the_next() {
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let site = empty_site(seed);
        let mut design = Design::random(&mut random, 8).unprotected();
        expect(converge(&site, &design, &apply()).await, seed, &[&design]);
        for _ in 0..3 {
            let next = design.edited(&mut random).unprotected();
            let keys = Vec::from_iter(next.any_key(&mut random));
            let options = match random.u8(..4) {
                0 => PlanOptions { replace: keys, ..apply() },
                1 => PlanOptions { targets: keys, ..destroy() },
                _ => PlanOptions { targets: keys, ..apply() },
            };
            let outcome =
                site.apply(&next, &options).await.map_err(|fault| format!("{options:?}: {fault}"));
            expect(outcome.and(converge(&site, &next, &apply()).await), seed, &[&design, &next]);
            design = next;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn failed_writes_leave_state_true_whatever_comes_next() {
    for seed in seeds(60) {
        let mut random = Rng::with_seed(seed);
        let site = empty_site(seed);
        let mut designs = vec![Design::random(&mut random, 8).unprotected()];
        for _ in 0..6 {
            let design = designs.last().unwrap();
            let is_disturbed = random.u8(..3) > 0;
            site.cloud.world().failure_odds = if is_disturbed { 4 } else { 0 };
            let outcome = match is_disturbed {
                true => site.apply(design, &apply()).await.map(drop),
                false => converge(&site, design, &apply()).await,
            };
            expect(outcome, seed, &designs.iter().collect::<Vec<_>>());
            if random.bool() {
                designs.push(design.edited(&mut random).unprotected());
            }
        }
    }
}

/// Runs one command, then revives every moment at which it could have died, and runs the same
/// command, an apply of an edited stack, or a destroy from there.
async fn crash_everywhere(
    site: &Site,
    design: &Design,
    options: &PlanOptions,
    random: &mut Rng,
) -> Result<(), String> {
    let store = site.cloud.world().store.clone();
    let (start, mut things) = (store.writes(), site.cloud.world().things.clone());
    site.cloud.world().history.clear();
    converge(site, design, options).await?;
    let history = site.cloud.world().history.clone();
    for writes in start..=store.writes() {
        let mut moments = vec![things];
        moments.extend(
            history.iter().filter(|(at, _)| *at == writes).map(|(_, things)| things.clone()),
        );
        for moment in &moments {
            let (next, options) = match random.u8(..4) {
                0 => (design.edited(random).unprotected(), apply()),
                1 => (design.clone(), destroy()),
                _ => (design.clone(), options.clone()),
            };
            let revived = Site::new(moment.clone(), store.as_of(writes), random.u64(..));
            let outcome = converge(&revived, &next, &options).await;
            outcome.map_err(|fault| {
                format!("after a crash at write {writes}: {fault}\nwith {}", next.yaml())
            })?;
        }
        things = moments.pop().unwrap();
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_crash_at_any_journal_record_is_recovered_by_the_next_run() {
    for seed in seeds(15) {
        let mut random = Rng::with_seed(seed);
        let site = empty_site(seed);
        let first = Design::random(&mut random, 6).unprotected();
        let second = first.edited(&mut random).edited(&mut random).unprotected();
        for (design, options) in [(&first, apply()), (&second, apply()), (&second, destroy())] {
            expect(
                crash_everywhere(&site, design, &options, &mut random).await,
                seed,
                &[&first, &second],
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_crash_simulation_catches_an_engine_without_its_write_ahead_step() {
    let mut random = Rng::with_seed(0);
    let site = empty_site(0);
    let store = Arc::new(forgetful::Forgetful(site.cloud.world().store.clone()));
    let design = Design::random(&mut random, 6).unprotected();
    let fault = crash_everywhere(&Site { store, ..site }, &design, &apply(), &mut random)
        .await
        .unwrap_err();
    assert!(fault.starts_with("after a crash"), "{fault}");
    assert!(fault.contains("already exists") || fault.contains("but the cloud has"), "{fault}");
}
