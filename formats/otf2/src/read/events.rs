//! Reads the events or snapshots of one location.

use super::chunks::Chunks;
use super::{Decoding, Record};
use crate::translation::Translation;
use crate::wire::{
    ATTRIBUTE_LIST, ENTER, Frame, Framing, Get, LEAVE, LOW_BYTES, TIMESTAMP, TIMESTAMP_LEN,
};
use crate::{ErrorKind, Event, LocationId, RegionId, Result, Snapshot};

/// A file of records with timestamps.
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

    /// The next 16 bytes, if the shortcuts below may use them.
    #[inline(always)]
    fn ahead(&self) -> Option<[u8; 16]> {
        let Chunks {
            window,
            position,
            big_endian,
            is_done,
            ..
        } = &self.chunks;
        let bytes = window.get(*position..position.wrapping_add(16))?;
        if *big_endian | *is_done {
            None
        } else {
            bytes.try_into().ok()
        }
    }

    /// The time of the next event, which stays unread.
    #[inline(always)]
    pub(super) fn peek_time(&mut self, framing: Framing) -> Result<Option<u64>> {
        match self.ahead() {
            Some(
                [
                    TIMESTAMP,
                    a,
                    b,
                    c,
                    d,
                    e,
                    f,
                    g,
                    h,
                    ATTRIBUTE_LIST..=u8::MAX,
                    ..,
                ],
            ) => {
                self.chunks.position += TIMESTAMP_LEN;
                self.decoding
                    .set_time(u64::from_le_bytes([a, b, c, d, e, f, g, h]));
            }
            Some([ATTRIBUTE_LIST..=u8::MAX, ..]) => {}
            _ => return self.peek_time_slowly(framing),
        }
        Ok(Some(self.decoding.time))
    }

    #[cold]
    fn peek_time_slowly(&mut self, framing: Framing) -> Result<Option<u64>> {
        while let Some(frame) = self.chunks.peek(framing)? {
            if frame.kind != TIMESTAMP {
                return Ok(Some(self.decoding.time));
            }
            self.decoding.set_time(self.chunks.input(frame).raw_u64());
            self.chunks.position = frame.end;
        }
        Ok(None)
    }

    /// Reads the next event if it is an Enter or Leave without attributes, as most are.
    #[inline(always)]
    fn take_region_event(&mut self) -> Option<Record<'static>> {
        let bytes = u128::from_le_bytes(self.ahead()?);
        let mut word = bytes as u64;
        if word as u8 == TIMESTAMP {
            self.decoding.set_time((bytes >> 8) as u64);
            self.chunks.position += TIMESTAMP_LEN;
            word = (bytes >> 72) as u64;
        }
        let (kind, count) = (word as u8, usize::from((word >> 8) as u8));
        if !matches!(kind, ENTER | LEAVE) || count > 4 {
            return None;
        }
        self.chunks.position += 2 + count;
        self.events += 1;
        let region =
            RegionId((word >> 16 & LOW_BYTES[count]) as u32).translate(&self.decoding.translation);
        let event = if kind == ENTER {
            Event::Enter { region }
        } else {
            Event::Leave { region }
        };
        Some(Record {
            location: self.location,
            time: self.decoding.time,
            attributes: &[],
            event,
        })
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
            None => self.next_any_event(),
        }
    }

    #[inline(never)]
    fn next_any_event(&mut self) -> Result<Option<Record<'_>>> {
        self.next_with(Framing::Events, Decoding::event)
    }

    #[inline]
    pub(super) fn next_snapshot(&mut self) -> Result<Option<Record<'_, Snapshot<'_>>>> {
        self.next_with(Framing::Snapshots, Decoding::snapshot)
    }

    #[inline(always)]
    fn next_with<'a, R>(
        &'a mut self,
        framing: Framing,
        decode: impl FnOnce(
            &'a mut Decoding,
            LocationId,
            u8,
            crate::wire::Input<'a>,
        ) -> Result<R, &'static str>,
    ) -> Result<Option<R>> {
        let Some(frame) = self.next_frame(framing)? else {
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
        match decode(
            &mut self.decoding,
            self.location,
            frame.kind,
            frame.input(window, *big_endian),
        ) {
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

/// The events of one location, in the order in which they were recorded.
///
/// An event borrows its lists from the reader, so that reading allocates nothing. A damaged file
/// gives the events before the damage, then one error, then the end.
pub struct EventReader(pub(super) Stream);

impl EventReader {
    /// The location that is read.
    pub fn location(&self) -> LocationId {
        self.0.location
    }

    /// How many events come before the next one.
    pub fn position(&self) -> u64 {
        self.0.events
    }

    /// The offset in the event file at which reading goes on.
    pub fn offset(&self) -> u64 {
        self.0.chunks.offset()
    }

    /// The next event, or `None` at the end.
    #[allow(
        clippy::should_implement_trait,
        reason = "the item borrows from the reader"
    )]
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        self.0.next_event()
    }

    /// Calls `visit` with each remaining event. This is the quickest way to read.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(Record<'_>)) -> Result<()> {
        loop {
            while let Some(record) = self.0.take_region_event() {
                visit(record);
            }
            match self.0.next_any_event()? {
                Some(record) => visit(record),
                None => return Ok(()),
            }
        }
    }

    /// An ordinary iterator over what `convert` makes of each event.
    pub fn map<T>(
        mut self,
        mut convert: impl FnMut(Record<'_>) -> T,
    ) -> impl Iterator<Item = Result<T>> {
        std::iter::from_fn(move || {
            self.next()
                .map(|record| record.map(&mut convert))
                .transpose()
        })
    }

    /// Goes to the event that has `position` events before it, or to the end if there is none.
    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.0.seek(position)
    }

    /// Goes to the first event at or after `time`, or to the end if there is none.
    pub fn seek_time(&mut self, time: u64) -> Result<()> {
        self.0.seek_time(Framing::Events, time)
    }
}

/// The snapshots of one location. Their ids and times are global as stored.
pub struct SnapshotReader(pub(super) Stream);

impl SnapshotReader {
    /// The offset in the snapshot file at which reading goes on.
    pub fn offset(&self) -> u64 {
        self.0.chunks.offset()
    }

    /// The next record, or `None` at the end.
    #[allow(
        clippy::should_implement_trait,
        reason = "the item borrows from the reader"
    )]
    #[inline]
    pub fn next(&mut self) -> Result<Option<Record<'_, Snapshot<'_>>>> {
        self.0.next_snapshot()
    }

    /// Goes to the first snapshot at or after `time`, or to the end if there is none.
    pub fn seek_time(&mut self, time: u64) -> Result<()> {
        self.0.seek_time(Framing::Snapshots, time)
    }
}
