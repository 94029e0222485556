//! Reads and writes OTF2 traces, in safe Rust and without libotf2.
//!
//! ```
//! use partitur_otf2::{Archive, ArchiveWriter, Event, Layout, LocationId, RegionId, def};
//!
//! # let directory = tempfile::tempdir()?;
//! # let directory = directory.path();
//! let (thread, solve) = (LocationId(0), RegionId(0));
//! let mut writer = ArchiveWriter::create(Layout::new(directory, "traces"))?;
//!
//! let mut events = writer.events(thread)?;
//! events.enter(100, solve)?;
//! events.leave(350, solve)?;
//! let events = events.close()?;
//!
//! writer.define(def::ClockProperties {
//!     ticks_per_second: 1000,
//!     global_offset: 100,
//!     trace_length: 250,
//!     epoch_nanoseconds: u64::MAX,
//! })?;
//! let name = writer.string("main thread")?;
//! writer.define(def::Location { id: thread, name, events, ..Default::default() })?;
//! let name = writer.string("solve")?;
//! writer.define(def::Region { id: solve, name, ..Default::default() })?;
//! writer.close()?;
//!
//! let archive = Archive::open(directory)?;
//! let definitions = archive.definitions()?;
//! let mut events = archive.merged_events(&definitions.location_ids());
//! while let Some(record) = events.next()? {
//!     if let Event::Enter { region } = record.event {
//!         assert_eq!((record.time, definitions.name(region)), (100, Some("solve")));
//!     }
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! - [`Archive`] reads: one location, many merged by time, or many in parallel.
//! - [`ArchiveWriter`] writes, from any number of threads and processes.
//! - [`Event`] and [`def`] list the records.
//! - [`block`] is for recorders that manage their own memory.

#![forbid(unsafe_code)]

mod anchor;
pub mod block;
mod copy;
mod describe;
mod enums;
mod error;
mod field;
mod ids;
mod layout;
mod read;
mod records;
mod symbol;
mod translation;
mod value;
mod wire;
mod write;

pub use anchor::{
    Anchor, CHUNK_SIZES, DEFAULT_DEFINITION_CHUNK_SIZE, DEFAULT_EVENT_CHUNK_SIZE, Properties,
};
pub use copy::copy;
pub use describe::Fields;
pub use enums::*;
pub use error::{Error, ErrorKind, Result};
pub use field::Field;
pub use ids::*;
pub use layout::Layout;
pub use read::{
    Archive, Definitions, EventReader, MergedEvents, MergedSnapshots, Record, RecordReader,
    SnapshotReader,
};
pub use records::{
    Definition, Event, IdMap, LocalDefinition, Marker, MarkerDefinition, MarkerRecord, Snapshot,
    ThumbnailHeader, ThumbnailRecord, ThumbnailSample, UnknownRecord, def,
};
pub use symbol::Symbol;
pub use value::{Attribute, MetricValue, Value, WrongType};
pub use write::*;
