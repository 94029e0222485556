//! Writing an archive.

mod archive;
mod callbacks;
mod chunks;
mod collective;
mod events;
mod options;
mod records;

pub use archive::ArchiveWriter;
pub(crate) use archive::{create_empty, make_directories};
pub use callbacks::{Flush, FlushCallbacks, FlushDecision, MemoryCallbacks};
pub use collective::{Collective, Serial};
pub use events::{EventWriter, SnapshotWriter};
pub use options::WriterOptions;
pub use records::{
    LocalDefinitionWriter, MarkerWriter, ThumbnailWriter, definition_chunk_size_for,
};
