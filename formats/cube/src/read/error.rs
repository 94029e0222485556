//! Why a profile could not be read.

use std::path::PathBuf;
use std::{fmt, io};

/// A failure to read a profile, and where it happened.
#[derive(Debug)]
pub struct Error {
    /// The `.cubex` file.
    pub file: PathBuf,
    /// The member of that archive, such as `anchor.xml` or `1.data`.
    pub member: Option<String>,
    /// The position in the member (in `anchor.xml` after unpacking), or else in the file.
    pub offset: u64,
    /// What went wrong.
    pub kind: ErrorKind,
}

/// The kinds of [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    Io(io::Error),
    /// The file is something else than a `.cubex`.
    NotCubex,
    /// The data ends early.
    CutOff,
    /// The data contradicts the format or itself.
    Damaged(String),
    /// A metric's values are of a type that this crate does not know.
    UnknownValueType(String),
}

impl ErrorKind {
    pub(super) fn damaged(problem: impl fmt::Display) -> Self {
        Self::Damaged(problem.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file.display())?;
        match (&self.member, self.offset) {
            (Some(member), offset) => write!(f, ", byte {offset} of {member}")?,
            (None, 0) => {}
            (None, offset) => write!(f, ", byte {offset}")?,
        }
        match &self.kind {
            ErrorKind::Io(error) => write!(f, ": {error}"),
            ErrorKind::NotCubex => f.write_str(": not a CUBE4 profile"),
            ErrorKind::CutOff => f.write_str(": the profile is cut off"),
            ErrorKind::Damaged(problem) => write!(f, ": the profile is damaged: {problem}"),
            ErrorKind::UnknownValueType(name) => write!(f, ": unknown value type {name}"),
        }
    }
}

impl std::error::Error for Error {}
