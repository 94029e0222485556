//! A thread's event buffers, as its recorder fills them and as the writer reads them.

use crate::handover::{Queue, SLOTS};
use once_cell::race::OnceRef;
use partitur_otf2::block::{Position, encode_timestamp};
use partitur_spool::Spool;
use partitur_spool::layout::{Buffer, CHUNK_SIZE, Location, Node};
use partitur_spool::memory::{self, Link};
use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;
use std::{ptr, slice};

/// A buffer counts as full with less than this left, so that what one event writes always fits.
const MARGIN: u64 = 1024;
/// Every thread starts with one such buffer, and quiet ones never need more.
const SMALL: u64 = (16 << 10) - Spool::BUFFER_OVERHEAD as u64;
const ONE_EVENT: u64 = 1 << 32;

/// How much memory event buffers may take.
pub(crate) struct Budget {
    total: u64,
    used: AtomicU64,
}

impl Budget {
    pub fn new(total: Option<u64>) -> Self {
        Self {
            total: total.unwrap_or(u64::MAX),
            used: AtomicU64::new(0),
        }
    }

    fn take(&self, capacity: u64) -> bool {
        // Large buffers only buy speed, so half stays for the first buffers of later threads.
        let limit = if capacity == SMALL {
            self.total
        } else {
            self.total / 2
        };
        let size = (capacity + Spool::BUFFER_OVERHEAD as u64).next_multiple_of(4096);
        self.used
            .fetch_update(Relaxed, Relaxed, |used| {
                Some(used + size).filter(|&sum| sum <= limit)
            })
            .is_ok()
    }
}

/// A buffer and its bytes, which belong to the recorder unless the queue has them.
struct Parcel {
    buffer: &'static Buffer,
    records: *mut u8,
    capacity: u64,
}

// SAFETY: the queue orders all access to the bytes.
unsafe impl Sync for Parcel {}

/// What a recorder shares with the writer.
#[derive(Default)]
pub(crate) struct Channel {
    queue: Queue,
    parcels: [OnceRef<'static, Parcel>; SLOTS],
    /// Changes only while the queue is empty.
    location: Link<Location>,
    pub older: Link<Channel>,
}

/// A full buffer.
pub(crate) struct Block<'a> {
    pub location: &'static Location,
    pub sequence: u32,
    pub position: Position,
    pub records: &'a [u8],
    pub events: u64,
    pub end_time: u64,
    /// The node that was innermost at its end.
    pub ends_in: Option<&'static Node>,
}

/// The right to drain channels. The writer's lock holds the only one.
pub(crate) struct Drainer;

fn position_of(buffer: &Buffer) -> Position {
    let [offset, events, chunk_first_event] =
        buffer.position.each_ref().map(|word| word.load(Relaxed));
    Position {
        offset,
        events,
        chunk_first_event,
    }
}

/// Bytes and events.
fn split(fill: u64) -> (u64, u64) {
    (fill % ONE_EVENT, fill / ONE_EVENT)
}

impl Channel {
    /// For the owner: whether no buffer waits to be written, after waiting `at_most` for that.
    pub fn is_drained(&self, at_most: Duration) -> bool {
        let away = self.queue.away();
        if away != 0 && !at_most.is_zero() {
            self.queue.wait(away, at_most);
        }
        self.queue.away() == 0
    }

    pub fn drain(&self, _: &mut Drainer, mut write: impl FnMut(Block)) {
        self.queue.drain(|slot| {
            let (Some(parcel), Some(location)) = (self.parcels[slot].get(), self.location.get())
            else {
                return;
            };
            let buffer = parcel.buffer;
            let (len, events) = split(buffer.fill.load(Relaxed));
            // SAFETY: the recorder leaves the bytes alone until the queue gives the slot back.
            let records =
                unsafe { slice::from_raw_parts(parcel.records, len.min(parcel.capacity) as usize) };
            let sequence = buffer.identity.load(Relaxed) as u32;
            write(Block {
                location,
                sequence,
                position: position_of(buffer),
                records,
                events,
                end_time: buffer.sealed_time.load(Relaxed),
                ends_in: buffer.sealed_at.get(),
            });
            // Images leave out what is written. Release: who sees this also sees how far that is.
            buffer.fill.store(0, Release);
        });
    }
}

