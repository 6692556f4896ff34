//! What a name means where it is written: in the program, in a component, or in a loop.

use std::rc::Rc;
use std::sync::Arc;

use super::expression::{access, key_of};
use super::loader::Loader;
use super::scope::{Each, EachValue, Scope};
use crate::diagnostic::{Diagnostic, Span};
use crate::path::Segment;
use crate::stack::{Expr, ExprKind, Form, NodeId, Reference};
use crate::stack::{Node, NodeKind};
use crate::value::Map;
use crate::value::Value;

const EACH: &str = "each";

impl Loader<'_> {
    pub(super) fn visible_names(&self) -> &foldhash::HashMap<Rc<str>, NodeId> {
        self.scope.instance.as_ref().map_or(&self.names, |it| &it.names)
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        (name == EACH && self.scope.each.is_some()) || self.visible_names().contains_key(name)
    }

    pub(super) fn in_scope<T>(&mut self, scope: Scope, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer =
            (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.in_output));
        let result = work(self);
        (self.scope, self.in_output) = outer;
        result
    }

    /// See [`Reference::strict`].
    pub(super) fn named(
        &mut self,
        root: &str,
        path: Vec<Segment>,
        span: Span,
        strict: bool,
    ) -> Expr {
        if let Some(each) = self.scope.each.clone().filter(|_| root == EACH) {
            return self.each(&each, &path, span);
        } else if let Some(&node) = self.visible_names().get(root) {
            return self.reference(node, path, span, strict);
        }
        let suggestion = self.suggest(root.trim(), self.visible_names().keys().map(|name| &**name));
        let hint = match suggestion {
            _ if root == EACH => "`each` exists only under a `forEach`".to_owned(),
            _ if self.scope.instance.is_some() && self.names.contains_key(root) => {
                "a component sees only its own names: pass this as an input".to_owned()
            }
            suggestion => suggestion
                .unwrap_or_else(|| format!("declare it, or, {}", super::template::ESCAPE_HINT)),
        };
        let message = format!("there is no resource, variable or config value `{root}`");
        self.report(Diagnostic::error(span, message).hint(hint));
        Expr::failed(span)
    }

    pub(super) fn reference(
        &mut self,
        node: NodeId,
        path: Vec<Segment>,
        span: Span,
        strict: bool,
    ) -> Expr {
        let (node, path) = self.narrowed(node, &path);
        let node = if path.is_empty() { node } else { self.keys_of(node).unwrap_or(node) };
        let reference =
            Reference { node, path: path.into(), lenient: self.in_output && !strict, strict };
        self.references.push((node, span));
        if !reference.path.is_empty() {
            self.accesses.push((reference.clone(), span));
        }
        Expr::new(span, ExprKind::Reference(reference))
    }

    /// The instance or the output that a path leads to, and the rest of the path.
    fn narrowed<'p>(
        &mut self,
        mut node: NodeId,
        mut path: &'p [Segment],
    ) -> (NodeId, &'p [Segment]) {
        while let Some((step, rest)) = path.split_first() {
            self.expand(node);
            self.complete_mapping(node);
            let member =
                self.groups.get(&node).or(self.parts.get(&node)).and_then(|members| match step {
                    Segment::Key(key) => members.get(key),
                    Segment::Index(index) => members.get(&index.to_string()),
                    Segment::Any => None,
                });
            let Some(member) = member else { break };
            (node, path) = (*member, rest);
        }
        (node, path)
    }

    /// A node that has only the keys of a group, for a path that names none of them. That is an error
    /// once it is evaluated, and until then depends on no instance.
    fn keys_of(&mut self, group: NodeId) -> Option<NodeId> {
        let members = self.groups.get(&group).filter(|it| !it.is_empty())?;
        if !self.keys_of_groups.contains_key(&group) {
            let keys: Map = members.keys().map(|key| (key.clone(), Value::Null)).collect();
            let (key, span) = (self.stack.nodes[group].key.clone(), self.stack.nodes[group].span);
            self.keys_of_groups.insert(group, self.stack.nodes.len());
            self.stack.nodes.push(Node {
                key,
                span,
                kind: NodeKind::Value(Expr::literal(span, keys)),
                is_expanded: true,
                references: Vec::new(),
            });
        }
        self.keys_of_groups.get(&group).copied()
    }

    /// Whether a path leads to a loop or to a component's instance.
    pub(super) fn leads_to_group(&mut self, root: &str, path: &[Segment]) -> bool {
        let Some(&node) = self.visible_names().get(root) else { return false };
        let (node, rest) = self.narrowed(node, path);
        self.expand(node);
        rest.is_empty() && self.groups.contains_key(&node)
    }

    fn each(&mut self, each: &Each, path: &[Segment], span: Span) -> Expr {
        let Some((part, rest)) = path.split_first() else {
            let part = |name: &str| {
                (Expr::literal(span, name), self.each(each, &[Segment::Key(name.to_owned())], span))
            };
            return Expr::new(span, ExprKind::Object(["key", "value"].map(part).into()));
        };
        let base =
            match (if let Segment::Key(part) = part { part.as_str() } else { "" }, &each.value) {
                (part @ ("key" | "value"), EachValue::Unknown(source)) => {
                    let source = self.reference(*source, Vec::new(), span, true);
                    Expr::form(span, Form::StandIn, vec![source, Expr::literal(span, part)])
                }
                ("key", _) => Expr::literal(span, each.key.as_str()),
                ("value", EachValue::Literal(value)) => Expr::literal(span, value.clone()),
                ("value", EachValue::Member(node, to_map)) => {
                    return self.reference(
                        *node,
                        [to_map, &[Segment::Key(each.key.clone())][..], rest].concat(),
                        span,
                        true,
                    );
                }
                _ => {
                    self.error(span, "`each` has only `key` and `value`");
                    return Expr::failed(span);
                }
            };
        access(base, rest.iter().map(|it| key_of(it, span)).collect(), span)
    }

    /// A path to a file, which in a package starts at the package's folder.
    pub(super) fn in_folder(&self, path: Expr) -> Expr {
        match self.scope.instance.as_ref().and_then(|it| it.library.as_ref()) {
            Some(library) => {
                Expr::form(path.span, Form::InFolder(Arc::clone(&library.from_program)), vec![path])
            }
            None => path,
        }
    }
}
