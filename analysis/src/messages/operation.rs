//! What an event of MPI says, in one shape for all kinds.

use partitur_otf2::{CollectiveOp, CommId, Event};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Send,
    BeginSend,
    EndSend,
    Receive,
    /// A probe that takes the message, so that no other receive can.
    Match,
    BeginReceive,
    EndReceive,
    Cancel,
    Collective,
    BeginCollective,
    EndCollective,
    /// A collective operation on a window.
    Fence,
    /// A probe that leaves the message where it is.
    Peek,
}

/// Fields that the event lacks are 0. Unlike an [`Event`], it is quick to keep just after it was
/// decoded, since it is copied field by field.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub verb: Verb,
    pub op: CollectiveOp,
    pub comm: CommId,
    /// The other rank, the root, or the window.
    pub peer: u32,
    pub tag: u32,
    /// What a send sends, and what a collective operation receives.
    pub bytes: u64,
    pub request: u64,
}

impl Operation {
    /// `None` unless `event` has a part in messages or in waiting.
    #[inline(always)]
    #[rustfmt::skip]
    pub fn of(event: &Event) -> Option<Self> {
        use Verb::*;
        let only = |verb, request| Self {
            verb, op: CollectiveOp(0), comm: CommId(0), peer: 0, tag: 0, bytes: 0, request,
        };
        Some(match *event {
            Event::MpiSend { receiver: peer, comm, tag, bytes } =>
                Self { peer, comm, tag, bytes, ..only(Send, 0) },
            Event::MpiIsend { receiver: peer, comm, tag, bytes, request } =>
                Self { peer, comm, tag, bytes, ..only(BeginSend, request) },
            Event::MpiIsendComplete { request } => only(EndSend, request),
            Event::MpiIrecvRequest { request } => only(BeginReceive, request),
            Event::MpiRecv { sender: peer, comm, tag, .. } =>
                Self { peer, comm, tag, ..only(Receive, 0) },
            Event::MpiIrecv { sender: peer, comm, tag, request, .. } =>
                Self { peer, comm, tag, ..only(EndReceive, request) },
            Event::MpiProbe { message: u64::MAX, .. } => only(Peek, 0),
            Event::MpiProbe { sender: peer, comm, tag, .. } =>
                Self { peer, comm, tag, ..only(Match, 0) },
            Event::MpiRequestCancelled { request } => only(Cancel, request),
            Event::MpiCollectiveEnd { op, comm, root, received: bytes, .. } =>
                Self { op, comm, peer: root.0, bytes, ..only(Collective, 0) },
            Event::NonBlockingCollectiveRequest { request } => only(BeginCollective, request),
            Event::NonBlockingCollectiveComplete { op, comm, root, received: bytes, request, .. } =>
                Self { op, comm, peer: root.0, bytes, ..only(EndCollective, request) },
            Event::RmaCollectiveEnd { win, .. } => Self { peer: win.0, ..only(Fence, 0) },
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn concerns_messages(&self) -> bool {
        use Verb::*;
        matches!(
            self.verb,
            Send | BeginSend | EndSend | Receive | Match | BeginReceive | EndReceive | Cancel
        )
    }
}
