//! The next few events of a location in a merge.
//!
//! Choosing the next location must wait for the time of the last one's next event. Scanning ahead
//! in batches takes parsing and clock correction out of that chain, and keeps what a merge
//! touches per event small enough for the cache.

use super::Record;
use super::stream::Stream;
use crate::wire::Framing;
use crate::{LocationId, RegionId, Result};

const CAPACITY: usize = 32;

#[derive(Clone, Copy, Default)]
struct Entry {
    time: u64,
    /// The region of an Enter or Leave, or where any other event lies in the stream's window.
    detail: u32,
    /// The type of an Enter or Leave, which is decoded already, or else 0.
    kind: u8,
}

#[derive(Default)]
pub(super) struct Queue {
    front: usize,
    len: usize,
    location: LocationId,
    entries: [Entry; CAPACITY],
    /// Where the scan stopped, and the time there. `None` if the last entry could not be
    /// skipped, so that reading it leaves the stream where the next scan starts.
    resume: Option<(usize, u64)>,
}

impl Queue {
    /// Drops the front entry, and returns the time of the next if there is one.
    #[inline(always)]
    pub(super) fn advance(&mut self) -> Option<u64> {
        self.front += 1;
        (self.front < self.len).then(|| self.front().time)
    }

    #[inline(always)]
    fn front(&self) -> Entry {
        self.entries[self.front % CAPACITY]
    }

    /// Scans on through `stream`, and returns the first time, or `None` at its end.
    #[inline(never)]
    pub(super) fn refill(&mut self, stream: &mut Stream, framing: Framing) -> Result<Option<u64>> {
        if let Some((position, time)) = self.resume {
            stream.move_to(position, time);
        }
        (self.front, self.len, self.resume, self.location) = (0, 0, None, stream.location);
        // Only this call may move the window or fail, so entries stay valid and errors in order.
        let Some(first_time) = stream.peek_time(framing)? else {
            return Ok(None);
        };
        let mut len = 0;
        self.resume = loop {
            let time = stream.decoding.time;
            if framing == Framing::Events
                && let Some((kind, region)) =
                    stream.with_shortcuts(|shortcuts| shortcuts.take_region())
            {
                self.entries[len] = Entry {
                    time,
                    detail: region.0,
                    kind,
                };
            } else {
                self.entries[len] = Entry {
                    time,
                    detail: stream.chunks.position as u32,
                    kind: 0,
                };
                if !stream.skip_in_window(framing) {
                    break None;
                }
            }
            if len + 1 == CAPACITY
                || stream
                    .with_shortcuts(|shortcuts| shortcuts.peek_time())
                    .is_none()
            {
                break Some((stream.chunks.position, stream.decoding.time));
            }
            len += 1;
        };
        self.len = len + 1;
        Ok(Some(first_time))
    }

    /// The front entry, if it is an Enter or Leave.
    #[inline(always)]
    pub(super) fn region_event(&self) -> Option<Record<'static>> {
        let Entry { time, detail, kind } = self.front();
        (kind != 0).then(|| Record::of_region(self.location, time, kind, RegionId(detail)))
    }

    /// Has `read` decode the front entry from `stream`.
    #[inline(always)]
    pub(super) fn read<'a, R>(
        &mut self,
        stream: &'a mut Stream,
        read: impl FnOnce(&'a mut Stream) -> Result<R>,
    ) -> Result<R> {
        stream.move_to(self.front().detail as usize, self.front().time);
        // What was scanned behind damage does not count.
        read(stream).inspect_err(|_| self.len = 0)
    }
}
