//! The finding about I/O.

use super::{Activity, Evidence, Finding, FindingKind};
use crate::wording::seconds;

/// A call that is shorter has hardly entered the kernel.
const BUFFERED: f64 = 200e-9;

pub(super) fn finding(evidence: &Evidence) -> Option<Finding> {
    let is_io = |activity| matches!(activity, Activity::Io | Activity::MpiIo);
    let top = evidence.heaviest(|path| is_io(path.activity))?;
    let paths = evidence.summary.call_paths.iter();
    let piped: f64 = (paths.filter(|path| path.activity == Activity::Io))
        .map(|path| evidence.job.pipes.share(evidence.region(path)) * path.costs.times.own)
        .sum();
    let all = top.all - piped;
    let (cost, share) = (evidence.of_run(all), evidence.percent(all));
    if !evidence.matters(cost / 2.0) {
        return None;
    }
    // The heaviest call may be one that only waits.
    if piped > top.own / 2.0 {
        let message = format!("I/O takes {share} of the time, besides waiting for pipes.");
        return Some(Finding {
            advice: "See the table of files.",
            ..Finding::new(FindingKind::IoTime, cost, message)
        });
    }
    let mean = (top.visits > 0.0).then(|| top.own / top.visits);
    let calls = mean.map(|mean| format!(": {} calls of {}", top.visits, seconds(mean)));
    let message = format!(
        "I/O takes {share} of the time, the largest part in {}{}.",
        evidence.call(top.path),
        calls.unwrap_or_default()
    );
    let mut finding = evidence.about_path(FindingKind::IoTime, cost, top.path, message);
    // What MPI-IO calls is its work, and says nothing about what the program could change.
    let outermost = evidence
        .callers(top.path)
        .take_while(|path| is_io(path.activity));
    let region = evidence.region(outermost.last()?);
    let is_named = |words: [&str; 2]| words.iter().any(|word| region.name.contains(word));
    if is_named(["sync", "flush"]) {
        finding.advice = "Flush less often.";
    } else if region.role == "file io metadata" || is_named(["open", "close"]) {
        finding.advice = "Use fewer files, keep them open, and seek less.";
    } else if mean.is_some_and(|mean| mean < BUFFERED) {
        finding.advice = "They only use a buffer, and measuring is much of that time.";
    }
    Some(finding)
}
