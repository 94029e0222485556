//! Times and visits, over threads.

use partitur_cube::{Error, MetricKind, Reader, Rows, Step};

use super::ranks::{OverRanks, Ranks};
use super::shape::Shape;
use crate::marks;

/// The times of a region or call path in seconds, and its visits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times {
    /// Its self time: in it but in no region that it called, summed over threads.
    pub own: f64,
    /// The time in it and all that it called, summed over threads.
    pub total: f64,
    /// The largest total of any one thread.
    pub slowest: f64,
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
    in_visits: f64,
}

impl Times {
    /// The mean length of a visit.
    pub fn mean(&self) -> Option<f64> {
        (self.visits > 0).then(|| self.in_visits / self.visits as f64)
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
    /// The time of each location; `None` if the profile has no times.
    pub threads: Option<Vec<f64>>,
    pub outside_mpi: Option<OverRanks>,
}

/// The metrics that [`Times`] stands for.
pub(super) const METRICS: [&str; 4] = ["time", "visits", "min_time", "max_time"];

/// Less self time than this share of a node's total is an error of rounding.
const ROUNDING: f64 = 1e-12;

/// Visits children before their parents, which need their sum for each location.
pub(super) fn sweep(profile: &Reader, shape: &Shape) -> Result<Sweep, Error> {
    let definitions = profile.definitions();
    let (locations, ranks) = (definitions.locations.len(), Ranks::of(definitions));
    let mut in_mpi = Vec::new();
    let mut row = NodeRow::open(profile)?;
    let mut nodes = vec![Times::default(); shape.nodes.len()];
    let mut regions = vec![RegionSum::default(); shape.regions.len()];
    for region in shape.nodes.iter().filter_map(|node| node.region) {
        regions[region].paths_left += 1;
    }
    let mut threads = vec![0.0; locations];
    // One entry per open node. It stays empty until a child is done, so depth costs no memory.
    let mut below: Vec<Vec<f64>> = Vec::new();

    let mark = (format!("{}time", marks::ESTIMATED), "true".into());
    let is_estimate = |node: usize| {
        let region = &definitions.regions[definitions.call_nodes[node].region];
        region.attributes.contains(&mark)
    };

    for step in shape.tree.walk() {
        let Step::Leave(node) = step else {
            below.push(Vec::new());
            continue;
        };
        let mut children = below.pop().unwrap_or_default();
        nodes[node] = row.read(node, &mut children)?;
        nodes[node].total_is_estimate = is_estimate(node);
        nodes[node].own_is_estimate =
            is_estimate(node) || shape.tree.children(node).any(is_estimate);
        nodes[node].ranks = ranks.spread(&row.time.values, &row.ran);
        if definitions.regions[definitions.call_nodes[node].region].paradigm == "mpi" {
            // Its self time, since MPI can call the program back, and that can call MPI.
            add_row(&mut in_mpi, &row.time.values);
            in_mpi
                .iter_mut()
                .zip(children)
                .for_each(|(sum, below)| *sum -= below);
        }
        if let Some(region) = shape.nodes[node].region {
            regions[region].add(&nodes[node], &row, shape.nodes[node].outermost, &ranks);
        }
        match below.last_mut() {
            Some(siblings) => add_row(siblings, &row.time.values),
            None if shape.nodes[node].restates => {}
            None => add_row(&mut threads, &row.time.values),
        }
    }
    let regions = regions.into_iter().map(|region| region.times).collect();
    let outside: Vec<f64> = threads
        .iter()
        .zip(&in_mpi)
        .map(|(all, mpi)| all - mpi)
        .collect();
    let is_main: Vec<bool> = definitions
        .locations
        .iter()
        .map(|location| location.rank == 0)
        .collect();
    Ok(Sweep {
        outside_mpi: ranks
            .spread(&outside, &is_main)
            .filter(|_| !in_mpi.is_empty() && row.time.rows.is_some()),
        nodes,
        regions,
        threads: row.time.rows.is_some().then_some(threads),
    })
}

fn add_row(sum: &mut Vec<f64>, row: &[f64]) {
    sum.resize(row.len(), 0.0);
    sum.iter_mut()
        .zip(row)
        .for_each(|(sum, value)| *sum += value);
}

fn largest(row: &[f64]) -> f64 {
    row.iter().copied().fold(0.0, f64::max)
}

/// One metric, and its values for the current node.
struct Column<'a> {
    rows: Option<Rows<'a>>,
    inclusive: bool,
    values: Vec<f64>,
}

