//! Every input and output on a registry page, at any depth, against the type's schema.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cairn_engine::schema::{ObjectShape, Property, Shape, Signature};
use regex::Regex;

use super::pinned;
use crate::support::shared;

/// A page lists each property once for each language. Java's line names the type of an object,
/// and YAML's, which is the last, names the values of an enumeration.
struct Listed {
    java: String,
    yaml: String,
}

/// The properties under each heading.
struct Page(BTreeMap<String, BTreeMap<String, Listed>>);

/// The saved page of deployments has lost these headings. Each stood before this text.
const LOST_HEADINGS: [(&str, &str); 2] = [
    ("ParametersLink", r"Uri string\s+The URI of the parameters file"),
    ("TemplateLink", r"ContentVersion string\s+.*\s+Id string"),
];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap()
}

/// The page's text, with a line `# NAME` before each list of properties.
fn with_headings(token: &str) -> String {
    let file = shared(&format!("pages/{}.txt", token.replace(':', ".")));
    let text = fs_err::read_to_string(file).unwrap().replace("\n, ", ", ");
    // One page has these between a property's name and its type.
    let marks = regex(r"(\s+(This property is required|Changes to this .* replacement)\.)+\s+");
    let text = marks.replace_all(&text, " ");
    let (main, types) = text.split_once("Supporting Types").unwrap();
    let main = regex(r"(?m)^ *(Inputs|Using \w+)$").replace_all(main, "# Inputs");
    let main = regex(r"(?m)^ *(Outputs|\w+ Result)$").replace_all(&main, "# Outputs");
    let mut types = regex(r"(?m)^ *([A-Z]\w+)(, \w+Args)?$").replace_all(types, "# $1").to_string();
    for (heading, start) in LOST_HEADINGS {
        types = regex(start).replace(&types, format!("\n# {heading}\n$0")).to_string();
    }
    format!("{main}{types}")
}

impl Page {
    fn read(token: &str) -> Self {
        let property = regex(r#"^([a-z][a-zA-Z0-9]*) ([A-Z"][^.]*)$"#);
        let of_yaml =
            regex(r#"^(String|Boolean|Number|Any|Property Map|\w+<[^,]*>|".*")( \|.*)?$"#);
        let mut sections: BTreeMap<String, BTreeMap<String, Listed>> = BTreeMap::new();
        for section in with_headings(token).split("\n# ").skip(1) {
            let heading = section.lines().next().unwrap();
            let mut first = BTreeMap::new();
            for line in section.lines().filter_map(|line| property.captures(line.trim())) {
                let (_, [name, shape]) = line.extract();
                let java = *first.entry(name).or_insert(shape);
                if of_yaml.is_match(shape) {
                    let listed = Listed { java: java.to_owned(), yaml: shape.to_owned() };
                    sections.entry(heading.to_owned()).or_default().insert(name.to_owned(), listed);
                }
            }
        }
        Self(sections)
    }

    /// Checks a section and those that it leads to, and gives their names.
    fn check(
        &self,
        section: &str,
        object: &ObjectShape,
        signature: &Signature,
    ) -> BTreeSet<String> {
        let mut visited = BTreeSet::new();
        let mut pending = vec![(section.to_owned(), object)];
        while let Some((section, object)) = pending.pop() {
            // Every resource has `id`, which the engine supplies.
            let listed = self.0[&section]
                .iter()
                .filter(|(name, _)| (&*section, name.as_str()) != ("Outputs", "id"));
            for (name, listed) in listed {
                let property = object.properties.get(name);
                let property = property.unwrap_or_else(|| panic!("{section} lacks {name}"));
                assert_shape(property, &listed.yaml, &format!("{section}.{name}"));
                let inner = listed.java.trim_end_matches('>').rsplit(['<', ',']).next().unwrap();
                if let Shape::Object(it) = innermost(&property.shape)
                    && !visited.contains(inner)
                {
                    pending.push((inner.to_owned(), &signature.objects[it.0]));
                }
            }
            visited.insert(section);
        }
        visited
    }
}

fn innermost(shape: &Shape) -> &Shape {
    match shape {
        Shape::List(item) | Shape::Map(item) => innermost(item),
        other => other,
    }
}

fn notation(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "Boolean".to_owned(),
        Shape::Integer | Shape::Number => "Number".to_owned(),
        Shape::String => "String".to_owned(),
        Shape::List(item) => format!("List<{}>", notation(item)),
        Shape::Map(item) => format!("Map<{}>", notation(item)),
        Shape::Object(_) => "Property Map".to_owned(),
        _ => "Any".to_owned(),
    }
}

fn assert_shape(property: &Property, listed: &str, place: &str) {
    let values: Vec<_> = listed.split('"').skip(1).step_by(2).collect();
    let expected = if values.is_empty() { listed } else { "String" };
    assert_eq!(notation(&property.shape), expected, "{place}");
    for value in values {
        let limits = property.limits.as_ref().unwrap();
        assert!(limits.allowed.iter().any(|known| known == value), "{place} lacks {value}");
    }
}

fn assert_page(token: &str, version: &str) {
    let connections = cairn_arm::Connections::from_variables::<&str, &str>([]);
    let package = cairn_native::package(Arc::new(connections));
    let page = Page::read(token);
    for token in [token, &pinned(token, version)] {
        let signature = match package.resource(token, None) {
            Ok(resource) => resource.schema().signature.clone(),
            Err(_) => package.function(token).unwrap().schema().signature.clone(),
        };
        let mut visited = page.check("Inputs", &signature.inputs, &signature);
        visited.extend(page.check("Outputs", &signature.outputs, &signature));
        // A page shows an output that is also an input only once, as the input.
        let outputs_of_inputs = page.0["Inputs"].iter().filter_map(|(name, listed)| {
            let Shape::Object(it) = signature.outputs.properties.get(name)?.shape else {
                return None;
            };
            let named = |section: &&String| {
                section.starts_with(&listed.java) && section.contains("Response")
            };
            Some((page.0.keys().filter(named).min_by_key(|it| it.len())?, &signature.objects[it.0]))
        });
        for (section, object) in outputs_of_inputs {
            visited.extend(page.check(section, object, &signature));
        }
        assert_eq!(visited, page.0.keys().cloned().collect(), "{token}");
        assert!(signature.inputs.properties.keys().eq(page.0["Inputs"].keys()), "{token}");
    }
}

#[test]
fn fleet() {
    assert_page("azure-native:containerservice:Fleet", "2024-05-02-preview");
}

#[test]
fn deployment() {
    assert_page("azure-native:resources:DeploymentAtSubscriptionScope", "2022-09-01");
}

#[test]
fn orchestrator() {
    assert_page("azure-native:delegatednetwork:OrchestratorInstanceServiceDetails", "2021-03-15");
}

#[test]
fn job() {
    assert_page("azure-native:app:getJob", "2023-04-01-preview");
}
