//! Holds the path of each reference against the schema, or the written value, that it leads into.

use super::loader::Loader;
use crate::diagnostic::Diagnostic;
use crate::path::{PropertyPath, Segment};
use crate::schema::{ObjectShape, Shape, Signature};
use crate::stack::{Expr, ExprKind, NodeKind, Reference};

/// How many variables a path is followed through. Beyond that, evaluation finds the fault.
const HOPS: usize = 8;
/// Larger objects are left to evaluation too, because members are found by a scan.
const SCANNED_MEMBERS: usize = 256;

impl Loader<'_> {
    pub(super) fn verify_accesses(&mut self) {
        for (reference, span) in std::mem::take(&mut self.accesses) {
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
            (ExprKind::Object(members), _) if members.len() > SCANNED_MEMBERS => None,
            (ExprKind::Object(members), Segment::Key(key)) if expr.is_written_out() => {
                if let Some((_, member)) = expr.child(segment) {
                    return self.written_fault(member, key, rest, hops);
                }
                let hint =
                    self.alternatives(key, members.iter().filter_map(|(key, _)| key.as_str()));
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
        let mut place = Place { objects: vec![&signature.outputs], ..Place::default() };
        for (depth, segment) in path.iter().enumerate() {
            if place.open || place.objects.iter().any(|object| object.properties.is_empty()) {
                return None;
            }
            let next = place.step(segment, signature);
            if next.exists {
                place = next;
                continue;
            }
            let shown = PropertyPath(path.iter().take(depth + 1).cloned().collect());
            let hint = match segment {
                Segment::Key(key) if !place.objects.is_empty() => {
                    let names = place.objects.iter().flat_map(|object| object.properties.keys());
                    let refusal = place.objects.iter().find_map(|object| object.refused.get(key));
                    refusal.cloned().or_else(|| self.alternatives(key, names.map(String::as_str)))
                }
                _ if !place.items.is_empty() => {
                    Some("it is a list: pick an item, as in `[0]`".into())
                }
                _ => None,
            };
            let error = Diagnostic::error(None, format!("`{token}` has no output `{shown}`"));
            return Some(Diagnostic { hint, ..error });
        }
        None
    }

    fn alternatives<'c>(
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

/// Every shape that a path may have reached.
#[derive(Default)]
struct Place<'a> {
    exists: bool,
    /// Anything may follow.
    open: bool,
    objects: Vec<&'a ObjectShape>,
    items: Vec<&'a Shape>,
    values: Vec<&'a Shape>,
}

impl<'a> Place<'a> {
    fn step(&self, segment: &Segment, signature: &'a Signature) -> Self {
        let mut next = Self::default();
        if let Segment::Key(key) = segment {
            let members = self.objects.iter().filter_map(|object| object.properties.get(key));
            let shapes = members.map(|member| &member.shape).chain(self.values.iter().copied());
            shapes.for_each(|shape| next.add(shape, signature));
        } else {
            self.items.iter().for_each(|shape| next.add(shape, signature));
        }
        next
    }

    fn add(&mut self, shape: &'a Shape, signature: &'a Signature) {
        self.exists = true;
        match shape {
            Shape::Any => self.open = true,
            Shape::List(item) => self.items.push(item),
            Shape::Map(value) => self.values.push(value),
            Shape::Object(object) => self.add_object(signature.objects.get(object.0)),
            Shape::Tagged { variants, .. } => {
                variants
                    .iter()
                    .for_each(|(_, variant)| self.add_object(signature.objects.get(variant.0)));
            }
            Shape::OneOf(shapes) => shapes.iter().for_each(|shape| self.add(shape, signature)),
            Shape::Bool | Shape::Integer | Shape::Number | Shape::String | Shape::Asset => {}
        }
    }

    /// Once each, or a recursive union would multiply at every step.
    fn add_object(&mut self, object: Option<&'a ObjectShape>) {
        let is_new = |new: &&ObjectShape| self.objects.iter().all(|old| !std::ptr::eq(*old, *new));
        let object = object.filter(is_new);
        self.objects.extend(object);
    }
}
