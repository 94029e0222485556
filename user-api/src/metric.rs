//! Numbers that the program reports.

use crate::runtime::{self, Cache, ValueType};
use std::marker::PhantomData;

/// A quantity of the program's own. The profile sums its values by call path, and the trace has
/// each with its time.
///
/// ```no_run
/// static SENT: partitur::Metric<usize> = partitur::Metric::new("sent", "bytes");
///
/// SENT.record(b"hello".len());
/// ```
#[derive(Debug)]
pub struct Metric<T> {
    handle: Cache,
    name: &'static str,
    unit: &'static str,
    values: PhantomData<fn(T)>,
}

impl<T: MetricValue> Metric<T> {
    /// A metric with this name and unit. Keep it in a `static`, so that it is defined once.
    #[inline]
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self {
            handle: Cache::new(),
            name,
            unit,
            values: PhantomData,
        }
    }

    /// Adds a value to the innermost open region of this thread.
    #[inline(always)]
    pub fn record(&self, value: T) {
        let define = || runtime::define_metric(self.name, self.unit, T::TYPE);
        let metric = self.handle.get(define);
        if metric.is_measured() {
            runtime::record_metric(metric, value.bits());
        }
    }
}

/// What a [`Metric`] can count in: integers of up to 64 bits, `f32` and `f64`.
pub trait MetricValue {
    #[doc(hidden)]
    const TYPE: ValueType;
    #[doc(hidden)]
    fn bits(self) -> u64;
}

macro_rules! values {
    ($($value_type:ident: $($type:ty),* => |$value:ident| $bits:expr;)*) => {$($(
        impl MetricValue for $type {
            const TYPE: ValueType = ValueType::$value_type;

            #[inline(always)]
            fn bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    )*)*};
}

values! {
    Signed: i8, i16, i32, i64, isize => |value| value as u64;
    Unsigned: u8, u16, u32, u64, usize => |value| value as u64;
    Float: f32 => |value| f64::from(value).to_bits();
    Float: f64 => |value| value.to_bits();
}
