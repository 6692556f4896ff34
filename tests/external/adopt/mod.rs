//! Import and drift, against recorded answers of Azure, real programs and real exports.

mod exports;
mod programs;
mod roundtrips;

use std::sync::Mutex;

use crate::support::Run;

/// What went wrong with one case.
type Outcome<T = ()> = Result<T, String>;

/// Checks every case, a few at a time, and gives the name and the fault of each that fails.
fn faults<T: Send>(
    cases: Vec<(String, T)>,
    check: impl Fn(T) -> Outcome + Sync,
) -> Vec<(String, String)> {
    assert!(!cases.is_empty());
    let (queue, faults) = (Mutex::new(cases), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while let Some((name, case)) = next() {
                    let fault = check(case).err();
                    faults.lock().unwrap().extend(fault.map(|fault| (name, fault)));
                }
            });
        }
    });
    let mut faults = faults.into_inner().unwrap();
    faults.sort();
    faults.iter().for_each(|(name, fault)| eprintln!("=== {name}\n{fault}"));
    faults
}

fn succeeded(run: Run) -> Outcome<Run> {
    if run.code == Some(0) { Ok(run) } else { Err(run.to_string()) }
}

/// Fails unless a JSON plan has no step and no drift.
fn quiet(run: Run) -> Outcome {
    let plan = succeeded(run)?.json();
    let is_empty = |part: &str| plan[part].as_array().is_some_and(Vec::is_empty);
    match is_empty("steps") && is_empty("drift") {
        true => Ok(()),
        false => Err(format!("steps: {}\ndrift: {}", plan["steps"], plan["drift"])),
    }
}
