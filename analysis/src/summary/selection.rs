//! A part of a profile.

use std::ops::RangeInclusive;

use partitur_cube::{Definitions, Location};

/// The part of a profile that a summary is about. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The ranks; none stands for all.
    pub ranks: Vec<RangeInclusive<u64>>,
    /// The threads, by their number within their process; none stands for all.
    pub threads: Vec<RangeInclusive<u64>>,
    /// A flag for each of the profile's regions. What these regions call is selected with them.
    pub regions: Option<Vec<bool>>,
}

impl Selection {
    /// Whether each of the profile's locations is selected.
    pub fn locations(&self, definitions: &Definitions) -> Vec<bool> {
        let has = |ranges: &[RangeInclusive<u64>], number| {
            ranges.is_empty() || ranges.iter().any(|range| range.contains(&number))
        };
        let locations = definitions.locations.iter().map(|location| {
            has(
                &self.ranks,
                definitions.location_groups[location.group].rank,
            ) && has(&self.threads, thread_number(location))
        });
        locations.collect()
    }
}

/// A thread's number within its process. An OpenMP worker has its number in its team, whichever
/// worker happened to be recorded first.
pub fn thread_number(location: &Location) -> u64 {
    let number = location.name.strip_prefix("OMP thread ");
    number
        .and_then(|number| number.parse().ok())
        .unwrap_or(location.rank)
}
