//! Saves the spool of a process that ends where collecting is unsafe. Nothing here calls `malloc`
//! or waits for a thread that the signal may have interrupted.
//!
//! The writer may go on meanwhile: the copy has the buffers before the mark of what is written, so
//! a buffer that is recycled under it is one that readers skip.

use crate::message::say;
use crate::place::Standing;
use crate::session::Session;
use crate::{gate, lifecycle, os};
use nix::fcntl::{AT_FDCWD, OFlag, open, renameat};
use nix::sys::stat::Mode;
use nix::unistd::{AccessFlags, access, gettid, mkdir, unlink};
use partitur_spool::layout::flags;
use partitur_spool::{Fate, ProcessName};
use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

/// The longest that a thread waits for another's rescue.
const PATIENCE: Duration = Duration::from_secs(60);
const PATH: usize = libc::PATH_MAX as usize;

/// Two paths and a write buffer, which would not fit on a signal stack.
static SCRATCH: Mutex<([[u8; PATH]; 2], [u8; 64 << 10])> = Mutex::new(([[0; _]; _], [0; _]));
/// The process and the thread that a fatal signal has reached, or 0.
static DYING: AtomicU64 = AtomicU64::new(0);
static ANNOUNCED: AtomicBool = AtomicBool::new(false);

/// A `BufWriter` in borrowed memory.
struct Buffered<'a> {
    file: File,
    bytes: &'a mut [u8],
    len: usize,
}

impl Write for Buffered<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len == self.bytes.len() {
            self.flush()?;
        }
        let taken = (&mut self.bytes[self.len..]).write(bytes)?;
        self.len += taken;
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file
            .write_all(&self.bytes[..std::mem::take(&mut self.len)])
    }
}

/// The process's file with this suffix, or without one the spool folder.
fn path<'a>(
    room: &'a mut [u8; PATH],
    session: &Session,
    suffix: Option<&str>,
) -> io::Result<&'a CStr> {
    let mut rest = &mut room[..];
    rest.write_all(session.place.get().folder.as_os_str().as_bytes())?;
    suffix.map_or(Ok(()), |suffix| {
        write!(rest, "/{}{suffix}", session.process)
    })?;
    rest.write_all(&[0])?;
    Ok(CStr::from_bytes_until_nul(room).unwrap_or_default())
}

fn write_image(session: &Session, is_final: bool) -> io::Result<()> {
    let mut scratch =
        os::patiently(PATIENCE, || SCRATCH.try_lock().ok()).ok_or(io::ErrorKind::TimedOut)?;
    let ([first, second], bytes) = &mut *scratch;
    if is_final {
        let _ = unlink(path(first, session, Some(ProcessName::RESERVE))?);
    }
    let image = path(second, session, Some(ProcessName::IMAGE))?;
    if session.spool.is_mapped() && access(image, AccessFlags::F_OK).is_ok() {
        return Ok(());
    }
    session.spool.leave_file();
    // A collector may have just retired the folder, and must not find it again.
    if !lifecycle::is_collecting() {
        let _ = mkdir(
            session.place.get().directory_name(),
            Mode::from_bits_truncate(0o777),
        );
        let _ = mkdir(path(first, session, None)?, Mode::from_bits_truncate(0o777));
    }
    // A periodic copy that is under way is older than ours, and must not replace it.
    let _ = unlink(path(first, session, Some(ProcessName::DRAFT))?);
    let draft = path(first, session, Some(".rescue"))?;
    let flags = OFlag::O_WRONLY | OFlag::O_CREAT | OFlag::O_TRUNC | OFlag::O_CLOEXEC;
    let file = open(draft, flags, Mode::from_bits_truncate(0o666))?.into();
    let mut out = Buffered {
        file,
        bytes,
        len: 0,
    };
    session
        .spool
        .copy_to(&mut out)
        .and_then(|()| out.flush())
        .inspect_err(|_| _ = unlink(draft))?;
    Ok(renameat(AT_FDCWD, draft, AT_FDCWD, image)?)
}

/// Sets these flags of the header, and brings the image file up to date.
fn save(session: &Session, bits: u64) {
    os::shielded(|| {
        session.set_anchor();
        session.set_flags(bits);
        if let Err(error) = write_image(session, bits != 0) {
            // The error's own text would be allocated.
            let kind = error.kind();
            say(format_args!(
                "warning: the spool cannot be saved ({kind}), so the data since its last copy is lost"
            ));
        }
    });
}

