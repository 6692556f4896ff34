//! Template expressions, such as `[concat('tags[', parameters('name'), ']')]`.

use std::collections::HashMap;

use cairn_engine::diagnostic::near_miss;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::documents::get;
use super::field::Field;
use super::functions::{self, INDEX};

/// Azure's own limit on how deep calls nest.
const DEEPEST: usize = 64;

/// What is wrong in a definition.
pub(super) struct Fault {
    pub(super) near: String,
    pub(super) message: String,
}

pub(super) fn fault(near: &str, message: impl Into<String>) -> Fault {
    Fault { near: near.to_owned(), message: message.into() }
}

/// By name in lower case. `None` is one that is declared and has no value.
#[derive(Default)]
pub(super) struct Parameters(HashMap<String, Option<Expr>>);

impl Parameters {
    pub(super) fn unknown(declared: &Json) -> Self {
        let names = declared.as_object().into_iter().flatten();
        Self(
            names
                .map(|(name, _)| (name.to_lowercase(), Some(Expr::Constant(Value::UNKNOWN))))
                .collect(),
        )
    }

    /// `outer` are an initiative's, which the values that it gives may refer to.
    pub(super) fn bind(declared: &Json, given: &Json, outer: Option<&Self>) -> Result<Self, Fault> {
        let names = || declared.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        for (name, _) in given
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(name, _)| get(declared, name).is_null())
        {
            if let Some(meant) = near_miss(name, names()) {
                return Err(fault(
                    name,
                    format!("the definition has no parameter `{name}`; did you mean `{meant}`?"),
                ));
            }
        }
        let one = |(name, declaration): (&String, &Json)| {
            let given = get(given, name);
            let given = if given.is_object() && !get(given, "value").is_null() {
                get(given, "value")
            } else {
                given
            };
            let value = match (given, outer, get(declaration, "defaultValue")) {
                (Json::Null, _, Json::Null) => None,
                (Json::Null, _, value) | (value, None, _) => {
                    Some(Expr::Constant(value.clone().into()))
                }
                (value, Some(outer), _) => Some(Expr::compile(value, outer)?),
            };
            Ok((name.to_lowercase(), value))
        };
        declared.as_object().into_iter().flatten().map(one).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Clone, PartialEq)]
pub(super) enum Expr {
    Constant(Value),
    /// `field('…')`, of a name that is known.
    Field(Field),
    /// The name is in lower case. An index, a list and an object are calls too.
    Call(String, Vec<Expr>),
}

impl Expr {
    pub(super) fn compile(json: &Json, parameters: &Parameters) -> Result<Self, Fault> {
        let all = |items: &mut dyn Iterator<Item = &Json>| {
            items.map(|it| Self::compile(it, parameters)).collect::<Result<Vec<_>, _>>()
        };
        Ok(match json {
            Json::String(text) => match text.strip_prefix('[').filter(|_| text.ends_with(']')) {
                Some(escaped) if escaped.starts_with('[') => Self::Constant(escaped.into()),
                Some(rest) => Parser { whole: text, rest, parameters }.whole()?,
                None => Self::Constant(text.as_str().into()),
            },
            Json::Array(items) => Self::call("createarray", all(&mut items.iter())?),
            Json::Object(members) => {
                let pairs = members.keys().zip(all(&mut members.values())?);
                Self::call(
                    "createobject",
                    pairs
                        .flat_map(|(key, value)| [Self::Constant(key.as_str().into()), value])
                        .collect(),
                )
            }
            scalar => Self::Constant(scalar.clone().into()),
        })
    }

