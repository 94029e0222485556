//! Clock correction, to the same tick as libotf2.

use crate::def::ClockOffset;

/// Adding this to a number below 2^51 leaves it, rounded to even, in the low bits of the sum.
/// Plain x86-64 has no instruction that rounds.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Interpolates between a location's clock offsets, and extrapolates beyond them.
#[derive(Default)]
pub(crate) struct Clock {
    is_corrected: bool,
    /// The line of the latest time, which serves the `span` ticks from `from`.
    current: Line,
    from: u64,
    span: u64,
    lines: Vec<Line>,
    last: Option<(u64, i64)>,
}

/// The offset between two neighbouring measurements.
#[derive(Clone, Copy, Default)]
struct Line {
    begin: u64,
    offset: i64,
    slope: f64,
}

impl Clock {
    pub(crate) fn add(&mut self, next: &ClockOffset) -> Result<(), &'static str> {
        if let Some((begin, offset)) = self.last {
            if next.time <= begin {
                return Err("a clock offset is not later than the one before it");
            }
            let slope = next.offset.wrapping_sub(offset) as f64 / (next.time - begin) as f64;
            self.lines.push(Line {
                begin,
                offset,
                slope,
            });
            self.is_corrected |= offset != 0 || next.offset != 0;
        }
        self.last = Some((next.time, next.offset));
        Ok(())
    }

    /// Corrects a time of any order.
    pub(crate) fn correct(&self, time: u64) -> u64 {
        let Some(line) = self.lines.get(self.line_of(time)) else {
            return time;
        };
        let distance = time.abs_diff(line.begin) as f64;
        let drift = line.slope
            * if time < line.begin {
                -distance
            } else {
                distance
            };
        time.wrapping_add_signed(line.offset.wrapping_add(drift.round_ties_even() as i64))
    }

    /// The same as [`Clock::correct`], and quick for a time near the one before.
    #[inline(always)]
    pub(crate) fn correct_next(&mut self, time: u64) -> u64 {
        if !self.is_corrected {
            return time;
        }
        if time.wrapping_sub(self.from) >= self.span {
            return self.move_to(time);
        }
        let Line {
            begin,
            offset,
            slope,
        } = self.current;
        let drift = slope * (time.wrapping_sub(begin) as i64 as f64);
        let drift = (drift + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
        time.wrapping_add_signed(offset).wrapping_add(drift)
    }

    /// A time at which two lines meet belongs to the earlier one.
    fn line_of(&self, time: u64) -> usize {
        self.lines
            .partition_point(|line| line.begin < time)
            .saturating_sub(1)
    }

    #[cold]
    fn move_to(&mut self, time: u64) -> u64 {
        let index = self.line_of(time);
        let line = self.lines[index];
        let first = if index == 0 { 0 } else { line.begin + 1 };
        let last = self
            .lines
            .get(index + 1)
            .map_or(u64::MAX, |next| next.begin);
        // Within this distance the drift stays small enough for `ROUNDER`.
        let reach = (((1u64 << 50) as f64 / line.slope.abs()) as u64).min(1 << 62);
        self.current = line;
        self.from = first.max(line.begin.saturating_sub(reach));
        self.span = last
            .min(line.begin.saturating_add(reach))
            .saturating_sub(self.from);
        self.correct(time)
    }
}
