//! The bytes of a spool.
//!
//! A spool is a row of [`Segment`]s, each starting at a multiple of 64 bytes; zeros between them
//! are skipped. All words are little-endian. A record is named by the address that it had in the
//! recording process, and each segment says where it was mapped, so the image is relocatable.
//!
//! | Segment | Holds after its header |
//! |---|---|
//! | `Header`, the first | one [`Header`] |
//! | `Journal` | definitions, see [`crate::Journal`] |
//! | `Tree` | [`Location`] and [`Node`] records, told apart by their first word |
//! | `Events` | one [`Buffer`], then OTF2 event records |
//!
//! The writer may die between any two stores, so whatever takes several words is written first and
//! published by one last word.

use crate::Loss;
use crate::memory::Link;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// The version of this layout.
pub const VERSION: u64 = 1;
/// The most counters that a node can carry.
pub const MAX_COUNTERS: usize = 32;
/// The OTF2 chunk size that [`Buffer`] positions refer to.
pub const CHUNK_SIZE: u64 = 1 << 20;

/// The first word of a segment.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u64)]
#[allow(missing_docs)]
pub enum SegmentKind {
    Header = u64::from_le_bytes(*b"PARTITUR"),
    Journal = u64::from_le_bytes(*b"JOURNAL\0"),
    Tree = u64::from_le_bytes(*b"TREE\0\0\0\0"),
    Events = u64::from_le_bytes(*b"EVENTS\0\0"),
}

/// The first 64 bytes of a segment.
#[repr(C, align(64))]
pub struct Segment {
    pub(crate) kind: AtomicU64,
    /// Bytes up to the next segment, this header included.
    pub(crate) size: AtomicU64,
    /// Bytes that are published, this header included. `Events` publish by [`Buffer::fill`].
    pub(crate) used: AtomicU64,
    /// Where the recording process had mapped it.
    pub(crate) address: AtomicU64,
    /// Grows from each segment to the next one made.
    pub(crate) order: AtomicU64,
    pub(crate) older: Link<Segment>,
}

/// Several words that change together: a reader sees the old ones or the new ones.
#[repr(C)]
pub struct Published<const N: usize> {
    pub(crate) count: AtomicU64,
    /// The slot `count % 2` is current.
    pub(crate) slots: [[AtomicU64; N]; 2],
}

impl<const N: usize> Published<N> {
    /// All zeros.
    pub const fn zeros() -> Self {
        Self {
            count: AtomicU64::new(0),
            slots: [const { [const { AtomicU64::new(0) }; N] }; 2],
        }
    }

    /// Replaces the words. One thread at a time may call this.
    pub fn publish(&self, words: [u64; N]) {
        let count = self.count.load(Relaxed).wrapping_add(1);
        for (slot, word) in self.slots[count as usize % 2].iter().zip(words) {
            slot.store(word, Relaxed);
        }
        // Release: pairs with `read`.
        self.count.store(count, Release);
    }

    /// The current words.
    pub fn read(&self) -> [u64; N] {
        let slot = &self.slots[self.count.load(Acquire) as usize % 2];
        slot.each_ref().map(|word| word.load(Relaxed))
    }
}

/// Bits of [`Header::flags`].
pub mod flags {
    /// The user wants a profile.
    pub const PROFILE: u64 = 1;
    /// The user wants a trace.
    pub const TRACE: u64 = 2;
    /// Ticks are nanoseconds of the monotonic clock.
    pub const NANOSECOND_TICKS: u64 = 4;
    /// The spool is a shared mapping of its file, and so always up to date.
    pub const MAPPED: u64 = 8;
    /// The process stopped recording in good order.
    pub const ENDED: u64 = 16;
    /// [`super::Header::exit_status`] is known.
    pub const EXITED: u64 = 32;
    /// The process brought its image up to date as it died.
    pub const RESCUED: u64 = 64;
}

/// What holds for the whole process.
#[repr(C)]
pub struct Header {
    pub(crate) version: AtomicU64,
    /// See [`flags`].
    pub flags: AtomicU64,
    /// What the program passed to `exit`.
    pub exit_status: AtomicU64,
    /// Seconds between two copies of a spool that is not mapped, rounded up.
    pub interval: AtomicU64,
    /// See [`crate::Fate`].
    pub fate: AtomicU64,
    /// Monotonic nanoseconds at which another process last knew this one alive, or 0.
    pub alive_at: AtomicU64,
    /// How many [`NodeCounter`]s follow each node. Set before the first node is made.
    pub counters: AtomicU64,
    /// Ticks, monotonic nanoseconds and nanoseconds since 1970 when the process started.
    pub start: Published<3>,
    /// Ticks and monotonic nanoseconds at a later moment; with `start` this gives the clock rate.
    pub anchor: Published<2>,
    /// Indexed by [`Loss`].
    pub losses: [AtomicU64; Loss::ROOM],
}

