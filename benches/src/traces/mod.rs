//! Large traces, with mapping tables and clock offsets as Score-P writes them.

mod otf1;
mod random;
mod stencil;

use std::path::{Path, PathBuf};

use partitur_otf2::*;

pub use otf1::write_otf1;
pub use random::{Random, Work};
pub use stencil::Stencil;

/// The first communicator.
const WORLD: CommId = CommId(0);

/// An archive under way.
struct Trace {
    archive: ArchiveWriter,
    anchor: PathBuf,
    regions: u32,
    /// The time and the offset of each location's two clock measurements.
    offsets: [(u64, i64); 2],
    groups: u32,
    comms: u32,
    events: u64,
}

impl Trace {
    /// It lasts until the second of the `offsets`. Events count `regions` from the end.
    fn create(
        directory: &Path,
        ticks_per_second: u64,
        offsets: [(u64, i64); 2],
        regions: impl IntoIterator<Item = (String, Paradigm, RegionRole)>,
    ) -> Result<Self> {
        let layout = Layout::new(directory, "traces");
        let options = ArchiveWriter::options().definition_chunk_size(*CHUNK_SIZES.start());
        let mut trace = Self {
            anchor: layout.anchor(),
            archive: options.create(layout)?,
            regions: 0,
            offsets,
            groups: 0,
            comms: 0,
            events: 0,
        };
        trace.archive.define(def::ClockProperties {
            ticks_per_second,
            trace_length: offsets[1].0,
            ..Default::default()
        })?;
        for (name, paradigm, role) in regions {
            let name = trace.archive.string(&name)?;
            trace.archive.define(def::Region {
                id: RegionId(trace.regions),
                name,
                canonical_name: name,
                paradigm,
                role,
                ..Default::default()
            })?;
            trace.regions += 1;
        }
        Ok(trace)
    }

    /// `play` writes the thread's events, and closes its writer.
    fn thread(
        &mut self,
        rank: u32,
        thread: u32,
        play: impl FnOnce(EventWriter) -> Result<u64>,
    ) -> Result<()> {
        let (archive, id) = (&mut self.archive, location(rank, thread));
        let events = play(archive.events(id)?)?;
        self.events += events;
        let mut local = archive.local_definitions(id)?;
        local.write(def::MappingTable {
            kind: MappingType::REGION,
            map: IdMap::Dense((0..self.regions.into()).rev().collect()),
        })?;
        for (time, offset) in self.offsets {
            local.write(def::ClockOffset {
                time,
                offset,
                deviation: 0.0,
            })?;
        }
        local.close()?;
        let group = LocationGroupId(rank);
        let name = if thread == 0 {
            let name = archive.string(&format!("MPI Rank {rank}"))?;
            let kind = LocationGroupType::PROCESS;
            archive.define(def::LocationGroup {
                id: group,
                name,
                kind,
                ..Default::default()
            })?;
            archive.string("Master thread")?
        } else {
            archive.string(&format!("OMP thread {thread}"))?
        };
        let kind = LocationType::CPU_THREAD;
        archive.define(def::Location {
            id,
            name,
            kind,
            events,
            group,
        })
    }

    /// Defines the next group, and the next communicator if it is the group of one.
    fn group(
        &mut self,
        name: &str,
        kind: GroupType,
        paradigm: Paradigm,
        members: impl Iterator<Item = u64>,
    ) -> Result<()> {
        let (group, name) = (GroupId(self.groups), self.archive.string(name)?);
        self.groups += 1;
        let members = members.collect();
        self.archive.define(def::Group {
            id: group,
            name,
            members,
            kind,
            paradigm,
            ..Default::default()
        })?;
        if kind == GroupType::COMM_GROUP {
            let id = CommId(self.comms);
            self.comms += 1;
            self.archive.define(def::Comm {
                id,
                name,
                group,
                ..Default::default()
            })?;
        }
        Ok(())
    }

    /// Defines [`WORLD`].
    fn world(&mut self, ranks: u32) -> Result<()> {
        let all = 0..u64::from(ranks);
        self.group("", GroupType::COMM_LOCATIONS, Paradigm::MPI, all.clone())?;
        self.group("MPI_COMM_WORLD", GroupType::COMM_GROUP, Paradigm::MPI, all)
    }

    /// Defines metric 0.
    fn counters(&mut self, names: &[&str]) -> Result<()> {
        let mut members = Vec::new();
        for (id, name) in (0..).map(MetricMemberId).zip(names) {
            let name = self.archive.string(name)?;
            self.archive.define(def::MetricMember {
                id,
                name,
                value_type: Type::UINT64,
                ..Default::default()
            })?;
            members.push(id);
        }
        self.archive.define(def::MetricClass {
            id: MetricId(0),
            members,
            ..Default::default()
        })
    }

    fn close(self) -> Result<(PathBuf, u64)> {
        self.archive.close()?;
        Ok((self.anchor, self.events))
    }
}

fn location(rank: u32, thread: u32) -> LocationId {
    LocationId(u64::from(thread) << 32 | u64::from(rank))
}
