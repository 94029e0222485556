//! What the reader of a process passes on. Times are ticks, and threads are numbered over all ranks.

use partitur_otf2::{CommId, Event};

use super::Kind;
use super::calls::Class;

/// The path of a time in which a thread did not exist, or was an idle worker.
pub(super) const IDLE: u32 = u32::MAX;

/// A thread's time in a call that may wait.
#[derive(Clone, Copy)]
pub(super) struct Stay {
    pub thread: u32,
    pub path: u32,
    pub start: u64,
    pub end: u64,
}

/// A thread could not go on before the end of `stay`, when `cause` let it.
#[derive(Clone, Copy)]
pub(super) struct Delay {
    /// `None` where that shapes the critical path, but is no waiting to report: a thread's start,
    /// and MPI's.
    pub kind: Option<Kind>,
    pub stay: Stay,
    pub cause: u32,
    pub meeting: Meeting,
}

/// How two threads met, which tells how far back to look for the reason that one was late.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meeting {
    /// As two of a group, which is in step afterwards.
    Group,
    /// The same, but they arrived in the same tick, so neither leads to the other.
    Tie,
    /// Over a message.
    Pair,
    /// One had what the other needed. Only what it did meanwhile counts.
    Handover,
}

pub(super) enum Note {
    /// A call of MPI. Its events follow.
    Call(Stay, Class),
    Event(Event<'static>),
    /// The last idle time in a team's barrier, with a number that all its threads agree on.
    Barrier(Stay, CommId, u64),
    Delay(Delay),
    /// The trace ends in this call.
    Cut(Stay, Class),
}

/// A thread was in `path` from the end of its previous stretch until `end`.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub thread: u32,
    pub path: u32,
    pub end: u64,
}

/// What one process did in one round of reading.
#[derive(Default)]
pub(super) struct Batch {
    pub notes: Vec<Note>,
    pub stretches: Vec<Stretch>,
}

impl Batch {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.notes.len() + self.stretches.len()
    }
}

impl Stay {
    pub fn until(self, end: u64) -> Self {
        Self { end, ..self }
    }

    pub fn ticks(self) -> u64 {
        self.end.saturating_sub(self.start)
    }
}

/// A copy of an event of MPI that has a part in waiting.
#[inline(always)]
#[rustfmt::skip]
pub(super) fn of_mpi(event: &Event) -> Option<Event<'static>> {
    // Each is made anew, since other events borrow from their reader.
    macro_rules! copy {
        ($($name:ident { $($field:ident),* })*) => {
            match *event {
                $(Event::$name { $($field),* } => Some(Event::$name { $($field),* }),)*
                _ => None,
            }
        };
    }
    copy! {
        MpiSend { receiver, comm, tag, bytes }
        MpiIsend { receiver, comm, tag, bytes, request }
        MpiIsendComplete { request }
        MpiIrecvRequest { request }
        MpiRecv { sender, comm, tag, bytes }
        MpiIrecv { sender, comm, tag, bytes, request }
        MpiProbe { sender, comm, tag, message }
        MpiRequestCancelled { request }
        MpiCollectiveEnd { op, comm, root, sent, received }
        NonBlockingCollectiveRequest { request }
        NonBlockingCollectiveComplete { op, comm, root, sent, received, request }
        RmaCollectiveEnd { op, sync_level, win, root, sent, received }
    }
}
