//! `scorep-<compiler>`, for build systems that want the compiler to be one word, and `scorep-wrapper`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use super::cc;
use super::installation::Installation;
use super::options::Options;

/// Makes a wrapper for one more compiler
///
/// `scorep-COMPILER ARGUMENTS` stands for `scorep $SCOREP_WRAPPER_INSTRUMENTER_FLAGS COMPILER
/// $SCOREP_WRAPPER_COMPILER_FLAGS ARGUMENTS`. With SCOREP_WRAPPER=off it is the plain compiler.
#[derive(Parser)]
#[command(name = "scorep-wrapper", arg_required_else_help = true)]
struct Args {
    /// The compiler's name, as found on PATH
    #[arg(long, value_name = "COMPILER")]
    create: String,
    /// Where the wrapper goes [default: beside this command]
    bindir: Option<PathBuf>,
}

pub fn create(args: &[OsString]) -> Result<ExitCode> {
    let Args {
        create: compiler,
        bindir,
    } = Args::try_parse_from(args)?;
    ensure!(
        !compiler.is_empty() && !compiler.contains('/'),
        "give the compiler's name without a directory, not {compiler:?}"
    );
    let own_bindir = Installation::find()?.prefix.join("bin");
    // Inside the tree a relative link survives a move.
    let target = bindir
        .as_ref()
        .map_or("partitur".into(), |_| own_bindir.join("partitur"));
    let wrapper = bindir
        .unwrap_or(own_bindir)
        .join(format!("scorep-{compiler}"));
    symlink(target, &wrapper).with_context(|| format!("cannot create {}", wrapper.display()))?;
    Ok(ExitCode::SUCCESS)
}

pub fn compile(compiler: &str, arguments: &[OsString]) -> Result<ExitCode> {
    if env::var_os("SCOREP_WRAPPER").is_some_and(|value| value.eq_ignore_ascii_case("off")) {
        let mut plain = Command::new(compiler);
        plain.args(arguments);
        return cc::hand_over(plain);
    }
    let line = [
        words_of("SCOREP_WRAPPER_INSTRUMENTER_FLAGS"),
        vec![compiler.into()],
        words_of("SCOREP_WRAPPER_COMPILER_FLAGS"),
        arguments.to_vec(),
    ];
    cc::instrument(Options::of_scorep(), &line.concat())
}

/// Splits at blanks and leaves quotes alone, as a shell does with a variable, so `-DNAME="x"` stays a string.
fn words_of(variable: &str) -> Vec<OsString> {
    let value = env::var_os(variable).unwrap_or_default();
    let words = value
        .as_bytes()
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    words.map(|word| OsStr::from_bytes(word).into()).collect()
}
