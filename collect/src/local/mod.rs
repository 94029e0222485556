//! One process as a member of the merge: everything that looks into an image.

mod call_tree;
mod counts;
mod demotion;
mod events;
mod file_use;
mod files;
mod heap;
mod rewrite;
mod seats;
#[cfg(feature = "symbols")]
mod stacks;
#[cfg(not(feature = "symbols"))]
#[path = "stacks/absent.rs"]
mod stacks;
mod streams;
mod teams;
mod warnings;

pub(crate) use files::MAPPED_KINDS;
pub(crate) use teams::MAX_TEAM_SIZE;
pub(crate) use warnings::{FAILED_TRACE, FOLDED_VISITS, MISSING_RANKS, UNREADABLE};

use crate::clock::Correction;
use crate::merge::{Mapping, Member, Request, Unified, encode_definition};
use crate::{METRIC_LOCATION, Names, text};
use call_tree::Table;
use partitur_spool::counter::Counter;
use partitur_spool::image::Location;
use partitur_spool::layout::{RecordKind, artificial, flags};
use partitur_spool::{Definition, Image, Kind, NONE, ProcessName};
use stacks::Stacks;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};
use streams::Streams;
use teams::Teams;
use warnings::Warnings;

/// A process that has left an image.
pub(crate) struct Source<'a> {
    pub name: ProcessName,
    /// Where its event files are, and its image unless that is given.
    pub folder: PathBuf,
    pub image: Option<&'a [u8]>,
    pub clock: Correction,
}

pub(crate) struct Local<'a> {
    /// The experiment.
    directory: &'a Path,
    rank: u32,
    /// None for a rank that left nothing.
    source: Option<Source<'a>>,
    /// From the process's ids to those of its description, and later to the final ones.
    mapping: Mapping,
    /// The indices of its locations.
    locations: Vec<u32>,
    table: Table,
    streams: Streams,
    teams: Teams,
    /// Whether its event files have been written anew, with calling contexts.
    has_contexts: bool,
}

/// What the parts of a description are made from.
struct Process<'a> {
    name: &'a ProcessName,
    image: Image<'a>,
    mapping: &'a Mapping,
    counters: Vec<Counter<'a>>,
    /// The numbers of OpenMP's workers, by location.
    workers: foldhash::HashMap<u32, u32>,
    released: heap::Released,
    /// Its last sign of life, at which open regions are closed.
    end: u64,
    /// If it was sampled: its id of the region for time off the processor, and its ticks per second.
    sampled: Option<(u32, u64)>,
}

fn thread_name(process: &Process, location: &Location) -> String {
    if let Some(number) = process.workers.get(&location.index) {
        return format!("OMP thread {number}");
    }
    match (location.index, location.name) {
        (0, _) => "Master thread".into(),
        (index, []) => format!("Pthread thread {index}"),
        (index, name) => format!("Pthread thread {index} ({})", text(name)),
    }
}

/// The process's ids of the recorded regions from the root down to `node`.
pub(crate) fn regions_down_to(location: &Location, mut node: usize) -> Vec<u32> {
    let mut regions = Vec::new();
    while let Some(found) = location.nodes.get(node).filter(|_| node > 0) {
        regions.extend((found.kind == RecordKind::Region).then_some(found.id));
        node = found.owner;
    }
    regions.reverse();
    regions
}

impl<'a> Local<'a> {
    pub fn new(directory: &'a Path, rank: u32, source: Option<Source<'a>>) -> Self {
        Self {
            directory,
            rank,
            source,
            mapping: Mapping::default(),
            locations: Vec::new(),
            table: Table::default(),
            streams: Streams::default(),
            teams: Teams::default(),
            has_contexts: false,
        }
    }

