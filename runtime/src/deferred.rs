//! Events of signal handlers that interrupted their own thread's recorder.

use crate::event::{Action, Event};
use partitur_spool::memory::{self, Zeroable};
use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

const CAPACITY: usize = 256;

/// Used by one thread alone; the atomics are there because a handler can run between any two
/// instructions.
pub(crate) struct Deferred {
    len: AtomicUsize,
    /// Queued regions whose end has not come yet; room is kept for it.
    open: AtomicUsize,
    /// Dropped regions whose end has not come yet.
    open_dropped: AtomicUsize,
    events: [Cell<(Event, u64)>; CAPACITY],
}

#[allow(unsafe_code)]
// SAFETY: it consists of numbers, and zero is an `Action`.
unsafe impl Zeroable for Deferred {}

impl Deferred {
    /// Made in place: it would not fit on the smallest stack that a thread can have.
    pub fn new() -> Option<&'static Self> {
        let queue: &Self = memory::zeroed(1)?.first()?;
        // Its page fault must come now, and not where a counter would charge it to a region.
        queue.len.store(0, Relaxed);
        Some(queue)
    }

    /// Queues an event, unless there is no room. A region is kept or dropped with its end.
    pub fn push(&self, event: Event, time: u64) -> bool {
        let decrement = |count: &AtomicUsize| {
            count
                .fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1))
                .is_ok()
        };
        let has_room = self.open_dropped.load(Relaxed) == 0
            && self.len.load(Relaxed) + self.open.load(Relaxed) + 2 <= CAPACITY;
        let keep = match event.action {
            Action::Enter | Action::Resume | Action::Call => {
                if has_room {
                    &self.open
                } else {
                    &self.open_dropped
                }
                .fetch_add(1, Relaxed);
                has_room
            }
            Action::Leave | Action::Return => {
                !decrement(&self.open_dropped) && (decrement(&self.open) || has_room)
            }
            _ => has_room,
        };
        keep && self
            .events
            .get(self.len.fetch_add(1, SeqCst))
            .map(|slot| slot.set((event, time)))
            .is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.len.load(SeqCst) == 0
    }

    /// Whether the next event is the last that is sure to find room.
    pub fn is_about_to_overflow(&self) -> bool {
        let taken = self.len.load(Relaxed) + self.open.load(Relaxed);
        taken + 4 > CAPACITY && taken + 2 <= CAPACITY
    }

    /// The ends of the queued regions will not come this way.
    pub fn forget_nesting(&self) {
        self.open.store(0, Relaxed);
        self.open_dropped.store(0, Relaxed);
    }

    /// Gives `apply` every queued event, also those that arrive meanwhile.
    pub fn drain(&self, mut apply: impl FnMut(Event, u64)) {
        let mut done = 0;
        while self.len.compare_exchange(done, 0, SeqCst, SeqCst).is_err() {
            if let Some((event, time)) = self.events.get(done).map(Cell::get) {
                apply(event, time);
            }
            done += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overflow_drops_whole_regions() {
        let queue = Deferred::new().unwrap();
        let push = |action| queue.push(Event::new(action, 3, 0), 0);
        let kept = (0..1000).filter(|_| push(Action::Enter)).count();
        assert_eq!((0..1000).filter(|_| push(Action::Leave)).count(), kept);

        let mut actions = Vec::new();
        queue.drain(|event, _| actions.push(event.action));
        assert_eq!(
            actions,
            [[Action::Enter; CAPACITY / 2], [Action::Leave; CAPACITY / 2]].concat()
        );
        assert!(push(Action::Enter), "draining makes room again");
    }
}
