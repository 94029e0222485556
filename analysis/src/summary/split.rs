//! The split of a run's time, and the efficiencies of the POP methodology.

use partitur_cube::LocationKind;

use super::Activity::{self, *};
use super::ledger::Ledger;
use super::ranks::Ranks;

/// What a run's threads spent their time on, in seconds summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeSplit {
    /// The length of the run without what is set apart: the two next times.
    pub seconds: f64,
    /// What starting and ending MPI adds to that. It is in none of the parts.
    pub startup: f64,
    /// What time with recording off adds. Nor is this.
    pub unrecorded: f64,
    /// The program's own work.
    pub computation: f64,
    /// MPI calls other than those on files, with any waiting inside them.
    pub mpi: f64,
    /// Forking teams, handing out work, and making tasks and threads.
    pub openmp_overhead: f64,
    /// At barriers, joins and locks of threads.
    pub waiting: f64,
    /// OpenMP workers outside parallel regions, and ranks that ended before the last.
    pub idle: f64,
    /// Files, through MPI or not.
    pub io: f64,
    /// Waiting for the trace to be written.
    pub measurement: f64,
    /// Whether any thread ran an OpenMP parallel region.
    pub has_openmp: bool,
    /// The part of `idle` that is workers'.
    pub(super) idle_workers: f64,
}

impl TimeSplit {
    /// Each part with its label, in a fixed order.
    pub fn parts(&self) -> [(&'static str, f64); 7] {
        let overhead = if self.has_openmp {
            "OpenMP overhead"
        } else {
            "thread overhead"
        };
        [
            ("computation", self.computation),
            ("MPI", self.mpi),
            (overhead, self.openmp_overhead),
            ("waiting", self.waiting),
            ("idle", self.idle),
            ("I/O", self.io),
            ("writing the trace", self.measurement),
        ]
    }

    /// The sum of the parts.
    pub fn whole(&self) -> f64 {
        self.parts().iter().map(|(_, seconds)| seconds).sum()
    }
}

/// A parallel efficiency and its two factors, as fractions of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    /// The mean useful time, divided by the run's length: the product of the two others.
    pub parallel: f64,
    /// The mean useful time, divided by the largest.
    pub load_balance: f64,
    /// The largest useful time, divided by the run's length.
    pub communication: f64,
}

/// POP's efficiencies; for MPI with OpenMP, those of its multiplicative model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    /// Over all ranks and OpenMP threads. Time outside MPI and the OpenMP runtime is useful.
    pub overall: Factors,
    /// Only for a hybrid run: over ranks, and all time outside MPI is useful.
    pub mpi: Option<Factors>,
    /// Only for a hybrid run: `overall` divided by `mpi`. Each factor can exceed 1.
    pub openmp: Option<Factors>,
}

/// The time of one thread, or of threads that took each other's place, by activity.
#[derive(Clone, Copy, Default)]
pub(super) struct Seat {
    times: [f64; Activity::COUNT],
    forking: f64,
}

impl Seat {
    fn sum(&self, activities: &[Activity]) -> f64 {
        activities
            .iter()
            .map(|&activity| self.times[activity as usize])
            .sum()
    }

    /// Its time without what is set apart.
    fn length(&self) -> f64 {
        self.times.iter().sum::<f64>() - self.sum(&[Startup, Unrecorded])
    }

    fn add(&mut self, other: &Self) {
        self.times
            .iter_mut()
            .zip(other.times)
            .for_each(|(sum, time)| *sum += time);
        self.forking += other.forking;
    }
}

#[derive(Default)]
pub(super) struct Process {
    /// Its index in the profile's location groups.
    pub group: usize,
    is_rank: bool,
    /// Its first thread and its OpenMP workers, which have a core to themselves throughout.
    team: Vec<Seat>,
    /// All its other threads, of which only the time in regions is known.
    others: Seat,
    /// The length of the longest thread in `team`.
    length: f64,
}

impl Process {
    /// How many of its threads wanted a core at once in a run of `seconds`, at least.
    pub fn threads_at_once(&self, seconds: f64) -> f64 {
        let team = self.team.len() as f64;
        // Processes that are no ranks may run one after another.
        let team = match &self.team[..] {
            _ if self.is_rank => team,
            [only] => (only.length() - only.sum(&[Barrier, Lock, Io])) / seconds,
            _ => team * self.length / seconds,
        };
        team.max((self.others.length() - self.others.sum(&[Barrier, Lock, Io])) / seconds)
    }
}

pub(super) struct Job {
    pub processes: Vec<Process>,
    has_openmp: bool,
    /// The thread that ran longest, without what is set apart.
    longest: Seat,
    /// What is left of the whole run after that, and after its time with recording off.
    startup: f64,
}

