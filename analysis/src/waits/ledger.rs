//! Adds up the delays.

use std::io;

use foldhash::HashMap;

use super::blame::{Blame, InStep};
use super::calls::Class;
use super::critical::Jumps;
use super::notes::{Delay, Meeting, Stay};
use super::{Kind, Thread};

/// With thousands of ranks, each may wait for every other. Beyond this many rows the shorter half
/// lose their causes.
const MOST_ROWS: usize = 1_800_000;

/// The recent past of this many threads fits the processor's cache.
const BLOCK: u32 = 64;

pub(super) const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Row {
    pub thread: u32,
    pub kind: Kind,
    pub cause_thread: u32,
    pub path: u32,
    pub cause_path: u32,
}

impl Row {
    fn new(kind: Kind, stay: Stay, cause_thread: u32, cause_path: Option<u32>) -> Self {
        Self {
            thread: stay.thread,
            kind,
            cause_thread,
            path: stay.path,
            cause_path: cause_path.unwrap_or(UNKNOWN),
        }
    }
}

pub(super) struct Ledger {
    pub blame: Blame,
    in_step: InStep,
    pub jumps: Jumps,
    /// Ticks and counts.
    pub rows: HashMap<Row, (u64, u64)>,
    most_rows: usize,
    /// The ticks whose cause was dropped for lack of room.
    pub folded: u64,
    /// The ticks in polling loops that may have waited, by the path of the poll and the late thread.
    pub unsure: HashMap<(u32, u32), u64>,
    /// The end of each thread's latest wait.
    waited: Vec<u64>,
}

impl Ledger {
    pub fn new(threads: &[Thread]) -> Self {
        Self {
            blame: Blame::new(threads.len()),
            in_step: InStep::new(threads),
            jumps: Jumps::new(),
            rows: HashMap::default(),
            most_rows: MOST_ROWS,
            folded: 0,
            unsure: HashMap::default(),
            waited: vec![0; threads.len()],
        }
    }

    /// Takes in the delays of a round, whose stretches [`Self::blame`] has already.
    pub fn add(&mut self, delays: &mut Vec<Delay>) -> io::Result<()> {
        delays.sort_by_key(|delay| delay.stay.end);
        let mut blocks = vec![Vec::new(); self.waited.len().div_ceil(BLOCK as usize)];
        for delay in delays.drain(..) {
            let Delay { stay, cause, .. } = delay;
            if delay.meeting == Meeting::Unsure {
                *self.unsure.entry((stay.path, cause)).or_default() += stay.ticks();
                continue;
            }
            if delay.meeting != Meeting::Tie {
                self.jumps.add(stay.end, stay.thread, cause)?;
            }
            let since = self.in_step.meet(&delay);
            if let Some(kind) = delay.kind {
                let waited = &mut self.waited[stay.thread as usize];
                *waited = stay.end.max(*waited);
                blocks[(stay.thread / BLOCK) as usize].push((kind, stay, cause, since));
            }
        }
        let mut found = Vec::new();
        for block in blocks {
            found.extend(block.into_iter().map(|(kind, stay, cause, since)| {
                let cause_path = self.blame.cause(stay, cause, since);
                (Row::new(kind, stay, cause, cause_path), stay.ticks())
            }));
            // In a loop of their own, the cache misses of many rows overlap.
            for (row, ticks) in found.drain(..) {
                self.count(row, ticks);
            }
        }
        Ok(())
    }

    /// Adds the calls in which the trace ends. Their events are missing, so they do not say whom
    /// they wait for. But if all ranks are stuck except one, it is that one; likewise for threads.
    pub fn add_cut(
        &mut self,
        cut: &[(Stay, Class)],
        threads: &[Thread],
        mpi_ranks: usize,
        lives: &[Option<(u64, u64)>],
    ) -> io::Result<()> {
        let mut is_stuck = vec![false; threads.len()];
        cut.iter()
            .for_each(|(stay, _)| is_stuck[stay.thread as usize] = true);
        let only = |candidates: &mut dyn Iterator<Item = usize>| {
            let mut free = candidates.filter(|&thread| !is_stuck[thread]);
            free.next().filter(|_| free.next().is_none())
        };
        let is_main =
            |&it: &usize| threads[it].number == 0 && (threads[it].rank as usize) < mpi_ranks;
        let free_rank = only(&mut (0..threads.len()).filter(is_main));
        for &(mut stay, class) in cut {
            let rank = threads[stay.thread as usize].rank;
            let own = threads.partition_point(|it| it.rank < rank)
                ..threads.partition_point(|it| it.rank <= rank);
            let cause = if class.is_mpi() {
                free_rank
            } else {
                only(&mut own.into_iter())
            };
            stay.start = stay.start.max(self.waited[stay.thread as usize]);
            if stay.ticks() == 0 {
                continue;
            }
            let last = cause
                .and_then(|cause| lives[cause])
                .map(|life| life.1.min(stay.end));
            let cause = cause.map(|cause| cause as u32);
            if let (Some(cause), Some(last)) = (cause, last.filter(|&last| last > stay.start)) {
                self.jumps.add(last, stay.thread, cause)?;
            }
            let cause_path = cause.and_then(|cause| self.blame.last_path(cause));
            let row = Row::new(Kind::Unfinished, stay, cause.unwrap_or(UNKNOWN), cause_path);
            self.count(row, stay.ticks());
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, row: Row, ticks: u64) {
        self.add_row(row, (ticks, 1));
        if self.rows.len() >= self.most_rows {
            self.fold();
        }
    }

    #[inline(always)]
    fn add_row(&mut self, row: Row, (ticks, count): (u64, u64)) {
        let sum = self.rows.entry(row).or_default();
        *sum = (sum.0.saturating_add(ticks), sum.1 + count);
    }

    #[cold]
    fn fold(&mut self) {
        let mut lengths: Vec<_> = self.rows.values().map(|&(ticks, _)| ticks).collect();
        let middle = *lengths.select_nth_unstable(self.rows.len() / 2).1;
        for (row, sum) in self.rows.drain().collect::<Vec<_>>() {
            if sum.0 <= middle && row.cause_thread != UNKNOWN {
                self.folded = self.folded.saturating_add(sum.0);
                self.add_row(
                    Row {
                        cause_thread: UNKNOWN,
                        cause_path: UNKNOWN,
                        ..row
                    },
                    sum,
                );
            } else {
                self.add_row(row, sum);
            }
        }
        self.most_rows = MOST_ROWS.max(self.rows.len() / 2 * 3);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_keeps_all_time_and_the_long_causes() {
        let mut ledger = Ledger {
            most_rows: 100,
            ..Ledger::new(&[])
        };
        for cause in 1..=100 {
            let stay = Stay {
                thread: 0,
                path: 1,
                start: 0,
                end: cause.into(),
            };
            ledger.count(
                Row::new(Kind::Collective, stay, cause, Some(2)),
                stay.ticks(),
            );
        }
        assert_eq!(ledger.rows.values().map(|sum| sum.0).sum::<u64>(), 5050);
        assert_eq!((ledger.rows.len(), ledger.folded), (50, 51 * 52 / 2));
        assert!(ledger.rows.keys().all(|row| row.cause_thread > 51));
    }
}
