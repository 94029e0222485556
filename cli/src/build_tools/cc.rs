//! `partitur cc`, which is also `scorep`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use partitur_config::shell_quote;

use super::compiler_line::CompilerLine;
use super::hooks::{self, Hooks};
use super::installation::{Installation, libraries};
use super::options::{self, Options};
use super::{REVISION, answer, version};

const USAGE: &str = "\
Usage: partitur cc [OPTIONS] COMPILER [ARGUMENTS]...
       scorep [OPTIONS] COMPILER [ARGUMENTS]...

Options:
  -v, --verbose[=N]    Show the compiler's command line
  --dry-run            Show it, and do not run it
  --version            Print the level of Score-P's interface, and partitur's version";

const ABOUT: &str = "Compile and link with instrumentation";

/// The options that a shell completes: those that have an effect.
pub const COMPLETED: &str = "help version verbose dry-run user nouser nocompiler static dynamic";

#[derive(clap::Args)]
#[command(about = ABOUT, disable_help_flag = true)]
pub struct Args {
    /// Options, then the compiler and its arguments
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "[OPTIONS] COMPILER"
    )]
    words: Vec<OsString>,
}

pub fn usage() -> String {
    format!("{USAGE}\n{}", options::help())
}

pub fn run(args: Args) -> Result<ExitCode> {
    instrument(Options::of_partitur(), &args.words)
}

pub(super) fn instrument(mut options: Options, mut words: &[OsString]) -> Result<ExitCode> {
    let (mut verbose, mut dry_run) = (false, false);
    while let [word, rest @ ..] = words
        && let Some(option) = word.to_str().filter(|word| word.starts_with('-'))
    {
        words = rest;
        match option.split_once('=').unwrap_or((option, "")) {
            ("--", _) => break,
            ("-h" | "--help", _) | (_, "help") => {
                return answer(&format!("{ABOUT}\n\n{}", usage()));
            }
            ("--version", _) => return answer(&version()),
            ("--revision", _) => return answer(REVISION),
            ("-v" | "--verbose", level) => verbose = level != "0",
            ("--dry-run", _) => dry_run = true,
            _ => options.take(option, &["help", "version", "verbose", "dry-run"])?,
        }
    }
    let (compiler, arguments) = words
        .split_first()
        .context("name a compiler, as in `partitur cc gcc app.c`; see --help")?;

    let line = CompilerLine::read(compiler.as_ref(), arguments);
    line.implies
        .iter()
        .for_each(|feature| options.assume(feature));
    options.link_statically |= line.is_static;
    let mut command = Command::new(compiler);
    // An MPI wrapper may call a compiler wrapper in its turn.
    command.env("SCOREP_WRAPPER", "off");
    // A probe that was measured would leave an experiment behind.
    let wants_hooks =
        options.functions != Some(false) && (line.compiles || line.links) && !line.is_probe;
    let (launched, arguments) = arguments.split_at(hooks::launched(compiler).min(arguments.len()));
    let asked = wants_hooks.then(|| Hooks::of(compiler, launched, arguments));
    // A compiler that cannot be started gets its error further down.
    let lacks_hooks = matches!(asked, Some(Ok(None)));
    let hooks = asked.and_then(Result::ok).flatten();
    if lacks_hooks && line.links && !line.has_hooks {
        writeln!(
            io::stderr(),
            "partitur: {} has no hooks that partitur knows, so unmarked functions are not recorded. To drop this note: --nocompiler",
            launched.first().unwrap_or(compiler).display()
        )?;
    }
    let (before, after) = arguments.split_at(place_for_flags(arguments, &options));
    command
        .args(launched)
        .args(hooks.iter().flat_map(|hooks| hooks.flags(&line)))
        .args(before)
        .args(added_flags(&line, &options)?)
        .args(after);

    // Only where a program comes out: a build compiles many files for each one.
    if let Some(note) = options.note().filter(|_| line.links && !line.is_probe) {
        writeln!(io::stderr(), "{note}")?;
    }
    if dry_run {
        return answer(&shown(&command));
    }
    if verbose {
        // Not on standard output, which may be the preprocessor's.
        writeln!(io::stderr(), "{}", shown(&command))?;
    }
    hand_over(command)
}

/// The shared library must come before those that it stands in for, and the static one last. The
/// very beginning would not suit a chain such as `ccache gcc`.
fn place_for_flags(arguments: &[OsString], options: &Options) -> usize {
    let is_library = |index: usize| {
        let word = arguments[index].to_string_lossy();
        let is_value = index > 0 && arguments[index - 1].as_encoded_bytes().starts_with(b"-X");
        let is_file = !word.starts_with('-') && (word.ends_with(".so") || word.contains(".so."));
        !is_value
            && (word.starts_with("-l") || (is_file && index > 0 && arguments[index - 1] != "-o"))
    };
    (0..arguments.len())
        .find(|&index| !options.link_statically && is_library(index))
        .unwrap_or(arguments.len())
}

fn added_flags(line: &CompilerLine, options: &Options) -> Result<Vec<OsString>> {
    let tree = Installation::find()?;
    let mut flags = Vec::new();
    if line.compiles {
        flags.extend(tree.compile_flags(options, line.dialect));
    }
    if line.links {
        flags.extend(tree.search_flags(options, line.dialect));
        flags.extend(libraries(options, line.dialect));
    }
    Ok(flags)
}

fn shown(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let words: Vec<_> = words
        .map(|word| shell_quote(&word.to_string_lossy()).into_owned())
        .collect();
    words.join(" ")
}

/// Becomes the compiler, so that its status and any signal reach the build unchanged.
pub(super) fn hand_over(mut command: Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| format!("cannot run {}", command.get_program().display()))
}
