//! Checks evaluated properties against a schema, and brings them into its shape.

mod limits;
#[cfg(test)]
mod tests;
mod unions;

pub(crate) use limits::violation;

use crate::diagnostic::{Problem, closest};
use crate::path::{PropertyPath, Segment};
use crate::schema::{ObjectShape, Property, Shape, Signature};
use crate::value::scalar::{guess, kind_of, reading_of, text_of};
use crate::value::{Map, Symbol, Value};

/// Turns evaluated properties into inputs: settled, converted where that loses nothing, with
/// nulls dropped, defaults filled in and secrets marked. Unknown and sealed values fit anything.
/// A required property at a path that `waived` accepts may be missing. `owner` is the token.
pub(crate) fn conform(
    properties: Value,
    signature: &Signature,
    owner: &str,
    waived: &dyn Fn(&PropertyPath) -> bool,
) -> (Map, Vec<Problem>) {
    let mut checker = Checker::new(signature, owner, waived);
    let inputs = match top_level(properties, &signature.inputs) {
        Ok(members) => checker.object(members, &signature.inputs),
        Err(other) => {
            let message = format!("the inputs of `{owner}` must be an object, but are {other}");
            checker.problems.push(Problem::error(PropertyPath::default(), message));
            Map::new()
        }
    };
    (inputs, checker.problems)
}

/// Brings one value, which messages call `name`, into a shape that names no object.
pub(crate) fn fit(value: Value, shape: &Shape, name: &str) -> Result<Value, Problem> {
    let signature = Signature::default();
    let mut checker = Checker::new(&signature, name, &|_| false);
    checker.path = PropertyPath::of(name);
    let fitted = checker.value(value, shape);
    checker.problems.into_iter().next().map_or(Ok(fitted), Err)
}

/// The members of the properties, each carrying whatever is secret or unknown about the whole.
fn top_level(properties: Value, inputs: &ObjectShape) -> Result<Map, &'static str> {
    let each_input = |value: &dyn Fn(&str) -> Value| {
        inputs.properties.keys().map(|name| (name.clone(), value(name))).collect()
    };
    match properties {
        Value::Null => Ok(Map::new()),
        Value::Object(members) => Ok(members),
        Value::Spelled(_) => top_level(reading_of(&properties).into_owned(), inputs),
        Value::Secret(inner) => {
            let members = top_level(*inner, inputs)?.into_iter();
            Ok(members.map(|(name, member)| (name, Value::secret(member))).collect())
        }
        Value::Unknown(_) => {
            Ok(each_input(&|name| Value::Unknown(Symbol::derive(name, [&properties]))))
        }
        Value::Sealed(_) => Ok(each_input(&|_| Value::Sealed("".into()))),
        other => Err(kind_of(&other)),
    }
}

struct Checker<'a> {
    signature: &'a Signature,
    owner: &'a str,
    waived: &'a dyn Fn(&PropertyPath) -> bool,
    path: PropertyPath,
    /// The current value lies inside a secret, so no message may quote it.
    in_secret: bool,
    /// It lies inside a property that keeps nulls.
    keeps_nulls: bool,
    problems: Vec<Problem>,
}

impl<'a> Checker<'a> {
    fn new(
        signature: &'a Signature,
        owner: &'a str,
        waived: &'a dyn Fn(&PropertyPath) -> bool,
    ) -> Self {
        let (path, problems) = Default::default();
        Self { signature, owner, waived, path, in_secret: false, keeps_nulls: false, problems }
    }

    /// Reports a fault of the current value, in words that follow its path.
    fn report(&mut self, fault: &str, hint: Option<String>) {
        let message = format!("`{}` {fault}", self.path);
        self.problems.push(Problem { hint, ..Problem::error(self.path.clone(), message) });
    }

    /// Runs `check` with the path one key further, and gives the key back.
    fn under<T>(&mut self, key: String, check: impl FnOnce(&mut Self) -> T) -> (String, T) {
        self.path.0.push(Segment::Key(key));
        let result = check(self);
        match self.path.0.pop() {
            Some(Segment::Key(key)) => (key, result),
            _ => (String::new(), result),
        }
    }

