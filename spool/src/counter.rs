//! Counters: their definitions, and how their values become the counts of call paths.
//!
//! A process journals one [`Counter`] for each: first the strictly synchronous ones, then the
//! synchronous ones, then the others. The first `Header::counters` of them have a `NodeCounter` in
//! every node. In a root, that holds the thread's latest *reading* (see [`Fold`]) as its sum, and
//! the latest value itself as its reading at entry.

use crate::ValueType;

/// What a counter describes. A thread's duty is the widest scope that it records.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, Default)]
#[allow(missing_docs)]
pub enum Scope {
    #[default]
    Thread,
    Process,
    Host,
    Job,
}

impl Scope {
    /// The scope whose number is in the two lowest bits.
    pub const fn from_bits(bits: u32) -> Self {
        [Self::Thread, Self::Process, Self::Host, Self::Job][bits as usize % 4]
    }
}

/// OTF2's metric occurrences.
#[allow(missing_docs)]
pub mod occurrence {
    pub const STRICT: u8 = 0;
    pub const SYNCHRONOUS: u8 = 1;
    pub const ASYNCHRONOUS: u8 = 2;
}

/// A counter. `source`, `mode`, `base` and `occurrence` have OTF2's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct Counter<'a> {
    pub name: &'a [u8],
    pub unit: &'a [u8],
    pub description: &'a [u8],
    pub value_type: ValueType,
    pub scope: Scope,
    pub source: u8,
    pub mode: u8,
    pub base: u8,
    pub occurrence: u8,
    pub exponent: i32,
}

impl Counter<'_> {
    /// How its values become counts.
    pub fn fold(&self) -> Fold {
        // The value's property is in the lower half of the mode, its timing in the upper.
        match (self.mode & 0xf, self.mode >> 4) {
            (1, _) => Fold::Level,
            (0, 0 | 1) => Fold::Total,
            (_, 3) => Fold::UntilNext,
            _ => Fold::SinceLast,
        }
    }
}

/// How a counter's values become readings. A call path's count is the growth of the reading during
/// its visits; for a level, it is the highest reading.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fold {
    /// A value is a total, and the reading its growth since the first.
    Total,
    /// A value is what was added since the previous one.
    SinceLast,
    /// A value is what will be added until the next one.
    UntilNext,
    /// The reading is the value's [rank](ValueType::rank).
    Level,
}

impl Fold {
    /// The reading after `value`, given the reading and the value before, if there was one.
    #[inline(always)]
    pub fn advance(
        self,
        value_type: ValueType,
        reading: u64,
        previous: Option<u64>,
        value: u64,
    ) -> u64 {
        match (self, previous) {
            (Self::Total, Some(previous)) => {
                value_type.add(reading, value_type.growth(previous, value))
            }
            (Self::Level, _) => value_type.rank(value),
            (Self::SinceLast, _) => value_type.add(reading, value),
            (Self::UntilNext, Some(previous)) => value_type.add(reading, previous),
            (_, None) => reading,
        }
    }

    /// A call path's `count` with a visit that lasted from one reading to another.
    #[inline(always)]
    pub fn add_visit(self, value_type: ValueType, count: u64, at_entry: u64, at_exit: u64) -> u64 {
        match self {
            Self::Level => count.max(at_entry).max(at_exit),
            _ => value_type.add(count, value_type.growth(at_entry, at_exit)),
        }
    }

    /// Two counts as one.
    pub fn merge(self, value_type: ValueType, a: u64, b: u64) -> u64 {
        if self == Self::Level {
            a.max(b)
        } else {
            value_type.add(a, b)
        }
    }
}

const SIGN: u64 = 1 << 63;

impl ValueType {
    /// The difference of two bit patterns. An unsigned counter that starts again has not grown.
    #[inline(always)]
    pub fn growth(self, from: u64, to: u64) -> u64 {
        match self {
            Self::Float => (f64::from_bits(to) - f64::from_bits(from)).to_bits(),
            Self::Signed => to.wrapping_sub(from),
            _ => to.saturating_sub(from),
        }
    }

