//! Edits a stack so that it declares what the cloud has now.
//!
//! The plan after a refresh says what an apply would undo. Each such change is made in the files
//! instead, and is kept only if the stack then plans that much less, and nothing new.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Deployment, expansion};
use crate::diagnostic::Diagnostic;
use crate::diff::Change;
use crate::edit::{Document, Fragment, InputEdit, Obstacle};
use crate::files::{Files, Hidden, Reader};
use crate::path::{PropertyPath, Segment};
use crate::plan::{Op, Plan, PlanOptions, Step};
use crate::provider::Environment;
use crate::refresh::Refreshed;
use crate::state::State;
use crate::value::Value;

/// The edits that keep some drift.
#[derive(Default)]
pub struct WriteBack {
    /// The files that change, not yet saved.
    pub documents: Vec<Document>,
    /// What changes in them.
    pub written: Vec<Written>,
    /// The drift that an apply would still undo.
    pub left: Vec<Left>,
}

/// One edit. It is shown in place of the file's lines, which may have a secret on them.
pub struct Written {
    /// The resource's key.
    pub key: String,
    /// The file.
    pub file: PathBuf,
    /// From what the stack said to what it says now.
    pub change: Change,
}

/// Drift that was not written.
pub struct Left {
    /// The resource's key in state.
    pub key: String,
    /// The input, if it is about one.
    pub path: Option<PropertyPath>,
    /// Why.
    pub reason: &'static str,
}

const SHARED: &str = "its value is shared with something else";

type Documents = BTreeMap<PathBuf, Document>;

/// One change to make in the files.
#[derive(Clone, Copy)]
struct Task<'a> {
    step: &'a Step,
    change: &'a Change,
}

/// What a plan does, in terms that the place of an item in its list does not change.
type Effects = HashSet<(String, String)>;

fn recorded_key(step: &Step) -> String {
    step.moved_from.as_ref().unwrap_or(&step.key).clone()
}

fn effect(change: &Change) -> String {
    let keys: Vec<_> = change.path.0.iter().filter(|it| matches!(it, Segment::Key(_))).collect();
    format!("{keys:?} {:?} {:?}", change.old, change.new)
}

fn effects(plan: &Plan) -> Effects {
    let of_step = |step: &Step| {
        let changes = step.changes.iter().chain(&step.options).map(effect);
        // An edit may turn a replacement into an update, and never the other way round.
        let op = (step.op != Op::Update).then(|| step.op.name().to_owned());
        changes.chain(op).map(|it| (step.key.clone(), it)).collect::<Vec<_>>()
    };
    plan.steps.iter().flat_map(of_step).collect()
}

impl Deployment {
    /// The edits that keep what `refreshed` found in `state`. The error is that of a stack which
    /// cannot be planned.
    pub async fn write_back(
        &self,
        state: &State,
        refreshed: &Refreshed,
        environment: &Environment,
    ) -> Result<WriteBack, Vec<Diagnostic>> {
        let pending = self.plan_against(state, environment, &PlanOptions::default()).await?;
        let mut now = state.clone();
        refreshed.edits.iter().for_each(|edit| now.apply(edit.clone()));
        let plan = self
            .plan_against(
                &now,
                environment,
                &PlanOptions { drift: refreshed.drift.clone(), ..PlanOptions::default() },
            )
            .await?;
        let (mut written, mut left) = (Vec::new(), Vec::new());
        let tasks = tasks(&plan, &pending, &mut left);

        // All at once is one more plan. Only if that fails are the culprits looked for.
        let (mut documents, before) = (Documents::new(), effects(&plan));
        let mut batches = vec![&tasks[..]];
        while let Some(batch) = batches.pop().filter(|it| !it.is_empty()) {
            let mut trial = documents.clone();
            let (mut made, mut files, mut refused) = (Vec::new(), Vec::new(), Vec::new());
            for task in batch {
                match self.edit(*task, &mut trial) {
                    Ok(file) => {
                        made.push(*task);
                        files.push(file);
                    }
                    Err(reason) => refused.push(task.left(reason)),
                }
            }
            if made.is_empty() || self.does_only(&made, &trial, &before, (&now, environment)).await
            {
                left.extend(refused);
                written.extend(made.iter().zip(files).map(|(task, file)| task.written(file)));
                documents = trial;
            } else if let [task] = batch {
                left.push(task.left(SHARED));
            } else {
                let (first, second) = batch.split_at(batch.len() / 2);
                batches.extend([second, first]);
            }
        }
        Ok(WriteBack { documents: documents.into_values().collect(), written, left })
    }

