//! One cloud with one state, and the commands that a user would run against them.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cairn_engine::deployment::{CheckedPlan, Deployment, Report, Scope, Session, Source};
use cairn_engine::events::Controls;
use cairn_engine::files::Files;
use cairn_engine::files::Hidden;
use cairn_engine::findings::{Finding, Policy, Rule};
use cairn_engine::load::LoadOptions;
use cairn_engine::plan::{Op, Plan, Reason};
use cairn_engine::provider::{Environment, Packages};
use cairn_engine::secrets::KeySource;
use cairn_engine::state::{Access, Edit, Ledger, MemoryStore, Record, State, Store};

use crate::cloud::{Cloud, INJECTED, NAME_TAKEN, Things, canonical, parent};
use crate::invariants::{describe, only_as_planned};
use crate::package::Sim;

pub(crate) struct Site {
    pub(crate) cloud: Cloud,
    /// What the engine writes through: the cloud's store, unless a test puts another in front.
    pub(crate) store: Arc<dyn Store>,
    /// Each stack that was applied, with its plan, for a failure's message.
    pub(crate) log: RefCell<String>,
    /// Plans are checked as if their operations did not say what they remove.
    pub(crate) hides_removals: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    /// A failure was injected.
    Incomplete,
    /// Something that no stack manages was in the way of a step.
    Obstructed,
    /// Nothing was written.
    Blocked(Vec<Finding>),
}

struct OneFile(String);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is_stack = path.ends_with("Pulumi.yaml");
        is_stack.then(|| self.0.clone().into_bytes()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn walk(&self, _: &Path, _: Hidden) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}

impl Site {
    pub(crate) fn new(things: Things, store: MemoryStore, seed: u64) -> Self {
        let cloud = Cloud::new(things, store.clone(), seed);
        Self { cloud, store: Arc::new(store), log: RefCell::default(), hides_removals: false }
    }

    pub(crate) fn empty(seed: u64) -> Self {
        Self::new(Things::new(), MemoryStore::default(), seed)
    }

    fn load(&self, stack: &str) -> (Deployment, Environment) {
        let packages = Packages::default().with("sim", Arc::new(Sim::new(&self.cloud)));
        let options = LoadOptions { instance: "dev".to_owned(), ..LoadOptions::default() };
        let source = Source::Other(Arc::new(OneFile(stack.to_owned())));
        let deployment = Deployment::open(Path::new("site"), source, &options, &packages);
        (deployment, Environment { packages, cloud: "sim".to_owned(), ..Environment::default() })
    }

    async fn ledger(&self, access: Access) -> Ledger {
        Ledger::open(self.store.clone(), KeySource::default(), access).await.unwrap()
    }

    pub(crate) async fn state(&self) -> State {
        self.ledger(Access::Read).await.state()
    }

    /// What an apply does that only takes `retainOnDelete` off.
    pub(crate) async fn stop_retaining(&self) {
        let ledger = self.ledger(Access::Write { lock_timeout: Duration::ZERO }).await;
        let released = |it: Arc<Record>| Record { retain_on_delete: false, ..Record::clone(&it) };
        ledger.append(
            ledger.state().records.into_values().map(|it| Edit::Put(released(it).into())).collect(),
        );
        ledger.close().await.unwrap();
    }

    /// `cairn plan`. A valid stack always has one.
    pub(crate) async fn plan(
        &self,
        stack: &str,
        scope: &Scope,
        policy: &Policy,
    ) -> Result<CheckedPlan, String> {
        let ((deployment, environment), ledger) =
            (self.load(stack), &self.ledger(Access::Read).await);
        let controls = &Controls { parallel: 3, stop: Default::default(), observer: &|_| {} };
        let session = Session {
            ledger,
            environment: &environment,
            neighbours: &(),
            controls,
            on_stage: &|_| {},
        };
        deployment.plan(session, scope, policy).await.map_err(|stop| format!("{stop:?}\n{stack}"))
    }

