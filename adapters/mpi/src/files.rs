//! MPI-IO. File handles are pointers in every family.

use crate::abi::{Handle, Status};
use crate::argument::Argument;
use crate::call::Call;
use crate::communicators::define_next;
use crate::handles::Handles;
use crate::library;
use crate::mpi::{Mpi, event_if};
use crate::operation::Operation;
use crate::requests::{self, IDS};
use partitur_otf2::{
    Event, IoAccessMode, IoCreationFlag, IoFileId, IoHandleId, IoOperationFlag, IoOperationMode,
    IoSeekOption, IoStatusFlag,
};
use partitur_runtime::{Bytes, Notes, define_any};
use partitur_spool::{Definition, MPI_IO};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

// Both families have these values from ROMIO.
const MODE_CREATE: i32 = 1;
const MODE_RDONLY: i32 = 2;
const MODE_WRONLY: i32 = 4;
const MODE_DELETE_ON_CLOSE: i32 = 16;
const MODE_UNIQUE_OPEN: i32 = 32;
const MODE_EXCL: i32 = 64;
const MODE_APPEND: i32 = 128;
const MODE_SEQUENTIAL: i32 = 256;
const SEEK_SET: i32 = 600;
const SEEK_CUR: i32 = 602;

/// OTF2's byte count for an operation that has failed.
const FAILED: u64 = u64::MAX;

static FILES: Handles<Option<File>> = Handles::new();

#[derive(Clone, Copy, Default)]
struct File {
    /// Undefined if it is not in the trace.
    id: IoHandleId,
    /// The file, if closing deletes it.
    deletes: Option<IoFileId>,
    /// What a `_begin` has begun.
    split: Option<Transfer>,
}

fn id_of(file: Argument) -> IoHandleId {
    FILES
        .update(Handle(file.0), |file| file.id)
        .unwrap_or_default()
}

fn define_file(name: Argument) -> IoFileId {
    let name = name.text();
    // A name such as `lustre:out` is not a path.
    let path = std::path::absolute(OsStr::from_bytes(name))
        .ok()
        .filter(|_| !name.contains(&b':'));
    IoFileId(define_any(Definition::File {
        path: path
            .as_ref()
            .map_or(name, |path| path.as_os_str().as_bytes()),
    }))
}

pub(crate) fn open(call: &mut Call, mpi: &Mpi) {
    let [comm, name, mode, _, made] = call.first();
    if !call.forward() || !call.is_recorded() {
        return;
    }
    Bytes::Read.define();
    Bytes::Written.define();
    let (comm, mut file) = (mpi.comm(comm), File::default());
    if comm.is_traced() {
        let (id, has) = (define_file(name), |bit| mode.int() & bit != 0);
        let flags = |pairs: &[(i32, u32)]| {
            pairs
                .iter()
                .filter(|(bit, _)| has(*bit))
                .map(|(_, flag)| flag)
                .sum()
        };
        let handle = IoHandleId(define_next(|sequence| Definition::MpiFileHandle {
            file: id.0,
            comm: comm.id.0,
            sequence,
        }));
        let event = Event::IoCreateHandle {
            handle,
            mode: match (has(MODE_RDONLY), has(MODE_WRONLY)) {
                (true, _) => IoAccessMode::READ_ONLY,
                (_, true) => IoAccessMode::WRITE_ONLY,
                _ => IoAccessMode::READ_WRITE,
            },
            creation_flags: IoCreationFlag(flags(&[
                (MODE_CREATE, IoCreationFlag::CREATE.0),
                (MODE_EXCL, IoCreationFlag::EXCLUSIVE.0),
                (MODE_UNIQUE_OPEN, IoCreationFlag::UNIQUE.0),
                (MODE_SEQUENTIAL, IoCreationFlag::NO_SEEK.0),
            ])),
            status_flags: IoStatusFlag(flags(&[
                (MODE_APPEND, IoStatusFlag::APPEND.0),
                (MODE_DELETE_ON_CLOSE, IoStatusFlag::DELETE_ON_CLOSE.0),
            ])),
        };
        call.end(|notes| notes.event(event));
        (file.id, file.deletes) = (
            handle,
            (has(MODE_DELETE_ON_CLOSE) && comm.rank == 0).then_some(id),
        );
    }
    FILES.insert(Handle(made.element(0)), file);
}

pub(crate) fn close(call: &mut Call, _: &Mpi) {
    let [pointer] = call.first();
    let known = FILES.remove(Handle(pointer.element(0)));
    if call.forward()
        && let Some(File { id, deletes, .. }) = known
    {
        call.end(|notes| {
            event_if(
                notes,
                id != IoHandleId::UNDEFINED,
                Event::IoDestroyHandle { handle: id },
            );
            deletes.inspect(|&file| {
                notes.event(Event::IoDeleteFile {
                    paradigm: MPI_IO_PARADIGM,
                    file,
                })
            });
        });
    }
}

const MPI_IO_PARADIGM: partitur_otf2::IoParadigmId = partitur_otf2::IoParadigmId(MPI_IO);

pub(crate) fn delete(call: &mut Call, mpi: &Mpi) {
    let [name] = call.first();
    if call.forward() && mpi.is_tracing {
        let file = define_file(name);
        call.end(|notes| {
            notes.event(Event::IoDeleteFile {
                paradigm: MPI_IO_PARADIGM,
                file,
            })
        });
    }
}

