//! Samples at five times the usual rate disturb nothing. The program checks each of its calls.

use super::*;
use partitur_tests::program_source;

const TRIALS: [&str; 5] = ["libraries", "calls", "stacks", "signals", "processes"];

fn stressed(start: fn(&Scratch, &Path) -> Run) -> Profile {
    let scratch = Scratch::new();
    // Binding a symbol late takes more stack than some of its threads have.
    let program = build(&scratch, "stress.cpp", &["-Wl,-z,now"]);
    for name in ["first", "second"] {
        let flags = ["-O1", "-shared", "-fPIC", "-Wl,--build-id=none"];
        let compiler = scratch.command("gcc").args(flags);
        compiler
            .args([format!("-DNAME=in_{name}"), format!("-o{name}.so")])
            .arg(program_source("sampling/plugin.c"))
            .ok();
    }
    let run = start(&scratch, &program).env("SCOREP_SAMPLING_EVENTS", "timer@200");
    // The trials end in an `exec`, which leaves the experiment to the next command.
    assert_eq!(run.arg("150").args(TRIALS).ok().stdout, "done\n");
    assert_sound(&scratch);
    scratch.profile()
}

fn seconds_in(profile: &Profile, function: &str) -> f64 {
    let nodes = profile.nodes.iter().filter(|it| it.region == function);
    nodes.map(|node| node.total("time")).sum()
}

fn assert_all_was_sampled(profile: &Profile) {
    for function in ["masked()", "nearly_full()", "coroutine()"] {
        assert_near(seconds_in(profile, function), 0.15);
    }
    for function in ["allocate()", "exceptions()", "in_first", "in_second"] {
        assert!(seconds_in(profile, function) > 0.0, "{function}");
    }
    // The two libraries take turns at one address.
    for name in ["first", "second"] {
        let mut inside = (profile.nodes.iter()).filter(|it| it.region == format!("in_{name}"));
        assert!(inside.all(|it| it.path.contains(&format!("{name}_loader("))));
    }
}

#[test]
fn perf_events_disturb_nothing() {
    assert_all_was_sampled(&stressed(sample));
}

#[test]
fn timers_disturb_nothing() {
    assert_all_was_sampled(&stressed(sample_without_perf));
}
