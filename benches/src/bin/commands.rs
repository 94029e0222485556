//! The commands that no other benchmark times, on small, usual and ten times the usual input: whole
//! processes, beside a peer that does the same where there is one.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use partitur_benches::commands::{cost, medians};
use partitur_benches::programs::{Workshop, cost_of, succeed};
use partitur_benches::traces::{Stencil, write_otf1};
use partitur_benches::{installed, median};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const EVENTS: [u64; 3] = [10_000, 1_000_000, 10_000_000];
const DIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/peers/dies.c");

fn partitur(arguments: &str) -> Command {
    let mut command = Command::new(installed("bin/partitur"));
    command.args(arguments.split(' '));
    command
}

fn show(label: &str, [cpu, wall, peak]: [f64; 3], peer: Option<[f64; 3]>) {
    print!(
        "{label:<48}{:>9.1}{:>9.1}{peak:>9.0}",
        cpu * 1e3,
        wall * 1e3
    );
    peer.inspect(|peer| print!("{:>9.1}x", peer[0] / cpu));
    println!();
}

/// Exports `input` three times, to a place that is cleared before each.
fn export(format: &str, input: &Path) -> Result<[f64; 3]> {
    medians(3, || {
        let folder = tempfile::tempdir()?;
        let mut command = partitur(&format!("export --to {format}"));
        Ok(cost(command.arg(input).arg(folder.path().join("output")))?)
    })
}

fn otf2(events: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let shape = Stencil {
        ranks: 16,
        threads: 1,
        events,
        calls: 20,
        counter: false,
    };
    let (anchor, _) = shape.write(folder.path())?;
    let peer = cost(Command::new("otf2-print").arg(&anchor))?;
    let listed = cost(partitur("print").arg(&anchor))?;
    show(&format!("print, {events} events"), listed, Some(peer));
    for format in ["otf2", "cubex"] {
        let label = format!("export --to {format}, {events} events");
        show(&label, export(format, &anchor)?, None);
    }
    Ok(())
}

fn otf1(events: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let master = write_otf1(folder.path(), 4, events)?;
    let peer = cost(Command::new("otfprint").arg("--silent").arg(&master))?;
    let label = format!("export --to otf2 from OTF 1, {events} events");
    show(&label, export("otf2", &master)?, Some(peer));
    Ok(())
}

fn dead_job(workshop: &Workshop, events: u64) -> Result<()> {
    let (paths, pairs) = (events / 100, events / 2);
    let mut job = workshop.command(workshop.join("dies"));
    job.env("SCOREP_ENABLE_TRACING", "true");
    let status = job.args([paths, pairs].map(|it| it.to_string())).status()?;
    assert_eq!(status.code(), None, "it was to be killed");
    for name in ["top", "recover"] {
        let figures = cost(partitur(name).arg(workshop.experiment()))?;
        let label = format!("{name}, {paths} call paths, {events} events");
        show(&label, figures, None);
    }
    assert_eq!(workshop.visits_of(|it| it.starts_with("region ")), pairs);
    Ok(())
}

/// The median of the CPU milliseconds.
fn milliseconds(mut command: impl FnMut() -> Command) -> f64 {
    median((0..15).map(|_| cost_of(&mut command()).cpu.as_secs_f64() * 1e3))
}

fn wrappers(workshop: &Workshop) -> Result<()> {
    let (source, program) = (workshop.join("marked.c"), workshop.join("marked"));
    fs::write(&source, "int main(void) { return 0; }")?;
    let compile = |mut compiler: Command| {
        compiler.arg(&source).arg("-o").arg(&program);
        compiler
    };
    let plain = milliseconds(|| compile(Command::new("gcc")));
    let wrapped = milliseconds(|| compile(partitur("cc gcc")));
    println!("cc adds {:.1} ms to gcc's {plain:.1}", wrapped - plain);

    let plain = milliseconds(|| workshop.command(&program));
    let wrapped = milliseconds(|| {
        let mut command = workshop.command(installed("bin/partitur"));
        command.arg("run").arg(&program);
        command
    });
    println!(
        "run adds {:.1} ms to a measured program's {plain:.1}",
        wrapped - plain
    );
    for name in ["settings", "counters"] {
        println!("{name} takes {:.1} ms", milliseconds(|| partitur(name)));
    }
    Ok(())
}

fn main() -> Result<()> {
    let workshop = Workshop::default();
    let mut compiler = partitur("cc --user --nocompiler gcc -O2");
    succeed(compiler.args([DIES, "-o"]).arg(workshop.join("dies")));
    println!("{:<48}   CPU ms  wall ms peak MiB  the peer takes", "");
    EVENTS.into_iter().try_for_each(otf2)?;
    EVENTS.into_iter().try_for_each(otf1)?;
    for events in EVENTS {
        dead_job(&workshop, events)?;
    }
    wrappers(&workshop)
}
