//! From assignments to the rules that they put in force, each with its parameters filled in.

use cairn_engine::diagnostic::near_miss;
use cairn_engine::review::Malformed;
use cairn_engine::value::Value;
use serde_json::{Value as Json, json};

use super::condition::Condition;
use super::documents::{Item, Library, get, list};
use super::evaluate::Evaluator;
use super::expression::{Expr, Fault, Parameters};
use super::field::Field;
use super::target::Target;
use super::truth::Truth;
use crate::path::is_under;

/// One definition, as one assignment has it.
pub(super) struct Policy {
    /// The assignment's name.
    pub(super) assignment: String,
    /// How a message names it.
    pub(super) title: String,
    /// What the assignment tells those whom it denies, after a space.
    pub(super) advice: String,
    pub(super) scope: String,
    /// Scopes that it spares, each where a condition holds.
    spared: Vec<(String, Condition)>,
    pub(super) effect: Effect,
    pub(super) condition: Condition,
}

#[derive(PartialEq)]
pub(super) enum Effect {
    Deny,
    DenyDelete,
    /// `modify` or `append`, which run first. `None` is a field that cannot be told.
    Alter(Vec<Option<Field>>),
}

impl Policy {
    pub(super) fn matches(&self, target: &Target<'_>) -> Truth {
        // No document says which subscriptions a management group holds. An assignment there is in
        // the folder because it applies, but what it spares cannot be told.
        let is_group = |scope: &str| {
            scope.to_ascii_lowercase().contains("/managementgroups/") && target.is_in_subscription()
        };
        let inside = if is_group(&self.scope) {
            Truth::True
        } else {
            is_under(&target.id, &self.scope).into()
        };
        let spared = self.spared.iter().map(|(scope, condition)| {
            let is_own = scope.eq_ignore_ascii_case(&self.scope);
            let inside =
                if is_group(scope) { is_own.then_some(true) } else { is_under(&target.id, scope) };
            Truth::all([inside.into(), Evaluator::new(target).truth(condition)])
        });
        let truths = [inside, !Truth::any(spared)].into_iter();
        Truth::all(
            truths.chain(std::iter::once_with(|| Evaluator::new(target).truth(&self.condition))),
        )
    }
}

/// Checks every definition, and compiles those that are assigned and can deny or alter a request.
pub(super) fn bind(library: &Library<'_>) -> Result<Vec<Policy>, Vec<Malformed>> {
    let mut faults: Vec<_> = library.definitions.iter().filter_map(|it| check(*it).err()).collect();
    faults.extend(library.exemptions.iter().filter_map(|it| expiry(*it).err()));
    let mut policies = Vec::new();
    for assignment in library.assignments.iter().filter(|_| faults.is_empty()).collect::<Vec<_>>() {
        if !assignment.text("enforcementMode").eq_ignore_ascii_case("DoNotEnforce") {
            match (Binder { library, assignment: *assignment }).policies() {
                Ok(own) => policies.extend(own),
                Err(fault) => faults.push(fault),
            }
        }
    }
    if faults.is_empty() { Ok(policies) } else { Err(faults) }
}

/// A time with no offset is in UTC.
fn expiry(exemption: Item<'_>) -> Result<Option<jiff::Timestamp>, Malformed> {
    let text = exemption.text("expiresOn");
    let in_utc = || jiff::tz::Offset::UTC.to_timestamp(text.parse().ok()?).ok();
    match text.parse().ok().or_else(in_utc) {
        None if !text.is_empty() => {
            Err(exemption
                .malformed(text, "`expiresOn` must be a time such as 2030-01-31T00:00:00Z"))
        }
        time => Ok(time),
    }
}

fn in_item(item: Item<'_>) -> impl Fn(Fault) -> Malformed {
    move |fault| item.malformed(&fault.near, fault.message)
}

fn check(definition: Item<'_>) -> Result<(), Malformed> {
    let rule = definition.get("policyRule");
    if rule.is_null() {
        let members = definition.get("policyDefinitions").as_array();
        let is_sound = members
            .is_some_and(|all| all.iter().all(|it| get(it, "policyDefinitionId").is_string()));
        let message = "`policyDefinitions` must be a list, each item with a `policyDefinitionId`";
        return is_sound
            .then_some(())
            .ok_or_else(|| definition.malformed("policyDefinitions", message));
    }
    let Some(effect) =
        get(get(rule, "then"), "effect").as_str().filter(|_| !get(rule, "if").is_null())
    else {
        return Err(definition.malformed(
            "policyRule",
            "a `policyRule` needs an `if`, and a `then` with an `effect`",
        ));
    };
    if effect.starts_with("[[") {
        let fault = definition.malformed(
            effect,
            "this effect is escaped for a template, so the rule would deny nothing",
        );
        return Err(Malformed {
            hint: Some("write `[` for each `[[` that starts a string in this file".to_owned()),
            ..fault
        });
    }
    let parameters = Parameters::unknown(definition.get("parameters"));
    Expr::compile(&effect.into(), &parameters).map_err(in_item(definition))?;
    Condition::compile(get(rule, "if"), &parameters).map(drop).map_err(in_item(definition))
}

