//! `partitur completions`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use crate::{Cli, terminal};

/// Print the script with which a shell completes partitur's command lines
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut command = Cli::command().bin_name("partitur");
    command.build();
    // Some generators panic if a write fails, as it does into a closed pipe.
    let mut script = Vec::new();
    args.shell.try_generate(&command, &mut script)?;
    let mut out = terminal::stdout();
    out.write_all(&script)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
