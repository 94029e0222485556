//! Finds the call path in which a late thread lost its time.
//!
//! From the moment when the two threads were last in step, the late one spent exactly the length of
//! the wait more than the one that waited. The path in which it spent most more is the cause. That
//! need not be what it was doing during the wait.

use std::cell::Cell;
use std::collections::VecDeque;

use foldhash::HashMap;

use super::Thread;
use super::notes::{Batch, Delay, IDLE, Meeting, Note, Stretch};

/// How many stretches are kept for all threads together.
const MEMORY: usize = 1 << 22;

/// The search goes back this many stretches, or else this many times the length of the wait. The
/// short waits, of which there are many, are thus quick.
const LEAST_STRETCHES: usize = 32;
const REACH: u64 = 100;

const MOST_PAIRS: usize = 1 << 20;

/// The recent past of one thread.
#[derive(Clone, Default)]
struct History {
    /// The ends and paths of its stretches, the first of which begins at `start`.
    stretches: VecDeque<(u64, u32)>,
    start: u64,
    /// Where the last search ended. The next one is near.
    hint: Cell<usize>,
    /// When it was last in step with other ranks, and with other threads of its own.
    in_step: [u64; 2],
    rank: u32,
}

pub(super) struct Blame {
    histories: Vec<History>,
    /// When one of two threads last waited for the other's message.
    pairs: HashMap<(u32, u32), u64>,
    /// The time of all threads in each path.
    totals: Vec<u128>,
    /// By path plus one, so that [`IDLE`] comes first. All are 0 between searches.
    excess: Vec<u64>,
    touched: Vec<u32>,
    /// Also by path plus one: whether it is a call of MPI that communicates.
    communicates: Vec<bool>,
}

impl History {
    /// How many stretches end before `time`. A plain binary search would miss the cache at each step.
    fn ending_before(&self, time: u64) -> usize {
        let (len, is_before) = (self.stretches.len(), |index: usize| {
            self.stretches[index].0 < time
        });
        let (mut low, mut high, mut step) = (self.hint.get().min(len), self.hint.get().min(len), 4);
        while high < len && is_before(high) {
            (low, high, step) = (high + 1, (high + step).min(len), 2 * step);
        }
        while low > 0 && !is_before(low - 1) {
            (high, low, step) = (low - 1, low.saturating_sub(step), 2 * step);
        }
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if is_before(middle) {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        self.hint.set(low);
        low
    }

    /// The paths and times between `from` and `to`, latest first, each with its start.
    #[inline]
    fn back(&self, from: u64, to: u64) -> impl Iterator<Item = (u32, u64, u64)> {
        let count = self.ending_before(to) + 1;
        (0..count.min(self.stretches.len()))
            .rev()
            .map_while(move |index| {
                let (end, path) = self.stretches[index];
                let start = index
                    .checked_sub(1)
                    .map_or(self.start, |it| self.stretches[it].0)
                    .max(from);
                let ticks = end.min(to).checked_sub(start).filter(|&ticks| ticks > 0)?;
                Some((path.wrapping_add(1), start, ticks))
            })
    }
}

impl Blame {
    pub fn new(threads: &[Thread]) -> Self {
        let history = |thread: &Thread| History {
            rank: thread.rank,
            ..History::default()
        };
        Self {
            histories: threads.iter().map(history).collect(),
            pairs: HashMap::default(),
            totals: Vec::new(),
            excess: vec![0],
            touched: Vec::new(),
            communicates: vec![false],
        }
    }

