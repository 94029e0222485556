//! For recorders that encode events into their own memory and have them written elsewhere.
//!
//! A block is a run of whole records within one chunk. The recorder encodes it and keeps its
//! [`Position`]; any thread, or a later process, passes both to [`write_block`]. Nothing here
//! takes a lock, and only the [`Decoder`] allocates.
//!
//! The first event of each chunk needs a timestamp, or libotf2 cannot seek to it.
//!
//! ```
//! use partitur_otf2::block::{self, Position};
//! use partitur_otf2::{DEFAULT_EVENT_CHUNK_SIZE as CHUNK, Event, RegionId};
//!
//! let mut memory = [0; 64];
//! let enter = Event::Enter { region: RegionId(7) };
//! let len = block::encode(&mut memory, 1000, &[], &enter).unwrap();
//!
//! let file = tempfile::tempfile()?;
//! block::write_block(&file, CHUNK, Position::START, &memory[..len], 1)?;
//! block::finish(&file, CHUNK, Position::START.advanced(len as u64, 1))?;
//!
//! let mut decoder = block::Decoder::new(&memory[..len]);
//! let record = decoder.next()?.unwrap();
//! assert_eq!((record.time, record.event), (1000, enter));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! To make an archive of such files, move each to [`Layout::events`](crate::Layout::events) and
//! write the rest with an [`ArchiveWriter`](crate::ArchiveWriter) of the same chunk size.

mod decoder;
mod encode;
mod file;

pub use decoder::Decoder;
pub use encode::{encode, encode_attributes, encode_event, encode_timestamp, enter, leave};
pub(crate) use encode::{put_attributes, put_timestamp};
pub use file::{Position, finish, write_block};
