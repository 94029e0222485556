//! What can go on behind a request, and the events of its start and its completion.

use crate::abi::Status;
use crate::accesses::{self, Access};
use crate::collectives::Collective;
use crate::files::Transfer;
use crate::mpi;
use crate::point_to_point::{Message, count_received};
use crate::requests::IDS;
use partitur_otf2::{CommId, Event};
use partitur_runtime::{Bytes, Notes};

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Nothing,
    Send(Message),
    Receive(CommId),
    Collective(Collective),
    Access(Access),
    Transfer(Transfer),
}

impl Operation {
    /// Notes its start, and returns the number that pairs its events: 0 if the trace lacks this one.
    #[inline(always)]
    pub fn start(&self, notes: &Notes) -> u64 {
        let comm = match *self {
            Self::Send(Message { comm, bytes, .. }) => {
                notes.count(Bytes::Sent, bytes);
                comm
            }
            Self::Receive(comm) | Self::Collective(Collective { comm, .. }) => comm,
            Self::Nothing | Self::Access(_) | Self::Transfer(_) => return 0,
        };
        if comm == CommId::UNDEFINED || !notes.is_tracing() {
            return 0;
        }
        let request = IDS.next();
        match *self {
            Self::Send(Message {
                receiver,
                tag,
                bytes,
                ..
            }) => {
                notes.event(Event::MpiIsend {
                    receiver,
                    comm,
                    tag,
                    bytes,
                    request,
                });
            }
            Self::Receive(_) => notes.event(Event::MpiIrecvRequest { request }),
            _ => notes.event(Event::NonBlockingCollectiveRequest { request }),
        }
        request
    }

    #[inline(never)]
    pub fn complete(&self, notes: &Notes, request: u64, status: Status, is_cancelled: bool) {
        match *self {
            Self::Transfer(transfer) => {
                transfer.complete(notes, Some(status).filter(|_| !is_cancelled))
            }
            _ if is_cancelled => {
                mpi::event_if(notes, request != 0, Event::MpiRequestCancelled { request })
            }
            Self::Nothing => {}
            Self::Send(_) => complete_send(notes, request),
            Self::Receive(comm) => complete_receive(notes, request, comm, status),
            Self::Collective(collective) => collective.complete(notes, request),
            Self::Access(access) => accesses::complete(notes, access),
        }
    }
}

#[inline(always)]
pub(crate) fn complete_send(notes: &Notes, request: u64) {
    mpi::event_if(notes, request != 0, Event::MpiIsendComplete { request });
}

#[inline(always)]
pub(crate) fn complete_receive(notes: &Notes, request: u64, comm: CommId, status: Status) {
    if let Some((sender, tag)) = count_received(notes, comm, status).filter(|_| request != 0) {
        notes.event(Event::MpiIrecv {
            sender,
            comm,
            tag,
            bytes: status.bytes,
            request,
        });
    }
}
