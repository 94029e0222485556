//! Puts blocks into a chunked file.

use std::fs::File;
use std::io::{self, IoSlice};
use std::os::unix::fs::FileExt;

use nix::errno::Errno;
use nix::sys::uio::pwritev;

use crate::wire::{ChunkHeader, END_OF_BUFFER, END_OF_CHUNK, END_OF_FILE};

const HEADER: u64 = ChunkHeader::LEN as u64;

/// Where the next record of a file goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    /// The file offset of the next record.
    pub offset: u64,
    /// How many events come before it.
    pub events: u64,
    /// The number of the first event of its chunk, counted from 1.
    pub chunk_first_event: u64,
}

impl Position {
    /// The first record of a file.
    pub const START: Self = Self {
        offset: HEADER,
        events: 0,
        chunk_first_event: 1,
    };

    /// How many bytes of records still fit in this chunk, which keeps one for its end mark.
    #[inline]
    pub const fn room(self, chunk_size: u64) -> u64 {
        chunk_size.saturating_sub(self.within(chunk_size) + 1)
    }

    /// The position after `bytes` of records that hold `events` events.
    #[inline]
    #[must_use]
    pub const fn advanced(self, bytes: u64, events: u64) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            events: self.events.wrapping_add(events),
            ..self
        }
    }

    /// The first record of the following chunk.
    ///
    /// The last block written to the chunk that is left must end here; an empty block will do.
    #[inline]
    #[must_use]
    pub const fn next_chunk(self, chunk_size: u64) -> Self {
        Self {
            offset: self
                .chunk_start(chunk_size)
                .wrapping_add(chunk_size)
                .wrapping_add(HEADER),
            events: self.events,
            chunk_first_event: self.events.wrapping_add(1),
        }
    }

    #[inline]
    const fn within(self, chunk_size: u64) -> u64 {
        match self.offset.checked_rem(chunk_size) {
            Some(within) => within,
            None => 0,
        }
    }

    #[inline]
    const fn chunk_start(self, chunk_size: u64) -> u64 {
        self.offset - self.within(chunk_size)
    }
}

/// Writes `records`, which hold `events` events, an end-of-chunk mark, and their chunk's header.
///
/// The call can be repeated, and a later call can go back to an earlier position. It is one
/// system call for a block that starts its chunk, and two otherwise.
///
/// # Errors
/// `InvalidInput` if `at` lies in a header or `records` exceeds its [room](Position::room).
pub fn write_block(
    file: &File,
    chunk_size: u64,
    at: Position,
    records: &[u8],
    events: u64,
) -> io::Result<()> {
    if records.len() as u64 > at.room(chunk_size) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    write_with_header(file, chunk_size, at, events, records, &[END_OF_CHUNK])
}

/// Ends the file at `end`: corrects the last header, writes the end mark and cuts off the rest.
pub fn finish(file: &File, chunk_size: u64, end: Position) -> io::Result<()> {
    // libotf2 writes both bytes and reads the first; the second must not open another chunk.
    let mark: &[u8] = if end.room(chunk_size) == 0 {
        &[END_OF_FILE]
    } else {
        &[END_OF_FILE, END_OF_BUFFER]
    };
    write_with_header(file, chunk_size, end, 0, &[], mark)?;
    file.set_len(end.offset + mark.len() as u64)
}

fn write_with_header(
    file: &File,
    chunk_size: u64,
    at: Position,
    events: u64,
    records: &[u8],
    mark: &[u8],
) -> io::Result<()> {
    let header = ChunkHeader {
        big_endian: false,
        first_event: at.chunk_first_event,
        last_event: at.events.wrapping_add(events),
    }
    .encode();
    let mut parts = [&header, records, mark].map(IoSlice::new);
    match at.within(chunk_size) {
        ..HEADER => Err(io::ErrorKind::InvalidInput.into()),
        HEADER => write_all_vectored_at(file, &mut parts, at.chunk_start(chunk_size)),
        _ => {
            write_all_vectored_at(file, &mut parts[1..], at.offset)?;
            file.write_all_at(&header, at.chunk_start(chunk_size))
        }
    }
}

fn write_all_vectored_at(
    file: &File,
    mut parts: &mut [IoSlice<'_>],
    mut offset: u64,
) -> io::Result<()> {
    while !parts.is_empty() {
        let at = offset.try_into().map_err(|_| io::ErrorKind::InvalidInput)?;
        match pwritev(file, parts, at) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => {
                IoSlice::advance_slices(&mut parts, written);
                offset += written as u64;
            }
            Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno.into()),
        }
    }
    Ok(())
}
