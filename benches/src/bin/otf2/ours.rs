//! Our side of the comparison, as `peers/otf2.c` is the other. Each reader gives a checksum.

use std::path::Path;

use partitur_otf2::{
    Archive, ArchiveWriter, CollectiveOp, CollectiveRoot, CommId, Event, EventWriter, IdMap,
    Layout, LocalDefinitionWriter, LocationId, MappingType, MetricId, Record, RegionId, def,
};

use crate::script::{Kind, REGIONS, STEPS, Script, Step};
use crate::{EVENTS, Result};

fn write_location(writer: &mut EventWriter, script: &Script, events: u64) -> Result<()> {
    let (location, comm, tag) = (writer.location().0, CommId(1), 7);
    let mut time = location;
    for event in 0..events {
        let Step { kind, delay, id } = script[(event + location * 977) as usize % STEPS];
        let (id, bytes) = (u32::from(id), u64::from(id) * 64);
        time += u64::from(delay) * 1021;
        match kind {
            Kind::Enter => writer.enter(time, RegionId(id)),
            Kind::Leave => writer.leave(time, RegionId(id)),
            Kind::Send => writer.write(
                time,
                Event::MpiSend {
                    receiver: id,
                    comm,
                    tag,
                    bytes,
                },
            ),
            Kind::Recv => writer.write(
                time,
                Event::MpiRecv {
                    sender: id,
                    comm,
                    tag,
                    bytes,
                },
            ),
            Kind::Isend => writer.write(
                time,
                Event::MpiIsend {
                    receiver: id,
                    comm,
                    tag,
                    bytes,
                    request: event,
                },
            ),
            Kind::IsendComplete => writer.write(time, Event::MpiIsendComplete { request: event }),
            Kind::CollectiveEnd => writer.write(
                time,
                Event::MpiCollectiveEnd {
                    op: CollectiveOp::BCAST,
                    comm,
                    root: CollectiveRoot(0),
                    sent: bytes,
                    received: 8,
                },
            ),
            Kind::Metric => writer.write(
                time,
                Event::Metric {
                    metric: MetricId(0),
                    values: &[time, event, id.into()].map(Into::into),
                },
            ),
        }?;
    }
    Ok(())
}

pub fn write(directory: &Path, script: &Script, locations: u64) -> Result<u64> {
    let archive = ArchiveWriter::create(Layout::new(directory, "traces"))?;
    for location in 0..locations {
        let mut writer = archive.events(LocationId(location))?;
        write_location(&mut writer, script, EVENTS / locations)?;
        writer.close()?;
    }
    archive.close()?;
    Ok(0)
}

#[inline(always)]
fn add(checksum: &mut u64, record: Record<'_>) {
    let fields = match record.event {
        Event::Enter { region } | Event::Leave { region } => region.0.into(),
        Event::MpiSend {
            receiver: peer,
            bytes,
            ..
        }
        | Event::MpiRecv {
            sender: peer,
            bytes,
            ..
        }
        | Event::MpiIsend {
            receiver: peer,
            bytes,
            ..
        } => u64::from(peer) + bytes,
        Event::MpiIsendComplete { request } => request,
        Event::MpiCollectiveEnd { sent, .. } => sent,
        Event::Metric {
            values: [.., last], ..
        } => last.bits,
        _ => 0,
    };
    *checksum = checksum.rotate_left(1) ^ (record.time + fields);
}

pub fn read(directory: &Path) -> Result<u64> {
    let mut checksum = 0;
    Archive::open(directory)?
        .events(LocationId(0))?
        .for_each(|record| add(&mut checksum, record))?;
    Ok(checksum)
}

pub fn read_with_next(directory: &Path) -> Result<u64> {
    let (mut checksum, mut events) = (0, Archive::open(directory)?.events(LocationId(0))?);
    while let Some(record) = events.next()? {
        add(&mut checksum, record);
    }
    Ok(checksum)
}

pub fn merge(directory: &Path, locations: u64) -> Result<u64> {
    let (mut checksum, locations) = (0, Vec::from_iter((0..locations).map(LocationId)));
    Archive::open(directory)?
        .merged_events(&locations)
        .for_each(|record| add(&mut checksum, record))?;
    Ok(checksum)
}

/// Gives each location a table of regions and a drifting clock, as a parallel Score-P run has.
pub fn add_translation(directory: &Path, locations: u64) -> Result<()> {
    let archive = Archive::open(directory)?;
    for location in 0..locations {
        let chunk_size = archive.anchor().definition_chunk_size;
        let mut writer =
            LocalDefinitionWriter::create(archive.layout(), LocationId(location), chunk_size)?;
        let regions = (0..REGIONS.into()).map(|id| (id + location + 1) % u64::from(REGIONS));
        writer.write(def::MappingTable {
            kind: MappingType::REGION,
            map: IdMap::Dense(regions.collect()),
        })?;
        for (time, offset) in [(0, 500), (1 << 42, 9_000_000 + location as i64)] {
            writer.write(def::ClockOffset {
                time,
                offset,
                deviation: 0.0,
            })?;
        }
        writer.close()?;
    }
    Ok(())
}
