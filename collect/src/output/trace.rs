//! Writes the anchor and the global definitions of the trace.

use super::{Experiment, counters, metrics, mpi, teams, topologies};
use crate::local::{FOLDED_VISITS, MAPPED_KINDS};
use crate::merge::Unified;
use crate::{CREATOR, METRIC_LOCATION, TRACE, text, unless_absent};
use partitur_otf2::{
    ArchiveWriter, AttributeId, CHUNK_SIZES, GroupId, GroupType, Layout, LocationGroupId,
    LocationGroupType, LocationType, Paradigm, ParameterId, ParameterType, RegionFlag, RegionId,
    RegionRole, StringId, SystemTreeDomain, SystemTreeNodeId, Type, def,
};
use partitur_spool::layout::{CHUNK_SIZE, artificial};
use partitur_spool::{Definition, Kind, ValueType};
use std::ops::RangeFrom;
use std::{fs, io};

/// The ids that no unified definition has.
pub(super) struct FreeIds {
    pub groups: RangeFrom<u32>,
    pub communicators: RangeFrom<u32>,
}

impl FreeIds {
    pub fn define_group(
        &mut self,
        archive: &mut ArchiveWriter,
        name: &str,
        kind: GroupType,
        paradigm: Paradigm,
        members: Vec<u64>,
    ) -> io::Result<GroupId> {
        let (id, name) = (
            GroupId(self.groups.next().unwrap_or_default()),
            archive.string(name)?,
        );
        archive.define(def::Group {
            id,
            name,
            members,
            kind,
            paradigm,
            ..Default::default()
        })?;
        Ok(id)
    }
}

/// An empty archive that members can put their files into.
pub(super) fn begin(experiment: &Experiment) -> io::Result<ArchiveWriter> {
    // What is there comes from an interrupted attempt, or lacks a process that ended later.
    let layout = Layout::new(experiment.plan.directory, TRACE);
    unless_absent(fs::remove_file(layout.anchor()))?;
    unless_absent(fs::remove_file(layout.global_definitions()))?;
    unless_absent(fs::remove_dir_all(layout.location_directory()))?;

    // A group of all locations, and each mapping table, must fit one chunk.
    let most_ids = MAPPED_KINDS
        .iter()
        .map(|&(kind, _)| experiment.definitions.count(kind))
        .max()
        .unwrap_or(0);
    let largest = (9 * experiment.system.threads.len() as u64).max(8 * u64::from(most_ids));
    let largest = largest.max(teams::mapping_size(experiment.definitions));
    let largest = largest.max(super::files::mapping_size(experiment.definitions));
    let chunk_size = (largest + 1024)
        .next_multiple_of(*CHUNK_SIZES.start())
        .min(*CHUNK_SIZES.end());
    Ok(ArchiveWriter::options()
        .event_chunk_size(CHUNK_SIZE)
        .definition_chunk_size(chunk_size)
        .create(layout)?)
}

pub(super) fn finish(experiment: &Experiment, mut archive: ArchiveWriter) -> io::Result<()> {
    let definitions = experiment.definitions;
    archive.define(clock_properties(experiment))?;
    for id in 0..definitions.count(Kind::String) {
        archive.define(def::String {
            id: StringId(id),
            text: definitions.name(Kind::String, id),
        })?;
    }
    define_system(experiment, &mut archive)?;
    super::contexts::mark_unsampled(experiment, &mut archive)?;
    define_regions(definitions, &mut archive)?;
    super::contexts::define_in_trace(definitions, &mut archive)?;
    define_parameters_and_attributes(definitions, &mut archive)?;
    metrics::define_in_trace(experiment, &mut archive)?;
    mpi::define_in_trace(experiment, &mut archive)?;
    super::files::define_in_trace(definitions, &mut archive)?;
    let mut free = FreeIds {
        groups: definitions.count(Kind::MpiGroup)..,
        communicators: definitions.count(Kind::MpiComm)..,
    };
    teams::define_in_trace(experiment, &mut archive, &mut free)?;
    topologies::define_in_trace(experiment, &mut archive, &mut free)?;
    describe(experiment, &mut archive)?;
    let sampled = super::contexts::estimate_keys(definitions);
    let sampled =
        sampled.map(|key| key.replace(|c: char| c != ':' && !c.is_ascii_alphanumeric(), "_"));
    for key in counters::estimate_keys_in_trace(definitions).chain(sampled) {
        archive.properties_mut().set_bool(&key, true)?;
    }
    Ok(archive.close()?)
}

fn clock_properties(Experiment { plan, system, .. }: &Experiment) -> def::ClockProperties {
    let (ticks, date) = plan.date;
    let later_by = (system.start.wrapping_sub(ticks) as i64) as f64 / plan.ticks_per_second as f64;
    def::ClockProperties {
        ticks_per_second: plan.ticks_per_second,
        global_offset: system.start,
        trace_length: system.end - system.start,
        epoch_nanoseconds: date.saturating_add_signed((later_by * 1e9) as i64),
    }
}

