//! A run as processes and the threads that hold their cores, from which its split follows.

use partitur_cube::LocationKind;

use super::Activity::{self, *};
use super::clocks::Clocks;
use super::ledger::Ledger;
use super::pipes::Pipes;
use super::ranks::{Ranks, is_mpi};
use super::split::{Efficiency, Factors, TimeSplit};
use crate::threads::number_in_team;

/// Efficiencies over ranks and OpenMP threads mislead if other threads add more than this share.
const MOST_LEFT_OUT: f64 = 0.1;

/// The time of one thread, or of threads that took each other's place, by activity.
#[derive(Clone, Copy, Default)]
pub(super) struct Seat {
    times: [f64; Activity::COUNT],
    forking: f64,
    /// The part of its computation that is outside all regions.
    unmarked: f64,
}

impl Seat {
    fn sum(&self, activities: &[Activity]) -> f64 {
        activities
            .iter()
            .map(|&activity| self.times[activity as usize])
            .sum()
    }

    fn whole(&self) -> f64 {
        self.times.iter().sum()
    }

    /// Its time without what is set apart.
    fn length(&self) -> f64 {
        self.whole() - self.sum(&[Startup, Unrecorded])
    }

    fn useful(&self) -> f64 {
        self.sum(&[Computation, Io])
    }

    /// The time in which it surely wanted a core. Unmarked code may be a shell that only waits.
    fn busy(&self) -> f64 {
        self.length() - self.sum(&[Barrier, Lock, Io]) - self.unmarked
    }

    fn add(&mut self, other: &Self) {
        self.times
            .iter_mut()
            .zip(other.times)
            .for_each(|(sum, time)| *sum += time);
        self.forking += other.forking;
        self.unmarked += other.unmarked;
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
            [only] => only.busy() / seconds,
            _ => team * self.length / seconds,
        };
        team.max(self.others.busy() / seconds)
    }
}

pub(super) struct Job {
    pub processes: Vec<Process>,
    has_openmp: bool,
    /// The thread that ran longest, without what is set apart.
    longest: Seat,
    /// What is left of the whole run after that, and after its time with recording off.
    startup: f64,
    /// If they are known, and cover the same as all the rest.
    pub clocks: Option<Clocks>,
    pub pipes: Pipes,
}

impl Job {
    pub fn of(ledger: &Ledger, ranks: &Ranks, chosen: &[bool], is_whole: bool) -> Self {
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
            unmarked: ledger.unmarked[location],
        };
        let process = |(group, locations): (usize, &Vec<usize>)| {
            let is_mpi = is_mpi(&definitions.location_groups[group]);
            let mut process = Process {
                group,
                is_rank: ranks.has(*locations.first()?) && (is_mpi || ledger.has_mpi()),
                ..Process::default()
            };
            let in_team = |&index: &usize| {
                let location = &definitions.locations[index];
                location.rank == 0
                    || ledger.in_team[index]
                    || number_in_team(&location.name).is_some()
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
                        if number_in_team(name).is_some() {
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
        let rest = |thread: Seat| thread.whole() - longest.length() - longest.sum(&[Unrecorded]);
        let has_openmp = ledger.in_team.contains(&true);
        let is_plain = is_whole && !has_openmp && longest.sum(&[Unrecorded]) == 0.0;
        Self {
            clocks: Clocks::of(definitions).filter(|_| is_plain),
            processes: members.iter().enumerate().filter_map(process).collect(),
            pipes: ledger.pipes,
            has_openmp,
            longest,
            startup: starting.map(rest).fold(0.0, f64::max),
        }
    }

    pub fn seconds(&self) -> f64 {
        self.longest.length()
    }

    /// The clocks of a process that has threads without OpenMP, and does not mostly sleep.
    pub fn telling_clocks(&self) -> Option<&Clocks> {
        self.clocks.as_ref().filter(|it| it.tell(self.seconds()))
    }

    /// The same, if several of them share the work.
    pub fn plain_threads(&self) -> Option<&Clocks> {
        self.telling_clocks().filter(|it| it.seats.len() > 1)
    }

    fn ranks(&self) -> impl Iterator<Item = &Process> + Clone {
        self.processes.iter().filter(|process| process.is_rank)
    }

    /// The rank whose record is shortest, and by how much, if that is a notable part of the run.
    pub fn first_to_end(&self) -> Option<(&Process, f64)> {
        // One that waits in `MPI_Finalize` is alive.
        let extent = |rank: &Process| rank.team.iter().map(Seat::whole).fold(0.0, f64::max);
        let longest = self.ranks().map(extent).fold(0.0, f64::max);
        let first = self
            .ranks()
            .min_by(|a, b| extent(a).total_cmp(&extent(b)))?;
        let gap = longest - extent(first);
        (gap > 0.05 * longest).then_some((first, gap))
    }

    pub fn split(&self) -> TimeSplit {
        let split = self.split_of_regions();
        let main = self.processes.iter().flat_map(|process| &process.team);
        let main_waiting = main.map(|seat| seat.sum(&[Barrier, Lock])).sum();
        self.telling_clocks()
            .map_or(split, |it| it.split(split, main_waiting))
    }

    fn split_of_regions(&self) -> TimeSplit {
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
        if let Some(clocks) = self.plain_threads() {
            return Some(Efficiency {
                overall: clocks.factors(self.seconds())?,
                mpi: None,
                openmp: None,
                plain_threads: Some(clocks.seats.len()),
                sleeping_threads: clocks.sleepers.len(),
            });
        }
        let processes: Vec<_> = match &self.processes[..] {
            [only] => vec![only],
            _ => self.ranks().collect(),
        };
        let length = processes
            .iter()
            .map(|process| process.length)
            .fold(0.0, f64::max);
        let factors = |useful: Vec<f64>| Factors::of(&useful, length);
        let seats = processes.iter().flat_map(|process| &process.team);
        let useful: Vec<_> = seats.map(Seat::useful).collect();
        let left_out: f64 = processes.iter().map(|it| it.others.useful()).sum();
        if left_out > MOST_LEFT_OUT * useful.iter().sum::<f64>() {
            return None;
        }
        let overall = factors(useful)?;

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
            plain_threads: None,
            sleeping_threads: 0,
            mpi,
            openmp: mpi.map(|mpi| Factors {
                parallel: overall.parallel / mpi.parallel,
                load_balance: overall.load_balance / mpi.load_balance,
                communication: overall.communication / mpi.communication,
            }),
        })
    }
}
