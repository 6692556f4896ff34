//! Holds the path of each reference against the schema, or the written value, that it leads into.

use super::loader::Loader;
use crate::diagnostic::Diagnostic;
use crate::path::{PropertyPath, Segment};
use crate::schema::Signature;
use crate::stack::{Expr, ExprKind, NodeKind, Place, Reference};

/// How many variables a path is followed through. Beyond that, evaluation finds the fault.
const HOPS: usize = 8;

impl Loader<'_> {
    pub(super) fn verify_accesses(&mut self) {
        for (reference, span) in std::mem::take(&mut self.accesses) {
            // An expression may never evaluate this, and instances may differ in what they have.
            let is_value = matches!(self.stack.nodes[reference.node].kind, NodeKind::Value(_));
            let is_for_later =
                is_value && (reference.strict || self.stack.nodes[reference.node].is_expanded);
            if is_for_later || self.stack.faulty_paths.contains(&span) {
                continue;
            }
            if let Some(fault) = self.path_fault(&reference, &[], HOPS) {
                self.report(Diagnostic { span: Some(span), ..fault });
                self.stack.faulty_paths.insert(span);
            }
        }
    }

    /// What is wrong with following `reference` and then `further`.
    fn path_fault(
        &self,
        reference: &Reference,
        further: &[Segment],
        hops: usize,
    ) -> Option<Diagnostic> {
        let joined;
        let path = if further.is_empty() {
            &*reference.path
        } else {
            joined = [&reference.path, further].concat();
            &joined
        };
        let node = &self.stack.nodes[reference.node];
        let (token, signature) = match &node.kind {
            NodeKind::Value(expr) => return self.written_fault(expr, &node.key, path, hops),
            NodeKind::Call(invoke) => {
                let schema = invoke.function.schema();
                (&schema.token, &schema.signature)
            }
            NodeKind::Resource(_) if matches!(path, [Segment::Key(key)] if key == "id" || key == "urn") =>
            {
                return None;
            }
            NodeKind::Resource(declaration) => {
                let schema = declaration.resource_type.schema();
                (&schema.token, &schema.signature)
            }
            _ => return None,
        };
        self.output_fault(token, signature, path)
    }

    fn written_fault(
        &self,
        expr: &Expr,
        name: &str,
        path: &[Segment],
        hops: usize,
    ) -> Option<Diagnostic> {
        let (segment, rest) = path.split_first()?;
        match (&expr.kind, segment) {
            (ExprKind::Reference(reference), _) => {
                self.path_fault(reference, path, hops.checked_sub(1)?)
            }
            (ExprKind::Object(_), Segment::Key(key)) if expr.is_written_out() => {
                if let Some((_, member)) = expr.child(segment) {
                    return self.written_fault(member, key, rest, hops);
                }
                let hint = self.alternatives(key, expr.keys());
                Some(Diagnostic {
                    hint,
                    ..Diagnostic::error(None, format!("`{name}` has no key `{key}`"))
                })
            }
            _ => self.written_fault(expr.child(segment)?.1, name, rest, hops),
        }
    }

    fn output_fault(
        &self,
        token: &str,
        signature: &Signature,
        path: &[Segment],
    ) -> Option<Diagnostic> {
        let (depth, hint) = self.dead_end(Place::of(&signature.outputs), signature, path)?;
        let shown = PropertyPath(path.iter().take(depth + 1).cloned().collect());
        let error = Diagnostic::error(None, format!("`{token}` has no output `{shown}`"));
        Some(Diagnostic { hint, ..error })
    }

    /// The position of the first step of `path` that the schema lacks, with a hint.
    pub(super) fn dead_end<'s>(
        &self,
        mut place: Place<'s>,
        signature: &'s Signature,
        path: &[Segment],
    ) -> Option<(usize, Option<String>)> {
        for (depth, segment) in path.iter().enumerate() {
            if place.is_open() {
                return None;
            }
            let next = place.step(segment, signature);
            if next.exists {
                place = next;
                continue;
            }
            let hint = match segment {
                Segment::Key(key) if !place.objects.is_empty() => {
                    let refusal = place.objects.iter().find_map(|object| object.refused.get(key));
                    refusal.cloned().or_else(|| self.alternatives(key, place.names()))
                }
                _ if !place.items.is_empty() => {
                    Some("it is a list: pick an item, as in `[0]`".into())
                }
                _ => None,
            };
            return Some((depth, hint));
        }
        None
    }

    pub(super) fn alternatives<'c>(
        &self,
        typed: &str,
        names: impl Iterator<Item = &'c str> + Clone,
    ) -> Option<String> {
        self.suggest(typed, names.clone()).or_else(|| {
            let names: Vec<_> = names.take(13).collect();
            (1..=12).contains(&names.len()).then(|| format!("there are {}", names.join(", ")))
        })
    }
}
