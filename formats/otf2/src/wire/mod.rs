//! The bytes of OTF2, below the level of records.
//!
//! A file is a row of chunks of equal size. A chunk is a header, whole records, and an end mark.
//! A record is a type byte, a length (one byte, or `FF` and eight), and fields. 32- and 64-bit
//! integers are compressed: a count, then that many low-order bytes; `FF` alone is all bits set.

mod codec;
mod frame;
mod input;
mod output;

pub(crate) use codec::{Element, Get, Put, RawTime, get_list, via};
pub(crate) use frame::{ChunkHeader, Frame, FrameError, Framing};
pub(crate) use input::{Input, LOW_BYTES};
pub(crate) use output::Output;

pub(crate) const END_OF_CHUNK: u8 = 0;
pub(crate) const END_OF_BUFFER: u8 = 1;
pub(crate) const END_OF_FILE: u8 = 2;
pub(crate) const CHUNK_HEADER: u8 = 3;
/// Types below this one are marks, not records.
pub(crate) const FIRST_RECORD: u8 = 5;
pub(crate) const TIMESTAMP: u8 = 5;
pub(crate) const ATTRIBUTE_LIST: u8 = 6;
pub(crate) const ENTER: u8 = 12;
pub(crate) const LEAVE: u8 = 13;
pub(crate) const METRIC: u8 = 31;

pub(crate) const LITTLE_ENDIAN: u8 = 0x42;
pub(crate) const BIG_ENDIAN: u8 = 0x23;
/// As a length, announces the long form; as a count, stands for all bits set.
pub(crate) const ESCAPE: u8 = 0xFF;

pub(crate) const TIMESTAMP_LEN: usize = 9;

/// A position past every buffer. A cursor that fails moves here, so that one check at the end
/// of a record covers all of its fields.
const FAILED: usize = usize::MAX / 4;

/// Whether an event of this type is one compressed integer with no length before it: types 12,
/// 13, 16, 17, 20, 21, 24, 28, 29 and 30.
#[inline(always)]
pub(crate) const fn lacks_length(kind: u8) -> bool {
    const TYPES: u32 = 0b11 << 12 | 0b11 << 16 | 0b11 << 20 | 1 << 24 | 0b111 << 28;
    // Mixed events make a branch here unpredictable.
    (kind < 32) & (TYPES.wrapping_shr(kind as u32) & 1 == 1)
}
