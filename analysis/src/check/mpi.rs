//! The rules for requests, collective operations and communicators.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_otf2::{CollectiveOp, CollectiveRoot, CommId};

use super::Moment;
use super::judge::{Judge, flag, unpaired};
use super::messages::{Envelope, Side, Traffic};

/// A blocking collective operation, of MPI or on a window.
#[derive(Default)]
pub struct Bracket(Option<Moment>);

impl Bracket {
    pub fn begin(&mut self, judge: &mut Judge<'_>) {
        if let Some(open) = self.0.replace(judge.now) {
            unpaired!(
                judge,
                Collective,
                "a collective operation begins inside that of event {}",
                open.number
            );
        }
    }

    pub fn end(&mut self, judge: &mut Judge<'_>) {
        if self.0.take().is_none() {
            unpaired!(
                judge,
                Collective,
                "a collective operation ends that has not begun"
            );
        }
    }

    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    pub fn finish(self, judge: &mut Judge<'_>) {
        if let Some(open) = self.0 {
            flag!(
                judge.at(open),
                Unfinished,
                "a collective operation never ends"
            );
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    /// Its completion does not say which.
    Send(Option<Envelope>),
    Receive,
    MatchedReceive,
    Collective,
}

impl Request {
    fn name(self) -> &'static str {
        match self {
            Self::Send(_) => "send",
            Self::Receive => "receive",
            Self::MatchedReceive => "receive of a matched message",
            Self::Collective => "collective operation",
        }
    }
}

/// The blocking collective operations of one process on one communicator.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sequence {
    length: u64,
    /// Of each operation and root, in order.
    digest: u64,
    last: Moment,
}

/// What the threads of one process share.
#[derive(Default)]
pub struct Mpi {
    requests: HashMap<u64, (Request, Moment)>,
    messages: HashMap<u64, Moment>,
    sequences: HashMap<CommId, Sequence>,
    /// How many of the process's threads have created each live communicator.
    comms: HashMap<CommId, u32>,
    has_collective_requests: bool,
}

impl Mpi {
    #[inline(always)]
    pub fn begin(&mut self, judge: &mut Judge<'_>, now: Moment, id: u64, request: Request) {
        self.has_collective_requests |= request == Request::Collective;
        if let Some((_, earlier)) = self.requests.insert(id, (request, now)) {
            unpaired!(
                judge,
                Request,
                "request {id} begins while it is pending since {earlier}"
            );
        }
    }

    #[inline(always)]
    pub fn complete(&mut self, judge: &mut Judge<'_>, id: u64, expected: Request) {
        match self.requests.remove(&id) {
            Some((found, _))
                if std::mem::discriminant(&found) == std::mem::discriminant(&expected) => {}
            Some((found, _)) => {
                unpaired!(
                    judge,
                    Request,
                    "request {id} is a {}, but completes as a {}",
                    found.name(),
                    expected.name()
                );
            }
            None => unpaired!(judge, Request, "request {id} completes, but is not pending"),
        }
    }

    pub fn test(&self, judge: &mut Judge<'_>, id: u64) {
        if !self.requests.contains_key(&id) {
            unpaired!(judge, Request, "request {id} is tested, but is not pending");
        }
    }

    pub fn cancel(&mut self, judge: &mut Judge<'_>, id: u64, traffic: &mut Traffic) {
        match self.requests.remove(&id) {
            Some((Request::Send(Some(envelope)), sent)) => {
                traffic.add(Side::Cancelled, envelope, sent.time)
            }
            Some(_) => {}
            None => unpaired!(
                judge,
                Request,
                "request {id} is cancelled, but is not pending"
            ),
        }
    }

    pub fn match_message(&mut self, judge: &mut Judge<'_>, id: u64) {
        if let Some(earlier) = self.messages.insert(id, judge.now) {
            unpaired!(
                judge,
                Request,
                "message {id} is matched while it is pending since {earlier}"
            );
        }
    }

    pub fn take_message(&mut self, judge: &mut Judge<'_>, id: u64) {
        if self.messages.remove(&id).is_none() {
            unpaired!(
                judge,
                Request,
                "message {id} is received, but no probe has matched it"
            );
        }
    }