    fn object(&mut self, mut inputs: Map, shape: &ObjectShape) -> Map {
        let mut misspelt = Vec::new();
        inputs.retain(|name, member| match shape.properties.get(name) {
            Some(property) if *member.exposed() == Value::Null && !property.keeps_nulls => false,
            Some(property) => {
                let given = std::mem::take(member);
                *member = self.under(name.clone(), |this| this.property(given, property)).1;
                true
            }
            None if *member.exposed() == Value::Null && shape.refused.contains_key(name) => false,
            None => {
                misspelt.extend(self.reject(name, shape));
                false
            }
        });
        let expected = shape.properties.iter().filter(|(_, p)| p.required || p.default.is_some());
        for (name, property) in expected {
            if inputs.contains_key(name) {
                continue;
            }
            if let Some(default) = &property.default {
                inputs.insert(name.clone(), default.clone());
            } else if !misspelt.contains(&name.as_str()) {
                self.require(name);
            }
        }
        inputs
    }

    fn require(&mut self, name: &str) {
        let path = self.path.key(name);
        if !(self.waived)(&path) {
            let message = format!("`{}` needs the property `{path}`", self.owner);
            let hint = format!("`cairn explain {}` lists its properties", self.owner);
            self.problems.push(Problem::error(path, message).hint(hint));
        }
    }

