//! Scaling a counter that shares its register with others.

/// A counter's state as the kernel reports it. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Reading {
    pub count: u64,
    /// How long it should have counted.
    pub enabled: u64,
    /// How long it did.
    pub running: u64,
}

/// Fills each stretch in which a counter was off the PMU at its most recent rate.
///
/// The usual `count × enabled / running` can fall from one reading to the next, which would give
/// regions negative counts, and spreads the rate of early phases over later ones.
#[derive(Clone, Copy, Default)]
pub(super) struct Estimator {
    /// The time off the PMU that `filled` stands for.
    missed: u64,
    filled: u64,
    /// Where the stretch for the next rate begins.
    since: Reading,
    /// Counts per nanosecond, once the counter has run.
    rate: Option<f64>,
    has_waited: bool,
}

impl Estimator {
    /// A rate from less time than this is mostly noise.
    const SHORTEST_STRETCH: u64 = 20_000;

    /// The estimate for `count`, if the counter has missed no more time than was filled already.
    #[inline]
    pub fn unchanged(&self, count: u64, missed: u64) -> Option<u64> {
        (missed == self.missed).then_some(count.wrapping_add(self.filled))
    }

    pub fn estimate(&mut self, now: Reading) -> u64 {
        let missed = now.enabled.saturating_sub(now.running);
        if missed > self.missed {
            self.has_waited = true;
            let ran = now.running.saturating_sub(self.since.running);
            if ran >= Self::SHORTEST_STRETCH || (ran > 0 && self.rate.is_none()) {
                self.rate = Some(now.count.saturating_sub(self.since.count) as f64 / ran as f64);
                self.since = now;
            }
            if let Some(rate) = self.rate {
                self.filled = self
                    .filled
                    .saturating_add(((missed - self.missed) as f64 * rate) as u64);
                self.missed = missed;
            }
        }
        now.count.wrapping_add(self.filled)
    }

    /// Whether the counter was ever off the PMU.
    pub fn is_estimate(&self) -> bool {
        self.has_waited
    }

    /// Whether it has never been on it, so that its zero means nothing.
    pub fn is_blind(&self) -> bool {
        self.has_waited && self.rate.is_none()
    }
}
