//! User metrics.

use crate::text::Text;
use partitur_runtime::{self as runtime, MetricId, ValueType, bad_call};

/// `metric_type` is one of `SCOREP_USER_METRIC_TYPE_*`.
pub fn define<T: Text>(name: T, unit: T, metric_type: u32) -> MetricId {
    let value_type = match metric_type {
        0 => ValueType::Signed,
        1 => ValueType::Unsigned,
        2 => ValueType::Float,
        _ => {
            bad_call(format_args!("{metric_type} is not the type of a metric"));
            return MetricId::IGNORED;
        }
    };
    match name.new_name("the name of a metric") {
        Some(name) => runtime::define_metric(name, unit.or_empty(), value_type),
        None => MetricId::IGNORED,
    }
}

/// A value as the program gave it, which need not be of its metric's type.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
}

impl Value {
    /// The same number as a bit pattern of `value_type`, if that type has it.
    #[inline(always)]
    fn bits_as(self, value_type: ValueType) -> Option<u64> {
        let whole = match self {
            Self::Float(value) if value_type == ValueType::Float => return Some(value.to_bits()),
            Self::Float(value) => (value.fract() == 0.0).then_some(value as i128)?,
            Self::Signed(value) => value.into(),
            Self::Unsigned(value) => value.into(),
        };
        match value_type {
            ValueType::Float => Some((whole as f64).to_bits()),
            ValueType::Unsigned => u64::try_from(whole).ok(),
            ValueType::Signed | ValueType::Text => {
                i64::try_from(whole).ok().map(i64::cast_unsigned)
            }
        }
    }
}

#[inline(always)]
pub fn record(metric: MetricId, value: Value) {
    if metric != MetricId::IGNORED {
        match value.bits_as(metric.value_type()) {
            Some(bits) => runtime::record_metric(metric, bits),
            None => refuse(metric, value),
        }
    }
}

#[cold]
#[inline(never)]
fn refuse(metric: MetricId, value: Value) {
    if metric == MetricId::UNDEFINED {
        return bad_call(format_args!(
            "a metric handle was used that no metric was defined for"
        ));
    }
    let value: &dyn std::fmt::Display = match &value {
        Value::Signed(value) => value,
        Value::Unsigned(value) => value,
        Value::Float(value) => value,
    };
    bad_call(format_args!(
        "the value {value} does not fit the type that its metric was defined with"
    ));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_of_another_type_keeps_its_meaning_or_is_refused() {
        use ValueType::{Float, Signed, Unsigned};
        for (value, value_type, bits) in [
            (Value::Signed(-3), Float, Some((-3.0_f64).to_bits())),
            (Value::Signed(-3), Unsigned, None),
            (Value::Signed(i64::MIN), Signed, Some(1 << 63)),
            (Value::Unsigned(u64::MAX), Unsigned, Some(u64::MAX)),
            (Value::Unsigned(u64::MAX), Signed, None),
            (Value::Float(4.0), Unsigned, Some(4)),
            (Value::Float(0.5), Signed, None),
            (Value::Float(1e30), Unsigned, None),
            (Value::Float(f64::NAN), Signed, None),
            (Value::Float(f64::INFINITY), Signed, None),
        ] {
            assert_eq!(
                value.bits_as(value_type),
                bits,
                "{value:?} as {value_type:?}"
            );
        }
    }
}
