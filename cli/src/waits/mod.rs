//! `partitur waits`: who waited for whom, and why.

mod data;
mod text;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use partitur_analysis::waits::Waits;

use crate::experiment::ExperimentArg;
use crate::output::{self, Format};
use crate::{progress, terminal};

/// What stands between the regions of a call path.
pub const SEPARATOR: &str = " > ";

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

    /// Show only the waiting of these ranks
    #[arg(long, value_name = "RANK", value_delimiter = ',')]
    rank: Vec<u32>,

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

const SCREENFUL: usize = 5;

pub fn run(args: Args) -> Result<ExitCode> {
    ensure!(
        args.table == Table::Waits || args.format == Format::Csv,
        "--table needs --format csv: text and JSON hold all tables"
    );
    let experiment = args.experiment.find()?;
    let trace = experiment.require_trace()?.open()?;
    let mut waits = progress::show("finding waits", |progress| Waits::of(&trace, progress))?;
    if let Some(rank) = args.rank.iter().find(|&&rank| rank >= waits.ranks()) {
        anyhow::bail!("there is no rank {rank}: the trace has {}", waits.ranks());
    }
    let is_chosen = |rank| args.rank.is_empty() || args.rank.contains(&rank);
    let threads = &waits.threads;
    waits
        .waits
        .retain(|wait| is_chosen(threads[wait.thread as usize].rank));
    let chosen = threads.iter().filter(|thread| is_chosen(thread.rank));
    let thread_seconds = chosen.fold(0.0, |sum, thread| sum + thread.seconds);

    let is_brief = args.format == Format::Text && !args.all;
    let top = args
        .top
        .unwrap_or(if is_brief { SCREENFUL } else { usize::MAX });
    let (mut out, path) = (terminal::stdout(), &experiment.path);
    match args.format {
        Format::Text => text::write(&mut out, path, &waits, thread_seconds, top)?,
        Format::Json => data::write_json(&mut out, path, &waits, thread_seconds, top)?,
        Format::Csv => {
            for warning in &waits.warnings {
                writeln!(io::stderr(), "partitur: {}", output::warning(warning))?;
            }
            data::write_csv(&mut out, &waits, args.table, top)?;
        }
    }
    out.flush()?;
    let is_whole = waits.damage.is_empty() && trace.damage().is_empty();
    Ok(ExitCode::from(u8::from(!is_whole)))
}
