//! POSIX asynchronous I/O. An operation lasts from its call until the program asks for its result.

use crate::call::{Call, emit, leave};
use crate::descriptors::{self, Way};
use crate::transfers::{Operation, Outcome};
use libc::aiocb;
use partitur_otf2::{Event, IoOperationFlag};
use partitur_runtime::{AddressMap, Notes};
use partitur_spool::io::Access;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const ACCESSES: [Access; 3] = [Access::Read, Access::Write, Access::Flush];

/// By the address of a control block: when its operation began, times 4, plus its access; or 0.
static PENDING: AddressMap = AddressMap::new();

struct Request {
    operation: Operation,
    bytes: u64,
    matching: u64,
    pending: &'static AtomicU64,
}

impl Request {
    /// Without an `access`, it is that of the operation that is pending.
    fn of(call: &mut Call, address: usize, access: Option<Access>) -> Option<Self> {
        // The real function follows the pointer too.
        let &aiocb {
            aio_fildes,
            aio_offset,
            aio_nbytes,
            ..
        } = call.values(address, 1).first()?;
        let used = descriptors::used(call, aio_fildes, Way::Directly)?;
        let (pending, _) = PENDING.entry(address)?;
        let access = access.or(ACCESSES.get(pending.load(Relaxed) as usize % 4).copied())?;
        let moves = access != Access::Flush;
        let offset = moves.then_some(aio_offset as u64);
        Some(Self {
            operation: Operation {
                used,
                access,
                offset,
            },
            bytes: if moves { aio_nbytes as u64 } else { 0 },
            matching: address as u64,
            pending,
        })
    }

    fn issue(&self, notes: &Notes) {
        // The program never asked what became of the block's previous operation.
        self.complete(notes, None);
        let (operation, matching) = (&self.operation, self.matching);
        operation.begin_apart(notes, IoOperationFlag::NON_BLOCKING, self.bytes, matching);
        if let Some(handle) = operation.used.handle {
            emit(notes, Event::IoOperationIssued { handle, matching });
        }
        self.pending
            .store(notes.time() << 2 | operation.access as u64, Relaxed);
    }

    fn complete(&self, notes: &Notes, moved: Option<u64>) {
        if let start @ 1.. = self.pending.swap(0, Relaxed) >> 2 {
            let (request, ticks) = (self.bytes, notes.time().saturating_sub(start));
            self.operation
                .complete_apart(notes, Outcome { request, moved }, ticks, self.matching);
        }
    }
}

fn start_at(call: &mut Call, place: usize, access: Access) {
    let Some(request) = Request::of(call, call.word(place), Some(access)) else {
        return call.forward();
    };
    // Before the call, since a thread of the C library may complete it at once.
    let visit = call.enter();
    request.issue(&Notes::since_last_event());
    call.forward();
    leave(visit, &|notes, _| {
        if call.int_result().is_none() {
            request.complete(notes, None);
        }
    });
}

pub(crate) fn start(call: &mut Call, access: Access) {
    start_at(call, 0, access);
}

pub(crate) fn start_flush(call: &mut Call) {
    start_at(call, 1, Access::Flush);
}

pub(crate) fn start_list(call: &mut Call) {
    let mut visit = None;
    for index in 0..call.int(2).max(0) as usize {
        let address = call
            .values(call.word(1), index + 1)
            .last()
            .copied()
            .unwrap_or(0);
        let access = match call
            .values::<aiocb>(address, 1)
            .first()
            .map(|it| it.aio_lio_opcode)
        {
            Some(libc::LIO_READ) => Access::Read,
            Some(libc::LIO_WRITE) => Access::Write,
            _ => continue,
        };
        if let Some(request) = Request::of(call, address, Some(access)) {
            visit.get_or_insert_with(|| call.enter());
            request.issue(&Notes::since_last_event());
        }
    }
    call.forward();
    if let Some(visit) = visit {
        leave(visit, &|_, _| {});
    }
}

pub(crate) fn finish(call: &mut Call) {
    let Some(request) = Request::of(call, call.word(0), None) else {
        return call.forward();
    };
    let visit = call.visit();
    leave(visit, &|notes, _| {
        request.complete(notes, call.long_result())
    });
}
