//! The hosts, processes and threads of an experiment.

use crate::merge::Unified;
use crate::{METRIC_LOCATION, location_id, text};
use indexmap::{IndexMap, IndexSet};
use partitur_otf2::LocationId;
use partitur_spool::{Definition, Kind};

pub(super) struct Process {
    pub rank: u32,
    /// 0 for a rank that left no data. The trace has it, and the profile does not.
    pub pid: u32,
    pub name: String,
    /// An index into [`System::hosts`].
    pub host: usize,
}

pub(super) struct Thread {
    /// An index into [`System::processes`].
    pub process: usize,
    pub index: u32,
    pub id: LocationId,
    pub name: String,
    pub events: u64,
    pub lacks_samples: bool,
}

pub(super) struct System {
    pub machine: String,
    pub hosts: IndexSet<String>,
    /// By ascending rank, the ranks of an MPI job first.
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    /// The region of the executable that the experiment is named after.
    pub program: u32,
    pub start: u64,
    pub end: u64,
}

/// The executables that ran.
#[derive(Default)]
struct Programs {
    /// The longest process of each, in the order of the processes.
    times: IndexMap<u32, u64>,
    has_ranks: bool,
}

impl Programs {
    fn add(&mut self, program: u32, is_rank: bool, time: u64) {
        let longest = self.times.entry(program).or_default();
        *longest = time.max(*longest);
        self.has_ranks |= is_rank;
    }

    /// That of the first rank. Without MPI the first may only have prepared the run, in a script.
    fn foremost(&self) -> u32 {
        let longest = self.times.values().copied().max().unwrap_or(0);
        let mut programs = self.times.iter();
        let found = programs.find(|&(_, &time)| self.has_ranks || time >= longest / 2);
        found.map_or(0, |(&program, _)| program)
    }
}

impl System {
    pub fn new(definitions: &Unified) -> Self {
        let mut system = Self {
            machine: "Linux".into(),
            hosts: IndexSet::new(),
            processes: Vec::new(),
            threads: Vec::new(),
            program: 0,
            start: u64::MAX,
            end: 0,
        };
        let is_alone = definitions.count(Kind::ProcessSummary) == 1;
        let mut programs = Programs::default();
        for (_, summary) in definitions.all(Kind::ProcessSummary) {
            let Definition::ProcessSummary {
                rank,
                pid,
                program,
                is_rank,
                start,
                end,
                host,
                machine,
            } = summary
            else {
                continue;
            };
            if pid != 0 {
                (system.start, system.end) =
                    (system.start.min(start), system.end.max(end).max(start));
                if programs.times.is_empty() {
                    system.machine = text(machine);
                }
                programs.add(program, is_rank, end.saturating_sub(start));
            }
            let name = match (is_rank, is_alone) {
                (true, _) => format!("MPI Rank {rank}"),
                (false, true) => "Process".into(),
                (false, false) => format!(
                    "Process {pid} ({})",
                    definitions.name(Kind::Region, program)
                ),
            };
            let host = system
                .hosts
                .insert_full(if pid == 0 {
                    "unknown".into()
                } else {
                    text(host)
                })
                .0;
            system.processes.push(Process {
                rank,
                pid,
                name,
                host,
            });
        }
        system.program = programs.foremost();
        for (_, summary) in definitions.all(Kind::LocationSummary) {
            if let Definition::LocationSummary {
                rank,
                index,
                events,
                lacks_samples,
                name,
            } = summary
                && let Ok(process) = system
                    .processes
                    .binary_search_by_key(&rank, |process| process.rank)
            {
                system.threads.push(Thread {
                    process,
                    index,
                    id: location_id(rank, index),
                    name: text(name),
                    events,
                    lacks_samples,
                });
            }
        }
        system
    }

    /// The threads that the profile has a column for.
    pub fn measured(&self) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(|thread| {
            self.processes[thread.process].pid != 0 && thread.index != METRIC_LOCATION
        })
    }
}
