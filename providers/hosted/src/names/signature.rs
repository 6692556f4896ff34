//! A provider's schema as cairn's.

use cairn_engine::schema::{Compare, ObjectShape, Order, Property, Shape, Signature};

use crate::protocol::{Block, Field, Form, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    /// What a stack may set.
    Inputs,
    /// All of it.
    Outputs,
}

pub(crate) fn signature(block: &Block) -> Signature {
    let mut signature = Signature::default();
    signature.inputs = object(&mut signature, block, Side::Inputs);
    signature.outputs = object(&mut signature, block, Side::Outputs);
    signature
}

/// Whether the provider may itself come up with a secret.
pub(crate) fn yields_secrets(block: &Block) -> bool {
    block
        .fields
        .iter()
        .any(|it| (it.sensitive && it.computed) || it.kind.block().is_some_and(yields_secrets))
}

fn object(signature: &mut Signature, block: &Block, side: Side) -> ObjectShape {
    let mut object = ObjectShape::default();
    for (name, field) in block.properties().filter(|(_, it)| side == Side::Outputs || it.is_input())
    {
        if field.write_only {
            let reason = "no plan could show a change to a write-only argument; use its ordinary form, which state keeps encrypted";
            object.refused.insert(name.clone(), reason.to_owned());
        } else {
            object.properties.insert(name.clone(), property(signature, field, side));
        }
    }
    object
}

fn property(signature: &mut Signature, field: &Field, side: Side) -> Property {
    let kind = field.visible_type();
    Property {
        required: field.required && side == Side::Inputs,
        secret: field.sensitive,
        cloud_default: field.computed || field.form == Form::Member,
        order: if matches!(kind, Type::Set(_)) { Order::Set } else { Order::Significant },
        // The provider knows which spellings mean the same.
        compare: Compare::Verbatim,
        ..Property::new(shape(signature, kind, side))
    }
}

fn shape(signature: &mut Signature, kind: &Type, side: Side) -> Shape {
    match kind {
        Type::String => Shape::String,
        Type::Number => Shape::Number,
        Type::Bool => Shape::Bool,
        Type::Dynamic | Type::Tuple(_) => Shape::Any,
        Type::List(element) | Type::Set(element) => {
            Shape::List(Box::new(shape(signature, element, side)))
        }
        Type::Map(element) => Shape::Map(Box::new(shape(signature, element, side))),
        Type::Object(block) => {
            let object = object(signature, block, side);
            Shape::Object(signature.add(object))
        }
    }
}
