//! Runs the programs of this crate, and judges their experiments with other people's readers.

mod compiling;
mod extras;
mod functions;
mod futures;
mod memory;
mod plugins;

use partitur_tests::{CallNode, Profile, Run, Scratch, Trace};
use std::collections::BTreeMap;

fn scenario(scratch: &Scratch, name: &str) -> Run {
    scratch.measure(env!("CARGO_BIN_EXE_scenarios")).arg(name)
}

/// Runs a program that must cause no warning, and whose trace must show its profile's visits.
#[track_caller]
fn measure(scratch: &Scratch, run: Run) -> (Profile, Trace) {
    assert_eq!(run.ok().stderr, "");
    let (profile, trace) = (scratch.profile(), scratch.trace());
    let mut entered = trace.call_paths();
    // An entry that resumes a future is no visit.
    let mut stacks = BTreeMap::<_, Vec<_>>::new();
    for event in &trace.events {
        let stack = stacks.entry(event.location).or_default();
        match event.kind.as_str() {
            "Enter" => stack.extend(event.region()),
            "Leave" => _ = stack.pop(),
            _ => {}
        }
        if event.attributes.contains_key("partitur::resumed") {
            *entered.get_mut(&stack.join("/")).unwrap() -= 1;
        }
    }
    let visited = profile.call_paths().into_iter();
    let visited = visited.filter(|(path, _)| !path.ends_with("MEASUREMENT OFF"));
    let visited: BTreeMap<_, _> = visited.map(|(path, n)| (path.to_owned(), n)).collect();
    assert_eq!(entered, visited);
    (profile, trace)
}

#[track_caller]
fn measure_scenario(name: &str) -> (Profile, Trace) {
    let scratch = Scratch::new();
    measure(&scratch, scenario(&scratch, name))
}

#[track_caller]
fn assert_paths(profile: &Profile, expected: &[(&str, u64)]) {
    assert_eq!(profile.call_paths(), expected.iter().copied().collect());
}

/// The parameters and visits of each node at `path`, as `a=1 b=2: 3`, in alphabetical order.
fn variants(profile: &Profile, path: &str) -> Vec<String> {
    let describe = |node: &CallNode| {
        let values: Vec<_> = (node.parameters.iter())
            .map(|(name, value)| format!("{name}={value}"))
            .collect();
        format!("{}: {}", values.join(" "), node.visits())
    };
    let nodes = profile.nodes.iter().filter(|node| node.path == path);
    let mut variants: Vec<_> = nodes.map(describe).collect();
    variants.sort();
    variants
}
