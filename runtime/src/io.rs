//! What the adapters of file I/O need: names of files, sums for each, and visits that can block.

use crate::event::Event;
use crate::recorder::{IoCall, Recorder};
use crate::session::Session;
use crate::tls::{self, Flag};
use crate::{Notes, RegionId, define_any, dispatch, gate, lifecycle, uncounted};
use partitur_otf2::IoHandleId;
use partitur_spool::io::{FIRST_HANDLE, OTHER_FILES};
use partitur_spool::{Definition, Kind, StoredEntry};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// The files of a process that are known by their names.
const MAX_FILES: u32 = 10_000;
/// Further files count as `DIRECTORY/*`, for this many directories.
const MAX_FOLDED: u32 = 1_000;
/// Past this, a new handle belongs to the other files.
const MAX_HANDLES: u32 = 100_000;
/// The longest name of a file. It is put together on the stack, which may be a signal handler's.
pub const MAX_PATH: usize = 1024;

static IS_FOLLOWED: AtomicBool = AtomicBool::new(false);
/// The process whose threads have [`Flag::MayBeChild`].
static FORKER: AtomicU32 = AtomicU32::new(0);

/// Starts the measurement, with the promise that I/O calls reach it.
pub fn start() {
    IS_FOLLOWED.store(true, Relaxed);
    measure_thread();
}

/// At the end, since the measurement can start before the library's constructor.
pub(crate) fn warn_unless_followed(session: &Session) {
    if session.config.settings.io_posix && !IS_FOLLOWED.load(Relaxed) {
        let text = format_args!(
            "POSIX I/O was not recorded, because libpartitur.so.1 was not loaded with the program. Start it with `partitur run --io`"
        );
        session.warn("unrecorded_io", text);
    }
}

/// What the calling thread's I/O means to the measurement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thread {
    /// It is our own, or that of a child that has no measurement: not even its descriptors count.
    Unseen,
    /// It has no location yet; see [`measure_thread`].
    Unmeasured,
    /// It is recorded.
    Measured,
}

/// Looks at the calling thread.
#[inline(always)]
pub fn thread() -> Thread {
    if Flag::Shielded.is_set() || (Flag::MayBeChild.is_set() && is_child()) {
        return Thread::Unseen;
    }
    match tls::recorder() {
        Some(recorder) if recorder.is_in_plugin() || gate::is_in_stray_child() => Thread::Unseen,
        Some(_) => Thread::Measured,
        None if tls::is_internal() || lifecycle::is_off() => Thread::Unseen,
        None => Thread::Unmeasured,
    }
}

#[cold]
fn is_child() -> bool {
    let is_child = FORKER.load(Relaxed) != std::process::id();
    Flag::MayBeChild.replace(is_child);
    is_child
}

/// The calling thread is about to make a process that may borrow its memory.
pub fn expect_child() {
    if thread() != Thread::Unseen {
        FORKER.store(std::process::id(), Relaxed);
        Flag::MayBeChild.replace(true);
    }
}

/// The calling thread is that of a new process, made by `fork`.
pub fn note_fork() {
    Flag::MayBeChild.replace(false);
}

/// Gives the calling thread a location, and a forked child its measurement. Says whether it could.
#[cold]
pub fn measure_thread() -> bool {
    dispatch::record(Event::default());
    tls::recorder().is_some()
}

fn stored(session: &Session, name: Definition, limit: u32) -> Option<&'static StoredEntry> {
    session.registry.find_stored(name).or_else(|| {
        (!session.registry.knows(name.kind(), limit - 1)).then(|| {
            uncounted(|| session.add_as(&name, |id| id));
            session.registry.find_stored(name)
        })?
    })
}

/// The definition of a file, or past the limit that of the files which it counts among. Its handle
/// is the id, and its first text the name.
#[inline]
pub fn file(path: &[u8]) -> Option<&'static StoredEntry> {
    let session = lifecycle::running()?.session;
    stored(session, Definition::File { path }, MAX_FILES).or_else(|| folded(session, path))
}

#[inline(never)]
fn folded(session: &Session, path: &[u8]) -> Option<&'static StoredEntry> {
    let mut buffer = [b'*'; MAX_PATH + 1];
    let by_directory = path.iter().rposition(|&byte| byte == b'/').and_then(|end| {
        buffer.get_mut(..=end)?.copy_from_slice(path.get(..=end)?);
        let path = buffer.get(..end + 2)?;
        stored(session, Definition::File { path }, MAX_FILES + MAX_FOLDED)
    });
    let path = OTHER_FILES.as_bytes();
    by_directory.or_else(|| stored(session, Definition::File { path }, 2 * MAX_FILES + 1))
}