    pub(super) fn constant(&self) -> Option<&Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }

    /// A call, or its result if that is the same for every request.
    fn call(name: &str, arguments: Vec<Self>) -> Self {
        let constants: Option<Vec<_>> = arguments.iter().map(|it| it.constant().cloned()).collect();
        let folded = match (name, constants.as_deref()) {
            ("field", Some([Value::String(field)])) => Some(Self::Field(Field::parse(field))),
            ("if", _) => match &arguments[..] {
                [Self::Constant(Value::Bool(holds)), then, otherwise] => {
                    Some(if *holds { then } else { otherwise }.clone())
                }
                _ => None,
            },
            (_, Some(values)) => {
                functions::call(name, values).and_then(Result::ok).map(Self::Constant)
            }
            (_, None) => None,
        };
        folded.unwrap_or_else(|| Self::Call(name.to_owned(), arguments))
    }

    /// Adds the fields that it reads. `None` is one that is chosen later.
    pub(super) fn fields<'a>(&'a self, fields: &mut Vec<Option<&'a Field>>) {
        match self {
            Self::Constant(_) => {}
            Self::Field(field) => fields.push(Some(field)),
            Self::Call(name, arguments) => {
                fields.extend((name == "field").then_some(None));
                arguments.iter().for_each(|it| it.fields(fields));
            }
        }
    }
}

/// An object with the members of `pairs`.
pub(super) fn object<const N: usize>(pairs: [(&str, Value); N]) -> Value {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect::<Map>().into()
}

struct Parser<'a> {
    whole: &'a str,
    rest: &'a str,
    parameters: &'a Parameters,
}

impl<'a> Parser<'a> {
    fn whole(mut self) -> Result<Expr, Fault> {
        let expr = self.expression(0)?;
        self.expect(']')?;
        if self.rest.is_empty() { Ok(expr) } else { Err(self.unexpected("the end")) }
    }

    fn unexpected(&self, wanted: &str) -> Fault {
        let found: String = self.rest.chars().take(20).collect();
        fault(self.whole, format!("this expression is not valid: it needs {wanted} at `{found}`"))
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, wanted: char) -> Result<(), Fault> {
        if self.eat(wanted) { Ok(()) } else { Err(self.unexpected(&format!("`{wanted}`"))) }
    }

    fn word(&mut self) -> Result<&'a str, Fault> {
        self.rest = self.rest.trim_start();
        let end = self
            .rest
            .find(|it: char| !it.is_alphanumeric() && !"_-$".contains(it))
            .unwrap_or(self.rest.len());
        let word;
        (word, self.rest) = self.rest.split_at(end);
        if word.is_empty() { Err(self.unexpected("a value")) } else { Ok(word) }
    }

    fn expression(&mut self, mut depth: usize) -> Result<Expr, Fault> {
        let too_deep =
            fault(self.whole, format!("this expression nests deeper than the limit of {DEEPEST}"));
        if depth > DEEPEST {
            return Err(too_deep);
        }
        let mut expr = if self.eat('\'') { self.string()? } else { self.number_or_call(depth)? };
        while depth <= DEEPEST {
            let key = if self.eat('.') {
                Expr::Constant(self.word()?.into())
            } else if self.eat('[') {
                let key = self.expression(depth + 1)?;
                self.expect(']').map(|()| key)?
            } else {
                return Ok(expr);
            };
            (expr, depth) = (Expr::call(INDEX, vec![expr, key]), depth + 1);
        }
        Err(too_deep)
    }

    fn string(&mut self) -> Result<Expr, Fault> {
        let mut text = String::new();
        loop {
            let (piece, rest) =
                self.rest.split_once('\'').ok_or_else(|| self.unexpected("a closing quote"))?;
            text.push_str(piece);
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Ok(Expr::Constant(text.into()));
            }
            text.push('\'');
        }
    }

    fn number_or_call(&mut self, depth: usize) -> Result<Expr, Fault> {
        let name = self.word()?.to_lowercase();
        if let Ok(number) = name.parse::<i64>() {
            return Ok(Expr::Constant(number.into()));
        }
        self.expect('(')?;
        let mut arguments = Vec::new();
        while !self.eat(')') {
            if !arguments.is_empty() {
                self.expect(',')?;
            }
            arguments.push(self.expression(depth + 1)?);
        }
        match (name.as_str(), &arguments[..]) {
            ("parameters", [Expr::Constant(Value::String(name))]) => {
                match self.parameters.0.get(&name.to_lowercase()) {
                    Some(Some(value)) => Ok(value.clone()),
                    Some(None) => Err(fault(
                        "",
                        format!("the parameter `{name}` is given no value, and has no default"),
                    )),
                    None => {
                        Err(fault(self.whole, format!("the parameter `{name}` is not declared")))
                    }
                }
            }
            _ => Ok(Expr::call(&name, arguments)),
        }
    }
}
