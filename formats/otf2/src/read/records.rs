//! Reads files of definitions, markers and thumbnails.

use super::chunks::Chunks;
use super::decoding::BAD_FIELDS;
use crate::records::OwnedRecord;
use crate::wire::{Framing, Input};
use crate::{Error, ErrorKind, Result};

/// An iterator over the records of one file.
///
/// A damaged file gives the records before the damage, then one error, then the end.
pub struct RecordReader<T> {
    /// `None` for an optional file that is absent.
    chunks: Option<Chunks>,
    get: fn(u8, &mut Input<'_>) -> T,
    last_offset: u64,
}

impl<T> RecordReader<T> {
    pub(super) fn new(chunks: Option<Chunks>) -> Self
    where
        T: OwnedRecord,
    {
        Self {
            chunks,
            get: T::get,
            last_offset: 0,
        }
    }

    /// An error about the record that was last returned.
    pub(super) fn reject(&self, what: &'static str) -> Error {
        let kind = ErrorKind::Damaged(what);
        match &self.chunks {
            Some(chunks) => chunks.file.error(kind, self.last_offset),
            None => Error::new(kind),
        }
    }
}

impl<T> Iterator for RecordReader<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let chunks = self.chunks.as_mut()?;
        let frame = chunks.peek(Framing::Definitions).transpose()?;
        Some(frame.and_then(|frame| {
            let mut input = chunks.input(frame);
            let record = (self.get)(frame.kind, &mut input);
            if !input.is_valid() {
                return Err(chunks.damaged(BAD_FIELDS));
            }
            self.last_offset = chunks.offset();
            chunks.position = frame.end;
            Ok(record)
        }))
    }
}
