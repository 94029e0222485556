//! Reads the events or snapshots of one location.

use std::ops::ControlFlow;

use super::Record;
use super::stream::Stream;
use crate::wire::Framing;
use crate::{LocationId, Result, Snapshot};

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
        self.try_for_each(
            #[inline(always)]
            |record| {
                visit(record);
                ControlFlow::<()>::Continue(())
            },
        )
        .map(drop)
    }

    /// Like [`for_each`](Self::for_each), but stops after an event for which `visit` breaks.
    #[inline]
    pub fn try_for_each<B>(
        &mut self,
        mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        loop {
            if let Some(value) = self.0.visit_plain_events(&mut visit) {
                return Ok(ControlFlow::Break(value));
            }
            match self.0.next_record()?.map(&mut visit) {
                Some(ControlFlow::Continue(())) => {}
                Some(broken) => return Ok(broken),
                None => return Ok(ControlFlow::Continue(())),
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
        self.0.next_record()
    }

    /// Goes to the first snapshot at or after `time`, or to the end if there is none.
    pub fn seek_time(&mut self, time: u64) -> Result<()> {
        self.0.seek_time(Framing::Snapshots, time)
    }
}
