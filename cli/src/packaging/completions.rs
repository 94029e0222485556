//! `partitur completions`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};
use clap_complete::{Generator, Shell};

use crate::build_tools::cc;
use crate::{Cli, terminal};

/// Print the script with which a shell completes partitur's command lines
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut command = described();
    command.build();
    // Some generators panic if a write fails, as it does into a closed pipe.
    let mut script = Vec::new();
    args.shell.try_generate(&command, &mut script)?;
    script.extend(
        match args.shell {
            Shell::Bash => include_str!("completions.bash"),
            Shell::Fish => include_str!("completions.fish"),
            _ => "",
        }
        .bytes(),
    );
    let mut out = terminal::stdout();
    out.write_all(&script)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// The command line, with what only a shell needs to know.
fn described() -> Command {
    // Only with these hints does bash treat paths as paths, and offer no files for other values.
    let hinted = |argument: Arg| match argument.get_value_hint() {
        _ if !argument.get_action().takes_values() || argument.is_trailing_var_arg_set() => {
            argument
        }
        ValueHint::AnyPath => argument.value_hint(ValueHint::FilePath),
        ValueHint::Unknown if !argument.is_positional() => argument.value_hint(ValueHint::Other),
        _ => argument,
    };
    let flag = |name| Arg::new(name).long(name).action(ArgAction::SetTrue);
    Cli::command()
        .bin_name("partitur")
        .mut_subcommands(|command| command.mut_args(hinted))
        .mut_subcommand("cc", |cc| cc.args(cc::COMPLETED.split(' ').map(flag)))
}
