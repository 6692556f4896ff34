//! Calls of functions in expressions.

use super::operands::{is_undecided, mismatch, number, opened, text, undecided};
use super::{Fault, fault, secret_if};
use crate::diagnostic::Span;
use crate::provider::{Function, Parameter};
use crate::stack::Stack;
use crate::value::{Map, Value};

pub(super) fn call(
    function: &dyn Function,
    mut arguments: Vec<Value>,
    spreads: bool,
    site: Span,
    stack: &Stack,
) -> Result<Value, Fault> {
    let schema = function.schema();
    let name = schema.token.rsplit(':').next().unwrap_or_default();
    if let Some(last) = arguments.pop_if(|_| spreads) {
        match opened(last.clone()) {
            (Value::List(items), secret) => {
                arguments.extend(items.into_iter().map(|it| secret_if(secret, it)))
            }
            _ if last.is_opaque() => return Ok(undecided(name, &[arguments, vec![last]].concat())),
            _ => return Err(mismatch("what stands before `...`", "a list", &last)),
        }
    }
    let mut binding = Binding { function: name, secret: false, is_decided: true };
    let named = binding.bind(function.parameters(), &arguments)?;
    if !binding.is_decided {
        return Ok(undecided(name, &arguments));
    }
    if let Some((path, usage)) = schema.file_argument {
        stack.note_file_read(usage, site, &named[path]);
    }
    match function.evaluate(named, &*stack.files, &stack.folder) {
        Ok(Value::Unknown(crate::value::Symbol::OPAQUE)) => Ok(undecided(name, &arguments)),
        Ok(result) => Ok(secret_if(binding.secret, result)),
        Err(_) if binding.secret && schema.file_argument.is_some() => {
            Err(fault(format!("`{name}`: its secret path cannot be read")))
        }
        Err(cause) => Err(fault(format!("`{name}`: {cause}"))),
    }
}

/// Gives arguments their parameters' names and types.
struct Binding<'a> {
    function: &'a str,
    secret: bool,
    is_decided: bool,
}

impl Binding<'_> {
    fn bind(&mut self, parameters: &[Parameter], arguments: &[Value]) -> Result<Map, Fault> {
        let required = parameters.iter().filter(|it| it.is_required()).count();
        let has_rest = parameters.iter().any(|it| it.is_rest());
        if arguments.len() < required || (!has_rest && arguments.len() > parameters.len()) {
            let written = |it: &Parameter| {
                format!(
                    "{}{}",
                    it.name(),
                    if it.is_rest() {
                        "..."
                    } else if it.is_required() {
                        ""
                    } else {
                        "?"
                    }
                )
            };
            let form = parameters.iter().map(written).collect::<Vec<_>>().join(", ");
            return Err(fault(format!("the arguments do not fit `{}({form})`", self.function)));
        }
        let (mut named, mut rest, mut spare) = (Vec::new(), arguments, arguments.len() - required);
        for parameter in parameters {
            let value = match rest.split_first() {
                _ if parameter.is_rest() => self.rest(*parameter, rest)?,
                Some((first, after)) if parameter.is_required() || spare > 0 => {
                    (rest, spare) = (after, spare - usize::from(!parameter.is_required()));
                    self.convert(*parameter, first)?
                }
                _ => continue,
            };
            named.push((parameter.name().to_owned(), value));
        }
        Ok(named.into_iter().collect())
    }

    fn rest(&mut self, parameter: Parameter, arguments: &[Value]) -> Result<Value, Fault> {
        match parameter {
            Parameter::Rest(inner) => self.convert(*inner, &arguments.to_vec().into()),
            _ => Ok(Value::List(arguments.iter().map(|it| self.outside(it)).collect())),
        }
    }

    /// An argument whose members need not be known.
    fn outside(&mut self, argument: &Value) -> Value {
        let (value, secret) = opened(argument.clone());
        self.secret |= secret;
        self.is_decided &= !value.is_opaque();
        value
    }

    fn convert(&mut self, parameter: Parameter, argument: &Value) -> Result<Value, Fault> {
        let (parameter, value) = match parameter {
            Parameter::Optional(inner) => return self.convert(*inner, argument),
            Parameter::Moved(inner) => (*inner, self.outside(argument)),
            _ => {
                self.secret |= argument.has_secret();
                self.is_decided &= !argument.has_opaque() && !is_undecided(argument);
                if !self.is_decided {
                    return Ok(Value::Null);
                }
                return self.known(parameter, &opened(argument.clone()).0);
            }
        };
        let what = || format!("`{}` of `{}`", parameter.name(), self.function);
        match (parameter, &value) {
            (_, Value::Unknown(_) | Value::Sealed(_))
            | (Parameter::List(_), Value::List(_))
            | (Parameter::Object(_), Value::Object(_))
            | (Parameter::Any(_), _) => Ok(value),
            (Parameter::List(_), _) => Err(mismatch(&what(), "a list", &value)),
            _ => Err(mismatch(&what(), "an object", &value)),
        }
    }

    fn known(&self, parameter: Parameter, value: &Value) -> Result<Value, Fault> {
        let what = || format!("`{}` of `{}`", parameter.name(), self.function);
        let each = |item: Parameter| {
            let items = value.as_list().ok_or_else(|| mismatch(&what(), "a list", value))?;
            let convert = |it: &Value| match (item, it.exposed()) {
                (Parameter::Text(_), Value::Null) => Ok(Value::Null),
                _ => self.known(item, it),
            };
            items.iter().map(convert).collect::<Result<Vec<_>, _>>().map(Value::List)
        };
        match (parameter, value) {
            (Parameter::Text(_), Value::String(_)) | (Parameter::Number(_), Value::Number(_)) => {
                Ok(value.clone())
            }
            (Parameter::Integer(_), Value::Number(it)) if it.as_i64().is_some() => {
                Ok(value.clone())
            }
            (Parameter::Text(_), _) => text(value, &what()).map(Value::from),
            (Parameter::Number(_), _) => number(value, &what()).map(Value::Number),
            (Parameter::Integer(_), _) => number(value, &what())?
                .as_i64()
                .map(Value::from)
                .ok_or_else(|| mismatch(&what(), "a whole number", value)),
            (Parameter::Texts(name), _) => each(Parameter::Text(name)),
            (Parameter::Numbers(name), _) => each(Parameter::Number(name)),
            (Parameter::List(name), _) => each(Parameter::Any(name)),
            (Parameter::Object(_), _) if value.as_object().is_none() => {
                Err(mismatch(&what(), "an object", value))
            }
            _ => Ok(value.clone().settled().revealed()),
        }
    }
}
