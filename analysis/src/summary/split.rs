//! The split of a run's time, and the efficiencies of the POP methodology.

use super::Activity;

/// What a run's threads spent their time on, in seconds summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TimeSplit {
    /// The length of the run without what is set apart: the two next times.
    pub seconds: f64,
    /// What starting and ending MPI adds to that. It is in none of the parts.
    pub startup: f64,
    /// What time with recording off adds. Nor is this.
    pub unrecorded: f64,
    /// The program's own work.
    pub computation: f64,
    /// MPI calls other than those on files, with any waiting inside them.
    pub mpi: f64,
    /// Forking teams, handing out work, and making tasks and threads.
    pub openmp_overhead: f64,
    /// At barriers, joins and locks of threads.
    pub waiting: f64,
    /// OpenMP workers outside parallel regions, and ranks that ended before the last.
    pub idle: f64,
    /// Files, through MPI or not.
    pub io: f64,
    /// Waiting for the trace to be written, and the recorder's work where samples found it.
    pub measurement: f64,
    /// Whether any thread ran an OpenMP parallel region.
    pub has_openmp: bool,
    /// The part of `idle` that is workers'.
    pub(super) idle_workers: f64,
}

impl TimeSplit {
    /// Each part with its label and the activity that is most like it, in a fixed order.
    pub fn parts(&self) -> [(&'static str, Activity, f64); 7] {
        let overhead = if self.has_openmp {
            "OpenMP overhead"
        } else {
            "thread overhead"
        };
        [
            ("computation", Activity::Computation, self.computation),
            ("MPI", Activity::Mpi, self.mpi),
            (overhead, Activity::Threading, self.openmp_overhead),
            ("waiting", Activity::Barrier, self.waiting),
            ("idle", Activity::Unrecorded, self.idle),
            ("I/O", Activity::Io, self.io),
            ("measuring", Activity::Measurement, self.measurement),
        ]
    }

    /// The sum of the parts.
    pub fn whole(&self) -> f64 {
        self.parts().iter().map(|(.., seconds)| seconds).sum()
    }
}

/// A parallel efficiency and its two factors, as fractions of 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factors {
    /// The mean useful time, divided by the run's length: the product of the two others.
    pub parallel: f64,
    /// The mean useful time, divided by the largest.
    pub load_balance: f64,
    /// The largest useful time, divided by the run's length.
    pub communication: f64,
}

impl Factors {
    /// From the useful time of each of several threads, in a run of `length`.
    pub(super) fn of(useful: &[f64], length: f64) -> Option<Self> {
        let max = useful.iter().copied().fold(0.0, f64::max);
        let mean = useful.iter().sum::<f64>() / useful.len() as f64;
        (useful.len() > 1 && max > 0.0).then(|| Self {
            parallel: mean / length,
            load_balance: mean / max,
            communication: max / length,
        })
    }
}

/// POP's efficiencies; for MPI with OpenMP, those of its multiplicative model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Efficiency {
    /// Over all ranks and OpenMP threads. Time outside MPI and the OpenMP runtime is useful.
    pub overall: Factors,
    /// Only for a hybrid run: over ranks, and all time outside MPI is useful.
    pub mpi: Option<Factors>,
    /// Only for a hybrid run: `overall` divided by `mpi`. Each factor can exceed 1.
    pub openmp: Option<Factors>,
    /// Only for a process with neither: `overall` is over this many threads, the most that could
    /// work at once, and their time on a processor is useful.
    pub plain_threads: Option<usize>,
    /// The further plain threads that only slept: timers, or workers that never got work.
    pub sleeping_threads: usize,
}
