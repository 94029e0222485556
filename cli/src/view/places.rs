//! The page knows a thread by its rank and its number there, as a profile does.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_analysis::threads;
use partitur_cube::LocationKind;
use partitur_otf2::{Definitions, LocationGroupId, LocationId, LocationType};

/// The name of each process that has threads, by rank.
pub fn names(profile: &partitur_cube::Definitions) -> BTreeMap<u64, &str> {
    let threads = profile.locations.iter();
    let groups = (threads.filter(|it| it.kind != LocationKind::Metric))
        .map(|thread| &profile.location_groups[thread.group]);
    groups.map(|group| (group.rank, &*group.name)).collect()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub rank: u32,
    /// `None` for a location that only holds metrics.
    pub thread: Option<u32>,
}

/// The places of a trace's locations.
#[derive(Default)]
pub struct Places {
    /// In order of rank and thread.
    pub all: Vec<(Place, LocationId)>,
    of_location: HashMap<LocationId, Place>,
    of_group: HashMap<LocationGroupId, u32>,
}

impl Places {
    pub fn of(trace: &Definitions) -> Self {
        let ids = trace.location_ids().into_iter();
        let mut locations: Vec<_> = ids.filter_map(|id| trace.location(id)).collect();
        locations.sort_by_key(|it| (it.group, it.kind == LocationType::METRIC));
        let mut groups: Vec<_> = locations.chunk_by(|a, b| a.group == b.group).collect();
        groups.sort_by_key(|group| group[0].kind == LocationType::METRIC);

        let mut places = Self::default();
        for (rank, group) in (0..).zip(groups) {
            places.of_group.insert(group[0].group, rank);
            let names = group
                .iter()
                .map(|it| trace.string(it.name).unwrap_or_default());
            let mut numbered: Vec<_> = threads::numbers(names).into_iter().zip(group).collect();
            numbered.sort_by_key(|&(number, _)| number);
            for (number, location) in numbered {
                let thread = (location.kind != LocationType::METRIC).then_some(number);
                places.all.push((Place { rank, thread }, location.id));
            }
        }
        places.of_location = places.all.iter().map(|&(place, id)| (id, place)).collect();
        places
    }

    pub fn ranks(&self) -> u32 {
        self.of_group.len() as u32
    }

    pub fn of_location(&self, location: LocationId) -> Place {
        self.of_location[&location]
    }

    pub fn rank_of(&self, group: LocationGroupId) -> u32 {
        self.of_group[&group]
    }
}
