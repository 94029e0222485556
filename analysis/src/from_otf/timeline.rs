//! The events of one location, kept in order of time.

use std::collections::BTreeMap;

use partitur_otf2::{Attribute, Event, EventWriter, RegionId, Result};

use super::counters::Readings;
use super::files::OpenFiles;
use super::messages::Transfers;
use crate::check::Moment;

pub struct Timeline {
    writer: EventWriter,
    /// Of the first and of the latest event written.
    pub first_time: Option<u64>,
    pub time: u64,
    /// The ends of records with a duration, by time and then by age.
    ends: BTreeMap<(u64, u64), Event<'static>>,
    next_id: u64,
    pub is_thread: bool,
    pub stack: Vec<RegionId>,
    pub readings: Readings,
    pub transfers: Transfers,
    pub files: OpenFiles,
}

impl Timeline {
    pub fn new(writer: EventWriter, is_thread: bool) -> Self {
        Self {
            // The threads of a process share one space of request and matching ids.
            next_id: writer.location().0 << 32,
            writer,
            first_time: None,
            time: 0,
            ends: BTreeMap::new(),
            is_thread,
            stack: Vec::new(),
            readings: Readings::default(),
            transfers: Transfers::default(),
            files: OpenFiles::default(),
        }
    }

    /// Where the next event will be.
    #[inline]
    pub fn moment(&self, time: u64) -> Moment {
        Moment {
            location: self.writer.location(),
            number: self.writer.events() + 1,
            time,
        }
    }

    /// A new request or matching id.
    pub fn new_id(&mut self) -> u64 {
        self.next_id = self.next_id.wrapping_add(1);
        self.next_id
    }

    /// Writes `event` at `time`, or as early as is still possible.
    #[inline(always)]
    pub fn write(&mut self, time: u64, attributes: &[Attribute], event: Event<'_>) -> Result<()> {
        self.time = self.time.max(time);
        self.first_time.get_or_insert(self.time);
        self.writer.write_with(self.time, attributes, event)
    }

    pub fn write_later(&mut self, time: u64, event: Event<'static>) {
        let age = self.new_id();
        self.ends.insert((time, age), event);
    }

    /// Writes the ends that are due by `time`.
    #[inline(always)]
    pub fn catch_up(&mut self, time: u64) -> Result<()> {
        if self.ends.is_empty() {
            Ok(())
        } else {
            self.write_ends(time)
        }
    }

    fn write_ends(&mut self, time: u64) -> Result<()> {
        while let Some(due) = self.ends.first_entry().filter(|end| end.key().0 <= time) {
            let ((time, _), event) = due.remove_entry();
            self.transfers.note_end(&event);
            self.write(time, &[], event)?;
        }
        Ok(())
    }

    /// Returns the number of events.
    pub fn close(self) -> Result<u64> {
        self.writer.close()
    }
}
