//! Times and visits, over threads.

use std::mem::take;

use partitur_cube::{Error, Reader, Step};

use super::ledger::Ledger;
use super::ranks::{Balance, OverRanks, Ranks};
use super::rows::{Column, NodeRow, add_row, largest};
use super::shape::Shape;
use crate::marks;
use crate::progress::Progress;

/// The times of a region or call path in seconds, and its visits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    /// Its self time: in it but in no region that it called, summed over threads.
    pub own: f64,
    /// The time in it and all that it called, summed over threads.
    pub total: f64,
    /// The largest total of any one thread.
    pub slowest: f64,
    /// The largest self time of any one thread.
    pub own_slowest: f64,
    /// With several ranks: the totals of each rank's slowest thread in it.
    pub ranks: Option<OverRanks>,
    /// The threads that ran it. An OpenMP worker does not run the code that forked it.
    pub threads: usize,
    /// How often it was entered.
    pub visits: u64,
    /// The shortest visit, if the profile has one.
    pub min: Option<f64>,
    /// The longest visit.
    pub max: Option<f64>,
    /// Whether the total rests on a sample of the visits, as do all figures of single visits.
    pub total_is_estimate: bool,
    /// Whether the self time does: its own total, or that of a region that it calls.
    pub own_is_estimate: bool,
    /// The summed length of all visits. Unlike the total it includes recursive visits, and
    /// leaves out threads that did not run it.
    pub(super) in_visits: f64,
}

impl Times {
    /// The mean length of a visit.
    pub fn mean(&self) -> Option<f64> {
        (self.visits > 0).then(|| self.in_visits / self.visits as f64)
    }

    /// The most total time of a rank, or with one process of a thread, divided by the mean.
    pub fn imbalance(&self) -> Option<f64> {
        let (max, mean) = match self.ranks {
            Some(ranks) => (ranks.max, ranks.mean),
            None if self.threads > 1 => (self.slowest, self.total / self.threads as f64),
            None => return None,
        };
        // A total may include threads that did not run the region, only what it forked.
        (mean > 0.0).then(|| (max / mean).max(1.0))
    }

    /// Adds what adds up over call paths whether or not they are nested.
    fn add_path(&mut self, path: &Self) {
        self.own += path.own;
        self.total_is_estimate |= path.total_is_estimate;
        self.own_is_estimate |= path.own_is_estimate;
        self.visits = self.visits.saturating_add(path.visits);
        self.in_visits += path.in_visits;
        self.min = self.min.into_iter().chain(path.min).reduce(f64::min);
        self.max = self.max.into_iter().chain(path.max).reduce(f64::max);
    }
}

pub(super) struct Sweep {
    pub nodes: Vec<Times>,
    pub regions: Vec<Times>,
    /// One for each region.
    pub balances: Vec<Balance>,
    /// The time of each location; `None` if the profile has no times.
    pub threads: Option<Vec<f64>>,
    pub ranks: Ranks,
}

/// The metrics that [`Times`] stands for.
pub(super) const METRICS: [&str; 4] = ["time", "visits", "min_time", "max_time"];

/// Visits children before their parents, which need their sum for each location.
pub(super) fn sweep(
    profile: &Reader,
    shape: &Shape,
    chosen: &[bool],
    ledger: &mut Ledger,
    progress: &Progress,
) -> Result<Sweep, Error> {
    let definitions = profile.definitions();
    let ranks = Ranks::of(definitions, chosen);
    let mut row = NodeRow::open(profile, chosen)?;
    let mut blocks = Column::open(profile, "allocations")?;
    let mut nodes = vec![Times::default(); shape.nodes.len()];
    let mut regions = vec![RegionSum::default(); shape.regions.len()];
    for region in shape.nodes.iter().filter_map(|node| node.region) {
        regions[region].paths_left += 1;
    }
    let mut threads = vec![0.0; chosen.len()];
    // One entry per open node. It stays empty until a child is done, so depth costs no memory.
    let mut below: Vec<Vec<f64>> = Vec::new();

    let mark = (format!("{}time", marks::ESTIMATED), "true".into());
    let is_estimate = |node: usize| {
        let region = &definitions.regions[definitions.call_nodes[node].region];
        region.attributes.contains(&mark)
    };

    progress.expect(nodes.len() as u64);
    for step in shape.tree.walk() {
        let Step::Leave(node) = step else {
            below.push(Vec::new());
            continue;
        };
        let mut children = below.pop().unwrap_or_default();
        progress.advance(1);
        if shape.nodes[node].is_hidden {
            continue;
        }
        let region = &definitions.regions[definitions.call_nodes[node].region];
        nodes[node] = row.read(node, &mut children, region.paradigm == "sampling")?;
        nodes[node].total_is_estimate = is_estimate(node);
        nodes[node].own_is_estimate =
            is_estimate(node) || shape.tree.children(node).any(is_estimate);
        nodes[node].ranks = ranks.spread(&row.time.values, &row.ran);
        if let Some(region) = shape.nodes[node].region {
            ledger.add(node, &row);
            if blocks.rows.is_some() {
                blocks.read(node)?;
                ledger.add_allocations(&blocks.values, chosen);
            }
            regions[region].add(&nodes[node], &row, shape.nodes[node].outermost, &ranks);
        }
        match below.last_mut() {
            Some(siblings) => add_row(siblings, &row.time.values),
            None if shape.nodes[node].restates => {}
            None => add_row(&mut threads, &row.time.values),
        }
    }
    let regions = regions.into_iter().map(|sum| (sum.times, sum.balance));
    let (regions, balances) = regions.unzip();
    Ok(Sweep {
        nodes,
        regions,
        balances,
        threads: row.time.rows.is_some().then_some(threads),
        ranks,
    })
}

/// A region's times. Its rows are held only from its first call path to its last.
#[derive(Clone, Default)]
struct RegionSum {
    times: Times,
    balance: Balance,
    paths_left: usize,
    totals: Vec<f64>,
    own: Vec<f64>,
    ran: Vec<bool>,
}

impl RegionSum {
    fn add(&mut self, path: &Times, row: &NodeRow, outermost: bool, ranks: &Ranks) {
        self.paths_left -= 1;
        if self.paths_left == 0 && self.ran.is_empty() {
            self.times = *path;
            self.balance = ranks.balance(&row.own, &row.ran);
            return;
        }
        self.times.add_path(path);
        add_row(&mut self.own, &row.own);
        if outermost {
            self.times.total += path.total;
            add_row(&mut self.totals, &row.time.values);
        }
        self.ran.resize(row.ran.len(), false);
        self.ran
            .iter_mut()
            .zip(&row.ran)
            .for_each(|(any, this)| *any |= this);
        if self.paths_left == 0 {
            let (totals, own, ran) = (
                take(&mut self.totals),
                take(&mut self.own),
                take(&mut self.ran),
            );
            self.times.ranks = ranks.spread(&totals, &ran);
            self.times.slowest = largest(&totals);
            self.times.own_slowest = largest(&own);
            self.times.threads = ran.iter().filter(|&&ran| ran).count();
            self.balance = ranks.balance(&own, &ran);
        }
    }
}