fn describe(
    experiment @ Experiment {
        definitions,
        system,
        warnings,
        ..
    }: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    archive.set_creator(CREATOR);
    archive.set_machine_name(&system.machine);
    let properties = archive.properties_mut();
    // Analysers ask whether they can rely on these events. Libraries' locks are never recorded.
    for (events, is_used) in [
        (
            "THREAD_FORK_JOIN_EVENT",
            teams::has(definitions, Paradigm::OPENMP),
        ),
        (
            "THREAD_CREATE_WAIT_EVENT",
            teams::has(definitions, Paradigm::PTHREAD),
        ),
        ("THREAD_LOCK_EVENT", false),
    ] {
        let is_complete = is_used && mpi::has_no_gap(definitions);
        properties.set_bool(&format!("OTF2::{events}_COMPLETE"), is_complete)?;
    }
    properties.set_bool(
        "OTF2::MPI_COMMUNICATION_COMPLETE",
        mpi::is_complete(definitions),
    )?;
    properties.set_bool("OTF2::PTHREAD_LOCATION_REUSED", false)?;
    Ok(warnings
        .properties()
        .filter(|(key, _)| !key.ends_with(FOLDED_VISITS))
        .chain(super::demotion::trace_properties(definitions))
        .chain(super::machine::properties(experiment))
        .try_for_each(|(key, value)| properties.set(&key, &value).map(drop))?)
}

fn define_system(
    Experiment { system, .. }: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    let root = SystemTreeNodeId(0);
    let hosts = system
        .hosts
        .iter()
        .map(|host| (host, "node", root, SystemTreeDomain::SHARED_MEMORY));
    let nodes = [(
        &system.machine,
        "machine",
        SystemTreeNodeId::UNDEFINED,
        SystemTreeDomain::MACHINE,
    )]
    .into_iter()
    .chain(hosts);
    for (node, (name, class, parent, domain)) in (0..).map(SystemTreeNodeId).zip(nodes) {
        let (name, class) = (archive.string(name)?, archive.string(class)?);
        archive.define(def::SystemTreeNode {
            id: node,
            name,
            class,
            parent,
        })?;
        archive.define(def::SystemTreeNodeDomain { node, domain })?;
    }
    let (name, platform) = (archive.string("platform")?, archive.string("Linux")?);
    archive.define(def::SystemTreeNodeProperty {
        node: root,
        name,
        value: platform.into(),
    })?;
    for (id, process) in (0..).map(LocationGroupId).zip(&system.processes) {
        let (name, parent) = (
            archive.string(&process.name)?,
            SystemTreeNodeId(1 + process.host as u32),
        );
        archive.define(def::LocationGroup {
            id,
            name,
            kind: LocationGroupType::PROCESS,
            parent,
            creator: LocationGroupId::UNDEFINED,
        })?;
    }
    for thread in &system.threads {
        let (name, group) = (
            archive.string(&thread.name)?,
            LocationGroupId(thread.process as u32),
        );
        archive.define(def::Location {
            id: thread.id,
            name,
            kind: if thread.index == METRIC_LOCATION {
                LocationType::METRIC
            } else {
                LocationType::CPU_THREAD
            },
            events: thread.events,
            group,
        })?;
    }
    Ok(())
}

fn define_regions(definitions: &Unified, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, region, group) in super::regions(definitions) {
        let definition = def::Region {
            id: RegionId(id),
            name: archive.string(&text(region.name))?,
            canonical_name: archive.string(&text(region.canonical_name()))?,
            description: archive.string(&text(group.unwrap_or_default()))?,
            file: if region.file.is_empty() {
                StringId::UNDEFINED
            } else {
                archive.string(&text(region.file))?
            },
            begin_line: region.line,
            end_line: 0,
            role: RegionRole(region.role),
            paradigm: Paradigm(region.paradigm),
            flags: RegionFlag(region.flags),
        };
        archive.define(definition)?;
    }
    Ok(())
}

fn define_parameters_and_attributes(
    definitions: &Unified,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    for (id, definition) in definitions.all(Kind::Parameter) {
        let Definition::Parameter { name, value_type } = definition else {
            continue;
        };
        let kind = match value_type {
            ValueType::Signed => ParameterType::INT64,
            ValueType::Text => ParameterType::STRING,
            _ => ParameterType::UINT64,
        };
        let name = archive.string(&text(name))?;
        archive.define(def::Parameter {
            id: ParameterId(id),
            name,
            kind,
        })?;
    }
    for (id, name, value_type, description) in [
        (
            artificial::RESUMED_ATTRIBUTE,
            "partitur::resumed",
            Type::UINT8,
            "The Enter continues a visit that began earlier",
        ),
        (
            artificial::PROCESS_ID_ATTRIBUTE,
            "ProcessId",
            Type::UINT64,
            "The process id",
        ),
    ] {
        let (name, description) = (archive.string(name)?, archive.string(description)?);
        archive.define(def::Attribute {
            id: AttributeId(id),
            name,
            value_type,
            description,
        })?;
    }
    Ok(())
}
