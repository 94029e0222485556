//! What can go wrong, and where.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::RECORD_LIMIT;

/// A file or buffer that cannot be read, or read further.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    position: Option<Position>,
}

/// A place in the text. In a compressed file it counts the text after decompression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// Bytes from the start.
    pub offset: u64,
    /// The line, from 1.
    pub line: u64,
}

/// The cause of an [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system's error, or a damaged or cut-off compressed stream.
    Io(io::Error),
    /// The last line has no line end, so its last number may lack digits.
    CutOff,
    /// The input ends with key-values that no record follows.
    DanglingKeyValues,
    /// The text departs from the format; this is what should have come next.
    Expected(&'static str),
    /// A number is too large for its field.
    Overflow,
    /// A record and its key-values exceed [`RECORD_LIMIT`].
    TooLong,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, path: Option<&Path>, position: Option<Position>) -> Self {
        let path = path.map(Path::to_owned);
        Self(Box::new(Details {
            kind,
            path,
            position,
        }))
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The file, unless a buffer was being read.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Where reading stopped, unless the file could not be opened.
    pub fn position(&self) -> Option<Position> {
        self.0.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => write!(f, "{}", path.display())?,
            None => f.write_str("OTF buffer")?,
        }
        if let Some(Position { offset, line }) = self.position() {
            write!(f, ", offset {offset} (line {line})")?;
        }
        write!(f, ": {}", self.kind())
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(error) => error.fmt(f),
            Self::CutOff => f.write_str(
                "the last line has no line end, so it may be cut off; if it is whole, add one",
            ),
            Self::DanglingKeyValues => f.write_str("cut off between key-values and their record"),
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::Overflow => f.write_str("a number is too large for its field"),
            Self::TooLong => write!(f, "a record is longer than {} MiB", RECORD_LIMIT >> 20),
        }
    }
}

impl std::error::Error for Error {}
