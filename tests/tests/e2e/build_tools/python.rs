//! Score-P's Python binding from PyPI, unchanged.

use std::time::Duration;

use partitur_tests::{Scratch, program_source};

#[test]
fn the_binding_installs_and_measures_a_threaded_script() {
    let scratch = Scratch::new();
    // Without the cache, so that the binding is compiled against today's headers.
    scratch
        .command("python3")
        .args("-m pip install --no-cache-dir --no-deps --target site scorep==4.5.1".split(' '))
        .env("CXXFLAGS", "-O0")
        .limit(Duration::from_secs(300))
        .ok();
    let run = scratch
        .measure("python3")
        .args(["-m", "scorep", "--thread=pthread"])
        .arg(program_source("threaded_script.py"))
        .env("PYTHONPATH", scratch.join("site"))
        .ok();
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("done\n", ""));

    let (profile, trace) = (scratch.profile(), scratch.trace());
    assert_eq!(profile.locations.len(), 3);
    assert_eq!(profile.visits("__main__:step"), 10);
    assert_eq!(profile.visits("user:batch"), 2);
    let steps = trace
        .call_paths()
        .into_iter()
        .filter(|(path, _)| path.ends_with("user:batch/__main__:step"));
    assert_eq!(steps.map(|(_, entries)| entries).sum::<u64>(), 10);
    assert_eq!(trace.of_kind("ParameterInt").count(), 1);
}
