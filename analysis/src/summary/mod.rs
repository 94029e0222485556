//! Where the time went: a profile's values, combined over all threads.

mod activity;
mod amount;
mod by_thread;
mod clocks;
mod cores;
mod doubts;
mod findings;
mod job;
mod ledger;
mod metrics;
pub(crate) mod overhead;
mod pipes;
mod ranks;
mod ratios;
pub(crate) mod rows;
mod run;
mod selection;
pub(crate) mod shape;
mod split;
mod time;

use partitur_cube::{Error, Reader};

use crate::progress::Progress;
pub use activity::Activity;
pub use amount::Amount;
pub use by_thread::ByThread;
pub use findings::{Finding, FindingKind};
use ledger::Ledger;
pub use metrics::{MetricColumn, Split};
pub use overhead::Overhead;
pub use ranks::OverRanks;
pub use ratios::Ratio;
pub use run::{Run, Warning};
pub use selection::Selection;
use shape::Shape;
pub use split::{Efficiency, Factors, TimeSplit};
pub use time::Times;

/// A profile, by region and by call path.
#[derive(Clone, Debug)]
pub struct Summary {
    /// What ran, where and for how long.
    pub run: Run,
    /// Reasons to distrust the numbers.
    pub warnings: Vec<Warning>,
    /// Further reasons, which the run did not know of, such as too few cores or a high overhead.
    pub doubts: Vec<Warning>,
    /// What measuring is estimated to have cost, if the profile allows an estimate.
    pub overhead: Option<Overhead>,
    /// What the threads spent their time on; `None` if the profile has no times.
    pub split: Option<TimeSplit>,
    /// For a run of several ranks or threads.
    pub efficiency: Option<Efficiency>,
    /// What is worth changing, the most costly first.
    pub findings: Vec<Finding>,
    /// The metrics other than times and visits that have data.
    pub metrics: Vec<MetricColumn>,
    /// The metrics that have data but whose values are not single numbers.
    pub compound_metrics: Vec<String>,
    /// The ratios that [`metrics`](Self::metrics) allow.
    pub ratios: Vec<Ratio>,
    /// Every region that was called, largest self time first.
    pub regions: Vec<RegionCosts>,
    /// Every call path in pre-order, and among siblings the largest total time first.
    pub call_paths: Vec<CallPathCosts>,
}

/// What a region or a call path took.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// Its times and visits.
    pub times: Times,
    /// One entry for each of [`Summary::metrics`].
    pub metrics: Vec<Split>,
}

/// A region, over all the call paths that end in it. A total counts a recursive call once.
#[derive(Clone, Debug)]
pub struct RegionCosts {
    /// Its index in the profile's regions.
    pub region: usize,
    /// What its self time is spent on, in its costliest call path.
    pub activity: Activity,
    /// What it took.
    pub costs: Costs,
}

/// A call path.
#[derive(Clone, Debug)]
pub struct CallPathCosts {
    /// Its index in the profile's call nodes.
    pub node: usize,
    /// What its self time is spent on.
    pub activity: Activity,
    /// Whether another call path has its self time too, as with the tasks and phases of Score-P.
    pub is_restated: bool,
    /// Its parent's index in [`Summary::call_paths`].
    pub parent: Option<usize>,
    /// The number of call paths above it.
    pub depth: usize,
    /// What it took.
    pub costs: Costs,
}

impl Summary {
    /// Reads each row of `profile` once, and holds only a few at a time.
    pub fn of(profile: &Reader) -> Result<Self, Error> {
        Self::of_selection(profile, &Selection::default(), &Progress::default())
    }

