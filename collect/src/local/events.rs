//! Completes a location's event file. Doing it again gives the same file.

use super::{Process, regions_down_to, streams, teams};
use partitur_otf2::block::{self, Decoder, Position};
use partitur_otf2::{Event, IoOperationFlag, MetricId, RegionId};
use partitur_spool::Kind;
use partitur_spool::counter::metric_id;
use partitur_spool::image::{Block, Location};
use partitur_spool::layout::{CHUNK_SIZE, flags, trace_state};
use std::fs::File;
use std::io;
use std::path::Path;

/// The end of an event file, and the regions that are open there.
struct Tail {
    file: File,
    end: Position,
    open: Vec<u32>,
    /// The ends that blocking I/O operations still lack.
    blocked: Vec<Event<'static>>,
}

fn position([offset, events, chunk_first_event]: [u64; 3]) -> Position {
    Position {
        offset,
        events,
        chunk_first_event,
    }
}

impl Tail {
    fn write(&mut self, at: Position, records: &[u8], events: u64) -> io::Result<()> {
        block::write_block(&self.file, CHUNK_SIZE, at, records, events)?;
        self.end = at.advanced(records.len() as u64, events);
        Ok(())
    }

    /// Writes the events of a buffer up to the first that makes no sense; says whether that was all.
    fn replay(&mut self, process: &Process, at: Position, records: &[u8]) -> io::Result<bool> {
        // A rewind goes back, but nothing leaves a gap.
        let is_in_reach = (Position::START.offset..=self.end.offset).contains(&at.offset)
            || at == self.end.next_chunk(CHUNK_SIZE);
        if !is_in_reach
            || at.offset % CHUNK_SIZE < Position::START.offset
            || records.len() as u64 > at.room(CHUNK_SIZE)
        {
            return Ok(false);
        }
        let (mut decoder, mut len, mut events) = (Decoder::new(records), 0, 0);
        while let Ok(Some(record)) = decoder.next() {
            match record.event {
                Event::Enter { region }
                    if process.mapping.get(Kind::Region, region.0).is_some() =>
                {
                    self.open.push(region.0)
                }
                Event::Leave { region } if self.open.last() == Some(&region.0) => {
                    _ = self.open.pop()
                }
                Event::Enter { .. } | Event::Leave { .. } => break,
                Event::IoOperationBegin {
                    handle,
                    flags,
                    matching,
                    ..
                } if !flags.contains(IoOperationFlag::NON_BLOCKING) => {
                    let bytes = u64::MAX;
                    self.blocked.push(Event::IoOperationComplete {
                        handle,
                        bytes,
                        matching,
                    });
                }
                Event::IoOperationComplete {
                    handle, matching, ..
                } => {
                    let bytes = u64::MAX;
                    self.blocked.retain(|end| {
                        *end != Event::IoOperationComplete {
                            handle,
                            bytes,
                            matching,
                        }
                    });
                }
                _ => {}
            }
            (len, events) = (decoder.offset(), events + 1);
        }
        self.write(at, &records[..len], events)?;
        Ok(len == records.len())
    }

    /// Not generic, because each copy would hold the encoder of every kind of event.
    fn append(&mut self, events: &mut dyn Iterator<Item = (u64, Event)>) -> io::Result<()> {
        let (mut at, mut records, mut count) = (self.end, Vec::new(), 0);
        // Room for a Metric event with every counter.
        let mut record = [0; 512];
        for (time, event) in events {
            let len = block::encode(&mut record, time, &[], &event).unwrap_or(0);
            if (records.len() + len) as u64 > at.room(CHUNK_SIZE) {
                self.write(at, &records, count)?;
                (at, records, count) = (self.end.next_chunk(CHUNK_SIZE), Vec::new(), 0);
            }
            records.extend(&record[..len]);
            count += 1;
        }
        if count > 0 {
            self.write(at, &records, count)
        } else {
            Ok(())
        }
    }
}

