//! `partitur cc`, and the commands of Score-P that builds call.
//!
//! All of them are this one program, which looks at the name that it was called by.

pub mod cc;
mod compiler_line;
mod config;
mod hooks;
mod info;
mod installation;
mod options;
mod wrapper;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;

use crate::terminal;
pub use installation::Installation;
use options::Options;

/// The release of Score-P whose interface this is.
const API_LEVEL: &str = "9.0";
const REVISION: &str = concat!("partitur ", env!("CARGO_PKG_VERSION"));

/// Runs the command line, if its program's name is one of Score-P's.
pub fn run_by_name(args: &[OsString]) -> Option<Result<ExitCode>> {
    let (program, rest) = args.split_first()?;
    let name = Path::new(program).file_name()?.to_str()?;
    if name == "scorep" {
        return Some(cc::instrument(Options::of_scorep(), rest));
    }
    Some(match name.strip_prefix("scorep-")? {
        "config" => config::run(rest),
        "info" => info::run(args),
        "wrapper" => wrapper::create(args),
        "score" => crate::score::run_by_name(args),
        compiler => wrapper::compile(compiler, rest),
    })
}

/// Scripts take the first number for the version of Score-P.
fn version() -> String {
    format!("Score-P {API_LEVEL} interface, provided by {REVISION} (this is not Score-P)")
}

/// Prints a command's whole answer.
fn answer(text: &str) -> Result<ExitCode> {
    let mut out = terminal::stdout();
    writeln!(out, "{}", text.trim_end())?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
