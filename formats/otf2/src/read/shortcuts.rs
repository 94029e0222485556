//! Quick ways to read the most common bytes: little-endian events without attributes.

use std::ops::ControlFlow;

use super::{Decoding, Record};
use crate::wire::{
    ATTRIBUTE_LIST, ENTER, ESCAPE, Frame, Framing, Get, LEAVE, LOW_BYTES, METRIC, TIMESTAMP,
    TIMESTAMP_LEN,
};
use crate::{LocationId, RegionId};

/// A stream's place in its window, copied so that it can stay in registers.
///
/// Nothing here fails. Damage, the window's end and rare forms are left unread, for the stream.
pub(super) struct Shortcuts<'a> {
    pub(super) window: &'a [u8],
    pub(super) position: usize,
    pub(super) location: LocationId,
    pub(super) events: &'a mut u64,
    pub(super) decoding: &'a mut Decoding,
}

impl Shortcuts<'_> {
    #[inline(always)]
    fn ahead(&self) -> Option<u128> {
        let bytes = self
            .window
            .get(self.position..self.position.wrapping_add(16))?;
        Some(u128::from_le_bytes(bytes.try_into().ok()?))
    }

    /// Reads a timestamp if one comes next, and returns at least seven of the bytes that follow.
    #[inline(always)]
    fn take_timestamp(&mut self) -> Option<u64> {
        let bytes = self.ahead()?;
        if bytes as u8 != TIMESTAMP {
            return Some(bytes as u64);
        }
        self.decoding.set_time((bytes >> 8) as u64);
        self.position += TIMESTAMP_LEN;
        Some((bytes >> 72) as u64)
    }

    /// Reads the next event's time, and returns it if an event follows for sure.
    #[inline(always)]
    pub(super) fn peek_time(&mut self) -> Option<u64> {
        (self.take_timestamp()? as u8 >= ATTRIBUTE_LIST).then_some(self.decoding.time)
    }

    /// Reads the next record if it is an Enter or Leave, without counting it.
    #[inline(always)]
    pub(super) fn take_region(&mut self) -> Option<(u8, RegionId)> {
        self.take_region_from(self.ahead()? as u64)
    }

    #[inline(always)]
    fn take_region_from(&mut self, bytes: u64) -> Option<(u8, RegionId)> {
        let (kind, count) = (bytes as u8, usize::from((bytes >> 8) as u8));
        if !matches!(kind, ENTER | LEAVE) || count > 4 {
            return None;
        }
        self.position += 2 + count;
        let region = RegionId((bytes >> 16 & LOW_BYTES[count]) as u32);
        Some((kind, region.translate(&self.decoding.translation)))
    }

    /// Reads the next event if it is an Enter or Leave, as most are.
    #[inline(always)]
    pub(super) fn take_region_event(&mut self) -> Option<Record<'static>> {
        let bytes = self.take_timestamp()?;
        self.take_region_event_from(bytes)
    }

    #[inline(always)]
    fn take_region_event_from(&mut self, bytes: u64) -> Option<Record<'static>> {
        let (kind, region) = self.take_region_from(bytes)?;
        *self.events += 1;
        Some(Record::of_region(
            self.location,
            self.decoding.time,
            kind,
            region,
        ))
    }

    /// Reads the next record, which begins with `kind` and `len`, if it is a short, sound event.
    #[inline(always)]
    fn take_event(&mut self, kind: u8, len: u8) -> Option<Record<'_>> {
        let frame = Frame::short(self.position, kind, len, Framing::Events);
        if kind <= ATTRIBUTE_LIST || len == ESCAPE || frame.end > self.window.len() {
            return None;
        }
        let input = frame.input(self.window, false);
        let record = self.decoding.record(self.location, kind, input).ok()?;
        self.position = frame.end;
        *self.events += 1;
        Some(Record {
            attributes: &[],
            ..record
        })
    }

    /// Visits events up to the first that has no shortcut.
    #[inline(always)]
    pub(super) fn visit_plain_events<B>(
        &mut self,
        visit: &mut impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        while let Some(bytes) = self.take_timestamp() {
            let (kind, len) = (bytes as u8, (bytes >> 8) as u8);
            // Each call of `visit` is compiled for the kinds that can reach it. A trace with
            // counters has as many Metric events as Enters and Leaves.
            if let Some(record) = self.take_region_event_from(bytes) {
                visit(record)?;
            } else if kind == METRIC
                && let Some(record) = self.take_event(METRIC, len)
            {
                visit(record)?;
            } else if let Some(record) = self.take_event(kind, len) {
                visit(record)?;
            } else {
                break;
            }
        }
        ControlFlow::Continue(())
    }
}
