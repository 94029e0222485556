//! The one error type of the crate.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of reading or writing an archive.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in which file and at which byte.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    path: Option<PathBuf>,
    offset: Option<u64>,
}

/// The cause of an [`Error`].
#[derive(Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    Io(io::Error),
    /// The file ends before its end mark.
    Truncated,
    /// The bytes are not valid OTF2.
    Damaged(&'static str),
    /// Valid OTF2 that this crate does not read.
    Unsupported(String),
    /// The caller asked for something that the format or the archive's state rules out.
    Invalid(String),
    /// The memory callbacks gave no chunk and the flush callbacks allowed no flush.
    OutOfMemory,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind) -> Self {
        Self(Box::new(Details {
            kind,
            path: None,
            offset: None,
        }))
    }

    #[cold]
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid(reason.into()))
    }

    #[cold]
    pub(crate) fn io(path: &Path, cause: io::Error) -> Self {
        Self::new(ErrorKind::Io(cause)).in_file(path)
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.to_owned());
        self
    }

    pub(crate) fn at(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The file concerned, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// Where the first record that could not be read begins.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self.kind(), ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::NotFound)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            write!(f, "{}: ", path.display())?;
        }
        match self.kind() {
            ErrorKind::Io(cause) => cause.fmt(f),
            ErrorKind::Truncated => f.write_str("the file is cut off"),
            ErrorKind::Damaged(what) => f.write_str(what),
            ErrorKind::Unsupported(what) => write!(f, "{what} is not supported"),
            ErrorKind::Invalid(reason) => f.write_str(reason),
            ErrorKind::OutOfMemory => f.write_str("no chunk is free and flushing was declined"),
        }?;
        match self.offset() {
            Some(offset) => write!(f, " at offset {offset}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Io(cause) => cause.kind(),
            ErrorKind::Truncated => io::ErrorKind::UnexpectedEof,
            ErrorKind::Damaged(_) => io::ErrorKind::InvalidData,
            ErrorKind::Unsupported(_) => io::ErrorKind::Unsupported,
            ErrorKind::Invalid(_) => io::ErrorKind::InvalidInput,
            ErrorKind::OutOfMemory => io::ErrorKind::OutOfMemory,
        };
        Self::new(kind, error)
    }
}