    fn describe(&mut self, with_contexts: bool) -> Unified {
        self.locations.clear();
        let (mut unified, mut warnings) = (Unified::default(), Warnings::default());
        match self.source.take() {
            Some(source) => {
                match self.describe_source(&source, with_contexts, &mut unified, &mut warnings) {
                    Ok(()) => self.source = Some(source),
                    Err(error) => warnings.unreadable(&source.name, &error.to_string()),
                };
            }
            None => warnings.missing(self.rank),
        }
        if self.source.is_none() {
            // The trace needs a location for each rank that messages can name.
            let (rank, none) = (self.rank, &[][..]);
            unified.add(&Definition::ProcessSummary {
                rank,
                pid: 0,
                program: NONE,
                is_rank: true,
                start: 0,
                end: 0,
                host: none,
                machine: none,
            });
            unified.add(&Definition::LocationSummary {
                rank,
                index: 0,
                events: 0,
                lacks_samples: false,
                name: b"Master thread",
            });
        }
        warnings.add_to(&mut unified, self.rank);
        unified
    }

    fn describe_source(
        &mut self,
        source: &Source,
        with_contexts: bool,
        unified: &mut Unified,
        warnings: &mut Warnings,
    ) -> io::Result<()> {
        let bytes = source.image.map_or_else(
            || fs::read(source.name.image(&source.folder)).map(Cow::from),
            |image| Ok(image.into()),
        )?;
        let mut image = Image::parse(&bytes).map_err(io::Error::other)?;
        let (Some(&Definition::Process { host, machine }), false) =
            (image.definitions.first(), image.locations.is_empty())
        else {
            return Err(io::Error::other("it has no thread"));
        };
        let most_nodes = image
            .locations
            .iter()
            .map(|location| location.nodes.len())
            .max();
        unified.reserve(image.definitions.len() + most_nodes.unwrap_or(0));
        let names = Names::of(&image.definitions);
        for failure in names.failures(&image.definitions) {
            warnings.add("unnamed_regions", 1, || failure);
        }
        self.mapping = unified.add_all(
            names
                .applied_to(&image.definitions)
                .filter(|definition| definition.kind().is_shared()),
        );
        let end = image.end();
        let tick = source.clock.to_seconds()(1 << 40) / (1u64 << 40) as f64;
        let stacks = Stacks::of(
            &mut image,
            &self.mapping,
            unified,
            (self.rank, tick),
            warnings,
        );
        let process = Process {
            name: &source.name,
            counters: counts::counters_of(&image),
            workers: teams::workers(&image),
            released: heap::Released::of(&image),
            image,
            mapping: stacks.as_ref().map_or(&self.mapping, |it| &it.mapping),
            sampled: (stacks.as_ref()).map(|it| (it.off_cpu, tick.recip() as u64)),
            end,
        };
        let (rank, image) = (self.rank, &process.image);
        warnings.add_recorded(&process, unified);

        unified.add(&Definition::ProcessSummary {
            rank,
            pid: source.name.pid.max(1),
            program: self
                .mapping
                .get(Kind::Region, artificial::PROGRAM)
                .unwrap_or(NONE),
            is_rank: image
                .definitions
                .iter()
                .any(|definition| definition.kind() == Kind::Rank),
            start: source.clock.time(image.start[0]),
            end: source.clock.time(end),
            host,
            machine,
        });
        let is_sampled = !self.mapping.ids(Kind::Generator).is_empty();
        if with_contexts && !is_sampled {
            warnings.add("unsampled_processes", 1, || {
                "only some processes were sampled; in the others, the time of functions and \
                 time off the CPU count for the region around them"
                    .into()
            });
        }
        self.has_contexts = is_sampled || with_contexts;
        let mut contexts = Vec::new();
        for (place, location) in image.locations.iter().enumerate() {
            let events = if image.flags & flags::TRACE == 0 {
                0
            } else {
                let events = complete_events(source, &process, location, warnings);
                if self.has_contexts {
                    let from = source.name.events(&source.folder, location.index);
                    let files = [&*from, &files::with_contexts(&from)];
                    let events = stacks::translate_events(
                        stacks.as_ref(),
                        (process.mapping, place),
                        files,
                        unified,
                        &mut contexts,
                    );
                    events.unwrap_or_else(|error| fail_trace(&error, warnings))
                } else {
                    events
                }
            };
            unified.add(&Definition::LocationSummary {
                rank,
                index: location.index,
                events,
                lacks_samples: !is_sampled,
                name: thread_name(&process, location).as_bytes(),
            });
            self.locations.push(location.index);
        }
        add_places(&process, rank, unified);
        add_machine(&process, rank, unified);
        seats::add_seats(&process, rank, unified);
        demotion::add_demoted(&process, rank, unified);
        if image.flags & flags::TRACE != 0 {
            let file = source.name.events(&source.folder, METRIC_LOCATION);
            self.teams = Teams::new(&process, rank, unified);
            self.streams = Streams::new(&process, rank, unified);
            self.streams
                .add_metric_location(&process, rank, &file, unified, warnings);
        }
        if image.flags & flags::PROFILE != 0 {
            self.table = Table::new(&process, unified, warnings);
            file_use::add_uses(&process, rank, &source.clock, unified);
        }
        // Those events have the description's ids.
        (0..unified.count(Kind::Context)).for_each(|id| self.mapping.push(Kind::Context, id));
        Ok(())
    }
}

