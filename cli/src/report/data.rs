//! The report for programs: JSON and CSV.

use std::io::{Result, Write};

use partitur_analysis::summary::{Amount, Factors};
use partitur_cube::ParameterValue;
use serde_json::{Map, Value, json};

use super::section::Section;
use super::selection::Quantity;
use super::{Report, Row, next};
use crate::output::data::{object, warning, write_object, write_table};

/// The fields that both formats have, in the order of [`fields`].
#[rustfmt::skip]
const FIELDS: [&str; 18] = [
    "region", "file", "line", "visits", "self_seconds", "total_seconds", "share",
    "mean_seconds", "min_seconds", "max_seconds", "threads", "slowest_thread_seconds",
    "rank_min_seconds", "rank_mean_seconds", "rank_max_seconds", "slowest_rank",
    "self_estimated", "total_estimated",
];

/// Those that a tree has besides. A tree is a list, so that any parser copes with any depth.
const TREE_FIELDS: [&str; 3] = ["id", "parent", "depth"];

fn fields(report: &Report, row: &Row) -> impl Iterator<Item = Value> {
    let times = &row.costs.times;
    let timed = |seconds: Option<f64>| Value::from(report.summary.run.seconds.and(seconds));
    let place = [row.id.into(), row.parent.into(), row.depth.into()];
    let costs: [Value; FIELDS.len()] = [
        row.region.name.as_str().into(),
        row.region.file.as_str().into(),
        row.region.first_line.filter(|&line| line > 0).into(),
        times.visits.into(),
        timed(Some(times.own)),
        timed(Some(times.total)),
        timed(report.share(row)),
        timed(times.mean()),
        timed(times.min),
        timed(times.max),
        times.threads.into(),
        timed(Some(times.slowest)),
        timed(times.ranks.map(|ranks| ranks.min)),
        timed(times.ranks.map(|ranks| ranks.mean)),
        timed(times.ranks.map(|ranks| ranks.max)),
        report
            .summary
            .run
            .seconds
            .and(times.ranks)
            .map(|ranks| ranks.slowest)
            .into(),
        times.own_is_estimate.into(),
        times.total_is_estimate.into(),
    ];
    report
        .tree
        .then_some(place)
        .into_iter()
        .flatten()
        .chain(costs)
}

fn field_names(report: &Report) -> impl Iterator<Item = &'static str> {
    report
        .tree
        .then_some(TREE_FIELDS)
        .into_iter()
        .flatten()
        .chain(FIELDS)
}

/// The name and the self and total value of each metric.
fn metrics<'a>(report: &'a Report, row: &'a Row) -> impl Iterator<Item = (&'a str, [Value; 2])> {
    let columns = report.summary.metrics.iter().zip(&row.costs.metrics);
    shown(report, Quantity::Metric, columns)
        .map(|(metric, split)| (&*metric.name, [split.own, split.total].map(amount)))
}

fn ratios<'a>(report: &'a Report, row: &'a Row) -> impl Iterator<Item = (&'a str, [Value; 2])> {
    let splits = &row.costs.metrics;
    shown(report, Quantity::Ratio, &report.summary.ratios)
        .map(|r| (r.name, [r.own(splits), r.total(splits)].map(Value::from)))
}

