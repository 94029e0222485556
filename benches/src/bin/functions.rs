//! What hooks in every function cost: for one call, and for a whole program with no filter.
//!
//! `cargo xtask bench functions -- FLAGS_AND_SOURCES... -- ARGUMENTS...` takes a C++ program of
//! one's own in place of ours. Its paths must be absolute.

use partitur_benches::median;
use partitur_benches::programs::{Program, Workshop, cost_of, succeed};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");
const RUNS: usize = 5;
const CALLS: u64 = 32_000_000;

type Settings = &'static [(&'static str, &'static str)];
const TRACED: Settings = &[("SCOREP_ENABLE_TRACING", "true")];
const TIMED: Settings = &[("PARTITUR_DEMOTION", "false")];

/// Builds with `line`, after the command of `tool` if there is one.
fn build(workshop: &Workshop, name: &str, tool: Option<&Path>, line: &[&str]) -> PathBuf {
    let executable = workshop.join(name);
    let mut command = match tool {
        Some(prefix) => Command::new(prefix.join("bin/scorep")),
        None => Command::new("env"),
    };
    succeed(command.args(line).arg("-o").arg(&executable));
    executable
}

/// The CPU seconds of each program. They take turns, so that a change of pace hits all alike.
fn seconds(workshop: &Workshop, programs: &[(&Path, Settings)], arguments: &[&str]) -> Vec<f64> {
    let run = |&(executable, settings): &(&Path, Settings)| {
        let mut command = workshop.command(executable);
        command.args(arguments).envs(settings.iter().copied());
        cost_of(&mut command).cpu.as_secs_f64()
    };
    let runs = Vec::from_iter((0..RUNS).map(|_| Vec::from_iter(programs.iter().map(run))));
    Vec::from_iter((0..programs.len()).map(|index| median(runs.iter().map(|run| run[index]))))
}

fn single_calls(workshop: &Workshop, prefix: &Path) {
    println!(
        "{:32}{:>9}{:>9}{:>9}",
        "added to a call", "ns", "x F", "at most"
    );
    let (source, calls) = (format!("{PEERS}/calls.c"), CALLS.to_string());
    for compiler in ["gcc", "clang"] {
        let line = [compiler, "-O2", &source, "-DFLOOR"];
        let plain = build(workshop, "plain", None, &line[..3]);
        let floor = build(workshop, "floor", None, &line);
        let hooked = build(workshop, "hooked", Some(prefix), &line[..3]);
        for shape in ["hot", "tree"] {
            let programs = [
                (&*plain, &[][..]),
                (&floor, &[]),
                (&hooked, TIMED),
                (&hooked, &[]),
            ];
            let times = seconds(workshop, &programs, &[shape, &calls]);
            assert_eq!(workshop.visits(), CALLS);
            let each = |seconds: f64| 1e9 * seconds / CALLS as f64;
            for (kind, time, target) in [("demoted", times[3], 0.25), ("timed", times[2], 1.5)] {
                let (added, name) = (
                    each(time - times[0]),
                    format!("{compiler}, {shape}, {kind}"),
                );
                let ratio = added / each(times[1]);
                let mark = if ratio > target { " !" } else { "" };
                println!("{name:32}{added:9.2}{ratio:9.2}{target:9.2}{mark}");
            }
        }
    }
}

fn whole_program(workshop: &Workshop, prefix: &Path, sources: &[&str], arguments: &[&str]) {
    println!("\n{:32}{:>9}{:>9}", "whole program", "seconds", "x plain");
    for compiler in ["g++", "clang++"] {
        let line = [&[compiler, "-O2", "-std=c++17"], sources].concat();
        let plain = build(workshop, "plain", None, &line);
        let hooked = build(workshop, "hooked", Some(prefix), &line);
        // Score-P gets the same hooks as we do; its own choice would come before inlining.
        let peer = Program::ScoreP
            .prefix()
            .filter(|_| compiler == "clang++")
            .map(|peer| {
                let hooks = ["-c", "-finstrument-functions-after-inlining"];
                let objects = workshop.join("objects");
                std::fs::create_dir(&objects).unwrap();
                succeed(
                    Command::new(compiler)
                        .args(&line[1..])
                        .args(hooks)
                        .current_dir(&objects),
                );
                let mut link = Command::new(peer.join("bin/scorep"));
                link.args(["g++", "-o", "peer"]).current_dir(&objects);
                succeed(link.args(objects.read_dir().unwrap().map(|it| it.unwrap().path())));
                objects.join("peer")
            });
        let mut rows = vec![
            ("plain", (&*plain, &[][..])),
            ("profile", (&hooked, &[])),
            ("profile and trace", (&hooked, TRACED)),
            ("no demotion", (&hooked, TIMED)),
        ];
        rows.extend(peer.as_deref().map(|peer| ("Score-P", (peer, &[][..]))));
        let times = seconds(
            workshop,
            &Vec::from_iter(rows.iter().map(|row| row.1)),
            arguments,
        );
        for ((name, _), time) in rows.iter().zip(&times) {
            println!(
                "{:32}{time:9.3}{:9.3}",
                format!("{compiler}, {name}"),
                time / times[0]
            );
        }
    }
}

fn main() {
    let prefix = partitur_benches::installed("");
    let words = Vec::from_iter(env::args().skip(1));
    let words = Vec::from_iter(words.iter().map(String::as_str));
    let workshop = Workshop::default();
    if words.is_empty() {
        single_calls(&workshop, &prefix);
        whole_program(
            &workshop,
            &prefix,
            &[&format!("{PEERS}/particles.cpp")],
            &[],
        );
    } else {
        let mut parts = words.splitn(2, |word| *word == "--");
        let [sources, arguments] = [(); 2].map(|()| parts.next().unwrap_or_default());
        whole_program(&workshop, &prefix, sources, arguments);
    }
}
