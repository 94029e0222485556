//! The rules for ProgramBegin and ProgramEnd, and for the span of time that events may lie in.

use partitur_otf2::{LocationGroupId, LocationGroupType};

use super::Moment;
use super::judge::{Judge, flag};

/// When one location was active.
#[derive(Default)]
pub struct Span {
    pub group: LocationGroupId,
    pub first: Moment,
    pub last: Moment,
    pub begin: Option<Moment>,
    pub end: Option<Moment>,
    /// Whether damage hides its last events.
    pub is_cut: bool,
}

/// Keeps the first ProgramBegin or ProgramEnd in `slot`, and reports any other.
pub fn once(judge: &mut Judge<'_>, slot: &mut Option<Moment>, name: &str) {
    match slot {
        Some(first) => flag!(judge, Program, "the process has another {name} at {first}"),
        None => *slot = Some(judge.now),
    }
}

/// `spans` are those of the locations that have events, or may have had.
pub fn check(judge: &mut Judge<'_>, mut spans: Vec<Span>) {
    spans.sort_unstable_by_key(|span| (span.group, span.first));
    for process in spans.chunk_by(|a, b| a.group == b.group && a.group.defined().is_some()) {
        check_process(judge, process);
    }
    let Some(clock) = judge.catalog.definitions.clock() else {
        return;
    };
    let (start, stop) = (
        clock.global_offset,
        clock.global_offset.saturating_add(clock.trace_length),
    );
    for span in spans.iter().filter(|span| span.first.number > 0) {
        if let Some(outside) = [span.first, span.last]
            .into_iter()
            .find(|m| !(start..=stop).contains(&m.time))
        {
            flag!(
                judge.at(outside),
                ClockRange,
                "the trace is said to last from {start} to {stop}"
            );
        }
    }
}

fn check_process(judge: &mut Judge<'_>, process: &[Span]) {
    let (mut begin, mut end) = (None, None);
    for span in process {
        for (own, slot, name) in [
            (span.begin, &mut begin, "ProgramBegin"),
            (span.end, &mut end, "ProgramEnd"),
        ] {
            if let Some(moment) = own {
                once(judge.at(moment), slot, name);
            }
        }
    }
    let Some(either) = begin.or(end) else { return };
    let (id, judge) = (process[0].group, judge.at(either));
    let label = judge.catalog.label(id);
    if judge
        .catalog
        .definitions
        .location_group(id)
        .is_some_and(|group| group.kind != LocationGroupType::PROCESS)
    {
        flag!(judge, Program, "{label} is not a process");
    }
    if begin.is_some() != end.is_some() && !process.iter().any(|span| span.is_cut) {
        let (has, lacks) = if begin.is_some() {
            ("Begin", "End")
        } else {
            ("End", "Begin")
        };
        flag!(
            judge,
            Program,
            "{label} has a Program{has} but no Program{lacks}"
        );
    }
    for span in process.iter().filter(|span| span.first.number > 0) {
        if let Some(begin) = begin.filter(|begin| span.first.time < begin.time) {
            flag!(
                judge.at(span.first),
                Program,
                "this is earlier than the ProgramBegin at {begin}"
            );
        }
        if let Some(end) = end.filter(|end| span.last.time > end.time) {
            flag!(
                judge.at(span.last),
                Program,
                "this is later than the ProgramEnd at {end}"
            );
        }
    }
}
