//! How a tool takes part in flushing and in finding memory.

use crate::{FileType, LocationId};

/// The file whose chunks are about to be written, or just were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flush {
    /// The kind of file.
    pub file: FileType,
    /// Its location; undefined for a file of the whole archive.
    pub location: LocationId,
    /// Whether the file is being closed.
    pub is_final: bool,
}

/// The answer of [`FlushCallbacks::pre_flush`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlushDecision {
    /// Write the chunks now.
    Flush,
    /// Keep them in memory. At the final flush, this discards them.
    Keep,
}

/// Called around each write to disk, on the thread that writes.
pub trait FlushCallbacks: Send + Sync {
    /// Decides whether full chunks are written now.
    fn pre_flush(&self, _flush: Flush) -> FlushDecision {
        FlushDecision::Flush
    }

    /// Runs after chunks were written.
    ///
    /// Return the current time to have an [`EventWriter`](crate::EventWriter) record a BufferFlush
    /// that ends then. Other files, and the final flush, have no use for it.
    fn post_flush(&self, _flush: Flush) -> Option<u64> {
        None
    }
}

/// Supplies the memory of chunks. A writer fills chunks until it gets no more, then flushes.
///
/// Without these callbacks a writer has one chunk, and flushes whenever that is full.
pub trait MemoryCallbacks: Send + Sync {
    /// A buffer with a capacity of `size` bytes, or `None` to ask for a flush.
    fn allocate(&self, file: FileType, location: LocationId, size: usize) -> Option<Vec<u8>>;

    /// Takes back a buffer that is no longer needed.
    fn release(&self, _file: FileType, _location: LocationId, _buffer: Vec<u8>) {}
}