    fn edit(
        &self,
        Task { step, change }: Task<'_>,
        documents: &mut Documents,
    ) -> Result<PathBuf, &'static str> {
        const INTRICATE: &str = "its text cannot be edited safely";
        if change
            .old
            .iter()
            .chain(&change.new)
            .any(|it| it.has_secret() || it.any(&mut |it| matches!(it, Value::Asset(_))))
        {
            return Err("it is a secret, or a file's content");
        } else if step.key.contains(['[', '/'])
            && self.stack.nodes.iter().any(|it| it.key == step.key && it.is_expanded)
        {
            return Err("a loop or a component declares it");
        }
        let open = |path: &Path| match documents.get(path) {
            Some(document) => Ok((path.to_owned(), document.clone())),
            None => Document::open(&self.stack.files.root().join(path))
                .map(|it| (path.to_owned(), it))
                .map_err(|_| INTRICATE),
        };
        let edit = match (&change.old, &change.new, change.path.0.last()) {
            (None, ..) => InputEdit::Remove,
            (Some(item), None, Some(Segment::Index(_))) => InputEdit::Insert(item.clone()),
            (Some(value), ..) => InputEdit::Set(value.clone()),
        };
        let (mut path, mut document) = open(step.source.as_ref().ok_or(INTRICATE)?.0.as_ref())?;
        match (document.edit_input(&step.key, &change.path.0, &edit), &change.old) {
            (Ok(()), _) => {}
            (Err(Obstacle::Reference(name)), Some(value))
                if self.stack.config_value(&name).is_some() =>
            {
                (path, document) = open(&self.stack.config_file)?;
                let value = value.as_str().map_or_else(
                    || Fragment::Data(value.clone()),
                    |it| Fragment::Expression(it.to_owned()),
                );
                document.set(&self.stack.project, &name, value).map_err(|_| INTRICATE)?;
            }
            (Err(Obstacle::Shared), _) => return Err(SHARED),
            (Err(Obstacle::Reference(_) | Obstacle::Computed), _) => {
                return Err("its value is computed");
            }
            (Err(Obstacle::Intricate), _) => return Err(INTRICATE),
        }
        documents.insert(path.clone(), document);
        Ok(path)
    }

    /// Whether the stack, with these documents, plans none of `made` and nothing that it did not before.
    async fn does_only(
        &self,
        made: &[Task<'_>],
        documents: &Documents,
        before: &Effects,
        (state, environment): (&State, &Environment),
    ) -> bool {
        let texts =
            documents.iter().map(|(path, it)| (path.clone(), it.text().to_owned())).collect();
        let files = Arc::new(Edited { texts, others: Arc::clone(&self.stack.files) });
        let stack = expansion::load(&self.options, files, &self.packages);
        let edited = Self {
            stack,
            options: self.options.clone(),
            packages: self.packages.clone(),
            recorder: None,
        };
        let Ok(plan) = edited.plan_against(state, environment, &PlanOptions::default()).await
        else {
            return false;
        };
        let after = effects(&plan);
        after.is_subset(before)
            && made.iter().all(|it| !after.contains(&(it.step.key.clone(), effect(it.change))))
    }
}

impl Task<'_> {
    fn written(self, file: PathBuf) -> Written {
        let Change { path, old, new, hidden, .. } = self.change.clone();
        Written {
            key: self.step.key.clone(),
            file,
            change: Change { path, old: new, new: old, hidden, ..Change::default() },
        }
    }

    fn left(self, reason: &'static str) -> Left {
        Left { key: recorded_key(self.step), path: Some(self.change.path.clone()), reason }
    }
}

/// The changes of `plan` that undo drift, in an order in which their paths stay true. `pending` is
/// the plan without the drift, whose changes are the user's own.
fn tasks<'a>(plan: &'a Plan, pending: &Plan, left: &mut Vec<Left>) -> Vec<Task<'a>> {
    let steps: HashMap<_, _> = plan.steps.iter().map(|it| (recorded_key(it), it)).collect();
    let edited: HashMap<_, _> =
        pending.steps.iter().map(|it| (recorded_key(it), &it.changes)).collect();
    let touches = |changes: &[Change], path: &PropertyPath| {
        changes.iter().any(|it| it.path.before_index().overlaps(&path.before_index()))
    };
    let mut tasks = Vec::new();
    for (drift, step) in plan.drift.iter().filter_map(|it| Some((it, *steps.get(&it.key)?))) {
        if drift.vanished {
            left.push(Left {
                key: drift.key.clone(),
                path: None,
                reason: "it is gone; remove its declaration to keep it so",
            });
            continue;
        }
        let mut own = Vec::new();
        for task in step
            .changes
            .iter()
            .filter(|it| touches(&drift.changes, &it.path))
            .map(|change| Task { step, change })
        {
            match edited.get(&drift.key).is_some_and(|it| touches(it, &task.change.path)) {
                true => {
                    left.push(task.left("the stack has a change there that is not applied yet"))
                }
                false => own.push(task),
            }
        }
        // An index is of the stack's list, so its items go last, from the end. What comes then has its place in the cloud's.
        own.sort_by_key(|Task { change, .. }| {
            match (change.path.0.last(), &change.old, &change.new) {
                (Some(Segment::Index(at)), None, _) => {
                    (1, usize::MAX - change.path.0.len(), 0, usize::MAX - at)
                }
                (Some(Segment::Index(at)), _, None) => {
                    (1, usize::MAX - change.path.0.len(), 1, *at)
                }
                _ => (0, 0, 0, 0),
            }
        });
        tasks.extend(own);
    }
    tasks
}

/// A stack's files, with some as they are about to be.
struct Edited {
    texts: HashMap<PathBuf, String>,
    others: Arc<dyn Files>,
}

impl Files for Edited {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.texts
            .get(path)
            .map_or_else(|| self.others.read(path), |text| Ok(text.clone().into_bytes()))
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.others.open(path)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.others.walk(folder, hidden)
    }

    fn root(&self) -> &Path {
        self.others.root()
    }
}
