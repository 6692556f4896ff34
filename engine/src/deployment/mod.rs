//! One stack instance in one folder, and the only way from its files to a write in the cloud:
//! recover → refresh → plan → preflight → findings → execute.
//!
//! The caller shows the plan and asks for consent, between [`Deployment::prepare`] and
//! [`Deployment::apply`]. Every guard is on this side.

mod applying;
mod attachments;
mod changes;
mod checking;
mod drift;
mod estate;
mod expansion;
mod hiding;
mod homes;
mod passing;
mod peer;
mod preflight;
mod private_state;
mod remote;
mod replay;
mod saved_plan;
mod session;
mod snapshot;
mod staleness;
mod strays;
mod unmanaged;
mod write_back;

use std::path::Path;
use std::sync::Arc;

pub use self::changes::changes_between;
pub use self::estate::{Order, hold_against_each_other};
use self::hiding::HiddenIds;
pub use self::peer::Peer;
use self::saved_plan::Fingerprints;
pub use self::saved_plan::{SavedInputs, SavedPlan};
pub use self::session::{Session, Stage, Stop, recover};
use self::session::{read, try_to_recover, unless_stopped};
use self::snapshot::Recorder;
pub use self::write_back::{Left, WriteBack, Written};
use crate::diagnostic::Diagnostic;
pub use crate::execute::{Report, Turn};
use crate::execute::{Unrecovered, Vacancies};
use crate::files::{Files, Folder};
use crate::findings::{Finding, Policy};
use crate::load::LoadOptions;
use crate::plan::{self, Evidence, Plan, PlanOptions, Planned, UncomparedKind};
use crate::privacy::PrivateReads;
use crate::provider::{Environment, Packages};
use crate::refresh::{Purpose, Refreshed};
use crate::stack::Stack;
use crate::state::{LaterState, PrivatePlaces, State};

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
        self.learn_private_ids(session);
        let (mut planned, mut refreshed) =
            self.refresh_and_plan(session, scope, &Unrecovered::new()).await?;
        homes::check(&planned, (&self.stack, session.environment), false).await?;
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

    /// [`Self::prepare`], short of its checks.
    pub async fn draft_to_apply(
        &self,
        session: Session<'_>,
        scope: &Scope,
        policy: &Policy,
        later: Option<LaterState>,
    ) -> Result<Draft<Preflight>, Stop> {
        let scope = &self.widened(scope);
        self.learn_private_ids(session);
        let unrecovered = try_to_recover(session).await?;
        let prepare = async {
            if !scope.refresh {
                staleness::check(session, later).await?;
            }
            let (mut planned, mut refreshed) =
                self.refresh_and_plan(session, scope, &unrecovered).await?;
            homes::check(&planned, (&self.stack, session.environment), true).await?;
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
                    &plan::with_present_providers(
                        &self.stack,
                        &session.ledger.state(),
                        session.environment,
                    ),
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
        let options = scope.options(refreshed);
        let plan = || plan::plan(&self.stack, &state, session.environment, &options);
        let mut planned = plan().await.map_err(Stop::Invalid)?;
        // Only a plan tells which files the stack reads.
        if self.encrypt_private_text(session.ledger) {
            planned = plan().await.map_err(Stop::Invalid)?;
        }
        (session.on_stage)(Stage::Planned(&planned));
        Ok(planned)
    }
}

impl Scope {
    fn options(&self, refreshed: &Refreshed) -> PlanOptions {
        let Self { destroy, targets, replace, .. } = self.clone();
        PlanOptions { destroy, targets, replace, drift: refreshed.drift.clone() }
    }
}
