//! Where the time went: a profile's values, combined over all threads.

mod amount;
mod metrics;
mod ranks;
mod ratios;
mod run;
mod shape;
mod time;

use partitur_cube::{Error, Reader};

pub use amount::Amount;
pub use metrics::{MetricColumn, Split};
pub use ranks::OverRanks;
pub use ratios::Ratio;
pub use run::{Run, Warning};
use shape::Shape;
pub use time::Times;

/// A profile, by region and by call path.
#[derive(Clone, Debug)]
pub struct Summary {
    /// What ran, where and for how long.
    pub run: Run,
    /// Reasons to distrust the numbers.
    pub warnings: Vec<Warning>,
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
    /// What it took.
    pub costs: Costs,
}

/// A call path.
#[derive(Clone, Debug)]
pub struct CallPathCosts {
    /// Its index in the profile's call nodes.
    pub node: usize,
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
        let definitions = profile.definitions();
        let shape = Shape::of(definitions);
        let (times, metrics) = rayon::join(
            || time::sweep(profile, &shape),
            || metrics::sweep(profile, &shape),
        );
        let (times, metrics) = (times?, metrics?);

        let mut regions: Vec<_> = (shape.regions.iter().zip(times.regions).zip(metrics.regions))
            .map(|((&region, times), metrics)| RegionCosts {
                region,
                costs: Costs { times, metrics },
            })
            .collect();
        regions.sort_by(|a, b| b.costs.times.own.total_cmp(&a.costs.times.own));
        let nodes = times.nodes.into_iter().zip(metrics.nodes);
        let nodes = nodes
            .map(|(times, metrics)| Costs { times, metrics })
            .collect();

        Ok(Self {
            run: Run::new(definitions, times.threads.as_deref(), times.outside_mpi),
            warnings: run::warnings(definitions),
            ratios: Ratio::among(&metrics.columns),
            metrics: metrics.columns,
            compound_metrics: metrics.compound,
            regions,
            call_paths: largest_first(&shape, nodes),
        })
    }
}

fn largest_first(shape: &Shape, mut nodes: Vec<Costs>) -> Vec<CallPathCosts> {
    let mut paths = Vec::with_capacity(nodes.len());
    let mut pending: Vec<_> = shape.tree.roots().map(|root| (root, None, 0)).collect();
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
            parent,
            depth,
            costs: std::mem::take(&mut nodes[node]),
        });
    }
    paths
}
