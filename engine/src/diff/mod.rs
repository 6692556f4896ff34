//! The one diff. A provider describes its properties, and this compares them.

mod align;
mod change;
mod preserve;
mod reconcile;
mod rule;
#[cfg(test)]
mod tests;

pub(crate) use reconcile::{Basis, reconcile};

pub use self::change::{Change, Drift, Neighbours};
pub(crate) use self::preserve::with_preserved;
use self::rule::Rule;
use crate::path::{PropertyPath, Segment};
use crate::schema::{ForceNew, Signature};
use crate::value::{Map, Symbol, Value};

/// What is being compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sides {
    /// Two declarations.
    Inputs,
    /// At least one answer of the cloud, which has many spellings of "not set".
    Answers,
}

#[derive(Default)]
pub(crate) struct Diff {
    pub(crate) changes: Vec<Change>,
    /// Where a secret is sealed.
    pub(crate) uncompared: Vec<PropertyPath>,
}

/// The differences between two sets of inputs of one type.
pub(crate) fn diff(signature: &Signature, old: &Map, new: &Map, sides: Sides) -> Diff {
    if old == new && !new.values().any(is_undecided) {
        return Diff::default();
    }
    let mut walk = Walk::new(sides);
    let rule = Rule::root(signature);
    walk.members(rule, rule.inputs(), old, new);
    walk.found
}

/// The changes from one set of inputs to another, for a provider that sends only what differs.
pub fn between_inputs(signature: &Signature, old: &Map, new: &Map) -> Vec<Change> {
    diff(signature, old, new, Sides::Inputs).changes
}

/// The changes between two sets of inputs of which at least one is the cloud's answer. Blank
/// values, defaults and write-only properties make no difference.
pub fn between_answers(signature: &Signature, old: &Map, new: &Map) -> Vec<Change> {
    diff(signature, old, new, Sides::Answers).changes
}

/// The paths of the strings that cannot be updated and that `test` accepts, with its answer.
pub(crate) fn fixed_strings<T>(
    signature: &Signature,
    inputs: &Map,
    test: &impl Fn(&str) -> Option<T>,
) -> Vec<(PropertyPath, T)> {
    let root = Rule::root(signature);
    let mut found = Vec::new();
    let mut places: Vec<_> = inputs
        .iter()
        .map(|(name, value)| (PropertyPath::of(name), root.member(root.inputs(), name), value))
        .collect();
    while let Some((path, rule, value)) = places.pop() {
        match value.exposed() {
            Value::String(text) if rule.always_forces() => {
                found.extend(test(text).map(|answer| (path, answer)));
            }
            Value::List(items) => places.extend(
                items.iter().enumerate().map(|(at, item)| (path.index(at), rule.element(), item)),
            ),
            Value::Object(members) => places.extend(members.iter().map(|(name, member)| {
                (path.key(name), rule.member(rule.object(value), name), member)
            })),
            _ => {}
        }
    }
    found
}

/// Whether the cloud keeps to itself what is, or would be, at `path` in `inputs`.
pub(crate) fn is_withheld(signature: &Signature, inputs: &Map, path: &PropertyPath) -> bool {
    rule_at(signature, inputs, path).withheld
}

/// Whether `inputs` has at `path` what it would have if the stack left that out.
pub(crate) fn is_default(signature: &Signature, inputs: &Map, path: &PropertyPath) -> bool {
    rule_at(signature, inputs, path).default == path.find(inputs)
}

fn rule_at<'a>(signature: &'a Signature, inputs: &Map, path: &PropertyPath) -> Rule<'a> {
    let root = Rule::root(signature);
    let Some(name) = path.root() else { return root };
    let (mut rule, mut value) = (root.member(root.inputs(), name), inputs.get(name));
    for segment in path.0.iter().skip(1) {
        let Some(around) = value else { break };
        (rule, value) = match segment {
            Segment::Key(name) => (rule.member(rule.object(around), name), around.get(name)),
            Segment::Index(at) => (rule.element(), around.as_list().and_then(|it| it.get(*at))),
            Segment::Any => break,
        };
    }
    rule
}