struct Binder<'a> {
    library: &'a Library<'a>,
    assignment: Item<'a>,
}

impl Binder<'_> {
    fn policies(&self) -> Result<Vec<Policy>, Malformed> {
        let (assignment, id) = (self.assignment, self.assignment.text("policyDefinitionId"));
        let Some(definition) = self.library.definition(id) else {
            let fault = assignment.malformed(
                id,
                format!(
                    "no file in the folder has the definition `{}`",
                    cairn_engine::id::name(id)
                ),
            );
            return Err(Malformed {
                hint: Some(
                    "`cairn policy pull` saves assignments with their definitions".to_owned(),
                ),
                ..fault
            });
        };
        let given = assignment.get("parameters");
        let parameters = Parameters::bind(definition.get("parameters"), given, None)
            .map_err(in_item(assignment))?;
        if !definition.get("policyRule").is_null() {
            return Ok(Vec::from_iter(self.policy(definition, &parameters, "")?));
        }
        let member = |member: &Json| {
            let reference = get(member, "policyDefinitionReferenceId").as_str().unwrap_or_default();
            let id = get(member, "policyDefinitionId").as_str().unwrap_or_default();
            let Some(inner) = self.library.definition(id) else {
                let missing = Condition::Unsupported(format!(
                    "the folder lacks the definition `{}`",
                    cairn_engine::id::name(id)
                ));
                return self.finish(Effect::Deny, missing, (reference, reference)).map(Some);
            };
            let own = Parameters::bind(
                inner.get("parameters"),
                get(member, "parameters"),
                Some(&parameters),
            );
            self.policy(inner, &own.map_err(in_item(definition))?, reference)
        };
        list(definition.get("policyDefinitions"))
            .iter()
            .filter_map(|it| member(it).transpose())
            .collect()
    }

    /// `reference` is the definition's name in its initiative.
    fn policy(
        &self,
        definition: Item<'_>,
        parameters: &Parameters,
        reference: &str,
    ) -> Result<Option<Policy>, Malformed> {
        let (rule, mode) = (definition.get("policyRule"), definition.text("mode").to_lowercase());
        // The other modes act on a service's own data, and not on requests to Resource Manager.
        if mode.starts_with("microsoft.") {
            return Ok(None);
        }
        if !["all", "indexed", ""].contains(&mode.as_str()) {
            let written = definition.text("mode");
            let message = format!("`{written}` is not a mode; write `All` or `Indexed`");
            return Err(definition.malformed(written, message));
        }
        let (then, mut conditions) = (get(rule, "then"), Vec::new());
        let own =
            Expr::compile(get(then, "effect"), parameters).map_err(in_item(self.assignment))?;
        let own = own.constant().and_then(Value::as_str).unwrap_or("?").to_lowercase();
        let effect = match self.overridden(own, reference, &mut conditions)?.as_str() {
            "deny" => Effect::Deny,
            "denyaction" => Effect::DenyDelete,
            "modify" | "append" => {
                let details = get(then, "details");
                let field = |it: &Json| {
                    Some(Field::parse(
                        Expr::compile(get(it, "field"), parameters).ok()?.constant()?.as_str()?,
                    ))
                };
                Effect::Alter(
                    list(details)
                        .iter()
                        .chain(list(get(details, "operations")))
                        .map(field)
                        .collect(),
                )
            }
            "audit" | "auditifnotexists" | "deployifnotexists" | "disabled" | "manual"
            | "addtonetworkgroup" | "mutate" => return Ok(None),
            other if near_miss(other, ["deny"]).is_some() => {
                return Err(definition.malformed(
                    "effect",
                    format!("`{other}` is not an effect; did you mean `Deny`?"),
                ));
            }
            other => {
                conditions.push(Condition::Unsupported(format!(
                    "cairn does not know the effect `{other}`"
                )));
                Effect::Deny
            }
        };
        conditions.extend((mode != "all").then_some(Condition::Indexed));
        conditions.push(
            Condition::compile(get(rule, "if"), parameters).map_err(in_item(self.assignment))?,
        );
        let shown = [definition.text("displayName"), definition.name()]
            .into_iter()
            .find(|it| !it.is_empty());
        self.finish(effect, Condition::All(conditions), (shown.unwrap_or(reference), reference))
            .map(Some)
    }

    /// The effect after the assignment's overrides. One for some locations adds a condition.
    fn overridden(
        &self,
        mut effect: String,
        reference: &str,
        conditions: &mut Vec<Condition>,
    ) -> Result<String, Malformed> {
        let overrides = list(self.assignment.get("overrides")).iter();
        for entry in overrides.filter(|it| {
            get(it, "kind").as_str().is_some_and(|it| it.eq_ignore_ascii_case("policyEffect"))
        }) {
            let is_reference = |it: &&Json| {
                get(it, "kind")
                    .as_str()
                    .is_some_and(|it| it.eq_ignore_ascii_case("policyDefinitionReferenceId"))
            };
            let (references, others): (Vec<_>, Vec<_>) =
                list(get(entry, "selectors")).iter().partition(is_reference);
            let selects = |it: &&Json| {
                (get(it, "in").is_null() || names(get(it, "in"), reference))
                    && !names(get(it, "notIn"), reference)
            };
            let value = get(entry, "value").as_str().unwrap_or_default().to_lowercase();
            if !references.iter().all(selects) || value == effect {
                continue;
            } else if others.is_empty() {
                return Ok(value);
            }
            let selected = selection(others).map_err(in_item(self.assignment))?;
            if value == "deny" {
                (effect, _) = (value, conditions.push(selected));
            } else {
                conditions.push(Condition::Not(Box::new(selected)));
            }
        }
        Ok(effect)
    }

    fn finish(
        &self,
        effect: Effect,
        condition: Condition,
        (shown, reference): (&str, &str),
    ) -> Result<Policy, Malformed> {
        let assignment = self.assignment;
        let name = [assignment.name(), assignment.text("displayName"), "assignment"]
            .into_iter()
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let messages = list(assignment.get("nonComplianceMessages"));
        let advice = [reference, ""].iter().find_map(|wanted| {
            messages.iter().find(|it| {
                get(it, "policyDefinitionReferenceId").as_str().unwrap_or_default() == *wanted
            })
        });
        let not_scopes = list(assignment.get("notScopes")).iter().filter_map(Json::as_str);
        let mut spared: Vec<_> =
            not_scopes.map(|it| (it.to_owned(), Condition::All(Vec::new()))).collect();
        for exemption in
            self.library.exemptions.iter().filter(|it| self.is_exempted_by(**it, reference))
        {
            spared.push((exemption.scope().to_owned(), resource_selectors(*exemption)?));
        }
        let shown = [assignment.text("displayName"), shown]
            .into_iter()
            .cycle()
            .skip(usize::from(!reference.is_empty()))
            .take(2)
            .find(|it| !it.is_empty() && *it != name);
        Ok(Policy {
            assignment: name.to_owned(),
            title: format!(
                "the policy assignment `{name}`{}",
                shown.map(|it| format!(" ({it})")).unwrap_or_default()
            ),
            advice: advice
                .and_then(|it| get(it, "message").as_str())
                .map(|it| format!(" {it}"))
                .unwrap_or_default(),
            scope: assignment.scope().to_owned(),
            spared,
            effect,
            condition: Condition::All(vec![resource_selectors(assignment)?, condition]),
        })
    }

    fn is_exempted_by(&self, exemption: Item<'_>, reference: &str) -> bool {
        let (named, own) = (exemption.text("policyAssignmentId"), self.assignment.text("id"));
        let is_for_it = match own {
            "" => cairn_engine::id::name(named).eq_ignore_ascii_case(self.assignment.name()),
            _ => named.eq_ignore_ascii_case(own),
        };
        let references = exemption.get("policyDefinitionReferenceIds");
        let has_expired =
            expiry(exemption).ok().flatten().is_some_and(|it| it <= jiff::Timestamp::now());
        is_for_it && !has_expired && (list(references).is_empty() || names(references, reference))
    }
}

