//! The order of loading.

use super::LoadOptions;
use super::loader::Loader;
use super::pending::Pending;
use super::scope::Scope;
use crate::diagnostic::Span;
use crate::diagnostic::in_file_order;
use crate::files::Files;
use crate::provider::Packages;
use crate::stack::{Expansion, Source};
use crate::stack::{NodeId, NodeKind, Stack};
use crate::yaml::{Entry, Yaml};
use std::sync::Arc;

/// Loads the project file, the program and the instance's config.
pub fn load(options: &LoadOptions, files: Arc<dyn Files>, packages: &Packages) -> Stack {
    let mut loader = Loader::new(options, files, packages);
    if let Some(project) = loader.read_project(options) {
        let unusable = loader.admit_providers(&project);
        unusable.into_iter().for_each(|fault| loader.report(fault));
        loader.declare_pulumi(&project.root);
        let variables = loader.declare_section(&project.program, "variables");
        let resources = loader.declare_section(&project.program, "resources");
        loader.load_config(&project, options);
        loader.define_components(&project.program, None);
        loader.read_packages(&project.manifest, &project.root);
        loader.refuse_circles();
        for (node, entry) in variables {
            loader.defer(node, Scope::default(), Pending::Value(entry.clone()));
        }
        for (node, entry) in resources {
            loader.defer(node, Scope::default(), Pending::Declaration(entry.clone()));
        }
        loader.expand_all();
        if loader.is_too_large {
            // With nodes half made, any further check would only report what follows from that.
            loader.mask_all_suspects(&project.program);
            loader.stack.nodes.clear();
            loader.stack.expansion = Expansion::default();
            return loader.finish();
        }
        loader.load_outputs(&project.program);
        options.query.iter().for_each(|query| loader.load_query(query));
        loader.load_options();
        let named = loader.check_unused();
        loader.verify(&project, &named);
        loader.refuse_declared_removals();
        loader.drop_unnamed_groups();
    }
    loader.load_rulebook(options);
    loader.finish()
}

/// Loads the config alone, with none of the declarations.
pub fn load_config(options: &LoadOptions, files: Arc<dyn Files>) -> Stack {
    load_config_with(options, files, &Packages::default())
}

/// Like [`load_config`], with the settings of `packages` typed, and secret where they are.
pub fn load_config_with(
    options: &LoadOptions,
    files: Arc<dyn Files>,
    packages: &Packages,
) -> Stack {
    let mut loader = Loader::new(options, files, packages);
    if let Some(project) = loader.read_project(options) {
        loader.mask_all_suspects(&project.program);
        // Config can be read and set with no provider at hand.
        loader.admit_providers(&project);
        loader.declare_pulumi(&project.root);
        loader.load_config(&project, options);
    }
    loader.finish()
}

impl Loader<'_> {
    fn declare_section<'y>(&mut self, program: &'y Yaml, name: &str) -> Vec<(NodeId, &'y Entry)> {
        let entries = self.section(program, name);
        self.names.reserve(entries.len());
        entries
            .iter()
            .filter_map(|entry| Some((self.declare(&entry.key, entry.span)?, entry)))
            .collect()
    }

    fn load_query(&mut self, query: &str) {
        let is_wrapped = query.starts_with("${") && query.ends_with('}');
        let text = if is_wrapped { query.to_owned() } else { format!("${{{query}}}") };
        let span =
            Span { source: self.stack.sources.len() as u32, start: 0, end: text.len() as u32 };
        self.stack.sources.push(Source::new("the expression".to_owned(), text.clone()));
        let node = self.add_node("the expression", span);
        self.define(node, |loader| NodeKind::Value(loader.string(&text, span)));
        self.stack.query = Some(node);
    }

    fn load_outputs(&mut self, program: &Yaml) {
        self.in_output = true;
        for entry in self.section(program, "outputs") {
            let node = self.add_node(&entry.key, entry.span);
            self.define(node, |loader| NodeKind::Output(loader.compile(&entry.value)));
        }
        self.in_output = false;
    }

    fn finish(mut self) -> Stack {
        self.stack.diagnostics = in_file_order(std::mem::take(&mut self.stack.diagnostics));
        self.censor_messages();
        self.stack
    }
}