struct Walk {
    sides: Sides,
    path: PropertyPath,
    found: Diff,
}

impl Walk {
    fn new(sides: Sides) -> Self {
        Self { sides, path: PropertyPath::default(), found: Diff::default() }
    }

    /// Whether two answers say the same.
    fn agree(rule: Rule<'_>, old: Option<&Value>, new: Option<&Value>) -> bool {
        let mut walk = Self::new(Sides::Answers);
        walk.place(rule, old, new);
        walk.found.changes.is_empty()
    }

    fn at(&mut self, segment: Segment, visit: impl FnOnce(&mut Self)) {
        self.path.0.push(segment);
        visit(self);
        self.path.0.pop();
    }

    fn record(&mut self, old: Option<&Value>, new: Option<&Value>, forces_replacement: bool) {
        self.found.changes.push(Change {
            path: self.path.clone(),
            old: old.cloned(),
            new: new.cloned(),
            forces_replacement,
            ..Change::default()
        });
    }

    fn members<'a>(
        &mut self,
        rule: Rule<'a>,
        object: Option<&'a crate::schema::ObjectShape>,
        old: &Map,
        new: &Map,
    ) {
        let start = self.found.changes.len();
        let removed = old.keys().filter(|name| rule.member_of(new, name).is_none());
        for name in new.keys().chain(removed) {
            let (before, after) = (rule.member_of(old, name), new.get(name));
            if before == after && !after.is_some_and(is_undecided) {
                continue;
            }
            let member = rule.member(object, name);
            self.at(Segment::Key(name.clone()), |walk| match (before, after) {
                // An entry with an empty value is still an entry.
                (Some(only), None) | (None, Some(only))
                    if rule.is_map() && *only != Value::Null =>
                {
                    walk.record(before, after, member.presence_forces(only));
                }
                _ => walk.place(member, before, after),
            });
        }
        let depth = self.path.0.len();
        if let Some(changes) = self.found.changes.get_mut(start..) {
            changes.sort_by(|a, b| a.path.0.get(depth).cmp(&b.path.0.get(depth)));
        }
    }

    fn place(&mut self, rule: Rule<'_>, old: Option<&Value>, new: Option<&Value>) {
        if self.sides == Sides::Answers && rule.write_only {
            return;
        }
        match (old.filter(|old| **old != Value::Null), new.filter(|new| **new != Value::Null)) {
            (None, None) => {}
            (Some(old), Some(new)) => self.both(rule, old, new),
            (old @ Some(only), new @ None) | (old @ None, new @ Some(only)) => {
                self.one_side(rule, only, old, new);
            }
        }
    }

    fn one_side(&mut self, rule: Rule<'_>, only: &Value, old: Option<&Value>, new: Option<&Value>) {
        let unset = self.sides == Sides::Answers
            && !rule.is_map()
            && (only.is_blank() || rule.default == Some(only));
        let forces = match rule.force_new {
            ForceNew::Removal => new.is_none(),
            // A switch that is not set is nearly always off, and a guess is no reason to replace.
            ForceNew::Always if *only == Value::Bool(false) && rule.default.is_none() => false,
            _ => rule.presence_forces(only) || rule.transition_forces(old, new),
        };
        match only {
            _ if unset => {}
            // Each entry is named, and so is the member that forces a replacement.
            Value::Object(members)
                if rule.is_map() || (forces && rule.force_new == ForceNew::No) =>
            {
                let none = Map::new();
                let (old, new) = if old.is_some() { (members, &none) } else { (&none, members) };
                self.members(rule, rule.object(only), old, new);
            }
            _ => self.record(old, new, forces),
        }
    }

    fn both(&mut self, rule: Rule<'_>, old: &Value, new: &Value) {
        match (old, new) {
            (Value::Unknown(a), Value::Unknown(b)) if a == b && *a != Symbol::OPAQUE => {}
            (_, Value::Unknown(_)) | (Value::Unknown(_), _) => {
                let hidden = matches!(old, Value::Secret(_)).then(|| Value::secret(new.clone()));
                self.record(
                    Some(old),
                    hidden.as_ref().or(Some(new)),
                    rule.may_force() || rule.transition_forces(Some(old), Some(new)),
                );
            }
            (Value::Sealed(_), _) | (_, Value::Sealed(_)) => {
                self.found.uncompared.push(self.path.clone());
            }
            (Value::Secret(_), _) | (_, Value::Secret(_)) => self.secrets(rule, old, new),
            (Value::String(a), Value::String(b)) if rule.canonical(a) == rule.canonical(b) => {}
            (Value::List(a), Value::List(b)) => self.items(rule, a, b),
            (Value::Object(a), Value::Object(b)) => {
                self.members(rule, rule.object(new).or_else(|| rule.object(old)), a, b);
            }
            _ if old == new => {}
            _ => {
                let is_scalar =
                    |value: &Value| value.as_list().is_none() && value.as_object().is_none();
                let reshaped =
                    [old, new].iter().any(|side| !is_scalar(side) && rule.presence_forces(side));
                self.record(
                    Some(old),
                    Some(new),
                    rule.always_forces()
                        || reshaped
                        || rule.transition_forces(Some(old), Some(new)),
                );
            }
        }
    }

    /// One masked change for all that differs inside a secret: its keys are secret too.
    fn secrets(&mut self, rule: Rule<'_>, old: &Value, new: &Value) {
        let mut inside = Self::new(self.sides);
        inside.both(rule, old.exposed(), new.exposed());
        let Diff { changes, uncompared } = inside.found;
        if !changes.is_empty() {
            let forces = changes.iter().any(|change| change.forces_replacement);
            self.record(
                Some(&Value::secret(old.clone())),
                Some(&Value::secret(new.clone())),
                forces,
            );
        } else if !uncompared.is_empty() {
            self.found.uncompared.push(self.path.clone());
        }
    }

    fn items(&mut self, rule: Rule<'_>, old: &[Value], new: &[Value]) {
        let partners = align::align(rule, old, new);
        let element = rule.element();
        let mut kept = vec![false; old.len()];
        let mut untouched = vec![false; new.len()];
        let mut edits = Self { path: self.path.clone(), ..Self::new(self.sides) };
        for (at, (item, partner)) in new.iter().zip(&partners).enumerate() {
            let Some(from) = *partner else { continue };
            let before = edits.found.changes.len();
            edits.at(Segment::Index(at), |walk| walk.place(element, old.get(from), Some(item)));
            kept[from] = true;
            untouched[at] = edits.found.changes.len() == before;
        }
        let unchanged = untouched.iter().filter(|same| **same).count();
        let lone = |items: &[Value], stays: &[bool], at: usize, item: &Value| {
            let near =
                |at: Option<usize>| items.get(at.filter(|at| stays.get(*at) == Some(&true))?);
            let (before, after) = (near(at.checked_sub(1)).cloned(), near(Some(at + 1)).cloned());
            Change {
                path: self.path.index(at),
                forces_replacement: element.presence_forces(item),
                neighbours: Some(Box::new(Neighbours { before, after, unchanged })),
                ..Change::default()
            }
        };
        let removed = old.iter().enumerate().filter(|(at, _)| !kept[*at]);
        let added = new.iter().enumerate().filter(|(at, _)| partners[*at].is_none());
        let mut changes: Vec<_> = removed
            .map(|(at, item)| Change { old: Some(item.clone()), ..lone(old, &kept, at, item) })
            .chain(added.map(|(at, item)| Change {
                new: Some(item.clone()),
                ..lone(new, &untouched, at, item)
            }))
            .chain(edits.found.changes)
            .collect();
        let depth = self.path.0.len();
        changes.sort_by(|a, b| a.path.0.get(depth).cmp(&b.path.0.get(depth)));
        self.found.changes.append(&mut changes);
        self.found.uncompared.append(&mut edits.found.uncompared);
    }
}

/// Whether a value may differ even from one that looks the same.
fn is_undecided(value: &Value) -> bool {
    value.any(&mut |part| matches!(part, Value::Unknown(Symbol::OPAQUE) | Value::Sealed(_)))
}
