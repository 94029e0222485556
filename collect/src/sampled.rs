//! How samples divide the times that were measured. Profiles and replayed traces share this.

use partitur_otf2::{Paradigm, RegionRole};

/// The metric that counts the samples of time.
pub const HITS: &str = "hits";
/// The region for the time in which a thread did not run.
pub const OFF_CPU: &str = "[off CPU]";
/// The property of a location that was not sampled, in a trace in which others were.
pub const UNSAMPLED: &str = "partitur::unsampled";

/// Whether a region's time says all that there is to say, as that of an MPI call or a barrier does.
/// It gets neither frames nor [`OFF_CPU`] below it, so its own time stays its own.
pub fn is_opaque(role: RegionRole, paradigm: Paradigm) -> bool {
    let runs_program = [
        RegionRole::PARALLEL,
        RegionRole::LOOP,
        RegionRole::SECTIONS,
        RegionRole::SECTION,
        RegionRole::WORKSHARE,
        RegionRole::SINGLE,
        RegionRole::SINGLE_SBLOCK,
        RegionRole::MASTER,
        RegionRole::CRITICAL_SBLOCK,
        RegionRole::ORDERED_SBLOCK,
        RegionRole::TASK,
        RegionRole::TASK_UNTIED,
    ];
    match paradigm {
        Paradigm::USER | Paradigm::COMPILER | Paradigm::SAMPLING => role == RegionRole::ARTIFICIAL,
        Paradigm::OPENMP => !runs_program.contains(&role),
        _ => true,
    }
}

/// A source line that samples have found running, as a profile's attributes list them.
#[derive(Clone, Copy, PartialEq, Debug)]
#[allow(missing_docs)]
pub struct HotLine<'a> {
    /// Of the sampled time outside regions that are [opaque](is_opaque).
    pub share: f64,
    /// The id of its function.
    pub region: u32,
    pub line: u32,
    pub file: &'a str,
}

impl<'a> HotLine<'a> {
    const KEY: &'static str = "partitur::line::";

    /// The key and the value for the line at `place`, from the hottest on.
    pub fn to_attribute(self, place: usize) -> (String, String) {
        let value = format!("{} {} {} {}", self.share, self.region, self.line, self.file);
        (format!("{}{place}", Self::KEY), value)
    }

    /// None for any other attribute.
    pub fn from_attribute(key: &str, value: &'a str) -> Option<Self> {
        let mut fields = key.starts_with(Self::KEY).then(|| value.splitn(4, ' '))?;
        Some(Self {
            share: fields.next()?.parse().ok()?,
            region: fields.next()?.parse().ok()?,
            line: fields.next()?.parse().ok()?,
            file: fields.next()?,
        })
    }
}

/// The samples of time in one call path, without those below it.
#[derive(Clone, Copy, Default, Debug)]
pub struct Samples {
    ticks: u64,
    /// The sum of the squared periods.
    variance: u128,
}

impl Samples {
    /// Adds `count` samples that stand for `period` ticks each.
    pub fn add(&mut self, count: u64, period: u64) {
        let ticks = count.saturating_mul(period);
        self.merge(Self {
            ticks,
            variance: u128::from(ticks) * u128::from(period),
        });
    }

    fn merge(&mut self, other: Self) {
        self.ticks = self.ticks.saturating_add(other.ticks);
        self.variance = self.variance.saturating_add(other.variance);
    }
}

/// What a call path's time rests on.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Basis {
    /// It is a function that samples have found.
    Frame,
    /// Its thread has never entered it, as the root of a worker.
    Unmeasured,
    /// The clock, and it [`is_opaque`].
    Opaque,
    /// The clock.
    Measured,
}

/// One call path of one thread.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// An earlier one; the first is its own parent.
    pub parent: usize,
    #[allow(missing_docs)]
    pub basis: Basis,
    #[allow(missing_docs)]
    pub samples: Samples,
    /// Its time without that of its children, in ticks.
    pub own: u64,
    /// What [`divide`] finds for a child [`OFF_CPU`].
    pub off_cpu: u64,
}

/// Moves time from each measured call path to the frames below it. Measured totals stay as they are.
///
/// Samples that add up to more than there was are scaled down. What they leave over was spent off
/// the processor, if chance cannot explain it; else it stays where it is.
pub fn divide(shares: &mut [Share], ticks_per_second: u64) {
    let mut homes = Vec::with_capacity(shares.len());
    let mut sums = vec![Samples::default(); shares.len()];
    for (index, share) in shares.iter().enumerate() {
        let outer = homes
            .get(share.parent)
            .filter(|_| share.basis == Basis::Frame);
        homes.push(outer.copied().unwrap_or(index));
        sums[homes[index]].merge(share.samples);
    }
    let measured: Vec<u64> = shares.iter().map(|share| share.own).collect();
    for (index, &home) in homes.iter().enumerate() {
        let (sampled, sum, available) = (shares[index].samples.ticks, sums[home], measured[home]);
        if shares[home].basis == Basis::Unmeasured {
            shares[index].own = shares[index].own.saturating_add(sampled);
        } else if index != home {
            let scaled = u128::from(sampled) * u128::from(available.min(sum.ticks));
            shares[index].own = scaled.checked_div(sum.ticks.into()).unwrap_or(0) as u64;
            shares[home].own -= shares[index].own;
        } else if shares[home].basis == Basis::Measured {
            // Three standard deviations, and what three slow ticks of the scheduler can miss.
            let chance = 3 * sum.variance.isqrt() + u128::from(ticks_per_second) * 3 / 100;
            let rest = available.saturating_sub(sum.ticks);
            shares[home].off_cpu = if u128::from(rest) > chance { rest } else { 0 };
            shares[home].own -= shares[home].off_cpu;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A root with two frames, in milliseconds.
    fn divided(basis: Basis, own: u64, hits: [u64; 3]) -> ([u64; 3], u64) {
        let mut shares = hits.map(|hits| {
            let mut samples = Samples::default();
            samples.add(hits, 1);
            Share {
                parent: 0,
                basis: Basis::Frame,
                samples,
                own: 0,
                off_cpu: 0,
            }
        });
        (shares[0].basis, shares[0].own) = (basis, own);
        divide(&mut shares, 1000);
        (shares.map(|share| share.own), shares[0].off_cpu)
    }

    #[test]
    fn measured_totals_stay() {
        let hits = [100, 200, 100];
        assert_eq!(divided(Basis::Measured, 200, hits), ([50, 100, 50], 0));
        assert_eq!(divided(Basis::Measured, 420, hits), ([120, 200, 100], 0));
        assert_eq!(divided(Basis::Measured, 900, hits), (hits, 500));
        assert_eq!(divided(Basis::Opaque, 900, [5, 0, 0]), ([900, 0, 0], 0));
        assert_eq!(divided(Basis::Unmeasured, 0, hits), (hits, 0));
    }
}
