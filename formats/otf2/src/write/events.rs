//! Writes the events or snapshots of one location.

use super::chunks::ChunkWriter;
use crate::block::{self, Position, put_attributes, put_timestamp};
use crate::wire::{Output, TIMESTAMP_LEN};
use crate::{Attribute, Event, LocationId, RegionId, Result, Snapshot};

/// A file of records with timestamps.
struct Stream {
    chunks: ChunkWriter,
    time: u64,
}

impl Stream {
    /// Appends a record if the buffer has room, or returns how much it may need.
    #[inline(always)]
    fn try_append(
        &mut self,
        time: u64,
        attributes: &[Attribute],
        record: impl FnOnce(&mut Output<'_>),
    ) -> Result<(), usize> {
        let needs_timestamp = time != self.time || self.chunks.block.len == 0;
        let appended = self.chunks.try_append(
            1,
            #[inline(always)]
            |output| {
                if needs_timestamp {
                    put_timestamp(output, time);
                }
                put_attributes(output, attributes);
                record(output);
            },
        );
        appended.map_err(|needed| {
            if needs_timestamp {
                needed
            } else {
                needed + TIMESTAMP_LEN
            }
        })?;
        self.time = time;
        Ok(())
    }

    #[inline(always)]
    fn check(&self, time: u64, attributes: &[Attribute]) -> Result<()> {
        if time < self.time || attributes.len() > 1 {
            self.check_closely(time, attributes)
        } else {
            Ok(())
        }
    }

    /// libotf2 refuses to write the one and to read the other.
    #[inline(never)]
    fn check_closely(&self, time: u64, attributes: &[Attribute]) -> Result<()> {
        if time < self.time {
            return Err(self
                .chunks
                .invalid(format!("time goes back from {} to {time}", self.time)));
        }
        for (index, attribute) in attributes.iter().enumerate() {
            if attributes[..index]
                .iter()
                .any(|earlier| earlier.id == attribute.id)
            {
                return Err(self
                    .chunks
                    .invalid(format!("attribute {} is in the list twice", attribute.id)));
            }
        }
        Ok(())
    }
}

/// Writes the events of one location. Times must not decrease.
///
/// A failed write leaves the writer as it was. Dropping it completes the file as well, but only
/// [`close`](Self::close) tells why that failed.
pub struct EventWriter {
    stream: Stream,
    /// The id, position and time of each, oldest first.
    rewind_points: Vec<(u32, Position, u64)>,
}

impl EventWriter {
    pub(super) fn new(chunks: ChunkWriter) -> Self {
        Self {
            stream: Stream { chunks, time: 0 },
            rewind_points: Vec::new(),
        }
    }

    /// The location that is written.
    pub fn location(&self) -> LocationId {
        self.stream.chunks.location
    }

    /// How many events were written.
    pub fn events(&self) -> u64 {
        self.stream.chunks.position().events
    }

    /// Writes an Enter.
    #[inline(always)]
    pub fn enter(&mut self, time: u64, region: RegionId) -> Result<()> {
        if self.try_words(time, block::enter(time, region.0)) {
            return Ok(());
        }
        self.write_any(time, &[], &Event::Enter { region })
    }

    /// Writes a Leave.
    #[inline(always)]
    pub fn leave(&mut self, time: u64, region: RegionId) -> Result<()> {
        if self.try_words(time, block::leave(time, region.0)) {
            return Ok(());
        }
        self.write_any(time, &[], &Event::Leave { region })
    }

    /// Writes an event.
    #[inline(always)]
    pub fn write(&mut self, time: u64, event: Event<'_>) -> Result<()> {
        self.write_with(time, &[], event)
    }

    /// Writes an event with an attribute list.
    #[inline(always)]
    pub fn write_with(
        &mut self,
        time: u64,
        attributes: &[Attribute],
        event: Event<'_>,
    ) -> Result<()> {
        match (attributes, event) {
            ([], Event::Enter { region }) => self.enter(time, region),
            ([], Event::Leave { region }) => self.leave(time, region),
            _ => self.write_any(time, attributes, &event),
        }
    }

