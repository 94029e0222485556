//! The few things about a run that are worth changing.

mod computation;
mod files;
mod messages;
mod threads;

use std::collections::BTreeMap;

use partitur_cube::{Definitions, Region};

use super::job::Job;
use super::ranks::Balance;
use super::{Activity, CallPathCosts, Summary, TimeSplit, Times};
use crate::wording::brief_name;

/// A finding must concern this share of the run's length.
const WORTH_SAYING: f64 = 0.05;
/// And this many seconds, since less is within the noise of starting a thread or a process.
const LEAST_SECONDS: f64 = 1e-3;
/// Of the regions with one kind of imbalance, no more than these are named.
const MOST_OF_A_KIND: usize = 2;

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FindingKind {
    RankImbalance,
    ThreadImbalance,
    SerialCode,
    TinyParallelRegions,
    SmallMessages,
    SmallCollectives,
    MpiTime,
    BarrierWaiting,
    LockContention,
    IoTime,
    BlockedThreads,
    HotCode,
}

impl FindingKind {
    /// A word for programs.
    pub fn slug(self) -> &'static str {
        match self {
            Self::RankImbalance => "rank_imbalance",
            Self::ThreadImbalance => "thread_imbalance",
            Self::SerialCode => "serial_code",
            Self::TinyParallelRegions => "tiny_parallel_regions",
            Self::SmallMessages => "small_messages",
            Self::SmallCollectives => "small_collectives",
            Self::MpiTime => "mpi_time",
            Self::BarrierWaiting => "barrier_waiting",
            Self::LockContention => "lock_contention",
            Self::IoTime => "io_time",
            Self::BlockedThreads => "blocked_threads",
            Self::HotCode => "hot_code",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::RankImbalance => "Give that rank less work.",
            Self::ThreadImbalance => "Share the work more evenly.",
            Self::SerialCode => "Parallelise it, or use fewer threads.",
            Self::TinyParallelRegions => "Merge them, or fork outside the loop.",
            Self::SmallMessages => "Pack them into fewer.",
            Self::SmallCollectives => "Combine them, or overlap them with work.",
            Self::MpiTime => "`partitur waits` tells waiting from transfer, given a trace.",
            Self::BarrierWaiting => "Try another schedule, or nowait.",
            Self::LockContention => "Hold it more briefly, or use a reduction.",
            Self::IoTime => "Use fewer, larger requests.",
            Self::BlockedThreads => "Look for serial code, locks, channels, sleeps and other jobs.",
            Self::HotCode => "Make it faster, or run it less.",
        }
    }
}

/// Something that costs the run much of its time.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// A sentence that states it. It holds users' text.
    pub message: String,
    /// A sentence that says what to try.
    pub advice: &'static str,
    /// How much of the run's length it concerns. Findings can overlap.
    pub seconds: f64,
    /// The index in the profile's regions of the one that is most involved.
    pub region: Option<usize>,
    /// The file and line of that region, or else of the nearest caller that has them.
    pub source: Option<(String, u32)>,
    /// The rank that causes it.
    pub rank: Option<u64>,
    /// The thread that causes it, by its number in its process.
    pub thread: Option<u64>,
}

impl Finding {
    fn new(kind: FindingKind, seconds: f64, message: String) -> Self {
        Self {
            kind,
            message,
            advice: kind.advice(),
            seconds,
            region: None,
            source: None,
            rank: None,
            thread: None,
        }
    }
}

/// What every rule looks at.
struct Evidence<'a> {
    definitions: &'a Definitions,
    summary: &'a Summary,
    job: &'a Job,
    split: &'a TimeSplit,
    /// One for each of the summary's regions.
    balances: &'a [Balance],
    /// The MPI ranks, without other processes; or without MPI, the processes.
    ranks: f64,
}

/// Some call paths, and the call among them that weighs most.
struct Heaviest<'a> {
    /// The self time of them all.
    all: f64,
    /// The call's heaviest path, and its self time and visits over all its paths.
    path: &'a CallPathCosts,
    own: f64,
    visits: f64,
}

/// `balances` go with the summary's regions.
pub(super) fn of(
    definitions: &Definitions,
    summary: &Summary,
    job: &Job,
    balances: &[Balance],
    ranks: usize,
) -> Vec<Finding> {
    let Some(split) = summary.split.as_ref().filter(|split| split.seconds > 0.0) else {
        return Vec::new();
    };
    let evidence = Evidence {
        definitions,
        summary,
        job,
        split,
        balances,
        ranks: ranks.max(1) as f64,
    };
    let mut findings = messages::findings(&evidence);
    findings.extend(threads::findings(&evidence));
    findings.extend(files::finding(&evidence));
    findings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    findings.extend(computation::finding(&evidence, &findings));
    findings
}

impl<'a> Evidence<'a> {
    fn matters(&self, seconds: f64) -> bool {
        seconds >= (WORTH_SAYING * self.split.seconds).max(LEAST_SECONDS)
    }

