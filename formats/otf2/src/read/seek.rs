//! Finds an event by number or time: a binary search over the chunks, then a scan of one.

use super::stream::Stream;
use crate::Result;
use crate::wire::{ChunkHeader, Framing, Input, TIMESTAMP, TIMESTAMP_LEN};

/// How a chunk begins.
#[derive(Clone, Copy)]
struct ChunkStart {
    events_before: u64,
    time: u64,
}

impl Stream {
    pub(super) fn seek(&mut self, position: u64) -> Result<()> {
        self.jump(|start| start.events_before <= position)?;
        while self.events < position && self.skip(Framing::Events)? {}
        Ok(())
    }

    pub(super) fn seek_time(&mut self, framing: Framing, time: u64) -> Result<()> {
        self.jump(|start| start.time < time)?;
        while self.peek_time(framing)?.is_some_and(|next| next < time) && self.skip(framing)? {}
        Ok(())
    }

    /// Passes over one event. Returns whether there was one.
    fn skip(&mut self, framing: Framing) -> Result<bool> {
        let Some(frame) = self.next_frame(framing)? else {
            return Ok(false);
        };
        self.chunks.position = frame.end;
        self.events += 1;
        Ok(true)
    }

    /// Goes to the last chunk whose start `is_early` enough. A chunk whose start cannot be
    /// trusted counts as late, so at worst the scan is longer.
    fn jump(&mut self, is_early: impl Fn(ChunkStart) -> bool) -> Result<()> {
        let file = &self.chunks.file;
        let (mut early, mut late) = (0, file.len.div_ceil(file.chunk_size));
        let mut events_before = 0;
        // Should the search fail, reading does not go on from the old position.
        self.chunks.is_done = true;
        while early + 1 < late {
            let middle = early.midpoint(late);
            match self.chunk_start(middle)? {
                Some(start) if is_early(start) => {
                    (early, events_before) = (middle, start.events_before)
                }
                _ => late = middle,
            }
        }
        self.chunks.jump_to_chunk(early);
        (self.events, self.decoding.time) = (events_before, 0);
        Ok(())
    }

    /// The start of a later chunk, if it has a timestamp and its numbers follow the chunk before.
    fn chunk_start(&mut self, index: u64) -> Result<Option<ChunkStart>> {
        let file = &mut self.chunks.file;
        let offset = index * file.chunk_size;
        let (mut before, mut bytes) =
            ([0; ChunkHeader::LEN], [0; ChunkHeader::LEN + TIMESTAMP_LEN]);
        if offset + bytes.len() as u64 > file.len {
            return Ok(None);
        }
        file.read_at(&mut before, offset - file.chunk_size)?;
        file.read_at(&mut bytes, offset)?;
        let (Some(before), Some(header)) =
            (ChunkHeader::decode(&before), ChunkHeader::decode(&bytes))
        else {
            return Ok(None);
        };
        let mut input = Input::new(&bytes, ChunkHeader::LEN, bytes.len(), header.big_endian);
        let is_sound = input.u8() == TIMESTAMP
            && (before.first_event..offset).contains(&before.last_event)
            && header.first_event == before.last_event + 1;
        Ok(is_sound.then(|| ChunkStart {
            events_before: before.last_event,
            time: self.decoding.translation.clock.correct(input.raw_u64()),
        }))
    }
}
