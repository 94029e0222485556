//! A location's file of records with timestamps.

use std::ops::ControlFlow;

use super::chunks::Chunks;
use super::decoding::Timed;
use super::shortcuts::Shortcuts;
use super::{Decoding, Record};
use crate::translation::Translation;
use crate::wire::{ATTRIBUTE_LIST, Frame, Framing, TIMESTAMP};
use crate::{ErrorKind, LocationId, Result};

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

    /// Lends `read` the shortcuts, if they apply, and goes on from where they end.
    #[inline(always)]
    pub(super) fn with_shortcuts<R>(
        &mut self,
        read: impl FnOnce(&mut Shortcuts<'_>) -> Option<R>,
    ) -> Option<R> {
        let chunks = &mut self.chunks;
        if chunks.big_endian | chunks.is_done {
            return None;
        }
        let mut shortcuts = Shortcuts {
            window: &chunks.window,
            position: chunks.position,
            location: self.location,
            events: &mut self.events,
            decoding: &mut self.decoding,
        };
        let result = read(&mut shortcuts);
        chunks.position = shortcuts.position;
        result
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

    /// Visits events for as long as the shortcuts can read them. Returns what `visit` broke with.
    #[inline(never)]
    pub(super) fn visit_plain_events<B>(
        &mut self,
        visit: &mut impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> Option<B> {
        self.with_shortcuts(
            #[inline(always)]
            |shortcuts| shortcuts.visit_plain_events(visit).break_value(),
        )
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
        match self.with_shortcuts(
            #[inline(always)]
            |shortcuts| shortcuts.take_region_event(),
        ) {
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
