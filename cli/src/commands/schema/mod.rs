//! `cairn schema`: a JSON Schema of stack files, for editors.

mod definitions;

use std::collections::BTreeMap;

use cairn_engine::load::RESOURCE_OPTIONS;
use cairn_engine::provider::{Package, Packages, package_name};
use serde_json::{Map, Value as Json, json};

use self::definitions::{Definitions, or_expression, reference};
use super::explain::skeleton::filled_in;
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn schema > cairn.schema.json
  cairn schema azure:batch azure-native:network > cairn.schema.json

Then start the stack file with this line:
  # yaml-language-server: $schema=cairn.schema.json")]
pub(crate) struct Args {
    /// Check the properties only of types whose tokens start with one of these, which makes a
    /// schema that editors load faster
    #[arg(value_name = "PREFIX")]
    prefixes: Vec<String>,
}

/// Providers, and tokens in their long or versioned forms. Their properties go unchecked.
const OTHER_TOKENS: &str = "^pulumi:|^[^:]+:[^:]+/[^:]+:[^:]+$";

/// A component of the stack, or of a package that is no provider.
const COMPONENTS: &str = "^[^:]+$|^[^:]+:(index:)?[^:]+$";

pub(crate) fn run(args: &Args, context: &Context) -> Result<()> {
    let packages = context.packages()?;
    let mut tokens: Vec<(String, &dyn Package)> = Vec::new();
    for (_, package) in packages.iter() {
        tokens.extend(package.resource_tokens().into_iter().map(|token| (token, package)));
    }
    let starts =
        |token: &str, prefix: &String| token.to_lowercase().starts_with(&prefix.to_lowercase());
    if let Some(prefix) =
        args.prefixes.iter().find(|it| !tokens.iter().any(|(token, _)| starts(token, it)))
    {
        return Err(Error::new(format!("no type starts with `{prefix}`"))
            .hint("search with `cairn explain WORD`"));
    }
    let former = former_tokens(&packages);
    let mut definitions = Definitions::default();
    let mut cases = Vec::new();
    for (token, package) in &tokens {
        let is_wanted =
            args.prefixes.is_empty() || args.prefixes.iter().any(|prefix| starts(token, prefix));
        // Only a type that is asked for by name is worth a download.
        let is_wanted = is_wanted && (!args.prefixes.is_empty() || package.is_at_hand(token));
        let Some(Ok(found)) = is_wanted.then(|| package.resource(token, None)) else { continue };
        let schema = found.schema();
        let inputs =
            definitions.inputs(&schema.signature, |name| filled_in(schema, name).is_some());
        let names = [spellings(token), former.get(token).cloned().unwrap_or_default()].concat();
        cases.push(json!({
            "if": {"required": ["type"], "properties": {"type": {"enum": names}}},
            "then": {"properties": {"properties": inputs}},
        }));
    }
    let names: Vec<_> = tokens.iter().flat_map(|(token, _)| spellings(token)).collect();
    let former = former.into_values().flatten().collect();
    context.console.print(document(resource(names, former, cases), definitions).to_string());
    Ok(())
}

/// The tokens that each type once had, by its present one.
fn former_tokens(packages: &Packages) -> BTreeMap<String, Vec<String>> {
    let mut by_present = BTreeMap::<_, Vec<_>>::new();
    for token in packages.iter().flat_map(|(_, package)| {
        package.former_resource_tokens().into_iter().filter(|it| package.is_at_hand(it))
    }) {
        if let Ok(found) = packages.resource(&token, None) {
            by_present.entry(found.schema().token.clone()).or_default().push(token);
        }
    }
    by_present
}

/// A token, and its two-part form if it has one.
fn spellings(token: &str) -> Vec<String> {
    let short =
        token.split_once(":index:").map(|(_, name)| format!("{}:{name}", package_name(token)));
    [token.to_owned()].into_iter().chain(short).collect()
}

fn resource(tokens: Vec<String>, former: Vec<String>, cases: Vec<Json>) -> Json {
    let option = |name: &str| {
        let schema = match name {
            "protect" | "retainOnDelete" | "deleteBeforeReplace" => reference("boolean"),
            "additionalSecretOutputs"
            | "aliases"
            | "dependsOn"
            | "hideDiffs"
            | "ignoreChanges"
            | "providers"
            | "replaceOnChanges"
            | "replaceWith" => or_expression(json!({"type": "array"})),
            _ => json!({}),
        };
        (name.to_owned(), schema)
    };
    let options: Map<_, _> = RESOURCE_OPTIONS.into_iter().map(option).collect();
    json!({
        "type": "object",
        "required": ["type"],
        "additionalProperties": false,
        "properties": {
            "type": {
                "type": "string",
                "anyOf": [
                    {"enum": tokens},
                    {"enum": former, "doNotSuggest": true},
                    {"pattern": OTHER_TOKENS},
                    {"pattern": COMPONENTS, "not": {"pattern": "^(azure|azure-native|random|tls):"}},
                ],
            },
            "name": {"type": "string", "description": "The logical name. It defaults to the key."},
            "properties": {},
            "options": {
                "type": ["object", "null"],
                "additionalProperties": false,
                "properties": options,
            },
            "get": {
                "type": "object",
                "required": ["id"],
                "properties": {"id": reference("string")},
            },
            "defaultProvider": {"type": "boolean"},
            "forEach": {
                "type": ["object", "array", "integer", "string"],
                "description": "A map, a list of strings or a count: one instance for each.",
            },
            "when": reference("boolean"),
        },
        "allOf": cases,
    })
}

fn document(resource: Json, definitions: Definitions) -> Json {
    let section = json!({"type": ["object", "null"]});
    let resources = json!({"$ref": "#/properties/resources"});
    let component = json!({
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "description": {"type": "string"},
            "inputs": section,
            "variables": section,
            "resources": resources,
            "outputs": section,
        },
    });
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A cairn stack",
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "runtime": {"anyOf": [{"const": "yaml"}, {"type": "object"}]},
            "description": {"type": "string"},
            "cairn": {
                "type": "object",
                "additionalProperties": false,
                "properties": {"include": {"type": ["array", "string"]}, "removed": {"type": ["array", "string"]}},
            },
            "components": {"type": ["object", "null"], "additionalProperties": component},
            "config": section,
            "variables": section,
            "resources": {"type": ["object", "null"], "additionalProperties": resource},
            "outputs": section,
        },
        "definitions": definitions.finish(),
    })
}
