//! The critical path: back from the last event, changing to the cause at the end of each wait.
//!
//! Which stretches lie on it is known only at the end, so a second reading finds their call paths.

use std::collections::BinaryHeap;
use std::io;
use std::ops::ControlFlow;

use partitur_otf2::Archive;
use rayon::prelude::*;

use super::Segment;
use super::pile::{Cellar, Pile};
use crate::progress::Progress;
use crate::replay::{Follower, Process, Stage};

/// How many jumps are sorted at a time.
const RUN: usize = 1 << 20;
const MOST_SEGMENTS: usize = 50_000;
const EVENTS_PER_ADVANCE: u64 = 1 << 20;

/// The end of each wait, with the waiter and the cause in one word.
pub(super) struct Jumps {
    cellar: Cellar,
    recent: Vec<[u64; 2]>,
    runs: Vec<Pile>,
}

/// The course of the critical path.
pub(super) struct Course {
    cellar: Cellar,
    /// The start and end of each thread's segments, earliest on top.
    piles: Vec<Pile>,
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

    /// The thread, path and ticks of each share.
    pub fn shares(
        &mut self,
        archive: &Archive,
        stage: &Stage,
        progress: &Progress,
    ) -> io::Result<Vec<(u32, u32, u64)>> {
        let mut piles = std::mem::take(&mut self.piles).into_iter();
        let work: Vec<(_, Vec<_>)> = (stage.processes.iter())
            .map(|process| {
                (
                    process,
                    piles.by_ref().take(process.locations.len()).collect(),
                )
            })
            .collect();
        let shares = work.into_par_iter().map(|(process, piles)| {
            shares_of(archive, stage, process, piles, &self.cellar, progress)
        });
        Ok(shares.collect::<io::Result<Vec<_>>>()?.concat())
    }
}

/// One thread's segments, and their time so far by node.
struct Account {
    pile: Pile,
    /// What is left of the present segment. It starts at the end of time when there is none.
    segment: [u64; 2],
    sums: Vec<u64>,
    error: Option<io::Error>,
}

const NO_SEGMENT: [u64; 2] = [u64::MAX; 2];

impl Account {
    fn next_segment(&mut self, cellar: &Cellar) {
        let next = self
            .pile
            .pop(cellar)
            .map_err(|error| self.error = Some(error));
        self.segment = next.ok().flatten().unwrap_or(NO_SEGMENT);
    }

    #[inline(always)]
    fn spend(&mut self, node: usize, until: u64, cellar: &Cellar) {
        if until > self.segment[0] {
            self.add(node, until, cellar);
        }
    }

    #[inline(never)]
    fn add(&mut self, node: usize, until: u64, cellar: &Cellar) {
        while until > self.segment[0] {
            let [start, end] = self.segment;
            if node >= self.sums.len() {
                self.sums.resize(node + 1, 0);
            }
            self.sums[node] += until.min(end) - start;
            self.segment[0] = until;
            if until >= end {
                self.next_segment(cellar);
            }
        }
    }
}

fn shares_of(
    archive: &Archive,
    stage: &Stage,
    process: &Process,
    piles: Vec<Pile>,
    cellar: &Cellar,
    progress: &Progress,
) -> io::Result<Vec<(u32, u32, u64)>> {
    let account = |pile| {
        let mut account = Account {
            pile,
            segment: NO_SEGMENT,
            sums: Vec::new(),
            error: None,
        };
        account.next_segment(cellar);
        account
    };
    let mut accounts: Vec<_> = piles.into_iter().map(account).collect();
    let mut follower = Follower::new(stage, process);
    let mut unread = super::events_of(stage, process);
    if accounts.iter().any(|account| account.segment != NO_SEGMENT) {
        let readers = process.locations.len() * rayon::current_num_threads();
        let mut events = archive.merged_events_among(&process.locations, readers);
        let mut count = 0;
        loop {
            let read = events.try_for_each(
                #[inline(always)]
                |record| {
                    let index = follower.index(record.location);
                    let account = &mut accounts[index];
                    follower.apply(
                        index,
                        &record,
                        #[inline(always)]
                        |node, until| account.spend(node, until, cellar),
                    );
                    count += 1;
                    if count % EVENTS_PER_ADVANCE == 0 {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                },
            );
            match read {
                Ok(ControlFlow::Continue(())) => break,
                Ok(ControlFlow::Break(())) => {
                    progress.advance(EVENTS_PER_ADVANCE.min(unread));
                    unread = unread.saturating_sub(EVENTS_PER_ADVANCE);
                }
                // The first reading has reported it.
                Err(_) => {}
            }
        }
    }
    progress.advance(unread);
    let mut shares = Vec::new();
    for (index, mut account) in accounts.into_iter().enumerate() {
        account.spend(follower.node(index), u64::MAX, cellar);
        account.error.map_or(Ok(()), Err)?;
        let sums = account
            .sums
            .into_iter()
            .enumerate()
            .filter(|&(_, ticks)| ticks > 0);
        let thread = process.first_thread + index as u32;
        shares.extend(sums.map(|(node, ticks)| (thread, follower.path(index, node), ticks)));
    }
    Ok(shares)
}
