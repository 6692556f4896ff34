//! The properties that options name. An option that names none would guard nothing, and nothing
//! else would say so.

use super::loader::Loader;
use crate::diagnostic::{Diagnostic, Span, near_miss};
use crate::path::{PropertyPath, Segment};
use crate::stack::{Builtin, Declaration, NodeKind, Options, Place};

/// How many written keys are compared with one step of a path.
const MOST_COMPARED: usize = 4096;

impl Loader<'_> {
    /// Checks the option `word` of the current node, which is at `span`.
    pub(super) fn check_named_properties(&mut self, word: &str, options: &Options, span: Span) {
        let NodeKind::Resource(own) = &self.stack.nodes[self.current].kind else { return };
        let paths = match word {
            "hideDiffs" => &options.hide_diffs[..],
            "ignoreChanges" => &options.ignore_changes,
            "replaceOnChanges" => &options.replace_on_changes,
            _ => &[],
        };
        let secrets = options.additional_secret_outputs.iter();
        let secrets = secrets.filter(|_| word == "additionalSecretOutputs");
        let faults = paths.iter().filter_map(|path| self.input_fault(own, path));
        let faults = faults.chain(secrets.filter_map(|name| self.secret_output_fault(own, name)));
        let placed = |fault: Diagnostic| {
            let message = format!("`{word}` names {}", fault.message);
            Diagnostic { span: Some(span), message, ..fault }
        };
        let faults: Vec<_> = faults.map(placed).collect();
        self.stack.diagnostics.extend(faults);
    }

    fn input_fault(&self, own: &Declaration, path: &PropertyPath) -> Option<Diagnostic> {
        let (mut written, mut rest) = (&own.properties, &path.0[..]);
        while let Some((_, child)) = rest.first().and_then(|step| written.child(step)) {
            (written, rest) = (child, rest.get(1..)?);
        }
        // What is written out is checked as an input, and at the API version that state has.
        let unwritten = rest.first()?;
        let signature = &own.resource_type.schema().signature;
        let lacks = |object| self.dead_end(Place::of(object), signature, &path.0);
        if let Some((_, hint)) = lacks(&signature.inputs) {
            // Programs name outputs here too. Those never differ, so nothing is left unguarded.
            let is_output = path.root().is_some_and(|root| {
                signature.outputs.properties.contains_key(root)
                    && lacks(&signature.outputs).is_none()
            });
            return (!is_output).then(|| Diagnostic { hint, ..no_such(&path.to_string()) });
        }
        let Segment::Key(key) = unwritten else { return None };
        if key.contains(", ") {
            return Some(
                Diagnostic::error(None, format!("`{path}`, which looks like two paths"))
                    .hint("make each an item of the list"),
            );
        }
        let before = path.0.iter().take(path.0.len() - rest.len());
        let place = before.fold(Place::of(&signature.inputs), |at, step| at.step(step, signature));
        let meant = near_miss(key, written.keys().take(MOST_COMPARED))?;
        place.names().all(|name| name != key).then(|| {
            Diagnostic::error(None, format!("`{path}`, which is not among the properties"))
                .hint(format!("did you mean `{meant}`?"))
        })
    }

    fn secret_output_fault(&self, own: &Declaration, name: &str) -> Option<Diagnostic> {
        let signature = &own.resource_type.schema().signature;
        let (outputs, inputs) = (&signature.outputs.properties, &signature.inputs.properties);
        let mut properties = outputs.get(name).into_iter().chain(inputs.get(name));
        if name == "id" || properties.clone().any(|property| property.in_id) {
            let message =
                format!("`{name}`, which is in the resource's ID, so it cannot be secret");
            let hint = "IDs are shown and stored in the clear; for a random secret, use `random:RandomPassword`";
            return Some(Diagnostic::error(None, message).hint(hint));
        }
        properties.next().is_none().then(|| {
            let root = name.split(['.', '[']).next().filter(|root| outputs.contains_key(*root));
            let hint = match root {
                Some(root) => Some(format!("only a whole output can be marked: write `{root}`")),
                None => self.suggest(name, outputs.keys().chain(inputs.keys()).map(String::as_str)),
            };
            Diagnostic { hint, ..no_such(name) }
        })
    }
}

fn no_such(name: &str) -> Diagnostic {
    Diagnostic::error(None, format!("`{name}`, which this type does not have"))
}

/// Programs also list inputs that are no outputs under `additionalSecretOutputs`, to hide them.
pub(super) fn mark_secret_inputs(own: &mut Declaration) {
    let outputs = &own.resource_type.schema().signature.outputs.properties;
    for name in &own.options.additional_secret_outputs {
        if !outputs.contains_key(name) {
            own.properties.wrap_member(name, |it| it.under(Builtin::Secret));
        }
    }
}
