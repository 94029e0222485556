//! Counters per call path and in the trace.

mod availability;
mod lifetimes;
mod plugins;
mod values;

use partitur_tests::{Profile, Run, Scratch, Trace};

fn built() -> Scratch {
    let scratch = Scratch::new();
    // Lazy binding would fault in the program's regions.
    scratch.compile("counters.c", &["-Wl,-z,now"]);
    scratch
}

fn case(scratch: &Scratch, which: &str) -> Run {
    scratch.measure(scratch.join("counters")).arg(which)
}

fn count(profile: &Profile, path: &str, metric: &str) -> f64 {
    profile.node(path).total(metric)
}

/// The trace, which must also pass our own check.
fn checked_trace(scratch: &Scratch) -> Trace {
    scratch.partitur("check experiment").ok();
    scratch.trace()
}

fn members(trace: &Trace) -> Vec<&str> {
    trace.definitions["metric_members"]
        .iter()
        .map(|member| member["name"].as_str().unwrap())
        .collect()
}

/// The values before each Enter and Leave of `region`. Every such event must have them.
fn readings(trace: &Trace, region: &str) -> Vec<Vec<f64>> {
    let mut found = Vec::new();
    let mut previous = vec![None; trace.definitions["locations"].len()];
    for event in &trace.events {
        let before = previous[event.location].replace(event);
        if event.kind == "Enter" || event.kind == "Leave" {
            let metric =
                before.filter(|before| before.kind == "Metric" && before.ticks == event.ticks);
            let values = metric
                .unwrap_or_else(|| panic!("{before:?} precedes {event:?}"))
                .fields["values"]
                .as_array();
            if event.region() == Some(region) {
                found.push(
                    values
                        .unwrap()
                        .iter()
                        .map(|value| value.as_f64().unwrap())
                        .collect(),
                );
            }
        }
    }
    found
}
