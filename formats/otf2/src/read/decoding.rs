//! Assembles an event from its timestamp, its attribute list and its own record.

use crate::records::{Context, Lists};
use crate::translation::Translation;
use crate::wire::{ATTRIBUTE_LIST, ENTER, Framing, Get, Input, TIMESTAMP, get_list};
use crate::{Attribute, AttributeId, Event, LocationId, RegionId, Snapshot, Value};

pub(super) const BAD_FIELDS: &str = "a record's fields are damaged";

/// An event, or a record of a snapshot, with where and when it happened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record<'a, E = Event<'a>> {
    /// The location that recorded it.
    pub location: LocationId,
    /// In ticks of the archive's [clock](crate::def::ClockProperties).
    pub time: u64,
    /// Its attribute list.
    pub attributes: &'a [Attribute],
    /// What happened.
    pub event: E,
}

impl<E> Record<'_, E> {
    /// The value of one attribute.
    #[inline]
    pub fn attribute(&self, id: AttributeId) -> Option<Value> {
        self.attributes
            .iter()
            .find(|attribute| attribute.id == id)
            .map(|attribute| attribute.value)
    }
}

impl Record<'static> {
    /// An Enter or a Leave, by its type number.
    #[inline(always)]
    pub(super) fn of_region(location: LocationId, time: u64, kind: u8, region: RegionId) -> Self {
        let event = if kind == ENTER {
            Event::Enter { region }
        } else {
            Event::Leave { region }
        };
        Self {
            location,
            time,
            attributes: &[],
            event,
        }
    }
}

/// What lasts from one record of a location to the next.
#[derive(Default)]
pub(crate) struct Decoding {
    pub(super) time: u64,
    pub(super) translation: Translation,
    attributes: Vec<Attribute>,
    lists: Lists,
}

impl Decoding {
    #[inline(always)]
    pub(crate) fn begin_event(&mut self) {
        self.attributes.clear();
    }

    #[inline(always)]
    pub(super) fn set_time(&mut self, ticks: u64) {
        self.time = self.translation.clock.correct_next(ticks);
    }

    /// Takes in a timestamp or an attribute list. Returns `false` for any other record.
    #[inline(always)]
    pub(crate) fn take_prefix(
        &mut self,
        kind: u8,
        mut input: Input<'_>,
    ) -> Result<bool, &'static str> {
        match kind {
            TIMESTAMP => self.set_time(input.raw_u64()),
            ATTRIBUTE_LIST => self.take_attributes(input)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_attributes(&mut self, mut input: Input<'_>) -> Result<(), &'static str> {
        get_list(&mut input, &mut self.attributes, |entry| {
            entry.translate(&self.translation)
        });
        if input.is_valid() {
            Ok(())
        } else {
            Err("an attribute list is damaged")
        }
    }

    /// Reads the record that the timestamp and the attribute list belong to.
    #[inline(always)]
    pub(crate) fn record<'a, E: Timed<'a>>(
        &'a mut self,
        location: LocationId,
        kind: u8,
        mut input: Input<'a>,
    ) -> Result<Record<'a, E>, &'static str> {
        let event = E::get(
            kind,
            &mut input,
            Context::new(&mut self.lists, &self.translation),
        );
        let record = Record {
            location,
            time: self.time,
            attributes: &self.attributes,
            event,
        };
        if input.is_valid() {
            Ok(record)
        } else {
            Err(BAD_FIELDS)
        }
    }
}

/// The records of a file with timestamps.
pub(crate) trait Timed<'a> {
    const FRAMING: Framing;

    fn get(kind: u8, input: &mut Input<'a>, context: Context<'a>) -> Self;
}

impl<'a> Timed<'a> for Event<'a> {
    const FRAMING: Framing = Framing::Events;

    #[inline(always)]
    fn get(kind: u8, input: &mut Input<'a>, context: Context<'a>) -> Self {
        Self::get(kind, input, context)
    }
}

impl<'a> Timed<'a> for Snapshot<'a> {
    const FRAMING: Framing = Framing::Snapshots;

    #[inline(always)]
    fn get(kind: u8, input: &mut Input<'a>, context: Context<'a>) -> Self {
        Self::get(kind, input, context)
    }
}
