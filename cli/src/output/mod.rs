//! What the commands share in writing their results.

pub mod data;
pub mod number;
pub mod paths;
pub mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use partitur_analysis::summary::Warning;

use crate::terminal::{self, safe};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// A warning's message, with its count unless the message has that.
pub fn reason(warning: &Warning) -> String {
    let message = safe(&warning.message);
    let mut numbers = message.split(|character: char| !character.is_ascii_digit());
    match warning.count {
        Some(count) if count > 1 && !numbers.any(|number| number.parse() == Ok(count)) => {
            format!("{message} (count: {count})")
        }
        _ => message.into_owned(),
    }
}

/// The line for a warning.
pub fn warning(warning: &Warning) -> String {
    format!("warning: {}", reason(warning))
}

/// Writes them to stderr, for a format that has no place for them.
pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> io::Result<()> {
    warnings
        .into_iter()
        .try_for_each(|it| terminal::remark(&warning(it)))
}

/// Writes users' text as a paragraph that fits the terminal.
pub fn say(out: &mut impl Write, text: &str) -> io::Result<()> {
    let width = terminal::width().unwrap_or(usize::MAX);
    writeln!(out, "{}", textwrap::fill(safe(text).trim_end(), width))
}

/// A result that rests on damaged input is written, and a failure all the same.
pub fn status(is_whole: bool) -> ExitCode {
    ExitCode::from(u8::from(!is_whole))
}

/// For a command whose exit status is a verdict, which stands even if nobody reads the reasons.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}
