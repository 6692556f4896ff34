//! One cloud with one state, and the commands that a user would run against them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cairn_engine::events::Controls;
use cairn_engine::execute::{execute, recover};
use cairn_engine::files::Files;
use cairn_engine::id;
use cairn_engine::load::{self, LoadOptions};
use cairn_engine::plan::{Op, Plan, PlanOptions, plan};
use cairn_engine::provider::{Environment, Packages};
use cairn_engine::secrets::KeySource;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Access, Ledger, MemoryStore, State, Store};

use crate::cloud::{Cloud, Sim, Things};
use crate::design::Design;

pub(crate) struct Site {
    pub(crate) cloud: Cloud,
    /// What the engine writes through: the cloud's store, unless a test puts another in front.
    pub(crate) store: Arc<dyn Store>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    Incomplete,
    Blocked,
}

struct OneFile(String);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is_stack = path.ends_with("Pulumi.yaml");
        is_stack.then(|| self.0.clone().into_bytes()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn walk(&self, _: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}

impl Site {
    pub(crate) fn new(things: Things, store: MemoryStore, seed: u64) -> Self {
        Self { cloud: Cloud::new(things, store.clone(), seed), store: Arc::new(store) }
    }

    fn load(&self, design: &Design) -> (Stack, Environment) {
        let packages = Packages::default().with("sim", Arc::new(Sim::new(&self.cloud)));
        let options = LoadOptions { instance: "dev".to_owned(), ..LoadOptions::default() };
        let stack = load::load(&options, Arc::new(OneFile(design.yaml())), &packages);
        (stack, Environment { packages, cloud: "sim".to_owned(), ..Environment::default() })
    }

    async fn state(&self) -> State {
        Ledger::open(self.store.clone(), KeySource::default(), Access::Read).await.unwrap().state()
    }

    /// `cairn apply`. An error is something that the engine must never do.
    pub(crate) async fn apply(
        &self,
        design: &Design,
        options: &PlanOptions,
    ) -> Result<Ending, String> {
        let (stack, environment) = self.load(design);
        let access = Access::Write { lock_timeout: Duration::ZERO };
        let ledger = Ledger::open(self.store.clone(), KeySource::default(), access).await.unwrap();
        let controls = Controls { parallel: 3, stop: Default::default(), observer: &|_| {} };
        recover(&ledger, &environment, &controls)
            .await
            .map_err(|failures| format!("{failures:?}"))?;
        let planned = plan(&stack, &ledger.state(), &environment, options).await;
        let planned = planned.map_err(|errors| format!("{errors:?}"))?;
        let before = self.cloud.world().things.clone();
        let report = execute(&planned, &stack, &ledger, &environment, &controls).await;
        ledger.close().await.unwrap();

        let world = self.cloud.world();
        let with_plan = |fault: String| format!("{fault}\n{}", describe(&planned.plan));
        if let Some(violation) = world.violations.first() {
            return Err(with_plan(violation.clone()));
        }
        let Ok(report) = report else {
            // A target may be under a resource that it leaves alone.
            let is_guarded =
                |why: &String| why.contains("protected") || !options.targets.is_empty();
            let is_rightly =
                planned.plan.steps.iter().filter_map(|step| step.blocked.as_ref()).all(is_guarded);
            return if is_rightly && before == world.things {
                Ok(Ending::Blocked)
            } else {
                Err(with_plan("blocked".into()))
            };
        };
        only_as_planned(&planned.plan, &before, &world.things).map_err(with_plan)?;
        match report.failed.iter().find(|failure| failure.message != "injected") {
            Some(failure) => Err(with_plan(format!("{failure:?}"))),
            None if !report.failed.is_empty() => Ok(Ending::Incomplete),
            None if report.skipped.is_empty() => Ok(Ending::Complete),
            None => Err(with_plan(format!("stuck: {:?}", report.skipped))),
        }
    }

    /// The cloud and state are as declared, and the next plan is empty.
    pub(crate) async fn verify(&self, design: &Design) -> Result<(), String> {
        let state = self.state().await;
        design.verify(&state, &self.cloud.world().things)?;
        let (stack, environment) = self.load(design);
        let next = plan(&stack, &state, &environment, &PlanOptions::default()).await.unwrap().plan;
        if next.has_changes() {
            Err(format!("the next plan is not empty:\n{}", describe(&next)))
        } else {
            Ok(())
        }
    }
}

/// Nothing is deleted or changed that the plan does not show.
fn only_as_planned(plan: &Plan, before: &Things, after: &Things) -> Result<(), String> {
    let ids = |ops: &[Op]| -> BTreeSet<String> {
        let steps = plan.steps.iter().filter(|step| ops.contains(&step.op));
        steps
            .filter_map(|step| step.old_id.as_deref().or(step.id.as_deref()))
            .map(id::fold)
            .collect()
    };
    let (deleted, written) =
        (ids(&[Op::Replace, Op::Delete]), ids(&[Op::Create, Op::Update, Op::Replace]));
    for (id, old) in before {
        match after.get(id).filter(|new| new.uid == old.uid) {
            None if !deleted.contains(id) => return Err(format!("{id} was deleted unannounced")),
            Some(new) if new != old && !written.contains(id) => {
                return Err(format!("{id} was changed unannounced"));
            }
            _ => {}
        }
    }
    Ok(())
}

fn describe(plan: &Plan) -> String {
    let line = |step: &cairn_engine::plan::Step| {
        let paths: Vec<_> = step.changes.iter().map(|change| change.path.to_string()).collect();
        format!(
            "{} {} {:?} from {:?} {paths:?} first={} conditional={} {:?} by {:?} {:?}\n",
            step.op.name(),
            step.key,
            step.id,
            step.old_id,
            step.delete_first,
            step.conditional,
            step.reason,
            step.caused_by,
            step.blocked
        )
    };
    plan.steps.iter().map(line).collect()
}
