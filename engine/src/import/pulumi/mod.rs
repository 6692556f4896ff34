//! Takes over the state of a Pulumi stack, with no read.

mod export;
mod options;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub use self::export::ExportError;
use self::export::Resource;
use super::Import;
use super::context::{Candidate, Importer};
use crate::check::conform;
use crate::id::ResourceId;
use crate::mask::evidence;
use crate::path::PropertyPath;
use crate::plan::Survey;
use crate::provider::{Environment, LOCATION, Proposal, ProviderError, ResourceType};
use crate::schema::{Existence, ResourceSchema, Shape};
use crate::stack::{NodeId, Stack};
use crate::state::{Edit, Origin, Record, State, Status};
use crate::value::{Map, Value};

const STACK: &str = "pulumi:pulumi:Stack";
const PROVIDER: &str = "pulumi:providers:";
/// Lists the members beside it that the provider filled in.
const DEFAULTS: &str = "__defaults";

/// The output of `pulumi stack export`.
pub struct PulumiExport {
    resources: Vec<Resource>,
}

impl PulumiExport {
    /// Reads an export. The passphrase opens its secrets, unless they are in the clear.
    pub fn parse(text: &str, passphrase: Option<&str>) -> Result<Self, ExportError> {
        Ok(Self { resources: export::parse(text, passphrase)? })
    }

    /// The ID of each of its resources.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.managed().map(|resource| resource.head.marks.id.as_str())
    }

    fn managed(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|Resource { head, .. }| {
            head.marks.custom && !head.marks.external && !head.token.starts_with(PROVIDER)
        })
    }

    /// Makes a record of each resource that is not in state. A declaration is found by its type
    /// and logical name, as Pulumi finds it.
    pub fn import(&self, stack: &Stack, state: &State, environment: &Environment) -> Import {
        let survey = Survey::offline(stack, state, environment);
        let mut importer = Importer::new(stack, state, environment, survey);
        let mut names = Names::new(&importer);
        let mut lacking: BTreeMap<&str, (ProviderError, Vec<&str>)> = BTreeMap::new();
        for resource in self.managed() {
            let (token, name) = (&resource.head.token, resource.head.name());
            match importer.resolve(token, None) {
                Ok(found) => {
                    let outcome = importer.take_over(resource, found.schema(), &mut names);
                    outcome.unwrap_or_else(|error| importer.fail(name, error));
                }
                Err(error) => lacking.entry(token).or_insert((error, Vec::new())).1.push(name),
            }
        }
        for (token, (error, names)) in lacking {
            let message = format!("{} (the type of {})", error.message, names.join(", "));
            importer.fail(token, ProviderError { message, ..error });
        }
        let mut import = importer.finish();
        let root = self.resources.iter().find(|resource| resource.head.token == STACK);
        let mut outputs = root.map(|root| root.outputs.clone()).unwrap_or_default();
        outputs.retain(|_, value| *value != Value::Null && !value.has_unknown());
        if !import.edits.is_empty() && !outputs.is_empty() {
            outputs.extend(state.outputs.clone());
            import.edits.push(Edit::Outputs(outputs));
        }
        import
    }
}

/// By canonical token and logical name.
struct Names<'a> {
    declared: HashMap<(&'a str, &'a str), NodeId>,
    recorded: HashMap<(&'a str, &'a str), &'a Record>,
    recorded_ids: HashMap<ResourceId, &'a Arc<Record>>,
    /// Components let two resources of one type share a name, which a stack here cannot.
    used: HashSet<(String, String)>,
}

impl<'a> Names<'a> {
    fn new(importer: &Importer<'a>) -> Self {
        let records = importer.state.records.values().filter(|it| !it.retired);
        Self {
            declared: importer.declared_names(),
            recorded: records.map(|it| ((it.token.as_str(), it.name.as_str()), &**it)).collect(),
            recorded_ids: crate::plan::by_id(importer.state, importer.environment),
            used: HashSet::new(),
        }
    }
}

