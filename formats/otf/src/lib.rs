//! Reads traces in the Open Trace Format, version 1, as VampirTrace and TAU write them.
//!
//! A [`Trace`] finds the files of a trace. A [`Reader`] streams the records of one of them, or of
//! a buffer in memory, in either keyword spelling and with or without compression.
//!
//! ```
//! use partitur_otf::{Event, Reader};
//!
//! let text = b"2710\n*1\nEa\n2af8\nLEAVE a\n";
//! let events: Vec<_> = Reader::<Event>::from_bytes(text).collect::<Result<_, _>>()?;
//! assert_eq!(events[0].record, Event::Enter { function: 10, source: 0 });
//! assert_eq!((events[1].process, events[1].time), (1, 11_000));
//! # Ok::<(), partitur_otf::Error>(())
//! ```
//!
//! Records refer to definitions by tokens, which start at 1; a token of 0 means "none".

mod error;
mod inflate;
mod key_value;
mod lines;
mod reader;
mod records;
mod syntax;
mod table;
mod trace;

pub use error::{Error, ErrorKind, Position};
pub use key_value::{KeyValue, Value};
pub use lines::RECORD_LIMIT;
pub use reader::{Entry, Reader};
pub use records::{Definition, Event, Marker, Snapshot, Statistic};
pub use syntax::Version;
pub use table::Record;
pub use trace::{Stream, Trace};
