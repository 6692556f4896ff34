//! The engine's shapes as JSON Schema. Types share many objects, so each is defined once.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use cairn_engine::schema::{Compare, ForceNew, ObjectRef, ObjectShape, Property, Shape, Signature};
use serde_json::{Map, Value as Json, json};

#[derive(Default)]
pub(super) struct Definitions {
    by_name: Map<String, Json>,
    /// The number in each object's name, by a hash of it and of all that it can hold.
    numbers: HashMap<u64, usize>,
}

pub(super) fn reference(name: &str) -> Json {
    json!({"$ref": format!("#/definitions/{name}")})
}

/// A reference or a builtin may stand for any value.
pub(super) fn or_expression(schema: Json) -> Json {
    json!({"anyOf": [schema, reference("expression")]})
}

impl Definitions {
    /// The schema of a type's inputs. Those that `is_filled_in` accepts are never required.
    pub(super) fn inputs(
        &mut self,
        signature: &Signature,
        is_filled_in: impl Fn(&str) -> bool,
    ) -> Json {
        let objects = reachable(signature, &signature.inputs);
        let mut names = HashMap::new();
        let mut unseen = Vec::new();
        for (at, hash) in fingerprints(&objects) {
            let next = self.numbers.len();
            let number = *self.numbers.entry(hash).or_insert(next);
            unseen.extend((number == next).then_some(at));
            names.insert(at, format!("o{number}"));
        }
        let name_of = |object: ObjectRef| names.get(&object.0).cloned().unwrap_or_default();
        for (at, shape) in unseen.iter().filter_map(|at| objects.get_key_value(at)) {
            self.by_name.insert(name_of(ObjectRef(*at)), object(shape, &name_of, &|_| false));
        }
        or_expression(object(&signature.inputs, &name_of, &is_filled_in))
    }

    pub(super) fn finish(mut self) -> Json {
        let expression = json!({"anyOf": [
            {"type": "null"},
            {"type": "string", "pattern": "\\$[{<]"},
            {
                "type": "object",
                "minProperties": 1,
                "maxProperties": 1,
                "propertyNames": {"pattern": "^[Ff][Nn]::"},
            },
        ]});
        self.by_name.insert("expression".to_owned(), expression);
        // A number or a flag is taken as its text where a string is wanted.
        let string = json!({"type": ["string", "number", "boolean"]});
        self.by_name.insert("string".to_owned(), or_expression(string));
        for name in ["boolean", "integer", "number"] {
            self.by_name.insert(name.to_owned(), or_expression(json!({"type": name})));
        }
        self.by_name.into()
    }
}

fn held_by(object: &ObjectShape) -> Vec<usize> {
    let mut shapes: Vec<_> = object.properties.values().map(|property| &property.shape).collect();
    let mut held = Vec::new();
    while let Some(shape) = shapes.pop() {
        match shape {
            Shape::Object(object) => held.push(object.0),
            Shape::Tagged { variants, .. } => {
                held.extend(variants.iter().map(|(_, object)| object.0))
            }
            Shape::List(element) | Shape::Map(element) => shapes.push(element),
            Shape::OneOf(choices) => shapes.extend(choices),
            _ => {}
        }
    }
    held
}

fn reachable<'a>(signature: &'a Signature, from: &ObjectShape) -> BTreeMap<usize, &'a ObjectShape> {
    let (mut found, mut open) = (BTreeMap::new(), held_by(from));
    while let Some(at) = open.pop() {
        if let Some(object) = signature.objects.get(at).filter(|it| found.insert(at, *it).is_none())
        {
            open.extend(held_by(object));
        }
    }
    found
}

