//! Writes an experiment from what a member answers.

mod contexts;
mod counters;
mod demotion;
mod files;
mod heap;
mod machine;
mod metrics;
mod mpi;
mod profile;
mod system;
mod teams;
mod topologies;
mod trace;
mod warnings;

pub use metrics::metric_type;
pub(crate) use warnings::Warning;
pub use warnings::ranges;

use crate::local::{FAILED_TRACE, UNREADABLE};
use crate::merge::{Mapping, Member, Request, Unified, decode_definitions};
use partitur_spool::layout::flags;
use partitur_spool::{Definition, Kind, Region};
use std::io;
use std::path::Path;
use system::System;
use warnings::Warnings;

/// What the writer knows by itself.
pub(crate) struct Plan<'a> {
    pub directory: &'a Path,
    /// A spool header's flags, which say what to write.
    pub flags: u64,
    pub ticks_per_second: u64,
    /// One moment, in ticks and in nanoseconds since 1970.
    pub date: (u64, u64),
    /// Slugs and texts, for processes that are no members.
    pub warnings: Vec<(&'static str, String)>,
}

pub(crate) struct Outcome {
    pub processes: usize,
    pub warnings: Vec<Warning>,
    /// Nothing in the spools was left out as unreadable.
    pub is_whole: bool,
}

impl Outcome {
    /// The warnings that nobody has printed yet.
    pub fn news(self) -> Vec<String> {
        self.warnings
            .into_iter()
            .filter(|warning| !warning.was_printed)
            .map(|warning| warning.text)
            .collect()
    }
}

/// Everything but the values and the events.
struct Experiment<'a> {
    plan: &'a Plan<'a>,
    definitions: &'a Unified,
    system: System,
    warnings: Warnings,
}

/// Each region with its id and its group.
fn regions(definitions: &Unified) -> impl Iterator<Item = (u32, Region<'_>, Option<&[u8]>)> {
    let groups =
        definitions
            .all(Kind::RegionGroup)
            .filter_map(|(_, definition)| match definition {
                Definition::RegionGroup { region, group } => Some((region, group)),
                _ => None,
            });
    let groups: foldhash::HashMap<u32, &[u8]> = groups.collect();
    definitions
        .all(Kind::Region)
        .filter_map(move |(id, definition)| match definition {
            Definition::Region(region) => Some((id, region, groups.get(&id).copied())),
            _ => None,
        })
}

fn describe(all: &mut dyn Member, with_contexts: bool) -> (Unified, Mapping) {
    let (mut definitions, answer) = (
        Unified::default(),
        all.call(&Request::Describe { with_contexts }),
    );
    let ids = definitions.add_all(decode_definitions(&answer));
    (definitions, ids)
}

/// Writes the profile and the trace. The caller closes `all` afterwards, whatever happens.
pub(crate) fn write(plan: &Plan, all: &mut dyn Member) -> io::Result<Outcome> {
    let (mut definitions, mut ids) = describe(all, false);
    if contexts::are_lacking(&definitions) {
        (definitions, ids) = describe(all, true);
    }
    metrics::put_counters_first(&definitions, &mut ids);
    files::put_mpi_handles_first(&definitions, &mut ids);
    let (system, warnings) = (
        System::new(&definitions),
        Warnings::new(&definitions, &plan.warnings),
    );
    if system.measured().next().is_none() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            warnings
                .text(UNREADABLE)
                .unwrap_or("no process has left data in it; its job died before any wrote, or has only just begun"),
        ));
    }
    let experiment = Experiment {
        plan,
        definitions: &definitions,
        system,
        warnings,
    };

    // A trace that finds no room on the disk must not cost the profile.
    let archive =
        (plan.flags & flags::TRACE != 0).then(|| match experiment.warnings.text(FAILED_TRACE) {
            Some(failure) => Err(io::Error::other(failure)),
            None => trace::begin(&experiment),
        });
    let chunk_size = archive
        .as_ref()
        .and_then(|archive| Some(archive.as_ref().ok()?.anchor().definition_chunk_size));
    let mpi_comms = experiment.definitions.count(partitur_spool::Kind::MpiComm);
    let failure = all.call(&Request::Assign {
        ids,
        chunk_size,
        mpi_comms,
    });
    let traced = archive.map_or(Ok(()), |archive| match archive {
        Ok(_) if !failure.is_empty() => Err(io::Error::other(crate::text(&failure))),
        archive => trace::finish(&experiment, archive?),
    });
    if plan.flags & flags::PROFILE != 0 {
        profile::write(&experiment, all)?;
    }
    traced.map(|()| Outcome {
        processes: experiment
            .system
            .processes
            .iter()
            .filter(|process| process.pid != 0)
            .count(),
        is_whole: experiment.warnings.text(UNREADABLE).is_none(),
        warnings: experiment.warnings.into_list(),
    })
}
