//! Carries out a prepared plan, and records what follows from it beside the steps' own results.

use super::{CheckedPlan, Deployment, PreparedPlan, Session};
use crate::error::EngineError;
use crate::execute::{self, Report, Turn};
use crate::findings;
use crate::plan::{Evidence, OperationKind};
use crate::privacy::{self, PrivateReads};
use crate::state::{Edit, Ledger, PrivatePlaces};

impl Deployment {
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
        if self.stack.file_reads.encrypts_any() && !prepared.checked.planned.work.options.destroy {
            session.ledger.require_key().map_err(|mut error| {
                error.message += " (a file that the stack reads is ignored by git or outside the repository, or that cannot be told: git is missing, or the path is not known yet)";
                error
            })?;
        }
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
}

impl PreparedPlan {
    /// Fails if it would be refused before its first write.
    pub fn admit(&self, ledger: &Ledger) -> Result<(), EngineError> {
        findings::refuse_blocked(&self.checked.findings)?;
        execute::require_key(&self.checked.planned, ledger)
    }
}
