//! `partitur prefix`.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;

use crate::build_tools::Installation;
use crate::terminal;

/// Print the directory that holds the libraries, headers, Rust crate and scorep commands
///
/// A command from `cargo install` carries these. It unpacks them into $XDG_CACHE_HOME/partitur or
/// ~/.cache/partitur when they are first needed; this command also restores any that have gone.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode> {
    let mut out = terminal::stdout();
    out.write_all(Installation::whole()?.prefix.as_os_str().as_bytes())?;
    writeln!(out)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
