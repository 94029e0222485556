//! A tree of losers, which finds the earliest of many streams without a branch to mispredict.

use std::hint::select_unpredictable;

/// A node is one word: the time since `base`, above the stream's index, so that equal times go
/// by index. A time too far ahead is stored as the largest, and gets its turn with a new base.
#[derive(Default)]
pub(super) struct Tournament {
    /// Node `n` has the children `2n` and `2n + 1`; stream `i` is the leaf `leaves + i`.
    losers: Vec<u64>,
    winner: u64,
    index_bits: u32,
    base: u64,
    /// The next time of each stream that is too far ahead.
    distant: Vec<Option<u64>>,
}

impl Tournament {
    /// From the first time of each stream.
    pub(super) fn new(mut times: Vec<Option<u64>>) -> Self {
        // One index is left over, to name no stream once all have ended.
        let index_bits = (times.len() + 1).next_power_of_two().ilog2().max(1);
        // A full tree has paths of one length, so the loop's end is predictable too.
        times.resize(times.len().next_power_of_two(), None);
        let mut tournament = Self {
            index_bits,
            distant: times,
            ..Self::default()
        };
        tournament.rebase();
        tournament
    }

    /// The stream with the earliest time, or an index past all streams when they have ended.
    #[inline(always)]
    pub(super) fn winner(&self) -> usize {
        (self.winner & !(u64::MAX << self.index_bits)) as usize
    }

    /// Gives the winner its next time, and finds the new winner.
    #[inline(always)]
    pub(super) fn replay(&mut self, time: Option<u64>) {
        let index = self.winner();
        let mut best = self.key(index, time);
        if best <= self.winner {
            return;
        }
        let mut node = (self.losers.len() + index) / 2;
        while node > 0 {
            let other = self.losers[node];
            let is_beaten = other < best;
            self.losers[node] = select_unpredictable(is_beaten, best, other);
            best = select_unpredictable(is_beaten, other, best);
            node /= 2;
        }
        self.winner = best;
        if best == u64::MAX {
            self.rebase();
        }
    }

    #[inline(always)]
    fn key(&mut self, index: usize, time: Option<u64>) -> u64 {
        match time.map(|time| time.saturating_sub(self.base)) {
            Some(since) if since < u64::MAX >> self.index_bits => {
                since << self.index_bits | index as u64
            }
            _ => {
                self.distant[index] = time;
                u64::MAX
            }
        }
    }

    /// Starts again from the streams that were too far ahead.
    #[cold]
    fn rebase(&mut self) {
        let leaves = self.distant.len();
        self.base = self.distant.iter().flatten().copied().min().unwrap_or(0);
        self.losers.resize(leaves, u64::MAX);
        let mut winners = vec![u64::MAX; 2 * leaves];
        for index in 0..leaves {
            let time = self.distant[index].take();
            winners[leaves + index] = self.key(index, time);
        }
        for node in (1..leaves).rev() {
            let (left, right) = (winners[2 * node], winners[2 * node + 1]);
            (winners[node], self.losers[node]) = (left.min(right), left.max(right));
        }
        self.winner = winners[1];
    }
}
