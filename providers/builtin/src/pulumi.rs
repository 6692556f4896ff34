//! `pulumi:Stash`, and the function that stack references call.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::provider::{Call, Function, PRIVATE_OUTPUT_NAMES, ProviderError};
use cairn_engine::schema::{ForceNew, FunctionSchema, Property, Shape, Signature};
use cairn_engine::value::{Map, Value};

use crate::inputs::text;
use crate::local::{Local, Made};
use crate::package::{Functions, Resources};
use crate::properties::{object, required, string};

/// What a stack reference sees of another stack.
#[derive(Clone, Default)]
pub struct StackOutputs {
    /// By name.
    pub values: Map,
    /// The names of those that hold the text of a private file.
    pub private: Vec<String>,
}

/// Finds the state of other stacks.
#[async_trait]
pub trait StackReader: Send + Sync {
    /// The outputs of the stack `name`: `STACK`, `PROJECT/STACK` or `ORGANIZATION/PROJECT/STACK`.
    async fn outputs(&self, name: &str) -> Result<StackOutputs, ProviderError>;

    /// The same, of a stack that is in this run too, and so needs no read. They may be unknown.
    fn planned(&self, _name: &str) -> Option<StackOutputs> {
        None
    }
}

pub(crate) fn all() -> Resources {
    let any = || Property::new(Shape::Any);
    let mut stash = Local::new(
        "pulumi:index:Stash",
        vec![("input", any())],
        vec![("output", any())],
        |inputs| {
            let first = inputs.get("input").cloned().unwrap_or_default();
            Ok(Made { id: uuid::Uuid::new_v4().to_string(), outputs: vec![("output", first)] })
        },
    );
    // Keeping the first value through later changes is what a stash is for.
    for input in stash.schema.signature.inputs.properties.values_mut() {
        input.force_new = ForceNew::No;
    }
    vec![stash.shared()]
}

pub(crate) fn functions(stacks: &Arc<dyn StackReader>) -> Functions {
    let outputs = [
        ("id", string()),
        ("name", string()),
        ("outputs", Property::new(Shape::Map(Box::new(Shape::Any)))),
        (PRIVATE_OUTPUT_NAMES, Property::new(Shape::List(Box::new(Shape::String)))),
        ("secretOutputNames", Property::new(Shape::List(Box::new(Shape::String)))),
    ];
    let (inputs, outputs) = (object([("name", required(string()))]), object(outputs));
    let schema = FunctionSchema {
        file_argument: None,
        token: "pulumi:pulumi:getStackReference".to_owned(),
        signature: Signature { inputs, outputs, is_derived: true, ..Signature::default() },
        unaffected_by_updates: true,
    };
    vec![Arc::new(StackReference { schema, stacks: Arc::clone(stacks) })]
}

struct StackReference {
    schema: FunctionSchema,
    stacks: Arc<dyn StackReader>,
}

#[async_trait]
impl Function for StackReference {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    fn compute(
        &self,
        arguments: &Map,
        _: &dyn cairn_engine::files::Files,
        _: &std::path::Path,
    ) -> Option<Result<Value, ProviderError>> {
        let name = text(arguments, "name")?;
        Some(Ok(reference(name, self.stacks.planned(name)?)))
    }

    async fn call(&self, _: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let name = text(arguments, "name").unwrap_or_default();
        Ok(reference(name, self.stacks.outputs(name).await?))
    }
}

fn reference(name: &str, StackOutputs { values: outputs, private }: StackOutputs) -> Value {
    let secret = outputs.iter().filter(|(_, output)| output.has_secret());
    let secret = Value::List(secret.map(|(name, _)| name.as_str().into()).collect());
    let members = [
        ("id", name.into()),
        ("name", name.into()),
        ("outputs", outputs.into()),
        (PRIVATE_OUTPUT_NAMES, Value::List(private.into_iter().map(Value::from).collect())),
        ("secretOutputNames", secret),
    ];
    Map::from(members.map(|(key, member)| (key.to_owned(), member))).into()
}
