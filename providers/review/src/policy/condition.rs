//! The `if` of a definition, compiled.

use cairn_engine::diagnostic::near_miss;
use serde_json::Value as Json;

use super::documents::get;
use super::expression::{Expr, Fault, Parameters, fault};
use super::field::Field;
use super::operator::Operator;

pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    Test(Box<(Operand, Operator, Expr)>),
    /// The type has tags and a location, as the mode `Indexed` asks.
    Indexed,
    /// With the reason why it cannot be told.
    Unsupported(String),
}

/// What a condition tests.
pub(super) enum Operand {
    Field(Field),
    /// A field whose name depends on the request, or on a count's current item.
    NamedField(Expr),
    Value(Expr),
    /// How many items of a field meet a condition.
    FieldCount(Field, Condition),
    /// The same of a list, with the name that `current` knows its item by.
    ValueCount(Expr, String, Condition),
}

const OPERANDS: [&str; 4] = ["field", "value", "count", "source"];

impl Condition {
    pub(super) fn compile(json: &Json, parameters: &Parameters) -> Result<Self, Fault> {
        let Some(members) = json.as_object() else {
            return Err(fault("\"if\"", "a condition must be an object"));
        };
        let all = |key: &String, json: &Json| {
            let items = json
                .as_array()
                .ok_or_else(|| fault(key, format!("`{key}` must be a list of conditions")))?;
            items.iter().map(|it| Self::compile(it, parameters)).collect::<Result<Vec<_>, _>>()
        };
        let (operands, others): (Vec<_>, Vec<_>) = members
            .iter()
            .partition(|(key, _)| OPERANDS.iter().any(|it| it.eq_ignore_ascii_case(key)));
        match (&operands[..], &others[..]) {
            ([], [(key, json)]) if key.eq_ignore_ascii_case("allOf") => {
                all(key, json).map(Self::All)
            }
            ([], [(key, json)]) if key.eq_ignore_ascii_case("anyOf") => {
                all(key, json).map(Self::Any)
            }
            ([], [(key, json)]) if key.eq_ignore_ascii_case("not") => {
                Ok(Self::Not(Box::new(Self::compile(json, parameters)?)))
            }
            ([(kind, operand)], [(name, expected)]) => {
                let Some(operator) = Operator::named(name) else {
                    return match near_miss(name, Operator::names()) {
                        Some(meant) => Err(fault(
                            name,
                            format!("`{name}` is not an operator; did you mean `{meant}`?"),
                        )),
                        None => Ok(Self::Unsupported(format!(
                            "cairn does not know the operator `{name}`"
                        ))),
                    };
                };
                let expected = Expr::compile(expected, parameters)?;
                Ok(match Operand::compile(&kind.to_lowercase(), operand, parameters)? {
                    Some(operand) => Self::Test(Box::new((operand, operator, expected))),
                    None => Self::Unsupported(format!("cairn cannot evaluate this `{kind}`")),
                })
            }
            _ => {
                let keys: Vec<_> = members.keys().map(|it| format!("`{it}`")).collect();
                let near = members
                    .values()
                    .find_map(Json::as_str)
                    .or(members.keys().next().map(String::as_str));
                let has = if keys.is_empty() { "nothing".to_owned() } else { keys.join(", ") };
                let message = format!(
                    "a condition is `allOf`, `anyOf`, `not`, or a `field`, `value` or `count` with one operator, but this has {has}"
                );
                Err(fault(near.unwrap_or_default(), message))
            }
        }
    }

    /// Whether it may read one of `altered`, in which `None` may be any field.
    pub(super) fn reads_any(&self, altered: &[Option<Field>]) -> bool {
        let mut read = Vec::new();
        self.fields(&mut read);
        read.iter().any(|own| {
            altered
                .iter()
                .any(|other| own.zip(other.as_ref()).is_none_or(|(own, other)| own.overlaps(other)))
        })
    }

    pub(super) fn fields<'a>(&'a self, fields: &mut Vec<Option<&'a Field>>) {
        match self {
            Self::All(all) | Self::Any(all) => all.iter().for_each(|it| it.fields(fields)),
            Self::Not(inner) => inner.fields(fields),
            Self::Indexed | Self::Unsupported(_) => {}
            Self::Test(test) => {
                match &test.0 {
                    Operand::Field(field) => fields.push(Some(field)),
                    Operand::NamedField(_) => fields.push(None),
                    Operand::Value(value) => value.fields(fields),
                    Operand::FieldCount(field, condition) => {
                        fields.push(Some(field));
                        condition.fields(fields);
                    }
                    Operand::ValueCount(list, _, condition) => {
                        list.fields(fields);
                        condition.fields(fields);
                    }
                }
                test.2.fields(fields);
            }
        }
    }
}

impl Operand {
    fn compile(kind: &str, json: &Json, parameters: &Parameters) -> Result<Option<Self>, Fault> {
        let field = |json: &Json| match json {
            Json::String(_) => Expr::compile(json, parameters),
            _ => Err(fault("\"field\"", "a `field` must be text")),
        };
        let named = |expr: &Expr| Some(Field::parse(expr.constant()?.as_str()?));
        Ok(match kind {
            "field" => {
                field(json).map(|it| Some(named(&it).map_or(Self::NamedField(it), Self::Field)))?
            }
            "value" => Some(Self::Value(Expr::compile(json, parameters)?)),
            "count" => {
                let condition = match get(json, "where") {
                    Json::Null => Condition::All(Vec::new()),
                    condition => Condition::compile(condition, parameters)?,
                };
                match (get(json, "field"), get(json, "value")) {
                    (Json::Null, Json::Null) => {
                        return Err(fault("\"count\"", "a `count` needs a `field` or a `value`"));
                    }
                    (Json::Null, list) => {
                        let name = get(json, "name").as_str().unwrap_or("default").to_owned();
                        Some(Self::ValueCount(Expr::compile(list, parameters)?, name, condition))
                    }
                    (counted, _) => {
                        named(&field(counted)?).map(|it| Self::FieldCount(it, condition))
                    }
                }
            }
            _ => None,
        })
    }
}
