//! What the analysis finds. Threads and call paths are indices into the lists of [`Waits`].

use std::collections::BTreeMap;

use partitur_otf2::LocationId;

use super::CallPath;
use crate::replay::call_path_names;
use crate::summary::Warning;

/// Who waited for whom in a trace.
#[derive(Debug, Default)]
pub struct Waits {
    /// The locations that run code, by rank.
    pub threads: Vec<Thread>,
    /// The call paths. Parents come first, and 0 is the root, which stands for the program.
    pub paths: Vec<CallPath>,
    /// All waiting, longest first.
    pub waits: Vec<Wait>,
    /// The chain of work that decided how long the run took.
    pub critical_path: CriticalPath,
    /// The time from the first event to the last.
    pub seconds: f64,
    /// The number of events.
    pub events: u64,
    /// The number of messages that have both ends.
    pub messages: u64,
    /// Reasons for distrust: the trace's own, and those that the analysis found.
    pub warnings: Vec<Warning>,
    /// Why some locations end early.
    pub damage: Vec<String>,
}

/// A location that runs code.
#[derive(Clone, Debug, PartialEq)]
pub struct Thread {
    /// Its id in the trace.
    pub location: LocationId,
    /// Its process's rank in `MPI_COMM_WORLD`. Other processes follow the last rank.
    pub rank: u32,
    /// Its number in that process, as [`crate::threads::numbers`] gives it.
    pub number: u32,
    /// The time from its first event to its last.
    pub seconds: f64,
    /// The part of that in `MPI_Init`.
    pub startup_seconds: f64,
}

/// What a thread waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A receive, a probe or a loop of polls began before its send.
    LateSender,
    /// A send could not end before its receive was posted.
    LateReceiver,
    /// A rank reached a collective operation before one that it needs.
    Collective,
    /// A rank reached `MPI_Finalize` before the last.
    Finalize,
    /// A thread was idle in an OpenMP barrier.
    Barrier,
    /// A thread was idle in an OpenMP `taskwait`.
    Task,
    /// Another thread held the lock, or was in the critical section or the `ordered` block.
    Lock,
    /// A thread waited on a condition variable.
    Condition,
    /// A thread joined one that had not ended.
    Join,
    /// The trace ends inside a call that waits.
    Unfinished,
}

impl Kind {
    /// Its name in JSON and CSV.
    pub fn name(self) -> &'static str {
        match self {
            Self::LateSender => "late_sender",
            Self::LateReceiver => "late_receiver",
            Self::Collective => "wait_at_collective",
            Self::Finalize => "wait_at_finalize",
            Self::Barrier => "wait_at_barrier",
            Self::Task => "wait_for_task",
            Self::Lock => "wait_for_lock",
            Self::Condition => "wait_for_condition",
            Self::Join => "wait_for_thread",
            Self::Unfinished => "unfinished",
        }
    }
}

/// The waiting of one thread in one call path for one cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Wait {
    /// What it waited for.
    pub kind: Kind,
    /// Who waited.
    pub thread: u32,
    /// Where.
    pub path: u32,
    /// The thread that was late, if that is known.
    pub cause_thread: Option<u32>,
    /// Where that thread lost the time, if that is known.
    pub cause_path: Option<u32>,
    /// How long, in all.
    pub seconds: f64,
    /// How often.
    pub count: u64,
}

/// The chain of work, from the last event back to the start, that never waits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CriticalPath {
    /// Its length.
    pub seconds: f64,
    /// Its time by call path and thread, longest first.
    pub shares: Vec<Share>,
    /// For each call path, its own time as a mean over all threads, on the path or off it.
    pub mean_seconds: Vec<f64>,
    /// Its course, in order of time.
    pub segments: Vec<Segment>,
    /// Whether there were too many segments to list. Neighbours are then joined, under the thread
    /// of the longest. The shares are exact all the same.
    pub is_coarse: bool,
}

/// The time that the critical path spends in one call path of one thread.
#[derive(Clone, Debug, PartialEq)]
pub struct Share {
    /// The thread.
    pub thread: u32,
    /// The call path.
    pub path: u32,
    /// The time, without that of regions called from there.
    pub seconds: f64,
}

/// A stretch of the critical path on one thread.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    /// The thread.
    pub thread: u32,
    /// When it begins, in the trace's ticks.
    pub start: u64,
    /// When it ends.
    pub end: u64,
}

/// A cell of the wait matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankWait {
    /// Who waited.
    pub rank: u32,
    /// For whom. Threads that wait for each other make it the same rank.
    pub cause_rank: u32,
    /// How long, summed over threads.
    pub seconds: f64,
}

impl Waits {
    /// The number of processes.
    pub fn ranks(&self) -> u32 {
        self.threads.last().map_or(0, |thread| thread.rank + 1)
    }

    /// The rank of a thread.
    pub fn rank(&self, thread: u32) -> u32 {
        self.threads[thread as usize].rank
    }

    /// The cells of the rank-by-rank wait matrix that are not 0, row by row.
    pub fn matrix(&self) -> Vec<RankWait> {
        let mut cells = BTreeMap::<_, f64>::new();
        for wait in &self.waits {
            if let Some(cause) = wait.cause_thread {
                let ranks = (self.rank(wait.thread), self.rank(cause));
                *cells.entry(ranks).or_default() += wait.seconds;
            }
        }
        let cell = |((rank, cause_rank), seconds)| RankWait {
            rank,
            cause_rank,
            seconds,
        };
        cells.into_iter().map(cell).collect()
    }

    /// All waiting, summed over the threads.
    pub fn waiting_seconds(&self) -> f64 {
        self.waits.iter().fold(0.0, |sum, wait| sum + wait.seconds)
    }

    /// Whether a call path lies in `MPI_Init`.
    pub fn is_startup(&self, path: u32) -> bool {
        (self.names(path).iter()).any(|&name| matches!(name, "MPI_Init" | "MPI_Init_thread"))
    }

    /// The names of a call path's regions, as [`call_path_names`] gives them.
    pub fn names(&self, path: u32) -> Vec<&str> {
        call_path_names(&self.paths, path as usize)
    }
}
