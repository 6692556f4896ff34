//! Which inputs a live resource amounts to.
//!
//! The cloud respells, adds and withholds, so its answer cannot stand in for inputs. Instead the
//! inputs are kept wherever the answer gives no reason to doubt them.

use super::Walk;
use super::align::align;
use super::rule::Rule;
use crate::schema::{ObjectShape, Signature};
use crate::value::{Map, Value};

/// What the present answer is held against.
#[derive(Clone, Copy)]
pub(crate) enum Basis<'a> {
    /// An earlier answer for the same inputs. What has not moved since is as declared.
    Earlier(&'a Map),
    /// The same, but a value that has moved counts even where the stack leaves it to the cloud.
    EarlierWhole(&'a Map),
    /// The inputs, which were never sent. A missing value is missing, unless it is one that the
    /// cloud withholds or whose absence would force a replacement on a guess.
    Unsent,
    /// The inputs, which were just sent. A missing value is trusted to have arrived, wherever
    /// the schema does not know the cloud's answers exactly.
    Sent,
}

/// `inputs`, changed wherever `live` shows that the resource differs from them.
pub(crate) fn reconcile(signature: &Signature, inputs: &Map, basis: Basis<'_>, live: &Map) -> Map {
    let earlier = match basis {
        Basis::Earlier(earlier) | Basis::EarlierWhole(earlier) => earlier,
        Basis::Unsent | Basis::Sent => inputs,
    };
    let rule = Rule::root(signature);
    basis.members(rule, rule.inputs(), [inputs, earlier, live])
}

impl Basis<'_> {
    fn members<'a>(
        self,
        rule: Rule<'a>,
        object: Option<&'a ObjectShape>,
        [inputs, earlier, live]: [&Map; 3],
    ) -> Map {
        let undeclared = live.keys().filter(|name| rule.member_of(inputs, name).is_none());
        let entry = |name: &String| {
            let member = rule.member(object, name);
            let (input, before, now) =
                (inputs.get(name), rule.member_of(earlier, name), rule.member_of(live, name));
            let value = match (input, before, now) {
                (None, None, Some(_)) if rule.is_map() && self.owns_entries(rule) => now.cloned(),
                // The cloud may withhold a secret entry, and respell a key that is not the user's own.
                (Some(input), _, None)
                    if matches!(self, Self::Sent | Self::Unsent)
                        && rule.is_map()
                        && rule.cloud_default
                        && (input.has_secret()
                            || live.keys().any(|key| key.eq_ignore_ascii_case(name))) =>
                {
                    Some(input.clone())
                }
                (_, Some(_), None) if rule.is_map() && !rule.withheld => None,
                // An entry that has been emptied, such as a tag, is still there.
                (Some(Value::String(_)), Some(before), Some(Value::String(text)))
                    if rule.is_map()
                        && !rule.withheld
                        && text.is_empty()
                        && !before.is_blank()
                        && matches!(self, Self::Earlier(_) | Self::EarlierWhole(_)) =>
                {
                    now.cloned()
                }
                _ => self.place(member, input, before, now),
            };
            Some((name.clone(), value?))
        };
        inputs.keys().chain(undeclared).filter_map(entry).collect()
    }

    /// Whether an entry that the stack does not declare is one that it has to remove.
    fn owns_entries(self, map: Rule<'_>) -> bool {
        !map.cloud_default || matches!(self, Self::Earlier(_) | Self::EarlierWhole(_))
    }

    fn place(
        self,
        rule: Rule<'_>,
        input: Option<&Value>,
        earlier: Option<&Value>,
        live: Option<&Value>,
    ) -> Option<Value> {
        if Walk::agree(rule, earlier, live) || rule.is_respelled(input, live) {
            return input.cloned();
        }
        let none = Value::Object(Map::new());
        let (input, live) = match (input, live.filter(|live| rule.is_map() || !live.is_blank())) {
            (None, _) if rule.cloud_default && !matches!(self, Self::EarlierWhole(_)) => {
                return None;
            }
            (None, Some(live)) if rule.is_map() => (&none, live),
            (None, live) => return live.cloned(),
            (Some(input), None) => return self.excuses_absence(rule).then(|| input.clone()),
            (Some(input), Some(live)) => (input, live),
        };
        let earlier = earlier.unwrap_or(&none);
        let merged = match (input.exposed(), live.exposed()) {
            (Value::Object(inputs), Value::Object(now)) => {
                let empty = Map::new();
                let before = earlier.as_object().unwrap_or(&empty);
                Value::Object(self.members(rule, rule.object(input), [inputs, before, now]))
            }
            (Value::List(inputs), Value::List(now)) => {
                Value::List(self.items(rule, inputs, earlier.as_list().unwrap_or_default(), now))
            }
            _ => live.clone(),
        };
        let is_secret = |value: &Value| matches!(value, Value::Secret(_) | Value::Sealed(_));
        Some(if is_secret(input) || is_secret(live) { Value::secret(merged) } else { merged })
    }

    fn excuses_absence(self, rule: Rule<'_>) -> bool {
        match self {
            // What cannot be changed cannot have been removed: the answer merely lacks it.
            Self::Earlier(_) | Self::EarlierWhole(_) => rule.withheld || rule.always_forces(),
            Self::Unsent => rule.withheld || (rule.cloud_default && rule.always_forces()),
            Self::Sent => rule.withheld || rule.cloud_default,
        }
    }

    fn items(
        self,
        rule: Rule<'_>,
        inputs: &[Value],
        earlier: &[Value],
        live: &[Value],
    ) -> Vec<Value> {
        let earlier_of_live = align(rule, earlier, live);
        let input_of_earlier = match self {
            Self::Earlier(_) | Self::EarlierWhole(_) => align(rule, inputs, earlier),
            Self::Unsent | Self::Sent => (0..inputs.len()).map(Some).collect(),
        };
        let item = |(now, from): (&Value, Option<usize>)| {
            let Some(from) = from else { return Some(now.clone()) };
            // An item that was there before and was never declared is the cloud's own.
            let input = inputs.get((*input_of_earlier.get(from)?)?);
            self.place(rule.element(), input, earlier.get(from), Some(now))
        };
        live.iter().zip(earlier_of_live).filter_map(item).collect()
    }
}
