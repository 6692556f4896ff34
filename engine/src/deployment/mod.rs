//! One stack instance in one folder, and the only way from its files to a write in the cloud:
//! recover → refresh → plan → preflight → findings → execute.
//!
//! The caller shows the plan and asks for consent, between [`Deployment::prepare`] and
//! [`Deployment::apply`]. Every guard is on this side.

mod attachments;
mod changes;
mod drift;
mod estate;
mod expansion;
mod hiding;
mod passing;
mod preflight;
mod remote;
mod replay;
mod saved_plan;
mod snapshot;
mod staleness;
mod strays;
mod unmanaged;
mod write_back;

use crate::execute::Unrecovered;
use crate::plan::UncomparedKind;
use crate::review;
use std::path::Path;
use std::sync::Arc;

pub use self::changes::changes_between;
pub use self::estate::{Order, Peer, hold_against_each_other};
use self::hiding::HiddenIds;
use self::saved_plan::Fingerprints;
pub use self::saved_plan::{SavedInputs, SavedPlan};
use self::snapshot::Recorder;
pub use self::write_back::{Left, WriteBack, Written};
use crate::diagnostic::Diagnostic;
use crate::error::EngineError;
use crate::events::{Controls, Failure};
use crate::execute::{self, Vacancies};
pub use crate::execute::{Report, Turn};
use crate::files::{Files, Folder};
use crate::findings::{self, Finding, Policy};
use crate::load::LoadOptions;
use crate::plan::{self, Evidence, OperationKind, Plan, PlanOptions, Planned};
use crate::privacy::{self, PrivateReads};
use crate::provider::{Environment, Packages};
use crate::refresh::{self, Neighbours, Purpose, Refreshed};
use crate::stack::Stack;
use crate::state::{Edit, LaterState, Ledger, PrivatePlaces, Record, State};

/// A loaded stack, ready to be planned and applied.
pub struct Deployment {
    /// It may hold errors, or be empty for want of a file.
    pub stack: Stack,
    options: LoadOptions,
    packages: Packages,
    recorder: Option<Arc<Recorder>>,
}

/// Where a deployment's files are read from.
pub enum Source<'a> {
    /// Its folder.
    Disk,
    /// Its folder, with a copy kept of all that is read, so that a plan can be saved.
    Recorded,
    /// A saved plan.
    Saved(&'a SavedInputs),
    /// Anything else, such as a git revision.
    Other(Arc<dyn Files>),
}

/// What a deployment is run against.
#[derive(Clone, Copy)]
pub struct Session<'a> {
    /// State. It must be open for writing, unless the plan is only shown.
    pub ledger: &'a Ledger,
    /// The cloud.
    pub environment: &'a Environment,
    /// The stacks whose resources are not this one's drift.
    pub neighbours: &'a dyn Neighbours,
    /// Parallelism, Ctrl-C and progress.
    pub controls: &'a Controls<'a>,
    /// Called before and after each pass of the planner.
    pub on_stage: &'a dyn Fn(Stage<'_>),
}

/// How far planning has come.
pub enum Stage<'a> {
    /// It is about to start.
    Planning,
    /// It has ended, and nothing has been read for its steps yet.
    Planned(&'a Planned),
}

/// What to plan, and under which policy.
#[derive(Clone, Default)]
pub struct Scope {
    /// Read every resource first.
    pub refresh: bool,
    /// Delete everything.
    pub destroy: bool,
    /// Keys to keep to, with what they need. Empty means all.
    pub targets: Vec<String>,
    /// Keys to replace even if nothing forces it.
    pub replace: Vec<String>,
}

/// Why a deployment did not come to a plan.
#[derive(Debug)]
pub enum Stop {
    /// The stack has errors. Its warnings are among them.
    Invalid(Vec<Diagnostic>),
    /// Reads failed, each for its own cause, and this follows from them.
    Unread(Vec<Failure>, EngineError),
    /// Anything else.
    Error(EngineError),
}

