//! From a draft to a checked plan: its findings, what blocks it, and what it may not show.

use super::saved_plan::Fingerprints;
use super::{CheckedPlan, Deployment, Draft, Preflight, PreparedPlan, hiding};
use crate::findings::{self, Policy};
use crate::plan::{self, Planned};
use crate::privacy::{self, PrivateReads};
use crate::refresh::Refreshed;
use crate::review;
use crate::stack::Stack;

impl Deployment {
    /// Checks a draft. `base` is the revision that it was compared with, whose rules hold.
    pub fn check_draft(&self, draft: Draft, base: Option<&Self>, policy: &Policy) -> CheckedPlan {
        self.check_against(base.map(|it| &it.stack), draft.planned, draft.refreshed, policy)
    }

    /// Checks a draft that is to be applied.
    pub fn check_to_apply(&self, draft: Draft<Preflight>, policy: &Policy) -> PreparedPlan {
        let Draft { planned, refreshed, preflight: Preflight { vacancies, unrecovered } } = draft;
        PreparedPlan { checked: self.check(planned, refreshed, policy), vacancies, unrecovered }
    }

    pub(super) fn check(
        &self,
        planned: Planned,
        refreshed: Refreshed,
        policy: &Policy,
    ) -> CheckedPlan {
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
