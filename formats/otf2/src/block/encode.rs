//! Encodes records into a caller's memory.

use crate::wire::{ATTRIBUTE_LIST, ENTER, LEAVE, Output, Put, TIMESTAMP};
use crate::{Attribute, Event};

/// A timestamp and an Enter as two words to store unaligned, and how many of the bytes count.
#[inline(always)]
pub const fn enter(time: u64, region: u32) -> ([u64; 2], usize) {
    timed_region(time, ENTER, region)
}

/// A timestamp and a Leave as two words to store unaligned, and how many of the bytes count.
#[inline(always)]
pub const fn leave(time: u64, region: u32) -> ([u64; 2], usize) {
    timed_region(time, LEAVE, region)
}

/// `05`, eight bytes of time, the type, a count of 1 to 4, and the id.
#[inline(always)]
const fn timed_region(time: u64, kind: u8, region: u32) -> ([u64; 2], usize) {
    let count = 1 + (region > 0xFF) as u64 + (region > 0xFFFF) as u64 + (region > 0xFF_FFFF) as u64;
    let first = TIMESTAMP as u64 | time << 8;
    let second = time >> 56 | (kind as u64) << 8 | count << 16 | (region as u64) << 24;
    ([first.to_le(), second.to_le()], 11 + count as usize)
}

#[inline(always)]
pub(crate) fn put_timestamp(output: &mut Output<'_>, time: u64) {
    let mut record = [TIMESTAMP; 9];
    record[1..].copy_from_slice(&time.to_le_bytes());
    output.bytes(&record);
}

#[inline(always)]
pub(crate) fn put_attributes(output: &mut Output<'_>, attributes: &[Attribute]) {
    if !attributes.is_empty() {
        output.detour(|output| {
            let start = output.begin_record(ATTRIBUTE_LIST);
            attributes.put(output);
            output.end_record(start);
        });
    }
}

/// Encodes a timestamp, which holds for the events up to the next one. An event must follow it.
///
/// Returns the length, or `None` if `buffer` is too short.
#[inline]
pub fn encode_timestamp(buffer: &mut [u8], time: u64) -> Option<usize> {
    let mut output = Output::new(buffer);
    put_timestamp(&mut output, time);
    output.finish().ok()
}

/// Encodes the attribute list of the event that follows. An empty list takes no bytes.
///
/// Returns the length, or `None` if `buffer` is too short. Bytes past the length may change.
#[inline]
pub fn encode_attributes(buffer: &mut [u8], attributes: &[Attribute]) -> Option<usize> {
    let mut output = Output::new(buffer);
    put_attributes(&mut output, attributes);
    output.finish().ok()
}

/// Encodes an event alone.
///
/// Returns the length, or `None` if `buffer` is too short or OTF2 cannot hold the event (a Metric
/// of over 255 values). Bytes past the length may change.
// Where the kind of event is known, only its own few stores remain.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn encode_event(buffer: &mut [u8], event: &Event<'_>) -> Option<usize> {
    let mut output = Output::new(buffer);
    event.put(&mut output);
    output.finish().ok()
}

/// Encodes a timestamp, an attribute list and an event, as the three functions for them do.
// Left to itself, the compiler would keep a whole encoder for every codegen unit.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn encode(
    buffer: &mut [u8],
    time: u64,
    attributes: &[Attribute],
    event: &Event<'_>,
) -> Option<usize> {
    let mut len = encode_timestamp(buffer, time)?;
    if !attributes.is_empty() {
        len += encode_attributes(buffer.get_mut(len..)?, attributes)?;
    }
    Some(len + encode_event(buffer.get_mut(len..)?, event)?)
}
