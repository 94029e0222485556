//! Reading an archive.

mod archive;
mod chunks;
mod decoding;
mod definitions;
mod events;
mod merge;
mod queue;
mod records;
mod seek;
mod shortcuts;
mod stream;
mod tournament;

pub use archive::Archive;
pub(crate) use decoding::Decoding;
pub use decoding::Record;
pub use definitions::Definitions;
pub use events::{EventReader, SnapshotReader};
pub use merge::{MergedEvents, MergedSnapshots};
pub use records::RecordReader;
