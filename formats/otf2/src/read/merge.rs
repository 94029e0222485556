//! Reads several locations in the order of time.

use super::Record;
use super::events::Stream;
use super::tournament::Tournament;
use crate::wire::Framing;
use crate::{Error, Result, Snapshot};

/// Streams, and which of them is next.
struct Merge {
    streams: Vec<Stream>,
    order: Tournament,
    /// Whether the winner has been read since the order was last updated.
    is_stale: bool,
    /// From opening or seeking, the last one first.
    errors: Vec<Error>,
}

impl Merge {
    fn new(streams: impl Iterator<Item = Result<Stream>>, framing: Framing) -> Self {
        let mut merge = Self {
            streams: Vec::new(),
            order: Tournament::new(&[]),
            is_stale: false,
            errors: Vec::new(),
        };
        for stream in streams {
            match stream {
                Ok(stream) => merge.streams.push(stream),
                Err(error) => merge.errors.push(error),
            }
        }
        merge.errors.reverse();
        merge.restart(framing, |_| Ok(()));
        merge
    }

    /// Positions every stream and orders them anew.
    fn restart(&mut self, framing: Framing, position: impl Fn(&mut Stream) -> Result<()>) {
        self.errors.reverse();
        let first_time = |stream: &mut Stream| {
            position(stream)
                .and_then(|()| stream.peek_time(framing))
                .unwrap_or_else(|error| {
                    self.errors.push(error);
                    None
                })
        };
        let times: Vec<_> = self.streams.iter_mut().map(first_time).collect();
        self.errors.reverse();
        (self.order, self.is_stale) = (Tournament::new(&times), false);
    }

    /// The stream that holds the next record. The caller reads that one record.
    #[inline(always)]
    fn next_stream(&mut self, framing: Framing) -> Result<Option<&mut Stream>> {
        if !self.is_stale {
            if let Some(error) = self.errors.pop() {
                return Err(error);
            }
            self.is_stale = true;
        } else if let Some(stream) = self.streams.get_mut(self.order.winner()) {
            // After an error the stream is at its end, and the next call moves on.
            let time = stream.peek_time(framing)?;
            self.order.replay(time);
        }
        Ok(self.streams.get_mut(self.order.winner()))
    }

    fn seek_time(&mut self, framing: Framing, time: u64) {
        self.restart(framing, |stream| stream.seek_time(framing, time));
    }
}

/// The events of several locations by time, and at equal times by location.
///
/// A damaged location gives its events up to the damage and then one error. Reading on after the
/// error gives the events of the others.
pub struct MergedEvents(Merge);

impl MergedEvents {
    pub(super) fn new(streams: impl Iterator<Item = Result<Stream>>) -> Self {
        Self(Merge::new(streams, Framing::Events))
    }

    /// The next event, or `None` when every location has ended.
    #[allow(
        clippy::should_implement_trait,
        reason = "the item borrows from the reader"
    )]
    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        match self.0.next_stream(Framing::Events)? {
            Some(stream) => stream.next_event(),
            None => Ok(None),
        }
    }

    /// Calls `visit` with each remaining event, up to the first error.
    #[inline]
    pub fn for_each(&mut self, mut visit: impl FnMut(Record<'_>)) -> Result<()> {
        while let Some(record) = self.next()? {
            visit(record);
        }
        Ok(())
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

    /// Goes to the first event at or after `time`. Any damage met shows in the next reads.
    pub fn seek_time(&mut self, time: u64) {
        self.0.seek_time(Framing::Events, time);
    }
}

/// The snapshots of several locations, in the order and with the errors of [`MergedEvents`].
pub struct MergedSnapshots(Merge);

impl MergedSnapshots {
    pub(super) fn new(streams: impl Iterator<Item = Result<Stream>>) -> Self {
        Self(Merge::new(streams, Framing::Snapshots))
    }

    /// The next record, or `None` when every location has ended.
    #[allow(
        clippy::should_implement_trait,
        reason = "the item borrows from the reader"
    )]
    #[inline]
    pub fn next(&mut self) -> Result<Option<Record<'_, Snapshot<'_>>>> {
        match self.0.next_stream(Framing::Snapshots)? {
            Some(stream) => stream.next_snapshot(),
            None => Ok(None),
        }
    }

    /// Goes to the first snapshot at or after `time`. Any damage met shows in the next reads.
    pub fn seek_time(&mut self, time: u64) {
        self.0.seek_time(Framing::Snapshots, time);
    }
}
