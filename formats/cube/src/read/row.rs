//! The values in a row.

use crate::{Number, ValueType};

/// The values of one metric and call node, one per location.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    bytes: &'a [u8],
    value_type: ValueType,
}

/// A value of any [`ValueType`]; the fields are described there.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Signed(i64),
    Unsigned(u64),
    Double(f64),
    Rate {
        amount: f64,
        time: f64,
    },
    Complex {
        real: f64,
        imaginary: f64,
    },
    TauAtomic {
        count: u32,
        min: f64,
        max: f64,
        sum: f64,
        sum_of_squares: f64,
    },
    Doubles(Vec<f64>),
    Histogram {
        min: f64,
        max: f64,
        bins: Vec<f64>,
    },
    ScaleFunction {
        terms: Vec<ScaleTerm>,
        measurements: Vec<ScaleMeasurement>,
    },
}

/// One summand of a performance model: `factor` · p^(`numerator` / `denominator`) · log(p)^`log_power`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct ScaleTerm {
    pub factor: f64,
    pub numerator: i32,
    pub denominator: i32,
    pub log_power: i32,
}

/// A measurement to which a performance model was fitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaleMeasurement {
    /// The number of processes.
    pub processes: u32,
    /// The mean over the runs.
    pub mean: f64,
    /// The width of the confidence interval.
    pub width: f64,
}

/// The bytes of a [`ScaleTerm`], and as many of a [`ScaleMeasurement`].
const SCALE_ITEM: usize = 20;

impl<'a> Row<'a> {
    pub(super) fn new(bytes: &'a [u8], value_type: ValueType) -> Self {
        Self { bytes, value_type }
    }

    /// The values as stored, but always little-endian.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The values, if `T` is their type. This is the fast way to read a row.
    pub fn numbers<T: Number>(self) -> Option<impl Iterator<Item = T>> {
        T::holds(self.value_type).then(|| T::decode(self.bytes))
    }

    /// The values, whatever their type.
    pub fn values(self) -> impl Iterator<Item = Value> {
        let values = self.bytes.chunks_exact(self.value_type.size());
        values.map(move |bytes| Fields(bytes).value(self.value_type))
    }
}

impl Value {
    /// The value as one number, if it is one. Integers past 2^53 are rounded.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Signed(value) => Some(value as f64),
            Self::Unsigned(value) => Some(value as f64),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }
}

/// The fields of one value that are still to be read.
struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn next<T: Number>(&mut self) -> T {
        let field = self.0.split_off(..size_of::<T>()).unwrap_or_default();
        T::decode(field).next().unwrap_or_default()
    }

    fn value(mut self, value_type: ValueType) -> Value {
        match value_type {
            ValueType::Int8 => Value::Signed(self.next::<i8>().into()),
            ValueType::Int16 => Value::Signed(self.next::<i16>().into()),
            ValueType::Int32 => Value::Signed(self.next::<i32>().into()),
            ValueType::Int64 => Value::Signed(self.next()),
            ValueType::Uint8 => Value::Unsigned(self.next::<u8>().into()),
            ValueType::Uint16 => Value::Unsigned(self.next::<u16>().into()),
            ValueType::Uint32 => Value::Unsigned(self.next::<u32>().into()),
            ValueType::Uint64 => Value::Unsigned(self.next()),
            ValueType::Double | ValueType::MinDouble | ValueType::MaxDouble => {
                Value::Double(self.next())
            }
            ValueType::Rate => Value::Rate {
                amount: self.next(),
                time: self.next(),
            },
            ValueType::Complex => Value::Complex {
                real: self.next(),
                imaginary: self.next(),
            },
            ValueType::TauAtomic => Value::TauAtomic {
                count: self.next(),
                min: self.next(),
                max: self.next(),
                sum: self.next(),
                sum_of_squares: self.next(),
            },
            ValueType::Doubles(_) => Value::Doubles(f64::decode(self.0).collect()),
            ValueType::Histogram(_) => Value::Histogram {
                min: self.next(),
                max: self.next(),
                bins: f64::decode(self.0).collect(),
            },
            ValueType::ScaleFunction => self.scale_function(),
        }
    }

    fn scale_function(mut self) -> Value {
        let [terms, measurements] = [self.next::<u32>(), self.next()].map(|count| count as usize);
        let mut items = self.0.chunks_exact(SCALE_ITEM).map(Fields);
        let term = |mut item: Fields| ScaleTerm {
            factor: item.next(),
            numerator: item.next(),
            denominator: item.next(),
            log_power: item.next(),
        };
        let measurement = |mut item: Fields| ScaleMeasurement {
            processes: item.next(),
            mean: item.next(),
            width: item.next(),
        };
        Value::ScaleFunction {
            terms: items.by_ref().take(terms).map(term).collect(),
            measurements: items.take(measurements).map(measurement).collect(),
        }
    }
}

/// Turns a big-endian row into a little-endian one.
pub(super) fn swap_byte_order(row: &mut [u8], value_type: ValueType) {
    let values = row.chunks_exact_mut(value_type.size());
    match value_type {
        ValueType::TauAtomic => values.for_each(|value| swap_fields(value, &[4, 8, 8, 8, 8])),
        ValueType::ScaleFunction => values.for_each(|value| {
            swap_fields(value, &[4, 4]);
            let terms: u32 = Fields(value).next();
            for (number, item) in (0..).zip(value[8..].chunks_exact_mut(SCALE_ITEM)) {
                swap_fields(
                    item,
                    if number < terms {
                        &[8, 4, 4, 4]
                    } else {
                        &[4, 8, 8]
                    },
                );
            }
        }),
        _ => row
            .chunks_exact_mut(value_type.size().min(8))
            .for_each(<[u8]>::reverse),
    }
}

fn swap_fields(bytes: &mut [u8], widths: &[usize]) {
    let mut start = 0;
    for width in widths {
        bytes[start..start + width].reverse();
        start += width;
    }
}
