//! Pairs each send with its receive, by MPI's rules, while the events stream past.
//!
//! ```no_run
//! use partitur_analysis::messages::Matcher;
//!
//! let archive = partitur_otf2::Archive::open("traces.otf2")?;
//! let trace = archive.definitions()?;
//! let mut matcher = Matcher::new(&trace);
//! let mut show = |message: partitur_analysis::messages::Message<u64>| {
//!     println!("{} bytes from time {} to {}", message.bytes, message.sent, message.received);
//! };
//! archive.merged_events(&trace.location_ids()).for_each(|record| {
//!     if let Some(location) = trace.location(record.location) {
//!         matcher.push(location.group, &record.event, record.time, &mut show);
//!     }
//! })?;
//! matcher.finish(&mut show);
//! # Ok::<(), partitur_otf2::Error>(())
//! ```

mod ends;
mod operation;
mod order;
mod ranks;

use std::collections::VecDeque;

use foldhash::HashMap;
use partitur_otf2::{CommId, Definitions, Event, LocationGroupId};

use ends::{Addressed, End, Process};
pub use ends::{Numbered, Numbering};
pub(crate) use operation::{Operation, Verb};
pub(crate) use order::InOrder;
pub(crate) use ranks::Ranks;

/// Idle channels are kept for their next message, until there are this many.
const LEAST_SWEEP: usize = 1 << 16;

/// The messages of one channel do not overtake each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    /// The communicator.
    pub comm: CommId,
    /// The sending process.
    pub sender: LocationGroupId,
    /// The receiving process.
    pub receiver: LocationGroupId,
    /// The tag.
    pub tag: u32,
}

/// A message, with the marks that the caller gave to its events.
#[derive(Clone, Debug, PartialEq)]
pub struct Message<T> {
    /// Where it went.
    pub channel: Channel,
    /// Its size, as the sender has it.
    pub bytes: u64,
    /// The event that began the send.
    pub sent: T,
    /// The event that completed a non-blocking send, if the trace has it soon enough.
    pub completed: Option<T>,
    /// The event that posted a non-blocking receive.
    pub posted: Option<T>,
    /// The event that received it, or the probe that matched it.
    pub received: T,
}

/// Ends that wait for their partners, all of one side.
struct Queue<T> {
    are_sends: bool,
    ends: VecDeque<End<T>>,
}

struct Channels<T> {
    queues: HashMap<Channel, Queue<T>>,
    sweep_at: usize,
    waiting: u64,
    misaddressed: u64,
}

/// Matches messages. `T` is whatever the caller wants to know of an event, such as where and when
/// it happened.
///
/// The events of one process must come in order of time; processes may come in any order. Memory
/// depends on the ends that wait for their partner, so it is least if all processes advance
/// together.
pub struct Matcher<'a, T> {
    ranks: Ranks<'a>,
    processes: HashMap<LocationGroupId, Process<T>>,
    channels: Channels<T>,
}

/// Whether [`Matcher::push`] has any use for `event`.
#[inline]
pub fn concerns_messages(event: &Event) -> bool {
    Operation::of(event).is_some_and(|it| it.concerns_messages())
}

impl<'a, T> Matcher<'a, T> {
    /// A matcher for the trace with these definitions.
    pub fn new(trace: &'a Definitions) -> Self {
        Self {
            ranks: Ranks::of(trace),
            processes: HashMap::default(),
            channels: Channels {
                queues: HashMap::default(),
                sweep_at: LEAST_SWEEP,
                waiting: 0,
                misaddressed: 0,
            },
        }
    }

    /// Takes in an event of the process `own`, and calls `found` with the messages that are
    /// certain by now.
    #[inline]
    pub fn push(
        &mut self,
        own: LocationGroupId,
        event: &Event,
        mark: T,
        found: &mut impl FnMut(Message<T>),
    ) {
        if let Some(operation) = Operation::of(event).filter(Operation::concerns_messages) {
            self.add(own, &operation, mark, found);
        }
    }

    #[inline]
    pub(crate) fn add(
        &mut self,
        own: LocationGroupId,
        operation: &Operation,
        mark: T,
        found: &mut impl FnMut(Message<T>),
    ) {
        let process = self.processes.entry(own).or_default();
        process.push(&mut self.ranks, own, operation, mark);
        self.channels.deliver(process, false, found);
    }

    /// How many sends and receives have no partner so far.
    pub fn unmatched(&self) -> u64 {
        self.channels.waiting + self.channels.misaddressed
    }

    /// Calls `found` with the remaining messages. Returns how many ends have no partner.
    pub fn finish(mut self, found: &mut impl FnMut(Message<T>)) -> u64 {
        let mut processes: Vec<_> = self.processes.iter_mut().collect();
        processes.sort_unstable_by_key(|(id, _)| **id);
        for (_, process) in processes {
            self.channels.deliver(process, true, found);
        }
        self.unmatched()
    }
}

impl<T> Channels<T> {
    #[inline]
    fn deliver(
        &mut self,
        process: &mut Process<T>,
        at_end: bool,
        found: &mut impl FnMut(Message<T>),
    ) {
        process.release(at_end, |is_send, end| self.add(is_send, end, found));
    }

    #[inline]
    fn add(
        &mut self,
        is_send: bool,
        (channel, end): Addressed<T>,
        found: &mut impl FnMut(Message<T>),
    ) {
        let Some(channel) = channel else {
            return self.misaddressed += 1;
        };
        if self.queues.len() >= self.sweep_at {
            self.queues.retain(|_, queue| !queue.ends.is_empty());
            self.sweep_at = LEAST_SWEEP.max(2 * self.queues.len());
        }
        let queue = self.queues.entry(channel).or_insert_with(|| Queue {
            are_sends: is_send,
            ends: VecDeque::with_capacity(1),
        });
        let is_opposite = queue.are_sends != is_send;
        let Some(partner) = queue.ends.pop_front_if(|_| is_opposite) else {
            queue.are_sends = is_send;
            queue.ends.push_back(end);
            return self.waiting += 1;
        };
        self.waiting -= 1;
        let (send, receive) = if is_send {
            (end, partner)
        } else {
            (partner, end)
        };
        found(Message {
            channel,
            bytes: send.bytes,
            sent: send.main,
            completed: send.other,
            posted: receive.other,
            received: receive.main,
        });
    }
}

/// A message from thread to thread, with its times in ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Delivery {
    pub from: partitur_otf2::LocationId,
    pub to: partitur_otf2::LocationId,
    pub sent: u64,
    pub received: u64,
    pub bytes: u64,
    pub tag: u32,
}