    /// Adds a round's stretches of one process, and forgets old ones.
    pub fn add(&mut self, Batch { stretches, notes }: &Batch) {
        let kept = (MEMORY / self.histories.len().max(1)).clamp(128, 1 << 11) + stretches.len();
        for &Stretch { thread, path, end } in stretches {
            let history = &mut self.histories[thread as usize];
            if path != IDLE {
                if path as usize >= self.totals.len() {
                    self.totals.resize(path as usize + 1, 0);
                    self.excess.resize(path as usize + 2, 0);
                    self.communicates.resize(path as usize + 2, false);
                }
                let start = history.stretches.back().map_or(0, |&(end, _)| end);
                self.totals[path as usize] += u128::from(end - start);
            }
            if history.stretches.len() >= kept {
                history.start = history.stretches.pop_front().map_or(0, |(end, _)| end);
                history.hint.update(|hint| hint.saturating_sub(1));
            }
            history.stretches.push_back((end, path));
        }
        for note in notes {
            if let Note::Call(stay, _) = note
                && let Some(communicates) = self.communicates.get_mut(stay.path as usize + 1)
            {
                *communicates = true;
            }
        }
    }

    pub fn into_totals(self) -> Vec<u128> {
        self.totals
    }

    /// The path that a thread was last in.
    pub fn last_path(&self, thread: u32) -> Option<u32> {
        let &(_, path) = self.histories[thread as usize].stretches.back()?;
        (path != IDLE).then_some(path)
    }

    /// The cause's path. Delays should come in order of their ends.
    pub fn cause(&mut self, delay: &Delay) -> Option<u32> {
        let since = self.meet(delay).min(delay.stay.start);
        delay.kind?;
        let [waiter, cause] =
            [delay.stay.thread, delay.cause].map(|it| &self.histories[it as usize]);
        let horizon = delay
            .stay
            .end
            .saturating_sub(delay.stay.ticks().saturating_mul(REACH));
        let mut from = since.max(waiter.start.min(delay.stay.start));
        let mut reached = delay.stay.start;
        // Time in MPI is one pot: two ranks that lost the same time in different calls are even.
        let mut in_mpi = 0_u64;
        for (count, (slot, start, ticks)) in cause.back(from, delay.stay.end).enumerate() {
            if self.excess[slot as usize] == 0 {
                self.touched.push(slot);
            }
            self.excess[slot as usize] += ticks;
            in_mpi += ticks * u64::from(self.communicates[slot as usize]);
            reached = start;
            if count >= LEAST_STRETCHES && start < horizon {
                break;
            }
        }
        from = from.max(reached);
        for (slot, _, ticks) in waiter.back(from, delay.stay.start) {
            self.excess[slot as usize] = self.excess[slot as usize].saturating_sub(ticks);
            in_mpi = in_mpi.saturating_sub(ticks * u64::from(self.communicates[slot as usize]));
        }
        let mut most = (0, 0);
        for slot in self.touched.drain(..) {
            let mut excess = std::mem::take(&mut self.excess[slot as usize]);
            if self.communicates[slot as usize] {
                excess = excess.min(in_mpi);
            }
            if excess > most.0 {
                most = (excess, slot);
            }
        }
        most.1.checked_sub(1)
    }

    /// Notes that the two threads are in step, and returns when they last were.
    fn meet(&mut self, delay: &Delay) -> u64 {
        let (waiter, cause, end) = (delay.stay.thread, delay.cause, delay.stay.end);
        let both = [waiter as usize, cause as usize];
        let level = usize::from(self.histories[both[0]].rank == self.histories[both[1]].rank);
        let [one, other] = both.map(|thread| self.histories[thread].in_step[level]);
        let pair = (waiter.min(cause), waiter.max(cause));
        match delay.meeting {
            Meeting::Handover => delay.stay.start,
            Meeting::Group | Meeting::Tie => {
                for thread in both {
                    let in_step = &mut self.histories[thread].in_step[level];
                    *in_step = end.max(*in_step);
                }
                one.min(other)
                    .max(self.pairs.get(&pair).copied().unwrap_or(0))
            }
            Meeting::Pair => {
                if self.pairs.len() >= MOST_PAIRS {
                    self.pairs.clear();
                }
                let last = self.pairs.insert(pair, end);
                one.min(other).max(last.unwrap_or(0))
            }
        }
    }
}