/// `position` gives the pointer that the call moves.
pub(crate) fn seek(call: &mut Call, _: &Mpi, position: fn(Handle) -> i64) {
    let [file, offset, whence] = call.first();
    if call.forward()
        && let Some(handle) = id_of(file).defined()
    {
        let whence = match whence.int() {
            SEEK_SET => IoSeekOption::FROM_START,
            SEEK_CUR => IoSeekOption::FROM_CURRENT,
            _ => IoSeekOption::FROM_END,
        };
        let result = library::byte_offset(Handle(file.0), position(Handle(file.0))) as u64;
        call.end(|notes| {
            notes.event(Event::IoSeek {
                handle,
                offset: offset.0 as i64,
                whence,
                result,
            })
        });
    }
}

/// A read, a write or a flush that has begun.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    handle: IoHandleId,
    mode: IoOperationMode,
    /// 0 if the trace lacks its beginning.
    matching: u64,
}

impl Transfer {
    fn begin(call: &Call, mode: IoOperationMode, flags: IoOperationFlag, bytes: u64) -> Self {
        let [file] = call.first();
        let (handle, notes) = (id_of(file), call.notes_at_begin());
        let matching = if handle != IoHandleId::UNDEFINED && notes.is_tracing() {
            IDS.next()
        } else {
            0
        };
        event_if(
            &notes,
            matching != 0,
            Event::IoOperationBegin {
                handle,
                mode,
                flags,
                bytes,
                matching,
            },
        );
        Self {
            handle,
            mode,
            matching,
        }
    }

    /// Forwards the call that starts it, and says whether it is under way.
    fn issue(self, call: &mut Call) -> bool {
        let (
            Self {
                handle, matching, ..
            },
            is_issued,
        ) = (self, call.forward());
        if is_issued {
            event_if(
                &call.notes_at_begin(),
                matching != 0,
                Event::IoOperationIssued { handle, matching },
            );
        } else {
            call.end(|notes| self.end(notes, None));
        }
        is_issued
    }

    fn end(self, notes: &Notes, bytes: Option<u64>) {
        let Self {
            handle,
            mode,
            matching,
        } = self;
        notes.count(
            if mode == IoOperationMode::READ {
                Bytes::Read
            } else {
                Bytes::Written
            },
            bytes.unwrap_or(0),
        );
        event_if(
            notes,
            matching != 0,
            Event::IoOperationComplete {
                handle,
                bytes: bytes.unwrap_or(FAILED),
                matching,
            },
        );
    }

    /// Its request is complete, or without a status cancelled.
    #[inline(never)]
    pub fn complete(self, notes: &Notes, status: Option<Status>) {
        let Self {
            handle, matching, ..
        } = self;
        match status {
            Some(status) => self.end(notes, Some(status.bytes)),
            None => event_if(
                notes,
                matching != 0,
                Event::IoOperationCancelled { handle, matching },
            ),
        }
    }

    pub fn note_test(self, notes: &Notes) {
        let Self {
            handle, matching, ..
        } = self;
        event_if(
            notes,
            matching != 0,
            Event::IoOperationTest { handle, matching },
        );
    }
}

pub(crate) const READ: IoOperationMode = IoOperationMode::READ;
pub(crate) const WRITE: IoOperationMode = IoOperationMode::WRITE;
pub(crate) const ALONE: IoOperationFlag = IoOperationFlag::NONE;
pub(crate) const TOGETHER: IoOperationFlag = IoOperationFlag::COLLECTIVE;

pub(crate) fn transfer(call: &mut Call, mpi: &Mpi, mode: IoOperationMode, flags: IoOperationFlag) {
    let [count, datatype, _] = call.last();
    let transfer = Transfer::begin(call, mode, flags, mpi.bytes(call, count, datatype));
    let status = mpi.forward_for_status(call);
    call.end(|notes| transfer.end(notes, status.map(|status| status.bytes)));
}

pub(crate) fn start_transfer(
    call: &mut Call,
    mpi: &Mpi,
    mode: IoOperationMode,
    flags: IoOperationFlag,
) {
    let [count, datatype, place] = call.last();
    let transfer = Transfer::begin(
        call,
        mode,
        flags | IoOperationFlag::NON_BLOCKING,
        mpi.bytes(call, count, datatype),
    );
    if transfer.issue(call) {
        requests::started(call, mpi, place, Operation::Transfer(transfer));
    }
}

pub(crate) fn begin_split(call: &mut Call, mpi: &Mpi, mode: IoOperationMode) {
    let ([file], [count, datatype]) = (call.first(), call.last());
    let transfer = Transfer::begin(
        call,
        mode,
        TOGETHER | IoOperationFlag::NON_BLOCKING,
        mpi.bytes(call, count, datatype),
    );
    if transfer.issue(call) {
        FILES.update(Handle(file.0), |file| file.split = Some(transfer));
    }
}

pub(crate) fn end_split(call: &mut Call, mpi: &Mpi) {
    let ([file], status) = (call.first(), mpi.forward_for_status(call));
    if let Some(transfer) = FILES
        .update(Handle(file.0), |file| file.split.take())
        .flatten()
    {
        call.end(|notes| transfer.end(notes, status.map(|status| status.bytes)));
    }
}

pub(crate) fn sync(call: &mut Call, _: &Mpi) {
    let transfer = Transfer::begin(call, IoOperationMode::FLUSH, TOGETHER, 0);
    let has_succeeded = call.forward();
    call.end(|notes| transfer.end(notes, has_succeeded.then_some(0)));
}
