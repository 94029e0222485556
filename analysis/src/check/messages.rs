//! Matches every send with its receive.
//!
//! Messages with one communicator, sender, receiver and tag do not overtake each other. Threads and
//! matched probes can still complete them in another order, so only what holds in any order is
//! asked: the numbers and the bytes agree, and the n-th arrival is not before the n-th send.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_otf2::{CommId, LocationGroupId};

use super::judge::Judge;
use super::{Place, Rule};
use crate::messages::Ranks;

/// One end of a message, as its event has it.
#[derive(Clone, Copy, PartialEq)]
pub struct Envelope {
    pub comm: CommId,
    pub peer: u32,
    pub tag: u32,
    /// A matching probe does not tell.
    pub bytes: Option<u64>,
}

impl Envelope {
    #[inline(always)]
    pub fn new(comm: CommId, peer: u32, tag: u32, bytes: u64) -> Self {
        Self {
            comm,
            peer,
            tag,
            bytes: Some(bytes),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Sent,
    Received,
    /// A send that was taken back; it has the time of that send.
    Cancelled,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    tag: u32,
    time: u64,
    /// At most [`UNKNOWN`], since there may be billions of these.
    bytes: u32,
}

const UNKNOWN: u32 = u32::MAX;

/// The ends of messages on one location.
#[derive(Default)]
pub struct Traffic(HashMap<(CommId, u32, Side), Vec<End>>);

impl Traffic {
    #[inline(always)]
    pub fn add(
        &mut self,
        side: Side,
        Envelope {
            comm,
            peer,
            tag,
            bytes,
        }: Envelope,
        time: u64,
    ) {
        let bytes = bytes
            .and_then(|bytes| bytes.try_into().ok())
            .unwrap_or(UNKNOWN);
        self.0
            .entry((comm, peer, side))
            .or_default()
            .push(End { tag, time, bytes });
    }
}

/// The traffic of each location, with its process.
#[derive(Default)]
pub struct Messages(Vec<(LocationGroupId, Traffic)>);

/// A communicator, a sending and a receiving process.
type Channel = (CommId, LocationGroupId, LocationGroupId);

impl Messages {
    pub fn of(process: LocationGroupId, traffic: Traffic) -> Self {
        Self(vec![(process, traffic)])
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Returns the number of messages that have both ends.
    pub fn check(self, judge: &mut Judge<'_>) -> u64 {
        let mut ranks = Ranks::of(judge.catalog.definitions);
        let mut channels = BTreeMap::<Channel, [Vec<End>; 3]>::new();
        for (own, traffic) in self.0 {
            for ((comm, rank, side), mut ends) in traffic.0 {
                // A rank that leads nowhere has been reported.
                let Some(peer) = ranks.peer(comm, rank, own) else {
                    continue;
                };
                let channel = if side == Side::Received {
                    (comm, peer, own)
                } else {
                    (comm, own, peer)
                };
                let known = &mut channels.entry(channel).or_default()[side as usize];
                // The shorter is copied, or a process's many threads would take quadratic time.
                if ends.len() > known.len() {
                    std::mem::swap(known, &mut ends);
                }
                known.append(&mut ends);
            }
        }
        channels
            .into_iter()
            .map(|(channel, ends)| check_channel(judge, channel, ends))
            .sum()
    }
}

fn check_channel(
    judge: &mut Judge<'_>,
    channel: Channel,
    [mut sent, mut received, mut cancelled]: [Vec<End>; 3],
) -> u64 {
    let agree = |(send, receive): (&End, &End)| {
        (send.tag, send.bytes) == (receive.tag, receive.bytes) && send.time <= receive.time
    };
    if cancelled.is_empty() && sent.len() == received.len() && sent.iter().zip(&received).all(agree)
    {
        return sent.len() as u64;
    }
    for ends in [&mut sent, &mut received, &mut cancelled] {
        ends.sort_unstable();
    }
    let mut cancelled = cancelled.iter().peekable();
    sent.retain(|send| cancelled.next_if_eq(&send).is_none());

    let (mut sent, mut received, mut matched) = (&sent[..], &received[..], 0);
    while let Some(tag) = sent
        .iter()
        .take(1)
        .chain(received.first())
        .map(|end| end.tag)
        .min()
    {
        let [sends, receives] = [&mut sent, &mut received].map(|ends| {
            let (with_tag, rest) = ends.split_at(ends.partition_point(|end| end.tag == tag));
            *ends = rest;
            with_tag
        });
        check_tag(judge, channel, tag, sends, receives);
        matched += sends.len().min(receives.len()) as u64;
    }
    matched
}

fn check_tag(
    judge: &mut Judge<'_>,
    (comm, sender, receiver): Channel,
    tag: u32,
    sends: &[End],
    receives: &[End],
) {
    let catalog = judge.catalog;
    let (comm, sender, receiver) = (
        catalog.label(comm),
        catalog.label(sender),
        catalog.label(receiver),
    );
    let which = format_args!("from {sender} to {receiver} on {comm} with tag {tag}");
    // Only a recorder's promise makes a missing end a fault.
    let is_promised = catalog
        .anchor
        .properties
        .get_bool("OTF2::MPI_COMMUNICATION_COMPLETE")
        == Some(true);
    let rule = if is_promised && !judge.after_gap {
        Rule::Message
    } else {
        Rule::Unbalanced
    };
    let mut add = |rule: Rule, count: usize, message: std::fmt::Arguments<'_>| {
        judge
            .findings
            .add_many(rule, rule.severity(), count as u64, Place::Trace, message);
    };
    let (sent, received) = (sends.len(), receives.len());
    if sent != received {
        return add(
            rule,
            sent.abs_diff(received),
            format_args!("{which}: {sent} sent, but {received} received"),
        );
    }
    let total = |ends: &[End]| {
        ends.iter()
            .map(|end| (end.bytes != UNKNOWN).then_some(u64::from(end.bytes)))
            .sum::<Option<u64>>()
    };
    if let (Some(sent), Some(received)) = (total(sends), total(receives))
        && sent != received
    {
        add(
            rule,
            1,
            format_args!("{which}: {sent} bytes sent, but {received} received"),
        );
    }
    let early = sends
        .iter()
        .zip(receives)
        .filter(|(send, receive)| receive.time < send.time);
    if let Some((send, receive)) = early
        .clone()
        .max_by_key(|(send, receive)| send.time - receive.time)
    {
        let (time, ticks) = (receive.time, send.time - receive.time);
        add(
            Rule::EarlyArrival,
            early.count(),
            format_args!("{which}: one arrives at time {time}, {ticks} ticks before it is sent"),
        );
    }
}
