//! The finding about I/O.

use super::{Activity, Evidence, Finding, FindingKind};
use crate::wording::seconds;

/// A call that is shorter has hardly entered the kernel.
const BUFFERED: f64 = 200e-9;

pub(super) fn finding(evidence: &Evidence) -> Option<Finding> {
    let is_io = |activity| matches!(activity, Activity::Io | Activity::MpiIo);
    let top = evidence.heaviest(|path| is_io(path.activity))?;
    let mean = (top.visits > 0.0).then(|| top.own / top.visits);
    let calls = mean.map(|mean| format!(": {} calls of {}", top.visits, seconds(mean)));
    let message = format!(
        "I/O takes {} of the time, the largest part in {}{}.",
        evidence.percent(top.all),
        evidence.call(top.path),
        calls.unwrap_or_default()
    );
    let cost = evidence.of_run(top.all);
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
    evidence.matters(cost / 2.0).then_some(finding)
}
