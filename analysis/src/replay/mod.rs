//! A profile from an OTF2 trace. From a trace of partitur's it is the one that was recorded.
//!
//! Each location is replayed into a call tree of its own, in parallel, and the trees are merged.
//! Memory depends on the call paths and locations, not on the number of events.

mod arrears;
mod follow;
mod merge;
mod metrics;
mod regions;
mod samples;
mod system;
mod teams;
mod thread;
mod tree;
mod warnings;
mod weave;

use std::io::{self, Seek, Write};

use partitur_cube::{self as cube, Number, ValueType, Writer};
use partitur_otf2::{Archive, AttributeId, Definitions, Error, LocationId, def};
use rayon::prelude::*;

use crate::progress::Progress;
pub use follow::{CallPath, call_path_names};
pub(crate) use follow::{Follower, Process, Stage, in_order};
use merge::Path;
use metrics::Metrics;
pub(crate) use regions::region;
pub(crate) use samples::patience;
use system::System;
use teams::Teams;
pub(crate) use teams::concerns_crew;
use tree::Cell;
pub(crate) use weave::{Weave, Weaver};

/// A profile that was computed from a trace.
pub struct Replayed {
    /// Why some locations end early. The profile has their events up to there, and a warning.
    pub damage: Vec<Error>,
    definitions: cube::Definitions,
    /// One for each call node.
    paths: Vec<Path>,
    /// Where cells keep the values of each metric after the first four.
    slots: Vec<usize>,
    ticks_per_second: f64,
}

/// What the replay of every location consults.
pub(crate) struct Context<'a> {
    trace: &'a Definitions,
    metrics: Metrics,
    sampling: samples::Sampling,
    /// The attribute of an Enter that continues an earlier visit.
    resumed: Option<AttributeId>,
    /// The time at which the trace ends.
    end: u64,
}

impl<'a> Context<'a> {
    /// Also returns the ticks per second.
    pub(crate) fn new(archive: &Archive, trace: &'a Definitions) -> io::Result<(Self, f64)> {
        let Some(clock) = trace.clock().filter(|clock| clock.ticks_per_second > 0) else {
            let file = archive.layout().global_definitions();
            let problem = format!(
                "{}: the trace does not say how long a tick is",
                file.display()
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        };
        let mut attributes = trace.all::<def::Attribute>().map(|attribute| attribute.id);
        let context = Context {
            trace,
            metrics: Metrics::of(trace),
            sampling: samples::Sampling::of(trace, clock.ticks_per_second),
            resumed: attributes.find(|&id| trace.name(id) == Some("partitur::resumed")),
            end: clock.global_offset.saturating_add(clock.trace_length),
        };
        Ok((context, clock.ticks_per_second as f64))
    }
}

impl Replayed {
    /// Reads all of `archive`. Only damage to its definitions is an error.
    pub fn of(archive: &Archive) -> io::Result<Self> {
        Self::with_progress(archive, &Progress::default())
    }

    /// The same, and counts the events that are read.
    pub fn with_progress(archive: &Archive, progress: &Progress) -> io::Result<Self> {
        let trace = &archive.definitions()?;
        let (context, ticks_per_second) = Context::new(archive, trace)?;
        let mut definitions = cube::Definitions::default();
        let system = System::define(trace, &mut definitions);
        let teams = Teams::of(trace, &system);

        progress.expect(teams.units.iter().map(|unit| promised(trace, unit)).sum());
        let units = teams
            .units
            .par_iter()
            .with_min_len(teams.least_batch())
            .map(|unit| teams.replay(archive, &context, unit, progress));
        let (threads, damage): (Vec<_>, Vec<_>) = units.unzip();
        let damage: Vec<_> = damage.into_iter().flatten().collect();
        let mut threads: Vec<_> = threads.into_iter().flatten().collect();
        threads.sort_by_key(|thread| system.column(thread.location));

        let mut oddities = warnings::Oddities::default();
        threads
            .iter()
            .for_each(|thread| oddities.add(&thread.oddities));
        let paths = merge::threads(&context, threads, &mut definitions);
        let slots = context.metrics.define(&paths, &mut definitions.metrics);
        definitions.attributes =
            warnings::attributes(archive.anchor(), &definitions.metrics, &oddities, &damage);
        Ok(Self {
            damage,
            definitions,
            paths,
            slots,
            ticks_per_second,
        })
    }

    /// Writes the profile as a `.cubex`, and hands `output` back.
    pub fn write<W: Write + Seek>(&self, output: W) -> io::Result<W> {
        let mut writer = Writer::new(output, &self.definitions)?;
        let seconds = |ticks: u64| ticks as f64 / self.ticks_per_second;
        self.write_metric(&mut writer, 0, |cell| cell.visits)?;
        self.write_metric(&mut writer, 1, |cell| seconds(cell.time))?;
        self.write_metric(&mut writer, 2, |cell| seconds(cell.min.min(cell.max)))?;
        self.write_metric(&mut writer, 3, |cell| seconds(cell.max))?;
        for (metric, slot) in (4..).zip(&self.slots) {
            let bits = |cell: &Cell| cell.metrics.get(slot).copied().unwrap_or(0);
            match self.definitions.metrics[metric].value_type {
                ValueType::Double | ValueType::MaxDouble => {
                    self.write_metric(&mut writer, metric, |cell| f64::from_bits(bits(cell)))
                }
                ValueType::Int64 => {
                    self.write_metric(&mut writer, metric, |cell| bits(cell).cast_signed())
                }
                _ => self.write_metric(&mut writer, metric, bits),
            }?;
        }
        writer.finish()
    }

    /// The profile as if it were read from a file.
    pub fn to_reader(&self) -> io::Result<cube::Reader> {
        let cubex = self.write(io::Cursor::new(Vec::new()))?.into_inner();
        cube::Reader::from_bytes(cubex).map_err(io::Error::other)
    }

    fn write_metric<W: Write + Seek, T: Number>(
        &self,
        writer: &mut Writer<W>,
        metric: usize,
        value: impl Fn(&Cell) -> T,
    ) -> io::Result<()> {
        writer.write_metric(metric, |node, row| {
            self.paths[node]
                .iter()
                .for_each(|(column, cell)| row[*column] = value(cell));
            Ok(())
        })
    }
}

/// The number of events that the definitions promise, kept far from overflowing.
pub(crate) fn promised(trace: &Definitions, locations: &[LocationId]) -> u64 {
    let defined = locations.iter().filter_map(|&id| trace.location(id));
    defined.map(|location| location.events.min(1 << 38)).sum()
}

/// The text of a string, or nothing if it is not defined.
fn text(trace: &Definitions, string: partitur_otf2::StringId) -> &str {
    trace.string(string).unwrap_or_default()
}
