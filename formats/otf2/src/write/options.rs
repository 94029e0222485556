//! What must be chosen before an archive is begun.

use super::{ArchiveWriter, Collective, FlushCallbacks, MemoryCallbacks, Serial};
use crate::{DEFAULT_DEFINITION_CHUNK_SIZE, DEFAULT_EVENT_CHUNK_SIZE, Layout, Result};

/// Chunk sizes and callbacks for an [`ArchiveWriter`].
#[must_use]
pub struct WriterOptions {
    pub(super) event_chunk_size: u64,
    pub(super) definition_chunk_size: u64,
    pub(super) flush: Option<Box<dyn FlushCallbacks>>,
    pub(super) memory: Option<Box<dyn MemoryCallbacks>>,
    pub(super) collective: Box<dyn Collective>,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self {
            event_chunk_size: DEFAULT_EVENT_CHUNK_SIZE,
            definition_chunk_size: DEFAULT_DEFINITION_CHUNK_SIZE,
            flush: None,
            memory: None,
            collective: Box::new(Serial),
        }
    }
}

impl WriterOptions {
    /// The chunk size of event and snapshot files, within [`CHUNK_SIZES`](crate::CHUNK_SIZES).
    pub fn event_chunk_size(self, bytes: u64) -> Self {
        Self {
            event_chunk_size: bytes,
            ..self
        }
    }

    /// The chunk size of definition and marker files. The largest record must fit.
    pub fn definition_chunk_size(self, bytes: u64) -> Self {
        Self {
            definition_chunk_size: bytes,
            ..self
        }
    }

    /// Has `callbacks` called around each flush.
    pub fn flush_callbacks(self, callbacks: impl FlushCallbacks + 'static) -> Self {
        Self {
            flush: Some(Box::new(callbacks)),
            ..self
        }
    }

    /// Takes the memory of chunks from `callbacks`.
    pub fn memory_callbacks(self, callbacks: impl MemoryCallbacks + 'static) -> Self {
        Self {
            memory: Some(Box::new(callbacks)),
            ..self
        }
    }

    /// Writes the archive together with other processes. The primary's chunk sizes hold for all.
    pub fn collective(self, collective: impl Collective + 'static) -> Self {
        Self {
            collective: Box::new(collective),
            ..self
        }
    }

    /// Begins the archive, as [`ArchiveWriter::create`] does. This call is collective.
    pub fn create(self, layout: Layout) -> Result<ArchiveWriter> {
        ArchiveWriter::begin(layout, self)
    }
}