impl Importer<'_> {
    fn take_over(
        &mut self,
        resource: &Resource,
        schema: &ResourceSchema,
        names: &mut Names<'_>,
    ) -> Result<(), ProviderError> {
        let (name, marks) = (resource.head.name(), &resource.head.marks);
        if marks.pending_replacement {
            self.leave_out(name, "Pulumi has deleted it, to replace it");
            return Ok(());
        }
        let is_first = marks.delete || names.used.insert((schema.token.clone(), name.to_owned()));
        let node = names.declared.get(&(&schema.token, name)).copied().filter(|_| is_first);
        let declaration = node.and_then(|node| self.declaration(node));
        let token = declaration.map_or(&resource.head.token, |own| &own.token);
        let version = schema.version_output.and_then(|name| resource.outputs.get(name)?.as_str());
        let resource_type = self.resolve(token, version)?;
        let blank = self.blank_record(&*resource_type, node, None);
        let mut record = self.translate(resource, &*resource_type, blank)?;
        if let Some(decision) = node.and_then(|node| self.decision(node)) {
            restore_line_ends(schema, &decision.desired.inputs, &mut record.inputs);
        }
        let by_name =
            names.recorded.get(&(&schema.token, name)).filter(|_| is_first && !marks.delete);
        let by_id =
            schema.id(&record.id).and_then(|id| names.recorded_ids.get(&id)).map(|it| &***it);
        if let Some(known) = by_name.copied().or(by_id) {
            self.leave_out(name, format!("in state already, as `{}`", known.key));
            return Ok(());
        }
        if node.is_none() {
            record.name = if is_first { name.to_owned() } else { String::new() };
            record.origin = if marks.delete { Origin::Declared } else { Origin::Imported };
        }
        if marks.taint {
            self.leave_out(&format!("the taint of {name}"), "apply with --replace to replace it");
        }
        if !marks.resource_hooks.is_empty() {
            self.leave_out(&format!("the hooks of {name}"), "cairn runs no hooks");
        }
        let inherited = options::inherited(&resource.head.urn, marks, &schema.signature);
        let pinned = resource_type.schema().version_pinned.then(|| token.clone());
        self.candidates.push(Candidate {
            record,
            token: pinned.unwrap_or_else(|| schema.token.clone()),
            resource_type,
            declaration: node,
            preferred_key: Some(name.to_owned()),
            properties: None,
            declarable: None,
            is_broken: false,
            inherited,
        });
        Ok(())
    }

    /// The record has no answer of the cloud yet: the first refresh gives it one.
    fn translate(
        &mut self,
        resource: &Resource,
        resource_type: &dyn ResourceType,
        blank: Record,
    ) -> Result<Record, ProviderError> {
        let (schema, marks) = (resource_type.schema(), &resource.head.marks);
        let (inputs, unreadable) = inputs_of(resource, schema);
        let mut record = Record {
            id: marks.id.clone(),
            inputs,
            unreadable,
            retired: marks.delete,
            protect: marks.protect,
            retain_on_delete: marks.retain_on_delete,
            status: if marks.init_errors.is_empty() { Status::Ready } else { Status::Failed },
            ..blank
        };
        self.check_subscription(resource_type, &record)?;
        // Pulumi gives a few types an ID of its own making.
        let own = self.own_id(resource_type, &record);
        if let Some(own) = own.filter(|_| schema.existence != Existence::Local) {
            record.id = own;
        }
        let mut outputs = resource.outputs.clone();
        outputs.retain(|_, value| !value.has_unknown() && *value != Value::Null);
        outputs.remove(DEFAULTS);
        record.outputs =
            resource_type.plan(&Proposal::create(Some(&record.id), &record.inputs)).outputs;
        record.outputs.extend(outputs);
        let (signature, secrets) = (&schema.signature, &mut self.survey.secrets);
        secrets.learn(record.inputs.values());
        secrets.mark(&mut record.outputs, signature, &signature.outputs, &record.inputs);
        Ok(record)
    }
}

/// Pulumi drops the line end of a block that ends a file with no final newline. cairn reads such a
/// file like the clean one, and that alone is no reason to write.
fn restore_line_ends(schema: &ResourceSchema, declared: &Map, recorded: &mut Map) {
    for change in crate::diff::between_inputs(&schema.signature, recorded, declared) {
        let [old, new] =
            [&change.old, &change.new].map(|side| side.as_ref().and_then(Value::as_str));
        if old.is_some() && new.and_then(|new| new.strip_suffix('\n')) == old {
            change.path.copy(declared, recorded);
        }
    }
}

/// The inputs as cairn would have recorded them, and the places of those that it cannot use.
fn inputs_of(resource: &Resource, schema: &ResourceSchema) -> (Map, Vec<PropertyPath>) {
    let mut given = Value::Object(resource.inputs.clone());
    drop_defaults(&mut given);
    let mut given = given.as_object().cloned().unwrap_or_default();
    let name = schema.naming.as_ref().map(|naming| naming.property.as_str());
    for generated in name.into_iter().chain([LOCATION]) {
        PropertyPath::of(generated).copy(&resource.inputs, &mut given);
    }
    // The provider has checked these, so a property that cairn lacks is one that it added.
    given.retain(|name, _| schema.signature.inputs.properties.contains_key(name));
    let check =
        |given: &Map| conform(given.clone().into(), &schema.signature, &schema.token, &|_| true);
    let (_, problems) = check(&given);
    let is_misfit = |name: &String, value: &Value| {
        let is_asset = schema.signature.inputs.properties[name].shape == Shape::Asset;
        value.has_unknown()
            || (is_asset && !matches!(value.exposed(), Value::Asset(_)))
            || problems.iter().any(|it| it.is_error() && it.path == PropertyPath::of(name))
    };
    let (misfits, given): (Map, Map) =
        given.into_iter().partition(|(name, it)| is_misfit(name, it));
    let unreadable = misfits.keys().map(|name| PropertyPath::of(name)).collect();
    let mut inputs = check(&given).0;
    evidence::mark(&schema.signature, &mut inputs);
    (inputs, unreadable)
}

/// Cairn fills in defaults of its own, on both sides of a comparison.
fn drop_defaults(value: &mut Value) {
    match value {
        Value::Secret(inner) => drop_defaults(inner),
        Value::List(items) => items.iter_mut().for_each(drop_defaults),
        Value::Object(members) => {
            let listed = members.remove(DEFAULTS).unwrap_or_default();
            for name in listed.as_list().unwrap_or_default().iter().filter_map(Value::as_str) {
                members.remove(name);
            }
            members.values_mut().for_each(drop_defaults);
        }
        _ => {}
    }
}