    /// The shortcut for an Enter or Leave, given with its timestamp.
    #[inline(always)]
    fn try_words(&mut self, time: u64, (words, len): ([u64; 2], usize)) -> bool {
        let block = &mut self.stream.chunks.block;
        let start = block.len;
        let Some(target) = block.buffer.get_mut(start..start.wrapping_add(16)) else {
            return false;
        };
        if time > self.stream.time {
            target[..8].copy_from_slice(&words[0].to_ne_bytes());
            target[8..].copy_from_slice(&words[1].to_ne_bytes());
            (block.len, self.stream.time) = (start + len, time);
        } else if time == self.stream.time && start > 0 {
            target[..8].copy_from_slice(&(u64::from_le(words[1]) >> 8).to_le_bytes());
            block.len = start + len - TIMESTAMP_LEN;
        } else {
            return false;
        }
        block.events += 1;
        true
    }

    #[inline(never)]
    fn write_any(&mut self, time: u64, attributes: &[Attribute], event: &Event<'_>) -> Result<()> {
        self.stream.check(time, attributes)?;
        match self.stream.try_append(
            time,
            attributes,
            #[inline(always)]
            |output| event.put(output),
        ) {
            Ok(()) => Ok(()),
            Err(needed) => self.write_after_making_room(needed, time, attributes, event),
        }
    }

    #[cold]
    fn write_after_making_room(
        &mut self,
        needed: usize,
        time: u64,
        attributes: &[Attribute],
        event: &Event<'_>,
    ) -> Result<()> {
        // Room for a BufferFlush too, or an event that fills a chunk would flush for ever.
        const BUFFER_FLUSH_LEN: usize = 10;
        if let Some(stop_time) = self.stream.chunks.make_room(needed + BUFFER_FLUSH_LEN)? {
            self.write_any(time, &[], &Event::BufferFlush { stop_time })?;
        }
        self.write_any(time, attributes, event)
    }

    /// Remembers the present position under `id`, in place of any earlier one.
    pub fn store_rewind_point(&mut self, id: u32) {
        self.clear_rewind_point(id);
        self.rewind_points
            .push((id, self.stream.chunks.position(), self.stream.time));
    }

    /// Takes back the events since the point `id`, even flushed ones, and forgets later points.
    pub fn rewind(&mut self, id: u32) -> Result<()> {
        let Some(index) = self.rewind_points.iter().position(|point| point.0 == id) else {
            return Err(self
                .stream
                .chunks
                .invalid(format!("there is no rewind point {id}")));
        };
        let (_, position, time) = self.rewind_points[index];
        self.rewind_points.truncate(index + 1);
        self.stream.chunks.rewind(position);
        self.stream.time = time;
        Ok(())
    }

    /// Forgets the point `id`.
    pub fn clear_rewind_point(&mut self, id: u32) {
        self.rewind_points.retain(|point| point.0 != id);
    }

    /// Completes the file. Returns the number of events, for the location's definition.
    pub fn close(mut self) -> Result<u64> {
        self.stream.chunks.close()
    }
}

/// Writes the snapshots of one location. Times must not decrease.
pub struct SnapshotWriter(Stream);

impl SnapshotWriter {
    pub(super) fn new(chunks: ChunkWriter) -> Self {
        Self(Stream { chunks, time: 0 })
    }

    /// Writes a record of the snapshot that is taken at `time`.
    #[inline]
    pub fn write(
        &mut self,
        time: u64,
        attributes: &[Attribute],
        record: Snapshot<'_>,
    ) -> Result<()> {
        self.0.check(time, attributes)?;
        while let Err(needed) = self
            .0
            .try_append(time, attributes, |output| record.put(output))
        {
            self.0.chunks.make_room(needed)?;
        }
        Ok(())
    }

    /// Completes the file.
    pub fn close(mut self) -> Result<()> {
        self.0.chunks.close().map(drop)
    }
}
