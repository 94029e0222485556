//! What a profile measures.

use crate::ValueType;

/// Whether a call node's value covers the nodes below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    /// It is the node's own.
    Exclusive,
    /// It covers the node and all below it.
    Inclusive,
    /// It is the node's own, and does not add up over the call tree.
    Simple,
    /// Cube computes it from a formula. Such a metric has no rows and cannot be written.
    Derived,
}

/// A quantity that has a value for every call node and location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    /// The name by which programs find it, unique in the profile.
    pub name: String,
    /// The name that people see.
    pub display_name: String,
    /// Whether values cover the nodes below.
    pub kind: MetricKind,
    /// How values are stored.
    pub value_type: ValueType,
    /// Such as `sec`, `occ`, `bytes` or `#`.
    pub unit: String,
    /// One sentence.
    pub description: String,
    /// The earlier metric of which this one is a part.
    pub parent: Option<usize>,
}

impl Metric {
    /// A metric that is displayed under its name.
    pub fn new(name: &str, kind: MetricKind, value_type: ValueType, unit: &str) -> Self {
        Self {
            name: name.into(),
            display_name: name.into(),
            kind,
            value_type,
            unit: unit.into(),
            description: String::new(),
            parent: None,
        }
    }

    /// `visits`: how often a call path was entered, as `u64`.
    pub fn visits() -> Self {
        Self::new("visits", MetricKind::Exclusive, ValueType::Uint64, "occ")
            .described("Visits", "How often the call path was entered")
    }

    /// `time`: seconds in a call path and all below it, as `f64`.
    pub fn time() -> Self {
        Self::new("time", MetricKind::Inclusive, ValueType::Double, "sec")
            .described("Time", "Wall-clock time of each thread in the call path")
    }

    /// `min_time`: seconds of the shortest visit, as `f64`; 0 where there was none.
    pub fn min_time() -> Self {
        Self::new(
            "min_time",
            MetricKind::Exclusive,
            ValueType::MinDouble,
            "sec",
        )
        .described("Minimum Inclusive Time", "Length of the shortest visit")
    }

    /// `max_time`: seconds of the longest visit, as `f64`; 0 where there was none.
    pub fn max_time() -> Self {
        Self::new(
            "max_time",
            MetricKind::Exclusive,
            ValueType::MaxDouble,
            "sec",
        )
        .described("Maximum Inclusive Time", "Length of the longest visit")
    }

    fn described(self, display_name: &str, description: &str) -> Self {
        Self {
            display_name: display_name.into(),
            description: description.into(),
            ..self
        }
    }
}
