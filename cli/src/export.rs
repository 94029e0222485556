//! `partitur export`: an experiment in another format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use partitur_analysis::replay::Replayed;
use partitur_otf2::Layout;

use crate::experiment::Experiment;
use crate::terminal::safe;

/// Write an experiment in another format
#[derive(clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true)]
    to: Format,

    /// A directory, or a .cubex, .otf2 or .otf file
    input: PathBuf,

    /// Where to write; nothing that exists is ever replaced
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A profile, computed from the trace if there is one; OUTPUT is a new file
    Cubex,
    /// A copy of the trace; OUTPUT is a new or empty directory
    Otf2,
}

/// Why the output lacks events that the input should have had.
type Damage = Vec<partitur_otf2::Error>;

pub fn run(args: Args) -> Result<ExitCode> {
    let input = Experiment::at(&args.input)?;
    let damage = match args.to {
        Format::Cubex => to_cubex(&input, &args.output)?,
        Format::Otf2 => to_otf2(&input, &args.output)?,
    };
    for error in &damage {
        writeln!(io::stderr(), "partitur: {}", safe(&error.to_string()))?;
    }
    let output = args.output.display();
    ensure!(
        damage.is_empty(),
        "the trace is damaged; {output} holds the events before the damage"
    );
    Ok(ExitCode::SUCCESS)
}

fn to_cubex(input: &Experiment, output: &Path) -> Result<Damage> {
    new_file(output, |file| {
        let cannot_write = || format!("cannot write {}", output.display());
        if let (Some(profile), None) = (&input.profile, &input.trace) {
            partitur_cube::Reader::open(profile)?;
            io::copy(&mut File::open(profile)?, file).with_context(cannot_write)?;
            return Ok(Damage::new());
        }
        let replayed = Replayed::of(&input.require_trace()?.open()?)?;
        replayed.write(file).with_context(cannot_write)?;
        Ok(replayed.damage)
    })
}

fn to_otf2(input: &Experiment, output: &Path) -> Result<Damage> {
    let trace = input.require_trace()?;
    new_directory(output, || {
        Ok(partitur_otf2::copy(
            &trace.open()?,
            &Layout::new(output, "traces"),
        )?)
    })
}

/// Has `fill` write the file `path`, which must not exist, and removes it again on failure.
fn new_file<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    let mut file = match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            bail!("{} exists already: name a new file", path.display())
        }
        created => created.with_context(|| format!("cannot create {}", path.display()))?,
    };
    fill(&mut file).inspect_err(|_| _ = fs::remove_file(path))
}

/// Has `fill` write into the directory `path`, which must hold nothing. On failure a directory
/// that was made here is removed again.
fn new_directory<T>(path: &Path, fill: impl FnOnce() -> Result<T>) -> Result<T> {
    match fs::create_dir(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            let is_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
            ensure!(
                is_empty,
                "{} exists already: name a new or empty directory",
                path.display()
            );
            fill()
        }
        created => {
            created.with_context(|| format!("cannot create {}", path.display()))?;
            fill().inspect_err(|_| _ = fs::remove_dir_all(path))
        }
    }
}
