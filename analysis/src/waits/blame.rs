//! Finds the call path in which a late thread lost its time.
//!
//! From the moment when the two threads were last in step, the late one spent exactly the length of
//! the wait more than the one that waited. The path in which it spent most more is the cause. That
//! need not be what it was doing during the wait.

use std::hint::select_unpredictable;
use std::ops::ControlFlow;

use foldhash::HashMap;

use super::history::History;
use super::notes::{Batch, Delay, IDLE, Meeting, Note, Stay, Stretch};
use super::{Kind, Thread};

/// How many stretches are kept for all threads together.
const MEMORY: usize = 1 << 22;

/// The search goes back this many stretches, or else this many times the length of the wait. The
/// short waits, of which there are many, are thus quick.
const LEAST_STRETCHES: usize = 32;
const REACH: u64 = 100;

const MOST_PAIRS: usize = 1 << 20;

pub(super) struct Blame {
    histories: Vec<History>,
    /// The time of all threads in each path.
    totals: Vec<u128>,
    /// By path plus one, so that [`IDLE`] comes first.
    slots: Vec<Slot>,
    touched: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// 0 between searches.
    excess: u64,
    /// Whether the path is a call of MPI that communicates.
    communicates: bool,
}

impl Blame {
    pub fn new(threads: usize) -> Self {
        Self {
            histories: (0..threads).map(|_| History::default()).collect(),
            totals: Vec::new(),
            slots: vec![Slot::default()],
            touched: Vec::new(),
        }
    }

    /// Adds a round's stretches of all processes, and forgets old ones.
    pub fn add(&mut self, batches: &[Batch]) {
        let kept = (MEMORY / self.histories.len().max(1)).clamp(128, 1 << 11);
        let mut histories = self.histories.iter_mut();
        for batch in batches {
            for (stretches, history) in batch.stretches.iter().zip(&mut histories) {
                let mut start = history.last().map_or(0, |last| last.end);
                for &Stretch { end, path } in stretches {
                    if path != IDLE {
                        if path as usize >= self.totals.len() {
                            self.totals.resize(path as usize + 1, 0);
                            self.slots.resize(path as usize + 2, Slot::default());
                        }
                        self.totals[path as usize] += u128::from(end - start);
                    }
                    start = end;
                }
                history.extend(stretches, kept);
            }
            for note in &batch.notes {
                if let Note::Call(stay, ..) = note
                    && let Some(slot) = self.slots.get_mut(stay.path as usize + 1)
                {
                    slot.communicates = true;
                }
            }
        }
    }

    pub fn into_totals(self) -> Vec<u128> {
        self.totals
    }

    /// The path that a thread was last in.
    pub fn last_path(&self, thread: u32) -> Option<u32> {
        let path = self.histories[thread as usize].last()?.path;
        (path != IDLE).then_some(path)
    }

    /// The path in which `cause` lost the time of `stay`, when they were last in step at `since`.
    pub fn cause(&mut self, stay: Stay, cause: u32, since: u64) -> Option<u32> {
        let (slots, touched) = (&mut self.slots[..], &mut self.touched);
        let horizon = stay.end.saturating_sub(stay.ticks().saturating_mul(REACH));
        let from = (since.max(self.histories[stay.thread as usize].start)).min(stay.start);
        let mut reached = stay.start;
        // Time in MPI is one pot: two ranks that lost the same time in different calls are even.
        let mut in_mpi = 0_u64;
        self.histories[cause as usize].back(from, stay.end, |path, start, ticks| {
            let slot = &mut slots[path.wrapping_add(1) as usize];
            slot.excess += ticks;
            in_mpi += ticks * u64::from(slot.communicates);
            reached = start;
            touched.push(path.wrapping_add(1));
            match touched.len() > LEAST_STRETCHES && start < horizon {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        let waiter = &mut self.histories[stay.thread as usize];
        waiter.back(from.max(reached), stay.start, |path, _, ticks| {
            let slot = &mut slots[path.wrapping_add(1) as usize];
            slot.excess = slot.excess.saturating_sub(ticks);
            in_mpi = in_mpi.saturating_sub(ticks * u64::from(slot.communicates));
            ControlFlow::Continue(())
        });
        let mut most = (0, 0);
        for number in touched.drain(..) {
            let slot = &mut slots[number as usize];
            let limit = select_unpredictable(slot.communicates, in_mpi, u64::MAX);
            let excess = std::mem::take(&mut slot.excess).min(limit);
            most = select_unpredictable(excess > most.0, (excess, number), most);
        }
        most.1.checked_sub(1)
    }
}

/// When threads were last in step.
pub(super) struct InStep {
    /// Each thread's rank, and the times with other ranks and with other threads of its own.
    threads: Vec<(u32, [u64; 2])>,
    /// When one of two threads last waited for the other's message or task.
    pairs: HashMap<u64, u64>,
}

impl InStep {
    pub fn new(threads: &[Thread]) -> Self {
        Self {
            threads: threads.iter().map(|it| (it.rank, [0; 2])).collect(),
            pairs: HashMap::default(),
        }
    }

    /// Notes that the two threads are in step, and returns when they last were. Delays should come
    /// in order of their ends.
    pub fn meet(&mut self, delay: &Delay) -> u64 {
        let (waiter, cause, end) = (delay.stay.thread, delay.cause, delay.stay.end);
        let both = [waiter as usize, cause as usize];
        let level = usize::from(self.threads[both[0]].0 == self.threads[both[1]].0);
        let [one, other] = both.map(|thread| self.threads[thread].1[level]);
        let pair = u64::from(waiter.min(cause)) << 32 | u64::from(waiter.max(cause));
        match delay.meeting {
            Meeting::Handover if matches!(delay.kind, Some(Kind::Barrier | Kind::Task)) => {
                self.join(pair, end);
                delay.stay.start
            }
            Meeting::Handover | Meeting::Unsure => delay.stay.start,
            Meeting::Group | Meeting::Tie => {
                for thread in both {
                    let in_step = &mut self.threads[thread].1[level];
                    *in_step = end.max(*in_step);
                }
                one.min(other)
                    .max(self.pairs.get(&pair).copied().unwrap_or(0))
            }
            Meeting::Pair => one.min(other).max(self.join(pair, end)),
        }
    }

    /// Notes that a pair is in step at `time`, and returns when it last was.
    #[inline]
    fn join(&mut self, pair: u64, time: u64) -> u64 {
        if self.pairs.len() >= MOST_PAIRS {
            self.pairs.clear();
        }
        self.pairs.insert(pair, time).unwrap_or(0)
    }
}