/// Makes a whole event file, and returns the number of its events.
pub(super) fn write_all<'a>(
    path: &Path,
    mut events: impl Iterator<Item = (u64, Event<'a>)>,
) -> io::Result<u64> {
    let mut tail = Tail {
        file: File::create(path)?,
        end: Position::START,
        open: Vec::new(),
        blocked: Vec::new(),
    };
    tail.append(&mut events)?;
    block::finish(&tail.file, CHUNK_SIZE, tail.end)?;
    Ok(tail.end.events)
}

pub(super) struct Completed {
    pub events: u64,
    /// Events that the recorder had are missing, and it does not know.
    pub is_damaged: bool,
}

/// Adds the events that were still in buffers, leaves the open regions, and ends the file.
pub(super) fn complete(
    path: &Path,
    process: &Process,
    location: &Location,
) -> io::Result<Completed> {
    let is_cut = location.trace_state == trace_state::CUT;
    complete_with(path, process, location, &location.pending, is_cut).or_else(|error| {
        // No more room on the disk would help here, so what the file has is all that it gets.
        if error.kind() != io::ErrorKind::FileTooLarge {
            return Err(error);
        }
        let completed = complete_with(path, process, location, &[], true)?;
        Ok(Completed {
            is_damaged: true,
            ..completed
        })
    })
}

fn complete_with(
    path: &Path,
    process: &Process,
    location: &Location,
    pending: &[Block],
    is_cut: bool,
) -> io::Result<Completed> {
    let image = &process.image;
    let file = File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    let flushed = Some(position(location.flushed)).filter(|flushed| flushed.offset > 0);
    let length = file.metadata()?.len();
    let mut tail = Tail {
        file,
        end: Position::START,
        open: Vec::new(),
        blocked: Vec::new(),
    };

    // An earlier attempt may have followed a rewind and cut the file there.
    let needed = |flushed: Position| {
        pending
            .iter()
            .map(|block| block.position[0])
            .fold(flushed.offset, u64::min)
    };
    let mut is_whole = flushed.is_none_or(|flushed| {
        needed(flushed) <= length && flushed.offset % CHUNK_SIZE >= Position::START.offset
    });
    if let Some(flushed) = flushed.filter(|_| is_whole) {
        (tail.end, tail.open) = (flushed, regions_down_to(location, location.flushed_at));
    }
    for block in pending {
        is_whole = is_whole && tail.replay(process, position(block.position), block.records)?;
    }

    let left_at = if is_cut {
        location.flushed_time
    } else {
        teams::end_of(process, location)
    };
    // A cut trace ends before the last values were read.
    let values = streams::last_values(process, location);
    let metric = Event::Metric {
        metric: MetricId(metric_id::STRICT),
        values: &values,
    };
    let metric = (!values.is_empty() && !is_cut).then_some(metric);
    let after_leaving = teams::after_leaving(image, location);
    let blocked = std::mem::take(&mut tail.blocked);
    tail.append(&mut blocked.into_iter().rev().map(|end| (left_at, end)))?;
    let leaves = std::mem::take(&mut tail.open)
        .into_iter()
        .rev()
        .flat_map(|region| {
            metric
                .into_iter()
                .chain([Event::Leave {
                    region: RegionId(region),
                }])
                .chain(after_leaving(region))
        })
        .map(|event| (left_at, event));
    let is_complete = is_whole && location.trace_state == trace_state::TRACED;
    let last = teams::last_events(location, [left_at, process.end]);
    let leaves = leaves.chain(last.into_iter().filter(|_| is_complete));
    let exit_status = if image.flags & flags::EXITED != 0 {
        image.exit_status
    } else {
        i64::MIN
    };
    let has_begun = location.index == 0 && tail.end.events > 0;
    tail.append(
        &mut leaves.chain(has_begun.then_some((process.end, Event::ProgramEnd { exit_status }))),
    )?;
    block::finish(&tail.file, CHUNK_SIZE, tail.end)?;
    Ok(Completed {
        events: tail.end.events,
        is_damaged: !is_whole,
    })
}
