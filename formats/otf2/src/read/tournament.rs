//! A tree of losers, which finds the earliest of many streams without a branch to mispredict.

use std::hint::select_unpredictable;

/// A stream's next time above its index, so that equal times go by index.
type Key = u128;

/// Sorts after every live stream, even one at the latest possible time.
const ENDED: Key = Key::MAX;

pub(super) struct Tournament {
    /// Node `n` has the children `2n` and `2n + 1`; stream `i` is the leaf `len + i`.
    losers: Vec<Key>,
    winner: Key,
}

#[inline(always)]
fn key(index: usize, time: Option<u64>) -> Key {
    time.map_or(ENDED, |time| Key::from(time) << 64 | index as Key)
}

impl Tournament {
    /// From the first time of each stream.
    pub(super) fn new(times: &[Option<u64>]) -> Self {
        let mut losers = vec![ENDED; times.len()];
        let mut winners = losers.clone();
        winners.extend(
            times
                .iter()
                .enumerate()
                .map(|(index, time)| key(index, *time)),
        );
        for node in (1..times.len()).rev() {
            let (left, right) = (winners[2 * node], winners[2 * node + 1]);
            (winners[node], losers[node]) = (left.min(right), left.max(right));
        }
        Self {
            losers,
            winner: winners.get(1).copied().unwrap_or(ENDED),
        }
    }

    /// The stream with the earliest time, or `usize::MAX` when all have ended.
    #[inline(always)]
    pub(super) fn winner(&self) -> usize {
        self.winner as usize
    }

    /// Gives the winner its next time, and finds the new winner.
    #[inline(always)]
    pub(super) fn replay(&mut self, time: Option<u64>) {
        let index = self.winner();
        let mut best = key(index, time);
        if best == self.winner {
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
    }
}
