//! The critical path: back from the last event, changing to the cause at the end of each wait.

use std::collections::BinaryHeap;
use std::io;

use super::Segment;
use super::pile::{Cellar, Pile};

/// How many jumps are sorted at a time.
const RUN: usize = 1 << 20;
const MOST_SEGMENTS: usize = 50_000;

/// The end of each wait, with the waiter and the cause in one word.
pub(super) struct Jumps {
    cellar: Cellar,
    recent: Vec<[u64; 2]>,
    runs: Vec<Pile>,
}

/// The course of the critical path.
pub(super) struct Course {
    pub cellar: Cellar,
    /// The start and end of each thread's segments, earliest on top.
    pub piles: Vec<Pile>,
    pub ticks: u64,
    /// Latest first.
    pub outline: Vec<Segment>,
    /// The least length of the outline's segments; 0 while it is exact.
    pub grain: u64,
}

impl Jumps {
    pub fn new() -> Self {
        Self {
            cellar: Cellar::new(),
            recent: Vec::new(),
            runs: Vec::new(),
        }
    }

    #[inline]
    pub fn add(&mut self, time: u64, waiter: u32, cause: u32) -> io::Result<()> {
        self.recent
            .push([time, u64::from(waiter) << 32 | u64::from(cause)]);
        if self.recent.len() == RUN {
            self.store()
        } else {
            Ok(())
        }
    }

    fn store(&mut self) -> io::Result<()> {
        // They come in sorted rounds, of which this sort takes advantage.
        self.recent.sort_by_key(|&[time, _]| time);
        let mut run = Pile::default();
        self.recent
            .drain(..)
            .try_for_each(|jump| run.push(&self.cellar, jump))?;
        self.runs.push(run);
        Ok(())
    }

    /// `lives` has the times of each thread's first and last event.
    pub fn walk(mut self, lives: &[Option<(u64, u64)>]) -> io::Result<Course> {
        self.store()?;
        let Self {
            cellar, mut runs, ..
        } = self;
        let mut heads = BinaryHeap::new();
        for (index, run) in runs.iter_mut().enumerate() {
            heads.extend(run.pop(&cellar)?.map(|jump| (jump, index)));
        }
        let piles = lives.iter().map(|_| Pile::default()).collect();
        let mut course = Course {
            cellar,
            piles,
            ticks: 0,
            outline: Vec::new(),
            grain: 0,
        };
        let ends = (0..)
            .zip(lives)
            .filter_map(|(thread, life)| Some((life.as_ref()?.1, !thread)));
        let Some((mut end, mut thread)) = ends.max().map(|(end, thread): (_, u32)| (end, !thread))
        else {
            return Ok(course);
        };
        let start = lives.iter().flatten().map(|life| life.0).min().unwrap_or(0);
        let grain = ((end - start) / MOST_SEGMENTS as u64 * 2).max(1);
        let mut ties = Vec::new();
        while let Some(&([time, _], _)) = heads.peek() {
            ties.clear();
            while let Some(mut head) = heads.peek_mut().filter(|head| head.0[0] == time) {
                ties.push(head.0[1]);
                match runs[head.1].pop(&course.cellar)? {
                    Some(next) => head.0 = next,
                    None => _ = std::collections::binary_heap::PeekMut::pop(head),
                }
            }
            // Each is used once, so waits that end together cannot go round in a circle.
            while let Some(index) = ties.iter().position(|&jump| (jump >> 32) as u32 == thread) {
                course.add(
                    Segment {
                        thread,
                        start: time,
                        end,
                    },
                    grain,
                )?;
                (thread, end) = (ties.swap_remove(index) as u32, time.min(end));
            }
        }
        let start = lives[thread as usize].map_or(end, |life| life.0);
        course.add(Segment { thread, start, end }, grain)?;
        if course.grain > 0 {
            course.outline = coarsen(&course.outline, grain);
        }
        Ok(course)
    }
}

/// Joins neighbours until each is `grain` long, under the thread of the longest.
fn coarsen(segments: &[Segment], grain: u64) -> Vec<Segment> {
    let (mut joined, mut longest) = (Vec::<Segment>::new(), 0);
    for segment in segments {
        let length = segment.end - segment.start;
        match joined
            .last_mut()
            .filter(|last| last.end - last.start < grain)
        {
            Some(last) => {
                last.start = segment.start;
                if length > longest {
                    (last.thread, longest) = (segment.thread, length);
                }
            }
            None => {
                joined.push(*segment);
                longest = length;
            }
        }
    }
    joined
}

impl Course {
    fn add(&mut self, segment: Segment, grain: u64) -> io::Result<()> {
        if segment.start >= segment.end {
            return Ok(());
        }
        self.ticks += segment.end - segment.start;
        self.outline.push(segment);
        if self.outline.len() > 2 * MOST_SEGMENTS {
            (self.outline, self.grain) = (coarsen(&self.outline, grain), grain);
        }
        self.piles[segment.thread as usize].push(&self.cellar, [segment.start, segment.end])
    }
}