/// A plan that the checker has not seen yet.
pub struct Draft<Read = ()> {
    /// The plan and its operations.
    pub planned: Planned,
    refreshed: Refreshed,
    preflight: Read,
}

/// What was found out so that a plan can be applied.
pub struct Preflight {
    vacancies: Vacancies,
    unrecovered: Unrecovered,
}

/// A plan, with what stands against it.
pub struct CheckedPlan {
    /// The plan and its operations.
    pub planned: Planned,
    /// What the checker found.
    pub findings: Vec<Finding>,
    /// What it has read. State takes that in only if the plan is applied.
    refreshed: Refreshed,
    /// Of its steps and its drift, before anything was hidden, if it may be saved.
    fingerprints: Option<[Fingerprints; 2]>,
    /// Where the stack or state has the text of a private file, which `planned` does not show.
    private_places: PrivatePlaces,
    hidden_ids: HiddenIds,
}

/// A plan that has been held against the cloud, and can be applied.
pub struct PreparedPlan {
    /// The plan, with what stands against it.
    pub checked: CheckedPlan,
    vacancies: Vacancies,
    unrecovered: Unrecovered,
}

impl Deployment {
    /// Loads the stack in `folder`. Relative paths, in `options` and in the stack, start there.
    pub fn open(
        folder: &Path,
        source: Source<'_>,
        options: &LoadOptions,
        packages: &Packages,
    ) -> Self {
        let disk = || Arc::new(Folder::new(folder, Arc::new(crate::files::Disk)));
        let recorder = matches!(source, Source::Recorded).then(|| Arc::new(Recorder::new(disk())));
        let files: Arc<dyn Files> = match (source, &recorder) {
            (_, Some(recorder)) => recorder.clone(),
            (Source::Disk | Source::Recorded, None) => disk(),
            (Source::Saved(inputs), None) => inputs.files(folder),
            (Source::Other(files), None) => files,
        };
        Self {
            stack: expansion::load(options, files, packages),
            options: options.clone(),
            packages: packages.clone(),
            recorder,
        }
    }

    /// The plan of a command that only shows it. Without a refresh it reads only what the stack's
    /// functions, `get` and `import` ask for.
    pub async fn plan(
        &self,
        session: Session<'_>,
        scope: &Scope,
        policy: &Policy,
    ) -> Result<CheckedPlan, Stop> {
        Ok(self.check_draft(self.draft(session, scope).await?, None, policy))
    }

    /// [`Self::plan`], short of its checks.
    pub async fn draft(&self, session: Session<'_>, scope: &Scope) -> Result<Draft, Stop> {
        let scope = &self.widened(scope);
        let (mut planned, mut refreshed) =
            self.refresh_and_plan(session, scope, &Unrecovered::new()).await?;
        if scope.refresh || self.recorder.is_some() {
            planned = self.compare_remote_assets(session, scope, planned, &mut refreshed).await?;
            planned.plan.uncompared.retain(|it| it.kind != UncomparedKind::RemoteAsset);
        }
        if scope.refresh {
            planned.plan.evidence = Evidence::Refreshed;
            unmanaged::find(&mut planned, session).await?;
        }
        Ok(Draft { planned, refreshed, preflight: () })
    }

    /// Checks a draft. `base` is the revision that it was compared with, whose rules hold.
    pub fn check_draft(&self, draft: Draft, base: Option<&Self>, policy: &Policy) -> CheckedPlan {
        self.check_against(base.map(|it| &it.stack), draft.planned, draft.refreshed, policy)
    }

    /// The plan that `state` would give, which need not be in any ledger.
    pub async fn plan_against(
        &self,
        state: &State,
        environment: &Environment,
        options: &PlanOptions,
    ) -> Result<Plan, Vec<Diagnostic>> {
        let planned = plan::plan(&self.stack, state, environment, options).await?;
        Ok(self.check(planned, Refreshed::default(), &Policy::default()).planned.plan)
    }

