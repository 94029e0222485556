//! What one enter/leave pair costs, beside the floor F and the peers.
//!
//! `cargo xtask bench pairs [TEXT...]` runs the rows whose names contain any `TEXT`.
//!
//! A pair's cost is the CPU time of the whole process, start-up and writing included, divided by
//! the number of pairs. F is the same for two reads of the processor's counter around an empty
//! function that is not inlined. It is taken anew between the runs of each row.

mod rows;

use partitur_benches::programs::{CALLS_PER_ROUND, Program, Workshop, cost_of};
use partitur_benches::{is_wanted, library, median};
use rows::{Mode, Row};
use std::fs;
use std::path::{Path, PathBuf};

/// Six million pairs.
const ROUNDS: u64 = 11_520;
const RUNS: usize = 3;
const SHAPES: [(&str, u64); 3] = [("hot", 1), ("tree", 1), ("hot", 2)];

struct Bench {
    workshop: Workshop,
    floor: PathBuf,
    filter: PathBuf,
}

impl Bench {
    /// The nanoseconds of one pair in one run, whose output is checked.
    fn run(&self, row: &Row, executable: &Path, spool: &str, (shape, threads): (&str, u64)) -> f64 {
        let rounds = ROUNDS / row.divisor / row.pairs_per_visit() / threads;
        let visits = CALLS_PER_ROUND * rounds * threads;
        let mut command = self.workshop.command(executable);
        command.args([
            row.variant,
            shape,
            &threads.to_string(),
            &rounds.to_string(),
        ]);
        if row.has_spool() {
            command.env("PARTITUR_SPOOL", spool);
        }
        if row.program == Program::ScoreP {
            // With its default it gives up on a trace of two threads.
            command.env("SCOREP_TOTAL_MEMORY", "256M");
        }
        match row.mode {
            Mode::Profile | Mode::Own => &mut command,
            Mode::Trace => command.env("SCOREP_ENABLE_TRACING", "true"),
            Mode::Off => command.env("SCOREP_ENABLE_PROFILING", "false"),
            Mode::Filtered => command.env("SCOREP_FILTERING_FILE", &self.filter),
            Mode::Caliper(configuration) => command.env("CALI_CONFIG", configuration),
            Mode::Forwarded => command.env("LD_PRELOAD", library()),
        };
        let cost = cost_of(&mut command);
        self.check(row, visits);
        cost.cpu.as_nanos() as f64 / (visits * row.pairs_per_visit()) as f64
    }

    fn check(&self, row: &Row, visits: u64) {
        let (workshop, name) = (&self.workshop, &row.name);
        match row.mode {
            Mode::Profile | Mode::Trace | Mode::Forwarded => {
                assert_eq!(workshop.visits(), visits, "{name}");
            }
            Mode::Filtered => assert_eq!(workshop.visits(), 0, "{name}"),
            Mode::Caliper(_) => assert!(workshop.bytes_written() > 0, "{name}"),
            Mode::Off | Mode::Own => {}
        }
        if row.mode == Mode::Trace {
            // Each of two events has a time stamp of nine bytes, and more.
            assert!(workshop.bytes_written() > 20 * visits, "{name}");
        }
    }

    /// Prints the row, and returns how many of its figures miss the target.
    fn print(&self, row: &Row) -> usize {
        let executable = self.workshop.build(row.program, row.variant);
        let spools: &[_] = match row.has_spool() {
            true => &["mapped", "copied"],
            false => &["-"],
        };
        let (mut floors, mut runs) = (Vec::new(), vec![[[0.0; RUNS]; 3]; spools.len()]);
        for run in 0..RUNS {
            floors.push(self.run(&Row::floor(), &self.floor, "-", SHAPES[0]));
            for (spool, runs) in spools.iter().zip(&mut runs) {
                for (shape, runs) in SHAPES.into_iter().zip(runs) {
                    runs[run] = self.run(row, &executable, spool, shape);
                }
            }
        }
        let (floor, mut misses) = (median(floors), 0);
        let target = row.target.map_or("-".into(), |most| format!("{most:.2}"));
        for (spool, runs) in spools.iter().zip(runs) {
            let cells = runs.map(median).map(|cost| {
                let is_miss = row.target.is_some_and(|most| cost / floor > most);
                misses += usize::from(is_miss);
                let mark = if is_miss { '!' } else { ' ' };
                format!("{cost:9.1} {:6.2}{mark}", cost / floor)
            });
            println!(
                "{:28}{spool:7}{floor:5.1}{target:>8}{}",
                row.name,
                cells.concat()
            );
        }
        misses
    }
}

/// The variable that the row needs and that is not set.
fn missing(row: &Row) -> Option<&'static str> {
    let program = match row.mode {
        Mode::Forwarded => Program::C,
        _ => row.program,
    };
    program.needs().filter(|_| !program.is_available())
}

fn main() {
    let mut rows = rows::all();
    rows.retain(|row| is_wanted(&row.name));
    assert!(!rows.is_empty(), "no row's name contains any argument");

    let workshop = Workshop::default();
    let filter = workshop.join("filter");
    let rules = "SCOREP_REGION_NAMES_BEGIN\nEXCLUDE child* parent*\nSCOREP_REGION_NAMES_END\n";
    fs::write(&filter, rules).unwrap();
    let floor = workshop.build(Program::UnmeasuredRust, "floor");
    let bench = Bench {
        workshop,
        floor,
        filter,
    };

    println!(
        "{:48}{:>16} {:>16} {:>16}",
        "", "one region", "528 call paths", "two threads"
    );
    let units = format!("{:>9} {:>6} ", "ns", "× F").repeat(3);
    println!(
        "{:28}{:7}{:>5}{:>8}{units}",
        "one pair, CPU time", "spool", "F", "at most"
    );
    let mut misses = 0;
    for row in &rows {
        match missing(row) {
            Some(variable) => println!("{:28}not run: {variable} is not set", row.name),
            None => misses += bench.print(row),
        }
    }
    println!("{misses} figures miss their target (!)");
}
