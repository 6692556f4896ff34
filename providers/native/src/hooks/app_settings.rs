//! A web app's settings and connection strings, where people put passwords under any name.

use cairn_engine::schema::ResourceSchema;

use crate::resource::Hooks;

pub(super) struct AppSettings;

impl Hooks for AppSettings {
    fn amend(&self, schema: &mut ResourceSchema) {
        for side in [&mut schema.signature.inputs, &mut schema.signature.outputs] {
            if let Some(settings) = side.properties.get_mut("properties") {
                settings.secret_unless_declared = true;
            }
        }
    }
}
