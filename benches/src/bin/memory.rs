//! What memory recording adds to a `malloc` and its `free`, beside the floor F and heaptrack.
//!
//! `cargo xtask bench memory [TEXT...]` runs the rows whose names contain any `TEXT`.
//!
//! A figure is the CPU time of the measured process less that of the plain one, start-up and writing
//! included, for each block. `off` has the library loaded and no recording asked for. heaptrack also
//! unwinds the stack for each block; it gets fewer blocks, and its start-up is taken off.

use partitur_benches::programs::{Program, Workshop, cost_of, succeed};
use partitur_benches::{is_wanted, library, median, median_of_each, verdict};
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

const RUNS: usize = 3;
const TARGET: f64 = 3.0;
const BLOCKS: u64 = 10_000_000;
const HEAPTRACK_BLOCKS: u64 = 300_000;
const RUST: &str = "rust";

/// The name, the pattern of `peers/memory.c`, and the threads.
const WORKS: [(&str, &str, u64); 11] = [
    ("64 bytes, freed at once", "at_once", 1),
    ("64 bytes, freed at once", "at_once", 2),
    ("mixed sizes, 10,000 live", "mixed", 1),
    ("mixed sizes, 10,000 live", "mixed", 2),
    ("50 kB, freed at once", "large", 1),
    ("50 kB, freed at once", "large", 2),
    ("freed by the other thread", "exchange", 2),
    ("ten million live", "all_live", 1),
    ("ten million live", "all_live", 2),
    ("Rust's Allocator, no region", RUST, 1),
    ("Rust's Allocator, no region", RUST, 2),
];

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Plain,
    Off,
    Profile,
    Trace,
}

const MODES: [Mode; 4] = [Mode::Plain, Mode::Off, Mode::Profile, Mode::Trace];

/// The Rust workload, which this program runs in a child of its own.
#[allow(unsafe_code)]
fn allocate_in_rust(allocator: &(impl GlobalAlloc + Sync), threads: u64) {
    let layout = Layout::new::<[u64; 8]>();
    // SAFETY: the layout has a size, and the block is freed with it.
    let pair = |_| unsafe { allocator.dealloc(black_box(allocator.alloc(layout)), layout) };
    thread::scope(|scope| {
        (1..threads).for_each(|_| _ = scope.spawn(|| (0..BLOCKS / threads).for_each(pair)));
        (0..BLOCKS / threads).for_each(pair);
    });
}

struct Bench {
    workshop: Workshop,
    program: PathBuf,
}

impl Bench {
    fn command(&self, mode: Mode, pattern: &str, threads: u64) -> Command {
        let mut command;
        if pattern == RUST {
            command = self.workshop.command(env::current_exe().unwrap());
            command.arg(if mode == Mode::Plain {
                "--system"
            } else {
                "--wrapped"
            });
        } else {
            command = self.workshop.command(&self.program);
            command.envs((mode != Mode::Plain).then_some(("LD_PRELOAD", library())));
            command.arg(pattern);
        }
        command.args([threads, BLOCKS / threads].map(|number| number.to_string()));
        let records = matches!(mode, Mode::Profile | Mode::Trace);
        command.env("SCOREP_MEMORY_RECORDING", records.to_string());
        command.env("SCOREP_ENABLE_TRACING", (mode == Mode::Trace).to_string());
        command
    }

    /// The nanoseconds for each block, and the most resident bytes.
    fn run(&self, mode: Mode, pattern: &str, threads: u64) -> [f64; 2] {
        let cost = cost_of(&mut self.command(mode, pattern, threads));
        if matches!(mode, Mode::Profile | Mode::Trace) {
            // The programs allocate a little more, for themselves.
            let counted = self.workshop.sum_of("allocations", |_| true);
            assert!(
                (BLOCKS..BLOCKS + BLOCKS / 500).contains(&counted),
                "{counted}"
            );
        }
        let resident = fs::read_to_string(self.workshop.join("output/resident"));
        let resident = resident.map_or(0.0, |kibibytes| 1024.0 * kibibytes.parse::<f64>().unwrap());
        [cost.cpu.as_nanos() as f64 / BLOCKS as f64, resident]
    }

