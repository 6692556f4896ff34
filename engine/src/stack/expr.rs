//! Expressions, with every name resolved to a node.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use super::Form;
use super::NodeId;
use crate::diagnostic::Span;
use crate::path::{PropertyPath, Segment};
use crate::value::Value;

pub(crate) struct Expr {
    pub(crate) span: Span,
    pub(crate) kind: ExprKind,
    /// What its value has cost the stack's [`crate::stack::Budget`] so far.
    pub(crate) charged: AtomicU32,
}

pub(crate) enum ExprKind {
    Literal(Value),
    Reference(Reference),
    /// Text and references, joined.
    Text(Vec<Expr>),
    List(Vec<Expr>),
    /// Keys and values: those with computed keys, then the rest sorted by key.
    Object(Vec<(Expr, Expr)>),
    Builtin(Builtin, Box<Expr>),
    Form(Box<(Form, Vec<Expr>)>),
}

#[derive(Clone)]
pub(crate) struct Reference {
    pub(crate) node: NodeId,
    pub(crate) path: Arc<[Segment]>,
    /// A path through something that the cloud left out gives null, and is no error.
    pub(crate) lenient: bool,
    /// A key that an object lacks is an error, and not null.
    pub(crate) strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Builtin {
    Join,
    Split,
    Select,
    ToJson,
    ToBase64,
    FromBase64,
    ReadFile,
    FileBase64,
    FileBase64Sha256,
    Sha1,
    Length,
    SingleOrNone,
    Secret,
    Unsecret,
    ResourceName,
    ResourceType,
    StringAsset,
    FileAsset,
    RemoteAsset,
    FileArchive,
    RemoteArchive,
    AssetArchive,
    /// Stands around an input that wants an asset, so that it can be given a folder's path.
    AssetOrFolder,
    /// The same, without a folder's hidden files.
    AssetOrVisibleFiles,
}

impl Builtin {
    pub(crate) const NAMED: [(&str, Self); 22] = [
        ("fn::join", Self::Join),
        ("fn::split", Self::Split),
        ("fn::select", Self::Select),
        ("fn::toJSON", Self::ToJson),
        ("fn::toBase64", Self::ToBase64),
        ("fn::fromBase64", Self::FromBase64),
        ("fn::readFile", Self::ReadFile),
        ("fn::filebase64", Self::FileBase64),
        ("fn::filebase64sha256", Self::FileBase64Sha256),
        ("fn::sha1", Self::Sha1),
        ("fn::length", Self::Length),
        ("fn::singleOrNone", Self::SingleOrNone),
        ("fn::secret", Self::Secret),
        ("fn::unsecret", Self::Unsecret),
        ("fn::pulumiResourceName", Self::ResourceName),
        ("fn::pulumiResourceType", Self::ResourceType),
        ("fn::stringAsset", Self::StringAsset),
        ("fn::fileAsset", Self::FileAsset),
        ("fn::remoteAsset", Self::RemoteAsset),
        ("fn::fileArchive", Self::FileArchive),
        ("fn::remoteArchive", Self::RemoteArchive),
        ("fn::assetArchive", Self::AssetArchive),
    ];

    pub(crate) fn takes_path(self) -> bool {
        matches!(
            self,
            Self::ReadFile
                | Self::FileBase64
                | Self::FileBase64Sha256
                | Self::FileAsset
                | Self::FileArchive
        )
    }

    pub(crate) fn name(self) -> &'static str {
        let named = Self::NAMED.iter().find(|(_, builtin)| *builtin == self);
        named.map_or("this input", |(name, _)| name)
    }
}

impl Expr {
    pub(crate) fn new(span: Span, mut kind: ExprKind) -> Self {
        if let ExprKind::Object(members) = &mut kind {
            members.sort_by(|(one, _), (other, _)| one.as_str().cmp(&other.as_str()));
        }
        Self { span, kind, charged: AtomicU32::new(0) }
    }

    pub(crate) fn literal(span: Span, value: impl Into<Value>) -> Self {
        Self::new(span, ExprKind::Literal(value.into()))
    }

    /// Stands for something that was reported as wrong, and causes no further report.
    pub(crate) fn failed(span: Span) -> Self {
        Self::literal(span, Value::UNKNOWN)
    }

