//! What sampling at 1 kHz costs, and how far its shares are from those of `perf record`.
//!
//! The cost is that of `partitur run --sample` with its start and its collecting. A machine's pace
//! varies by more than the 1 % in question, so it is also given as the sum of its two parts.

use partitur_benches::programs::{Workshop, cost_of, succeed};
use partitur_benches::{installed, is_wanted, median_of_each};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers");
const RUNS: usize = 3;
/// Language, compiler, source, and the argument for some three seconds.
const PROGRAMS: [(&str, &[&str], &str, &str); 3] = [
    ("C++", &["g++", "-O2"], "particles.cpp", "24"),
    (
        "Fortran",
        &["gfortran", "-O2", "-fno-inline"],
        "multigrid.f90",
        "55000",
    ),
    (
        "Rust",
        &["rustc", "-O", "--edition=2024"],
        "words.rs",
        "1100",
    ),
];

/// Percent of the samples, by symbol.
type Shares = HashMap<String, f64>;

struct Bench {
    workshop: Workshop,
    partitur: PathBuf,
}

impl Bench {
    fn build(&self, compiler: &[&str], source: &str) -> PathBuf {
        let executable = self.workshop.join("program");
        let mut command = Command::new(compiler[0]);
        command
            .args(&compiler[1..])
            .arg(format!("{PEERS}/{source}"));
        command.current_dir(self.workshop.join(""));
        succeed(command.args(["-g", "-o"]).arg(&executable));
        executable
    }

    fn sampled(&self, program: &Path, argument: &str) -> Command {
        let mut command = self.workshop.command(&self.partitur);
        command.args(["run", "--sample"]).arg(program).arg(argument);
        command
    }

    /// Both tools watch one run, since two runs differ by more than they do; their rates differ, so
    /// that they do not fall into step. Libraries and the kernel count as one symbol.
    fn perf_shares(&self, program: &Path, argument: &str) -> Shares {
        let data = self.workshop.join("perf.data");
        let mut record = self.workshop.command("perf");
        record.args(["record", "-N", "-e", "cpu-clock", "-F", "1237", "-o"]);
        record
            .arg(&data)
            .arg(&self.partitur)
            .args(["run", "--sample"]);
        succeed(record.arg(program).arg(argument));
        let mut report = Command::new("perf");
        report.args([
            "report",
            "--stdio",
            "--no-demangle",
            "--comms=program",
            "--percentage=relative",
            "--sort=dso,symbol",
            "-i",
        ]);
        let listing = String::from_utf8(report.arg(data).output().unwrap().stdout).unwrap();
        let mut shares = Shares::new();
        for line in listing.lines().filter(|line| !line.starts_with('#')) {
            if let [share, file, _, symbol, ..] = Vec::from_iter(line.split_whitespace())[..] {
                let symbol = if file == "program" { symbol } else { "" };
                let symbol = partitur_symbols::source_symbol(symbol.as_bytes());
                let share: f64 = share.trim_end_matches('%').parse().unwrap();
                *shares.entry(symbol.escape_ascii().to_string()).or_default() += share;
            }
        }
        assert!(shares.len() > 2, "perf has found nothing:\n{listing}");
        shares
    }

    /// perf counts an inlined function as the one that it is in, which has a symbol among `theirs`.
    fn own_shares(&self, theirs: &Shares) -> Shares {
        let profile = self.workshop.profile();
        let definitions = profile.definitions();
        let mut rows = profile.rows(1).unwrap();
        let (mut symbols, mut shares) = (Vec::<&str>::new(), Shares::new());
        for (index, node) in definitions.call_nodes.iter().enumerate() {
            let region = &definitions.regions[node.region];
            let outer = node.parent.map_or("", |parent| symbols[parent]);
            symbols.push(match &*region.mangled_name {
                "[off CPU]" => "[off CPU]",
                symbol if theirs.contains_key(symbol) => symbol,
                _ if region.file.is_empty() => "",
                _ => outer,
            });
            let row = rows.get(index).unwrap();
            let time: f64 = row.map_or(0.0, |row| row.numbers::<f64>().unwrap().sum());
            *shares.entry(symbols[index].into()).or_default() += time;
            if node.parent.is_some() {
                *shares.entry(outer.into()).or_default() -= time;
            }
        }
        shares.remove("[off CPU]");
        let total: f64 = shares.values().sum();
        shares.values_mut().for_each(|time| *time *= 100.0 / total);
        shares
    }

