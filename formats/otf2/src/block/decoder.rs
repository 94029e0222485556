//! Decodes a block in memory.

use crate::read::Decoding;
use crate::wire::{Frame, FrameError, Framing};
use crate::{Error, ErrorKind, LocationId, Record, Result};

/// Reads the events of a block: whole little-endian records with no chunk header.
///
/// It stops at the end of the bytes or at an end mark. Ids and times come as they were stored.
pub struct Decoder<'a> {
    records: &'a [u8],
    position: usize,
    consumed: usize,
    decoding: Decoding,
}

impl<'a> Decoder<'a> {
    /// Starts at the first record. Events ahead of the first timestamp have time 0.
    pub fn new(records: &'a [u8]) -> Self {
        Self {
            records,
            position: 0,
            consumed: 0,
            decoding: Decoding::default(),
        }
    }

    /// The length of the bytes up to the end of the last event returned.
    pub fn offset(&self) -> usize {
        self.consumed
    }

    /// The next event, with an undefined location. After an error there is none.
    #[allow(
        clippy::should_implement_trait,
        reason = "the item borrows from the decoder"
    )]
    // Not inline: each copy is 30 KB in a measured program.
    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        let records = std::mem::take(&mut self.records);
        let error = |kind, at: usize| Err(Error::new(kind).at(at as u64));
        self.decoding.begin_event();
        let (frame, at) = loop {
            let at = self.position;
            let frame = match Frame::find(records, at, Framing::Events, false) {
                Ok(frame) => frame,
                Err(FrameError::EndOfChunk | FrameError::EndOfFile) => return Ok(None),
                Err(FrameError::Short(_)) if at >= records.len() => return Ok(None),
                Err(FrameError::Short(_)) => return error(ErrorKind::Truncated, at),
                Err(FrameError::Damaged(what)) => return error(ErrorKind::Damaged(what), at),
            };
            self.position = frame.end;
            match self
                .decoding
                .take_prefix(frame.kind, frame.input(records, false))
            {
                Ok(true) => {}
                Ok(false) => break (frame, at),
                Err(what) => return error(ErrorKind::Damaged(what), at),
            }
        };
        match self.decoding.record(
            LocationId::UNDEFINED,
            frame.kind,
            frame.input(records, false),
        ) {
            Ok(record) => {
                (self.records, self.consumed) = (records, frame.end);
                Ok(Some(record))
            }
            Err(what) => error(ErrorKind::Damaged(what), at),
        }
    }
}
