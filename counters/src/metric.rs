//! What a counter's values mean.

/// The description of one counter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    /// The name under which profiles and traces show it.
    pub name: String,
    /// What it counts.
    pub description: String,
    /// The unit of `value × base^exponent`; `#` for a plain count.
    pub unit: String,
    /// Where the values come from.
    pub origin: Origin,
    /// How to read the 64 bits of a value.
    pub value_type: ValueType,
    /// How values relate to each other and to time.
    pub mode: Mode,
    /// The base of the unit's prefix.
    pub base: Base,
    /// The exponent of the unit's prefix: -3 for milli.
    pub exponent: i64,
}

impl Metric {
    /// An unsigned count that only grows. Change the fields for any other kind of metric.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            unit: "#".into(),
            origin: Origin::Plugin,
            value_type: ValueType::Unsigned,
            mode: Mode::AccumulatedStart,
            base: Base::Decimal,
            exponent: 0,
        }
    }
}

/// Where a metric's values come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A perf event.
    Perf,
    /// A perf event under its PAPI name.
    Papi,
    /// A field of `getrusage`.
    Rusage,
    /// A metric plugin.
    Plugin,
}

/// How to read the 64 bits of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// `i64`
    Signed,
    /// `u64`
    Unsigned,
    /// `f64`
    Double,
}

/// The base of a unit's prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// 2
    Binary,
    /// 10
    Decimal,
}

/// OTF2's metric modes: what a value is, and the time for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A total since the start of the measurement, as an ordinary counter is.
    AccumulatedStart,
    /// A total that holds at the moment of the sample.
    AccumulatedPoint,
    /// A total over the time since the previous sample.
    AccumulatedLast,
    /// A total over the time until the next sample.
    AccumulatedNext,
    /// A level, such as a temperature, at the moment of the sample.
    AbsolutePoint,
    /// A level that has held since the previous sample.
    AbsoluteLast,
    /// A level that holds until the next sample.
    AbsoluteNext,
    /// A change at the moment of the sample.
    RelativePoint,
    /// A change since the previous sample.
    RelativeLast,
    /// A change until the next sample.
    RelativeNext,
}

/// What a metric describes, and so how many threads record it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// One thread; each records its own.
    Thread,
    /// One process; its first thread records it.
    Process,
    /// One machine; one process on it records it.
    Host,
    /// The whole job; one process records it.
    Once,
}

/// When a metric is asked for values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// It has a value at every event. Only for [`Scope::Thread`].
    Strict,
    /// It is asked at every event, and may have nothing new.
    Synchronous,
    /// It keeps time-stamped values of its own, which are fetched at events.
    AsyncEvent,
    /// It keeps time-stamped values of its own, which are fetched once, at the end.
    Async,
}

/// A value from a plugin. It is converted to the metric's [`ValueType`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// A signed number.
    Signed(i64),
    /// An unsigned number.
    Unsigned(u64),
    /// A floating-point number.
    Double(f64),
    /// The bits of a value that has the metric's type already.
    Bits(u64),
}

impl Value {
    /// Conversions saturate, as `as` does for floating-point numbers.
    pub(crate) fn to_bits(self, value_type: ValueType) -> u64 {
        match (self, value_type) {
            (Self::Bits(bits), _) | (Self::Unsigned(bits), ValueType::Unsigned) => bits,
            (Self::Unsigned(n), ValueType::Signed) => n.min(i64::MAX as u64),
            (Self::Unsigned(n), ValueType::Double) => (n as f64).to_bits(),
            (Self::Signed(n), ValueType::Signed) => n as u64,
            (Self::Signed(n), ValueType::Unsigned) => n.max(0) as u64,
            (Self::Signed(n), ValueType::Double) => (n as f64).to_bits(),
            (Self::Double(x), ValueType::Signed) => x as i64 as u64,
            (Self::Double(x), ValueType::Unsigned) => x as u64,
            (Self::Double(x), ValueType::Double) => x.to_bits(),
        }
    }
}
