//! The command that will tell the most after this one.

use partitur_analysis::summary::{Activity, FindingKind};

use super::Report;

pub struct Next {
    /// A line for a shell.
    pub command: String,
    /// What it is for.
    pub purpose: &'static str,
}

pub fn after(report: &Report) -> Next {
    let summary = report.summary;
    let on_this = |verb, purpose| Next {
        command: format!("partitur {verb} {}", report.experiment.shell_word()),
        purpose,
    };
    let sampling = |purpose| Next {
        command: "partitur run --sample PROGRAM".into(),
        purpose,
    };
    let is_about_waiting = summary.findings.first().is_some_and(|finding| {
        use FindingKind::*;
        matches!(
            finding.kind,
            RankImbalance | ThreadImbalance | MpiTime | BarrierWaiting | LockContention
        )
    });
    let has_doubt = |kind: &str| summary.doubt(kind).is_some();
    let is_parallel = summary.efficiency.is_some();

    if summary.warns_of("running") {
        on_this("top", "what each thread is doing now")
    } else if summary.warns_of("crashed") && !report.tree {
        on_this("report --tree", "the call paths up to the crash")
    } else if has_doubt("early_end") && !report.tree {
        on_this("report --tree", "the call paths up to the end")
    } else if has_doubt("too_short") {
        sampling("the time of short functions, on a build without hooks")
    } else if summary.overhead.is_some_and(|overhead| overhead.distorts()) && !summary.is_sampled()
    {
        on_this("score -r", "which regions cause the overhead")
    } else if is_about_waiting && report.experiment.trace.is_some() {
        on_this("waits", "who waited for whom")
    } else if is_mostly_unmarked(report) {
        sampling("the functions in the unmarked code")
    } else if is_about_waiting && is_parallel {
        Next {
            command: "partitur run --trace PROGRAM".into(),
            purpose: "a trace, for `partitur waits`",
        }
    } else if report.tree {
        on_this("view", "all of it in a browser")
    } else {
        on_this("report --tree", "the same by call path")
    }
}

/// Whether most of the computation is in no region but the program's own.
fn is_mostly_unmarked(report: &Report) -> bool {
    /// A shorter run would give too few samples.
    const LEAST_SECONDS: f64 = 0.05;
    let Some(split) = report
        .summary
        .split
        .filter(|split| split.seconds >= LEAST_SECONDS)
    else {
        return false;
    };
    let root = report.summary.regions.iter().filter(|entry| {
        entry.activity == Activity::Computation
            && report.definitions.regions[entry.region].paradigm == "measurement"
    });
    !report.summary.is_sampled()
        && root.map(|entry| entry.costs.times.own).sum::<f64>() > 0.5 * split.computation
}
