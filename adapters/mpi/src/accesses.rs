//! Puts, gets and atomic operations on a window.

use crate::abi::Handle;
use crate::argument::Argument;
use crate::call::Call;
use crate::mpi::Mpi;
use crate::operation::Operation;
use crate::requests::{self, IDS};
use crate::windows::{Progress, Reach, WINDOWS};
use partitur_otf2::{Event, RmaAtomicType, RmaWinId};
use partitur_runtime::{Bytes, Notes};

/// What an access moves.
pub(crate) struct Movement {
    target: Argument,
    put: u64,
    got: u64,
    kind: MovementKind,
}

enum MovementKind {
    Put,
    Get,
    Atomic(RmaAtomicType),
}

pub(crate) fn put(call: &Call, mpi: &Mpi) -> Movement {
    let [_, count, datatype, target] = call.first();
    Movement {
        target,
        put: mpi.bytes(call, count, datatype),
        got: 0,
        kind: MovementKind::Put,
    }
}

pub(crate) fn get(call: &Call, mpi: &Mpi) -> Movement {
    let [_, count, datatype, target] = call.first();
    Movement {
        target,
        put: 0,
        got: mpi.bytes(call, count, datatype),
        kind: MovementKind::Get,
    }
}

pub(crate) fn accumulate(call: &Call, mpi: &Mpi) -> Movement {
    Movement {
        kind: MovementKind::Atomic(RmaAtomicType::ACCUMULATE),
        ..put(call, mpi)
    }
}

pub(crate) fn get_accumulate(call: &Call, mpi: &Mpi) -> Movement {
    let [
        _,
        count,
        datatype,
        _,
        result_count,
        result_type,
        target,
        _,
        _,
        _,
        op,
    ] = call.first();
    let put = if mpi.abi.handle(op) == mpi.abi.no_op {
        0
    } else {
        mpi.bytes(call, count, datatype)
    };
    let got = mpi.bytes(call, result_count, result_type);
    Movement {
        target,
        put,
        got,
        kind: MovementKind::Atomic(RmaAtomicType::FETCH_AND_ACCUMULATE),
    }
}

pub(crate) fn fetch_and_op(call: &Call, mpi: &Mpi) -> Movement {
    let [_, _, datatype, target, _, op] = call.first();
    let got = mpi.size_of(mpi.abi.handle(datatype));
    let put = if mpi.abi.handle(op) == mpi.abi.no_op {
        0
    } else {
        got
    };
    Movement {
        target,
        put,
        got,
        kind: MovementKind::Atomic(RmaAtomicType::FETCH_AND_ACCUMULATE),
    }
}

pub(crate) fn compare_and_swap(call: &Call, mpi: &Mpi) -> Movement {
    let [_, _, _, datatype, target] = call.first();
    let got = mpi.size_of(mpi.abi.handle(datatype));
    Movement {
        target,
        put: 2 * got,
        got,
        kind: MovementKind::Atomic(RmaAtomicType::COMPARE_AND_SWAP),
    }
}

/// An access that is in the trace.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    window: Handle,
    id: RmaWinId,
    target: u32,
    matching: u64,
}

impl Access {
    pub fn note_test(&self, notes: &Notes) {
        notes.event(Event::RmaOpTest {
            win: self.id,
            matching: self.matching,
        });
    }
}

fn note_access(call: &Call, mpi: &Mpi, window: Argument, movement: Movement) -> Option<Access> {
    let (Movement { put, got, kind, .. }, handle) = (&movement, mpi.abi.handle(window));
    let (remote, notes) = (
        u32::try_from(movement.target.int()).ok()?,
        call.notes_at_begin(),
    );
    notes.count(Bytes::Put, *put);
    notes.count(Bytes::Got, *got);
    let matching = notes.is_tracing().then(|| IDS.next())?;
    let win = WINDOWS.update(handle, |window| {
        let progress = if let MovementKind::Get = kind {
            Progress::Reading
        } else {
            Progress::Writing
        };
        window.pending.insert((remote, matching), progress);
        window.id
    })?;
    notes.event(match *kind {
        MovementKind::Put => Event::RmaPut {
            win,
            remote,
            bytes: *put,
            matching,
        },
        MovementKind::Get => Event::RmaGet {
            win,
            remote,
            bytes: *got,
            matching,
        },
        MovementKind::Atomic(op) => Event::RmaAtomic {
            win,
            remote,
            op,
            sent: *put,
            received: *got,
            matching,
        },
    });
    Some(Access {
        window: handle,
        id: win,
        target: remote,
        matching,
    })
}

pub(crate) fn access(call: &mut Call, mpi: &Mpi, movement: fn(&Call, &Mpi) -> Movement) {
    let [window] = call.last();
    if call.forward() {
        note_access(call, mpi, window, movement(call, mpi));
    }
}

pub(crate) fn start_access(call: &mut Call, mpi: &Mpi, movement: fn(&Call, &Mpi) -> Movement) {
    let [window, place] = call.last();
    if call.forward() {
        let access = note_access(call, mpi, window, movement(call, mpi));
        requests::started(
            call,
            mpi,
            place,
            access.map_or(Operation::Nothing, Operation::Access),
        );
    }
}

/// The request of an access is complete; a flush may have said so before.
#[inline(never)]
pub(crate) fn complete(
    notes: &Notes,
    Access {
        window,
        id,
        target,
        matching,
    }: Access,
) {
    let is_over =
        |_: &_, progress: &mut Progress| progress.advance(notes, id, matching, Reach::Origin);
    let key = (target, matching);
    WINDOWS.update(window, |window| {
        window.pending.extract_if(key..=key, is_over).for_each(drop)
    });
}