    /// The nanoseconds for each block, if heaptrack is installed.
    fn heaptrack(&self, pattern: &str, threads: u64) -> Option<f64> {
        let tool =
            Some(Path::new("/usr/bin/heaptrack")).filter(|it| it.exists() && pattern != RUST)?;
        let time = |blocks: u64| {
            let mut command = self.workshop.command(tool);
            command
                .env("PATH", "/usr/bin:/bin")
                .arg(&self.program)
                .arg(pattern);
            command.args([threads, blocks / threads].map(|number| number.to_string()));
            cost_of(&mut command).cpu.as_nanos() as f64
        };
        let runs = [(); 3].map(|()| [0, HEAPTRACK_BLOCKS].map(time));
        let [idle, busy] = median_of_each(&runs);
        Some((busy - idle) / HEAPTRACK_BLOCKS as f64)
    }

    fn print_start_up(&self) {
        let time = |mode| {
            cost_of(&mut self.command(mode, "nothing", 1))
                .cpu
                .as_secs_f64()
                * 1e3
        };
        let [plain, off, profile, trace] = median_of_each(&[(); 101].map(|()| MODES.map(time)));
        println!(
            "start and end of an empty program: {plain:.2} ms plain; added: off {:.2}, profile {:.2}, with a trace {:.2}",
            off - plain,
            profile - plain,
            trace - plain
        );
    }
}

fn main() {
    let words = Vec::from_iter(env::args().skip(1));
    let threads = || words[1].parse().unwrap();
    match words.first().map(String::as_str) {
        Some("--system") => return allocate_in_rust(&System, threads()),
        Some("--wrapped") => return allocate_in_rust(&partitur::Allocator::new(System), threads()),
        _ => {}
    }
    let workshop = Workshop::default();
    let floor = workshop.build(Program::UnmeasuredRust, "floor");
    let bench = Bench {
        program: workshop.join("memory"),
        workshop,
    };
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/memory.c");
    let flags = ["-O2", "-g", "-fno-builtin-malloc", "-pthread", source, "-o"];
    succeed(Command::new("gcc").args(flags).arg(&bench.program));

    println!(
        "{:28}{:>8}{:>6}{:>7}{:>7}{:>17}{:>17}{:>11}{:>10}",
        "ns and F added",
        "threads",
        "F",
        "plain",
        "off",
        "profile",
        "with a trace",
        "heaptrack",
        "more MB"
    );
    for (name, pattern, threads) in WORKS.into_iter().filter(|work| is_wanted(work.0)) {
        let floor = median([(); 3].map(|()| bench.workshop.floor(&floor)));
        let runs = [(); RUNS].map(|()| MODES.map(|mode| bench.run(mode, pattern, threads)));
        let column = |part: usize| median_of_each(&runs.map(|run| run.map(|mode| mode[part])));
        let ([plain, off, recorded @ ..], resident) = (column(0), column(1));
        print!(
            "{name:28}{threads:8}{floor:6.1}{plain:7.1}{:7.1}",
            off - plain
        );
        for added in recorded.map(|cost| cost - plain) {
            let verdict = verdict(added / floor, Some(TARGET));
            print!("{added:8.1} {:4.1} {verdict}", added / floor);
        }
        let peer = bench
            .heaptrack(pattern, threads)
            .map(|cost| format!("{:.0}", cost - plain));
        let more = (pattern != RUST).then(|| format!("{:.1}", (resident[2] - resident[0]) / 1e6));
        let [peer, more] = [peer, more].map(|cell| cell.unwrap_or("-".into()));
        println!("{peer:>11}{more:>10}");
    }
    if is_wanted("start-up") {
        bench.print_start_up();
    }
}