    /// A sum over threads as a part of the run's length.
    fn of_run(&self, thread_seconds: f64) -> f64 {
        thread_seconds / self.split.whole() * self.split.seconds
    }

    /// Such as `12%`, for a sum over threads.
    fn percent(&self, thread_seconds: f64) -> String {
        format!("{:.0}%", 100.0 * thread_seconds / self.split.whole())
    }

    fn region_index(&self, path: &CallPathCosts) -> usize {
        self.definitions.call_nodes[path.node].region
    }

    fn region(&self, path: &CallPathCosts) -> &'a Region {
        &self.definitions.regions[self.region_index(path)]
    }

    fn callers(&self, path: &'a CallPathCosts) -> impl Iterator<Item = &'a CallPathCosts> {
        let paths = &self.summary.call_paths;
        std::iter::successors(Some(path), move |path| Some(&paths[path.parent?]))
    }

    /// The call paths that `counts`, and among them the call that has the most self time.
    fn heaviest(&self, counts: impl Fn(&CallPathCosts) -> bool) -> Option<Heaviest<'a>> {
        self.heaviest_by(|times| times.own, counts)
    }

    /// A call is what [`call`](Self::call) names, on however many call paths it is made.
    fn heaviest_by(
        &self,
        weight: fn(&Times) -> f64,
        counts: impl Fn(&CallPathCosts) -> bool,
    ) -> Option<Heaviest<'a>> {
        let mut calls = BTreeMap::<_, Vec<&CallPathCosts>>::new();
        for path in self.summary.call_paths.iter().filter(|path| counts(path)) {
            let key = (self.region_index(path), self.named_caller(path));
            calls.entry(key).or_default().push(path);
        }
        let sum = |paths: &[&CallPathCosts], of: fn(&Times) -> f64| -> f64 {
            paths.iter().map(|path| of(&path.costs.times)).sum()
        };
        let top = calls
            .values()
            .max_by(|a, b| sum(a, weight).total_cmp(&sum(b, weight)))?;
        Some(Heaviest {
            all: calls
                .values()
                .map(|paths| sum(paths, |times| times.own))
                .sum(),
            path: top
                .iter()
                .max_by(|a, b| weight(&a.costs.times).total_cmp(&weight(&b.costs.times)))?,
            own: sum(top, |times| times.own),
            visits: sum(top, |times| times.visits as f64),
        })
    }

    /// For a library call, which has no source line, the program's region that made it.
    fn named_caller(&self, path: &'a CallPathCosts) -> Option<usize> {
        if path.activity == Activity::Computation || source(self.region(path)).is_some() {
            return None;
        }
        let caller = self
            .callers(path)
            .find(|path| path.activity == Activity::Computation)?;
        (self.region(caller).role != "artificial").then(|| self.region_index(caller))
    }

    /// A region's name, for a sentence.
    fn name(&self, region: &Region) -> String {
        const LONGEST: usize = 60;
        if region.role == "artificial" && region.paradigm != "sampling" {
            return "unmarked code".into();
        }
        let name = brief_name(&region.name);
        match name.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("`{}…`", &name[..end]),
            None => format!("`{name}`"),
        }
    }

    /// A library call's name, with that of the program's region that made it.
    fn call(&self, path: &'a CallPathCosts) -> String {
        let name = self.name(self.region(path));
        match self.named_caller(path) {
            Some(caller) => format!("{name} in {}", self.name(&self.definitions.regions[caller])),
            None => name,
        }
    }

    fn about_region(
        &self,
        kind: FindingKind,
        seconds: f64,
        region: usize,
        message: String,
    ) -> Finding {
        Finding {
            region: Some(region),
            source: source(&self.definitions.regions[region]),
            ..Finding::new(kind, seconds, message)
        }
    }

    fn about_path(
        &self,
        kind: FindingKind,
        seconds: f64,
        path: &'a CallPathCosts,
        message: String,
    ) -> Finding {
        Finding {
            source: self
                .callers(path)
                .find_map(|path| source(self.region(path))),
            ..self.about_region(kind, seconds, self.region_index(path), message)
        }
    }

    /// The costliest of the imbalances that `of` finds in the regions that compute.
    fn imbalances(&self, of: impl Fn(usize, &Balance) -> Option<Finding>) -> Vec<Finding> {
        let regions = self.summary.regions.iter().zip(self.balances);
        let working = regions
            .filter(|(entry, _)| matches!(entry.activity, Activity::Computation | Activity::Io));
        let mut findings: Vec<_> = working
            .filter_map(|(entry, balance)| {
                let region = &self.definitions.regions[entry.region];
                let piped = self.job.pipes.share(region) * entry.costs.times.own;
                of(entry.region, balance).filter(|it| piped < it.seconds / 2.0)
            })
            .collect();
        findings.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        findings.truncate(MOST_OF_A_KIND);
        findings
    }
}

fn source(region: &Region) -> Option<(String, u32)> {
    let line = region
        .first_line
        .filter(|&line| line > 0 && !region.file.is_empty())?;
    Some((region.file.clone(), line))
}
