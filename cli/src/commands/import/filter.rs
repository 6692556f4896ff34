//! `--include` and `--exclude`.

use std::collections::HashSet;

use cairn_engine::id;
use cairn_native::discover::Discovered;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};

/// The ways to choose resources that have no filter.
const UNFILTERED: [&str; 4] = ["resource", "file", "from_pulumi", "from_terraform"];

#[derive(clap::Args)]
pub(super) struct Patterns {
    /// Of a group, import only what has this name, type or ID, with its children; `*` is a
    /// wildcard; may be repeated
    #[arg(long, value_name = "PATTERN", conflicts_with_all = UNFILTERED)]
    include: Vec<String>,

    /// Of a group, pass over what has this name, type or ID, with its children; may be repeated
    #[arg(long, value_name = "PATTERN", conflicts_with_all = UNFILTERED)]
    exclude: Vec<String>,
}

pub(super) struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Patterns {
    pub(super) fn compile(&self) -> Result<Filter> {
        Ok(Filter { include: compile(&self.include)?, exclude: compile(&self.exclude)? })
    }
}

fn compile(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let glob = GlobBuilder::new(pattern.trim_end_matches('/')).case_insensitive(true).build();
        set.add(glob.map_err(|error| Error::new(error.to_string()))?);
    }
    set.build().map_err(|error| Error::new(error.to_string()))
}

fn matches(set: &GlobSet, found: &Discovered) -> bool {
    let name = id::name(&found.id);
    [name, found.token, &found.arm_type, &found.id].into_iter().any(|text| set.is_match(text))
}

impl Filter {
    pub(super) fn excludes(&self, found: &Discovered) -> bool {
        matches(&self.exclude, found)
    }

    /// A test for what `--include` asks for among `all`. Naming the group takes in the group alone.
    pub(super) fn inclusion(
        &self,
        all: &mut dyn Iterator<Item = &Discovered>,
        group: &str,
    ) -> impl Fn(&str) -> bool + use<> {
        let named = all.filter(|found| matches(&self.include, found));
        let named: HashSet<_> = named.map(|found| id::fold(&found.id)).collect();
        let (group, is_open) = (id::fold(group), self.include.is_empty());
        move |id| {
            let id = id::fold(id);
            let mut parents = id::ancestors(&id).take_while(|above| **above != group);
            is_open || named.contains(&id) || parents.any(|above| named.contains(above))
        }
    }
}
