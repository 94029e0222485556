//! Writes an event file anew, with some events changed or left out.

use partitur_otf2::block::{self, Decoder, Position};
use partitur_otf2::{Event, Record};
use partitur_spool::layout::CHUNK_SIZE;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// An event file that is written a chunk at a time.
struct Output {
    file: File,
    at: Position,
    chunk: Vec<u8>,
    len: usize,
    events: u64,
    time: Option<u64>,
}

impl Output {
    fn try_put(&mut self, record: &Record, event: &Event) -> Option<()> {
        let room = self.at.room(CHUNK_SIZE) as usize;
        let (spare, mut len) = (self.chunk.get_mut(self.len..room)?, 0);
        if self.time != Some(record.time) {
            len += block::encode_timestamp(spare, record.time)?;
        }
        len += block::encode_attributes(&mut spare[len..], record.attributes)?;
        len += block::encode_event(&mut spare[len..], event)?;
        (self.len, self.events, self.time) = (self.len + len, self.events + 1, Some(record.time));
        Some(())
    }

    fn put(&mut self, record: &Record, event: &Event) -> io::Result<()> {
        if self.try_put(record, event).is_none() {
            self.at = self.flush()?.next_chunk(CHUNK_SIZE);
            self.try_put(record, event)
                .ok_or(io::ErrorKind::InvalidData)?;
        }
        Ok(())
    }

    fn flush(&mut self) -> io::Result<Position> {
        let records = &self.chunk[..self.len];
        block::write_block(&self.file, CHUNK_SIZE, self.at, records, self.events)?;
        let end = self.at.advanced(self.len as u64, self.events);
        (self.len, self.events, self.time) = (0, 0, None);
        Ok(end)
    }
}

/// Makes `to` of the complete event file `from`, and returns the number of its events.
pub(super) fn rewrite(
    [from, to]: [&Path; 2],
    mut change: impl FnMut(Event) -> Option<Event>,
) -> io::Result<u64> {
    // An earlier attempt may have linked it into an archive.
    crate::unless_absent(std::fs::remove_file(to))?;
    let mut output = Output {
        file: File::create(to)?,
        at: Position::START,
        chunk: vec![0; CHUNK_SIZE as usize],
        len: 0,
        events: 0,
        time: None,
    };
    let (input, mut chunk) = (File::open(from)?, Vec::with_capacity(CHUNK_SIZE as usize));
    while (&input).take(CHUNK_SIZE).read_to_end(&mut chunk)? > 0 {
        let records = chunk.get(Position::START.offset as usize..);
        let mut decoder = Decoder::new(records.unwrap_or_default());
        while let Some(record) = decoder.next()? {
            if let Some(event) = change(record.event) {
                output.put(&record, &event)?;
            }
        }
        chunk.clear();
    }
    let end = output.flush()?;
    block::finish(&output.file, CHUNK_SIZE, end)?;
    Ok(end.events)
}