fn names(all: &Json, wanted: &str) -> bool {
    list(all).iter().filter_map(Json::as_str).any(|it| it.eq_ignore_ascii_case(wanted))
}

/// Where an assignment or an exemption holds: where any of its groups of selectors does.
fn resource_selectors(item: Item<'_>) -> Result<Condition, Malformed> {
    let groups =
        list(item.get("resourceSelectors")).iter().map(|it| selection(list(get(it, "selectors"))));
    let groups = groups.collect::<Result<Vec<_>, _>>().map_err(in_item(item))?;
    Ok(if groups.is_empty() { Condition::All(groups) } else { Condition::Any(groups) })
}

fn selection<'a>(selectors: impl IntoIterator<Item = &'a Json>) -> Result<Condition, Fault> {
    let one = |selector: &Json| {
        let operator = if get(selector, "in").is_null() { "notIn" } else { "in" };
        let condition =
            match get(selector, "kind").as_str().unwrap_or_default().to_lowercase().as_str() {
                "resourcelocation" => {
                    json!({"field": "location", operator: list(get(selector, operator))})
                }
                "resourcetype" => json!({"field": "type", operator: list(get(selector, operator))}),
                "resourcewithoutlocation" => {
                    json!({"field": "location", "exists": operator == "notIn"})
                }
                other => {
                    return Ok(Condition::Unsupported(format!(
                        "cairn does not know the selector `{other}`"
                    )));
                }
            };
        Condition::compile(&condition, &Parameters::default())
    };
    selectors.into_iter().map(one).collect::<Result<_, _>>().map(Condition::All)
}
