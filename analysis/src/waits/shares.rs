//! The call paths on the critical path. Its course is known only at the end, so they take a second
//! reading.

use std::io;
use std::ops::ControlFlow;

use partitur_otf2::{Archive, Event, Record};
use rayon::prelude::*;

use super::critical::Course;
use super::pile::{Cellar, Pile};
use crate::progress::Progress;
use crate::replay::{Follower, Process, Stage, Weave, Weaver, concerns_crew};

impl Course {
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

/// The accounts of one process.
struct Accounts<'a> {
    threads: Vec<Account>,
    follower: Follower<'a>,
    cellar: &'a Cellar,
}

impl Weaver for Accounts<'_> {
    #[inline(always)]
    fn is_shared(&self, _: usize, event: &Event) -> bool {
        concerns_crew(event)
    }

    #[inline(always)]
    fn apply(&mut self, index: usize, record: &Record) -> ControlFlow<()> {
        let account = &mut self.threads[index];
        self.follower.apply(
            index,
            record,
            #[inline(always)]
            |node, until| account.spend(node, until, self.cellar),
        );
        ControlFlow::Continue(())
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
    let mut accounts = Accounts {
        threads: piles.into_iter().map(account).collect(),
        follower: Follower::new(stage, process),
        cellar,
    };
    if accounts.threads.iter().any(|it| it.segment != NO_SEGMENT) {
        let readers = process.locations.len() * rayon::current_num_threads();
        // The first reading has reported any damage.
        let mut weave = Weave::new(archive, &process.locations, readers);
        weave.read_all(&mut accounts, process.events, progress);
    } else {
        progress.advance(process.events);
    }
    let follower = &mut accounts.follower;
    let mut shares = Vec::new();
    for (index, mut account) in accounts.threads.into_iter().enumerate() {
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