impl Job {
    pub fn of(ledger: &Ledger, ranks: &Ranks, chosen: &[bool]) -> Self {
        let definitions = ledger.definitions;
        let mut members = vec![Vec::new(); definitions.location_groups.len()];
        for (index, location) in definitions.locations.iter().enumerate() {
            if chosen[index] && location.kind == LocationKind::Thread {
                members[location.group].push(index);
            }
        }
        let seat = |location: usize| Seat {
            times: ledger.times(location),
            forking: ledger.forking[location],
        };
        let process = |(group, locations): (usize, &Vec<usize>)| {
            let is_mpi = definitions.location_groups[group]
                .name
                .starts_with("MPI Rank");
            let mut process = Process {
                group,
                is_rank: ranks.has(*locations.first()?) && (is_mpi || ledger.has_mpi()),
                ..Process::default()
            };
            let in_team = |&index: &usize| {
                let location = &definitions.locations[index];
                location.rank == 0
                    || ledger.in_team[index]
                    || location.name.starts_with("OMP thread")
            };
            let (team, others): (Vec<usize>, Vec<usize>) =
                locations.iter().copied().partition(in_team);
            others
                .into_iter()
                .for_each(|location| process.others.add(&seat(location)));
            process.length = team
                .iter()
                .map(|&location| seat(location).length())
                .fold(0.0, f64::max);
            // A runtime may end a worker when a team shrinks, and make another of its name later.
            let mut latest = foldhash::HashMap::<&str, usize>::default();
            for location in team {
                let (new, name) = (seat(location), &*definitions.locations[location].name);
                match latest.get(name).map(|&earlier| &mut process.team[earlier]) {
                    Some(earlier) if earlier.length() + new.length() <= process.length => {
                        earlier.add(&new)
                    }
                    _ => {
                        if name.starts_with("OMP thread") {
                            latest.insert(name, process.team.len());
                        }
                        process.team.push(new);
                    }
                }
            }
            Some(process)
        };
        let threads = members.iter().flatten().map(|&location| seat(location));
        let longest = threads
            .clone()
            .max_by(|a, b| a.length().total_cmp(&b.length()))
            .unwrap_or_default();
        let starting = threads.filter(|thread| thread.sum(&[Startup]) > 0.0);
        let rest = |thread: Seat| {
            thread.length() + thread.sum(&[Startup, Unrecorded])
                - longest.length()
                - longest.sum(&[Unrecorded])
        };
        Self {
            processes: members.iter().enumerate().filter_map(process).collect(),
            has_openmp: ledger.in_team.contains(&true),
            longest,
            startup: starting.map(rest).fold(0.0, f64::max),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.longest.length()
    }

    fn ranks(&self) -> impl Iterator<Item = &Process> + Clone {
        self.processes.iter().filter(|process| process.is_rank)
    }

    pub fn split(&self) -> TimeSplit {
        let longest_rank = self.ranks().map(|rank| rank.length).fold(0.0, f64::max);
        let (mut all, mut forking, mut idle_workers, mut ended) = (Seat::default(), 0.0, 0.0, 0.0);
        for process in &self.processes {
            all.add(&process.others);
            for seat in &process.team {
                all.add(seat);
                let absent = process.length - seat.length();
                forking += seat.forking.min(absent);
                idle_workers += absent - seat.forking.min(absent);
                ended += if process.is_rank {
                    longest_rank - process.length
                } else {
                    0.0
                };
            }
        }
        TimeSplit {
            seconds: self.seconds(),
            startup: self.startup,
            unrecorded: self.longest.sum(&[Unrecorded]),
            computation: all.sum(&[Computation]),
            mpi: all.sum(&[Mpi]),
            openmp_overhead: all.sum(&[Threading]) + forking,
            waiting: all.sum(&[Barrier, Lock]),
            idle: idle_workers + ended,
            io: all.sum(&[Io, MpiIo]),
            measurement: all.sum(&[Measurement]),
            has_openmp: self.has_openmp,
            idle_workers,
        }
    }

    pub fn efficiency(&self) -> Option<Efficiency> {
        let processes: Vec<_> = match &self.processes[..] {
            [only] => vec![only],
            _ => self.ranks().collect(),
        };
        let length = processes
            .iter()
            .map(|process| process.length)
            .fold(0.0, f64::max);
        let factors = |useful: Vec<f64>| {
            let max = useful.iter().copied().fold(0.0, f64::max);
            let mean = useful.iter().sum::<f64>() / useful.len() as f64;
            (useful.len() > 1 && max > 0.0).then(|| Factors {
                parallel: mean / length,
                load_balance: mean / max,
                communication: max / length,
            })
        };
        let seats = processes.iter().flat_map(|process| &process.team);
        let overall = factors(seats.map(|seat| seat.sum(&[Computation, Io])).collect())?;

        // A rank counts once for each of its threads, all of which are held up while it is in MPI.
        let outside_mpi = processes.iter().flat_map(|process| {
            let in_mpi = process.team.iter().map(|seat| seat.sum(&[Mpi, MpiIo]));
            std::iter::repeat_n(
                process.length - in_mpi.fold(0.0, f64::max),
                process.team.len(),
            )
        });
        let is_hybrid =
            processes.len() > 1 && processes.iter().any(|process| process.team.len() > 1);
        let mpi = factors(outside_mpi.collect()).filter(|_| is_hybrid);
        Some(Efficiency {
            overall,
            mpi,
            openmp: mpi.map(|mpi| Factors {
                parallel: overall.parallel / mpi.parallel,
                load_balance: overall.load_balance / mpi.load_balance,
                communication: overall.communication / mpi.communication,
            }),
        })
    }
}
