//! The definitions of counters, in the profile and in the trace.

use super::Experiment;
use super::metrics::metric_type;
use crate::merge::Unified;
use crate::{location_id, text};
use indexmap::{IndexMap, IndexSet};
use partitur_cube as cube;
use partitur_otf2::{
    ArchiveWriter, Base, MetricId, MetricMemberId, MetricMode, MetricOccurrence, MetricScope,
    MetricType, RecorderKind, def,
};
use partitur_spool::counter::{Counter, Fold, Scope, occurrence};
use partitur_spool::layout::MAX_COUNTERS;
use partitur_spool::{Definition, Kind, NONE, ValueType};
use std::io;

fn counter(definitions: &Unified, id: u32) -> Option<Counter<'_>> {
    match definitions.get(Kind::Counter, id)? {
        Definition::Counter(counter) => Some(counter),
        _ => None,
    }
}

/// The counters that some thread has recorded, each with its id and whether any thread scaled it.
pub(super) fn recorded(definitions: &Unified) -> impl Iterator<Item = (u32, Counter<'_>, bool)> {
    let mut uses = IndexMap::<u32, bool>::new();
    for (_, definition) in definitions.all(Kind::CounterUse) {
        if let Definition::CounterUse {
            counter,
            is_estimate,
        } = definition
        {
            *uses.entry(counter).or_default() |= is_estimate;
        }
    }
    uses.into_iter()
        .filter_map(|(id, is_estimate)| Some((id, counter(definitions, id)?, is_estimate)))
}

/// The attribute or property that marks the metric `name` as scaled.
pub(super) fn estimate_key(name: &str) -> String {
    format!("partitur::estimated::{name}")
}

/// The same for a trace, whose properties have only letters, digits and underscores in their names.
pub(super) fn estimate_keys_in_trace(definitions: &Unified) -> impl Iterator<Item = String> {
    let scaled = recorded(definitions).filter(|&(.., is_estimate)| is_estimate);
    scaled.map(|(_, counter, _)| {
        estimate_key(&text(counter.name).replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    })
}

pub(super) fn scope_name(scope: Scope) -> &'static str {
    match scope {
        Scope::Thread => "thread",
        Scope::Process => "process",
        Scope::Host => "host",
        Scope::Job => "job",
    }
}

pub(super) fn in_profile(counter: &Counter, name: &str) -> cube::Metric {
    let (kind, value_type) = match (counter.fold(), counter.value_type) {
        // As `max_time` is.
        (Fold::Level, _) => (cube::MetricKind::Exclusive, cube::ValueType::MaxDouble),
        (_, ValueType::Signed) => (cube::MetricKind::Inclusive, cube::ValueType::Int64),
        (_, ValueType::Float) => (cube::MetricKind::Inclusive, cube::ValueType::Double),
        _ => (cube::MetricKind::Inclusive, cube::ValueType::Uint64),
    };
    let mut description = text(counter.description);
    if counter.scope != Scope::Thread {
        description = format!(
            "{description} (for the whole {})",
            scope_name(counter.scope)
        )
        .trim_start()
        .into();
    }
    let is_binary = counter.base == Base::BINARY.0;
    let unit = cube::unit_name(&text(counter.unit), is_binary, counter.exponent.into());
    cube::Metric {
        description,
        ..cube::Metric::new(name, kind, value_type, &unit)
    }
}

/// The ids of the counters in the chain that ends in `id`.
fn members(definitions: &Unified, mut id: u32) -> Vec<u32> {
    let mut members = Vec::new();
    while members.len() < MAX_COUNTERS
        && let Some(Definition::CounterMember { earlier, counter }) =
            definitions.get(Kind::CounterMember, id)
    {
        members.push(counter);
        id = earlier;
    }
    members.reverse();
    members
}

/// Defines members, classes and instances with the lowest ids. Returns the number of members.
pub(super) fn define_in_trace(
    experiment: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<u32> {
    let definitions = experiment.definitions;
    let in_classes = definitions
        .all(Kind::CounterMember)
        .filter_map(|(_, definition)| match definition {
            Definition::CounterMember { counter, .. } => Some(counter),
            _ => None,
        });
    let used: IndexSet<u32> = in_classes.collect();
    for (id, counter) in (0..).zip(used.iter().filter_map(|&id| counter(definitions, id))) {
        let member = def::MetricMember {
            id: MetricMemberId(id),
            name: archive.string(&text(counter.name))?,
            description: archive.string(&text(counter.description))?,
            kind: MetricType(counter.source),
            mode: MetricMode(counter.mode),
            value_type: metric_type(counter.value_type),
            base: Base(counter.base),
            exponent: counter.exponent.into(),
            unit: archive.string(&text(counter.unit))?,
        };
        archive.define(member)?;
    }
    for (id, definition) in definitions.all(Kind::CounterStream) {
        let Definition::CounterStream {
            members: last,
            occurrence,
            class,
            rank,
            recorder,
            thread,
        } = definition
        else {
            continue;
        };
        let (id, members) = (MetricId(id), members(definitions, last));
        let scope = members
            .first()
            .and_then(|&id| counter(definitions, id))
            .map_or(Scope::Thread, |counter| counter.scope);
        if class == NONE {
            let is_own = scope == Scope::Thread && occurrence != occurrence::ASYNCHRONOUS;
            archive.define(def::MetricClass {
                id,
                members: members
                    .iter()
                    .filter_map(|id| Some(MetricMemberId(used.get_index_of(id)? as u32)))
                    .collect(),
                occurrence: MetricOccurrence(occurrence),
                recorder_kind: if is_own {
                    RecorderKind::CPU
                } else {
                    RecorderKind::ABSTRACT
                },
            })?;
        } else {
            let (scope_kind, scope) = scope_in_trace(experiment, scope, rank, thread);
            archive.define(def::MetricInstance {
                id,
                class: MetricId(class),
                recorder: location_id(rank, recorder),
                scope_kind,
                scope,
            })?;
        }
    }
    Ok(used.len() as u32)
}

/// The machine is node 0 of the system tree, and its hosts follow.
fn scope_in_trace(
    Experiment { system, .. }: &Experiment,
    scope: Scope,
    rank: u32,
    thread: u32,
) -> (MetricScope, u64) {
    let process = system
        .processes
        .partition_point(|process| process.rank < rank);
    let host = system
        .processes
        .get(process)
        .map_or(0, |process| 1 + process.host);
    match scope {
        Scope::Thread => (MetricScope::LOCATION, location_id(rank, thread).0),
        Scope::Process => (MetricScope::LOCATION_GROUP, process as u64),
        Scope::Host => (MetricScope::SYSTEM_TREE_NODE, host as u64),
        Scope::Job => (MetricScope::SYSTEM_TREE_NODE, 0),
    }
}
