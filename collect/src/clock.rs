//! Puts the ticks of every process on the experiment's clock, which is that of its first process.

use partitur_spool::layout::flags;
use partitur_spool::{Definition, Image};

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

/// The rate of a clock, from a spool header's flags and its two anchors.
pub fn ticks_per_second(bits: u64, start: [u64; 3], anchor: [u64; 2]) -> u64 {
    let [ticks, nanoseconds] =
        [0, 1].map(|clock| u128::from(anchor[clock].saturating_sub(start[clock])));
    let rate = (ticks * u128::from(NANOSECONDS_PER_SECOND)).checked_div(nanoseconds);
    rate.filter(|_| bits & flags::NANOSECOND_TICKS == 0)
        .map_or(NANOSECONDS_PER_SECOND, |rate| (rate as u64).max(1))
}

/// What one process knows about its own clock.
#[derive(Clone)]
pub(crate) struct OwnClock {
    host: Vec<u8>,
    counts_nanoseconds: bool,
    pub ticks_per_second: u64,
    /// The ticks between its anchors: the more, the more precise the rate.
    span: u64,
    /// Ticks, and nanoseconds since 1970.
    pub start: (u64, u64),
    /// Its own ticks and rank 0's.
    syncs: Vec<(u64, u64)>,
    /// Rank 0's rate at the latest of those.
    synced_rate: Option<u64>,
}

impl OwnClock {
    pub fn of(image: &Image) -> Self {
        let mut clock = Self {
            host: Vec::new(),
            counts_nanoseconds: image.flags & flags::NANOSECOND_TICKS != 0,
            ticks_per_second: ticks_per_second(image.flags, image.start, image.anchor),
            span: image.anchor[0].saturating_sub(image.start[0]),
            start: (image.start[0], image.start[2]),
            syncs: Vec::new(),
            synced_rate: None,
        };
        for definition in &image.definitions {
            match *definition {
                Definition::Process { host, .. } => clock.host = host.to_vec(),
                Definition::ClockSync {
                    local,
                    global,
                    ticks_per_second,
                } => {
                    clock.syncs.push((local, global));
                    clock.synced_rate = Some(ticks_per_second.max(1));
                }
                _ => {}
            }
        }
        clock
    }

    fn is_same_clock(&self, other: &Self) -> bool {
        (&self.host, self.counts_nanoseconds) == (&other.host, other.counts_nanoseconds)
    }

    /// Whether its ticks are rank 0's, or it has no rank 0.
    fn is_global(&self) -> bool {
        self.syncs.iter().all(|(local, global)| local == global)
    }

    /// For a rank that ends with its job, which has told it all it needs.
    pub fn in_job(&self) -> Correction {
        let rate = self.synced_rate.unwrap_or(self.ticks_per_second);
        self.through(&self.syncs, rate)
    }

    /// The line through the first and the last of `points`; one point and the two rates do too.
    fn through(&self, points: &[(u64, u64)], ticks_per_second: u64) -> Correction {
        let line = match *points {
            _ if points.iter().all(|(local, global)| local == global) => None,
            [first, .., last] if first.0 < last.0 && first.1 < last.1 => Some([first, last]),
            [first, ..] => {
                // An hour apart, so that rounding the ends does not bend the line.
                let later = |ticks: u64, rate: u64| ticks.saturating_add(rate.saturating_mul(3600));
                Some([
                    first,
                    (
                        later(first.0, self.ticks_per_second),
                        later(first.1, ticks_per_second),
                    ),
                ])
            }
            [] => None,
        };
        Correction {
            line,
            ticks_per_second,
        }
    }
}

/// The corrections for processes that are collected from their files; `clocks` is in rank order.
pub(crate) fn align(clocks: &[&OwnClock]) -> Vec<Correction> {
    let Some(&first) = clocks
        .iter()
        .find(|clock| !clock.syncs.is_empty())
        .or(clocks.first())
    else {
        return Vec::new();
    };
    let most_precise = clocks
        .iter()
        .filter(|clock| clock.is_same_clock(first))
        .max_by_key(|clock| clock.span);
    let rate = match (most_precise, first.synced_rate) {
        (Some(clock), _) if first.is_global() => clock.ticks_per_second,
        (_, rate) => rate.unwrap_or(first.ticks_per_second),
    };
    let first_correction = first.through(&first.syncs, rate);
    let correct = |clock: &&OwnClock| {
        if !clock.syncs.is_empty() {
            return clock.through(&clock.syncs, rate);
        }
        if clock.is_same_clock(first) {
            return first_correction;
        }
        // Nothing but the date relates this host to the first.
        let later_by = (i128::from(clock.start.1) - i128::from(first.start.1))
            * i128::from(rate >> 1)
            / i128::from(NANOSECONDS_PER_SECOND / 2);
        let start = i128::from(first_correction.time(first.start.0)) + later_by;
        clock.through(
            &[(clock.start.0, start.clamp(0, u64::MAX.into()) as u64)],
            rate,
        )
    };
    clocks.iter().map(correct).collect()
}

/// From one process's ticks to the experiment's.
#[derive(Clone, Copy)]
pub(crate) struct Correction {
    /// Two pairs of local and global ticks, unless these are the same.
    pub line: Option<[(u64, u64); 2]>,
    /// Of the experiment's clock.
    pub ticks_per_second: u64,
}

impl Correction {
    /// By how much the offset changes per local tick.
    fn drift(&self) -> f64 {
        let offset = |(local, global): (u64, u64)| global.wrapping_sub(local) as i64;
        self.line.map_or(0.0, |[a, b]| {
            offset(b).wrapping_sub(offset(a)) as f64 / b.0.wrapping_sub(a.0).max(1) as f64
        })
    }

    /// Rounds as OTF2's readers do.
    pub fn time(&self, ticks: u64) -> u64 {
        let Some([(local, global), _]) = self.line else {
            return ticks;
        };
        let since = ticks.wrapping_sub(local) as i64;
        global.saturating_add_signed(
            since.saturating_add((self.drift() * since as f64).round_ties_even() as i64),
        )
    }

    /// Converts a duration in the process's ticks.
    pub fn to_seconds(self) -> impl Fn(u64) -> f64 {
        let local_rate = self.ticks_per_second as f64 / (1.0 + self.drift());
        move |ticks| ticks as f64 / local_rate
    }
}
