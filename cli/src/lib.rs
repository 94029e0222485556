//! The `partitur` command as a library, so that a program can show its own report.
//!
//! ```
//! let status = partitur_cli::run(["partitur", "--version"]);
//! assert_eq!(status, std::process::ExitCode::SUCCESS);
//! ```
//!
//! A program that uses it so sets `CARRY_PARTITUR_LIBRARIES=no` when it is built, which spares it
//! the libraries that only `partitur run` and `partitur cc` need.
//!
//! Each subcommand is one module with an `Args` type and a `run` function.

pub mod experiment;
pub mod open_trace;
pub mod progress;
pub mod terminal;

mod build_tools;
mod check;
mod counters;
mod diff;
mod export;
mod output;
mod packaging;
mod print;
mod ranges;
mod recover;
mod report;
mod run;
mod score;
mod settings;
mod time;
mod top;
mod varint;
mod view;
mod waits;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Measures parallel programs and shows where their time goes
#[derive(Parser)]
#[command(name = "partitur", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Report(report::Args),
    View(view::Args),
    Waits(waits::Args),
    Diff(diff::Args),
    Score(score::Args),
    Top(top::Args),
    Recover(recover::Args),
    Print(print::Args),
    Export(export::Args),
    Cc(build_tools::cc::Args),
    Settings(settings::Args),
    Check(check::Args),
    Counters(counters::Args),
    Prefix(packaging::prefix::Args),
    Completions(packaging::completions::Args),
    ManPages(packaging::man_pages::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Top(args) => top::run(args),
            Self::Recover(args) => recover::run(args),
            Self::Report(args) => report::run(args),
            Self::View(args) => view::run(args),
            Self::Waits(args) => waits::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Score(args) => score::run(args),
            Self::Print(args) => print::run(args),
            Self::Export(args) => export::run(args),
            Self::Cc(args) => build_tools::cc::run(args),
            Self::Settings(args) => settings::run(args),
            Self::Check(args) => check::run(args),
            Self::Counters(args) => counters::run(args),
            Self::Prefix(args) => packaging::prefix::run(args),
            Self::Completions(args) => packaging::completions::run(args),
            Self::ManPages(args) => packaging::man_pages::run(args),
        }
    }
}

/// Runs the command line `args`, whose first element is the program's name.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let args: Vec<OsString> = args.into_iter().map(Into::into).collect();
    dispatch(args).unwrap_or_else(|error| fail(&error))
}

fn dispatch(args: Vec<OsString>) -> anyhow::Result<ExitCode> {
    if let Some(result) = build_tools::run_by_name(&args) {
        return result;
    }
    match Cli::try_parse_from(args) {
        Ok(cli) => cli.command.run(),
        Err(usage) => Err(usage.into()),
    }
}

/// Says why the command ended early, unless the reader of its output merely left.
fn fail(error: &anyhow::Error) -> ExitCode {
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        // Requests for help or the version come this way too, with status 0.
        let _ = usage.print();
        return ExitCode::from(usage.exit_code() as u8);
    }
    let mut io_errors = error.chain().filter_map(|e| e.downcast_ref::<io::Error>());
    if io_errors.any(|e| e.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let _ = terminal::remark(&format!("{error:#}"));
    ExitCode::FAILURE
}
