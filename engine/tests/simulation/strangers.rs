//! What other people do to the cloud between two runs.

use cairn_engine::id;
use cairn_engine::value::Map;
use fastrand::Rng;

use crate::cloud::canonical;
use crate::design::Design;
use crate::invariants::id_of;
use crate::package::Kind;
use crate::site::Site;

pub(crate) const DRIFTED: &str = "drifted";

impl Site {
    /// Makes a resource that no stack manages, and gives the design that imports it. `design` must
    /// be applied.
    pub(crate) async fn add_stranger(&self, design: &mut Design, random: &mut Rng) -> Design {
        let (state, mut it) = (self.state().await, design.plain(random));
        let name = it.name.clone().unwrap();
        let above = it.parent.map(|parent| id_of(design.find(parent), design, &state));
        let id = match (it.kind, &above) {
            (Kind::Key, _) => name.clone(),
            (Kind::Item, Some(above)) => format!("{above}/items/{name}"),
            (Kind::Part, Some(above)) => format!("{above}/parts/{name}"),
            (_, Some(above)) => format!("{above}/files/{name}"),
            (_, None) => format!("/subscriptions/s/groups/{name}"),
        };
        let world = &mut *self.cloud.world();
        let note = format!("t{}", random.u8(..2));
        let mut inputs = vec![("name", name.as_str()), ("size", "s0"), ("note", &note)];
        for above in above.iter().flat_map(|above| id::and_ancestors(above).step_by(2)) {
            let input = if above.contains("/items/") { "item" } else { "group" };
            inputs.extend(above.contains("/groups/").then(|| (input, id::name(above))));
        }
        let mut inputs: Map =
            inputs.into_iter().map(|(name, it)| (name.to_owned(), it.into())).collect();
        let location = above
            .as_ref()
            .map_or("l0".into(), |it| world.things[&canonical(it)].inputs["location"].clone());
        inputs.extend(
            matches!(it.kind, Kind::Group | Kind::Item).then(|| ("location".to_owned(), location)),
        );
        world.overwrite(&id, inputs).unwrap();
        world.things.get_mut(&canonical(&id)).unwrap().is_foreign = true;

        let mut importing = design.settled();
        it.import = Some(id);
        importing.resources.push(it);
        importing
    }

    /// Changes the note of a declared resource, and gives its canonical ID. Files are left alone:
    /// this cloud's folders send every file with each write.
    pub(crate) async fn add_drift(&self, design: &Design, random: &mut Rng) -> Option<String> {
        let it = random.choice(&design.resources).filter(|it| it.kind != Kind::File)?;
        let id = canonical(&id_of(it, design, &self.state().await));
        self.cloud.world().things.get_mut(&id)?.inputs.insert("note".to_owned(), DRIFTED.into());
        Some(id)
    }

    /// Deletes a declared resource.
    pub(crate) async fn remove_one(&self, design: &Design, random: &mut Rng) {
        let state = self.state().await;
        if let Some(it) = random.choice(&design.resources) {
            self.cloud.world().delete(&canonical(&id_of(it, design, &state)));
        }
    }
}
