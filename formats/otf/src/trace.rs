//! The master file, and the files that it leads to.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::lines::Lines;
use crate::syntax::{Cursor, Field, Malformed, Parsed};
use crate::{Error, ErrorKind, Reader, Record, reader};

/// A trace on disk.
///
/// ```no_run
/// use partitur_otf::{Event, Trace};
///
/// let trace = Trace::open("app.otf")?;
/// for stream in trace.streams() {
///     for event in trace.read::<Event>(stream.id)?.into_iter().flatten() {
///         println!("{:#}", event?.record);
///     }
/// }
/// # Ok::<(), partitur_otf::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trace {
    master: PathBuf,
    streams: Vec<Stream>,
}

/// Processes whose records share their files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// The number in the files' names.
    pub id: u32,
    /// The processes' tokens.
    pub processes: Vec<u32>,
}

impl Trace {
    /// The stream of the definitions and markers that belong to the whole trace.
    pub const GLOBAL: u32 = 0;

    /// Opens the trace with the master file `NAME.otf`.
    pub fn open(master: impl AsRef<Path>) -> Result<Self, Error> {
        let master = master.as_ref();
        Self::with_master(master, reader::open(master)?)
    }

    /// Like [`open`](Self::open), but takes the master file's text from `text`.
    pub fn with_master(master: impl AsRef<Path>, text: impl Read + Send) -> Result<Self, Error> {
        let master = master.as_ref().to_owned();
        let mut lines = Lines::new(text, |_| true);
        let mut streams = BTreeMap::<u32, Vec<u32>>::new();
        let (kind, column) = loop {
            let line = match lines.peek() {
                Ok([]) if streams.is_empty() => break (ErrorKind::Expected(STREAM_LINE), 0),
                Ok([]) => {
                    let streams = streams
                        .into_iter()
                        .map(|(id, processes)| Stream { id, processes });
                    return Ok(Self {
                        master,
                        streams: streams.collect(),
                    });
                }
                // Without keywords in this file, capitals can only be digits.
                Ok(text) => text[..=memchr::memchr(b'\n', text).unwrap_or(0)].to_ascii_lowercase(),
                Err(kind) => break (kind, 0),
            };
            let mut cursor = Cursor::new(&line);
            match parse_stream(&mut cursor) {
                Ok(Some(stream)) => streams
                    .entry(stream.id)
                    .or_default()
                    .extend(stream.processes),
                Ok(None) => {}
                Err(malformed) => break (malformed.into(), cursor.column),
            }
            lines.consume_line(line.len());
        };
        Err(Error::new(
            kind,
            Some(&master),
            Some(lines.position(column)),
        ))
    }

    /// The streams that the master file lists, by rising id.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The name that a stream's file of `R` records has when it is not compressed.
    pub fn path<R: Record>(&self, stream: u32) -> PathBuf {
        self.master
            .with_extension(format!("{stream:x}.{}", R::EXTENSION))
    }

    /// A reader of a stream's `R` records, or `None` if it has no such file, plain or compressed.
    pub fn read<R: Record>(&self, stream: u32) -> Result<Option<Reader<'static, R>>, Error> {
        let plain = self.path::<R>(stream);
        for path in [&plain, &plain.with_added_extension("z")] {
            match Reader::open(path) {
                Err(error) if is_absent(&error) => {}
                found => return found.map(Some),
            }
        }
        Ok(None)
    }
}

const STREAM_LINE: &str = "a line of the form STREAM:PROCESS,PROCESS,...";

fn parse_stream(cursor: &mut Cursor<'_>) -> Parsed<Option<Stream>> {
    if cursor.peek() == b'\n' {
        return Ok(None);
    }
    if !cursor.at_digit() {
        return Err(Malformed::Expected(&STREAM_LINE));
    }
    let id = u32::parse(cursor)?;
    cursor.expect(":", &STREAM_LINE)?;
    let processes = Vec::parse(cursor)?;
    cursor.end_line()?;
    Ok(Some(Stream { id, processes }))
}

fn is_absent(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::NotFound)
}
