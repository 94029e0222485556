//! `partitur-otf2` beside libotf2: CPU time per event, system time included.
//!
//! Both sides play one script of events, and read the same files, which libotf2 wrote. Checksums
//! prove that they see the same events in the same order. Arguments select the rows that hold them.

mod ours;
mod script;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use partitur_benches::programs::succeed;
use partitur_benches::{cpu_time, median};

use ours::{add_translation, merge, read, read_with_next, write};
use script::{STEPS, Step, script};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EVENTS: u64 = 10_000_000;
const RUNS: usize = 3;

struct Bench {
    peer: PathBuf,
    script: PathBuf,
    trace: PathBuf,
}

impl Bench {
    fn new(scratch: &Path) -> Self {
        let [peer, script, trace] = ["peer", "script", "trace"].map(|name| scratch.join(name));
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/otf2.c");
        succeed(
            Command::new("cc")
                .args(["-O2", source, "-lotf2", "-o"])
                .arg(&peer),
        );
        Self {
            peer,
            script,
            trace,
        }
    }

    /// The CPU nanoseconds and the checksum of libotf2.
    fn run_peer(&self, mode: &str, locations: u64) -> Result<(f64, u64)> {
        let mut command = Command::new(&self.peer);
        command
            .arg(mode)
            .arg(&self.trace)
            .arg(locations.to_string());
        if mode.starts_with("write") {
            self.remove_trace();
            command
                .arg((EVENTS / locations).to_string())
                .arg(&self.script);
        }
        let output = command.output()?;
        let text = String::from_utf8(output.stdout)?;
        let failure = || format!("libotf2: {}", String::from_utf8_lossy(&output.stderr));
        let (time, checksum) = text.trim().split_once(' ').ok_or_else(failure)?;
        Ok((time.parse()?, checksum.parse()?))
    }

    fn remove_trace(&self) {
        let _ = fs::remove_dir_all(&self.trace);
    }

    fn row(
        &self,
        work: &str,
        target: Option<u32>,
        (mode, locations): (&str, u64),
        ours: impl Fn(&Path) -> Result<u64>,
    ) -> Result<()> {
        if !std::env::args().skip(1).all(|word| work.contains(&word)) {
            return Ok(());
        }
        let (mut our_times, mut peer_times) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            if mode.starts_with("write") {
                self.remove_trace();
            }
            let start = cpu_time();
            let checksum = ours(&self.trace)?;
            our_times.push((cpu_time() - start).as_nanos() as f64);
            let (time, expected) = self.run_peer(mode, locations)?;
            assert_eq!(
                checksum, expected,
                "{work}: the two sides read different events"
            );
            peer_times.push(time);
        }
        let [ours, peer] = [our_times, peer_times].map(|times| median(times) / EVENTS as f64);
        let target = target.map_or(String::new(), |times| times.to_string());
        println!(
            "{work:<58}{ours:>9.2}{peer:>9.2}{:>7.1}{target:>7}",
            peer / ours
        );
        Ok(())
    }

    fn workload(&self, name: &str, period: usize, is_mix: bool) -> Result<()> {
        let script = script(period, is_mix);
        let bytes = |step: &Step| [[step.kind as u8, step.delay], step.id.to_ne_bytes()].concat();
        fs::write(
            &self.script,
            script.iter().flat_map(bytes).collect::<Vec<_>>(),
        )?;
        let target = |times| (!is_mix).then_some(times);

        self.remove_trace();
        write(&self.trace, &script, 1)?;
        let written = self.run_peer("read", 1)?.1;
        let ours = |trace: &Path| write(trace, &script, 1);
        self.row(&format!("{name}: write"), target(2), ("write", 1), ours)?;
        self.row(
            &format!("{name}: write, libotf2 recycling one chunk"),
            None,
            ("write-recycling", 1),
            ours,
        )?;
        self.run_peer("write-recycling", 1)?;
        assert_eq!(
            read(&self.trace)?,
            written,
            "the two sides wrote different events"
        );

        for locations in [1, 64, 1000] {
            self.run_peer("write-recycling", locations)?;
            for variant in ["", ", mapped and corrected"] {
                if !variant.is_empty() {
                    add_translation(&self.trace, locations)?;
                }
                if locations == 1 {
                    self.row(
                        &format!("{name}: read{variant}"),
                        target(5),
                        ("read", 1),
                        read,
                    )?;
                    self.row(
                        &format!("{name}: read with next(){variant}"),
                        target(5),
                        ("read", 1),
                        read_with_next,
                    )?;
                }
                self.row(
                    &format!("{name}: merge {locations}{variant}"),
                    target(4),
                    ("merge", locations),
                    |trace| merge(trace, locations),
                )?;
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let bench = Bench::new(scratch.path());
    println!(
        "{:<58}{:>9}{:>9}{:>7}{:>7}",
        "CPU ns per event", "partitur", "libotf2", "times", "target"
    );
    bench.workload("Calls in a loop", 64, false)?;
    bench.workload("Random calls", STEPS, false)?;
    bench.workload("MPI and metrics", STEPS, true)
}