/// The recorder's side of a channel.
pub(crate) struct Buffers {
    pub channel: &'static Channel,
    /// None while the thread writes no events.
    filling: Cell<Option<&'static Buffer>>,
    records: Cell<*mut u8>,
    /// The most bytes that `filling` takes.
    end: Cell<u64>,
    /// The time of the last event in `filling`, where that is known, or else 0.
    stamp: Cell<u64>,
    slot: Cell<usize>,
    sequence: Cell<u32>,
    /// The node that was innermost when `filling` began, unless it is the first buffer.
    starts_in: Cell<Option<&'static Node>>,
    /// Where the next buffer starts, while the thread waits for one.
    pub awaited: Cell<Option<Position>>,
}

impl Buffers {
    pub fn new(channel: &'static Channel) -> Self {
        Self {
            channel,
            filling: Cell::new(None),
            records: Cell::new(ptr::null_mut()),
            end: Cell::new(0),
            stamp: Cell::new(0),
            slot: Cell::new(0),
            sequence: Cell::new(0),
            starts_in: Cell::new(None),
            awaited: Cell::new(None),
        }
    }

    #[inline(always)]
    pub fn is_tracing(&self) -> bool {
        self.filling.get().is_some()
    }

    /// Appends one event of `len` bytes, at most 16, and says whether the buffer is now full.
    #[inline(always)]
    pub fn append_words(&self, time: u64, encode: impl FnOnce() -> ([u64; 2], usize)) -> bool {
        let Some(buffer) = self.filling.get() else {
            return false;
        };
        let (words, len) = encode();
        let fill = buffer.fill.load(Relaxed);
        let needed = split(fill).0 + size_of_val(&words) as u64;
        if needed <= self.end.get() {
            // SAFETY: the store ends within the buffer, which is ours while it is `filling`.
            unsafe {
                self.records
                    .get()
                    .add(split(fill).0 as usize)
                    .cast::<[u64; 2]>()
                    .write_unaligned(words)
            };
            // Release: whoever sees the fill, also after a kill, finds the bytes.
            buffer.fill.store(fill + ONE_EVENT + len as u64, Release);
            self.stamp.set(time);
        }
        needed + MARGIN > self.end.get()
    }

    /// Appends the one event that `encode` writes, which must be shorter than the margin.
    #[inline(always)]
    pub fn append(&self, encode: impl FnOnce(&mut [u8]) -> Option<usize>) {
        let Some(buffer) = self.filling.get() else {
            return;
        };
        let fill = buffer.fill.load(Relaxed);
        let (start, end) = (split(fill).0.min(self.end.get()), self.end.get());
        // SAFETY: as in `append_words`; the busy flag keeps signal handlers out.
        let spare = unsafe {
            slice::from_raw_parts_mut(
                self.records.get().add(start as usize),
                (end - start) as usize,
            )
        };
        if let Some(len) = encode(spare) {
            buffer.fill.store(fill + ONE_EVENT + len as u64, Release);
            self.stamp.set(0);
        }
    }

    /// Whether the last event has this time, so that another needs no timestamp.
    #[inline(always)]
    pub fn is_at(&self, time: u64) -> bool {
        self.stamp.get() == time
    }

    /// Like [`Buffers::append`], and with a timestamp if need be.
    #[inline(always)]
    pub fn append_at(&self, time: u64, encode: impl FnOnce(&mut [u8]) -> Option<usize>) {
        let (is_stamped, mut stamp) = (self.is_at(time), self.stamp.get());
        self.append(
            #[inline(always)]
            |spare| {
                let start = if is_stamped {
                    0
                } else {
                    encode_timestamp(spare, time)?
                };
                let len = encode(spare.get_mut(start..)?)?;
                stamp = time;
                Some(start + len)
            },
        );
        self.stamp.set(stamp);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.filling
            .get()
            .is_some_and(|buffer| split(buffer.fill.load(Relaxed)).0 + MARGIN > self.end.get())
    }

