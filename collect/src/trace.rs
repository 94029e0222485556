//! Makes an OTF2 archive of the event files.

use crate::definitions::Ids;
use crate::run::{Run, Thread};
use crate::warnings::Warnings;
use crate::{CREATOR, TRACE, events, metrics, text, topologies, unless_absent};
use partitur_otf2::{
    ArchiveWriter, AttributeId, CHUNK_SIZES, IdMap, Layout, LocationGroupId, LocationGroupType,
    LocationId, LocationType, MappingType, Paradigm, ParameterId, ParameterType, RegionFlag,
    RegionId, RegionRole, StringId, SystemTreeDomain, SystemTreeNodeId, Type, def,
};
use partitur_spool::layout::{CHUNK_SIZE, artificial};
use partitur_spool::{SPOOL_FOLDER, ValueType};
use std::path::Path;
use std::{fs, io};

pub(crate) fn write(directory: &Path, run: &Run, warnings: &mut Warnings) -> io::Result<()> {
    // What is there comes from an interrupted attempt, or lacks a process that ended later.
    let layout = Layout::new(directory, TRACE);
    unless_absent(fs::remove_file(layout.anchor()))?;
    unless_absent(fs::remove_file(layout.global_definitions()))?;
    unless_absent(fs::remove_dir_all(layout.location_directory()))?;

    // A group of all locations must fit one chunk.
    let definition_chunk_size =
        (16 * run.threads().count() as u64).clamp(*CHUNK_SIZES.start(), *CHUNK_SIZES.end());
    let mut archive = ArchiveWriter::options()
        .event_chunk_size(CHUNK_SIZE)
        .definition_chunk_size(definition_chunk_size)
        .create(layout)?;
    let (global_offset, epoch_nanoseconds) = run.start;
    let trace_length = run.end - global_offset;
    archive.define(def::ClockProperties {
        ticks_per_second: run.ticks_per_second,
        global_offset,
        trace_length,
        epoch_nanoseconds,
    })?;
    // First, so that they keep their ids.
    let strings = run
        .definitions
        .strings
        .iter()
        .map(|string| Ok(archive.string(&text(string))?.0))
        .collect::<io::Result<Vec<u32>>>()?;

    define_system(run, &mut archive)?;
    for thread in run.threads() {
        add_location(directory, &thread, &mut archive, warnings)?;
        map_ids(&thread, &strings, &archive)?;
    }
    define_regions(run, &mut archive)?;
    define_parameters_and_attributes(run, &mut archive)?;
    metrics::define_in_trace(run, &mut archive)?;
    topologies::define_in_trace(run, &mut archive)?;
    describe(run, warnings, &mut archive)?;
    Ok(archive.close()?)
}

fn describe(run: &Run, warnings: &Warnings, archive: &mut ArchiveWriter) -> io::Result<()> {
    archive.set_creator(CREATOR);
    archive.set_machine_name(&run.machine);
    let properties = archive.properties_mut();
    // Analysers ask whether they can rely on these events, and we record none of them.
    for events in [
        "MPI_COMMUNICATION",
        "THREAD_FORK_JOIN_EVENT",
        "THREAD_CREATE_WAIT_EVENT",
        "THREAD_LOCK_EVENT",
    ] {
        properties.set_bool(&format!("OTF2::{events}_COMPLETE"), false)?;
    }
    properties.set_bool("OTF2::PTHREAD_LOCATION_REUSED", false)?;
    Ok(warnings
        .properties()
        .try_for_each(|(key, value)| properties.set(&key, &value).map(drop))?)
}

fn define_system(run: &Run, archive: &mut ArchiveWriter) -> io::Result<()> {
    let root = SystemTreeNodeId(0);
    let hosts = run
        .hosts
        .iter()
        .map(|host| (host, "node", root, SystemTreeDomain::SHARED_MEMORY));
    let nodes = [(
        &run.machine,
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
    for (rank, process) in run.processes.iter().enumerate() {
        let (id, name, parent) = (
            LocationGroupId(rank as u32),
            archive.string(&run.process_name(rank))?,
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
    Ok(())
}

fn add_location(
    directory: &Path,
    thread: &Thread,
    archive: &mut ArchiveWriter,
    warnings: &mut Warnings,
) -> io::Result<()> {
    let (id, staged) = (
        LocationId(thread.id()),
        thread
            .process
            .name
            .events(&directory.join(SPOOL_FOLDER), thread.location.index),
    );
    let completed = events::complete(&staged, thread)?;
    if completed.is_damaged {
        warnings.add("damaged_events", 1, || {
            format!(
                "the trace lacks events of {}, whose event file was removed or damaged",
                thread.name()
            )
        });
    }
    // A link leaves the spool whole until everything is written.
    let target = archive.layout().events(id);
    fs::hard_link(&staged, &target).or_else(|_| fs::copy(&staged, &target).map(drop))?;
    let (name, group) = (
        archive.string(&thread.name())?,
        LocationGroupId(thread.rank as u32),
    );
    Ok(archive.define(def::Location {
        id,
        name,
        kind: LocationType::CPU_THREAD,
        events: completed.events,
        group,
    })?)
}

/// Events keep their process's ids; these tables make them global.
fn map_ids(thread: &Thread, strings: &[u32], archive: &ArchiveWriter) -> io::Result<()> {
    let mapping = &thread.process.mapping;
    let strings = Ids(mapping
        .strings
        .0
        .iter()
        .map(|&unified| strings[unified as usize])
        .collect());
    let tables = [
        (MappingType::STRING, &strings),
        (MappingType::REGION, &mapping.regions),
        (MappingType::METRIC, &mapping.metrics),
        (MappingType::PARAMETER, &mapping.parameters),
    ];
    let mut writer = archive.local_definitions(LocationId(thread.id()))?;
    for (kind, ids) in tables {
        if let Some(map) = IdMap::compact(ids.0.iter().map(|&id| id.into())) {
            writer.write(def::MappingTable { kind, map })?;
        }
    }
    Ok(writer.close().map(drop)?)
}

fn define_regions(run: &Run, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, region) in (0..).zip(&run.definitions.regions) {
        let definition = def::Region {
            id: RegionId(id),
            name: archive.string(&text(region.name))?,
            canonical_name: archive.string(&text(region.canonical_name()))?,
            description: archive.string(&text(
                run.definitions
                    .region_groups
                    .get(&id)
                    .copied()
                    .unwrap_or_default(),
            ))?,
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

fn define_parameters_and_attributes(run: &Run, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, (name, value_type)) in (0..).map(ParameterId).zip(&run.definitions.parameters) {
        let kind = match value_type {
            ValueType::Signed => ParameterType::INT64,
            ValueType::Text => ParameterType::STRING,
            _ => ParameterType::UINT64,
        };
        let name = archive.string(&text(name))?;
        archive.define(def::Parameter { id, name, kind })?;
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
