//! `partitur export`: an experiment in another format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use partitur_analysis::replay::Replayed;
use partitur_otf2::{Archive, Layout};

use crate::experiment::{Experiment, Trace};
use crate::open_trace;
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
type Damage = Vec<String>;

fn described(errors: &[partitur_otf2::Error]) -> Damage {
    errors.iter().map(ToString::to_string).collect()
}

pub fn run(args: Args) -> Result<ExitCode> {
    let input = Experiment::at(&args.input)?;
    let damage = match args.to {
        Format::Cubex => to_cubex(&input, &args.output)?,
        Format::Otf2 => to_otf2(&input, &args.output)?,
    };
    for error in &damage {
        writeln!(io::stderr(), "partitur: {}", safe(error))?;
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
        let trace = input.require_trace()?.open()?;
        let replayed = Replayed::of(&trace)?;
        replayed.write(file).with_context(cannot_write)?;
        Ok([trace.damage(), described(&replayed.damage)].concat())
    })
}

fn to_otf2(input: &Experiment, output: &Path) -> Result<Damage> {
    let trace = input.require_trace()?;
    let layout = Layout::new(output, "traces");
    new_directory(output, || match trace {
        Trace::Otf2(anchor) => Ok(described(&partitur_otf2::copy(
            &Archive::open(anchor)?,
            &layout,
        )?)),
        Trace::Otf(master) => open_trace::export(master, layout),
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