/// The first reason stands: `MPI_Abort` ends the process by whatever means.
fn set_fate(session: &Session, fate: Fate) {
    let word = &session.spool.header().fate;
    if !matches!(Fate::of_word(word.load(Relaxed)), Fate::Aborted(_)) {
        word.store(fate.to_word(), Relaxed);
    }
}

/// Says where the experiment is, if the user cannot know, or `expects_results` there.
fn announce(session: &Session, expects_results: bool) {
    let place = session.place.get();
    let is_due = match place.standing {
        Standing::Root { is_known } => !is_known || expects_results,
        Standing::Staged => true,
        Standing::Guest => false,
    };
    if is_due && !ANNOUNCED.swap(true, Relaxed) {
        let directory = place.directory().display();
        say(format_args!(
            "the experiment in {directory} is unfinished; `partitur recover` or `partitur report` finishes it"
        ));
    }
}

fn this_thread() -> u64 {
    u64::from(std::process::id()) << 32 | gettid().as_raw() as u64
}

/// Holds the calling thread while another saves the spool of the dying process. Without us it
/// would be dead by now, so it must neither record more nor end the process in its own way.
pub(crate) fn await_death() {
    let dying = DYING.load(Relaxed);
    let is_sibling = || dying >> 32 == this_thread() >> 32 && dying != this_thread();
    if dying != 0 && is_sibling() {
        os::shielded(|| os::patiently(PATIENCE, || (DYING.load(Relaxed) != dying).then_some(())));
        DYING.store(0, Relaxed);
    }
}

/// `signal` is about to end the process.
pub(crate) fn before_death(signal: i32) {
    let Some(session) = lifecycle::uncollected() else {
        return;
    };
    os::shielded(|| {
        await_death();
        DYING.store(this_thread(), SeqCst);
        gate::call_all_threads();
        set_fate(session, Fate::Signal(signal));
        save(session, flags::RESCUED);
        announce(session, false);
    });
}

/// `signal` may be about to end the process. If it does not, the next copy says so.
pub(crate) fn in_case_of_death(signal: i32) {
    if let Some(session) = lifecycle::uncollected().filter(|session| !session.spool.is_mapped()) {
        set_fate(session, Fate::Signal(signal));
        save(session, 0);
        set_fate(session, Fate::Unknown);
    }
}

/// Stops the recording and leaves the experiment to a later exit, or else to the next command.
pub(crate) fn instead_of_collecting(exit_status: Option<i32>) {
    let Some(session) = lifecycle::uncollected() else {
        return;
    };
    session.stopped.store(true, SeqCst);
    gate::call_all_threads();
    exit_status.inspect(|&status| session.set_exit_status(status));
    // A rank that deserts its job has not ended in good order.
    let has_ended = exit_status.is_some() && crate::job::standing() != crate::job::Standing::Joined;
    save(
        session,
        if has_ended {
            flags::ENDED
        } else {
            flags::RESCUED
        },
    );
    if exit_status.is_some() {
        announce(session, true);
    }
}

/// Right before the real `MPI_Abort`.
#[cold]
pub fn abort_job(code: i32) {
    if let Some(session) = lifecycle::uncollected() {
        set_fate(session, Fate::Aborted(code));
        save(session, flags::RESCUED);
        announce(session, false);
    }
}

/// Runs `replace`, which makes way for another program or a daemon, and returns only if that fails
/// or in the daemon. The measurement then goes on, unless it is that of a rank after `MPI_Finalize`.
#[cold]
pub fn replace_process<T>(replace: impl FnOnce() -> T) -> T {
    if crate::job::standing() == crate::job::Standing::Left {
        // The other ranks wait for this one.
        lifecycle::finish(None);
    }
    let mark = |fate| {
        lifecycle::uncollected().inspect(|session| {
            set_fate(session, fate);
            save(session, 0);
        })
    };
    mark(Fate::Replaced).inspect(|session| announce(session, false));
    let result = replace();
    mark(Fate::Unknown);
    result
}

/// The process is about to end with `status`, without running its exit handlers.
#[cold]
pub fn exit_at_once(status: i32) {
    lifecycle::finish(Some(status));
}
