//! The time of each location, by activity.

use partitur_cube::Definitions;

use super::Activity;
use super::overhead::Prices;
use super::pipes::Pipes;
use super::ranks::{OverRanks, Ranks};
use super::rows::{NodeRow, add_row};

/// Sums over call paths, with one entry for each location.
pub(super) struct Ledger<'a> {
    pub definitions: &'a Definitions,
    activities: &'a [Activity],
    /// By activity. One that never occurs stays empty.
    times: [Vec<f64>; Activity::COUNT],
    /// Whether it ran a parallel region.
    pub in_team: Vec<bool>,
    /// By how much its parallel regions were shorter than those of the thread that forked them.
    pub forking: Vec<f64>,
    /// Its self time in the region that stands for the program.
    pub unmarked: Vec<f64>,
    pub pipes: Pipes,
    pub prices: Prices,
    /// What recording its visits cost.
    pub recording: Vec<f64>,
    pub visits: f64,
}

impl<'a> Ledger<'a> {
    pub fn new(definitions: &'a Definitions, activities: &'a [Activity]) -> Self {
        let locations = definitions.locations.len();
        Self {
            definitions,
            activities,
            times: Default::default(),
            in_team: vec![false; locations],
            forking: vec![0.0; locations],
            unmarked: vec![0.0; locations],
            pipes: Pipes::of(definitions),
            prices: Prices::of(definitions),
            recording: vec![0.0; locations],
            visits: 0.0,
        }
    }

    pub fn add(&mut self, node: usize, row: &NodeRow) {
        let region = &self.definitions.regions[self.definitions.call_nodes[node].region];
        let (activity, piped) = (self.activities[node], self.pipes.share(region));
        if activity == Activity::Io && piped > 0.0 {
            for (activity, share) in [(Activity::Barrier, piped), (activity, 1.0 - piped)] {
                let part = Vec::from_iter(row.own.iter().map(|time| time * share));
                add_row(&mut self.times[activity as usize], &part);
            }
        } else {
            add_row(&mut self.times[activity as usize], &row.own);
        }
        let visits: f64 = row.visits.values.iter().sum();
        let price = self.prices.of_visits(
            region,
            visits / row.ran.iter().filter(|&&ran| ran).count().max(1) as f64,
        );
        self.visits += if price > 0.0 { visits } else { 0.0 };
        for (sum, visits) in self.recording.iter_mut().zip(&row.visits.values) {
            *sum += visits * price;
        }
        if activity == Activity::Computation && region.paradigm == "measurement" {
            add_row(&mut self.unmarked, &row.own);
        }
        if region.role == "parallel" {
            self.add_parallel_region(row);
        }
    }

    fn add_parallel_region(&mut self, row: &NodeRow) {
        let (locations, visits, times) = (
            &self.definitions.locations,
            &row.visits.values,
            &row.time.values,
        );
        let mut longest = vec![(0.0, 0.0); self.definitions.location_groups.len()];
        for (index, location) in locations.iter().enumerate() {
            if visits[index] > 0.0 && times[index] > longest[location.group].0 {
                longest[location.group] = (times[index], visits[index]);
            }
        }
        for (index, location) in locations.iter().enumerate() {
            let (time, forks) = longest[location.group];
            self.in_team[index] |= visits[index] > 0.0;
            // A thread that was in only some of the teams cannot be compared.
            if forks > 0.0 && visits[index] == forks {
                self.forking[index] += time - times[index];
            }
        }
    }

    /// Adds what recording a call node's allocations cost.
    pub fn add_allocations(&mut self, blocks: &[f64], chosen: &[bool]) {
        for ((sum, blocks), &is_chosen) in self.recording.iter_mut().zip(blocks).zip(chosen) {
            *sum += f64::from(is_chosen) * blocks * self.prices.of_allocation();
        }
    }

    pub fn time(&self, activity: Activity, location: usize) -> f64 {
        self.times[activity as usize]
            .get(location)
            .copied()
            .unwrap_or(0.0)
    }

    /// The time of each activity.
    pub fn times(&self, location: usize) -> [f64; Activity::COUNT] {
        self.times
            .each_ref()
            .map(|times| times.get(location).copied().unwrap_or(0.0))
    }

    pub fn has_mpi(&self) -> bool {
        MPI.iter()
            .any(|&activity| !self.times[activity as usize].is_empty())
    }

    /// What each rank's first thread spent outside MPI, while it was recorded.
    pub fn outside_mpi(&self, ranks: &Ranks) -> Option<OverRanks> {
        let locations = self.definitions.locations.iter().enumerate();
        let (outside, is_main): (Vec<f64>, Vec<bool>) = locations
            .map(|(index, location)| {
                let in_mpi: f64 = MPI.iter().map(|&activity| self.time(activity, index)).sum();
                let unknown = self.time(Activity::Unrecorded, index);
                (
                    self.times(index).iter().sum::<f64>() - in_mpi - unknown,
                    location.rank == 0,
                )
            })
            .unzip();
        ranks
            .spread(&outside, &is_main)
            .filter(|spread| self.has_mpi() && spread.max > 0.0)
    }
}

const MPI: [Activity; 3] = [Activity::Mpi, Activity::MpiIo, Activity::Startup];
