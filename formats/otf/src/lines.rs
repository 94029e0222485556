//! A window of whole lines over a stream of bytes.

use std::io::{self, Read};

use crate::{ErrorKind, Position};

/// The most bytes that a record with its key-values may take: a group of seven million processes.
pub const RECORD_LIMIT: usize = 64 << 20;

const BLOCK: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(crate) struct Lines<'a> {
    source: Box<dyn Read + Send + 'a>,
    /// Consumed up to `start`, whole lines up to `whole`, the beginning of a line up to `filled`.
    buffer: Vec<u8>,
    start: usize,
    whole: usize,
    filled: usize,
    /// The offset of the buffer in the text.
    base: u64,
    line: u64,
    /// Whether a last line without a line end can be trusted.
    is_whole: fn(&[u8]) -> bool,
}

impl<'a> Lines<'a> {
    pub fn new(source: impl Read + Send + 'a, is_whole: fn(&[u8]) -> bool) -> Self {
        Self {
            source: Box::new(source),
            buffer: vec![0; BLOCK],
            start: 0,
            whole: 0,
            filled: 0,
            base: 0,
            line: 1,
            is_whole,
        }
    }

    /// The next lines, each with its `\n`; nothing at the end of the text.
    #[inline]
    pub fn peek(&mut self) -> Result<&[u8], ErrorKind> {
        if self.start == self.whole {
            self.refill()?;
        }
        Ok(&self.buffer[self.start..self.whole])
    }

    /// Moves past one line of `length` bytes.
    #[inline]
    pub fn consume_line(&mut self, length: usize) {
        self.start += length;
        self.line += 1;
    }

    /// The place `column` bytes into the next line.
    pub fn position(&self, column: usize) -> Position {
        Position {
            offset: self.base + (self.start + column) as u64,
            line: self.line,
        }
    }

    #[cold]
    fn refill(&mut self) -> Result<(), ErrorKind> {
        self.buffer.copy_within(self.whole..self.filled, 0);
        self.base += self.whole as u64;
        self.filled -= self.whole;
        (self.start, self.whole) = (0, 0);
        while self.whole == 0 {
            if self.filled >= RECORD_LIMIT {
                return Err(ErrorKind::TooLong);
            }
            if self.filled == self.buffer.len() {
                self.buffer.resize(2 * self.filled, 0);
            }
            let free = &mut self.buffer[self.filled..];
            match self.source.read(free) {
                Ok(0) if self.filled == 0 => return Ok(()),
                Ok(0) => self.end_last_line()?,
                Ok(count) => {
                    if let Some(end) = memchr::memrchr(b'\n', &free[..count]) {
                        self.whole = self.filled + end + 1;
                    }
                    self.filled += count;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(ErrorKind::Io(error)),
            }
        }
        if self.base == 0 && self.buffer[..self.whole].starts_with(BYTE_ORDER_MARK) {
            self.start = BYTE_ORDER_MARK.len();
        }
        Ok(())
    }

    fn end_last_line(&mut self) -> Result<(), ErrorKind> {
        if !(self.is_whole)(&self.buffer[..self.filled]) {
            return Err(ErrorKind::CutOff);
        }
        self.buffer[self.filled] = b'\n';
        self.filled += 1;
        self.whole = self.filled;
        Ok(())
    }
}
