//! Applying a saved plan: it is planned again, and must give the steps that were reviewed.

use std::collections::{BTreeMap, HashSet};

use super::saved_plan::{Fingerprints, SavedInputs, SavedPlan};
use super::{
    Deployment, PreparedPlan, Scope, Session, Stop, preflight, read, recover, staleness,
    unless_stopped, unmanaged,
};
use crate::error::EngineError;
use crate::findings::{Policy, blocked, bulleted};
use crate::id::ResourceId;
use crate::plan::UncomparedKind;
use crate::plan::{Evidence, Obstacle, OperationKind, Planned};
use crate::refresh::{Purpose, Refreshed};
use crate::state::LaterState;

impl Deployment {
    /// [`Self::prepare`], for the plan in `saved`, whose `inputs` this deployment was opened from.
    pub async fn prepare_saved(
        &self,
        session: Session<'_>,
        (saved, inputs): (&SavedPlan, &SavedInputs),
        policy: &Policy,
        later: Option<LaterState>,
    ) -> Result<PreparedPlan, Stop> {
        let Session { ledger, environment, .. } = session;
        if environment.cloud != saved.cloud {
            let cause =
                format!("it was made for {}, and this is {}", saved.cloud, environment.cloud);
            return Err(SavedPlan::refusal(&cause).into());
        }
        if ledger.digest()? != saved.state_digest {
            return Err(SavedPlan::refusal("state has changed since it was made").into());
        }
        // Recovery changes state, so a plan that was saved after a kill is first checked without it.
        let mut reviewed = None;
        if ledger.state().records.values().any(|record| record.status.pending().is_some()) {
            let (planned, _) = unless_stopped(session, self.plan_again(session, inputs)).await?;
            check_steps(&planned, saved, inputs)?;
            reviewed = Some(planned);
            recover(session).await?;
        }

        self.learn_private_ids(session);
        let prepare = async {
            if inputs.unmanaged.is_none() {
                staleness::check(session, later).await?;
            }
            let (mut planned, refreshed) = self.plan_again(session, inputs).await?;
            check_drift(session, &planned, inputs).await?;
            match &reviewed {
                Some(reviewed) => check_within(&planned, reviewed)?,
                None => check_steps(&planned, saved, inputs)?,
            }
            let vacancies = preflight::look_for_taken_ids(&mut planned, session).await;
            check_vacancy(&planned)?;
            unmanaged::find(&mut planned, session).await?;
            check_unmanaged(&planned, inputs)
                .map_err(|it| EngineError { message: self.redact(it.message), ..it })?;
            planned.plan.evidence =
                if inputs.unmanaged.is_some() { Evidence::Refreshed } else { Evidence::Touched };
            Ok(PreparedPlan {
                checked: self.check(planned, refreshed, policy),
                vacancies,
                unrecovered: Default::default(),
            })
        };
        unless_stopped(session, prepare).await
    }

    async fn plan_again(
        &self,
        session: Session<'_>,
        inputs: &SavedInputs,
    ) -> Result<(Planned, Refreshed), Stop> {
        let keys: HashSet<_> = inputs.refreshed.iter().collect();
        let refreshed = read(
            session,
            &session.ledger.state(),
            &|it| keys.contains(&it.key),
            Purpose::Drift(session.neighbours),
        )
        .await?;
        let (targets, replace) = (inputs.targets.clone(), inputs.replace.clone());
        let scope = Scope { refresh: false, destroy: inputs.destroy, targets, replace };
        let (planned, mut refreshed) =
            super::drift::plan_refreshed(self, session, &scope, refreshed).await?;
        let mut planned =
            self.compare_remote_assets(session, &scope, planned, &mut refreshed).await?;
        planned.plan.uncompared.retain(|it| it.kind != UncomparedKind::RemoteAsset);
        Ok((planned, refreshed))
    }
}

fn refuse_any(cause: &str, items: &[String]) -> Result<(), EngineError> {
    match items {
        [] => Ok(()),
        _ => Err(SavedPlan::refusal(&format!("{cause}\n{}", bulleted(items)))),
    }
}

