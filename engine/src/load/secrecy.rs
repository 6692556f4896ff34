//! Finds the text in a stack's files that no excerpt may show.

use std::collections::HashSet;

use super::loader::Loader;
use crate::diagnostic::Span;
use crate::schema::{ObjectShape, Shape, Signature};
use crate::stack::{Builtin, Expr, ExprKind, NodeKind, Reference};
use crate::value::{Map, Value};

impl Loader<'_> {
    /// The text that is written where a secret is wanted, or in a variable that leads there.
    pub(super) fn secret_spans(&self) -> Vec<Span> {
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
