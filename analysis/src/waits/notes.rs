//! What the reader of a process passes on. Times are ticks, and threads are numbered over all ranks.

use partitur_otf2::CommId;

use super::Kind;
use super::calls::Class;
use super::windows::Epoch;
use crate::messages::Operation;
use crate::replay::Process;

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
    /// Perhaps not at all: the waiter polled between pauses, which may have been work.
    Unsure,
    /// One had what the other needed. Only what it did meanwhile counts.
    Handover,
}

pub(super) enum Note {
    /// A call of MPI. It has this many of the batch's next operations.
    Call(Stay, Class, usize),
    /// The last idle time in a team's barrier, with a number that all its threads agree on.
    Barrier(Stay, CommId, u64),
    Delay(Delay),
    /// The trace ends in this call.
    Cut(Stay, Class),
}

/// A thread was in `path` from the end of its previous stretch until `end`.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Stretch {
    pub end: u64,
    pub path: u32,
}

/// What one process did in one round of reading.
pub(super) struct Batch {
    pub notes: Vec<Note>,
    pub operations: Vec<Operation>,
    pub epochs: Vec<Epoch>,
    /// By thread.
    pub stretches: Vec<Vec<Stretch>>,
    stretch_count: usize,
}

impl Batch {
    pub fn new(process: &Process) -> Self {
        Self {
            notes: Vec::new(),
            operations: Vec::new(),
            epochs: Vec::new(),
            stretches: vec![Vec::new(); process.locations.len()],
            stretch_count: 0,
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.notes.len() + self.operations.len() + self.stretch_count
    }

    /// Lets `add` append to the stretches of a thread.
    #[inline(always)]
    pub fn add_stretches(&mut self, index: usize, add: impl FnOnce(&mut Vec<Stretch>)) {
        let stretches = &mut self.stretches[index];
        let before = stretches.len();
        add(stretches);
        self.stretch_count += stretches.len() - before;
    }

    pub fn clear(&mut self) {
        self.notes.clear();
        self.operations.clear();
        self.epochs.clear();
        self.stretches.iter_mut().for_each(Vec::clear);
        self.stretch_count = 0;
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