    pub fn starts_in(&self) -> Option<&'static Node> {
        self.starts_in.get()
    }

    /// Shows the records of the current buffer to `look`, which must append none.
    pub fn read(&self, look: impl FnOnce(&[u8])) {
        if let Some(buffer) = self.filling.get() {
            let len = split(buffer.fill.load(Relaxed)).0.min(self.end.get());
            // SAFETY: as in `append`.
            look(unsafe { slice::from_raw_parts(self.records.get(), len as usize) });
        }
    }

    /// Where the next event goes in the file.
    pub fn position(&self) -> Option<Position> {
        let buffer = self.filling.get()?;
        let (len, events) = split(buffer.fill.load(Relaxed));
        Some(position_of(buffer).advanced(len, events))
    }

    /// Drops the events from `position` on, if they are all still in the current buffer.
    pub fn truncate(&self, position: Position) -> Option<()> {
        let buffer = self.filling.get()?;
        self.stamp.set(0);
        let start = position_of(buffer);
        let len = position.offset.checked_sub(start.offset)?;
        buffer
            .fill
            .store((position.events - start.events) * ONE_EVENT + len, Release);
        Some(())
    }

    /// Gives the channel to a new location. Its queue must be empty.
    pub fn bind(&self, location: &'static Location) {
        self.channel.location.set(Some(location));
        self.sequence.set(0);
        self.starts_in.set(None);
    }

    /// Queues the current buffer, and returns where the next one starts.
    pub fn hand_over(&self, innermost: &'static Node) -> Option<Position> {
        let end = self.position()?;
        let buffer = self.filling.take()?;
        buffer
            .sealed_time
            .store(self.channel.location.get()?.last.load(Relaxed), Relaxed);
        buffer.sealed_at.set(Some(innermost));
        self.starts_in.set(Some(innermost));
        self.channel.queue.push(self.slot.get());
        self.sequence.set(self.sequence.get().wrapping_add(1));
        Some(if end.room(CHUNK_SIZE) < 2 * MARGIN {
            end.next_chunk(CHUNK_SIZE)
        } else {
            end
        })
    }

    fn slots_made(&self) -> usize {
        self.channel
            .parcels
            .iter()
            .take_while(|parcel| parcel.get().is_some())
            .count()
    }

    /// Adds a buffer, if the limits allow: first the small one, then large ones.
    pub fn grow(&self, spool: &Spool, budget: &Budget) -> Option<()> {
        let slot = self.slots_made();
        let (place, capacity) = (
            self.channel.parcels.get(slot)?,
            if slot == 0 { SMALL } else { CHUNK_SIZE },
        );
        budget.take(capacity).then_some(())?;
        crate::os::shielded(|| {
            let (buffer, records) = spool.buffer(capacity as usize)?;
            place
                .set(memory::leak(Parcel {
                    buffer,
                    records: records.as_mut_ptr(),
                    capacity,
                })?)
                .ok()
        })
    }

    /// Starts to fill a free buffer, for the file from `position` on.
    pub fn start(&self, position: Position) -> Option<()> {
        let (away, made) = (self.channel.queue.away(), self.slots_made());
        // The lowest free slot is the one most likely in cache; the small buffer is outgrown.
        let slot = (usize::from(made > 1)..made).find(|slot| away & 1 << slot == 0)?;
        let (parcel, location) = (
            self.channel.parcels[slot].get()?,
            self.channel.location.get()?,
        );
        let buffer = parcel.buffer;
        buffer.fill.store(0, Relaxed);
        buffer.sealed_at.set(None);
        for (word, value) in buffer.position.iter().zip([
            position.offset,
            position.events,
            position.chunk_first_event,
        ]) {
            word.store(value, Relaxed);
        }
        // Release: under its old identity the buffer is ignored, whatever it holds.
        buffer.identity.store(
            u64::from(location.index()) << 32 | u64::from(self.sequence.get()),
            Release,
        );
        self.stamp.set(0);
        self.slot.set(slot);
        self.records.set(parcel.records);
        self.end.set(parcel.capacity.min(position.room(CHUNK_SIZE)));
        self.filling.set(Some(buffer));
        Some(())
    }

    /// Sleeps until the writer gives a buffer back, or for `at_most`.
    pub fn wait(&self, at_most: Duration) {
        let (away, made) = (self.channel.queue.away(), self.slots_made());
        if (usize::from(made > 1)..made).all(|slot| away & 1 << slot != 0) {
            self.channel.queue.wait(away, at_most);
        }
    }
}
