//! The numbers by which every command names the threads of a process.

use partitur_cube::{Definitions, LocationKind};

/// A number for each thread of one process, from their names in the order of their definitions.
///
/// An OpenMP worker has its number in its team, whichever worker happened to be recorded first.
/// The others, and workers whose name recurs, take the remaining numbers in turn.
///
/// ```
/// let names = ["Master thread", "OMP thread 2", "Pthread", "OMP thread 1", "OMP thread 2"];
/// assert_eq!(partitur_analysis::threads::numbers(names), [0, 2, 3, 1, 4]);
/// ```
pub fn numbers<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
    let wanted: Vec<_> = names.into_iter().map(number_in_team).collect();
    let mut is_free = vec![true; wanted.len()];
    let mut claim = |number: &u32| {
        is_free
            .get_mut(*number as usize)
            .is_some_and(std::mem::take)
    };
    let claimed: Vec<_> = wanted.into_iter().map(|it| it.filter(&mut claim)).collect();
    let mut rest = (0..)
        .zip(is_free)
        .filter_map(|(number, is_free)| is_free.then_some(number));
    claimed
        .into_iter()
        .filter_map(|number| number.or_else(|| rest.next()))
        .collect()
}

/// The [`numbers`] of all of a profile's locations. Those that only hold metrics come last.
pub fn of_profile(profile: &Definitions) -> Vec<u32> {
    let locations = &profile.locations;
    let mut order = Vec::from_iter(0..locations.len());
    order.sort_by_key(|&index| {
        let location = &locations[index];
        (
            location.group,
            location.kind == LocationKind::Metric,
            location.rank,
        )
    });
    let mut all = vec![0; locations.len()];
    for process in order.chunk_by(|&a, &b| locations[a].group == locations[b].group) {
        let numbers = numbers(process.iter().map(|&index| &*locations[index].name));
        process
            .iter()
            .zip(numbers)
            .for_each(|(&index, number)| all[index] = number);
    }
    all
}

/// That of an OpenMP worker, from its name. A runtime may replace a worker by a namesake.
pub(crate) fn number_in_team(name: &str) -> Option<u32> {
    name.strip_prefix("OMP thread ")?.parse().ok()
}
