//! Writing an archive.

mod archive;
mod callbacks;
mod chunks;
mod collective;
mod events;
mod files;
mod options;
mod records;

pub use archive::ArchiveWriter;
pub use callbacks::{Flush, FlushCallbacks, FlushDecision, MemoryCallbacks};
pub use collective::{Collective, Serial};
pub use events::{EventWriter, SnapshotWriter};
pub(crate) use files::{create_empty, make_directories};
pub use options::WriterOptions;
pub use records::{
    LocalDefinitionWriter, MarkerWriter, ThumbnailWriter, definition_chunk_size_for,
};