    /// What this stack changes compared with `base`, with no state and no network. An error names
    /// the stack that its diagnostics point into.
    pub fn compare<'a>(
        &'a self,
        environment: &Environment,
        (base, base_environment): (&'a Self, &Environment),
        scope: &Scope,
    ) -> Result<Draft, (&'a Stack, Vec<Diagnostic>)> {
        let options = scope.options(&Refreshed::default());
        let planned =
            plan::compare((&base.stack, base_environment), (&self.stack, environment), &options)?;
        Ok(Draft { planned, refreshed: Refreshed::default(), preflight: () })
    }

    /// Recovers from a dead run, plans, and reads all that the plan would write or delete.
    /// `later` is a state that version control shows to have come after the present one.
    pub async fn prepare(
        &self,
        session: Session<'_>,
        scope: &Scope,
        policy: &Policy,
        later: Option<LaterState>,
    ) -> Result<PreparedPlan, Stop> {
        Ok(self.check_to_apply(self.draft_to_apply(session, scope, policy, later).await?, policy))
    }

    /// Checks a draft that is to be applied.
    pub fn check_to_apply(&self, draft: Draft<Preflight>, policy: &Policy) -> PreparedPlan {
        let Draft { planned, refreshed, preflight: Preflight { vacancies, unrecovered } } = draft;
        PreparedPlan { checked: self.check(planned, refreshed, policy), vacancies, unrecovered }
    }

    /// [`Self::prepare`], short of its checks.
    pub async fn draft_to_apply(
        &self,
        session: Session<'_>,
        scope: &Scope,
        policy: &Policy,
        later: Option<LaterState>,
    ) -> Result<Draft<Preflight>, Stop> {
        let scope = &self.widened(scope);
        let unrecovered = try_to_recover(session).await?;
        let prepare = async {
            if !scope.refresh {
                staleness::check(session, later).await?;
            }
            let (mut planned, mut refreshed) =
                self.refresh_and_plan(session, scope, &unrecovered).await?;
            planned = self.compare_remote_assets(session, scope, planned, &mut refreshed).await?;
            match scope.refresh {
                true => planned.plan.evidence = Evidence::Refreshed,
                false => {
                    planned =
                        drift::read_touched(self, session, scope, planned, &mut refreshed).await?
                }
            }
            planned.plan.uncompared.retain(|it| it.kind != UncomparedKind::RemoteAsset);
            let vacancies = preflight::look_for_taken_ids(&mut planned, session).await;
            match unmanaged::find(&mut planned, session).await {
                Err(error) if policy.delete_unmanaged => {
                    let message = format!(
                        "{error}\nthe plan may not show all that --delete-unmanaged deletes"
                    );
                    planned.plan.warnings.push(Diagnostic::warning(None, message));
                }
                listed => listed.map_err(unmanaged::offer_consent)?,
            }
            Ok(Draft { planned, refreshed, preflight: Preflight { vacancies, unrecovered } })
        };
        unless_stopped(session, prepare).await
    }

    /// Carries out a plan. An error means that nothing was written.
    pub async fn apply(
        &self,
        session: Session<'_>,
        prepared: &mut PreparedPlan,
    ) -> Result<Report, EngineError> {
        self.apply_in_turn(session, prepared, None).await
    }

