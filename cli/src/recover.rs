//! `partitur recover`: finishes the experiment of a job that died.

use crate::terminal::{self, safe};
use anyhow::{Context, Result};
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Finish the experiment of a job that died
#[derive(clap::Args)]
pub struct Args {
    /// The experiment directory
    experiment: PathBuf,
    /// Take processes on other hosts as dead, though they showed signs of life a moment ago
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = args.experiment.display().to_string();
    let recovery = partitur_collect::recover(&args.experiment, args.force)
        .with_context(|| format!("cannot recover {name}"))?;
    let (mut out, name) = (terminal::stdout(), safe(&name));
    match recovery.processes {
        0 => writeln!(out, "{name} is finished already."),
        1 => writeln!(out, "Recovered 1 process into {name}."),
        count => writeln!(out, "Recovered {count} processes into {name}."),
    }?;
    recovery
        .warnings
        .iter()
        .try_for_each(|warning| writeln!(out, "{}", safe(warning)))?;
    out.flush()?;
    anyhow::ensure!(
        !recovery.kept_spools,
        "part of {name} could not be read, so its spools are kept"
    );
    Ok(ExitCode::SUCCESS)
}
