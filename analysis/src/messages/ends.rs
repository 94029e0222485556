//! The ends of the messages of one process, in the order in which MPI matches them.

use foldhash::HashMap;
use partitur_otf2::{Definitions, Event, LocationGroupId};

use super::{Channel, InOrder, Operation, Ranks, Verb};

/// One end of a message: the event with the envelope, and the other event of its request.
pub(super) struct End<T> {
    pub main: T,
    pub other: Option<T>,
    pub bytes: u64,
}

/// `None` if the rank leads nowhere.
pub(super) type Addressed<T> = (Option<Channel>, End<T>);

pub(super) struct Process<T> {
    sends: InOrder<Addressed<T>, Addressed<T>>,
    receives: InOrder<T, Addressed<T>>,
}

impl<T> Default for Process<T> {
    fn default() -> Self {
        Self {
            sends: InOrder::default(),
            receives: InOrder::default(),
        }
    }
}

impl<T> Process<T> {
    #[inline]
    pub fn push(&mut self, ranks: &mut Ranks, own: LocationGroupId, it: &Operation, mark: T) {
        let mut channel = |is_send| {
            let peer = ranks.peer(it.comm, it.peer, own)?;
            let (sender, receiver) = if is_send { (own, peer) } else { (peer, own) };
            Some(Channel {
                comm: it.comm,
                sender,
                receiver,
                tag: it.tag,
            })
        };
        let end = |main, other, bytes| End { main, other, bytes };
        let (Self { sends, receives }, request) = (self, it.request);
        match it.verb {
            Verb::Send => sends.push((channel(true), end(mark, None, it.bytes))),
            Verb::BeginSend => sends.begin(request, (channel(true), end(mark, None, it.bytes))),
            Verb::EndSend => sends.end(request, |send| {
                send.map(|(channel, send)| (channel, end(send.main, Some(mark), send.bytes)))
            }),
            Verb::Receive | Verb::Match => receives.push((channel(false), end(mark, None, 0))),
            Verb::BeginReceive => receives.begin(request, mark),
            Verb::EndReceive => {
                let channel = channel(false);
                receives.end(request, |posted| Some((channel, end(mark, posted, 0))));
            }
            Verb::Cancel => {
                sends.end(request, |_| None);
                receives.end(request, |_| None);
            }
            _ => {}
        }
    }

    /// Calls `take` with each end whose turn has come, and whether it is a send.
    #[inline]
    pub fn release(&mut self, at_end: bool, mut take: impl FnMut(bool, Addressed<T>)) {
        while let Some(send) = self.sends.pop(at_end, Ok) {
            take(true, send);
        }
        while let Some(receive) = self.receives.pop(at_end, Err) {
            take(false, receive);
        }
    }
}

/// A send or a receive. The two of one message have the same channel and number.
#[derive(Clone, Debug, PartialEq)]
pub struct Numbered<T> {
    /// Whether it is the send.
    pub is_send: bool,
    /// Where it went.
    pub channel: Channel,
    /// How many messages went that way before it.
    pub number: u64,
    /// Its size.
    pub bytes: u64,
    /// The mark of the event that began the send, or completed the receive.
    pub mark: T,
}

/// Numbers the sends and receives of one process after another, for whoever pairs them later.
pub struct Numbering<'a, T> {
    ranks: Ranks<'a>,
    process: Process<T>,
    counts: HashMap<(bool, Channel), u64>,
}

impl<'a, T> Numbering<'a, T> {
    /// For the trace with these definitions.
    pub fn new(trace: &'a Definitions) -> Self {
        Self {
            ranks: Ranks::of(trace),
            process: Process::default(),
            counts: HashMap::default(),
        }
    }

    /// Takes in an event of the process `own`, and adds to `found` the ends that are certain by now.
    pub fn push(
        &mut self,
        own: LocationGroupId,
        event: &Event,
        mark: T,
        found: &mut Vec<Numbered<T>>,
    ) {
        if let Some(operation) = Operation::of(event) {
            self.process.push(&mut self.ranks, own, &operation, mark);
            self.release(false, found);
        }
    }

    /// Adds the remaining ends to `found`, and gets ready for another process.
    pub fn finish(&mut self, found: &mut Vec<Numbered<T>>) {
        self.release(true, found);
        (self.process, self.counts) = Default::default();
    }

    fn release(&mut self, at_end: bool, found: &mut Vec<Numbered<T>>) {
        self.process.release(at_end, |is_send, (channel, end)| {
            if let Some(channel) = channel {
                let count = self.counts.entry((is_send, channel)).or_default();
                let number = std::mem::replace(count, *count + 1);
                found.push(Numbered {
                    is_send,
                    channel,
                    number,
                    bytes: end.bytes,
                    mark: end.main,
                });
            }
        });
    }
}
