//! What measuring adds to MPI calls, beside the floor F and the peers.
//!
//! `cargo xtask bench mpi [TEXT...]` runs the rows whose names contain any `TEXT`.
//!
//! One rank sends to itself, so that nothing waits. A figure is the CPU time of the measured
//! process less that of the plain one, start-up and writing included, for each round of its loop.

use partitur_benches::programs::{Program, Workshop, cost_of};
use partitur_benches::{installed, is_wanted, median, verdict};
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const RUNS: usize = 3;
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/mpi");

struct Work {
    name: &'static str,
    argument: &'static str,
    rounds: u64,
    /// A region that each round visits once.
    region: &'static str,
    /// The most that a profile and a trace may add, in F.
    targets: [Option<f64>; 2],
    has_fortran: bool,
}

#[rustfmt::skip]
const WORKS: [Work; 5] = [
    Work { name: "Irecv+Isend+Waitall", argument: "exchange", rounds: 3_000_000, region: "MPI_Waitall", targets: [Some(6.0), Some(9.0)], has_fortran: true },
    Work { name: "10,000 outstanding", argument: "outstanding", rounds: 3_000_000, region: "MPI_Waitall", targets: [Some(6.0), Some(9.0)], has_fortran: false },
    Work { name: "THREAD_MULTIPLE", argument: "multiple", rounds: 3_000_000, region: "MPI_Waitall", targets: [None; 2], has_fortran: false },
    Work { name: "Iprobe", argument: "iprobe", rounds: 10_000_000, region: "MPI_Iprobe", targets: [Some(1.5), None], has_fortran: true },
    Work { name: "Test", argument: "test", rounds: 10_000_000, region: "MPI_Test", targets: [Some(1.5), None], has_fortran: true },
];

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    None,
    Profile,
    Trace,
    EzTrace,
}

fn is_installed(command: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(command).exists())
}

struct Bench {
    workshop: Workshop,
    partitur: PathBuf,
    floor: PathBuf,
}

impl Bench {
    fn build(&self, mpi: &str, extension: &str) -> PathBuf {
        let executable = self.workshop.join(&format!("{mpi}-{extension}"));
        let mut compiler = Command::new(format!(
            "{}.{mpi}",
            if extension == "c" { "mpicc" } else { "mpifort" }
        ));
        cost_of(
            compiler
                .args(["-O2", "-w", &format!("{SOURCES}.{extension}"), "-o"])
                .arg(&executable),
        );
        executable
    }

    /// The nanoseconds of one round in one run, whose output is checked.
    fn run(&self, mpi: &str, executable: &Path, work: &Work, tool: Tool) -> f64 {
        let partitur = self.partitur.to_str().unwrap();
        let prefix: &[_] = match tool {
            Tool::None => &[],
            Tool::Profile => &[partitur, "run"],
            Tool::Trace => &[partitur, "run", "--trace"],
            Tool::EzTrace => &["eztrace", "-t", mpi],
        };
        let mut command = self.workshop.command("env");
        command
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .envs([
                ("OMPI_MCA_ess_singleton_isolated", "1"),
                ("OMPI_MCA_pml", "ob1"),
                ("OMPI_MCA_btl", "self"),
                ("UCX_TLS", "self"),
            ]);
        let cost = cost_of(
            command
                .args(prefix)
                .arg(executable)
                .args([work.argument, &work.rounds.to_string()]),
        );
        if let Tool::Profile | Tool::Trace = tool {
            assert_eq!(
                self.workshop.visits_of(|name| name == work.region),
                work.rounds
            );
        }
        if tool == Tool::Trace {
            assert!(self.workshop.bytes_written() > 20 * work.rounds);
        }
        // A tool that has missed the calls has no figure.
        let has_missed = tool == Tool::EzTrace && self.workshop.bytes_written() < work.rounds;
        if has_missed {
            f64::NAN
        } else {
            cost.cpu.as_nanos() as f64 / work.rounds as f64
        }
    }

    /// Prints a row, and returns how many of its figures miss their target.
    fn print(&self, name: &str, mpi: &str, executable: &Path, work: &Work) -> usize {
        let tools = [Tool::None, Tool::Profile, Tool::Trace, Tool::EzTrace];
        let tools = &tools[..3 + usize::from(is_installed("eztrace"))];
        let (mut floors, mut runs) = (Vec::new(), vec![Vec::new(); tools.len()]);
        for _ in 0..RUNS {
            floors.push(self.workshop.floor(&self.floor));
            for (&tool, runs) in tools.iter().zip(&mut runs) {
                runs.push(self.run(mpi, executable, work, tool));
            }
        }
        let (floor, costs) = (median(floors), Vec::from_iter(runs.into_iter().map(median)));
        print!("{name:38}{floor:5.1}{:7.1}", costs[0]);
        let mut misses = 0;
        for (cost, target) in costs[1..]
            .iter()
            .zip(work.targets.into_iter().chain([None]))
        {
            let added = cost - costs[0];
            misses += usize::from(target.is_some_and(|most| added / floor > most));
            let target = verdict(added / floor, target);
            if added.is_nan() {
                print!("{:>15}", "not recorded");
            } else {
                print!("{added:8.1} {:6.2} {target:5}", added / floor);
            }
        }
        println!();
        misses
    }
}

fn main() {
    let workshop = Workshop::default();
    let floor = workshop.build(Program::UnmeasuredRust, "floor");
    let bench = Bench {
        workshop,
        partitur: installed("bin/partitur"),
        floor,
    };
    println!(
        "{:38}{:>5}{:>7}{:>15}{:>21}{:>21}",
        "ns and F added", "F", "plain", "profile", "with a trace", "EZTrace"
    );
    let mut misses = 0;
    for mpi in ["openmpi", "mpich"] {
        if !is_installed(&format!("mpicc.{mpi}")) {
            println!("{mpi} is not installed");
            continue;
        }
        for (language, extension) in [("C", "c"), ("Fortran", "f90")] {
            let executable = bench.build(mpi, extension);
            for work in WORKS
                .iter()
                .filter(|work| language == "C" || work.has_fortran)
            {
                let name = format!("{mpi}, {language}, {}", work.name);
                if is_wanted(&name) {
                    misses += bench.print(&name, mpi, &executable, work);
                }
            }
        }
    }
    println!("{misses} figures miss their target");
}
