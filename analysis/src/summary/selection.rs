//! A part of a profile.

use std::ops::RangeInclusive;

use partitur_cube::Definitions;

use crate::threads;

/// The part of a profile that a summary is about. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The ranks; none stands for all.
    pub ranks: Vec<RangeInclusive<u64>>,
    /// The threads, by their [number](crate::threads) within their process; none stands for all.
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
        let locations = definitions
            .locations
            .iter()
            .zip(threads::of_profile(definitions));
        let locations = locations.map(|(location, number)| {
            let mut numbers = threads::number_in_team(&location.name)
                .into_iter()
                .chain([number]);
            has(
                &self.ranks,
                definitions.location_groups[location.group].rank,
            ) && numbers.any(|number| has(&self.threads, number.into()))
        });
        locations.collect()
    }
}