/// A lasting copy of the name of a working directory, unless there were too many.
pub fn directory(path: &[u8]) -> Option<&'static StoredEntry> {
    let session = lifecycle::running()?.session;
    stored(session, Definition::Directory(path), MAX_FILES)
}

/// The id in events of the [`Definition::IoHandle`] that `handle` makes for a file.
pub fn handle(file: u32, handle: impl Fn(u32) -> Definition<'static>) -> Option<IoHandleId> {
    let registry = &lifecycle::running()?.session.registry;
    let id = registry.find(&handle(file).to_entry()).or_else(|| {
        let file = match registry.knows(Kind::IoHandle, MAX_HANDLES) {
            true => self::file(OTHER_FILES.as_bytes())?.handle,
            false => file,
        };
        Some(define_any(handle(file))).filter(|&id| id < FIRST_HANDLE)
    })?;
    Some(IoHandleId(FIRST_HANDLE + id))
}

/// Runs a call of MPI-IO, whose handle is undefined without a trace. It is the parent of the
/// descriptors that are opened meanwhile.
pub fn beneath<T>(handle: IoHandleId, call: impl FnOnce() -> T) -> T {
    struct Restore(&'static Recorder, Option<IoHandleId>);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.io.parent.set(self.1);
        }
    }
    let _restore = tls::recorder().map(|it| Restore(it, it.io.parent.replace(Some(handle))));
    call()
}

/// See [`beneath`].
pub fn parent() -> Option<IoHandleId> {
    tls::recorder()?.io.parent.get()
}

/// The visit of an I/O function. It also ends if the thread is cancelled, or jumps out of it.
pub struct Visit {
    recorder: Option<&'static Recorder>,
    /// The call that a signal handler has interrupted for this one.
    outer: IoCall,
    frame: usize,
    start: u64,
}

impl Visit {
    /// Enters `region`, and lets `add` add what happens at that moment. `frame` is an address in
    /// the caller's stack frame.
    #[inline(always)]
    pub fn begin(region: RegionId, frame: usize, add: impl FnOnce(&Self, &Notes)) -> Self {
        let recorder = tls::recorder();
        crate::enter(region);
        let notes = if region == RegionId::IGNORED {
            Notes::now()
        } else {
            Notes::since_last_event()
        };
        let outer = recorder.map_or_else(IoCall::default, |it| it.begin_io_call(region, frame));
        let visit = Self {
            recorder,
            outer,
            frame,
            start: notes.time(),
        };
        add(&visit, &notes);
        visit
    }

    /// An id for its blocking operation that no other of this thread has. The next one is free too.
    #[inline(always)]
    pub fn matching(&self) -> u64 {
        self.outer.inner_matching().into()
    }

    /// Says that the trace has the beginning of that operation, which a jump must complete.
    #[inline(always)]
    pub fn await_completion(&self, handle: IoHandleId) {
        if let Some(call) = self.recorder.map(|recorder| &recorder.io.call) {
            call.set(IoCall {
                handle,
                ..call.get()
            });
        }
    }

    /// Leaves the region, after `add` has added what happens at its end. It gets the visit's ticks.
    #[inline(always)]
    pub fn end(mut self, add: impl FnOnce(&Notes, u64)) {
        let Some(recorder) = self.take() else { return };
        let region = recorder.io.call.replace(self.outer).region;
        // A visit that began while recording was off is not in the trace.
        let notes = if self.start == 0 {
            Notes::none()
        } else {
            Notes::now()
        };
        add(&notes, notes.time().saturating_sub(self.start));
        notes.leave(region);
    }

    #[inline(always)]
    fn take(&mut self) -> Option<&'static Recorder> {
        // After a fork in a signal handler, the recorder is the parent's.
        self.recorder.take()?;
        tls::recorder().filter(|recorder| recorder.io.call.get().frame == self.frame)
    }
}

impl Drop for Visit {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(recorder) = self.take() {
            recorder.abandon_io_call(self.outer);
        }
    }
}

/// Ends the visit that a `longjmp` is about to leave, on its way to this stack pointer.
pub(crate) fn unwind(stack_pointer: usize) {
    let is_left = |it: &&Recorder| (1..stack_pointer).contains(&it.io.call.get().frame);
    if let Some(recorder) = tls::recorder().filter(is_left) {
        recorder.abandon_io_call(IoCall::default());
    }
}