    /// [`Self::apply`], for a stack that others are applied beside.
    pub async fn apply_in_turn(
        &self,
        session: Session<'_>,
        prepared: &mut PreparedPlan,
        turn: Option<&Turn<'_>>,
    ) -> Result<Report, EngineError> {
        prepared.admit(session.ledger)?;
        let PreparedPlan { checked, vacancies, unrecovered } = prepared;
        let CheckedPlan { planned, findings, refreshed, private_places, hidden_ids, .. } = checked;

        match planned.plan.evidence {
            Evidence::Refreshed => {
                refreshed.record(session.ledger)?;
                // The user has chosen to go on from this state, even if a later one is known.
                session.ledger.affirm();
            }
            // These records are about to be written over, so a secret that is withheld is no loss.
            Evidence::StateOnly | Evidence::Touched => {
                session.ledger.append(refreshed.edits.clone())
            }
        }
        // The changes were only for showing, and their memory serves the new records.
        planned.plan.steps.iter_mut().for_each(|step| step.changes = Vec::new());
        std::mem::take(hidden_ids).put_back(&mut planned.plan);
        let (Session { ledger, environment, controls, .. }, stack) = (session, &self.stack);
        let record_places = |places: PrivatePlaces| {
            if places != ledger.state().private_places {
                ledger.append(vec![Edit::PrivatePlaces(places)]);
            }
        };
        record_places(private_places.clone());
        let forgotten = planned.deleted().filter(|(it, _)| it.kind == OperationKind::Forget);
        ledger.note_forgotten(forgotten.map(|(_, record)| record.key.clone()).collect());
        let mut report = execute::execute(
            planned,
            findings,
            (vacancies, unrecovered),
            stack,
            ledger,
            environment,
            (controls, turn),
        )
        .await;

        if let Some(settled) = ledger.state().settling_moves(|key| stack.declares(key)) {
            ledger.append(vec![settled]);
        }
        // A path that was unknown in the plan may have led to another private file.
        let (reads, options) = (PrivateReads::of(stack), &planned.work.options);
        let is_whole =
            report.failed.is_empty() && report.skipped.is_empty() && options.targets.is_empty();
        record_places(match (is_whole, options.destroy) {
            (true, true) => PrivatePlaces::default(),
            (true, false) => privacy::places(&reads),
            (false, _) => privacy::places(&reads).and(private_places),
        });
        reads.redact(
            report.failed.iter_mut().flat_map(|it| it.hint.iter_mut().chain([&mut it.message])),
        );
        Ok(report)
    }

    /// `text` without the text of the private files that the stack has read so far, for a log.
    pub fn redact(&self, mut text: String) -> String {
        PrivateReads::of(&self.stack).redact([&mut text]);
        text
    }

    /// `scope`, with what the project's own options add to it.
    fn widened(&self, scope: &Scope) -> Scope {
        Scope { refresh: scope.refresh || self.stack.always_refresh, ..scope.clone() }
    }

    async fn refresh_and_plan(
        &self,
        session: Session<'_>,
        scope: &Scope,
        unrecovered: &Unrecovered,
    ) -> Result<(Planned, Refreshed), Stop> {
        // A stack with errors is not worth the wait for a refresh.
        let is_sound = scope.destroy || !self.stack.diagnostics.iter().any(Diagnostic::is_error);
        let refreshed = match scope.refresh && is_sound {
            true => {
                read(
                    session,
                    &session.ledger.state(),
                    &|it| !unrecovered.contains_key(&it.instance),
                    Purpose::Drift(session.neighbours),
                )
                .await?
            }
            false => Refreshed::default(),
        };
        drift::plan_refreshed(self, session, scope, refreshed).await
    }

    async fn plan_after(
        &self,
        session: Session<'_>,
        scope: &Scope,
        refreshed: &Refreshed,
    ) -> Result<Planned, Stop> {
        let mut state = session.ledger.state();
        refreshed.edits.iter().for_each(|edit| state.apply(edit.clone()));
        (session.on_stage)(Stage::Planning);
        let planned =
            plan::plan(&self.stack, &state, session.environment, &scope.options(refreshed)).await;
        let planned = planned.map_err(Stop::Invalid)?;
        (session.on_stage)(Stage::Planned(&planned));
        Ok(planned)
    }

    fn check(&self, planned: Planned, refreshed: Refreshed, policy: &Policy) -> CheckedPlan {
        self.check_against(None, planned, refreshed, policy)
    }

