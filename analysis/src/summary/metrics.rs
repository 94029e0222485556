//! Counters and user metrics, over threads.

use partitur_cube::{Error, Metric, MetricKind, Reader, Row, Rows, ValueType};

use super::shape::Shape;
use super::{Amount, time};
use crate::marks;

/// A metric that has a [`Split`] in all [`Costs`](super::Costs).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MetricColumn {
    /// Its name in the profile.
    pub name: String,
    /// Its unit; empty for a plain count.
    pub unit: String,
    /// Whether its values were scaled up from part of the run.
    pub estimated: bool,
}

/// A metric's value with and without the regions that were called.
///
/// Values are summed over threads, unless the metric's type is a minimum or a maximum.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    /// Without them.
    pub own: Amount,
    /// With them.
    pub total: Amount,
}

pub(super) struct Sweep {
    pub columns: Vec<MetricColumn>,
    pub compound: Vec<String>,
    pub nodes: Vec<Vec<Split>>,
    pub regions: Vec<Vec<Split>>,
}

pub(super) fn sweep(profile: &Reader, shape: &Shape, chosen: &[bool]) -> Result<Sweep, Error> {
    let definitions = profile.definitions();
    let mut sweep = Sweep {
        columns: Vec::new(),
        compound: Vec::new(),
        nodes: vec![Vec::new(); shape.nodes.len()],
        regions: vec![Vec::new(); shape.regions.len()],
    };
    for (index, metric) in definitions.metrics.iter().enumerate() {
        if time::METRICS.contains(&metric.name.as_str()) {
            continue;
        }
        let rows = profile.rows(index)?;
        if !rows.has_data() {
            continue;
        }
        if metric.value_type.is_compound() {
            sweep.compound.push(metric.name.clone());
            continue;
        }
        let estimated = definitions.attribute(&format!("{}{}", marks::ESTIMATED, metric.name));
        sweep.columns.push(MetricColumn {
            name: metric.name.clone(),
            unit: if matches!(&*metric.unit, "#" | "occ") {
                String::new()
            } else {
                metric.unit.clone()
            },
            estimated: estimated == Some("true"),
        });
        let nodes = by_node(rows, metric, shape, chosen)?;
        let regions = by_region(&nodes, metric.value_type, shape);
        for (all, new) in [(&mut sweep.nodes, nodes), (&mut sweep.regions, regions)] {
            all.iter_mut()
                .zip(new)
                .for_each(|(splits, split)| splits.push(split));
        }
    }
    Ok(sweep)
}

/// In a minimum or maximum, zero stands for "no value".
fn combine(value_type: ValueType, a: Amount, b: Amount) -> Amount {
    let extreme = match value_type {
        ValueType::MinDouble => f64::min,
        ValueType::MaxDouble => f64::max,
        _ => return a + b,
    };
    let values = [a.to_f64(), b.to_f64()]
        .into_iter()
        .filter(|&value| value != 0.0);
    Amount::Real(values.reduce(extreme).unwrap_or(0.0))
}

fn over_locations(row: Row, value_type: ValueType, chosen: &[bool]) -> Amount {
    if let Some(counts) = row.numbers::<u64>() {
        let counts = counts
            .zip(chosen)
            .map(|(count, &is_chosen)| count * u64::from(is_chosen));
        return Amount::Integer(counts.map(i128::from).sum());
    }
    row.values()
        .zip(chosen)
        .filter(|(_, is_chosen)| **is_chosen)
        .map(|(value, _)| Amount::of(value))
        .fold(Amount::default(), |a, b| combine(value_type, a, b))
}

fn by_node(
    mut rows: Rows,
    metric: &Metric,
    shape: &Shape,
    chosen: &[bool],
) -> Result<Vec<Split>, Error> {
    let mut nodes = Vec::with_capacity(shape.nodes.len());
    for node in 0..shape.nodes.len() {
        let amount = rows
            .get(node)?
            .map(|row| over_locations(row, metric.value_type, chosen));
        let amount = amount.unwrap_or_default();
        nodes.push(Split {
            own: amount,
            total: amount,
        });
    }
    let is_extreme = matches!(
        metric.value_type,
        ValueType::MinDouble | ValueType::MaxDouble
    );
    for (node, shape) in shape.nodes.iter().enumerate().rev() {
        let Some(parent) = shape.parent else { continue };
        let below = nodes[node].total;
        let Split { own, total } = &mut nodes[parent];
        match metric.kind {
            MetricKind::Inclusive if !is_extreme => *own = *own - below,
            MetricKind::Exclusive => *total = combine(metric.value_type, *total, below),
            _ => {}
        }
    }
    Ok(nodes)
}

fn by_region(nodes: &[Split], value_type: ValueType, shape: &Shape) -> Vec<Split> {
    let mut regions = vec![Split::default(); shape.regions.len()];
    for (node, shape) in nodes.iter().zip(&shape.nodes) {
        let Some(region) = shape.region.map(|region| &mut regions[region]) else {
            continue;
        };
        region.own = combine(value_type, region.own, node.own);
        if shape.outermost {
            region.total = combine(value_type, region.total, node.total);
        }
    }
    regions
}
