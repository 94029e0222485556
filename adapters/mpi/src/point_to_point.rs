//! Sends and receives.

use crate::abi::Status;
use crate::argument::Argument;
use crate::call::Call;
use crate::handles::Handles;
use crate::mpi::{self, Mpi, event_if};
use crate::operation::Operation;
use crate::requests::{self, Kind};
use partitur_otf2::{CommId, Event};
use partitur_runtime::{Bytes, Notes};

/// The communicator of each message that a probe has matched.
static MATCHED: Handles<Option<CommId>> = Handles::new();

#[derive(Clone, Copy)]
pub(crate) struct Message {
    pub receiver: u32,
    pub comm: CommId,
    pub tag: u32,
    pub bytes: u64,
}

/// What a send is about to send: nothing to `MPI_PROC_NULL`, or if it is bound to fail.
#[inline(always)]
fn message(
    call: &Call,
    mpi: &Mpi,
    [count, datatype, receiver, tag, comm]: [Argument; 5],
) -> Option<Message> {
    let (comm, receiver) = (mpi.comm(comm), receiver.int() as u32);
    (receiver < comm.peers && tag.int() >= 0).then(|| Message {
        receiver,
        comm: comm.id,
        tag: tag.int() as u32,
        bytes: mpi.bytes(call, count, datatype),
    })
}

#[inline(always)]
fn usual_message(call: &Call, mpi: &Mpi) -> Option<Message> {
    let [_, envelope @ ..] = call.first::<6>();
    message(call, mpi, envelope)
}

/// Comes before the real call, so that no message arrives before it was sent.
#[inline(always)]
fn note_send(call: &Call, message: Option<Message>) {
    if let Some(Message {
        receiver,
        comm,
        tag,
        bytes,
    }) = message
    {
        let notes = call.notes_at_begin();
        notes.count(Bytes::Sent, bytes);
        event_if(
            &notes,
            comm != CommId::UNDEFINED,
            Event::MpiSend {
                receiver,
                comm,
                tag,
                bytes,
            },
        );
    }
}

/// Counts what a receive got, and returns the sender and tag if the trace is to have them.
#[inline(always)]
pub(crate) fn count_received(notes: &Notes, comm: CommId, status: Status) -> Option<(u32, u32)> {
    // MPI_PROC_NULL is negative in every family.
    let sender = u32::try_from(status.source).ok()?;
    notes.count(Bytes::Received, status.bytes);
    comm.defined().map(|_| (sender, status.tag as u32))
}

#[inline(always)]
fn receive_on(call: &mut Call, mpi: &Mpi, comm: CommId) {
    let Some(status) = mpi.forward_for_status(call) else {
        return mpi::note_gap();
    };
    call.end(|notes| {
        if let Some((sender, tag)) = count_received(notes, comm, status) {
            notes.event(Event::MpiRecv {
                sender,
                comm,
                tag,
                bytes: status.bytes,
            });
        }
    });
}

pub(crate) fn send(call: &mut Call, mpi: &Mpi) {
    note_send(call, usual_message(call, mpi));
    if !call.forward() {
        mpi::note_gap();
    }
}

pub(crate) fn receive(call: &mut Call, mpi: &Mpi) {
    let [comm, _] = call.last();
    receive_on(call, mpi, mpi.comm(comm).id);
}

/// `MPI_Sendrecv` and `MPI_Sendrecv_replace`.
pub(crate) fn exchange(call: &mut Call, mpi: &Mpi) {
    let ([_, count, datatype, receiver, tag], [comm, _]) = (call.first(), call.last());
    note_send(
        call,
        message(call, mpi, [count, datatype, receiver, tag, comm]),
    );
    receive(call, mpi);
}

pub(crate) fn start_send(call: &mut Call, mpi: &Mpi) {
    let [place] = call.last();
    let id = match usual_message(call, mpi) {
        Some(message) => Operation::Send(message).start(&call.notes_at_begin()),
        None => 0,
    };
    if call.forward() {
        requests::add(mpi, place, Kind::Send, id);
    } else {
        mpi::note_gap();
    }
}

pub(crate) fn prepare_send(call: &mut Call, mpi: &Mpi) {
    if call.forward() {
        requests::prepared(
            call,
            mpi,
            usual_message(call, mpi).map_or(Operation::Nothing, Operation::Send),
        );
    }
}

#[inline(always)]
fn receiving(call: &Call, mpi: &Mpi) -> Operation {
    let [sender, _, comm, _] = call.last();
    if sender.int() == mpi.abi.proc_null {
        Operation::Nothing
    } else {
        Operation::Receive(mpi.comm(comm).id)
    }
}

pub(crate) fn start_receive(call: &mut Call, mpi: &Mpi) {
    let [place] = call.last();
    if call.forward() {
        requests::started(call, mpi, place, receiving(call, mpi));
    }
}

pub(crate) fn prepare_receive(call: &mut Call, mpi: &Mpi) {
    if call.forward() {
        requests::prepared(call, mpi, receiving(call, mpi));
    }
}

/// `MPI_Mprobe` and `MPI_Improbe`, which has a flag after the communicator.
pub(crate) fn probe_and_match(call: &mut Call, mpi: &Mpi) {
    let ([sender, _, comm, flag], [message, _]) = (call.first(), call.last());
    let has_matched = call.forward() && (call.arguments.len() == 5 || flag.int_behind() != 0);
    if has_matched && sender.int() != mpi.abi.proc_null {
        MATCHED.insert(mpi.abi.handle_behind(message), mpi.comm(comm).id);
    }
}

fn take_matched(call: &Call, mpi: &Mpi) -> Option<CommId> {
    let [message, _] = call.last();
    MATCHED.remove(mpi.abi.handle_behind(message))
}

pub(crate) fn receive_matched(call: &mut Call, mpi: &Mpi) {
    receive_on(call, mpi, take_matched(call, mpi).unwrap_or_default());
}

pub(crate) fn start_receive_matched(call: &mut Call, mpi: &Mpi) {
    let ([place], comm) = (call.last(), take_matched(call, mpi));
    if call.forward() {
        requests::started(
            call,
            mpi,
            place,
            comm.map_or(Operation::Nothing, Operation::Receive),
        );
    }
}