/// The upper half of a tree record's first word; the lower half is an id.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum RecordKind {
    /// Visits of the region `id`.
    Region = 0,
    /// The region `id`, entered while recording was off. It only keeps the nesting.
    Hidden = 1,
    /// Time in one of [`artificial`]'s regions, which is never on the stack.
    Artificial = 2,
    /// Those visits of its owner that had [`Node::value`] for the parameter `id`.
    Variant = 3,
    /// Those visits of its owner whose value for the parameter `id` found no room.
    Folded = 4,
    /// Values of the user metric `id` in its owner; [`Node::total`] is their sum.
    Metric = 5,
    /// The top of the tree of the location with the index `id`.
    Root = 6,
    /// Not a node, but the [`Location`] with the index `id`.
    Location = 7,
    /// What a worker does in teams that another thread has forked in its node [`Node::value`].
    Team = 8,
    /// The tasks that ran while `id` others were interrupted. It adds nothing to a call path.
    Layer = 9,
    /// What was allocated and freed in its owner: [`Node::visits`] blocks of [`Node::total`] bytes
    /// in all, with at most [`Node::max`] bytes in use, and [`Node::entered`] bytes freed.
    /// [`Node::min`] is its number as a *site* of allocations, which is unique in the process.
    Heap = 20,
    /// Bytes of the site `id` that were freed: [`Node::total`] by this thread, and
    /// [`Node::entered`] by threads without a location.
    Released = 21,
    /// The process's heap in a stretch of time. It was [`Node::min`] bytes at [`Node::value`],
    /// [`Node::max`] at [`Node::visits`], and last [`Node::total`] at [`Node::entered`].
    Level = 22,
    /// The visits of its owner that were only counted. Samples say that the first
    /// [`Node::entered`] of them took [`Node::total`] ticks.
    Counted = 15,
    /// Under a root: the calls of the class [`Node::value`] on the file `id`, which took
    /// [`Node::total`] ticks and moved [`Node::entered`] bytes. See [`crate::io::Class`].
    File = 25,
    /// A stack frame at the address [`Node::value`] of the module `id`. A region that was entered
    /// from it has it as its owner, and the region around it as its parent. Events name a frame,
    /// or [`RecordKind::Hits`], by its [`Node::entered`].
    Frame = 16,
    /// The same for a frame that was already there when its owner was entered.
    OpenFrame = 17,
    /// [`Node::visits`] samples of the generator `id` have found the thread in its owner.
    Hits = 18,
}

impl RecordKind {
    /// The first word of a record of this kind.
    #[inline(always)]
    pub const fn key(self, id: u32) -> u64 {
        (self as u64) << 32 | id as u64
    }

    /// Takes a first word apart.
    pub fn of_key(key: u64) -> Option<(Self, u32)> {
        use RecordKind::*;
        let kinds = [
            Region, Hidden, Artificial, Variant, Folded, Metric, Root, Location, Team, Layer,
            Counted, File, Heap, Released, Level, Frame, OpenFrame, Hits,
        ];
        let kind = kinds.into_iter().find(|&kind| kind as u64 == key >> 32);
        Some((kind?, key as u32))
    }
}

/// Ids that every journal gives to the same definitions.
pub mod artificial {
    /// The region `MEASUREMENT OFF`.
    pub const MEASUREMENT_OFF: u32 = 0;
    /// The region `TRACE BUFFER FLUSH`.
    pub const BUFFER_FLUSH: u32 = 1;
    /// The region named after the executable.
    pub const PROGRAM: u32 = 2;
    /// The parameter that numbers the visits of a dynamic region.
    pub const INSTANCE_PARAMETER: u32 = 0;
    /// The string `(others)`, which stands for values that found no room.
    pub const OTHERS_STRING: u32 = 1;
    /// The attribute of an Enter that continues an earlier visit.
    pub const RESUMED_ATTRIBUTE: u32 = 0;
    /// The attribute of ProgramBegin that holds the process id.
    pub const PROCESS_ID_ATTRIBUTE: u32 = 1;
    /// The attribute of IoOperationBegin that holds the place in the file.
    pub const OFFSET_ATTRIBUTE: u32 = 2;
}

/// The ids of communicators in events about threads, which are above those of MPI.
pub mod threads {
    /// The threads that create, are created, or wait for one that was.
    pub const CONTINGENT: u32 = 1 << 31;
    /// Teams count from here.
    pub const FIRST_TEAM: u32 = CONTINGENT + 1;
}