    /// The percent of its time that a loop loses, beyond what it loses anyway: to a timer, to a
    /// timer with an empty signal handler, and to our samples.
    fn interrupts(&self) -> [f64; 3] {
        let program = self.build(&["gcc", "-O2"], "stolen.c");
        let percent = |command: &mut Command| succeed(command).trim().parse::<f64>().unwrap();
        let bare = |floor: &[&str]| percent(self.workshop.command(&program).arg("200").args(floor));
        let runs = Vec::from_iter((0..5).map(|_| {
            let (plain, ours) = (bare(&[]), percent(&mut self.sampled(&program, "200")));
            [bare(&["timer"]), bare(&["signal"]), ours].map(|lost| lost - plain)
        }));
        median_of_each(&runs)
    }

    /// The seconds of starting and collecting: what the samples have not found in the program.
    fn fixed_cost(&self, total: f64) -> f64 {
        let profile = self.workshop.profile();
        let definitions = profile.definitions();
        let mut rows = profile.rows(1).unwrap();
        let mut seen = 0.0;
        for (index, node) in definitions.call_nodes.iter().enumerate() {
            let name = &*definitions.regions[node.region].name;
            if node.parent == Some(0) && !["[off CPU]", "[partitur]"].contains(&name) {
                let row = rows.get(index).unwrap();
                seen += row.map_or(0.0, |row| row.numbers::<f64>().unwrap().sum());
            }
        }
        total - seen
    }
}

fn main() {
    let bench = Bench {
        workshop: Workshop::default(),
        partitur: installed("bin/partitur"),
    };
    let [timer, signal, interrupts] = bench.interrupts();
    println!(
        "of a loop, a bare timer takes {timer:.2} %, with an empty handler {signal:.2} %, with samples {interrupts:.2} %"
    );
    println!(
        "{:9}{:>9}{:>11}{:>13}{:>10}{:>9}{:>15}{:>9}",
        "", "seconds", "added, %", "start+end, ms", "sum, %", "at most", "from perf, pt", "at most"
    );
    for (language, compiler, source, argument) in PROGRAMS {
        if !is_wanted(language) {
            continue;
        }
        let program = bench.build(compiler, source);
        let theirs = bench.perf_shares(&program, argument);
        let ours = bench.own_shares(&theirs);
        let runs = Vec::from_iter((0..RUNS).map(|_| {
            let plain = cost_of(bench.workshop.command(&program).arg(argument)).cpu;
            let sampled = cost_of(&mut bench.sampled(&program, argument)).cpu;
            let [plain, sampled] = [plain, sampled].map(|time| time.as_secs_f64());
            [
                plain,
                100.0 * (sampled / plain - 1.0),
                bench.fixed_cost(sampled),
            ]
        }));
        let [seconds, added, fixed] = median_of_each(&runs);
        let distances =
            (theirs.iter()).map(|(it, share)| (share - ours.get(it).unwrap_or(&0.0)).abs());
        let (distance, sum) = (
            distances.fold(0.0, f64::max),
            interrupts + 100.0 * fixed / seconds,
        );
        let mark = if sum > 1.0 || distance > 3.0 {
            " !"
        } else {
            ""
        };
        println!(
            "{language:9}{seconds:9.2}{added:11.2}{:13.1}{sum:10.2}{:9}{distance:15.1}{:9}{mark}",
            1e3 * fixed,
            1,
            3
        );
    }
}
