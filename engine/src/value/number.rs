//! Numbers, with one representation for each quantity.

use std::fmt;

/// A whole number is always held as an integer, so `6` equals `6.0` and large ones stay exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(Repr);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Repr {
    Integer(i64),
    Float(f64),
}

impl Number {
    /// The number, if it is whole and fits.
    pub fn as_i64(self) -> Option<i64> {
        match self.0 {
            Repr::Integer(number) => Some(number),
            Repr::Float(_) => None,
        }
    }

    /// The nearest float.
    pub fn as_f64(self) -> f64 {
        match self.0 {
            Repr::Integer(number) => number as f64,
            Repr::Float(number) => number,
        }
    }
}

impl From<i64> for Number {
    fn from(number: i64) -> Self {
        Self(Repr::Integer(number))
    }
}

impl From<f64> for Number {
    fn from(number: f64) -> Self {
        let fits = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        Self(if fits { Repr::Integer(number as i64) } else { Repr::Float(number) })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Integer(number) => number.fmt(formatter),
            Repr::Float(number) => number.fmt(formatter),
        }
    }
}
