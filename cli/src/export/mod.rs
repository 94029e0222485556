//! `partitur export`: an experiment in another format.

mod folded;
mod parquet;
mod perfetto;
mod protobuf;
mod table;

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use partitur_analysis::marks;
use partitur_analysis::progress::Progress;
use partitur_analysis::replay::Replayed;
use partitur_analysis::summary::Selection;
use partitur_analysis::tour::Tour;
use partitur_otf2::{Archive, Base, Definitions, Layout, MetricId, MetricMemberId, MetricValue};

use crate::experiment::{Experiment, Trace};
use crate::output::warn;
use crate::{open_trace, progress, terminal};

/// Write an experiment in another format
#[derive(clap::Args)]
pub struct Args {
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT", ignore_case = true)]
    to: Format,

    /// A directory, or a .cubex, .otf2 or .otf file
    input: PathBuf,

    /// Where to write; nothing that exists is ever replaced. Perfetto and folded take - for stdout
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A profile, computed from the trace if there is one; OUTPUT is a new file
    Cubex,
    /// A copy of the trace; OUTPUT is a new or empty directory
    Otf2,
    /// The trace for ui.perfetto.dev: threads, messages and counters; OUTPUT is a new file
    Perfetto,
    /// The profile as folded stacks, for flame graphs; OUTPUT is a new file
    Folded,
    /// The trace as tables partitioned by location; OUTPUT is a new or empty directory
    Parquet,
}

const STDOUT: &str = "-";

/// Why the output lacks events that the input should have had.
type Damage = Vec<String>;

fn described(errors: &[partitur_otf2::Error]) -> Damage {
    errors.iter().map(ToString::to_string).collect()
}

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        args.output != Path::new(STDOUT) || matches!(args.to, Format::Perfetto | Format::Folded),
        "only perfetto and folded can go to standard output: name a new file or directory"
    );
    let input = Experiment::at(&args.input)?;
    let damage = match args.to {
        Format::Cubex => to_cubex(&input, &args.output)?,
        Format::Otf2 => to_otf2(&input, &args.output)?,
        Format::Perfetto => new_file(&args.output, |file| {
            with_tour(&input, &args.output, |tour, progress| {
                perfetto::write(file, tour, progress)
            })
        })?,
        Format::Folded => new_file(&args.output, |file| to_folded(&input, &args.output, file))?,
        Format::Parquet => new_directory(&args.output, || {
            with_tour(&input, &args.output, |tour, progress| {
                parquet::write(&args.output, tour, progress)
            })
        })?,
    };
    for error in &damage {
        terminal::remark(error)?;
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
        let replayed = progress::show("reading the trace", |progress| {
            Replayed::with_progress(&trace, progress)
        })?;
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

fn to_folded(input: &Experiment, output: &Path, file: &mut File) -> Result<Damage> {
    let (profile, is_whole) = input.read_profile()?;
    let summary = input.summarise(&profile, &Selection::default())?;
    ensure!(
        summary.run.seconds.is_some(),
        "{} has no times to fold",
        input.path.display()
    );
    warn(summary.distrust())?;
    folded::write(&mut BufWriter::new(file), profile.definitions(), &summary)
        .with_context(|| format!("cannot write {}", output.display()))?;
    Ok(Damage::from_iter(
        (!is_whole).then(|| "some threads lack their later events".into()),
    ))
}

fn with_tour(
    input: &Experiment,
    output: &Path,
    write: impl FnOnce(&Tour, &Progress) -> io::Result<Damage>,
) -> Result<Damage> {
    let trace = input.require_trace()?.open()?;
    let definitions = trace.definitions()?;
    let tour = Tour::new(&trace, &definitions)?;
    warn(&marks::warnings_of(trace.anchor()))?;
    let damage = progress::show("exporting", |progress| {
        tour.places
            .iter()
            .for_each(|place| progress.expect(place.location.events));
        write(&tour, progress)
    });
    let damage = damage.with_context(|| format!("cannot write {}", output.display()))?;
    Ok([trace.damage(), damage].concat())
}

/// The values of a Metric event, each in its member's unit.
fn readings(
    trace: &Definitions,
    metric: MetricId,
    values: &[MetricValue],
) -> impl Iterator<Item = (MetricMemberId, f64)> {
    let members = trace
        .metric_class(metric)
        .map_or(&[][..], |class| &class.members);
    members.iter().zip(values).filter_map(|(&id, value)| {
        let member = trace.metric_member(id)?;
        let base: f64 = if member.base == Base::BINARY {
            2.0
        } else {
            10.0
        };
        Some((
            id,
            value.to_f64() * base.powi(member.exponent.clamp(-400, 400) as i32),
        ))
    })
}

/// Has `fill` write the file `path`, which must not exist, and removes it again on failure.
fn new_file<T>(path: &Path, fill: impl FnOnce(&mut File) -> Result<T>) -> Result<T> {
    if path == Path::new(STDOUT) {
        return fill(&mut io::stdout().as_fd().try_clone_to_owned()?.into());
    }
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
