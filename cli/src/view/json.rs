//! The plan for programs. Members may be added to this format, and never changed or removed.

use cairn_engine::diff;
use cairn_engine::plan::UncomparedKind;
use cairn_engine::plan::{self, Evidence, Op};
use cairn_engine::provider::Note;
use cairn_engine::value::Value;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::Review;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Document<'a> {
    format_version: u32,
    project: &'a str,
    stack: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    directory: Option<&'a str>,
    sandbox: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    digest: Option<&'a str>,
    refreshed: bool,
    summary: Summary,
    findings: Vec<Finding<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unchecked: &'a [String],
    steps: Vec<Step<'a>>,
    outputs: Vec<Change>,
    drift: Vec<Drift<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unmanaged: Option<Vec<Json>>,
    uncompared: Vec<Uncompared<'a>>,
    warnings: Vec<Warning<'a>>,
}

#[derive(Serialize)]
struct Summary {
    create: usize,
    update: usize,
    replace: usize,
    delete: usize,
    import: usize,
    r#move: usize,
    #[serde(skip_serializing_if = "is_zero")]
    forget: usize,
    same: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Step<'a> {
    key: &'a str,
    r#type: &'a str,
    op: &'static str,
    delete_first: bool,
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_from: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caused_by: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked: Option<&'a str>,
    #[serde(skip_serializing_if = "is_false")]
    conditional: bool,
    #[serde(skip_serializing_if = "is_false")]
    retained: bool,
    #[serde(skip_serializing_if = "is_false")]
    loses_data: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    takes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unmanaged: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    removes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    removes_entries: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Remark<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Source<'a>>,
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    inputs: serde_json::Map<String, Json>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    path: String,
    old: Option<Json>,
    new: Option<Json>,
    forces_replacement: bool,
    #[serde(skip_serializing_if = "is_false")]
    hidden: bool,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: &'static str,
    key: &'a str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Source<'a>>,
    /// The waiver's reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    waived: Option<&'a str>,
}

#[derive(Serialize)]
struct Remark<'a> {
    level: &'static str,
    message: &'a str,
}

#[derive(Serialize)]
struct Source<'a> {
    file: &'a str,
    line: usize,
}

#[derive(Serialize)]
struct Drift<'a> {
    key: &'a str,
    r#type: &'a str,
    id: &'a str,
    vanished: bool,
    #[serde(rename = "changedBy", skip_serializing_if = "Option::is_none")]
    changed_by: Option<&'a str>,
    #[serde(rename = "changedAt", skip_serializing_if = "Option::is_none")]
    changed_at: Option<jiff::Timestamp>,
    changes: Vec<Change>,
}

#[derive(Serialize)]
struct Uncompared<'a> {
    key: &'a str,
    path: String,
    kind: &'static str,
}

#[derive(Serialize)]
struct Warning<'a> {
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<Source<'a>>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// The whole plan, with secrets masked.
pub(crate) fn document<'a>(review: &Review<'a>) -> Document<'a> {
    let plan = review.plan;
    let uncompared = plan.uncompared.iter();
    let warnings = review.warnings.iter().map(|&(message, source)| Warning {
        message,
        source: source.map(|(file, line)| Source { file, line }),
    });
    let findings = plan.findings.iter().map(|it| Finding {
        rule: &it.rule,
        severity: it.severity.name(),
        key: &it.key,
        message: &it.message,
        source: plan
            .steps
            .get(it.step)
            .and_then(|it| it.source.as_ref())
            .map(|(file, line)| Source { file, line: *line }),
        waived: it.waived.as_deref(),
    });
    Document {
        findings: findings.collect(),
        unmanaged: plan.strays.as_ref().map(|all| all.iter().map(stray).collect()),
        unchecked: &plan.unchecked,
        format_version: FORMAT_VERSION,
        project: review.project,
        stack: review.instance,
        directory: review.directory,
        sandbox: review.sandbox,
        base: review.base,
        digest: review.digest,
        refreshed: plan.evidence == Evidence::Refreshed,
        summary: Summary {
            create: plan.count(Op::Create),
            update: plan.count(Op::Update),
            replace: plan.count(Op::Replace),
            delete: plan.count(Op::Delete),
            import: plan.count(Op::Import),
            r#move: plan.count(Op::Move),
            forget: plan.count(Op::Forget),
            same: plan.same,
        },
        steps: plan.steps.iter().map(step).collect(),
        outputs: changes(&plan.outputs),
        drift: plan.drift.iter().map(drift).collect(),
        uncompared: uncompared
            .map(|it| Uncompared {
                key: &it.key,
                path: it.path.to_string(),
                kind: match it.kind {
                    UncomparedKind::Secret => "secret",
                    UncomparedKind::RemoteAsset => "remoteAsset",
                    UncomparedKind::IgnoredFile => "ignoredFile",
                    UncomparedKind::Instances => "instances",
                },
            })
            .collect(),
        warnings: warnings.collect(),
    }
}

/// What one run changed in state.
pub(crate) fn difference(plan: &plan::Plan) -> Json {
    json!({"steps": plan.steps.iter().map(step).collect::<Vec<_>>(), "outputs": changes(&plan.outputs)})
}

fn step(step: &plan::Step) -> Step<'_> {
    let notes = step.notes.iter().map(|note| match note {
        Note::Info(message) => Remark { level: "info", message },
        Note::Warning(message) => Remark { level: "warning", message },
    });
    Step {
        key: &step.key,
        r#type: &step.token,
        op: step.op.name(),
        delete_first: step.delete_first,
        id: step.id.as_deref(),
        old_id: step.old_id.as_deref(),
        moved_from: step.moved_from.as_deref(),
        caused_by: step.caused_by.as_deref(),
        reason: step.reason.as_ref().map(ToString::to_string),
        blocked: step.blocked.as_deref(),
        conditional: step.conditional,
        retained: step.retained,
        loses_data: step.loses_data,
        takes: &step.takes,
        unmanaged: &step.unmanaged,
        removes: &step.removes,
        removes_entries: &step.removes_entries,
        notes: notes.collect(),
        source: step.source.as_ref().map(|(file, line)| Source { file, line: *line }),
        inputs: step
            .adopted
            .iter()
            .filter_map(|it| Some((it.path.root()?.to_owned(), it.new.as_ref()?.to_masked_json())))
            .collect(),
        changes: changes(step.changes.iter().chain(&step.options)),
    }
}

fn stray(stray: &plan::Stray) -> Json {
    let remarks = stray
        .remarks
        .iter()
        .map(|it| json!({"rule": it.rule, "severity": it.severity.name(), "message": it.message}));
    json!({"id": stray.id, "type": stray.token, "findings": remarks.collect::<Vec<_>>()})
}

fn drift(drift: &diff::Drift) -> Drift<'_> {
    let diff::Drift { key, token, id, vanished, .. } = drift;
    Drift {
        key,
        r#type: token,
        id,
        vanished: *vanished,
        changed_by: drift.changed_by.as_deref(),
        changed_at: drift.changed_at,
        changes: changes(&drift.changes),
    }
}

fn changes<'a>(changes: impl IntoIterator<Item = &'a diff::Change>) -> Vec<Change> {
    let one = |change: &diff::Change| {
        let shown = |value: &Option<Value>| {
            value.as_ref().filter(|_| !change.hidden).map(Value::to_masked_json)
        };
        Change {
            path: change.path.to_string(),
            old: shown(&change.old),
            new: shown(&change.new),
            forces_replacement: change.forces_replacement,
            hidden: change.hidden,
        }
    };
    changes.into_iter().map(one).collect()
}
