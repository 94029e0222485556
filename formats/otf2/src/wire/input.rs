//! Reads scalars in either byte order.

use super::{ESCAPE, FAILED};

/// Masks that keep the low 0 to 8 bytes of a word.
pub(crate) const LOW_BYTES: [u64; 9] = {
    let mut masks = [u64::MAX; 9];
    let mut count = 0;
    while count < 8 {
        masks[count] = (1 << (8 * count)) - 1;
        count += 1;
    }
    masks
};

/// A cursor over one record's fields.
///
/// No read fails by itself: past the record it yields garbage, and [`Input::is_valid`] says so.
/// `bytes` may reach beyond the record, which lets an integer be loaded as one word.
pub(crate) struct Input<'a> {
    bytes: &'a [u8],
    position: usize,
    end: usize,
    big_endian: bool,
}

impl<'a> Input<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a [u8], position: usize, end: usize, big_endian: bool) -> Self {
        Self {
            bytes,
            position,
            end,
            big_endian,
        }
    }

    /// Whether everything read so far was well formed and inside the record.
    #[inline(always)]
    pub(crate) fn is_valid(&self) -> bool {
        self.position <= self.end
    }

    #[inline(always)]
    pub(crate) fn remaining(&self) -> usize {
        self.end.saturating_sub(self.position)
    }

    #[inline(always)]
    pub(crate) fn fail(&mut self) {
        self.position = FAILED;
    }

    #[inline(always)]
    pub(crate) fn u8(&mut self) -> u8 {
        let byte = self.bytes.get(self.position).copied().unwrap_or(0);
        self.position += 1;
        byte
    }

    /// An uncompressed number, least significant byte first.
    #[inline(always)]
    pub(crate) fn raw<const N: usize>(&mut self) -> [u8; N] {
        let rest = self.bytes.get(self.position..).unwrap_or_default();
        let mut bytes = rest.first_chunk().copied().unwrap_or([0; N]);
        if self.big_endian {
            bytes.reverse();
        }
        self.position += N;
        bytes
    }

    #[inline(always)]
    pub(crate) fn raw_u64(&mut self) -> u64 {
        u64::from_le_bytes(self.raw())
    }

    /// A compressed integer of at most `width` bytes.
    #[inline(always)]
    pub(crate) fn compressed(&mut self, width: u8) -> u64 {
        if let Some(window) = self.bytes.get(self.position..self.position.wrapping_add(9))
            && let Ok(&[count, word @ ..]) = <&[u8; 9]>::try_from(window)
            && count <= width
            && !self.big_endian
        {
            self.position += 1 + usize::from(count);
            return u64::from_le_bytes(word) & LOW_BYTES[usize::from(count)];
        }
        let value;
        (value, self.position) = bytewise(self.bytes, self.position, width, self.big_endian);
        value
    }

    /// Passes on a list's `count` if the record can hold that many elements, or fails.
    #[inline(always)]
    pub(crate) fn bounded(&mut self, count: u64) -> usize {
        if count > self.remaining() as u64 {
            self.fail();
            return 0;
        }
        count as usize
    }

    /// All that is left of the record.
    #[inline(always)]
    pub(crate) fn rest(&mut self) -> &'a [u8] {
        let rest = self.bytes.get(self.position..self.end).unwrap_or_default();
        self.position += rest.len();
        rest
    }

    /// A string up to its terminator. Bytes that are not UTF-8 become U+FFFD.
    pub(crate) fn text(&mut self) -> String {
        let rest = self.bytes.get(self.position..self.end).unwrap_or_default();
        match std::ffi::CStr::from_bytes_until_nul(rest) {
            Ok(text) => {
                self.position += text.count_bytes() + 1;
                text.to_string_lossy().into_owned()
            }
            Err(_) => {
                self.fail();
                String::new()
            }
        }
    }
}

/// The value and the position after it. Takes no cursor, so that cursors can stay in registers.
#[cold]
fn bytewise(bytes: &[u8], position: usize, width: u8, big_endian: bool) -> (u64, usize) {
    let digits = match bytes.get(position..) {
        Some([ESCAPE, ..]) => return (u64::MAX, position + 1),
        Some([count, rest @ ..]) if *count <= width => rest.get(..usize::from(*count)),
        _ => None,
    };
    let Some(digits) = digits else {
        return (0, FAILED);
    };
    let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
    let value = if big_endian {
        digits.iter().fold(0, append)
    } else {
        digits.iter().rev().fold(0, append)
    };
    (value, position + 1 + digits.len())
}
