//! The recent past of one thread.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::notes::Stretch;

#[derive(Default)]
pub(super) struct History {
    stretches: VecDeque<Stretch>,
    /// When the first of them begins.
    pub start: u64,
    /// Where the last search ended. The next one is near.
    hint: usize,
}

impl History {
    pub fn last(&self) -> Option<Stretch> {
        self.stretches.back().copied()
    }

    /// Adds the `new` stretches, and forgets old ones to make room if there are more than `kept`.
    pub fn extend(&mut self, new: &[Stretch], kept: usize) {
        let forgotten = self.stretches.len().saturating_sub(kept).min(new.len());
        if let Some(last) = self.stretches.drain(..forgotten).next_back() {
            self.start = last.end;
        }
        self.hint = self.hint.saturating_sub(forgotten);
        // A ring comes to use all its room, so it must not double.
        if self.stretches.len() + new.len() > self.stretches.capacity() {
            let room = (kept + new.len()).max(self.stretches.len() + new.len());
            (self.stretches).reserve_exact(room + room / 4 - self.stretches.len());
        }
        self.stretches.extend(new);
    }

    /// How many stretches end before `time`. A plain binary search would miss the cache at each step.
    fn ending_before(&mut self, time: u64) -> usize {
        let len = self.stretches.len();
        let is_before = |index: usize| self.stretches[index].end < time;
        let (mut low, mut high, mut step) = (self.hint.min(len), self.hint.min(len), 4);
        while high < len && is_before(high) {
            (low, high, step) = (high + 1, (high + step).min(len), 2 * step);
        }
        while low > 0 && !is_before(low - 1) {
            (high, low, step) = (low - 1, low.saturating_sub(step), 2 * step);
        }
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = std::hint::select_unpredictable(
                is_before(middle),
                (middle + 1, high),
                (low, middle),
            );
        }
        self.hint = low;
        low
    }

    /// Shows `visit` the path, start and ticks of the stretches between `from` and `to`, latest
    /// first, until it breaks.
    #[inline(always)]
    pub fn back(
        &mut self,
        from: u64,
        to: u64,
        mut visit: impl FnMut(u32, u64, u64) -> ControlFlow<()>,
    ) {
        if from >= to {
            return;
        }
        let count = (self.ending_before(to) + 1).min(self.stretches.len());
        let mut stretches = self.stretches.range(..count).rev();
        let Some(&Stretch { end, mut path }) = stretches.next() else {
            return;
        };
        let mut end = end.min(to);
        let mut step = |before: Stretch| {
            let start = before.end.max(from);
            if start >= end {
                return ControlFlow::Break(());
            }
            visit(path, start, end - start)?;
            (path, end) = (before.path, start);
            ControlFlow::Continue(())
        };
        if stretches.try_for_each(|&before| step(before)).is_continue() {
            let end = self.start;
            _ = step(Stretch { end, path: 0 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_new_stretches_and_those_that_are_kept_remain() {
        let mut history = History::default();
        for round in 0..100 {
            let stretch = |path| Stretch {
                end: 10 * u64::from(path + 1),
                path,
            };
            history.extend(&[2 * round, 2 * round + 1].map(stretch), 2);
        }
        let mut seen = Vec::new();
        history.back(0, 1995, |path, start, ticks| {
            seen.push((path, start, ticks));
            ControlFlow::Continue(())
        });
        assert_eq!(
            seen,
            [
                (199, 1990, 5),
                (198, 1980, 10),
                (197, 1970, 10),
                (196, 1960, 10)
            ]
        );
    }
}