/// For each object, a hash of a walk over all that it can hold. Objects are recursive, so one
/// that is met again counts by its place in the walk.
fn fingerprints(objects: &BTreeMap<usize, &ObjectShape>) -> Vec<(usize, u64)> {
    let own = |(at, shape): (&usize, &&ObjectShape)| {
        let mut hasher = DefaultHasher::new();
        object(shape, &|_| String::new(), &|_| false).hash(&mut hasher);
        (*at, (hasher.finish(), held_by(shape)))
    };
    let nodes: HashMap<_, _> = objects.iter().map(own).collect();
    let fingerprint = |start: &usize| {
        let (mut hasher, mut places, mut open) =
            (DefaultHasher::new(), HashMap::new(), vec![*start]);
        while let Some(at) = open.pop() {
            let next = places.len();
            let place = *places.entry(at).or_insert(next);
            place.hash(&mut hasher);
            if let Some((own, held)) = nodes.get(&at).filter(|_| place == next) {
                own.hash(&mut hasher);
                open.extend(held);
            }
        }
        (*start, hasher.finish())
    };
    objects.keys().map(fingerprint).collect()
}

type Names<'a> = &'a dyn Fn(ObjectRef) -> String;

fn object(shape: &ObjectShape, name_of: Names<'_>, is_filled_in: &dyn Fn(&str) -> bool) -> Json {
    let properties = shape.properties.iter();
    let required = properties
        .clone()
        .filter(|(name, it)| it.required && it.default.is_none() && !is_filled_in(name));
    let required: Vec<_> = required.map(|(name, _)| name).collect();
    let properties: Map<_, _> =
        properties.map(|(name, it)| (name.clone(), member(it, name_of))).collect();
    json!({
        "type": "object",
        "additionalProperties": false,
        "properties": properties,
        "required": required,
    })
}

fn member(property: &Property, name_of: Names<'_>) -> Json {
    let schema = value(property, &property.shape, name_of);
    let forces = property.in_id || property.force_new == ForceNew::Always;
    let notes =
        [forces.then_some("A change replaces the resource."), property.secret.then_some("Secret.")];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    // Draft 7 ignores whatever stands beside a `$ref`.
    if notes.is_empty() {
        schema
    } else {
        json!({"description": notes.join(" "), "allOf": [schema]})
    }
}

fn value(property: &Property, shape: &Shape, name_of: Names<'_>) -> Json {
    let inner = |shape| value(property, shape, name_of);
    match shape {
        Shape::Any | Shape::Asset => json!({}),
        Shape::Bool => reference("boolean"),
        Shape::Integer => reference("integer"),
        Shape::Number => reference("number"),
        Shape::String => string(property),
        Shape::List(element) => or_expression(json!({"type": "array", "items": inner(element)})),
        Shape::Map(element) => {
            or_expression(json!({"type": "object", "additionalProperties": inner(element)}))
        }
        Shape::Object(object) => or_expression(reference(&name_of(*object))),
        Shape::Tagged { variants, .. } => {
            let variants: Vec<_> =
                variants.iter().map(|(_, object)| reference(&name_of(*object))).collect();
            or_expression(json!({"anyOf": variants}))
        }
        Shape::OneOf(shapes) => json!({"anyOf": shapes.iter().map(inner).collect::<Vec<_>>()}),
    }
}

/// The listed values are offered for completion, and others are accepted where cairn takes them.
fn string(property: &Property) -> Json {
    let Some(limits) = property.limits.as_ref().filter(|limits| !limits.allowed.is_empty()) else {
        return reference("string");
    };
    let listed = json!({"enum": limits.allowed});
    if limits.open {
        return json!({"anyOf": [listed, reference("string")]});
    } else if property.compare != Compare::Caseless {
        return or_expression(listed);
    }
    let in_any_case = |letter: char| match letter {
        _ if letter.is_ascii_alphabetic() => {
            format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase())
        }
        _ if letter.is_ascii_digit() => letter.to_string(),
        _ => ".".to_owned(),
    };
    let choices: Vec<String> =
        limits.allowed.iter().map(|it| it.chars().map(in_any_case).collect()).collect();
    let respelled = json!({
        "type": ["string", "number", "boolean"],
        "pattern": format!("^({})$", choices.join("|")),
    });
    json!({"anyOf": [listed, respelled, reference("expression")]})
}
