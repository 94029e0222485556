//! Several copies of the runtime in one process.

use crate::{assert_paths, measure, scenario};
use partitur_tests::{Scratch, tree, workspace};
use std::path::PathBuf;

const WORK: &str = "plugin_work";
const INNER: &str = "plugin_work/plugin inner";

fn source(name: &str) -> PathBuf {
    workspace().join("tests/rust/programs").join(name)
}

/// Two files, so that each is loaded with a runtime of its own.
fn rust_plugins(scratch: &Scratch) -> [PathBuf; 2] {
    let built = std::env::current_exe().unwrap();
    let built = std::fs::read(built.with_file_name("librust_plugin.so")).unwrap();
    ["first.so", "second.so"].map(|name| scratch.write(name, &built))
}

fn c_plugin(scratch: &Scratch) -> PathBuf {
    scratch.compile(source("plugin.c"), &["-shared", "-fPIC"])
}

#[test]
fn plugins_join_the_call_tree_of_a_rust_host() {
    let scratch = Scratch::new();
    let [first, second] = rust_plugins(&scratch);
    let plugins = [&first, &second, &c_plugin(&scratch), &first];
    let (profile, _) = measure(&scratch, scenario(&scratch, "host first").args(plugins));
    let expected = [
        ("host", 1),
        ("host/plugin_work", 3),
        ("host/plugin_work/plugin inner", 3),
        ("host/plugin_work/plugin inner/back", 3),
        ("host/in C", 1),
        ("host/in C/back", 1),
        (WORK, 1),
        (INNER, 1),
        ("plugin_work/plugin inner/back", 1),
    ];
    assert_paths(&profile, &expected);
    let work = profile.node("host/plugin_work");
    assert_eq!(work.total("plugin calls"), 3.0);
    assert_eq!(work.parameters["mode"], "plugged");
}

#[test]
fn a_plugin_that_started_the_measurement_may_be_closed() {
    for c_is_first in [false, true] {
        let scratch = Scratch::new();
        let mut plugins = [rust_plugins(&scratch)[0].clone(), c_plugin(&scratch)];
        plugins.rotate_left(c_is_first.into());
        let (profile, _) = measure(&scratch, scenario(&scratch, "plugin first").args(plugins));
        let expected = [
            (WORK, 1),
            (INNER, 1),
            ("plugin_work/plugin inner/back", 1),
            ("in C", 1),
            ("in C/back", 1),
            ("back", 1),
        ];
        assert_paths(&profile, &expected);
    }
}

#[test]
fn rust_plugins_join_the_call_tree_of_a_c_host() {
    let scratch = Scratch::new();
    let host = scratch.compile(source("host.c"), &[]);
    let (profile, _) = measure(&scratch, scratch.measure(host).args(rust_plugins(&scratch)));
    let expected = [
        ("host", 1),
        ("host/plugin_work", 2),
        ("host/plugin_work/plugin inner", 2),
        ("host/plugin_work/plugin inner/back", 2),
    ];
    assert_paths(&profile, &expected);
}

#[test]
fn plugins_share_one_experiment_in_a_host_that_is_not_measured() {
    let scratch = Scratch::new();
    let compiler = scratch.command("gcc").arg(source("host.c"));
    compiler.arg("-I").arg(tree().join("include")).ok();
    let [first, second] = rust_plugins(&scratch);
    let host = scratch.measure(scratch.join("a.out"));
    let (profile, _) = measure(&scratch, host.args([&first, &second, &first]));
    assert_paths(&profile, &[(WORK, 3), (INNER, 3)]);
}

#[test]
fn a_rust_program_records_into_a_preloaded_library() {
    let scratch = Scratch::new();
    let library = tree().join("lib/libpartitur.so.1");
    let run = scenario(&scratch, "migration").env("LD_PRELOAD", library);
    let (profile, _) = measure(&scratch, run);
    assert_eq!(
        crate::variants(&profile, "request"),
        ["id=7 route=/index: 1"]
    );
}
