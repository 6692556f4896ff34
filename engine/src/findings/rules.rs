//! Each rule, as a function of one operation.

use std::collections::HashSet;

use super::obstacles::obstacle;
use super::{Finding, Policy, Rule, Severity, shell_word};
use crate::plan::{Obstacle, Op, Operation, OperationKind, Planned, Reason, RemovalKind, Step};
use crate::schema::Existence;
use crate::stack::{Options, Stack};
use crate::state::{Move, Origin, Record};

const NAME_IS_KEPT: &str = "the replacement needs a name, its own or that of a part such as a disk, which stays taken after the delete; give it another name, or delete and purge the old one by hand and pass --refresh";

pub(super) struct Checker<'a> {
    planned: &'a Planned,
    stack: &'a Stack,
    policy: &'a Policy,
    /// The keys of the resources whose data may be lost.
    consented: HashSet<&'a str>,
    /// The keys that `--replace` names.
    named: HashSet<&'a String>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(planned: &'a Planned, stack: &'a Stack, policy: &'a Policy) -> Self {
        let mut checker = Self {
            planned,
            stack,
            policy,
            consented: HashSet::new(),
            named: policy.replace.iter().collect(),
        };
        for operation in planned.operations.iter().filter(|it| it.loses_data) {
            let node = operation.node.or(operation.key_holder.map(|it| it.node));
            let declaration = node.and_then(|node| stack.declaration(node));
            let is_unprotected = declaration.is_some_and(|it| it.options.protect == Some(false));
            if (is_unprotected && !follows_drift(planned, operation))
                || checker.named.contains(&operation.key)
            {
                // The data in an account is the data in its containers.
                let inside = operation.removes.iter().filter_map(|removal| match &removal.kind {
                    RemovalKind::Managed(key) => Some(key.as_str()),
                    _ => None,
                });
                checker.consented.extend(inside.chain([operation.key.as_str()]));
            }
        }
        checker
    }

    pub(super) fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for operation in &self.planned.operations {
            let step = &self.planned.plan.steps[operation.step];
            let mut add = |rule, severity, message| {
                let finding = Finding {
                    rule,
                    severity,
                    key: step.key.clone(),
                    step: operation.step,
                    message,
                };
                // Both halves of a replacement may break a rule in the same way.
                let mut own =
                    findings.iter().rev().take_while(|it: &&Finding| it.step == operation.step);
                if rule == Rule::Unmanaged || !own.any(|it| *it == finding) {
                    findings.push(finding);
                }
            };
            if self.stack.is_blank && !self.planned.work.options.destroy && step.op == Op::Delete {
                add(Rule::EmptyFile, Severity::Deny, "the stack file is empty".to_owned());
            }
            self.denied(operation, step)
                .into_iter()
                .for_each(|it| add(Rule::Denied, Severity::Deny, it));
            let moved_away = self.moved_away(step);
            // That its ID is taken follows, and an import is not the way on.
            let is_told = |it: &&Obstacle| match it {
                Obstacle::IdTaken => moved_away.is_none(),
                Obstacle::MayBeRefused => !self.named.contains(&step.key),
                _ => true,
            };
            let obstacles: Vec<_> = operation.obstacles.iter().filter(is_told).collect();
            let blocks = [
                (Rule::MovedAway, moved_away),
                (Rule::ForeignState, self.foreign_state(operation)),
                (Rule::Protected, self.protected(operation, step)),
                (Rule::Imported, self.imported(operation, step)),
                (Rule::Kept, kept(operation)),
                (Rule::IdTaken, retained_id(operation, step)),
            ];
            let blocks = blocks.into_iter().filter_map(|(rule, message)| Some((rule, message?)));
            blocks.for_each(|(rule, message)| add(rule, Severity::Block, message));
            for found in obstacles {
                let (rule, message) = obstacle(found, step);
                let is_deferred = matches!(found, Obstacle::DriftedIfReplaced(_));
                add(rule, if is_deferred { Severity::Deferred } else { Severity::Block }, message);
            }
            if operation.keeps_needed_name {
                let severity = if operation.certain { Severity::Block } else { Severity::Deferred };
                add(Rule::IdTaken, severity, NAME_IS_KEPT.to_owned());
            }
            self.doubtful_rename(operation)
                .into_iter()
                .for_each(|it| add(Rule::DataLoss, Severity::Block, it));
            if let Some((severity, message)) = self.data_loss(operation, step) {
                add(Rule::DataLoss, severity, message);
            }
            for removal in operation
                .removed(|it| *it == RemovalKind::Unmanaged)
                .filter(|_| !self.policy.delete_unmanaged)
            {
                let name =
                    removal.name.clone().unwrap_or_else(|| format!("a child of `{}`", step.key));
                match self.severity(operation) {
                    Severity::Deferred if operation.kind == OperationKind::Delete => {
                        let message =
                            format!("that deletes {name}, which takes --delete-unmanaged");
                        add(Rule::Unmanaged, Severity::Deferred, message);
                    }
                    _ => add(Rule::Unmanaged, Severity::Block, name),
                }
            }
        }
        findings
    }

    fn severity(&self, operation: &Operation) -> Severity {
        if self.planned.is_unlikely(operation) { Severity::Deferred } else { Severity::Block }
    }

    fn options(&self, operation: &Operation) -> Option<&'a Options> {
        let successor = operation.key_holder.filter(|it| it.is_successor).map(|it| it.node);
        Some(&self.stack.declaration(operation.node.or(successor)?)?.options)
    }

    /// An update that deletes a child or a file is a delete too, and so is any step that deletes
    /// what the stack will not make again.
    fn denied(&self, operation: &Operation, step: &Step) -> Option<String> {
        let has_files = operation.resource_type.schema().entries_are_files;
        let is_lost = |kind: &RemovalKind| match kind {
            RemovalKind::Unmanaged => true,
            RemovalKind::Child => operation.is_write(),
            RemovalKind::Entry => operation.is_write() && has_files,
            _ => false,
        };
        let is_handed_on = matches!(step.reason, Some(Reason::PassedTo(_)));
        if self.policy.deny.contains(&step.op) && !is_handed_on {
            Some(format!("{} {}", step.op.name(), step.key))
        } else if self.policy.deny.contains(&Op::Delete)
            && operation.removes.iter().any(|it| is_lost(&it.kind))
        {
            let names = step.removes.iter().chain(&step.unmanaged).map(|id| crate::id::name(id));
            let files = step.removes_entries.len();
            let files = (has_files && files > 0).then(|| format!("{files} of its files"));
            let lost: Vec<_> = names.chain(files.as_deref()).collect();
            Some(format!("{} {}, which deletes {}", step.op.name(), step.key, lost.join(", ")))
        } else {
            None
        }
    }

    /// A project may be renamed and go on as before. Another instance has other values, so even
    /// its updates are not meant for these resources.
    fn foreign_state(&self, operation: &Operation) -> Option<String> {
        let owner = self.planned.work.state.owner.as_ref()?;
        let Stack { project, instance, .. } = self.stack;
        let is_other_instance = owner.stack != *instance;
        let is_harmful = match operation.kind {
            OperationKind::Delete | OperationKind::Forget => {
                is_other_instance || owner.project != *project
            }
            OperationKind::Update => is_other_instance,
            OperationKind::Create | OperationKind::Record => false,
        };
        is_harmful.then(|| {
            format!(
                "this state belongs to {}/{}, not to {project}/{instance}; give each instance a \
                 state of its own or, if it was renamed, run `cairn state claim`",
                owner.project, owner.stack
            )
        })
    }

    fn protected(&self, operation: &Operation, step: &Step) -> Option<String> {
        let record = operation.record.as_ref().filter(|_| operation.drops_record())?;
        let is_protected_in_file =
            self.options(operation).is_some_and(|it| it.protect == Some(true));
        let forget = || format!("cairn state rm {}", shell_word(&record.key));
        match (step.op, &step.reason) {
            (Op::Replace, _) if is_protected_in_file => {
                Some("it is protected; set `protect: false` to let it be replaced".to_owned())
            }
            // The new declaration is of another resource, so it cannot lift this one's protection.
            (Op::Replace, _) if record.protect && record.token != step.token => Some(format!(
                "the {} under this key is protected; apply it with `protect: false` first, or keep \
                 it and forget it with `{}`",
                record.token,
                forget()
            )),
            (Op::Replace | Op::Forget, _) => None,
            _ if is_protected_in_file && operation.key_holder.is_some() && !step.retained => Some(
                "its key is protected; set `protect: false` to let this earlier resource go, or `retainOnDelete: true` to keep it".to_owned(),
            ),
            _ if record.protect || (is_protected_in_file && self.planned.work.options.destroy) => {
                Some(format!(
                    "it is protected; apply its declaration with `protect: false` first, or keep the \
                 resource and forget it with `{}`",
                    forget()
                ))
            }
            _ => None,
        }
    }

    fn moved_away(&self, step: &Step) -> Option<String> {
        let Move::To(project) = self.planned.work.state.moves.get(&step.key)? else { return None };
        (matches!(step.op, Op::Create | Op::Import) && !self.named.contains(&step.key)).then(|| {
            format!(
                "its record was moved to the project `{project}`; move this declaration there too \
                 or, to make a new one here, pass `--replace {}`",
                shell_word(&step.key)
            )
        })
    }

    /// How a record came by inputs that no apply has seen declared.
    fn arrival(&self, record: &Record) -> String {
        match self.planned.work.state.moves.get(&record.key) {
            Some(Move::From(project)) => format!("it was moved here from the project `{project}`"),
            Some(Move::To(project)) => format!("its move to the project `{project}` was cut short"),
            None => "it was imported".to_owned(),
        }
    }

    fn imported(&self, operation: &Operation, step: &Step) -> Option<String> {
        let record = operation.record.as_ref().filter(|_| operation.drops_record())?;
        let schema = operation.resource_type.schema();
        if step.op == Op::Replace {
            let option = self.options(operation)?.import.as_deref();
            if option.is_some_and(|imported| schema.is_same_id(imported, &record.id)) {
                return Some(
                    "a resource is not replaced while its `import` option stands; make the \
                     declaration match it, or remove the option once it is imported"
                        .to_owned(),
                );
            }
            let is_mismatch = record.origin == Origin::Imported && operation.certain;
            return (is_mismatch && !self.named.contains(&operation.key)).then(|| {
                format!(
                    "{}, and no apply has yet found it as declared; make the \
                     declaration match it, or pass `--replace {}`",
                    self.arrival(record),
                    shell_word(&operation.key)
                )
            });
        }
        let is_deleted =
            operation.kind == OperationKind::Delete && !self.planned.work.options.destroy;
        (is_deleted && record.origin == Origin::Imported).then(|| {
            let (arrival, key) = (self.arrival(record), shell_word(&record.key));
            match self.planned.work.state.moves.get(&record.key) {
                Some(Move::To(_)) => format!("{arrival}; run the same `state move` again"),
                _ => format!(
                    "{arrival}, and the stack does not declare it yet; add its declaration, or \
                     forget it with `cairn state rm {key}`"
                ),
            }
        })
    }

    fn doubtful_rename(&self, operation: &Operation) -> Option<String> {
        let (new, record) = (operation.maybe_renamed_to.as_ref()?, operation.record.as_ref()?);
        let alias = serde_json::Value::from(record.name.as_str());
        (!self.named.contains(new) && !self.named.contains(&operation.key)).then(|| {
            let in_loop = if new.contains('[') { ", with the name chosen by `each.key`" } else { "" };
            format!(
                "if it was renamed to `{new}`, give that the option `aliases: [{{name: {alias}}}]`{in_loop}; \
                 if it is to be lost with all that it holds, pass `--replace {}`",
                shell_word(new)
            )
        })
    }

    /// Removing a block is consent to lose its data. Editing a value is not.
    fn data_loss(&self, operation: &Operation, step: &Step) -> Option<(Severity, String)> {
        let has_served = operation.record.as_ref()?.status == crate::state::Status::Ready;
        let is_displaced =
            operation.key_holder.is_some() && step.reason == Some(Reason::Undeclared);
        let is_edit = step.op == Op::Replace
            || is_displaced
            || (step.reason == Some(Reason::Reverted) && has_served);
        if !operation.loses_data || !is_edit || self.consented.contains(operation.key.as_str()) {
            return None;
        }

        if is_displaced {
            let message = "its key now stands for another resource, so this edit deletes its data; if that is meant, give the key `protect: false`, or first apply the removal of its block by itself";
            return Some((Severity::Block, message.to_owned()));
        }
        if follows_drift(self.planned, operation) {
            let message = format!(
                "a change outside cairn would replace it, which deletes its data; put that change in the stack or under `ignoreChanges`, or pass `--replace {}`",
                shell_word(&operation.key)
            );
            return Some((self.severity(operation), message));
        }
        let message = format!(
            "replacing it deletes its data; if that is meant, pass `--replace {}` or give it `protect: false`",
            shell_word(&operation.key)
        );
        Some((self.severity(operation), message))
    }
}

