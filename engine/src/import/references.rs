//! Turns the IDs and parents' names in properties into references.

use std::collections::{BTreeSet, HashMap};

use super::context::known_id;
use crate::edit::{Fragment, escape, escape_ending};
use crate::id::{self, ResourceId};
use crate::path::PropertyPath;
use crate::provider::Package;
use crate::provider::{LOCATION, ResourceType, Settings};
use crate::schema::{ObjectShape, Shape};
use crate::stack::reserved::escape_key;
use crate::value::{Map, Value};

/// A resource that a reference can name.
pub(super) struct Target {
    /// Its place in the graph of the stack and the import together.
    pub(super) node: usize,
    pub(super) key: String,
    pub(super) id: String,
    /// Its `name` output.
    pub(super) name: Option<String>,
    /// The other texts that name it, in lower case, each with the output that holds it.
    pub(super) identifiers: Vec<(String, &'static [&'static str])>,
}

/// Every resource that a reference can name.
#[derive(Default)]
pub(super) struct Targets {
    /// By canonical ID.
    by_id: HashMap<String, Target>,
    /// The first segments of their IDs, between slashes. An ID inside a text starts with one.
    roots: BTreeSet<String>,
    /// The canonical ID and the output that go with each of their identifiers.
    by_identifier: HashMap<String, (String, &'static [&'static str])>,
}

impl Targets {
    pub(super) fn insert(&mut self, id: Option<ResourceId>, target: Target) {
        let root = id::ancestors(&target.id).last().filter(|root| root.starts_with('/'));
        self.roots.extend(root.map(|root| format!("{root}/")));
        let Some(id) = id.map(|id| id.as_str().to_owned()) else { return };
        self.by_identifier.extend(
            target.identifiers.iter().map(|(text, output)| (text.clone(), (id.clone(), *output))),
        );
        self.by_id.insert(id, target);
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&String, &Target)> {
        self.by_id.iter()
    }

    pub(super) fn get(&self, folded_id: &str) -> Option<&Target> {
        self.by_id.get(folded_id)
    }
}

/// Writes one resource's properties.
pub(super) struct Writer<'a, 't> {
    pub(super) resource_type: &'a dyn ResourceType,
    pub(super) package: Option<&'a dyn Package>,
    pub(super) settings: &'a Settings,
    pub(super) targets: &'t Targets,
    /// Whether a reference to a node is allowed.
    pub(super) may_name: &'a dyn Fn(usize) -> bool,
    /// The node and key of each target that was named.
    pub(super) named: BTreeSet<(usize, &'t str)>,
}

impl<'t> Writer<'_, 't> {
    /// The name first, then the parents from the outermost in, the location, the rest, and tags.
    pub(super) fn properties(&mut self, properties: &Map) -> Vec<(String, Fragment)> {
        let inputs = &self.resource_type.schema().signature.inputs;
        let id = known_id(self.resource_type, self.settings, properties).unwrap_or_default();
        let mut entries = Vec::new();
        for (name, value) in properties {
            let property = inputs.properties.get(name);
            let in_id = property.is_some_and(|property| property.in_id);
            let named = in_id.then(|| self.path_through(name, properties, &id)).flatten();
            let parent = named.filter(|path| path.len() < id.len());
            let rank = match name.as_str() {
                _ if in_id => (0, parent.map_or(0, str::len)),
                LOCATION => (1, 0),
                "tags" => (3, 0),
                _ => (2, 0),
            };
            let shape = property.map_or(&Shape::Any, |property| &property.shape);
            let fragment = parent.and_then(|parent| self.parent_name(parent, value));
            let fragment = fragment.unwrap_or_else(|| self.value(value, shape, false));
            entries.push((rank, (escape_key(name.clone()), fragment)));
        }
        entries.sort_by_key(|(rank, _)| *rank);
        entries.into_iter().map(|(_, entry)| entry).collect()
    }