    /// `base` is the revision whose rules hold, if it is not this one.
    fn check_against(
        &self,
        base: Option<&Stack>,
        mut planned: Planned,
        refreshed: Refreshed,
        policy: &Policy,
    ) -> CheckedPlan {
        let reads = PrivateReads::of(&self.stack);
        let moves =
            planned.plan.steps.iter().filter_map(|it| Some((it.moved_from.as_ref()?, &it.key)));
        let recorded = planned.work.state.private_places.clone();
        let recorded = moves.fold(recorded, |places, (from, to)| places.following(from, to));
        let private_places = privacy::places(&reads).and(&recorded);
        (planned.plan.findings, planned.plan.unchecked) = review::review(
            &planned,
            (&self.stack, base),
            self.packages.inspector.as_deref(),
            &private_places,
        );
        reads.redact(planned.plan.findings.iter_mut().map(|finding| &mut finding.message));
        planned.work.denies_risk = policy.deny_risk;

        let replace = [
            plan::spelled_out(&policy.replace, &self.stack, None),
            planned.work.options.replace.clone(),
        ]
        .concat();
        let mut findings =
            findings::check(&planned, &self.stack, &Policy { replace, ..policy.clone() });
        reads.redact(findings.iter_mut().map(|finding| &mut finding.message));
        reads.redact_diagnostics(&mut planned.plan.warnings);
        for finding in findings.iter().filter(|finding| finding.blocks_step()) {
            planned.plan.steps[finding.step].blocked.get_or_insert_with(|| finding.message.clone());
        }
        let fingerprints = self.recorder.as_ref().map(|_| Fingerprints::to_save(&planned));
        let hidden_ids = hiding::hide_in(&mut planned, &private_places, &self.packages);
        CheckedPlan { planned, findings, refreshed, fingerprints, private_places, hidden_ids }
    }
}

impl PreparedPlan {
    /// Fails if it would be refused before its first write.
    pub fn admit(&self, ledger: &Ledger) -> Result<(), EngineError> {
        findings::refuse_blocked(&self.checked.findings)?;
        execute::require_key(&self.checked.planned, ledger)
    }
}

impl Scope {
    fn options(&self, refreshed: &Refreshed) -> PlanOptions {
        let Self { destroy, targets, replace, .. } = self.clone();
        PlanOptions { destroy, targets, replace, drift: refreshed.drift.clone() }
    }
}

impl From<EngineError> for Stop {
    fn from(error: EngineError) -> Self {
        Self::Error(error)
    }
}

/// Finds out what became of a dead run's writes. Every command that writes calls it first.
pub async fn recover(session: Session<'_>) -> Result<(), Stop> {
    let unrecovered = try_to_recover(session).await?;
    if unrecovered.is_empty() {
        Ok(())
    } else {
        Err(not_recovered(unrecovered.into_values().collect()))
    }
}

async fn try_to_recover(session: Session<'_>) -> Result<Unrecovered, Stop> {
    execute::recover(session.ledger, session.environment, session.controls)
        .await
        .map_err(not_recovered)
}

fn not_recovered(failures: Vec<Failure>) -> Stop {
    Stop::Unread(
        failures,
        findings::blocked("nothing was changed: an earlier run's writes are unfinished"),
    )
}

async fn read(
    session: Session<'_>,
    state: &State,
    wanted: &dyn Fn(&Record) -> bool,
    purpose: Purpose<'_>,
) -> Result<Refreshed, Stop> {
    let read =
        refresh::refresh(state, session.environment, wanted, purpose, session.controls).await;
    read.map_err(|failures| {
        Stop::Unread(
            failures,
            findings::blocked("nothing was changed: not every resource could be read"),
        )
    })
}

/// Runs work that writes nothing, and so can be dropped at the first Ctrl-C.
async fn unless_stopped<T>(
    session: Session<'_>,
    work: impl Future<Output = Result<T, Stop>>,
) -> Result<T, Stop> {
    let outcome = session.controls.stop.run_until_cancelled(Box::pin(work)).await;
    outcome.unwrap_or_else(|| Err(findings::blocked("interrupted: nothing was changed").into()))
}
