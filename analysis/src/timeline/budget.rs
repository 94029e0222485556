//! How the items of a timeline are divided among its lanes.

use partitur_otf2::{Definitions, LocationId, def};

/// The most items that a timeline keeps, over all its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    /// Calls.
    pub calls: usize,
    /// Slices of time.
    pub slices: usize,
    /// Points of curves.
    pub points: usize,
    /// Single messages.
    pub messages: usize,
}

/// No lane gets less, however many there are.
const LEAST: usize = 8;
const COARSE: usize = 128;
/// More slices or points than a hundred screens are wide would only make a page large.
const MOST_STEPS: usize = 1 << 17;

impl Default for Budget {
    fn default() -> Self {
        Self {
            calls: 600_000,
            slices: 500_000,
            points: 400_000,
            messages: 200_000,
        }
    }
}

impl Budget {
    /// A `divisor`-th of it.
    pub fn reduced(self, divisor: usize) -> Self {
        Self {
            calls: self.calls / divisor,
            slices: self.slices / divisor,
            points: self.points / divisor,
            messages: self.messages / divisor,
        }
    }

    /// Each location's part. The calls that quiet locations cannot need go to the busy ones.
    pub(super) fn divide(self, trace: &Definitions, locations: &[LocationId]) -> Vec<Self> {
        let is_sampled = trace.all::<def::CallingContext>().next().is_some();
        let need = |location| match trace.location(location).map_or(0, |l| l.events) {
            // A sample can begin any number of calls, and some writers do not count events.
            events if events == 0 || is_sampled => usize::MAX,
            events => events as usize,
        };
        let mut needs: Vec<_> = (locations.iter().map(|&l| need(l)).zip(0..)).collect();
        needs.sort_unstable();

        let steps = |all: usize| (all / locations.len().max(1)).clamp(LEAST, MOST_STEPS);
        let mut shares = vec![self; locations.len()];
        let mut left = self.calls;
        for (done, (need, lane)) in needs.into_iter().enumerate() {
            let fair = left / (locations.len() - done);
            left -= fair.min(need);
            shares[lane] = Self {
                calls: fair.min(need).max(LEAST),
                // Half is plenty, unless that would make a whole run look coarse.
                slices: steps(self.slices / 2).max(steps(self.slices).min(COARSE)),
                points: steps(self.points),
                ..self
            };
        }
        shares
    }
}