/// Those of all metrics, or of all ratios, that `--metric` leaves in.
fn shown<T>(
    report: &Report,
    kind: fn(usize) -> Quantity,
    all: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = T> {
    let all = all.into_iter().enumerate();
    all.filter_map(move |(index, item)| report.shows(kind(index)).then_some(item))
}

fn amount(amount: Amount) -> Value {
    let exact = match amount {
        Amount::Integer(count) => serde_json::Number::from_i128(count),
        Amount::Real(_) => None,
    };
    exact.map_or_else(|| amount.to_f64().into(), Value::Number)
}

/// What the report concludes.
fn diagnosis(report: &Report) -> [(&'static str, Value); 5] {
    let summary = report.summary;
    let split = summary.split.map(|split| {
        json!({
            "seconds": split.seconds,
            "mpi_startup_seconds": split.startup,
            "unrecorded_seconds": split.unrecorded,
            "thread_seconds": split.whole(),
            "computation": split.computation,
            "mpi": split.mpi,
            "openmp_overhead": split.openmp_overhead,
            "waiting": split.waiting,
            "idle": split.idle,
            "io": split.io,
            "measurement": split.measurement,
        })
    });
    let factors = |it: Factors| {
        json!({
            "parallel": it.parallel,
            "load_balance": it.load_balance,
            "communication": it.communication,
        })
    };
    let efficiency = summary.efficiency.map(|efficiency| {
        let mut object = factors(efficiency.overall);
        object["mpi"] = efficiency.mpi.map(factors).into();
        object["openmp"] = efficiency.openmp.map(factors).into();
        object["plain_threads"] = efficiency.plain_threads.into();
        object["sleeping_threads"] = efficiency.sleeping_threads.into();
        object
    });
    let overhead = summary.overhead.map(|it| {
        json!({
            "seconds": it.seconds,
            "share": it.share,
            "visits": it.visits,
            "calibrated": it.is_calibrated,
        })
    });
    let findings = summary.findings.iter().map(|finding| {
        json!({
            "kind": finding.kind.slug(),
            "message": finding.message,
            "advice": finding.advice,
            "seconds": finding.seconds,
            "region": finding.region.map(|region| &report.definitions.regions[region].name),
            "file": finding.source.as_ref().map(|(file, _)| file),
            "line": finding.source.as_ref().map(|(_, line)| line),
            "rank": finding.rank,
            "thread": finding.thread,
        })
    });
    [
        ("overhead", overhead.into()),
        ("split", split.into()),
        ("efficiency", efficiency.into()),
        ("findings", findings.collect()),
        ("next", next::after(report).command.into()),
    ]
}

/// Everything but the rows.
fn head(report: &Report, sections: &[Section]) -> Vec<(&'static str, Value)> {
    let (summary, run) = (report.summary, &report.summary.run);
    let warnings = summary.distrust().map(warning);
    let metrics = shown(report, Quantity::Metric, &summary.metrics)
        .map(|m| json!({"name": m.name, "unit": m.unit, "estimated": m.estimated}));
    let ratios = shown(report, Quantity::Ratio, &summary.ratios)
        .map(|r| json!({"name": r.name, "estimated": r.estimated}));
    let head = [
        ("warnings", warnings.collect()),
        (
            "experiment",
            report.experiment.path.to_string_lossy().into(),
        ),
        ("selection", json!(report.selected)),
        ("program", json!(run.program)),
        ("creator", json!(run.creator)),
        ("hosts", json!(run.hosts)),
        ("processes", json!(run.processes)),
        ("threads", json!(run.threads)),
        ("seconds", json!(run.seconds)),
        (
            "thread_seconds",
            json!(run.seconds.and(Some(run.thread_seconds))),
        ),
        (
            "slowest_rank",
            json!(run.outside_mpi.map(|ranks| ranks.slowest)),
        ),
        ("metrics", metrics.collect()),
        ("ratios", ratios.collect()),
    ];
    let sections = sections.iter().map(|it| (it.key, it.json.clone()));
    head.into_iter()
        .chain(diagnosis(report))
        .chain(sections)
        .collect()
}

/// Without `top` it has no rows.
pub fn write_json(
    out: &mut impl Write,
    report: &Report,
    sections: &[Section],
    top: Option<usize>,
) -> Result<()> {
    let key = if report.tree { "call_paths" } else { "regions" };
    let rows = top.map(|top| {
        report
            .heaviest(top)
            .into_iter()
            .map(|row| json_row(report, row))
    });
    write_object(out, head(report, sections), rows.map(|rows| (key, rows)))
}

fn json_row(report: &Report, row: &Row) -> Map<String, Value> {
    let mut object = object(field_names(report), fields(report, row));
    object.insert("activity".into(), row.activity.slug().into());
    object.insert("max_over_mean".into(), row.costs.times.imbalance().into());
    if report.tree {
        let parameters = row.parameters.iter().map(|parameter| {
            let value = match &parameter.value {
                ParameterValue::Integer(value) => amount(Amount::Integer(*value)),
                ParameterValue::Float(value) => json!(value),
                ParameterValue::String(value) => json!(value),
            };
            json!({"name": parameter.name, "value": value})
        });
        object.insert("parameters".into(), parameters.collect());
    }
    let split = |(name, [own, total]): (&str, [Value; 2])| {
        (name.to_owned(), json!({"self": own, "total": total}))
    };
    object.insert("metrics".into(), metrics(report, row).map(split).collect());
    object.insert("ratios".into(), ratios(report, row).map(split).collect());
    object
}

pub fn write_csv(out: &mut impl Write, report: &Report, top: usize) -> Result<()> {
    let summary = report.summary;
    let metric_names = shown(report, Quantity::Metric, &summary.metrics)
        .map(|metric| (&*metric.name, metric.estimated));
    let ratio_names =
        shown(report, Quantity::Ratio, &summary.ratios).map(|ratio| (ratio.name, ratio.estimated));
    let splits = metric_names
        .chain(ratio_names)
        .flat_map(|(name, estimated)| {
            ["self", "total"].map(|part| {
                format!(
                    "{part}:{name}{}",
                    if estimated { " (estimated)" } else { "" }
                )
            })
        });
    let header = field_names(report)
        .chain(report.tree.then_some("parameters"))
        .map(String::from)
        .chain(splits);

    let rows = report.heaviest(top).into_iter().map(|row| {
        let parameters = report.tree.then(|| row.parameter_list().into());
        let splits = metrics(report, row)
            .chain(ratios(report, row))
            .flat_map(|(_, split)| split);
        fields(report, row).chain(parameters).chain(splits)
    });
    write_table(out, header, rows)
}

/// Each value of the JSON report's head, under a name such as `findings.0.rank`.
pub fn write_summary_csv(
    out: &mut impl Write,
    report: &Report,
    sections: &[Section],
) -> Result<()> {
    fn flatten(name: String, value: Value, rows: &mut Vec<[Value; 2]>) {
        match value {
            Value::Object(parts) => parts
                .into_iter()
                .for_each(|(key, part)| flatten(format!("{name}.{key}"), part, rows)),
            Value::Array(parts) => parts
                .into_iter()
                .enumerate()
                .for_each(|(index, part)| flatten(format!("{name}.{index}"), part, rows)),
            value => rows.push([name.into(), value]),
        }
    }
    let mut rows = Vec::new();
    for (key, value) in head(report, sections) {
        flatten(key.into(), value, &mut rows);
    }
    write_table(out, ["name", "value"], rows)
}
