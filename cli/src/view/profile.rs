//! What the page takes from the summary of a profile.

use partitur_analysis::summary::{Activity, Costs, Factors, Summary, TimeSplit};
use partitur_analysis::timeline::Kind;
use partitur_cube::{Definitions, ValueType};
use serde_json::{Value, json};

use super::regions::Regions;
use crate::terminal::safe;

/// Of regions, of call paths, and of files.
pub const MOST_ROWS: usize = 10_000;

/// What ran, and what is to be said about it.
pub fn run(definitions: &Definitions, summary: &Summary, regions: &mut Regions) -> Value {
    let findings = summary.findings.iter().map(|finding| {
        json!({
            "kind": finding.kind.slug(),
            "message": safe(&finding.message),
            "advice": finding.advice,
            "seconds": finding.seconds,
            "source": finding.source.as_ref().map(|(file, line)| format!("{file}:{line}")),
            "region": finding.region.map(|it| regions.index(&definitions.regions[it])),
            "rank": finding.rank,
            "thread": finding.thread,
        })
    });
    let efficiencies = summary.efficiency.iter().flat_map(|it| {
        let named = [
            ("", Some(it.overall)),
            ("MPI", it.mpi),
            ("OpenMP", it.openmp),
        ];
        named
            .into_iter()
            .filter_map(|(name, it)| Some(factors(name, it?)))
    });
    json!({
        "creator": summary.run.creator,
        "hosts": summary.run.hosts,
        "threads": summary.run.threads,
        "seconds": summary.run.seconds,
        "threadSeconds": summary.run.thread_seconds,
        "findings": Value::from_iter(findings),
        "split": Value::from_iter(summary.split.iter().flat_map(TimeSplit::parts).map(part)),
        "startup": summary.split.map_or(0.0, |split| split.startup),
        "efficiencies": Value::from_iter(efficiencies),
        "kinds": Kind::ALL.map(Kind::name),
        "metrics": metrics(definitions, summary),
    })
}

fn factors(name: &str, factors: Factors) -> Value {
    json!({
        "name": name,
        "parallel": factors.parallel,
        "loadBalance": factors.load_balance,
        "communication": factors.communication,
    })
}

fn part((label, activity, seconds): (&str, Activity, f64)) -> Value {
    json!({"label": label, "seconds": seconds, "kind": Kind::from(activity) as u8})
}

/// The metrics, then their ratios.
fn metrics(definitions: &Definitions, summary: &Summary) -> Value {
    let metrics = summary.metrics.iter().map(|metric| {
        let is_extreme = definitions.find_metric(&metric.name).is_some_and(|it| {
            let value_type = definitions.metrics[it].value_type;
            matches!(value_type, ValueType::MinDouble | ValueType::MaxDouble)
        });
        (&*metric.name, &*metric.unit, metric.estimated, !is_extreme)
    });
    let ratios = summary.ratios.iter().map(|ratio| {
        let unit = if ratio.is_share { "%" } else { "" };
        (ratio.name, unit, ratio.estimated, false)
    });
    let entry = |(name, unit, is_estimate, adds_up)| {
        json!({
            "name": name, "unit": unit, "isEstimate": is_estimate, "addsUp": adds_up,
        })
    };
    metrics.chain(ratios).map(entry).collect()
}

pub fn costs(summary: &Summary, Costs { times, metrics }: &Costs) -> Value {
    let amounts = (metrics.iter()).map(|it| json!([it.own.to_f64(), it.total.to_f64()]));
    let ratios = (summary.ratios.iter()).map(|it| json!([it.own(metrics), it.total(metrics)]));
    json!({
        "self": times.own,
        "total": times.total,
        "visits": times.visits,
        "mean": times.mean(),
        "min": times.min,
        "max": times.max.filter(|_| times.visits > 0),
        "imbalance": times.ranks.and(times.imbalance()),
        "slowestRank": times.ranks.map(|ranks| ranks.slowest),
        "selfIsEstimate": times.own_is_estimate,
        "totalIsEstimate": times.total_is_estimate,
        "metrics": Value::from_iter(amounts.chain(ratios)),
    })
}

/// The indices of the `most` call paths that took longest, ascending. None lacks its parent.
pub fn heaviest_paths(summary: &Summary, most: usize) -> Vec<usize> {
    let mut weights: Vec<f64> = Vec::with_capacity(summary.call_paths.len());
    for path in &summary.call_paths {
        let limit = path.parent.map_or(f64::MAX, |parent| weights[parent]);
        weights.push(path.costs.times.total.min(limit));
    }
    let mut paths: Vec<_> = (0..weights.len()).collect();
    paths.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    paths.truncate(most);
    paths.sort_unstable();
    paths
}

pub fn paths(
    definitions: &Definitions,
    summary: &Summary,
    chosen: &[usize],
    regions: &mut Regions,
) -> Value {
    let entry = |&index: &usize| {
        let path = &summary.call_paths[index];
        let node = &definitions.call_nodes[path.node];
        let parameters = (node.parameters.iter()).map(|it| format!("{}={}", it.name, it.value));
        json!({
            "region": regions.index(&definitions.regions[node.region]),
            "parent": path.parent.and_then(|parent| chosen.binary_search(&parent).ok()),
            "parameters": Vec::from_iter(parameters).join(", "),
            "costs": costs(summary, &path.costs),
        })
    };
    chosen.iter().map(entry).collect()
}
