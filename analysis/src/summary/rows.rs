//! A call node's times and visits, location by location.

use partitur_cube::{Error, MetricKind, Reader, Rows};

use super::time::{METRICS, Times};

/// Less self time than this share of a node's total is an error of rounding.
const ROUNDING: f64 = 1e-12;

pub(crate) fn add_row(sum: &mut Vec<f64>, row: &[f64]) {
    sum.resize(row.len(), 0.0);
    sum.iter_mut()
        .zip(row)
        .for_each(|(sum, value)| *sum += value);
}

/// The self time that `total` leaves after the time `below` it.
pub(super) fn rest(total: f64, below: f64) -> f64 {
    let rest = total - below;
    if rest.abs() <= total * ROUNDING {
        0.0
    } else {
        rest
    }
}

pub(crate) fn largest(row: &[f64]) -> f64 {
    row.iter().copied().fold(0.0, f64::max)
}

/// One metric, and its values for the current node.
pub(crate) struct Column<'a> {
    pub rows: Option<Rows<'a>>,
    pub inclusive: bool,
    pub values: Vec<f64>,
}

impl<'a> Column<'a> {
    pub fn open(profile: &'a Reader, name: &str) -> Result<Self, Error> {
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

    pub fn read(&mut self, node: usize) -> Result<(), Error> {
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
pub(super) struct NodeRow<'a> {
    /// After [`read`](Self::read) its values are inclusive, whatever the file holds.
    pub time: Column<'a>,
    pub visits: Column<'a>,
    min: Column<'a>,
    max: Column<'a>,
    /// The self times.
    pub own: Vec<f64>,
    pub ran: Vec<bool>,
    /// The locations that the selection leaves out, whose values read as zero.
    left_out: Vec<usize>,
}

impl<'a> NodeRow<'a> {
    pub fn open(profile: &'a Reader, chosen: &[bool]) -> Result<Self, Error> {
        let [time, visits, min, max] = METRICS.map(|name| Column::open(profile, name));
        let ran = vec![false; profile.definitions().locations.len()];
        Ok(Self {
            time: time?,
            visits: visits?,
            min: min?,
            max: max?,
            own: vec![0.0; ran.len()],
            ran,
            left_out: (0..chosen.len()).filter(|&l| !chosen[l]).collect(),
        })
    }

    /// `below` is the summed time of the node's children, or empty.
    pub fn read(
        &mut self,
        node: usize,
        below: &mut Vec<f64>,
        is_sampled: bool,
    ) -> Result<Times, Error> {
        for column in [
            &mut self.time,
            &mut self.visits,
            &mut self.min,
            &mut self.max,
        ] {
            column.read(node)?;
            for &location in &self.left_out {
                column.values[location] = 0.0;
            }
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
            let own = rest(total, below[location]);
            times.total += total;
            times.own += own;
            self.own[location] = own;
            // A thread with no visit and no time of its own only passes its children's time up.
            // One with time but no visit continued a visit that began on another thread.
            // A sampled function has no visits, and may have no time of its own.
            *ran = visits > 0.0 || own > 0.0 || (is_sampled && total > 0.0);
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
        times.own_slowest = largest(&self.own);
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
