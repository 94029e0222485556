//! Writes scalars, always little-endian.

use super::{ESCAPE, FAILED, lacks_length};

/// A cursor that never panics: past the end of its buffer it only counts.
///
/// Integers are stored as whole words, so up to eight bytes after the last one may change.
pub(crate) struct Output<'a> {
    buffer: &'a mut [u8],
    position: usize,
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self {
            buffer,
            position: 0,
        }
    }

    /// The length written, or the length needed if the buffer was too short.
    #[inline(always)]
    pub(crate) fn finish(self) -> Result<usize, usize> {
        if self.position <= self.buffer.len() {
            Ok(self.position)
        } else {
            Err(self.position)
        }
    }

    /// Marks the record as one that the format cannot hold: it then fits no buffer.
    #[inline(always)]
    pub(crate) fn fail(&mut self) {
        self.position = FAILED;
    }

    /// Whether a length from [`Output::finish`] stems from [`Output::fail`].
    pub(crate) fn is_failure(needed: usize) -> bool {
        needed >= FAILED
    }

    /// Lends a second cursor to `write`, which is not inlined, so that this one can stay in
    /// registers.
    #[inline(always)]
    pub(crate) fn detour(&mut self, write: impl FnOnce(&mut Output<'_>)) {
        let mut other = Output {
            buffer: self.buffer,
            position: self.position,
        };
        write(&mut other);
        self.position = other.position;
    }

    #[inline(always)]
    fn next(&mut self, len: usize) -> Option<&mut [u8]> {
        self.buffer
            .get_mut(self.position..self.position.wrapping_add(len))
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        if let Some(target) = self.next(bytes.len()) {
            target.copy_from_slice(bytes);
        }
        self.position += bytes.len();
    }

    #[inline(always)]
    pub(crate) fn u8(&mut self, byte: u8) {
        if let Some(target) = self.buffer.get_mut(self.position) {
            *target = byte;
        }
        self.position += 1;
    }

    /// A compressed integer, of a type whose largest value is `all_set`.
    #[inline(always)]
    pub(crate) fn compressed(&mut self, value: u64, all_set: u64) {
        if value != all_set
            && let Some([count, word @ ..]) = self.next(9)
        {
            let len = significant_bytes(value);
            *count = len as u8;
            word.copy_from_slice(&value.to_le_bytes());
            self.position += 1 + len;
        } else {
            self.position = bytewise(self.buffer, self.position, value, all_set);
        }
    }

    /// A string and its terminator. A NUL inside it would end it early, and becomes U+FFFD.
    pub(crate) fn text(&mut self, text: &str) {
        for (index, part) in text.split('\0').enumerate() {
            if index > 0 {
                self.bytes("\u{FFFD}".as_bytes());
            }
            self.bytes(part.as_bytes());
        }
        self.u8(0);
    }

    /// Writes a record's type and leaves room for its length. Returns where the fields begin.
    #[inline(always)]
    pub(crate) fn begin_record(&mut self, kind: u8) -> usize {
        self.bytes(&[kind, 0]);
        self.position
    }

    /// Like [`Output::begin_record`], but returns `None` for an event that has no length.
    #[inline(always)]
    pub(crate) fn begin_event(&mut self, kind: u8) -> Option<usize> {
        if lacks_length(kind) {
            self.u8(kind);
            return None;
        }
        Some(self.begin_record(kind))
    }

    /// Fills in the length of the record whose fields began at `start`.
    #[inline(always)]
    pub(crate) fn end_record(&mut self, start: usize) {
        let len = self.position.wrapping_sub(start);
        if len >= usize::from(ESCAPE) {
            widen_length(self.buffer, start, len);
            self.position += 8;
        } else if let Some(length) = self.buffer.get_mut(start.wrapping_sub(1)) {
            *length = len as u8;
        }
    }
}

#[inline(always)]
fn significant_bytes(value: u64) -> usize {
    (71 - value.leading_zeros() as usize) / 8
}

/// Returns the position after the value. Takes no cursor, so that cursors can stay in registers.
#[cold]
fn bytewise(buffer: &mut [u8], position: usize, value: u64, all_set: u64) -> usize {
    let mut output = Output { buffer, position };
    if value == all_set {
        output.u8(ESCAPE);
    } else {
        let len = significant_bytes(value);
        output.u8(len as u8);
        output.bytes(&value.to_le_bytes()[..len]);
    }
    output.position
}

/// Moves the fields up to make room for a long length.
#[cold]
fn widen_length(buffer: &mut [u8], start: usize, len: usize) {
    let record = start.wrapping_sub(1)..start.wrapping_add(len).wrapping_add(8);
    if let Some([escape, rest @ ..]) = buffer.get_mut(record) {
        *escape = ESCAPE;
        rest.copy_within(..len, 8);
        rest[..8].copy_from_slice(&(len as u64).to_le_bytes());
    }
}
