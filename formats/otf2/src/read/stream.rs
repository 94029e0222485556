//! A location's file of records with timestamps, with shortcuts for the most common bytes.

use super::chunks::Chunks;
use super::decoding::Timed;
use super::{Decoding, Record};
use crate::translation::Translation;
use crate::wire::{
    ATTRIBUTE_LIST, ENTER, Frame, Framing, Get, LEAVE, LOW_BYTES, TIMESTAMP, TIMESTAMP_LEN,
};
use crate::{ErrorKind, LocationId, RegionId, Result};

pub(super) struct Stream {
    pub(super) chunks: Chunks,
    pub(super) location: LocationId,
    /// How many events came before the next one.
    pub(super) events: u64,
    pub(super) decoding: Decoding,
}

impl Stream {
    pub(super) fn new(chunks: Chunks, location: LocationId, translation: Translation) -> Self {
        let mut decoding = Decoding::default();
        decoding.translation = translation;
        Self {
            chunks,
            location,
            events: 0,
            decoding,
        }
    }

    /// Goes to a position in the window, at which `time` holds.
    #[inline(always)]
    pub(super) fn move_to(&mut self, position: usize, time: u64) {
        (self.chunks.position, self.decoding.time) = (position, time);
    }

    /// The next 16 bytes, if the shortcuts may use them.
    #[inline(always)]
    fn ahead(&self) -> Option<u128> {
        let Chunks {
            window,
            position,
            big_endian,
            is_done,
            ..
        } = &self.chunks;
        let bytes = window
            .get(*position..position.wrapping_add(16))?
            .try_into()
            .ok()?;
        (!(*big_endian | *is_done)).then(|| u128::from_le_bytes(bytes))
    }

    /// Reads the timestamp that `bytes` may begin with, and returns the seven bytes after it.
    #[inline(always)]
    fn take_timestamp(&mut self, bytes: u128) -> u64 {
        if bytes as u8 != TIMESTAMP {
            return bytes as u64;
        }
        self.decoding.set_time((bytes >> 8) as u64);
        self.chunks.position += TIMESTAMP_LEN;
        (bytes >> 72) as u64
    }

    /// Reads the Enter or Leave that `bytes` may begin with.
    #[inline(always)]
    fn take_region_from(&mut self, bytes: u64) -> Option<(u8, RegionId)> {
        let (kind, count) = (bytes as u8, usize::from((bytes >> 8) as u8));
        if !matches!(kind, ENTER | LEAVE) || count > 4 {
            return None;
        }
        self.chunks.position += 2 + count;
        let region = RegionId((bytes >> 16 & LOW_BYTES[count]) as u32);
        Some((kind, region.translate(&self.decoding.translation)))
    }

    /// Reads the next record if it is an Enter or Leave, without counting it.
    #[inline(always)]
    pub(super) fn take_region(&mut self) -> Option<(u8, RegionId)> {
        self.take_region_from(self.ahead()? as u64)
    }

    /// Reads the next event if it is an Enter or Leave without attributes, as most are.
    #[inline(always)]
    pub(super) fn take_region_event(&mut self) -> Option<Record<'static>> {
        let bytes = self.take_timestamp(self.ahead()?);
        let (kind, region) = self.take_region_from(bytes)?;
        self.events += 1;
        Some(Record::of_region(
            self.location,
            self.decoding.time,
            kind,
            region,
        ))
    }

    /// Reads the next event's time if that is quick. Returns whether an event follows for sure.
    #[inline(always)]
    pub(super) fn peek_time_in_window(&mut self) -> bool {
        self.ahead()
            .is_some_and(|bytes| self.take_timestamp(bytes) as u8 >= ATTRIBUTE_LIST)
    }

    /// Passes over the next record if it is a whole event that lies in the window.
    #[inline(always)]
    pub(super) fn skip_in_window(&mut self, framing: Framing) -> bool {
        let Chunks {
            window,
            position,
            big_endian,
            ..
        } = &mut self.chunks;
        match Frame::find(window, *position, framing, *big_endian) {
            Ok(frame) if frame.kind > ATTRIBUTE_LIST => *position = frame.end,
            _ => return false,
        }
        true
    }

    /// The time of the next event, which stays unread.
    #[inline]
    pub(super) fn peek_time(&mut self, framing: Framing) -> Result<Option<u64>> {
        while let Some(frame) = self.chunks.peek(framing)? {
            if frame.kind != TIMESTAMP {
                return Ok(Some(self.decoding.time));
            }
            self.decoding.set_time(self.chunks.input(frame).raw_u64());
            self.chunks.position = frame.end;
        }
        Ok(None)
    }

    /// Reads up to the next event's own record.
    #[inline(always)]
    pub(super) fn next_frame(&mut self, framing: Framing) -> Result<Option<Frame>> {
        self.decoding.begin_event();
        let mut is_promised = false;
        while let Some(frame) = self.chunks.peek(framing)? {
            match self
                .decoding
                .take_prefix(frame.kind, self.chunks.input(frame))
            {
                Ok(true) => self.chunks.position = frame.end,
                Ok(false) => return Ok(Some(frame)),
                Err(what) => return Err(self.chunks.damaged(what)),
            }
            is_promised |= frame.kind != TIMESTAMP;
        }
        // A merge has seen the list's time and counts on its event.
        if is_promised {
            return Err(self.chunks.damaged("an attribute list has no event"));
        }
        Ok(None)
    }

    #[inline(always)]
    pub(super) fn next_event(&mut self) -> Result<Option<Record<'_>>> {
        match self.take_region_event() {
            Some(record) => Ok(Some(record)),
            None => self.next_record(),
        }
    }

    /// Reads the next event or snapshot record, of whatever kind.
    #[inline(never)]
    pub(super) fn next_record<'a, E: Timed<'a>>(&'a mut self) -> Result<Option<Record<'a, E>>> {
        let Some(frame) = self.next_frame(E::FRAMING)? else {
            return Ok(None);
        };
        let offset = self.chunks.offset();
        let Chunks {
            window,
            position,
            big_endian,
            is_done,
            file,
            ..
        } = &mut self.chunks;
        match self
            .decoding
            .record(self.location, frame.kind, frame.input(window, *big_endian))
        {
            Ok(record) => {
                *position = frame.end;
                self.events += 1;
                Ok(Some(record))
            }
            Err(what) => {
                *is_done = true;
                Err(file.error(ErrorKind::Damaged(what), offset))
            }
        }
    }
}
