//! Who waited for whom, and the critical path.
//!
//! ```no_run
//! use partitur_analysis::{progress::Progress, waits::Waits};
//!
//! let archive = partitur_otf2::Archive::open("traces.otf2")?;
//! for cell in Waits::of(&archive, &Progress::default())?.matrix() {
//!     println!("rank {} waits {} s for rank {}", cell.rank, cell.seconds, cell.cause_rank);
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The trace is read in rounds. In each, all processes advance in parallel to about the same time,
//! while one thread matches what they noted in the round before, and another finds the causes of
//! the delays in the round before that. Only what is under way at one
//! moment stays in memory.

mod blame;
mod calls;
mod critical;
mod groups;
mod history;
mod lap;
mod ledger;
mod meetings;
mod mpi;
mod notes;
mod outcome;
mod pile;
mod polling;
mod reader;
mod rounds;
mod shares;
mod stays;
mod summing;
mod threads;
mod windows;

use std::io;

use partitur_otf2::{Archive, Paradigm};
use rayon::prelude::*;

pub use crate::replay::CallPath;
pub use outcome::*;

use crate::messages::{Delivery, Message, Ranks};
use crate::progress::Progress;
use crate::replay::{Context, Stage};
use calls::Classes;
use ledger::Ledger;
use meetings::Meetings;
use notes::Batch;
use reader::Reader;
use stays::{Mark, Results};

const MOST_UNMATCHED: u64 = 4_000_000;

impl Waits {
    /// Reads all of `archive`, and then again the processes that lie on the critical path.
    /// Damage is an error only in the definitions.
    pub fn of(archive: &Archive, progress: &Progress) -> io::Result<Self> {
        rayon::scope(|_| Self::find(archive, progress, true, &mut |_| {}))
    }

    /// Reads `archive` only once, so the critical path has no shares; and shows `watch` each
    /// message that has both ends.
    pub fn with_messages(
        archive: &Archive,
        progress: &Progress,
        watch: &mut (dyn FnMut(Delivery) + Send),
    ) -> io::Result<Self> {
        rayon::scope(|_| Self::find(archive, progress, false, watch))
    }

    /// On one of rayon's threads it helps to read when it has matched, and takes no core from them.
    fn find(
        archive: &Archive,
        progress: &Progress,
        with_shares: bool,
        watch: &mut dyn FnMut(Delivery),
    ) -> io::Result<Self> {
        let trace = &archive.definitions()?;
        let (context, ticks_per_second) = Context::new(archive, trace)?;
        let stage = &Stage::new(context);
        for process in &stage.processes {
            progress.expect((1 + u64::from(with_shares)) * process.events);
        }
        let mut waits = Self {
            threads: threads_of(stage),
            warnings: crate::marks::warnings_of(archive.anchor()),
            ..Self::default()
        };
        let was_cut_short = waits
            .warnings
            .iter()
            .any(|warning| warning.kind == "unfinished");
        let (classes, count) = (Classes::of(trace), waits.threads.len());
        let limits = polling::Limits::new(ticks_per_second);
        let reader = |process| {
            Reader::new(
                archive,
                stage,
                process,
                &classes,
                limits,
                count,
                was_cut_short,
            )
        };
        let mut readers: Vec<_> = stage.processes.par_iter().map(reader).collect();

        let results = Results::default();
        let threads = &waits.threads;
        let watch = &mut |message: &Message<Mark>| watch(meetings::delivery(message, threads));
        let mut meetings = Meetings::new(stage, count, &results, watch);
        let mut ledger = Ledger::new(&waits.threads);
        let meet = |batches: &[Batch], time| {
            for (process, batch) in stage.processes.iter().zip(batches) {
                meetings.add(process.group, batch);
            }
            meetings.settle(time);
            if meetings.unmatched() > MOST_UNMATCHED {
                return Err(io::Error::other(format!(
                    "more than {MOST_UNMATCHED} sends and receives lack their partner: \
                     trace all ranks, and switch recording off and on in all of them together"
                )));
            }
            let room = Vec::with_capacity(results.delays.borrow().len());
            Ok(results.delays.replace(room))
        };
        let mut delays = rounds::read(&mut readers, progress, meet, |batches, mut delays| {
            ledger.add(&mut delays)?;
            ledger.blame.add(batches);
            Ok(())
        })?;
        ledger.add(&mut delays)?;
        let rest = meetings.finish();
        ledger.add(&mut results.delays.borrow_mut())?;

        let mut lives = Vec::new();
        for reader in readers {
            waits.events += reader.scribe.count;
            let damage = reader.weave.damage.iter();
            waits.damage.extend(damage.map(ToString::to_string));
            for thread in &reader.scribe.threads {
                waits.threads[lives.len()].startup_seconds =
                    thread.startup as f64 / ticks_per_second;
                lives.push(thread.first.map(|first| (first, thread.now)));
            }
        }
        let mpi_ranks = Ranks::of(trace).world(Paradigm::MPI).len();
        ledger.add_cut(&rest.cut, &waits.threads, mpi_ranks, &lives)?;
        let Ledger {
            blame,
            jumps,
            rows,
            folded,
            unsure,
            ..
        } = ledger;
        let totals = blame.into_totals();
        let mut course = jumps.walk(&lives)?;
        let shares = with_shares.then(|| course.shares(archive, stage, progress));
        let shares = shares.transpose()?.unwrap_or_default();

        let mut sums = summing::Summing::new(waits, stage.paths(), ticks_per_second);
        sums.add_waits(rows, &lives);
        sums.add_unsure(unsure);
        sums.add_critical_path(course, shares, &totals);
        Ok(sums.finish(&rest, results.impossible.get(), folded))
    }
}

fn threads_of(stage: &Stage) -> Vec<Thread> {
    let threads = (0..).zip(&stage.processes).flat_map(|(rank, process)| {
        let numbers = stage.thread_numbers(process);
        let thread = move |(number, &location)| Thread {
            location,
            rank,
            number,
            seconds: 0.0,
            startup_seconds: 0.0,
        };
        numbers.into_iter().zip(&process.locations).map(thread)
    });
    threads.collect()
}
