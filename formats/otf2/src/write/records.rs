//! Writes files of definitions, markers and thumbnails.

use std::sync::Arc;

use super::chunks::ChunkWriter;
use crate::anchor::check_chunk_size;
use crate::records::OwnedRecord;
use crate::wire::{ChunkHeader, Output};
use crate::{
    CHUNK_SIZES, Definition, FileType, Layout, LocalDefinition, LocationId, MarkerRecord, Result,
    ThumbnailHeader, ThumbnailRecord, ThumbnailSample,
};

impl ChunkWriter {
    pub(super) fn append(&mut self, record: &impl OwnedRecord) -> Result<()> {
        while let Err(needed) = self.try_append(0, |output| record.put(output)) {
            self.make_room(needed)?;
        }
        Ok(())
    }
}

/// The smallest chunk size, in steps of 256 KiB, that holds each of these definitions.
///
/// Only groups, mapping tables and strings can be large. The result may exceed [`CHUNK_SIZES`].
pub fn definition_chunk_size_for<'a>(
    global: impl IntoIterator<Item = &'a Definition>,
    local: impl IntoIterator<Item = &'a LocalDefinition>,
) -> u64 {
    fn len(record: &impl OwnedRecord) -> usize {
        let mut output = Output::new(&mut []);
        record.put(&mut output);
        output.finish().unwrap_or_else(|needed| needed)
    }
    let longest = global
        .into_iter()
        .map(len)
        .chain(local.into_iter().map(len))
        .max()
        .unwrap_or(0);
    ((ChunkHeader::LEN + longest + 1) as u64).next_multiple_of(*CHUNK_SIZES.start())
}

/// Writes the mapping tables, clock offsets and other definitions of one location.
pub struct LocalDefinitionWriter {
    chunks: ChunkWriter,
    last_offset_time: Option<u64>,
}

impl LocalDefinitionWriter {
    pub(super) fn new(chunks: ChunkWriter) -> Self {
        Self {
            chunks,
            last_offset_time: None,
        }
    }

    /// A writer for a process that has no [`ArchiveWriter`](crate::ArchiveWriter).
    ///
    /// The directory must exist, and `chunk_size` must be the anchor's definition chunk size.
    pub fn create(layout: &Layout, location: LocationId, chunk_size: u64) -> Result<Self> {
        let path = layout.local_definitions(location);
        Ok(Self::new(ChunkWriter::new(
            path,
            check_chunk_size(chunk_size)?,
            FileType::LOCAL_DEFS,
            location,
            Arc::default(),
        )))
    }

    /// Writes a definition. Clock offsets must come in strictly increasing order of time.
    pub fn write(&mut self, definition: impl Into<LocalDefinition>) -> Result<()> {
        self.write_record(&definition.into())
    }

    fn write_record(&mut self, definition: &LocalDefinition) -> Result<()> {
        match definition {
            LocalDefinition::ClockOffset(offset) => {
                if self
                    .last_offset_time
                    .is_some_and(|last| offset.time <= last)
                {
                    return Err(self
                        .chunks
                        .invalid("a clock offset is not later than the one before it"));
                }
                self.last_offset_time = Some(offset.time);
            }
            // libotf2 cannot read an empty table, and it would change nothing.
            LocalDefinition::MappingTable(table) if table.map.pairs().next().is_none() => {
                return Ok(());
            }
            _ => {}
        }
        self.chunks.append(definition)
    }

    /// Completes the file.
    pub fn close(mut self) -> Result<()> {
        self.chunks.close().map(drop)
    }
}

/// Writes the markers of an archive, each after its definition.
pub struct MarkerWriter(pub(super) ChunkWriter);

impl MarkerWriter {
    /// Writes a marker or a marker definition.
    pub fn write(&mut self, record: impl Into<MarkerRecord>) -> Result<()> {
        self.0.append(&record.into())
    }

    /// Completes the file.
    pub fn close(mut self) -> Result<()> {
        self.0.close().map(drop)
    }
}

/// Writes the samples that a thumbnail's header announces.
pub struct ThumbnailWriter {
    chunks: ChunkWriter,
    columns: usize,
    samples_left: u32,
}

impl ThumbnailWriter {
    pub(super) fn new(mut chunks: ChunkWriter, header: ThumbnailHeader) -> Result<Self> {
        let (columns, samples_left) = (header.definitions.len(), header.samples);
        chunks.append(&ThumbnailRecord::from(header))?;
        Ok(Self {
            chunks,
            columns,
            samples_left,
        })
    }

    /// Writes the next sample.
    pub fn write(&mut self, sample: ThumbnailSample) -> Result<()> {
        if self.samples_left == 0 || sample.values.len() != self.columns {
            return Err(self
                .chunks
                .invalid("the thumbnail's header announces no such sample"));
        }
        self.chunks.append(&ThumbnailRecord::from(sample))?;
        self.samples_left -= 1;
        Ok(())
    }

    /// Completes the file. Fails if samples are missing.
    pub fn close(mut self) -> Result<()> {
        self.chunks.close()?;
        match self.samples_left {
            0 => Ok(()),
            missing => Err(self
                .chunks
                .invalid(format!("the thumbnail lacks {missing} samples"))),
        }
    }
}
