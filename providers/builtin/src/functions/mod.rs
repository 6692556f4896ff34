//! Pure functions. The package `std` gives them named arguments and one `result`, and an
//! expression gives them in the order of their parameters, as in Terraform.

mod collections;
mod conversion;
mod dates;
mod documents;
mod encoding;
mod format;
mod network;
mod numbers;
mod sets;
mod text;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::files::Files;
use cairn_engine::provider::{Call, Function, Parameter, ProviderError};
use cairn_engine::schema::FileUse;
use cairn_engine::schema::{FunctionSchema, Property, Shape, Signature};
use cairn_engine::value::{Map, Value};

use crate::package::Functions;
use crate::properties::object;

/// No result may be larger, which is the engine's limit on one value.
const MAX_BYTES: usize = 16 << 20;

/// A result, or why there is none. The reason quotes no argument, since one may be secret.
type Outcome = Result<Value, String>;

/// A name, its parameters, and what it computes.
type Definition = (&'static str, &'static [Parameter], fn(&Arguments) -> Outcome);

const INPUT: Parameter = Parameter::Text("input");

fn property(parameter: Parameter) -> Property {
    let list = |item| Shape::List(Box::new(item));
    let shape = match parameter {
        Parameter::Text(_) => Shape::String,
        Parameter::Integer(_) => Shape::Integer,
        Parameter::Number(_) => Shape::Number,
        Parameter::List(_) => list(Shape::Any),
        Parameter::Texts(_) => list(Shape::String),
        Parameter::Numbers(_) => list(Shape::Number),
        Parameter::Object(_) => Shape::Map(Box::new(Shape::Any)),
        Parameter::Any(_) => Shape::Any,
        Parameter::Optional(inner) => return Property { required: false, ..property(*inner) },
        Parameter::Rest(inner) | Parameter::Moved(inner) => return property(*inner),
    };
    Property { required: true, ..Property::new(shape) }
}

/// Arguments that fit their parameters. Only the members of one that is `Moved` may be secret.
struct Arguments<'a> {
    values: Map,
    /// The call is in an expression. Where Pulumi's `std` departs from Terraform, it gets Terraform's.
    is_terraforms: bool,
    files: &'a dyn Files,
    folder: &'a Path,
}

impl Arguments<'_> {
    fn value(&self, name: &str) -> &Value {
        self.values.get(name).unwrap_or(&Value::Null)
    }

    fn text(&self, name: &str) -> &str {
        self.value(name).as_str().unwrap_or_default()
    }

    fn input(&self) -> &str {
        self.text("input")
    }

    fn list(&self, name: &str) -> &[Value] {
        self.value(name).as_list().unwrap_or_default()
    }

    fn integer(&self, name: &str) -> Option<i64> {
        self.value(name).as_number()?.as_i64()
    }

    fn number(&self, name: &str) -> Option<f64> {
        self.value(name).as_number().map(|number| number.as_f64())
    }
}

fn list(items: impl IntoIterator<Item = Value>) -> Outcome {
    Ok(Value::List(items.into_iter().collect()))
}

/// Refuses a result of `count` pieces of `each` bytes before it is built.
fn within_limit(count: usize, each: usize) -> Result<(), String> {
    match count.saturating_mul(each) {
        0..=MAX_BYTES => Ok(()),
        _ => Err(format!("the result would exceed the limit of {} MiB", MAX_BYTES >> 20)),
    }
}

pub(crate) fn all() -> Functions {
    let groups = [
        collections::ALL,
        conversion::ALL,
        dates::ALL,
        documents::ALL,
        encoding::ALL,
        network::ALL,
        numbers::ALL,
        sets::ALL,
        text::ALL,
    ];
    let define = |&(name, parameters, compute): &Definition| -> Arc<dyn Function> {
        let signature = Signature {
            inputs: object(parameters.iter().map(|it| (it.name(), property(*it)))),
            outputs: object([("result", Property::new(Shape::Any))]),
            is_derived: true,
            ..Signature::default()
        };
        let token = format!("std:index:{name}");
        let file_argument = match name {
            "file" | "filebase64" => Some(("input", FileUse::Text)),
            "fileset" => None,
            _ => name.starts_with("file").then_some(("input", FileUse::Digest)),
        };
        let schema =
            FunctionSchema { token, signature, unaffected_by_updates: true, file_argument };
        Arc::new(Pure { schema, parameters, compute })
    };
    let mut functions: Functions = groups.into_iter().flatten().map(define).collect();
    functions.sort_by(|one, other| one.schema().token.cmp(&other.schema().token));
    functions
}

struct Pure {
    schema: FunctionSchema,
    parameters: &'static [Parameter],
    compute: fn(&Arguments) -> Outcome,
}

#[async_trait]
impl Function for Pure {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    fn compute(
        &self,
        arguments: &Map,
        files: &dyn Files,
        folder: &Path,
    ) -> Option<Result<Value, ProviderError>> {
        if arguments.values().any(|argument| argument.has_unknown() || argument.has_sealed()) {
            return Some(Ok(Value::UNKNOWN));
        }
        let values =
            arguments.iter().map(|(name, value)| (name.clone(), value.revealed())).collect();
        let outcome = (self.compute)(&Arguments { values, is_terraforms: false, files, folder });
        let is_secret = arguments.values().any(Value::has_secret);
        let result = outcome.map(|result| if is_secret { Value::secret(result) } else { result });
        let result = result.map(|result| Map::from([("result".to_owned(), result)]).into());
        Some(result.map_err(ProviderError::refused))
    }

    fn parameters(&self) -> &'static [Parameter] {
        self.parameters
    }

    fn evaluate(&self, values: Map, files: &dyn Files, folder: &Path) -> Outcome {
        (self.compute)(&Arguments { values, is_terraforms: true, files, folder })
    }

    async fn call(&self, _: Call<'_>, _: &Map) -> Result<Value, ProviderError> {
        Err(ProviderError::refused(format!("`{}` is computed, not called", self.schema.token)))
    }
}