impl<'a> Column<'a> {
    fn open(profile: &'a Reader, name: &str) -> Result<Self, Error> {
        let definitions = profile.definitions();
        let metric = definitions.find_metric(name);
        Ok(Self {
            rows: metric
                .map(|metric| profile.rows(metric))
                .transpose()?
                .filter(Rows::has_data),
            inclusive: metric.is_some_and(|m| definitions.metrics[m].kind == MetricKind::Inclusive),
            values: vec![0.0; definitions.locations.len()],
        })
    }

    fn read(&mut self, node: usize) -> Result<(), Error> {
        let Some(row) = self
            .rows
            .as_mut()
            .map(|rows| rows.get(node))
            .transpose()?
            .flatten()
        else {
            self.values.fill(0.0);
            return Ok(());
        };
        self.values.clear();
        if let Some(values) = row.numbers::<f64>() {
            self.values.extend(values);
        } else if let Some(values) = row.numbers::<u64>() {
            self.values.extend(values.map(|value| value as f64));
        } else {
            self.values
                .extend(row.values().map(|value| value.as_f64().unwrap_or(f64::NAN)));
        }
        Ok(())
    }
}

/// The current node, location by location.
struct NodeRow<'a> {
    /// After [`read`](Self::read) its values are inclusive, whatever the file holds.
    time: Column<'a>,
    visits: Column<'a>,
    min: Column<'a>,
    max: Column<'a>,
    ran: Vec<bool>,
}

impl<'a> NodeRow<'a> {
    fn open(profile: &'a Reader) -> Result<Self, Error> {
        let [time, visits, min, max] = METRICS.map(|name| Column::open(profile, name));
        let ran = vec![false; profile.definitions().locations.len()];
        Ok(Self {
            time: time?,
            visits: visits?,
            min: min?,
            max: max?,
            ran,
        })
    }

    /// `below` is the summed time of the node's children, or empty.
    fn read(&mut self, node: usize, below: &mut Vec<f64>) -> Result<Times, Error> {
        for column in [
            &mut self.time,
            &mut self.visits,
            &mut self.min,
            &mut self.max,
        ] {
            column.read(node)?;
        }
        below.resize(self.ran.len(), 0.0);
        if !self.time.inclusive {
            add_row(&mut self.time.values, below);
        }

        let mut times = Times {
            slowest: largest(&self.time.values),
            ..Times::default()
        };
        let (mut min, mut max) = (f64::INFINITY, f64::NEG_INFINITY);
        for (location, ran) in self.ran.iter_mut().enumerate() {
            let (total, visits) = (self.time.values[location], self.visits.values[location]);
            let own = total - below[location];
            let own = if own.abs() <= total * ROUNDING {
                0.0
            } else {
                own
            };
            times.total += total;
            times.own += own;
            // A thread with no visit and no time of its own only passes its children's time up.
            // One with time but no visit continued a visit that began on another thread.
            *ran = visits > 0.0 || own > 0.0;
            if !*ran {
                continue;
            }
            times.threads += 1;
            times.visits = times.visits.saturating_add(visits as u64);
            times.in_visits += total;
            if visits > 0.0 || self.max.values[location] > 0.0 {
                min = min.min(self.min.values[location]);
                max = max.max(self.max.values[location]);
            }
        }
        times.min = self
            .min
            .rows
            .as_ref()
            .and(Some(min))
            .filter(|min| min.is_finite());
        times.max = self
            .max
            .rows
            .as_ref()
            .and(Some(max))
            .filter(|max| max.is_finite());
        Ok(times)
    }
}

/// A region's times. Its rows are held only from its first call path to its last.
#[derive(Clone, Default)]
struct RegionSum {
    times: Times,
    paths_left: usize,
    totals: Vec<f64>,
    ran: Vec<bool>,
}

impl RegionSum {
    fn add(&mut self, path: &Times, row: &NodeRow, outermost: bool, ranks: &Ranks) {
        self.paths_left -= 1;
        if self.paths_left == 0 && self.ran.is_empty() {
            self.times = *path;
            return;
        }
        self.times.add_path(path);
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
            self.times.ranks = ranks.spread(&self.totals, &self.ran);
            self.times.slowest = largest(&std::mem::take(&mut self.totals));
            self.times.threads = std::mem::take(&mut self.ran)
                .iter()
                .filter(|&&ran| ran)
                .count();
        }
    }
}
