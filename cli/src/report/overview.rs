//! The sentences above the tables.

use partitur_analysis::summary::{Efficiency, Factors, Finding, Run, Summary, TimeSplit};
use partitur_analysis::wording::file_name;

use super::Report;
use crate::output::{number, warning};

/// Every reason to distrust the numbers.
pub fn distrust(summary: &Summary) -> Vec<String> {
    let mut lines: Vec<_> = summary.distrust().map(warning).collect();
    let estimates = summary.metrics.iter().filter(|metric| metric.estimated);
    let estimates: Vec<_> = estimates.map(|metric| &*metric.name).collect();
    if !estimates.is_empty() {
        let names = estimates.join(", ");
        lines.push(format!(
            "warning: ~ marks estimates, scaled up from part of the run: {names}."
        ));
    }
    lines
}

/// What ran, where and for how long.
pub fn run(report: &Report, is_terse: bool) -> Vec<String> {
    let summary = report.summary;
    let mut lines = vec![headline(&summary.run, report.selected.as_deref())];
    let creator = summary
        .run
        .creator
        .as_ref()
        .filter(|_| !is_terse)
        .map(|creator| format!(", written by {creator}"));
    let overhead = summary
        .overhead
        .filter(|it| !it.distorts())
        .map(|it| match it.share {
            ..0.001 => "; overhead under 0.1%".into(),
            share => format!("; overhead about {}", number::percent(share)),
        });
    lines.push(format!(
        "Experiment {}{}{}",
        report.experiment.path.display(),
        creator.unwrap_or_default(),
        overhead
            .filter(|_| summary.run.creator.is_some())
            .unwrap_or_default()
    ));
    if let Some(ranks) = summary.run.outside_mpi.filter(|_| !is_terse) {
        let [min, mean, max] = [ranks.min, ranks.mean, ranks.max].map(number::seconds);
        lines.push(format!(
            "Rank {} is the slowest, with {max} outside MPI (mean {mean}, least {min}).",
            ranks.slowest
        ));
    }
    lines
}

fn headline(run: &Run, selected: Option<&str>) -> String {
    let program = run.program.as_deref().unwrap_or("The program");
    let selected = selected.map(|selected| format!(", {selected},"));
    let length = run
        .seconds
        .map(|seconds| format!(" for {}", number::seconds(seconds)));
    let hosts = match &run.hosts[..] {
        [] => String::new(),
        [only] => format!(" on {only}"),
        [first, second] => format!(" on {first} and {second}"),
        [first, .., last] => format!(" on {} hosts, {first} to {last}", run.hosts.len()),
    };
    let processes = number::of(run.processes, "process", "processes");
    let threads = number::of(run.threads, "thread", "threads");
    format!(
        "{program}{} ran{}{hosts} ({processes}, {threads})",
        selected.unwrap_or_default(),
        length.unwrap_or_default()
    )
}

/// The split of the time and the efficiencies; nothing for a run that only computes.
pub fn time(summary: &Summary) -> Vec<String> {
    let Some(split) = &summary.split else {
        return Vec::new();
    };
    let mut lines = Vec::from_iter(set_apart(split));
    let whole = split.whole();
    let parts = split
        .parts()
        .into_iter()
        .filter(|&(.., seconds)| seconds > 0.005 * whole);
    let parts: Vec<_> = parts
        .map(|(label, _, seconds)| format!("{label} {:.0}%", 100.0 * seconds / whole))
        .collect();
    if !parts.is_empty() && (!lines.is_empty() || split.computation < 0.995 * whole) {
        lines.push(format!("Time: {}", parts.join(", ")));
    }
    if let Some(Efficiency {
        overall,
        mpi,
        openmp,
        plain_threads,
        sleeping_threads,
    }) = summary.efficiency
    {
        let models = [
            ("Parallel", Some(overall)),
            ("     MPI", mpi),
            ("  OpenMP", openmp),
        ];
        lines.extend(
            models
                .into_iter()
                .filter_map(|(name, factors)| Some(product(name, factors?))),
        );
        if let (Some(line), Some(threads)) = (lines.last_mut(), plain_threads) {
            line.push_str(&format!(", on {threads} threads"));
            if sleeping_threads > 0 {
                line.push_str(&format!("; {sleeping_threads} more only slept"));
            }
        }
    }
    lines
}

fn product(name: &str, factors: Factors) -> String {
    let [parallel, balance, rest] = [
        factors.parallel,
        factors.load_balance,
        factors.communication,
    ]
    .map(|factor| format!("{:.0}%", 100.0 * factor));
    format!("{name} efficiency {parallel} = load balance {balance} × communication {rest}")
}

fn set_apart(split: &TimeSplit) -> Option<String> {
    let parts = [
        (split.startup, "of MPI start-up and end"),
        (split.unrecorded, "with recording off"),
    ];
    let parts = parts.into_iter().filter(|&(seconds, _)| seconds > 0.0);
    let parts = parts.map(|(seconds, what)| format!("{} {what}", number::seconds(seconds)));
    let parts = parts.reduce(|first, second| format!("{first} and {second}"))?;
    Some(format!(
        "Set apart: {parts}. That leaves {}.",
        number::seconds(split.seconds)
    ))
}

/// A finding with its source, which is cut to its file's name, and maybe its advice.
pub fn finding(finding: &Finding, with_advice: bool) -> String {
    let source = finding
        .source
        .as_ref()
        .map(|(file, line)| format!("{}:{line}", file_name(file)));
    // An OpenMP construct is named after its line.
    let mut text = match source.filter(|source| !finding.message.contains(source)) {
        Some(source) => format!("{} ({source}).", finding.message.trim_end_matches('.')),
        None => finding.message.clone(),
    };
    if with_advice {
        text.extend([" ", finding.advice]);
    }
    text
}