/// One thread.
#[repr(C)]
pub struct Location {
    pub(crate) key: AtomicU64,
    /// The kernel's name for the thread, padded with zeros; empty if it has none of its own.
    pub name: [AtomicU64; 2],
    /// The time of its latest event.
    pub last: AtomicU64,
    /// See [`trace_state`].
    pub trace_state: AtomicU64,
    /// How far its event file is written: the sequence number of the next buffer, the three words
    /// of [`Buffer::position`], the time there, and the node that was innermost.
    pub flushed: Published<6>,
    /// See [`crate::counter::CounterState`].
    pub counters: [AtomicU32; 5],
    /// The id in its events of the team in which it is a worker, or 0.
    pub team: AtomicU64,
    /// When that team ended, from the thread that forked it; 0 while it works.
    pub team_ended: AtomicU64,
    /// The number in its ThreadBegin event, until it writes ThreadEnd; else 0.
    pub sequence: AtomicU64,
    /// Its number times 2^32 plus the id of the team whose task it began last, or 0.
    pub implicit_task: AtomicU64,
}

/// Values of [`Location::trace_state`].
pub mod trace_state {
    /// It writes no events.
    pub const UNTRACED: u64 = 0;
    /// Its events are in the event file and in buffers.
    pub const TRACED: u64 = 1;
    /// A write failed: the trace ends at [`super::Location::flushed`].
    pub const CUT: u64 = 2;
}

impl Location {
    /// Its number within the process; the main thread has 0.
    pub fn index(&self) -> u32 {
        self.key.load(Relaxed) as u32
    }

    /// Keeps the first 16 bytes as its name.
    pub fn set_name(&self, name: &[u8]) {
        let mut padded = [0; 16];
        std::iter::zip(&mut padded, name).for_each(|(to, from)| *to = *from);
        for (word, bytes) in self.name.iter().zip(padded.as_chunks().0) {
            word.store(u64::from_le_bytes(*bytes), Relaxed);
        }
    }
}

/// One call path of one thread.
#[repr(C)]
pub struct Node {
    pub(crate) key: AtomicU64,
    /// The record under which `key` finds this one.
    pub owner: Link<Node>,
    /// Where leaving goes: the owner, or for a variant the owner's parent.
    pub parent: Link<Node>,
    /// For the recorder alone: the region whose end leaves this node.
    pub ended_by: AtomicU32,
    /// For the recorder alone: how many variants it owns.
    pub variants: AtomicU16,
    /// For the recorder alone: whether the latest entry counted as a visit.
    pub is_visit: AtomicBool,
    /// For the recorder alone: how many parameter values it stands for.
    pub values: AtomicU8,
    /// A variant's parameter value.
    pub value: AtomicU64,
    /// Visits begun.
    pub visits: AtomicU64,
    /// Inclusive ticks. Entering subtracts the time and leaving adds it, so the word is negative
    /// exactly while the node is open, and no kill can count a visit's time twice.
    pub total: AtomicU64,
    /// The shortest visit; all bits set before the first one ends.
    pub min: AtomicU64,
    /// The longest visit.
    pub max: AtomicU64,
    /// When the latest visit began.
    pub entered: AtomicU64,
}

impl Node {
    /// Its [`RecordKind`] and id.
    #[inline(always)]
    pub fn key(&self) -> u64 {
        self.key.load(Relaxed)
    }
}

/// One counter of one node.
#[repr(C)]
pub struct NodeCounter {
    /// What the ended visits counted, inclusive.
    pub sum: AtomicU64,
    /// The reading when the latest visit began.
    pub at_entry: AtomicU64,
}

/// Events of one location on their way to its event file.
#[repr(C, align(64))]
pub struct Buffer {
    /// The location's index times 2^32, plus the buffer's sequence number there.
    pub identity: AtomicU64,
    /// Where its first record belongs: file offset, events before it, first event of its chunk.
    pub position: [AtomicU64; 3],
    /// Zero while it is being filled; then the node that was innermost at its end.
    pub sealed_at: Link<Node>,
    /// Its events times 2^32, plus their bytes.
    pub fill: AtomicU64,
    /// The location's time when it was sealed.
    pub sealed_time: AtomicU64,
}

const _: () = assert!(cfg!(target_endian = "little") && size_of::<usize>() == 8);
const _: () = assert!(size_of::<Segment>() == 64 && size_of::<Buffer>() == 64);
const _: () = assert!(size_of::<Node>() == 80 && size_of::<Location>() == 200);