    /// Reports a property that the shape does not take. Returns the one that was probably meant.
    fn reject<'s>(&mut self, name: &str, shape: &'s ObjectShape) -> Option<&'s str> {
        let (owner, path) = (self.owner, self.path.key(name));
        if let Some(reason) = shape.refused.get(name) {
            let message = format!("the property `{path}` of `{owner}` is not supported");
            self.problems.push(Problem::error(path, message).hint(reason));
            return None;
        }
        let meant = closest(name, shape.properties.keys().map(String::as_str));
        let is_output =
            self.path.0.is_empty() && self.signature.outputs.properties.contains_key(name);
        let hint = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if is_output => {
                format!("`{name}` is only an output; `cairn explain {owner}` lists the inputs")
            }
            None => format!("`cairn explain {owner}` lists its properties"),
        };
        let message = format!("`{owner}` has no property `{path}`");
        self.problems.push(Problem::error(path, message).hint(hint));
        meant
    }

    fn property(&mut self, value: Value, property: &Property) -> Value {
        let outer = std::mem::replace(&mut self.keeps_nulls, property.keeps_nulls);
        let value = self.value(value, &property.shape);
        self.keeps_nulls = outer;

        if property.in_id && (self.in_secret || value.has_secret()) {
            let hint = "IDs are shown and stored in the clear; if that is fine, use `fn::unsecret`";
            self.report("is part of the resource's ID, so it cannot be secret", Some(hint.into()));
            return Value::UNKNOWN;
        }
        let hidden = self.in_secret || property.secret;
        let broken = property.limits.as_ref().and_then(|limits| violation(&value, limits, hidden));
        if let Some((fault, hint)) = broken {
            self.report(&fault, hint);
        } else if let (Value::String(text), Some(limits), false) =
            (&value, &property.limits, hidden)
            && let Some(meant) = limits::slip_for(text, limits)
        {
            let message = format!("`{text}` is not a known value of `{}`", self.path);
            self.problems.push(
                Problem::warning(self.path.clone(), message)
                    .hint(format!("did you mean `{meant}`?")),
            );
        }
        if property.secret { Value::secret(value) } else { value }
    }

    fn value(&mut self, value: Value, shape: &Shape) -> Value {
        match (value, shape) {
            (value @ (Value::Null | Value::Unknown(_) | Value::Sealed(_)), _) => value,
            (Value::Secret(inner), _) => {
                let outer = std::mem::replace(&mut self.in_secret, true);
                let inner = self.value(*inner, shape);
                self.in_secret = outer;
                Value::secret(inner)
            }
            (Value::Resource(resource), Shape::Any | Shape::String | Shape::OneOf(_)) => {
                self.value(resource.id.clone(), shape)
            }
            (value, Shape::OneOf(shapes)) => match unions::choose(&value, shapes, self.signature) {
                Some(chosen) => self.value(value, chosen),
                None => self.mismatch(&value, shape),
            },
            (value @ (Value::Bool(_) | Value::Number(_) | Value::Spelled(_)), Shape::String) => {
                text_of(&value).map_or(Value::Null, |text| text.into_owned().into())
            }
            (Value::Spelled(spelled), Shape::Any) => self.value(spelled.value.clone(), shape),
            (value @ Value::Spelled(_), _) => self.value(reading_of(&value).into_owned(), shape),
            (Value::List(items), Shape::Any | Shape::List(_)) => self.items(items, shape.element()),
            (Value::Object(members), Shape::Any | Shape::Map(_)) => {
                self.values(members, shape.element())
            }
            (Value::Object(members), Shape::Object(object)) => {
                match self.signature.objects.get(object.0) {
                    Some(object) => self.object(members, object).into(),
                    None => self.values(members, &Shape::Any),
                }
            }
            (Value::Object(members), Shape::Tagged { tag, variants }) => {
                self.tagged(members, tag, variants)
            }
            (value, _) if unions::is_of_kind(&value, shape) => value,
            (value, _) => self.mismatch(&value, shape),
        }
    }

    fn items(&mut self, items: Vec<Value>, shape: &Shape) -> Value {
        let item = |(index, item)| {
            self.path.0.push(Segment::Index(index));
            let item = self.value(item, shape);
            self.path.0.pop();
            item
        };
        Value::List(items.into_iter().enumerate().map(item).collect())
    }

    fn values(&mut self, members: Map, shape: &Shape) -> Value {
        let keeps_nulls = self.keeps_nulls;
        let present = members
            .into_iter()
            .filter(|(_, member)| keeps_nulls || *member.exposed() != Value::Null);
        let member = |(key, member)| match self.in_secret {
            // The keys of a secret map are secret too.
            true => (key, self.under("[secret]".to_owned(), |this| this.value(member, shape)).1),
            false => self.under(key, |this| this.value(member, shape)),
        };
        Value::Object(present.map(member).collect())
    }

    fn mismatch(&mut self, value: &Value, shape: &Shape) -> Value {
        let unquoted = value.as_str().and_then(guess).filter(|guess| text_of(guess).is_some());
        let hint = match (value, shape) {
            _ if unquoted.is_some_and(|guess| unions::is_of_kind(&guess, shape)) => {
                Some("remove the quotes")
            }
            (Value::String(_), Shape::Bool) => Some("write true or false"),
            (Value::Object(_) | Value::List(_), Shape::String) => {
                Some("`fn::toJSON` turns it into text")
            }
            (_, Shape::List(_)) => Some("put each item on a line that starts with `- `"),
            (_, Shape::Asset) => {
                Some("use `fn::fileAsset`, `fn::stringAsset` or `fn::fileArchive`")
            }
            (Value::Resource(_), _) => {
                Some("a resource alone stands for its ID, which is a string")
            }
            _ => None,
        };
        let fault = format!("must be {}, but is {}", describe(shape), kind_of(value));
        self.report(&fault, hint.map(String::from));
        Value::UNKNOWN
    }
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Any => "anything",
        Shape::Bool => "a boolean",
        Shape::Integer => "an integer",
        Shape::Number => "a number",
        Shape::String => "a string",
        Shape::Asset => "an asset or an archive",
        Shape::List(_) => "a list",
        Shape::Map(_) | Shape::Object(_) | Shape::Tagged { .. } => "an object",
        Shape::OneOf(shapes) => {
            let mut kinds: Vec<_> = shapes.iter().map(describe).collect();
            kinds.dedup();
            return kinds.join(" or ");
        }
    }
    .to_owned()
}
