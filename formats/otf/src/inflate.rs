//! The zlib streams of `.z` files.
//!
//! libotf flushes its stream but never finishes it: there is no final block and no checksum, which
//! ordinary decoders take for truncation. A whole file ends in the marker of that flush instead.

use std::io::{self, BufRead, ErrorKind, Read};

use flate2::{Decompress, FlushDecompress, Status};

const FLUSH_MARKER: u32 = 0x0000_ffff;

pub(crate) struct Inflate<R> {
    source: R,
    state: Decompress,
    /// The last four bytes consumed.
    tail: u32,
    finished: bool,
    damaged: bool,
}

impl<R: BufRead> Inflate<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            state: Decompress::new(true),
            tail: FLUSH_MARKER,
            finished: false,
            damaged: false,
        }
    }

    fn error(&self, kind: ErrorKind, what: &str) -> io::Error {
        let offset = self.state.total_in();
        io::Error::new(
            kind,
            format!("the compressed data is {what} at its byte {offset}"),
        )
    }
}

impl<R: BufRead> Read for Inflate<R> {
    fn read(&mut self, text: &mut [u8]) -> io::Result<usize> {
        while !self.finished && !text.is_empty() {
            if self.damaged {
                return Err(self.error(ErrorKind::InvalidData, "damaged"));
            }
            let input = self.source.fill_buf()?;
            let (read, written) = (self.state.total_in(), self.state.total_out());
            let status = self.state.decompress(input, text, FlushDecompress::None);
            let read = (self.state.total_in() - read) as usize;
            let written = (self.state.total_out() - written) as usize;
            for &byte in &input[read.saturating_sub(4)..read] {
                self.tail = self.tail << 8 | u32::from(byte);
            }
            let at_end = input.is_empty();
            self.source.consume(read);
            self.finished = matches!(status, Ok(Status::StreamEnd));
            self.damaged = status.is_err() || (!at_end && read + written == 0);
            if written > 0 {
                return Ok(written);
            }
            if at_end && !self.finished && !self.damaged {
                if self.tail != FLUSH_MARKER {
                    return Err(self.error(ErrorKind::UnexpectedEof, "cut off"));
                }
                self.finished = true;
            }
        }
        Ok(0)
    }
}