/// Whatever is about to be written to must have drifted just as the reviewer saw, or not at all.
async fn check_drift(
    session: Session<'_>,
    planned: &Planned,
    inputs: &SavedInputs,
) -> Result<(), Stop> {
    let writing = planned.operations.iter().filter(|it| it.kind != OperationKind::Record);
    let steps = writing.map(|operation| &planned.plan.steps[operation.step]);
    let touched: HashSet<_> =
        steps.map(|step| step.moved_from.as_ref().unwrap_or(&step.key)).collect();
    let done: HashSet<_> = inputs.refreshed.iter().collect();
    let unread = |record: &crate::state::Record| {
        touched.contains(&record.key) && !done.contains(&record.key)
    };
    let more = read(
        session,
        &session.ledger.state(),
        &unread,
        Purpose::DriftBeforeWrite(session.neighbours),
    )
    .await?
    .drift;
    let drift = [planned.plan.drift.clone(), more].concat();

    let by_key: BTreeMap<_, _> = drift.iter().map(|it| (&it.key, it)).collect();
    let describe = |key: &String| match by_key.get(key) {
        Some(drift) if drift.vanished => format!("{key}: it is gone"),
        Some(drift) => {
            let paths: Vec<_> = drift.changes.iter().map(|it| it.path.to_string()).collect();
            format!("{key}: {}", paths.join(", "))
        }
        None => format!("{key}: its drift was undone"),
    };
    let now = Fingerprints::of_drift(&drift);
    let moved = inputs.drift.differences(&now).into_iter();
    let moved: Vec<_> =
        moved.filter(|key| touched.contains(key) || inputs.steps.has(key)).map(describe).collect();
    let refusal = refuse_any("what it would change was changed outside cairn", &moved);
    Ok(refusal
        .map_err(|it| it.hint("run `cairn plan --refresh --out` again, and review the new plan"))?)
}

fn check_steps(
    planned: &Planned,
    saved: &SavedPlan,
    inputs: &SavedInputs,
) -> Result<(), EngineError> {
    let (reviewed, now) = (&inputs.steps, Fingerprints::of_steps(planned, saved.format_version));
    let describe = |key: &String| match (reviewed.has(key), now.has(key)) {
        (true, true) => format!("{key} would now change in another way"),
        (true, false) => format!("{key} would no longer change"),
        _ => format!("{key} would now change too"),
    };
    let moved: Vec<_> = reviewed.differences(&now).into_iter().map(describe).collect();
    let cause = "something that it rests on, such as a function's result, the subscription or cairn's own version, has changed";
    refuse_any(cause, &moved)
}

/// What recovery finds may make steps needless. It must not add a write or a removal.
fn check_within(planned: &Planned, reviewed: &Planned) -> Result<(), EngineError> {
    let written: HashSet<_> =
        reviewed.operations.iter().filter(|it| it.is_write()).map(|it| &it.key).collect();
    let removed: HashSet<_> =
        reviewed.operations.iter().flat_map(|it| &it.removes).map(|it| &it.id).collect();
    let beyond = planned.operations.iter().filter(|it| {
        (it.is_write() && !written.contains(&it.key))
            || it.removes.iter().any(|it| !removed.contains(&it.id))
    });
    let beyond: Vec<_> = beyond.map(|operation| operation.key.clone()).collect();
    refuse_any(
        "it was saved after an interrupted run, which has left more to do than it shows",
        &beyond,
    )
}

fn check_vacancy(planned: &Planned) -> Result<(), EngineError> {
    let taken = planned.operations.iter().filter(|it| it.obstacles.contains(&Obstacle::IdTaken));
    let taken = taken
        .filter_map(|it| Some(format!("{}: {}", it.key, planned.plan.steps[it.step].id.as_ref()?)));
    refuse_any("what it would create exists already", &taken.collect::<Vec<_>>()).map_err(|it| {
        it.hint("choose another name, or take it over with `cairn import`; then plan again")
    })
}

/// `--delete-unmanaged` is consent for what the reviewer was shown.
fn check_unmanaged(planned: &Planned, inputs: &SavedInputs) -> Result<(), EngineError> {
    let Some(listed) = &inputs.unmanaged else { return Ok(()) };
    let listed: HashSet<_> = listed.iter().map(|id| ResourceId::path(id)).collect();
    let found = planned.plan.steps.iter().flat_map(|step| &step.unmanaged);
    let newcomers: Vec<_> =
        found.filter(|id| !listed.contains(&ResourceId::path(id))).cloned().collect();
    refuse_any("something that it deletes now holds more", &newcomers)
}

impl SavedPlan {
    /// The error for a saved plan that is not applied.
    pub fn refusal(cause: &str) -> EngineError {
        blocked(format!("the saved plan was not applied: {cause}"))
            .hint("run `cairn plan --out` again, and review the new plan")
    }
}
