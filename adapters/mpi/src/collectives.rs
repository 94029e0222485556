//! Collective operations in their three forms. What each moves is in `volumes`.

use crate::call::Call;
use crate::mpi::{self, Mpi, event_if};
use crate::operation::Operation;
use crate::requests;
use crate::volumes::{Context, Volume};
use partitur_otf2::{CollectiveOp, CollectiveRoot, CommId, Event};
use partitur_runtime::{Bytes, Notes};

/// One rank's part in a collective operation.
#[derive(Clone, Copy)]
pub(crate) struct Collective {
    pub op: CollectiveOp,
    pub comm: CommId,
    pub root: CollectiveRoot,
    pub sent: u64,
    pub received: u64,
    /// The communicator that it makes.
    pub made: CommId,
}

impl Collective {
    pub fn without_data(op: CollectiveOp, comm: CommId) -> Self {
        Self {
            op,
            comm,
            root: CollectiveRoot::NONE,
            sent: 0,
            received: 0,
            made: CommId::UNDEFINED,
        }
    }

    fn count(&self, notes: &Notes) {
        notes.count(Bytes::Sent, self.sent);
        notes.count(Bytes::Received, self.received);
    }

    pub fn end(&self, notes: &Notes) {
        let Self {
            op,
            comm,
            root,
            sent,
            received,
            ..
        } = *self;
        self.count(notes);
        event_if(
            notes,
            comm != CommId::UNDEFINED,
            Event::MpiCollectiveEnd {
                op,
                comm,
                root,
                sent,
                received,
            },
        );
    }

    /// Ends the non-blocking form, whose `request` is 0 if the trace lacks its start.
    #[inline(never)]
    pub fn complete(&self, notes: &Notes, request: u64) {
        let Self {
            op,
            comm,
            root,
            sent,
            received,
            made,
        } = *self;
        self.count(notes);
        if request != 0 {
            event_if(
                notes,
                made != CommId::UNDEFINED,
                Event::CommCreate { comm: made },
            );
            notes.event(Event::NonBlockingCollectiveComplete {
                op,
                comm,
                root,
                sent,
                received,
                request,
            });
        }
    }
}

/// The operation's own arguments end with the communicator, and `further` follow.
fn context<'a>(call: &'a Call, mpi: &'a Mpi, further: usize) -> Context<'a> {
    let own = call.arguments.len().saturating_sub(further);
    Context::new(call, mpi, &call.arguments[..own])
}

pub(crate) fn blocking(call: &mut Call, mpi: &Mpi, op: CollectiveOp, volume: Volume) {
    let [comm] = call.last();
    let comm = mpi.comm(comm);
    if comm.is_traced() {
        call.notes_at_begin().event(Event::MpiCollectiveBegin);
    }
    // Only success vouches for the arguments.
    let collective = if call.forward() {
        context(call, mpi, 0).measure(op, volume)
    } else {
        mpi::note_gap();
        Collective::without_data(op, comm.id)
    };
    call.end(|notes| collective.end(notes));
}

pub(crate) fn immediate(call: &mut Call, mpi: &Mpi, op: CollectiveOp, volume: Volume) {
    let [place] = call.last();
    if call.forward() {
        requests::started(
            call,
            mpi,
            place,
            Operation::Collective(context(call, mpi, 1).measure(op, volume)),
        );
    }
}

pub(crate) fn persistent(call: &mut Call, mpi: &Mpi, op: CollectiveOp, volume: Volume) {
    if call.forward() {
        requests::prepared(
            call,
            mpi,
            Operation::Collective(context(call, mpi, 2).measure(op, volume)),
        );
    }
}
