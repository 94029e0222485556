//! Sums that stay exact for counters.

use std::ops::{Add, Sub};

use partitur_cube::Value;

/// A metric's value, summed over threads and call paths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// Of a metric that counts.
    Integer(i128),
    /// Of any other.
    Real(f64),
}

impl Amount {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    pub(super) fn of(value: Value) -> Self {
        match value {
            Value::Signed(value) => Self::Integer(value.into()),
            Value::Unsigned(value) => Self::Integer(value.into()),
            other => Self::Real(other.as_f64().unwrap_or(f64::NAN)),
        }
    }
}

impl Default for Amount {
    fn default() -> Self {
        Self::Integer(0)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a + b),
            _ => Self::Real(self.to_f64() + other.to_f64()),
        }
    }
}

impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(a - b),
            _ => Self::Real(self.to_f64() - other.to_f64()),
        }
    }
}
