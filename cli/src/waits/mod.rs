//! `partitur waits`: who waited for whom, and why.

mod data;
mod text;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use partitur_analysis::summary::{Summary, Warning};
use partitur_analysis::waits::Waits;
use partitur_cube::Reader;

use crate::experiment::{Experiment, ExperimentArg};
use crate::output::{self, Format};
use crate::ranges::{self, IdRange};
use crate::{progress, terminal};

/// Show who waited for whom and why, and the critical path
///
/// Finds late senders, late receivers, and waiting at collective operations, OpenMP barriers and
/// locks in a trace. Each wait comes with the rank that was late, and the call path in which that
/// rank lost the time.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// How to write it
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,

    /// The table that CSV holds
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    table: Table,

    /// Show only the waiting of these ranks, such as 0,4-7
    #[arg(long, value_name = "RANKS", value_delimiter = ',')]
    rank: Vec<IdRange>,

    /// Show only the N longest rows of each table [default: 5 for text, else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Show every row
    #[arg(long, conflicts_with = "top")]
    all: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Table {
    /// Waiting by kind, thread, call path and cause
    #[default]
    Waits,
    /// Waiting by rank and causing rank
    Matrix,
    /// The critical path's time by thread and call path
    CriticalPath,
}

/// The time of all threads that are shown, and the part of it in `MPI_Init`.
#[derive(Clone, Copy)]
struct Lives {
    seconds: f64,
    startup: f64,
}

const SCREENFUL: usize = 5;

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        args.table == Table::Waits || args.format == Format::Csv,
        "--table needs --format csv: text and JSON hold all tables"
    );
    let experiment = args.experiment.find()?;
    let trace = experiment.require_trace()?.open()?;
    let mut waits = progress::show("finding waits", |progress| Waits::of(&trace, progress))?;
    ranges::check("rank", &args.rank, 0..waits.ranks().into())?;
    waits.warnings.extend(shortage_of_cores(&experiment));
    let is_chosen = |rank: u32| ranges::allow(&args.rank, rank.into());
    let threads = &waits.threads;
    waits
        .waits
        .retain(|wait| is_chosen(threads[wait.thread as usize].rank));
    let chosen = threads.iter().filter(|thread| is_chosen(thread.rank));
    let lives = Lives {
        seconds: chosen.clone().fold(0.0, |sum, it| sum + it.seconds),
        startup: chosen.fold(0.0, |sum, it| sum + it.startup_seconds),
    };

    let is_brief = args.format == Format::Text && !args.all;
    let top = args
        .top
        .unwrap_or(if is_brief { SCREENFUL } else { usize::MAX });
    let (mut out, path) = (terminal::stdout(), &experiment.path);
    match args.format {
        Format::Text => text::write(&mut out, path, &waits, lives, top)?,
        Format::Json => data::write_json(&mut out, path, &waits, lives, top)?,
        Format::Csv => {
            output::warn(&waits.warnings)?;
            data::write_csv(&mut out, &waits, args.table, top)?;
        }
    }
    out.flush()?;
    let is_whole = waits.damage.is_empty() && trace.damage().is_empty();
    Ok(output::status(is_whole))
}

/// Only the profile tells. One that cannot be read takes nothing from the trace.
fn shortage_of_cores(experiment: &Experiment) -> Option<Warning> {
    let profile = Reader::open(experiment.profile.as_ref()?).ok()?;
    profile
        .definitions()
        .attribute(partitur_analysis::marks::CORES)?;
    Summary::of(&profile).ok()?.shortage_of_cores().cloned()
}
