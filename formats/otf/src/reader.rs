//! The records of one file or buffer, one after the other.

use std::fs::File;
use std::io::{BufReader, Read};
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use crate::inflate::Inflate;
use crate::key_value::Pending;
use crate::lines::Lines;
use crate::syntax::{Cursor, Field, Malformed, Parsed};
use crate::{Error, ErrorKind, KeyValue, RECORD_LIMIT, Record};

/// A record with what the lines before it said about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry<R> {
    /// The time in ticks; 0 in files of definitions and markers.
    pub time: u64,
    /// The process's token; 0 in files of definitions and markers.
    pub process: u32,
    /// The attached values.
    pub key_values: Vec<KeyValue>,
    /// The record.
    pub record: R,
}

/// Iterates over records of the kind `R`, in memory that only the longest of them determines.
///
/// Damaged input yields the records before the damage, then one error, then nothing.
pub struct Reader<'a, R> {
    lines: Lines<'a>,
    path: Option<PathBuf>,
    state: State,
    ended: bool,
    kind: PhantomData<fn() -> R>,
}

#[derive(Default)]
struct State {
    time: u64,
    process: u32,
    key_values: Pending,
}

impl<'a, R: Record> Reader<'a, R> {
    /// Reads text in memory.
    pub fn from_bytes(text: &'a [u8]) -> Self {
        Self::new(text)
    }

    /// Reads text from any source; there is no need to buffer it.
    pub fn new(text: impl Read + Send + 'a) -> Self {
        // Only a closing quote shows that a line without a line end has lost no digits.
        let is_whole = |line: &[u8]| matches!(line.trim_ascii_end(), [] | [.., b'"']);
        Self {
            lines: Lines::new(text, is_whole),
            path: None,
            state: State::default(),
            ended: false,
            kind: PhantomData,
        }
    }

    /// Reads the contents of a `.z` file from any source.
    pub fn compressed(source: impl Read + Send + 'a) -> Self {
        Self::new(Inflate::new(BufReader::with_capacity(32 << 10, source)))
    }

    /// Reads a file, which is compressed if its name ends in `.z`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = open(path)?;
        let compressed = path.extension().is_some_and(|ending| ending == "z");
        let reader = if compressed {
            Self::compressed(file)
        } else {
            Self::new(file)
        };
        Ok(Self {
            path: Some(path.to_owned()),
            ..reader
        })
    }

    #[cold]
    fn fail(&mut self, kind: ErrorKind, column: usize) -> Option<Result<Entry<R>, Error>> {
        self.ended = true;
        let position = self.lines.position(column);
        Some(Err(Error::new(kind, self.path.as_deref(), Some(position))))
    }
}

pub(crate) fn open(path: &Path) -> Result<File, Error> {
    File::open(path).map_err(|error| Error::new(ErrorKind::Io(error), Some(path), None))
}

impl<R: Record> Iterator for Reader<'_, R> {
    type Item = Result<Entry<R>, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while !self.ended {
            if self.state.key_values.text_length() > RECORD_LIMIT {
                return self.fail(ErrorKind::TooLong, 0);
            }
            let mut cursor = match self.lines.peek() {
                Ok([]) if self.state.key_values.is_empty() => break,
                Ok([]) => return self.fail(ErrorKind::DanglingKeyValues, 0),
                Ok(text) => Cursor::new(text),
                Err(kind) => return self.fail(kind, 0),
            };
            match self.state.parse_line(&mut cursor) {
                Ok((length, entry)) => {
                    self.lines.consume_line(length);
                    if let Some(entry) = entry {
                        return Some(Ok(entry));
                    }
                }
                Err(malformed) => {
                    let column = cursor.column;
                    return self.fail(malformed.into(), column);
                }
            }
        }
        self.ended = true;
        None
    }
}

impl<R: Record> FusedIterator for Reader<'_, R> {}

impl State {
    /// The line's length, and its record if it holds one.
    #[inline(always)]
    fn parse_line<R: Record>(
        &mut self,
        cursor: &mut Cursor<'_>,
    ) -> Parsed<(usize, Option<Entry<R>>)> {
        if cursor.at_digit() {
            self.time = u64::parse(cursor)?;
        } else if cursor.eat("*") {
            self.process = u32::parse(cursor)?;
        } else if cursor.peek() != b'\n' {
            match cursor.keyword() {
                b"" => {
                    return Err(Malformed::Expected(
                        &"a keyword in capitals, a time or a process",
                    ));
                }
                b"K" | b"KEY" => self.key_values.parse(cursor)?,
                keyword => {
                    let record = R::parse(keyword, cursor)?;
                    let length = cursor.end_line()?;
                    let key_values = self.key_values.take()?;
                    let Self { time, process, .. } = *self;
                    return Ok((
                        length,
                        Some(Entry {
                            time,
                            process,
                            key_values,
                            record,
                        }),
                    ));
                }
            }
        }
        Ok((cursor.end_line()?, None))
    }
}