/// Whether a replacement is forced only where the resource has drifted.
fn follows_drift(planned: &Planned, operation: &Operation) -> bool {
    let Some(drift) = planned.plan.drift.iter().find(|it| it.key == operation.key) else {
        return false;
    };
    let changes = planned.plan.steps[operation.step].changes.iter();
    let mut forcing = changes.filter(|it| it.forces_replacement).peekable();
    forcing.peek().is_some()
        && forcing.all(|change| drift.changes.iter().any(|it| it.path.overlaps(&change.path)))
}

fn kept(operation: &Operation) -> Option<String> {
    let child = operation.removes.iter().find_map(|removal| match &removal.kind {
        RemovalKind::Kept(key) => Some(key),
        _ => None,
    })?;
    if operation.is_write() {
        return Some(format!(
            "it deletes whatever else is in its scope, such as `{child}`, which is to stay; give it \
             a scope of its own, or an incremental mode"
        ));
    }
    Some(format!(
        "deleting it would delete `{child}`, which is to stay; remove or move `{child}` too, or keep \
         this resource with `retainOnDelete` or `cairn state rm {}`",
        shell_word(&operation.key)
    ))
}

fn retained_id(operation: &Operation, step: &Step) -> Option<String> {
    let is_in_the_way = operation.kind == OperationKind::Forget
        && step.op == Op::Replace
        && step.old_id.is_none()
        && operation.resource_type.schema().existence == Existence::Created;
    is_in_the_way.then(|| {
        "`retainOnDelete` keeps the old resource, which holds the ID that the new one needs; give \
         the new one another name, or apply the removal of `retainOnDelete` by itself first"
            .to_owned()
    })
}