    /// `id` up to the end of an input's part in it. Parents often share a name, so the part is
    /// found by seeing where the ID changes when the input grows.
    fn path_through<'i>(&self, input: &str, properties: &Map, id: &'i str) -> Option<&'i str> {
        let mut probe = properties.clone();
        probe.insert(input.to_owned(), format!("{}x", properties.get(input)?.as_str()?).into());
        let other = known_id(self.resource_type, self.settings, &probe)?;
        id.get(..id.bytes().zip(other.bytes()).take_while(|(ours, its)| ours == its).count())
    }

    fn parent_name(&mut self, parent: &str, value: &Value) -> Option<Fragment> {
        let target = self.target(parent)?;
        let is_its_name = id::same(target.name.as_deref()?, value.as_str()?);
        is_its_name.then(|| Fragment::Expression(self.refer(target, &["name"])))
    }

    fn target(&self, id: &str) -> Option<&'t Target> {
        self.targets.get(&id::fold(id)).filter(|target| (self.may_name)(target.node))
    }

    fn refer(&mut self, target: &'t Target, output: &[&str]) -> String {
        self.named.insert((target.node, &target.key));
        format!(
            "${{{}}}",
            output.iter().fold(PropertyPath::of(&target.key), |path, name| path.key(name))
        )
    }

    /// `verbatim` is the user's own text, such as a tag, where even an ID keeps its case.
    fn value(&mut self, value: &Value, shape: &Shape, verbatim: bool) -> Fragment {
        match value {
            Value::String(text) => self.text(text, verbatim),
            Value::List(items) => Fragment::List(
                items.iter().map(|item| self.value(item, shape.element(), verbatim)).collect(),
            ),
            Value::Object(members) => {
                let object = self.resource_type.schema().signature.object_for(shape, value);
                self.members(members, object, shape.element())
            }
            other => Fragment::Data(other.clone()),
        }
    }

    fn members(&mut self, members: &Map, object: Option<&ObjectShape>, others: &Shape) -> Fragment {
        let mut entries = Vec::new();
        for (name, member) in members {
            let fragment = match object.and_then(|object| object.properties.get(name)) {
                Some(property) => self.value(member, &property.shape, false),
                None => self.value(member, others, *others == Shape::String),
            };
            let key = self.expression(name, true).unwrap_or_else(|| escape_ending(name));
            entries.push((escape_key(key), fragment));
        }
        entries.sort_by_key(|(key, _)| object.is_some() && key != "name");
        Fragment::Map(entries)
    }

    fn text(&mut self, text: &str, verbatim: bool) -> Fragment {
        let identified = self
            .targets
            .by_identifier
            .get(&text.to_lowercase())
            .filter(|_| !verbatim || !text.contains(char::is_uppercase));
        if let Some((target, output)) =
            identified.and_then(|(id, output)| Some((self.target(id)?, *output)))
        {
            return Fragment::Expression(self.refer(target, output));
        }
        match (self.expression(text, verbatim), self.package.and_then(|it| it.name_of(text))) {
            (Some(expression), _) => Fragment::Expression(expression),
            (None, Some(name)) => Fragment::Commented(escape_ending(text), name),
            (None, None) => Fragment::Data(text.into()),
        }
    }

    /// `text` with a reference for each ID in it, if it holds one.
    fn expression(&mut self, text: &str, verbatim: bool) -> Option<String> {
        let roots = &self.targets.roots;
        let is_one_id = roots
            .iter()
            .any(|root| text.get(..root.len()).is_some_and(|it| it.eq_ignore_ascii_case(root)));
        let starts: BTreeSet<_> = match is_one_id {
            true => [0].into(),
            false => {
                roots.iter().flat_map(|root| text.match_indices(root)).map(|(at, _)| at).collect()
            }
        };
        let (mut expression, mut written) = (String::new(), 0);
        for start in starts {
            let Some(before) = text.get(written..start) else { continue };
            let ends_id = |it: char| it.is_whitespace() || "\"'\\,;?#|<>[]{}".contains(it);
            let path = text.get(start..)?.split(|it| !is_one_id && ends_id(it)).next()?;
            let fits = |id: &str| {
                let target = self.target(id).filter(|_| !id.ends_with('/'))?;
                (target.id == id || (is_one_id && !verbatim)).then_some((target, id.len()))
            };
            if let Some((target, length)) = id::and_ancestors(path).find_map(fits) {
                expression.extend([escape(before), self.refer(target, &["id"])]);
                written = start + length;
            }
        }
        (written > 0).then(|| expression + &escape_ending(text.get(written..).unwrap_or_default()))
    }
}
