//! Reads several locations in the order of time.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::Record;
use super::queue::Queue;
use super::stream::Stream;
use super::tournament::Tournament;
use crate::wire::Framing;
use crate::{Error, Result, Snapshot};

/// Streams, and which of them is next.
#[derive(Default)]
struct Merge {
    streams: Vec<Stream>,
    /// One for each stream, but none for a lone stream, which needs no merging.
    queues: Vec<Queue>,
    order: Tournament,
    /// Whether the winner's front entry has been read.
    is_stale: bool,
    /// From opening or seeking.
    errors: VecDeque<Error>,
}

/// Where the next record is.
enum Next<'a> {
    Queued(&'a mut Queue, &'a mut Stream),
    Alone(&'a mut Stream),
    End,
}

impl Merge {
    fn new(streams: impl Iterator<Item = Result<Stream>>, framing: Framing) -> Self {
        let mut merge = Self::default();
        for stream in streams {
            match stream {
                Ok(stream) => merge.streams.push(stream),
                Err(error) => merge.errors.push_back(error),
            }
        }
        merge.restart(framing);
        merge
    }

    fn seek_time(&mut self, framing: Framing, time: u64) {
        for stream in &mut self.streams {
            self.errors.extend(stream.seek_time(framing, time).err());
        }
        self.restart(framing);
    }

    /// Orders the streams from where they stand.
    fn restart(&mut self, framing: Framing) {
        self.queues.clear();
        if self.streams.len() > 1 {
            self.queues.resize_with(self.streams.len(), Queue::default);
        }
        let first_time = |(queue, stream): (&mut Queue, _)| {
            queue.refill(stream, framing).unwrap_or_else(|error| {
                self.errors.push_back(error);
                None
            })
        };
        let times = self
            .queues
            .iter_mut()
            .zip(&mut self.streams)
            .map(first_time)
            .collect();
        (self.order, self.is_stale) = (Tournament::new(times), false);
    }

    /// Moves on from the record that was last read. The caller reads the one that comes next.
    #[inline(always)]
    fn next(&mut self, framing: Framing) -> Result<Next<'_>> {
        if !self.is_stale {
            if let Some(error) = self.errors.pop_front() {
                return Err(error);
            }
            self.is_stale = true;
        } else if let Some(queue) = self.queues.get_mut(self.order.winner()) {
            let time = match queue.advance() {
                // After an error the stream is at its end, and the next call moves on.
                None => queue.refill(&mut self.streams[self.order.winner()], framing)?,
                time => time,
            };
            self.order.replay(time);
        }
        let winner = self.order.winner();
        Ok(match (self.queues.get_mut(winner), &mut self.streams[..]) {
            (Some(queue), streams) => Next::Queued(queue, &mut streams[winner]),
            (None, [only]) => Next::Alone(only),
            (None, _) => Next::End,
        })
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
        match self.0.next(Framing::Events)? {
            Next::Queued(queue, stream) => match queue.region_event() {
                Some(record) => Ok(Some(record)),
                None => queue.read(stream, Stream::next_record),
            },
            Next::Alone(stream) => stream.next_event(),
            Next::End => Ok(None),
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

    /// Like [`for_each`](Self::for_each), but stops after an event for which `visit` breaks. With
    /// a single location it is as quick as that location's own reader.
    #[inline]
    pub fn try_for_each<B>(
        &mut self,
        mut visit: impl FnMut(Record<'_>) -> ControlFlow<B>,
    ) -> Result<ControlFlow<B>> {
        loop {
            if let [only] = &mut self.0.streams[..]
                && self.0.errors.is_empty()
                && let Some(value) = only.visit_plain_events(&mut visit)
            {
                return Ok(ControlFlow::Break(value));
            }
            match self.next()?.map(&mut visit) {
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
        match self.0.next(Framing::Snapshots)? {
            Next::Queued(queue, stream) => queue.read(stream, Stream::next_record),
            Next::Alone(stream) => stream.next_record(),
            Next::End => Ok(None),
        }
    }

    /// Goes to the first snapshot at or after `time`. Any damage met shows in the next reads.
    pub fn seek_time(&mut self, time: u64) {
        self.0.seek_time(Framing::Snapshots, time);
    }
}
