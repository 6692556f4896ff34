//! Checks that need the whole stack: paths against schemas, identities, and what text is secret.

use std::collections::{HashMap, HashSet};

use super::loader::Loader;
use super::{Builtin, Expr, ExprKind, NodeId, NodeKind, Reference};
use crate::diagnostic::{Diagnostic, Span};
use crate::path::{PropertyPath, Segment};
use crate::schema::{ObjectShape, Shape, Signature};
use crate::value::{Map, Value};

/// How many variables a path is followed through. Beyond that, evaluation finds the fault.
const HOPS: usize = 8;
/// Larger objects are left to evaluation too, because members are found by a scan.
const SCANNED_MEMBERS: usize = 256;

impl Loader<'_> {
    pub(super) fn verify(&mut self) {
        for (reference, span) in std::mem::take(&mut self.accesses) {
            if let Some(fault) = self.path_fault(&reference, &[], HOPS) {
                self.report(Diagnostic { span: Some(span), ..fault });
                self.stack.faulty_paths.insert(span);
            }
        }
        self.verify_identities();
        self.verify_overrides();
        let secrets = self.secret_spans();
        self.mask(secrets);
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

    /// State finds a record by type and logical name, so no two resources may share both.
    fn verify_identities(&mut self) {
        let token_of = |node: NodeId| match &self.stack.nodes[node].kind {
            NodeKind::Resource(declaration) => Some(&declaration.resource_type.schema().token),
            _ => None,
        };
        let mut seen = HashMap::new();
        let mut faults = Vec::new();
        for (id, node) in self.stack.nodes.iter().enumerate() {
            let NodeKind::Resource(declaration) = &node.kind else { continue };
            let name = &declaration.name;
            let identity = (token_of(id), declaration.options.parent.and_then(token_of), name);
            if let Some(other) = seen.insert(identity, node.span) {
                let message = format!("two resources of one type have the logical name `{name}`");
                let error = Diagnostic::error(node.span, message).related(other, "the other");
                faults.push(error.hint("give one of them another `name`"));
            }
        }
        self.stack.diagnostics.extend(faults);
    }

    /// A misspelt `-c` would otherwise leave the value that it was meant to replace.
    fn verify_overrides(&mut self) {
        for id in std::mem::take(&mut self.overridden) {
            let nodes = &self.stack.nodes;
            if nodes.iter().flat_map(|node| &node.references).all(|(named, _)| *named != id) {
                let key = &nodes[id].key;
                let others = self.stack.config.keys().filter(|other| *other != key);
                let hint = self.suggest(key, others.map(String::as_str));
                let message = format!("the command line sets `{key}`, which the stack never uses");
                self.report(Diagnostic { hint, ..Diagnostic::warning(None, message) });
            }
        }
    }

    /// The text that is written where a secret is wanted, or in a variable that leads there.
    fn secret_spans(&self) -> Vec<Span> {
        let mut secret = Vec::new();
        for node in &self.stack.nodes {
            let settings;
            let (expr, signature) = match &node.kind {
                NodeKind::Resource(own) => {
                    (&own.properties, Some(&own.resource_type.schema().signature))
                }
                NodeKind::Call(call) => (&call.arguments, Some(&call.function.schema().signature)),
                NodeKind::Provider { package, properties } => {
                    settings = self.packages.of(package).map(|package| package.settings()).ok();
                    (properties, settings.as_ref())
                }
                NodeKind::Value(expr) | NodeKind::Output(expr) => (expr, None),
                NodeKind::Invalid => continue,
            };
            if let Some(signature) = signature {
                secret_members(expr, &signature.inputs, signature, &mut secret);
            }
            expr.visit(&mut |part| {
                if let ExprKind::Builtin(Builtin::Secret, inner) = &part.kind {
                    secret.push(inner);
                }
            });
        }
        let (mut spans, mut followed) = (Vec::new(), HashSet::new());
        while let Some(expr) = secret.pop() {
            expr.visit(&mut |part| match &part.kind {
                ExprKind::Literal(value) if *value != Value::UNKNOWN => spans.push(part.span),
                ExprKind::Reference(Reference { node, .. })
                    if *node > 0 && followed.insert(*node) =>
                {
                    if let NodeKind::Value(value) = &self.stack.nodes[*node].kind {
                        secret.push(value);
                    }
                }
                _ => {}
            });
        }
        spans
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

fn secret_members<'e>(
    expr: &'e Expr,
    object: &ObjectShape,
    signature: &Signature,
    found: &mut Vec<&'e Expr>,
) {
    let ExprKind::Object(members) = &expr.kind else { return };
    for (key, member) in members {
        let name = key.as_str().unwrap_or_default();
        // A misspelt name is an error, whose excerpt is the very line that holds the value.
        let meant = || {
            let names = object.properties.iter().filter(|(_, property)| property.secret);
            object.properties.get(crate::diagnostic::closest(name, names.map(|(name, _)| &**name))?)
        };
        match object.properties.get(name).or_else(meant) {
            Some(property) if property.secret => found.push(member),
            Some(property) => secret_parts(member, &property.shape, signature, found),
            None => {}
        }
    }
}

fn secret_parts<'e>(
    expr: &'e Expr,
    shape: &Shape,
    signature: &Signature,
    found: &mut Vec<&'e Expr>,
) {
    match (&expr.kind, shape) {
        (ExprKind::List(items), _) => {
            items.iter().for_each(|item| secret_parts(item, shape.element(), signature, found));
        }
        (ExprKind::Object(members), Shape::Map(value)) => {
            members.iter().for_each(|(_, member)| secret_parts(member, value, signature, found));
        }
        (ExprKind::Object(members), Shape::Object(_) | Shape::Tagged { .. } | Shape::OneOf(_)) => {
            let outline = |(key, member): &(Expr, Expr)| {
                Some((key.as_str()?.to_owned(), member.as_str().map_or(Value::Null, Value::from)))
            };
            let outline: Map = match shape {
                Shape::Object(_) => Map::new(),
                _ => members.iter().filter_map(outline).collect(),
            };
            if let Some(object) = signature.object_for(shape, &outline.into()) {
                secret_members(expr, object, signature, found);
            }
        }
        _ => {}
    }
}
