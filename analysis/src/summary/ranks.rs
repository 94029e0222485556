//! Times over the ranks of a job.

use partitur_cube::{Definitions, LocationGroup, LocationGroupKind};

/// One time of each rank, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OverRanks {
    /// The least.
    pub min: f64,
    /// The mean over all ranks.
    pub mean: f64,
    /// The most.
    pub max: f64,
    /// The lowest rank that has the most.
    pub slowest: u64,
}

/// One time of each thread of a process, in seconds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OverThreads {
    pub mean: f64,
    pub max: f64,
    /// The location that has the most.
    pub slowest: usize,
}

/// How evenly a region's self time is shared.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Balance {
    pub ranks: Option<OverRanks>,
    /// Among the threads that ran it, in the process where they differ most.
    pub threads: Option<OverThreads>,
    /// That of the first location, which in a single process is the main thread.
    pub first: f64,
}

/// A process that a rank forks is no rank, and would count as one that never calls MPI.
pub(super) fn is_mpi(group: &LocationGroup) -> bool {
    group.name.starts_with("MPI Rank")
}

/// Which locations make up which rank.
pub(super) struct Ranks {
    /// The rank of each process.
    numbers: Vec<u64>,
    /// For each location, its place in `numbers`.
    of_location: Vec<Option<usize>>,
}

impl Ranks {
    /// The ranks that have a `chosen` location.
    pub fn of(definitions: &Definitions, chosen: &[bool]) -> Self {
        let groups = &definitions.location_groups;
        let has_mpi = groups.iter().any(is_mpi);
        let (mut numbers, mut places) = (Vec::new(), vec![None; groups.len()]);
        let locations = definitions.locations.iter().zip(chosen);
        let of_location = locations.map(|(location, &is_chosen)| {
            let group = &groups[location.group];
            let is_rank = group.kind == LocationGroupKind::Process && is_mpi(group) == has_mpi;
            (is_chosen && is_rank).then(|| {
                *places[location.group].get_or_insert_with(|| {
                    numbers.push(group.rank);
                    numbers.len() - 1
                })
            })
        });
        Self {
            of_location: of_location.collect(),
            numbers,
        }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    /// Whether a location belongs to a rank.
    pub fn has(&self, location: usize) -> bool {
        self.of_location[location].is_some()
    }

    pub fn balance(&self, times: &[f64], ran: &[bool]) -> Balance {
        Balance {
            ranks: self.spread(times, ran),
            threads: self.least_even_process(times, ran),
            first: times.first().copied().unwrap_or(0.0),
        }
    }

    fn least_even_process(&self, times: &[f64], ran: &[bool]) -> Option<OverThreads> {
        if self.of_location.len() == self.numbers.len() {
            return None;
        }
        let mut sums = vec![(0_u32, OverThreads::default()); self.numbers.len()];
        for (location, rank) in self.of_location.iter().enumerate() {
            if let (Some(rank), true) = (*rank, ran[location]) {
                let (count, sum) = &mut sums[rank];
                *count += 1;
                sum.mean += (times[location] - sum.mean) / f64::from(*count);
                if times[location] > sum.max {
                    (sum.max, sum.slowest) = (times[location], location);
                }
            }
        }
        let teams = sums.into_iter().filter(|&(count, _)| count > 1);
        teams
            .map(|(_, times)| times)
            .max_by(|a, b| (a.max - a.mean).total_cmp(&(b.max - b.mean)))
    }

    /// A rank's time is the longest among its threads that `count`, or else 0. A mean or a sum over
    /// threads would depend on how many of them have nothing to do with it.
    pub fn spread(&self, times: &[f64], count: &[bool]) -> Option<OverRanks> {
        if self.numbers.len() < 2 {
            return None;
        }
        let mut of_rank = vec![0.0_f64; self.numbers.len()];
        for ((rank, &time), &counts) in self.of_location.iter().zip(times).zip(count) {
            if let (Some(rank), true) = (*rank, counts) {
                of_rank[rank] = of_rank[rank].max(time);
            }
        }
        let mut spread = OverRanks {
            min: f64::INFINITY,
            mean: 0.0,
            max: f64::NEG_INFINITY,
            slowest: 0,
        };
        for (&time, &rank) in of_rank.iter().zip(&self.numbers) {
            spread.min = spread.min.min(time);
            spread.mean += time;
            if time > spread.max {
                (spread.max, spread.slowest) = (time, rank);
            }
        }
        spread.mean /= of_rank.len() as f64;
        Some(spread)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use partitur_cube::Location;

    #[test]
    fn a_forked_process_is_no_rank() {
        let mut definitions = Definitions::default();
        for (group, name) in ["MPI Rank 0", "MPI Rank 1", "Process 7 (app)"]
            .iter()
            .enumerate()
        {
            definitions
                .location_groups
                .push(LocationGroup::process(0, group as u64, name));
            definitions
                .locations
                .push(Location::thread(group, 0, "Master thread"));
        }
        let spread =
            Ranks::of(&definitions, &[true; 3]).spread(&[2.0, 4.0, 0.0], &[true, true, false]);
        assert_eq!(spread.map(|it| (it.min, it.mean)), Some((2.0, 3.0)));
    }
}