    /// A number that orders values as unsigned numbers are ordered, so that zero is below all.
    #[inline]
    pub fn rank(self, bits: u64) -> u64 {
        match self {
            Self::Float if bits & SIGN != 0 => !bits,
            Self::Float | Self::Signed => bits ^ SIGN,
            _ => bits,
        }
    }

    /// The value that has this [rank](Self::rank); 0.0 for the rank zero.
    pub fn of_rank(self, rank: u64) -> f64 {
        match self {
            _ if rank == 0 => 0.0,
            Self::Float => f64::from_bits(if rank & SIGN == 0 { !rank } else { rank ^ SIGN }),
            Self::Signed => (rank ^ SIGN).cast_signed() as f64,
            _ => rank as f64,
        }
    }
}

/// What one thread made of its counters. In the masks, bit `i` stands for counter `i`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct CounterState {
    /// The members of its [`metric_id::STRICT`].
    pub in_class: u32,
    /// Those that have had a value.
    pub recorded: u32,
    /// Those that have lacked one at some event.
    pub with_gaps: u32,
    /// Those that were scaled.
    pub estimated: u32,
    /// The widest scope that it records.
    pub duty: Scope,
}

impl CounterState {
    /// As `Location::counters` holds it.
    pub fn to_words(self) -> [u32; 5] {
        [
            self.in_class,
            self.recorded,
            self.with_gaps,
            self.estimated,
            self.duty as u32,
        ]
    }

    pub(crate) fn from_words([in_class, recorded, with_gaps, estimated, duty]: [u32; 5]) -> Self {
        Self {
            in_class,
            recorded,
            with_gaps,
            estimated,
            duty: Scope::from_bits(duty),
        }
    }
}

/// The ids in a thread's Metric events, which the collector maps to classes and instances.
pub mod metric_id {
    /// The strictly synchronous counters that the thread could open.
    pub const STRICT: u32 = 0;

    /// The counter at `index` by itself. Strict ones come this way while one of them lacks a value.
    pub const fn alone(index: usize) -> u32 {
        1 + index as u32
    }

    /// What is added to the id of a user metric in a process with this many counters.
    pub const fn first_of_user(counters: usize) -> u32 {
        if counters == 0 { 0 } else { alone(counters) }
    }
}

/// A value of an asynchronous counter, as `Definition::Samples` lists them: the counter's index,
/// the time and the value, each little-endian.
pub type Sample = [[u8; 8]; 3];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_keep_the_order_and_the_values() {
        let floats = [-1e300, -2.5, 0.0, 1e-300, 7.0_f64].map(|x| (x.to_bits(), x));
        let signed = [-9000, -1, 0, 1, 1_i64 << 50].map(|n| (n.cast_unsigned(), n as f64));
        for (value_type, values) in [(ValueType::Float, floats), (ValueType::Signed, signed)] {
            let ranks = values.map(|(bits, _)| value_type.rank(bits));
            assert!(ranks.is_sorted() && ranks[0] > 0);
            assert_eq!(
                ranks.map(|rank| value_type.of_rank(rank)),
                values.map(|(_, value)| value)
            );
        }
    }

    #[test]
    fn each_mode_gives_its_readings() {
        for (fold, expected) in [
            (Fold::Total, [0, 4, 4, 7]),
            (Fold::SinceLast, [10, 24, 26, 31]),
            (Fold::UntilNext, [0, 10, 24, 26]),
            (Fold::Level, [10, 14, 2, 5]),
        ] {
            let (mut reading, mut previous) = (0, None);
            let readings = [10, 14, 2, 5].map(|value| {
                reading =
                    fold.advance(ValueType::Unsigned, reading, previous.replace(value), value);
                reading
            });
            assert_eq!(readings, expected, "{fold:?}");
        }
    }
}
