//! Tells a wrong key from one that may be absent. In Pulumi's language a key that an object lacks
//! gives null, and a null input is left out, so a slip would drop that input unseen.

use super::{Fault, fault};
use crate::diagnostic::{Diagnostic, closest, near_miss};
use crate::path::{PropertyPath, Segment};
use crate::stack::{ExprKind, NodeId, NodeKind, Place, Reference, Stack};
use crate::value::Value;
use crate::value::scalar::reading_of;

/// How many keys are compared, so that many absent keys of a large map stay linear.
const MOST_COMPARED: usize = 4096;

/// How many variables lie between a reference and the schema that is asked.
const HOPS: usize = 8;

/// One step of a reference's path.
pub(super) struct Lookup<'a> {
    pub(super) reference: &'a Reference,
    pub(super) depth: usize,
    /// The node whose outputs the step is in, and how many steps led to that.
    pub(super) owner: (NodeId, usize),
    /// The way has led through a secret.
    pub(super) secret: bool,
    pub(super) stack: &'a Stack,
}

/// Where the value at a path comes from.
enum Source<'a> {
    Schema(Place<'a>),
    /// An expression, a loop or a component. No Pulumi program has these.
    Computed,
    Other,
}

impl Lookup<'_> {
    /// What the steps so far have reached, for a message.
    pub(super) fn reached(&self) -> String {
        let Some(root) = self.stack.nodes.get(self.reference.node) else {
            return "this value".to_owned();
        };
        let path = self.reference.path.iter().take(self.depth).cloned();
        let written =
            PropertyPath([Segment::Key("_".to_owned())].into_iter().chain(path).collect())
                .to_string();
        format!("`{}{}`", root.key, written.strip_prefix('_').unwrap_or_default())
    }

    /// Fails if `value` lacks the member at `segment`, and null is not the answer.
    pub(super) fn check(&self, value: &Value, segment: &Segment) -> Result<(), Fault> {
        let Self { reference, depth, owner, stack, .. } = *self;
        let (value, wanted) = (reading_of(value), || PropertyPath(vec![segment.clone()]));
        if let (Value::Null, 0, Some(when)) =
            (&*value, depth, stack.expansion.omitted.get(&reference.node))
        {
            let message =
                format!("{} has no `{}`, because its `when` is false", self.reached(), wanted());
            let error = Diagnostic::error(None, message).related(*when, "this is false");
            return Err(Box::new(
                error.hint("give this the same `when`, or choose with `? :` or `try`"),
            ));
        }
        let (members, key) = match (&*value, segment) {
            (Value::Object(members), Segment::Key(key)) => (members, key),
            (Value::Resource(it), Segment::Key(key)) if !stack.names_itself(it.node, key) => {
                (&it.outputs, key)
            }
            _ => return Ok(()),
        };
        if members.contains_key(key) {
            return Ok(());
        }
        let path = reference.path.get(owner.1..depth).unwrap_or_default().to_vec();
        let source = source_of(owner.0, path, stack);
        let listed: Vec<_> =
            if let Source::Schema(place) = &source { place.names().collect() } else { Vec::new() };
        let keys =
            || members.keys().take(MOST_COMPARED).map(String::as_str).chain(listed.iter().copied());
        let is_resource = matches!(*value, Value::Resource(_));
        let is_strict = reference.strict
            || matches!(source, Source::Computed)
            || (is_resource && (depth > 0 && !listed.is_empty()));
        let meant = match is_strict {
            _ if listed.contains(&key.as_str())
                || (is_resource && matches!(source, Source::Other)) =>
            {
                return Ok(());
            }
            true => closest(key, keys()),
            false if is_resource => return Ok(()),
            false if reference.lenient => {
                match near_miss(key, members.keys().take(MOST_COMPARED).map(String::as_str)) {
                    None => return Ok(()),
                    meant => meant,
                }
            }
            false => closest(key, keys()),
        };
        let hint = match meant {
            Some(_) if self.secret => {
                "it is secret, and has a key that is spelled almost the same".to_owned()
            }
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "if it may be absent, use `try` or `lookup`".to_owned(),
        };
        let error = fault(format!("{} has no key `{}`", self.reached(), wanted()));
        Err(Box::new(error.hint(hint)))
    }
}

impl Stack {
    /// Whether `key` is one that every resource has, and no instance of a component.
    fn names_itself(&self, node: NodeId, key: &str) -> bool {
        matches!(key, "id" | "urn")
            && !matches!(self.nodes.get(node).map(|it| &it.kind), Some(NodeKind::Value(_)))
    }
}

fn source_of(mut node: NodeId, mut path: Vec<Segment>, stack: &Stack) -> Source<'_> {
    for _ in 0..HOPS {
        let Some(found) = stack.nodes.get(node) else { break };
        let signature = match &found.kind {
            NodeKind::Resource(own) => &own.resource_type.schema().signature,
            NodeKind::Call(call) => &call.function.schema().signature,
            NodeKind::Value(expr) => {
                let (mut expr, mut rest) = (expr, &path[..]);
                while let Some(((_, child), after)) =
                    rest.split_first().and_then(|(step, after)| Some((expr.child(step)?, after)))
                {
                    (expr, rest) = (child, after);
                }
                match &expr.kind {
                    ExprKind::Reference(inner)
                        if !inner.strict || stack.declaration(inner.node).is_some() =>
                    {
                        (node, path) = (inner.node, [&inner.path, rest].concat())
                    }
                    ExprKind::Reference(_) | ExprKind::Form(_) => return Source::Computed,
                    _ if found.is_expanded => return Source::Computed,
                    _ => break,
                }
                continue;
            }
            _ => break,
        };
        let outputs = Place::of(&signature.outputs);
        return Source::Schema(
            path.iter().fold(outputs, |place, step| place.step(step, signature)),
        );
    }
    Source::Other
}
