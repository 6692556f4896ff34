//! Arithmetic, comparison and logic.

use hcl_edit::expr::{BinaryOperator as Binary, UnaryOperator as Unary};

use super::operands::{flag, is_undecided, number, undecided};
use super::{Fault, fault, secret_if};
use crate::value::{Number, Value};

pub(super) fn unary(operator: Unary, operand: Value) -> Result<Value, Fault> {
    if is_undecided(&operand) {
        return Ok(undecided(operator.as_str(), &[operand]));
    }
    let what = format!("the operand of `{}`", operator.as_str());
    let result = match operator {
        Unary::Not => (!flag(&operand, &what)?).into(),
        Unary::Neg => arithmetic(Binary::Minus, 0.into(), number(&operand, &what)?)?,
    };
    Ok(secret_if(operand.has_secret(), result))
}

pub(super) fn binary(operator: Binary, operands: [Value; 2]) -> Result<Value, Fault> {
    let secret = operands.iter().any(Value::has_secret);
    let [left, right] = &operands;
    let is_equality = matches!(operator, Binary::Eq | Binary::NotEq);
    // A resource or a list is not null, whatever is unknown about it.
    let is_null_test = is_equality
        && operands.iter().any(|it| *it.exposed() == Value::Null)
        && !operands.iter().any(Value::is_opaque);
    if !is_null_test && operands.iter().any(Value::has_opaque) {
        return Ok(undecided(operator.as_str(), &operands));
    }
    let what = || format!("an operand of `{}`", operator.as_str());
    let result = match operator {
        Binary::Eq | Binary::NotEq => (is_same(left, right) == (operator == Binary::Eq)).into(),
        Binary::And => (flag(left, &what())? & flag(right, &what())?).into(),
        Binary::Or => (flag(left, &what())? | flag(right, &what())?).into(),
        _ => {
            let read = |it: &Value| it.as_number().map_or_else(|| number(it, &what()), Ok);
            arithmetic(operator, read(left)?, read(right)?)?
        }
    };
    Ok(secret_if(secret, result))
}

/// An unquoted `1.30` is the number, and also the text that it was written as.
fn is_same(left: &Value, right: &Value) -> bool {
    match (left.exposed(), right.exposed()) {
        (Value::Spelled(spelled), Value::String(text))
        | (Value::String(text), Value::Spelled(spelled)) => spelled.text == *text,
        _ => left.clone().settled().revealed() == right.clone().settled().revealed(),
    }
}

fn arithmetic(operator: Binary, left: Number, right: Number) -> Result<Value, Fault> {
    let (a, b) = (left.as_f64(), right.as_f64());
    let whole = left.as_i64().zip(right.as_i64());
    let exact = |operation: fn(i64, i64) -> Option<i64>| whole.and_then(|(a, b)| operation(a, b));
    let order = whole.map_or(a.total_cmp(&b), |(a, b)| a.cmp(&b));
    let (exact, near) = match operator {
        Binary::Less => return Ok(order.is_lt().into()),
        Binary::LessEq => return Ok(order.is_le().into()),
        Binary::Greater => return Ok(order.is_gt().into()),
        Binary::GreaterEq => return Ok(order.is_ge().into()),
        Binary::Plus => (exact(i64::checked_add), a + b),
        Binary::Minus => (exact(i64::checked_sub), a - b),
        Binary::Mul => (exact(i64::checked_mul), a * b),
        Binary::Mod if b == 0.0 => (left.as_i64(), a),
        Binary::Mod => (exact(i64::checked_rem), a % b),
        _ if b == 0.0 => return Err(fault("this divides by zero")),
        _ => (exact(|a, b| a.checked_div(b).filter(|it| it * b == a)), a / b),
    };
    match exact {
        Some(exact) => Ok(exact.into()),
        None if near.is_finite() => Ok(without_noise(near).into()),
        None => Err(fault("this number is too large")),
    }
}

/// Terraform computes with far more digits, so that its 0.1 + 0.2 is 0.3.
fn without_noise(number: f64) -> f64 {
    let rounded = |digits: usize| format!("{number:.digits$e}").parse().unwrap_or(number);
    if rounded(10) == rounded(13) { rounded(13) } else { number }
}
