//! The images of one experiment, seen together: definitions, system, and time.

use crate::definitions::{Mapping, Unified};
use crate::text;
use indexmap::IndexSet;
use partitur_spool::image::Location;
use partitur_spool::layout::{RecordKind, artificial, flags};
use partitur_spool::{Definition, Image, ProcessName};

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;

pub(crate) struct Process<'a> {
    pub name: &'a ProcessName,
    pub image: Image<'a>,
    pub mapping: Mapping,
    /// An index into [`Run::hosts`].
    pub host: usize,
    /// Its last sign of life, at which open regions are closed.
    pub end: u64,
}

/// A location, among those of all processes.
pub(crate) struct Thread<'r, 'a> {
    pub rank: usize,
    pub process: &'r Process<'a>,
    pub location: &'r Location<'a>,
}

impl Thread<'_, '_> {
    /// As in Score-P, a main thread's id is its rank.
    pub fn id(&self) -> u64 {
        u64::from(self.location.index) << 32 | self.rank as u64
    }

    pub fn name(&self) -> String {
        match (self.location.index, self.location.name) {
            (0, _) => "Master thread".into(),
            (index, []) => format!("Pthread thread {index}"),
            (index, name) => format!("Pthread thread {index} ({})", text(name)),
        }
    }

    /// The process's ids of the recorded regions from the root down to `node`.
    pub fn regions_down_to(&self, mut node: usize) -> Vec<u32> {
        let mut regions = Vec::new();
        while let Some(found) = self.location.nodes.get(node).filter(|_| node > 0) {
            regions.extend((found.kind == RecordKind::Region).then_some(found.id));
            node = found.owner;
        }
        regions.reverse();
        regions
    }
}

pub(crate) struct Run<'a> {
    pub processes: Vec<Process<'a>>,
    pub definitions: Unified<'a>,
    pub machine: String,
    pub hosts: IndexSet<String>,
    pub ticks_per_second: u64,
    /// The earliest start, in ticks and in nanoseconds since 1970.
    pub start: (u64, u64),
    pub end: u64,
}

/// The longest span between two anchors gives the most precise rate.
fn ticks_per_second(processes: &[Process]) -> u64 {
    let spans = processes
        .iter()
        .filter(|process| process.image.flags & flags::NANOSECOND_TICKS == 0)
        .filter_map(|process| {
            let Image { start, anchor, .. } = &process.image;
            Some((
                anchor[1].checked_sub(start[1])?,
                anchor[0].checked_sub(start[0])?,
            ))
        });
    let rate = spans.max().and_then(|(nanoseconds, ticks)| {
        (u128::from(ticks) * u128::from(NANOSECONDS_PER_SECOND)).checked_div(nanoseconds.into())
    });
    rate.map_or(NANOSECONDS_PER_SECOND, |rate| (rate as u64).max(1))
}

impl<'a> Run<'a> {
    /// None if no process lived long enough to record anything.
    pub fn new(images: Vec<(&'a ProcessName, Image<'a>)>) -> Option<Self> {
        let (mut definitions, mut hosts, mut machine_name) =
            (Unified::default(), IndexSet::new(), None);
        let mut processes = Vec::new();
        for (name, image) in images {
            // The anchor is the last thing that a starting process writes.
            let (Some(&Definition::Process { host, machine }), false) =
                (image.definitions.first(), image.anchor == [0; 2])
            else {
                continue;
            };
            let mapping = definitions.add(&image.definitions);
            if mapping.regions.get(artificial::PROGRAM).is_none() || image.locations.is_empty() {
                continue;
            }
            machine_name.get_or_insert(if machine.is_empty() {
                "Linux".into()
            } else {
                text(machine)
            });
            let end = image
                .locations
                .iter()
                .map(|location| location.last)
                .fold(image.anchor[0].max(image.start[0]), u64::max);
            processes.push(Process {
                name,
                image,
                mapping,
                host: hosts.insert_full(text(host)).0,
                end,
            });
        }
        Some(Self {
            machine: machine_name?,
            ticks_per_second: ticks_per_second(&processes),
            start: processes
                .iter()
                .map(|process| (process.image.start[0], process.image.start[2]))
                .min()?,
            end: processes.iter().map(|process| process.end).max()?,
            processes,
            definitions,
            hosts,
        })
    }

    /// Whether the settings ask for the output that `flag` stands for.
    pub fn wants(&self, flag: u64) -> bool {
        self.processes
            .iter()
            .any(|process| process.image.flags & flag != 0)
    }

    /// In the order of a profile's columns.
    pub fn threads(&self) -> impl Iterator<Item = Thread<'_, 'a>> {
        let processes = self.processes.iter().enumerate();
        processes.flat_map(|(rank, process)| {
            process.image.locations.iter().map(move |location| Thread {
                rank,
                process,
                location,
            })
        })
    }

    pub fn process_name(&self, rank: usize) -> String {
        if self.processes.len() == 1 {
            "Process".into()
        } else {
            format!("Process {}", self.processes[rank].name.pid)
        }
    }

    pub fn region_name(&self, process: &Process, local: u32) -> String {
        process
            .mapping
            .regions
            .get(local)
            .map_or_else(String::new, |region| {
                text(self.definitions.regions[region as usize].name)
            })
    }
}
