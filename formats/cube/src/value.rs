//! The types of a metric's values.

use std::fmt;

/// How each value of a metric is stored, and how values combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the integer types explain themselves")]
pub enum ValueType {
    Int8,
    Uint8,
    Int16,
    Uint16,
    Int32,
    Uint32,
    Int64,
    Uint64,
    /// An `f64`.
    Double,
    /// An `f64` that combines by taking the minimum.
    MinDouble,
    /// An `f64` that combines by taking the maximum.
    MaxDouble,
    /// Two `f64`: an amount and the time that it took.
    Rate,
    /// Two `f64`: the real and the imaginary part.
    Complex,
    /// A `u32` count, then four `f64`: minimum, maximum, sum and sum of squares.
    TauAtomic,
    /// This many `f64`.
    Doubles(u16),
    /// The minimum, the maximum and this many bins, all `f64`.
    Histogram(u16),
    /// A performance model from Extra-P: two `u32` counts, of terms and of measurements, then
    /// the terms, the measurements and padding.
    ScaleFunction,
}

/// The first name of a type is the one that is written.
const NAMES: [(&str, ValueType); 26] = [
    ("INT8", ValueType::Int8),
    ("UINT8", ValueType::Uint8),
    ("CHAR", ValueType::Uint8),
    ("INT16", ValueType::Int16),
    ("SHORT INT", ValueType::Int16),
    ("SIGNED SHORT INT", ValueType::Int16),
    ("UINT16", ValueType::Uint16),
    ("UNSIGNED SHORT INT", ValueType::Uint16),
    ("INT32", ValueType::Int32),
    ("INT", ValueType::Int32),
    ("SIGNED INT", ValueType::Int32),
    ("UINT32", ValueType::Uint32),
    ("UNSIGNED INT", ValueType::Uint32),
    ("INT64", ValueType::Int64),
    ("INTEGER", ValueType::Int64),
    ("SIGNED INTEGER", ValueType::Int64),
    ("UINT64", ValueType::Uint64),
    ("UNSIGNED INTEGER", ValueType::Uint64),
    ("DOUBLE", ValueType::Double),
    ("FLOAT", ValueType::Double),
    ("MINDOUBLE", ValueType::MinDouble),
    ("MAXDOUBLE", ValueType::MaxDouble),
    ("RATE", ValueType::Rate),
    ("COMPLEX", ValueType::Complex),
    ("TAU_ATOMIC", ValueType::TauAtomic),
    ("SCALE_FUNC", ValueType::ScaleFunction),
];

impl ValueType {
    /// The type that a profile calls `name`, such as `UINT64` or `NDOUBLES(3)`.
    pub fn from_name(name: &str) -> Option<Self> {
        let Some((family, rest)) = name.split_once('(') else {
            return NAMES
                .iter()
                .find(|(known, _)| *known == name)
                .map(|&(_, found)| found);
        };
        let count = rest
            .strip_suffix(')')?
            .trim()
            .parse()
            .ok()
            .filter(|&count| count > 0)?;
        match family.trim_end() {
            "NDOUBLES" => Some(Self::Doubles(count)),
            "HISTOGRAM" => Some(Self::Histogram(count)),
            _ => None,
        }
    }

    /// Whether a value consists of several numbers.
    pub fn is_compound(self) -> bool {
        self.size() > 8 || matches!(self, Self::Doubles(_))
    }

    /// The bytes that one value takes.
    pub fn size(self) -> usize {
        match self {
            Self::Int8 | Self::Uint8 => 1,
            Self::Int16 | Self::Uint16 => 2,
            Self::Int32 | Self::Uint32 => 4,
            Self::Int64 | Self::Uint64 | Self::Double | Self::MinDouble | Self::MaxDouble => 8,
            Self::Rate | Self::Complex => 16,
            Self::TauAtomic => 36,
            Self::Doubles(count) => 8 * usize::from(count),
            Self::Histogram(bins) => 8 * (usize::from(bins) + 2),
            Self::ScaleFunction => 848,
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Doubles(count) => write!(f, "NDOUBLES({count})"),
            Self::Histogram(bins) => write!(f, "HISTOGRAM({bins})"),
            _ => f.write_str(
                NAMES
                    .iter()
                    .find(|(_, known)| known == self)
                    .ok_or(fmt::Error)?
                    .0,
            ),
        }
    }
}

/// A Rust type that holds the values of some [`ValueType`] exactly.
pub trait Number: Copy + Default {
    /// Whether this is the type of such values.
    fn holds(value_type: ValueType) -> bool;

    /// Stores `values` little-endian in `bytes`.
    fn encode(values: &[Self], bytes: &mut [u8]);

    /// The values that `bytes` holds little-endian.
    fn decode(bytes: &[u8]) -> impl Iterator<Item = Self>;
}

macro_rules! numbers {
    ($($number:ty: $($value_type:ident)|+,)*) => {$(
        impl Number for $number {
            fn holds(value_type: ValueType) -> bool {
                matches!(value_type, $(ValueType::$value_type)|+)
            }

            fn encode(values: &[Self], bytes: &mut [u8]) {
                for (value, slot) in values.iter().zip(bytes.as_chunks_mut().0) {
                    *slot = value.to_le_bytes();
                }
            }

            fn decode(bytes: &[u8]) -> impl Iterator<Item = Self> {
                bytes.as_chunks().0.iter().map(|&value| Self::from_le_bytes(value))
            }
        }
    )*};
}

numbers! {
    i8: Int8,
    u8: Uint8,
    i16: Int16,
    u16: Uint16,
    i32: Int32,
    u32: Uint32,
    i64: Int64,
    u64: Uint64,
    f64: Double | MinDouble | MaxDouble,
}
