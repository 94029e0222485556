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
use partitur_runtime::{Bytes, Notes, io};
use partitur_spool::io::{Access, Class};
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
    name: IoFileId,
    /// Whether closing deletes it.
    deletes: bool,
    /// What a `_begin` has begun.
    split: Option<Transfer>,
}

fn known(file: Argument) -> File {
    FILES
        .update(Handle(file.0), |file| *file)
        .unwrap_or_default()
}

/// Forwards a call that moves no data. If it succeeds, it ends with the events that `events` makes.
fn manage<const N: usize>(
    call: &mut Call,
    file: File,
    events: impl FnOnce() -> [Option<Event<'static>>; N],
) -> bool {
    let start = call.notes_at_begin().time();
    let has_succeeded = io::beneath(file.id, || call.forward());
    if has_succeeded {
        end_with(call, file.name, start, &events());
    }
    has_succeeded
}

#[inline(never)]
fn end_with(call: &mut Call, name: IoFileId, start: u64, events: &[Option<Event>]) {
    call.end(|notes| {
        events.iter().flatten().for_each(|&it| notes.event(it));
        tally(notes, name, Class::new(true, Access::Other, 0), 0, start);
    });
}

fn tally(notes: &Notes, name: IoFileId, class: Class, bytes: u64, start: u64) {
    if name != IoFileId::UNDEFINED && start > 0 {
        notes.tally(name.0, class, bytes, notes.time().saturating_sub(start));
    }
}

fn define_file(name: Argument) -> IoFileId {
    let name = name.text();
    // A name such as `lustre:out` is not a path.
    let path = std::path::absolute(OsStr::from_bytes(name))
        .ok()
        .filter(|_| !name.contains(&b':'));
    let path = path
        .as_ref()
        .map_or(name, |path| path.as_os_str().as_bytes());
    io::file(path).map_or(IoFileId::UNDEFINED, |file| IoFileId(file.handle))
}

pub(crate) fn open(call: &mut Call, mpi: &Mpi) {
    let [comm, name, mode, _, made] = call.first();
    if !call.is_recorded() {
        call.forward();
        return;
    }
    Bytes::Read.define();
    Bytes::Written.define();
    let (comm, has) = (mpi.comm(comm), |bit| mode.int() & bit != 0);
    let mut file = File {
        name: define_file(name),
        deletes: has(MODE_DELETE_ON_CLOSE) && comm.is_traced() && comm.rank == 0,
        ..File::default()
    };
    // Before the call, whose descriptors have it as their parent.
    if comm.is_traced() {
        file.id = IoHandleId(define_next(|sequence| Definition::MpiFileHandle {
            file: file.name.0,
            comm: comm.id.0,
            sequence,
        }));
    }
    let flags = |pairs: &[(i32, u32)]| {
        pairs
            .iter()
            .filter(|(bit, _)| has(*bit))
            .map(|(_, flag)| flag)
            .sum()
    };
    let created = |handle| Event::IoCreateHandle {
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
    if manage(call, file, || [file.id.defined().map(created)]) {
        FILES.insert(Handle(made.element(0)), file);
    }
}

fn deleted(file: IoFileId) -> Option<Event<'static>> {
    let paradigm = partitur_otf2::IoParadigmId(MPI_IO);
    file.defined()
        .map(|file| Event::IoDeleteFile { paradigm, file })
}

pub(crate) fn close(call: &mut Call, _: &Mpi) {
    let [pointer] = call.first();
    let file = FILES.remove(Handle(pointer.element(0))).unwrap_or_default();
    let destroyed = file
        .id
        .defined()
        .map(|handle| Event::IoDestroyHandle { handle });
    manage(call, file, || {
        [destroyed, deleted(file.name).filter(|_| file.deletes)]
    });
}

pub(crate) fn delete(call: &mut Call, _: &Mpi) {
    let [name] = call.first();
    let mut file = File::default();
    if call.is_recorded() {
        file.name = define_file(name);
    }
    manage(call, file, || [deleted(file.name)]);
}

/// `position` gives the pointer that the call moves.
pub(crate) fn seek(call: &mut Call, _: &Mpi, position: fn(Handle) -> i64) {
    let [file, offset, whence] = call.first();
    let sought = |handle| Event::IoSeek {
        handle,
        offset: offset.0 as i64,
        whence: match whence.int() {
            SEEK_SET => IoSeekOption::FROM_START,
            SEEK_CUR => IoSeekOption::FROM_CURRENT,
            _ => IoSeekOption::FROM_END,
        },
        result: library::byte_offset(Handle(file.0), position(Handle(file.0))) as u64,
    };
    let known = known(file);
    manage(call, known, || [known.id.defined().map(sought)]);
}

/// A read, a write or a flush that has begun.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    handle: IoHandleId,
    /// 0 if the trace lacks its beginning.
    matching: u64,
    name: IoFileId,
    class: Class,
    start: u64,
}

impl Transfer {
    fn begin(call: &Call, mode: IoOperationMode, flags: IoOperationFlag, bytes: u64) -> Self {
        let [file] = call.first();
        let (file, notes) = (known(file), call.notes_at_begin());
        let handle = file.id;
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
        let access = match mode {
            READ => Access::Read,
            WRITE => Access::Write,
            _ => Access::Flush,
        };
        Self {
            handle,
            matching,
            name: file.name,
            class: Class::new(true, access, bytes),
            start: notes.time(),
        }
    }

    /// Forwards the call that starts it, and says whether it is under way.
    fn issue(self, call: &mut Call) -> bool {
        let (
            Self {
                handle, matching, ..
            },
            is_issued,
        ) = (self, io::beneath(self.handle, || call.forward()));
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
            matching,
            name,
            class,
            start,
        } = self;
        tally(notes, name, class, bytes.unwrap_or(0), start);
        notes.count(
            if class.access == Access::Read {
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
    let status = io::beneath(transfer.handle, || mpi.forward_for_status(call));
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
    let has_succeeded = io::beneath(transfer.handle, || call.forward());
    call.end(|notes| transfer.end(notes, has_succeeded.then_some(0)));
}