/// Gives the number of events that are left.
fn fail_trace(error: &io::Error, warnings: &mut Warnings) -> u64 {
    warnings.add(FAILED_TRACE, 0, || {
        format!("the trace cannot be completed: {error}")
    });
    0
}

fn complete_events(
    source: &Source,
    process: &Process,
    location: &Location,
    warnings: &mut Warnings,
) -> u64 {
    let completed = events::complete(
        &source.name.events(&source.folder, location.index),
        process,
        location,
    );
    match &completed {
        Ok(completed) if completed.is_damaged => {
            warnings.add("damaged_events", 1, || {
                format!(
                    "the trace lacks events of {}, whose event file was removed, damaged or at its size limit",
                    thread_name(process, location)
                )
            });
        }
        Ok(_) => {}
        Err(error) => _ = fail_trace(error, warnings),
    }
    completed.map_or(0, |completed| completed.events)
}

fn add_machine(process: &Process, rank: u32, unified: &mut Unified) {
    for definition in &process.image.definitions {
        unified.add(&match *definition {
            Definition::Machine {
                word,
                cores,
                visit_cost,
            } => Definition::MachineSummary {
                rank,
                word,
                cores,
                visit_cost,
            },
            Definition::CoreWait { percent } => Definition::CoreWaitSummary { rank, percent },
            _ => continue,
        });
    }
}

/// Of a location's coordinates in one dimension, the last counts.
fn add_places(process: &Process, rank: u32, unified: &mut Unified) {
    let coordinates = process
        .image
        .definitions
        .iter()
        .filter_map(|definition| match *definition {
            Definition::Coordinate {
                topology,
                location,
                dimension,
                value,
            } => Some((
                (
                    process.mapping.get(Kind::Topology, topology)?,
                    location,
                    dimension,
                ),
                value,
            )),
            _ => None,
        });
    for ((topology, location, dimension), value) in
        coordinates.collect::<std::collections::BTreeMap<_, _>>()
    {
        unified.add(&Definition::Place {
            topology,
            rank,
            location,
            dimension,
            value,
        });
    }
}

impl Member for Local<'_> {
    fn answer(&mut self, request: &Request, answer: &mut Vec<u8>) {
        match request {
            Request::Describe { with_contexts } => self
                .describe(*with_contexts)
                .iter()
                .for_each(|definition| encode_definition(&definition, answer)),
            Request::Assign {
                ids,
                chunk_size,
                mpi_comms,
            } => {
                self.teams.renumber(ids);
                self.table.renumber(ids);
                self.streams.renumber(ids);
                let mapping = std::mem::take(&mut self.mapping).then(ids);
                if let Some(Err(error)) = chunk_size
                    .map(|chunk_size| self.enter_archive(&mapping, chunk_size, *mpi_comms))
                {
                    answer.extend(error.to_string().bytes());
                }
            }
            Request::Values {
                quantity,
                rows,
                row_of_path,
            } => {
                if let Some(source) = &self.source {
                    let start = answer.len();
                    answer.resize(start + 8 * *rows as usize * self.locations.len(), 0);
                    self.table.fill(
                        *quantity,
                        &source.clock,
                        *rows,
                        row_of_path,
                        answer[start..].as_chunks_mut().0,
                    );
                }
            }
            Request::Close { complete } => self.close(*complete),
        }
    }
}