    /// `cairn plan --base`.
    pub(crate) fn compare(&self, base: &str, head: &str) -> Result<Plan, String> {
        let ((base, _), (head, environment)) = (self.load(base), self.load(head));
        let (scope, policy) = Default::default();
        let checked = head
            .compare(&environment, (&base, &environment), &scope)
            .map(|draft| head.check_draft(draft, Some(&base), &policy));
        checked.map(|it| it.planned.plan).map_err(|(_, errors)| format!("{errors:?}"))
    }

    /// `cairn apply`. An error is something that the engine must never do.
    pub(crate) async fn apply(
        &self,
        stack: &str,
        scope: &Scope,
        policy: &Policy,
    ) -> Result<Ending, String> {
        let Scope { refresh, destroy, targets, replace } = scope;
        *self.log.borrow_mut() +=
            &format!("--- {:?}\n{stack}", (refresh, destroy, targets, replace));
        let (deployment, environment) = self.load(stack);
        let ledger = self.ledger(Access::Write { lock_timeout: Duration::ZERO }).await;
        let controls = &Controls { parallel: 3, stop: Default::default(), observer: &|_| {} };
        let session = Session {
            ledger: &ledger,
            environment: &environment,
            neighbours: &(),
            controls,
            on_stage: &|_| {},
        };
        let prepared = deployment.prepare(session, scope, policy, None).await;
        let mut prepared = prepared.map_err(|stop| format!("{stop:?}"))?;
        let (plan, findings) =
            (prepared.checked.planned.plan.clone(), prepared.checked.findings.clone());
        *self.log.borrow_mut() += &describe(&plan);
        // Even a finding that apply would put off counts, so that the user deals with it at once.

        if !findings.is_empty() {
            ledger.close().await.unwrap();
            return Ok(Ending::Blocked(findings));
        }
        self.disown_retained(&plan);
        let before = self.cloud.world().things.clone();
        let report =
            deployment.apply(session, &mut prepared).await.map_err(|error| error.message)?;
        ledger.close().await.unwrap();

        let (world, operations) = (self.cloud.world(), &mut prepared.checked.planned.operations);
        if let Some(violation) = world.violations.first() {
            return Err(violation.clone());
        }
        operations.iter_mut().filter(|_| self.hides_removals).for_each(|it| it.removes.clear());
        only_as_planned((&plan, operations), policy.delete_unmanaged, [&before, &world.things])?;
        *self.log.borrow_mut() += &format!("failed: {:?}\n", report.failed);
        ending(&report, before.values().any(|thing| thing.is_foreign))
    }

    fn disown_retained(&self, plan: &Plan) {
        let retained = plan.steps.iter().filter(|step| {
            step.retained
                && (step.op == Op::Replace || !matches!(step.reason, Some(Reason::PassedTo(_))))
        });
        for id in
            retained.filter_map(|step| step.old_id.as_deref().or(step.id.as_deref())).map(canonical)
        {
            let world = &mut *self.cloud.world();
            for (other, thing) in &mut world.things {
                thing.is_foreign |=
                    *other == id || (parent(other) == Some(&id) && other.contains("/parts/"));
            }
            world.history.push((world.store.writes(), world.things.clone()));
        }
    }
}

fn ending(report: &Report, has_strangers: bool) -> Result<Ending, String> {
    let is_obstacle =
        |text: &str| has_strangers && (text == NAME_TAKEN || text.contains("already exists"));
    match report.failed.iter().find(|it| it.message != INJECTED && !is_obstacle(&it.message)) {
        Some(failure) => Err(format!("{failure:?}")),
        None if report.failed.iter().any(|it| it.message == INJECTED) => Ok(Ending::Incomplete),
        None if !report.failed.is_empty() => Ok(Ending::Obstructed),
        None if report.skipped.is_empty() => Ok(Ending::Complete),
        None => Err(format!("stuck: {:?}", report.skipped)),
    }
}

impl Ending {
    pub(crate) fn is_blocked_by(&self, rule: Rule) -> bool {
        matches!(self, Self::Blocked(findings) if findings.iter().any(|it| it.rule == rule))
    }
}