    pub(crate) fn form(span: Span, form: Form, operands: Vec<Self>) -> Self {
        Self::new(span, ExprKind::Form(Box::new((form, operands))))
    }

    pub(crate) fn under(self, builtin: Builtin) -> Self {
        Self::new(self.span, ExprKind::Builtin(builtin, Box::new(self)))
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Literal(value) => value.as_str(),
            _ => None,
        }
    }

    /// The place of the property at `path`, or of the nearest thing around it that is written out.
    pub(crate) fn span_at(&self, path: &PropertyPath) -> Span {
        let (mut span, mut expr) = (self.span, self);
        for segment in &path.0 {
            let Some(child) = expr.child(segment) else { break };
            (span, expr) = child;
        }
        span
    }

    /// The keys of an object that are written out.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        let members = if let ExprKind::Object(members) = &self.kind { &members[..] } else { &[] };
        members.iter().filter_map(|(key, _)| key.as_str())
    }

    /// Whether this is an object that is sure to lack the member `name`, or to have it false.
    pub(crate) fn is_member_off(&self, name: &str) -> bool {
        match self.child(&Segment::Key(name.to_owned())).map(|(_, member)| &member.kind) {
            Some(ExprKind::Literal(value)) => value.clone().settled().as_bool() == Some(false),
            Some(_) => false,
            None => self.is_written_out(),
        }
    }

    /// The member `name` of an object, if it is a reference and nothing else.
    pub(crate) fn reference_at(&self, name: &str) -> Option<&Reference> {
        match &self.child(&Segment::Key(name.to_owned()))?.1.kind {
            ExprKind::Reference(reference) => Some(reference),
            _ => None,
        }
    }

    /// Wraps the member `name` of an object, if it is written out.
    pub(crate) fn wrap_member(&mut self, name: &str, wrap: impl FnOnce(Self) -> Self) {
        let ExprKind::Object(members) = &mut self.kind else { return };
        if let Some((key, member)) = members.iter_mut().find(|(key, _)| key.as_str() == Some(name))
        {
            *member = wrap(std::mem::replace(member, Self::failed(key.span)));
        }
    }

    /// The nodes that the property at `path` takes its value from.
    pub(crate) fn references_at(&self, path: &PropertyPath) -> Vec<NodeId> {
        let mut expr = self;
        for segment in &path.0 {
            match expr.child(segment) {
                Some((_, child)) => expr = child,
                None if *segment != Segment::Any && expr.is_written_out() => return Vec::new(),
                None => break,
            }
        }
        let mut nodes = Vec::new();
        expr.visit(&mut |part| {
            if let ExprKind::Reference(reference) = &part.kind {
                nodes.push(reference.node);
            }
        });
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    /// Whether it is a list or an object whose every index or key can be seen.
    pub(crate) fn is_written_out(&self) -> bool {
        match &self.kind {
            ExprKind::List(_) => true,
            ExprKind::Object(members) => {
                members.first().is_none_or(|(key, _)| key.as_str().is_some())
            }
            _ => false,
        }
    }

    /// The item or member that is written at `segment`, with the place that names it.
    pub(crate) fn child(&self, segment: &Segment) -> Option<(Span, &Self)> {
        match (&self.kind, segment) {
            (ExprKind::Object(members), Segment::Key(name)) => {
                let at = members.binary_search_by(|(key, _)| key.as_str().cmp(&Some(name))).ok()?;
                members.get(at).map(|(key, member)| (key.span, member))
            }
            (ExprKind::List(items), Segment::Index(index)) => {
                items.get(*index).map(|item| (item.span, item))
            }
            (ExprKind::Builtin(Builtin::Secret | Builtin::Unsecret, inner), _) => {
                inner.child(segment)
            }
            _ => None,
        }
    }

    /// Calls `visitor` on it and on everything inside it but literal keys.
    pub(crate) fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Reference(_) => {}
            ExprKind::Text(parts) | ExprKind::List(parts) => {
                parts.iter().for_each(|part| part.visit(visitor));
            }
            ExprKind::Object(members) => {
                for (key, member) in members {
                    if key.as_str().is_none() {
                        key.visit(visitor);
                    }
                    member.visit(visitor);
                }
            }
            ExprKind::Builtin(_, argument) => argument.visit(visitor),
            ExprKind::Form(form) => form.1.iter().for_each(|operand| operand.visit(visitor)),
        }
    }
}
