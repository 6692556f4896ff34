//! The provider's plan, as a forecast. It is made by a child that can reach nothing.

use std::time::Duration;

use cairn_engine::diagnostic::Problem;
use cairn_engine::diff::Change;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Forecast, Note, PriorState, Proposal, ProposalContext};
use cairn_engine::value::{Map, Symbol, Value};
use sha2::{Digest, Sha256};

use super::Resource;
use super::state::Stored;
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::gateway::Role;
use crate::lock;
use crate::names::signature::Side;
use crate::names::translate;
use crate::protocol::objects::{Blanks, is_same};
use crate::protocol::{Kind, Plan, State};
use crate::provider::Family;

/// A plan takes milliseconds, unless the provider is waiting for a network that it cannot reach.
const PATIENCE: Duration = Duration::from_secs(90);
/// Stands in a prior state for a text that only the real state has.
const UNTOLD: &str = "(not known)";
/// Types that get a new version, and with it a new ID, when one of these attributes changes.
const VERSIONED: [(&str, &[&str]); 2] = [
    ("azurerm_key_vault_secret", &["value", "value_wo_version"]),
    ("azurerm_key_vault_certificate", &["certificate", "certificate_policy"]),
];
const OF_A_VERSION: [&str; 5] = ["id", "version", "resourceId", "secretId", "resourceManagerId"];

impl Resource {
    pub(super) fn forecast(
        &self,
        proposal: &Proposal<'_>,
        context: ProposalContext<'_>,
    ) -> Forecast {
        let maps = [
            Some(context.settings),
            Some(proposal.inputs),
            context.prior.map(|it| it.inputs),
            context.prior.map(|it| it.outputs),
        ];
        let asked = maps
            .map(|it| it.cloned().map_or(Value::Null, Value::from))
            .into_iter()
            .chain([proposal.private.clone()]);
        let question = asked
            .map(|it| it.map_leaves(&spelled_out).to_revealed_json())
            .collect::<serde_json::Value>();
        let key = hex::encode(Sha256::digest(format!("{:?} {question}", proposal.id)));
        if let Some(known) = lock(&self.forecasts).get(&key) {
            return known.clone();
        }
        let ask = async {
            tokio::time::timeout(PATIENCE, self.ask(proposal, context))
                .await
                .map_err(|_| Error::Timeout)?
        };
        let answer = self.provider.children.block_on(ask).flatten();
        let forecast =
            answer.unwrap_or_else(|error| self.unanswered(error, context.prior.is_some()));
        lock(&self.forecasts).insert(key, forecast.clone());
        forecast
    }

    async fn ask(&self, proposal: &Proposal<'_>, context: ProposalContext<'_>) -> Result<Forecast> {
        let child = self.child(Role::Planner, context.settings, proposal.inputs).await?;
        let (plugin, mut config) = (&child.plugin, self.config(proposal.inputs));
        let validate = plugin.validate(Kind::Resource, &self.terraform, &config);
        let Some(prior) = context.prior else {
            let (mut verdict, plan) =
                tokio::join!(validate, plugin.plan(&self.terraform, None, &config));
            // A plan of what is not valid may have brought the provider down.
            if verdict.as_ref().is_err_and(Error::is_interruption) {
                let again = self.child(Role::Planner, context.settings, proposal.inputs).await?;
                verdict = again.plugin.validate(Kind::Resource, &self.terraform, &config).await;
            }
            if let Err(Error::Refusal(faults)) = verdict {
                return Ok(self.faulty(&faults));
            }
            let planned = verdict.and(plan)?.planned;
            let outputs = self.certain_outputs(proposal.inputs, &planned.object);
            if self.provider.family == Family::Azure && !config.values().any(Value::has_unknown) {
                lock(&self.planned_creates)
                    .insert(super::hash_of([context.settings, &config]), planned);
            }
            return Ok(Forecast { outputs, ..Forecast::default() });
        };
        match validate.await {
            Err(Error::Refusal(faults)) => return Ok(self.faulty(&faults)),
            other => other?,
        }
        let id = proposal.id.filter(|it| !it.is_empty()).unwrap_or(UNTOLD);
        let mut state = self.state_of(plugin, id, prior).await?;
        for (_, field) in
            self.terraform.block.properties().filter(|(name, _)| prior.inputs[*name].is_opaque())
        {
            if matches!(field.kind, crate::protocol::Type::String)
                && state.object[&field.name].is_blank()
            {
                state.object.insert(field.name.clone(), UNTOLD.into());
            }
        }
        self.keep_others_children(&mut config, prior.inputs, &state.object);
        let plan = plugin.plan(&self.terraform, Some(&state), &config).await?;
        Ok(self.of_update(proposal.inputs, prior, &state, &plan))
    }

    fn faulty(&self, faults: &[Diagnostic]) -> Forecast {
        let problem = |fault: &Diagnostic| {
            let path = fault
                .path
                .as_ref()
                .map(|it| translate::path(&self.terraform.block, it))
                .unwrap_or_default();
            Problem::error(path, fault.text()).hint(format!(
                "this is from the provider, which knows the type as {}",
                self.terraform.name
            ))
        };
        Forecast { problems: faults.iter().map(problem).collect(), ..Forecast::default() }
    }