    /// The same for a part of the profile.
    pub fn of_selection(
        profile: &Reader,
        selection: &Selection,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let definitions = profile.definitions();
        let shape = match &selection.regions {
            None => Shape::of(definitions),
            Some(focus) => Shape::within(definitions, Some(focus)),
        };
        let chosen = selection.locations(definitions);
        let activities = Activity::of_nodes(definitions);
        let mut ledger = Ledger::new(definitions, &activities);
        let (times, metrics) = rayon::join(
            || time::sweep(profile, &shape, &chosen, &mut ledger, progress),
            || metrics::sweep(profile, &shape, &chosen),
        );
        let (times, metrics) = (times?, metrics?);

        let mut heaviest = vec![(f64::NEG_INFINITY, Activity::Computation); shape.regions.len()];
        for ((node, times), &activity) in shape.nodes.iter().zip(&times.nodes).zip(&activities) {
            if let Some(region) = node.region.filter(|&region| times.own > heaviest[region].0) {
                heaviest[region] = (times.own, activity);
            }
        }
        let costs = |(times, metrics)| Costs { times, metrics };
        let regions = times.regions.into_iter().zip(metrics.regions).map(costs);
        let regions = (shape.regions.iter().zip(heaviest).zip(regions)).map(
            |((&region, (_, activity)), costs)| RegionCosts {
                region,
                activity,
                costs,
            },
        );
        let nodes = times.nodes.into_iter().zip(metrics.nodes).map(costs);

        let outside_mpi = times
            .threads
            .as_ref()
            .and_then(|_| ledger.outside_mpi(&times.ranks));
        let mut summary = Self {
            run: Run::new(definitions, &chosen, times.threads.as_deref(), outside_mpi),
            warnings: run::warnings(definitions),
            doubts: Vec::new(),
            overhead: None,
            split: None,
            efficiency: None,
            findings: Vec::new(),
            ratios: Ratio::among(&metrics.columns),
            metrics: metrics.columns,
            compound_metrics: metrics.compound,
            regions: regions.collect(),
            call_paths: largest_first(&shape, nodes.collect(), &activities),
        };
        if times.threads.is_some() {
            let is_whole = selection.regions.is_none() && !chosen.contains(&false);
            let job = job::Job::of(&ledger, &times.ranks, &chosen, is_whole);
            summary.split = Some(job.split());
            summary.efficiency = job.efficiency().filter(|_| selection.threads.is_empty());
            summary.overhead = Overhead::of(&ledger, job.seconds(), summary.is_sampled());
            summary.doubts = doubts::of(definitions, &summary, &job);
            if doubts::outlived_a_rank(&summary, &job) {
                summary.efficiency = None;
            } else {
                summary.findings = findings::of(
                    definitions,
                    &summary,
                    &job,
                    &times.balances,
                    times.ranks.count(),
                );
            }
        }
        summary
            .regions
            .sort_by(|a, b| b.costs.times.own.total_cmp(&a.costs.times.own));
        Ok(summary)
    }

    /// The [`warnings`](Self::warnings), then the [`doubts`](Self::doubts).
    pub fn distrust(&self) -> impl Iterator<Item = &Warning> + Clone {
        self.warnings.iter().chain(&self.doubts)
    }

    /// Whether the run left a warning of this kind.
    pub fn warns_of(&self, kind: &str) -> bool {
        self.warnings.iter().any(|warning| warning.kind == kind)
    }

    /// The one of the [`doubts`](Self::doubts) that is of this kind.
    pub fn doubt(&self, kind: &str) -> Option<&Warning> {
        self.doubts.iter().find(|doubt| doubt.kind == kind)
    }

    /// The doubt that says that threads waited for a core.
    pub fn shortage_of_cores(&self) -> Option<&Warning> {
        self.doubt("oversubscribed").or(self.doubt("busy_host"))
    }

    /// Whether the run took samples.
    pub fn is_sampled(&self) -> bool {
        self.metric("hits").is_some()
    }

    /// The index in [`metrics`](Self::metrics) of the one with this name.
    pub fn metric(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }
}

fn largest_first(
    shape: &Shape,
    mut nodes: Vec<Costs>,
    activities: &[Activity],
) -> Vec<CallPathCosts> {
    let mut paths = Vec::with_capacity(nodes.len());
    let roots = shape
        .tree
        .roots()
        .filter(|&root| !shape.nodes[root].is_hidden);
    let mut pending: Vec<_> = roots.map(|root| (root, None, 0)).collect();
    pending.reverse();
    while let Some((node, parent, depth)) = pending.pop() {
        let mut children: Vec<_> = shape.tree.children(node).collect();
        children.sort_by(|&a, &b| nodes[b].times.total.total_cmp(&nodes[a].times.total));
        pending.extend(
            children
                .into_iter()
                .rev()
                .map(|child| (child, Some(paths.len()), depth + 1)),
        );
        paths.push(CallPathCosts {
            node,
            activity: activities[node],
            is_restated: shape.nodes[node].region.is_none(),
            parent,
            depth,
            costs: std::mem::take(&mut nodes[node]),
        });
    }
    paths
}