    pub fn collective(
        &mut self,
        judge: &Judge<'_>,
        comm: CommId,
        op: CollectiveOp,
        root: CollectiveRoot,
    ) {
        use CollectiveOp as Op;
        const FNV_PRIME: u64 = 0x100_0000_01b3;

        if !judge
            .catalog
            .comms
            .get(comm.0)
            .is_some_and(|comm| comm.is_shared)
        {
            return;
        }
        // Recorders differ in what they write where there is no root.
        let has_root = matches!(
            op,
            Op::BCAST | Op::GATHER | Op::GATHERV | Op::SCATTER | Op::SCATTERV | Op::REDUCE
        );
        let step = u64::from(op.0) << 32 | if has_root { root.0.into() } else { 0 };
        let Sequence {
            length,
            digest,
            last,
        } = self.sequences.entry(comm).or_insert(Sequence {
            length: 0,
            digest: 0,
            last: judge.now,
        });
        (*length, *digest, *last) = (
            *length + 1,
            (digest.rotate_left(5) ^ step).wrapping_mul(FNV_PRIME),
            judge.now,
        );
    }

    pub fn create_comm(&mut self, judge: &mut Judge<'_>, comm: CommId, in_collective: bool) {
        *self.comms.entry(comm).or_default() += 1;
        lifetime_event(judge, comm, in_collective || self.has_collective_requests);
    }

    pub fn destroy_comm(&mut self, judge: &mut Judge<'_>, comm: CommId, in_collective: bool) {
        match self.comms.get_mut(&comm) {
            Some(creations @ 1..) => *creations -= 1,
            _ => unpaired!(
                judge,
                Communicator,
                "{} is destroyed, but does not exist",
                judge.catalog.label(comm)
            ),
        }
        lifetime_event(judge, comm, in_collective);
    }

    pub fn finish(&mut self, judge: &mut Judge<'_>) {
        for (id, (request, begun)) in self.requests.drain() {
            flag!(
                judge.at(begun),
                Unfinished,
                "request {id}, a {}, never completes",
                request.name()
            );
        }
        for (id, matched) in self.messages.drain() {
            flag!(
                judge.at(matched),
                Unfinished,
                "message {id} is matched and never received"
            );
        }
    }

    pub fn into_sequences(self) -> Sequences {
        Sequences(
            self.sequences
                .into_iter()
                .map(|(comm, own)| (comm, (own, own)))
                .collect(),
        )
    }
}

fn lifetime_event(judge: &mut Judge<'_>, comm: CommId, in_collective: bool) {
    let label = judge.catalog.label(comm);
    if judge
        .catalog
        .comms
        .get(comm.0)
        .is_some_and(|comm| !comm.has_lifetime)
    {
        flag!(
            judge,
            Communicator,
            "{label} is not flagged as having create and destroy events"
        );
    }
    if !in_collective {
        unpaired!(
            judge,
            Communicator,
            "{label} is created or destroyed outside a collective operation"
        );
    }
}

/// The least and the greatest sequence of each communicator. They are equal if all are.
#[derive(Default)]
pub struct Sequences(BTreeMap<CommId, (Sequence, Sequence)>);

impl Sequences {
    pub fn merge(&mut self, other: Self) {
        for (comm, (least, greatest)) in other.0 {
            let known = self.0.entry(comm).or_insert((least, greatest));
            *known = (known.0.min(least), known.1.max(greatest));
        }
    }

    pub fn check(self, judge: &mut Judge<'_>) {
        for (comm, (one, other)) in self.0 {
            let (label, count, there) =
                (judge.catalog.label(comm), one.length, other.last.location);
            let judge = judge.at(one.last);
            if count != other.length {
                flag!(
                    judge,
                    Unbalanced,
                    "{label} has {count} collective operations here, but {} on location {there}",
                    other.length
                );
            } else if one.digest != other.digest {
                unpaired!(
                    judge,
                    CollectiveOrder,
                    "the {count} collective operations on {label} up to here differ in kind, root or order from those of location {there}"
                );
            }
        }
    }
}
