//! Times in a trace, as `--from` and `--to` take them and `partitur print` shows them.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use partitur_otf2::def::ClockProperties;

const NANOSECONDS: i128 = 1_000_000_000;

/// A time as typed.
#[derive(Clone, Copy)]
pub struct Time {
    /// From the start of the trace, with a bare number taken as seconds.
    nanoseconds: i128,
    has_unit: bool,
    /// The same text as a number of ticks, if it is one.
    ticks: Option<u64>,
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected a number, with or without s, ms, us or ns";
        let text = text.trim();
        let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
        let scale = match unit.to_lowercase().as_str() {
            "" | "s" => 1e9,
            "ms" => 1e6,
            "us" | "µs" | "μs" => 1e3,
            "ns" => 1.0,
            _ => return Err(EXPECTED),
        };
        let nanoseconds =
            (number.trim().parse::<f64>().map_err(|_| EXPECTED)? * scale).round() as i64;
        Ok(Self {
            nanoseconds: nanoseconds.into(),
            has_unit: !unit.is_empty(),
            ticks: text.parse().ok(),
        })
    }
}

/// Converts between ticks and what the time column shows.
pub struct TimeColumn {
    /// The first tick and the ticks per second, if the trace has a usable clock.
    clock: Option<(i128, i128)>,
    shows_ticks: bool,
    /// Of the part before the decimal point.
    width: usize,
}

impl TimeColumn {
    pub fn new(clock: Option<&ClockProperties>, prefers_ticks: bool) -> Self {
        let clock = clock.filter(|clock| clock.ticks_per_second > 0);
        let last = match clock {
            Some(clock) if prefers_ticks => clock.global_offset.saturating_add(clock.trace_length),
            Some(clock) => clock.trace_length / clock.ticks_per_second,
            None => 0,
        };
        Self {
            clock: clock.map(|clock| (clock.global_offset.into(), clock.ticks_per_second.into())),
            shows_ticks: prefers_ticks || clock.is_none(),
            width: last.to_string().len(),
        }
    }

    pub fn show(&self, ticks: u64) -> impl Display {
        let (width, clock) = (self.width, self.clock.filter(|_| !self.shows_ticks));
        fmt::from_fn(move |f| {
            let Some((start, rate)) = clock else {
                return write!(f, "{ticks:>width$}");
            };
            let time = ((i128::from(ticks) - start) * NANOSECONDS).div_euclid(rate);
            let (seconds, fraction) = (
                (time.abs() / NANOSECONDS) as u64,
                (time.abs() % NANOSECONDS) as u32,
            );
            if time < 0 {
                write!(f, "-{seconds}.{fraction:09}")
            } else {
                write!(f, "{seconds:>width$}.{fraction:09}")
            }
        })
    }

    /// The ticks that are shown as `from`, `to` or anything between.
    pub fn span(&self, from: Option<Time>, to: Option<Time>) -> Result<RangeInclusive<u64>> {
        let first = from.map_or(Ok(i128::MIN), |time| self.first_tick(time, 0))?;
        let after = to.map_or(Ok(i128::MAX), |time| self.first_tick(time, 1))?;
        ensure!(first <= after, "--from is later than --to");
        let first = u64::try_from(first.max(0));
        let last = u64::try_from((after - 1).min(u64::MAX.into()));
        Ok(first
            .and_then(|first| Ok(first..=last?))
            .unwrap_or(RangeInclusive::new(1, 0)))
    }

    /// The first tick that is shown as `time` plus `step` in its last digit, or later.
    fn first_tick(&self, time: Time, step: i128) -> Result<i128> {
        if self.shows_ticks && !time.has_unit {
            let ticks = time
                .ticks
                .context("a time without a unit must be a whole number of ticks here")?;
            return Ok(i128::from(ticks) + step);
        }
        let (start, rate) = self
            .clock
            .context("the trace has no clock: give times in ticks")?;
        let scaled = (time.nanoseconds + step).saturating_mul(rate);
        Ok(start + scaled.div_euclid(NANOSECONDS) + i128::from(scaled % NANOSECONDS != 0))
    }
}