    /// Only azurerm and azuread are configured for a plan, so only their refusals count, and not
    /// those that come of a call which the gateway refused.
    fn unanswered(&self, error: Error, is_update: bool) -> Forecast {
        let is_final = self.provider.family == Family::Azure
            && !error.to_string().contains("NotSentByCairn")
            && !error.to_string().contains(UNTOLD);
        match error {
            Error::Refusal(faults) if is_final => self.faulty(&faults),
            Error::Io(error) => {
                let problem = Problem::error(
                    PropertyPath::default(),
                    format!("cannot start the provider: {error}"),
                );
                Forecast { problems: vec![problem], ..Forecast::default() }
            }
            Error::Unusable { message, hint } => Forecast {
                problems: vec![Problem::error(PropertyPath::default(), message).hint(hint)],
                ..Forecast::default()
            },
            _ => {
                let doubt = "the provider cannot tell offline whether this needs a replacement; if it does, the apply stops before the write";
                Forecast {
                    notes: Vec::from_iter(is_update.then(|| Note::Warning(doubt.to_owned()))),
                    ..Forecast::default()
                }
            }
        }
    }

    /// A provider may contradict its plan within a block, or where it planned nothing.
    fn certain_outputs(&self, inputs: &Map, planned: &Map) -> Map {
        let mut outputs = self.outputs(planned);
        outputs.retain(|name, value| {
            let is_plain = self
                .terraform
                .block
                .properties()
                .all(|(known, it)| known != name || !translate::is_structured(it));
            is_plain && !value.has_unknown() && !matches!(inputs[name].exposed(), Value::Asset(_))
        });
        outputs
    }

    fn of_update(
        &self,
        inputs: &Map,
        prior: PriorState<'_>,
        state: &State,
        plan: &Plan,
    ) -> Forecast {
        let (before, after) = (&state.object, &plan.planned.object);
        let is_exact = Stored::read(prior.private).is_some();
        let mut forecast =
            Forecast { replaces: self.replaces(before, plan), ..Forecast::default() };
        // The provider takes any unknown for a change, even one that both sides have.
        forecast.replaces.retain(|path| {
            path.find(inputs).is_none_or(|it| {
                !is_undecided(it)
                    || path.find(prior.inputs).is_none_or(|old| !is_as_undecided(old, it))
            })
        });
        let certain = self.certain_outputs(inputs, after);
        for (name, field) in self.terraform.block.properties() {
            let same =
                |blanks| is_same(&field.kind, &before[&field.name], &after[&field.name], blanks);
            if same(Blanks::Differ)
                && !is_undecided(&prior.inputs[name])
                && !is_undecided(&inputs[name])
            {
                forecast.unchanged.push(name.clone());
            }
            if same(Blanks::Agree) || (!is_exact && inputs[name] == prior.inputs[name]) {
                continue;
            }
            forecast
                .outputs
                .insert(name.clone(), certain.get(name).cloned().unwrap_or(Value::UNKNOWN));
            // Others' children stay in a list, and are no part of its change.
            let is_shared = self.schema.child_lists.iter().any(|it| it.collection == name);
            if is_exact && field.is_input() && !is_shared && !after[&field.name].has_unknown() {
                let [old, new] = [before, after]
                    .map(|it| translate::from_field(field, &it[&field.name], Side::Inputs));
                // The record knows which of its values are secret, and the provider's state does not.
                let is_secret = prior.outputs[name].has_secret() || inputs[name].has_secret();
                let [old, new] = [old, new].map(|it| {
                    Some(it)
                        .filter(|it| *it != Value::Null)
                        .map(|it| if is_secret { Value::secret(it) } else { it })
                });
                forecast.changed.push(Change {
                    path: PropertyPath::of(name),
                    old,
                    new,
                    ..Change::default()
                });
            }
        }
        let versioned = VERSIONED
            .iter()
            .filter(|(name, _)| *name == self.terraform.name)
            .flat_map(|(_, it)| *it);
        if { versioned }.any(|name| before[*name] != after[*name]) {
            forecast.outputs.extend(OF_A_VERSION.map(|name| (name.to_owned(), Value::UNKNOWN)));
        }
        forecast
    }

    /// The places that force a replacement. A provider also names some that stay as they are.
    pub(super) fn replaces(&self, before: &Map, plan: &Plan) -> Vec<PropertyPath> {
        let block = &self.terraform.block;
        let changes = |path: &&_| match [before, &plan.planned.object]
            .map(|it| translate::at(block, it, path))
        {
            [Some((kind, old)), Some((_, new))] => !is_same(kind, old, new, Blanks::Differ),
            _ => false,
        };
        let paths = plan.replaces.iter().filter(changes).map(|path| translate::path(block, path));
        paths.filter(|path| path.root().is_some()).collect()
    }
}

fn is_undecided(value: &Value) -> bool {
    value.has_unknown() || value.has_sealed()
}

/// Whether two values have the same symbols, or secrets that cannot be compared, in the same places.
fn is_as_undecided(old: &Value, new: &Value) -> bool {
    let unsealed = |it: &Value| {
        it.map_leaves(&|leaf| if leaf.has_sealed() { Value::Null } else { leaf.clone() })
    };
    unsealed(old) == unsealed(new) && !new.any(&mut |it| *it == Value::Unknown(Symbol::OPAQUE))
}

/// JSON has one form for all unknowns.
fn spelled_out(leaf: &Value) -> Value {
    if let Value::Unknown(symbol) = leaf { symbol.gap().into() } else { leaf.clone() }
}
