//! From a table to the engine's schema.

use cairn_engine::schema::{ObjectShape, Property, Shape, Signature};

use super::{Block, Field, Kind};

impl Block {
    /// The block's shape. Those of the blocks inside it are added to `signature`.
    pub(crate) fn shape(&self, signature: &mut Signature) -> ObjectShape {
        let properties =
            self.fields.iter().map(|field| (field.name.clone(), field.described(signature)));
        let refused = self.refused.iter().map(|&(name, reason)| (name.into(), reason.into()));
        ObjectShape { properties: properties.collect(), refused: refused.collect() }
    }
}

impl Field {
    fn described(&self, signature: &mut Signature) -> Property {
        let mut property = self.property.clone();
        if let Some(members) = self.members() {
            let object = members.shape(signature);
            let object = Shape::Object(signature.add(object));
            property.shape = match self.kind {
                Kind::Block(_) => object,
                _ => Shape::List(Box::new(object)),
            };
        }
        property
    }
}
