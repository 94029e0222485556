//! Finds where chunks and records begin and end.

use super::{
    BIG_ENDIAN, CHUNK_HEADER, END_OF_CHUNK, END_OF_FILE, ESCAPE, FIRST_RECORD, Input,
    LITTLE_ENDIAN, TIMESTAMP, lacks_length,
};

/// `03`, the byte order mark, and the numbers of the first and last event, counted from 1.
#[derive(Clone, Copy)]
pub(crate) struct ChunkHeader {
    pub(crate) big_endian: bool,
    pub(crate) first_event: u64,
    pub(crate) last_event: u64,
}

impl ChunkHeader {
    pub(crate) const LEN: usize = 18;

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let big_endian = match bytes {
            [CHUNK_HEADER, LITTLE_ENDIAN, ..] => false,
            [CHUNK_HEADER, BIG_ENDIAN, ..] => true,
            _ => return None,
        };
        let mut input = Input::new(bytes, 2, bytes.len(), big_endian);
        let header = Self {
            big_endian,
            first_event: input.raw_u64(),
            last_event: input.raw_u64(),
        };
        input.is_valid().then_some(header)
    }

    pub(crate) fn encode(self) -> [u8; Self::LEN] {
        let (mark, order): (u8, fn(u64) -> [u8; 8]) = if self.big_endian {
            (BIG_ENDIAN, u64::to_be_bytes)
        } else {
            (LITTLE_ENDIAN, u64::to_le_bytes)
        };
        let mut bytes = [0; Self::LEN];
        bytes[..2].copy_from_slice(&[CHUNK_HEADER, mark]);
        bytes[2..10].copy_from_slice(&order(self.first_event));
        bytes[10..].copy_from_slice(&order(self.last_event));
        bytes
    }
}

/// Which records of a file lack a length.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Framing {
    /// Timestamps, and ten kinds of event.
    Events,
    /// Timestamps.
    Snapshots,
    /// None.
    Definitions,
}

impl Framing {
    #[inline(always)]
    fn lacks_length(self, kind: u8) -> bool {
        self == Self::Events && lacks_length(kind)
    }
}

/// A record's type, and where its fields lie.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub(crate) kind: u8,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

/// Why there is no whole record at a position.
pub(crate) enum FrameError {
    EndOfChunk,
    EndOfFile,
    /// The record is at least this long, and the bytes end before that.
    Short(u64),
    Damaged(&'static str),
}

impl Frame {
    /// The record that begins at `at`.
    #[inline(always)]
    pub(crate) fn find(
        bytes: &[u8],
        at: usize,
        framing: Framing,
        big_endian: bool,
    ) -> Result<Self, FrameError> {
        let rest = bytes.get(at..).unwrap_or_default();
        let (kind, head, len) = match *rest {
            [TIMESTAMP, ..] if framing != Framing::Definitions => (TIMESTAMP, 1, 8),
            [kind @ FIRST_RECORD..=u8::MAX, len @ 0..ESCAPE, ..] => {
                let Self { start, end, .. } = Self::short(0, kind, len, framing);
                (kind, start, (end - start) as u64)
            }
            [END_OF_CHUNK, ..] => return Err(FrameError::EndOfChunk),
            [END_OF_FILE, ..] => return Err(FrameError::EndOfFile),
            [0..FIRST_RECORD, ..] => {
                return Err(FrameError::Damaged("a record has a reserved type"));
            }
            [] | [_] => return Err(FrameError::Short(rest.len() as u64 + 1)),
            [kind, ESCAPE, ..] if framing.lacks_length(kind) => (kind, 1, 1),
            [kind, ESCAPE, ..] => (
                kind,
                10,
                Input::new(rest, 2, rest.len(), big_endian).raw_u64(),
            ),
        };
        let total = len.saturating_add(head as u64);
        if total > rest.len() as u64 {
            return Err(FrameError::Short(total));
        }
        Ok(Self {
            kind,
            start: at + head,
            end: at + total as usize,
        })
    }

    /// The record at `at` that begins with `kind` and a `len` other than [`ESCAPE`]. Where it has
    /// no length, `len` is a compressed integer's count, which tells its end just as well.
    #[inline(always)]
    pub(crate) fn short(at: usize, kind: u8, len: u8, framing: Framing) -> Self {
        Self {
            kind,
            start: at + 2 - usize::from(framing.lacks_length(kind)),
            end: at + 2 + usize::from(len),
        }
    }

    #[inline(always)]
    pub(crate) fn input(self, bytes: &[u8], big_endian: bool) -> Input<'_> {
        Input::new(bytes, self.start, self.end, big_endian)
    }
}
