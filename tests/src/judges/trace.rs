//! Traces, read by `otf2-print` and by OTF2's Python module.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::Run;

/// Fields under their names in OTF2's Python module. A reference is its target's
/// name, and an enumerator is text such as `"FUNCTION"`.
pub type Record = BTreeMap<String, serde_json::Value>;

/// An OTF2 trace.
#[derive(Debug, Deserialize)]
pub struct Trace {
    /// The archive's properties, such as `PARTITUR::WARNING::<SLUG>`.
    pub properties: BTreeMap<String, String>,
    /// `timer_resolution`, `global_offset`, `trace_length` and `realtime_timestamp`.
    pub clock: Record,
    /// The definitions by kind: `regions`, `locations`, `metric_members`, `cart_topologies`, ...
    pub definitions: BTreeMap<String, Vec<Record>>,
    /// The events of all locations, in the order of time.
    pub events: Vec<Event>,
}

/// One event of a trace.
#[derive(Debug, Deserialize)]
pub struct Event {
    /// The record's name, such as `Enter` or `ParameterInt`.
    pub kind: String,
    /// An index into the definitions of `locations`.
    pub location: usize,
    /// The time stamp.
    pub ticks: u64,
    /// The time since the trace's start.
    pub seconds: f64,
    /// The record's own fields.
    pub fields: Record,
    /// The attached attributes by name.
    pub attributes: Record,
}

/// What `otf2-print` prints with these options. Any warning of its fails the test.
///
/// With `--silent` it checks a trace that is too long for [`Trace::read`].
#[track_caller]
pub fn otf2_print(anchor: impl AsRef<Path>, options: &[&str]) -> String {
    let finished = Run::new("otf2-print")
        .arg("-Werror")
        .args(options)
        .arg(anchor.as_ref())
        .ok();
    assert_eq!(
        finished.stderr,
        "",
        "while reading {}",
        anchor.as_ref().display()
    );
    finished.stdout
}

/// How often `otf2-print` shows each region entered in an experiment's trace, which may be too long
/// for [`Trace::read`]. Each must be left as often.
#[track_caller]
pub fn count_enters(experiment: impl AsRef<Path>) -> BTreeMap<String, u64> {
    let count = r#"set -o pipefail; otf2-print -Werror "$0/traces.otf2" | awk -F'"' '
        /^ENTER / { entered[$2]++; open[$2]++ }
        /^LEAVE / { open[$2]-- }
        END { for (name in open) print open[name], entered[name] + 0, name }'"#;
    let counting = Run::new("bash").args(["-c", count]);
    let finished = counting.arg(experiment.as_ref()).ok();
    assert_eq!(finished.stderr, "");
    let parse = |line: &str| {
        let balanced = line.strip_prefix("0 ");
        let rest = balanced.unwrap_or_else(|| panic!("still open, entered, region: {line}"));
        let (count, name) = rest.split_once(' ').unwrap();
        (name.into(), count.parse().unwrap())
    };
    finished.stdout.lines().map(parse).collect()
}

impl Trace {
    /// Reads a trace with both readers. Python manages some 50,000 events a second.
    #[track_caller]
    pub fn read(anchor: impl AsRef<Path>) -> Self {
        let listing = otf2_print(&anchor, &["--show-all"]);
        assert!(
            !listing.contains("INVALID <"),
            "a reference has no definition:\n{listing}"
        );
        super::ask_python("read_trace.py", anchor.as_ref())
    }

    /// The events of one kind.
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    /// How often a region is entered, on all locations.
    pub fn enters(&self, region: &str) -> usize {
        self.of_kind("Enter")
            .filter(|event| event.region() == Some(region))
            .count()
    }

    /// The entries into each call path, written as `outer/inner`, on all locations.
    ///
    /// Fails the test unless each location leaves exactly what it enters, innermost first.
    #[track_caller]
    pub fn call_paths(&self) -> BTreeMap<String, u64> {
        let mut stacks = vec![Vec::new(); self.definitions["locations"].len()];
        let mut paths = BTreeMap::new();
        for event in &self.events {
            let stack = &mut stacks[event.location];
            if event.kind == "Enter" {
                stack.extend(event.region());
                *paths.entry(stack.join("/")).or_default() += 1;
            } else if event.kind == "Leave" {
                assert_eq!(stack.pop(), event.region(), "{event:?}");
            }
        }
        assert!(stacks.iter().all(Vec::is_empty), "never left: {stacks:?}");
        paths
    }
}

impl Event {
    /// The name of the region, if the event has one.
    pub fn region(&self) -> Option<&str> {
        self.fields.get("region")?.as_str()
    }
}
