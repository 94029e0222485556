//! Reads all processes in rounds, which end at about the same time in the trace.

use std::io;

use rayon::prelude::*;

use super::notes::Batch;
use super::reader::Reader;
use crate::progress::Progress;

/// The notes and stretches of one round, over all processes.
const ROUND: usize = 1 << 17;
/// With many processes, each finds nothing of its own in the cache when its turn comes. Its batch
/// must be worth that, as far as the memory for `MOST_ROUND` goes, and if enough rounds
/// follow to pay for getting that memory.
const WORTHWHILE_BATCH: usize = 512;
const MOST_ROUND: usize = 1 << 21;
const LEAST_ROUNDS: usize = 32;
const LEAST_BATCH: usize = 128;

/// Hands `take` a batch of each process, round by round, with the time before which it has had
/// everything. `follow` gets the same batches meanwhile, and what `take` made of the round before;
/// and the next ones are read. Returns what `take` made of the last.
pub(super) fn read<T: Default + Send>(
    readers: &mut [Reader],
    progress: &Progress,
    mut take: impl FnMut(&[Batch], u64) -> io::Result<T>,
    mut follow: impl FnMut(&[Batch], T) -> io::Result<()> + Send,
) -> io::Result<T> {
    // A busy process needs more room than the others to advance as far.
    let size = |reader: &Reader| reader.scribe.process.events as f64 + 1.0;
    let all: f64 = readers.iter().map(size).sum();
    let round = MOST_ROUND.min(all as usize / LEAST_ROUNDS);
    let least = (round / readers.len().max(1)).clamp(LEAST_BATCH, WORTHWHILE_BATCH);
    let room = |reader| ((ROUND as f64 * size(reader) / all) as usize).max(least);
    let rooms: Vec<_> = readers.iter().map(room).collect();
    let batch = |reader: &Reader| Batch::new(reader.scribe.process);
    let mut batches: Vec<_> = readers.iter().map(batch).collect();
    let (mut span, mut reported) = (0_u64, 0);
    let mut taken = T::default();
    while let Some(start) = readers.iter().filter_map(|it| it.weave.now()).min() {
        let limit = start.saturating_add(span);
        let (mut shortfall, mut followed) = (None, Ok(()));
        // Only the reading can be shared, so it comes last and fills the gaps.
        taken = rayon::in_place_scope(|scope| {
            scope.spawn(|_| followed = follow(&batches, taken));
            scope.spawn(|_| {
                let read = |(reader, &room): (&mut Reader, _)| reader.read(limit, room);
                shortfall = readers.par_iter_mut().zip(&rooms).filter_map(read).min();
            });
            take(&batches, start)
        })?;
        followed?;
        // The next round is about as long as the busiest process has room for.
        span = match shortfall {
            Some(reached) => reached.saturating_sub(start).max(span / 4) / 8 * 7,
            None => span.saturating_add(span / 2).saturating_add(1000),
        };
        let mut read = 0;
        for (reader, batch) in readers.iter_mut().zip(&mut batches) {
            batch.clear();
            std::mem::swap(batch, &mut reader.scribe.batch);
            read += reader.scribe.count;
        }
        progress.advance(read - std::mem::replace(&mut reported, read));
    }
    follow(&batches, taken)?;
    take(&batches, u64::MAX)
}
