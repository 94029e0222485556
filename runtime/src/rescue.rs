//! Saves the spool of a process that ends where collecting is unsafe. Nothing here calls `malloc`
//! or waits for a thread that the signal may have interrupted.

use crate::message::say;
use crate::place::Standing;
use crate::session::Session;
use crate::{gate, job, lifecycle, os};
use nix::unistd::gettid;
use partitur_spool::Fate;
use partitur_spool::layout::flags;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

/// The longest that a thread waits for another's rescue.
const PATIENCE: Duration = Duration::from_secs(60);

/// Open MPI waits a second between SIGTERM and SIGKILL, but only until the first rank has died. So
/// the quick ranks stay for this long, to let the slow ones save.
const GRACE: Duration = Duration::from_millis(900);

/// The process and the thread that a fatal signal has reached, or 0.
static DYING: AtomicU64 = AtomicU64::new(0);
static ANNOUNCED: AtomicBool = AtomicBool::new(false);

/// Sets these flags of the header, and brings the image file up to date.
fn save(session: &Session, bits: u64) {
    os::shielded(|| {
        session.set_anchor();
        session.set_flags(bits);
        if let Err(error) = session.image_file.save(session, bits != 0) {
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
        os::shielded(|| std::thread::sleep(PATIENCE));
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
        let start = Instant::now();
        save(session, flags::RESCUED);
        announce(session, false);
        if signal == libc::SIGTERM
            && !session.spool.is_mapped()
            && job::standing() != job::Standing::Outside
        {
            std::thread::sleep(GRACE.saturating_sub(start.elapsed()));
        }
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
    let has_ended = exit_status.is_some() && job::standing() != job::Standing::Joined;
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
    if job::standing() == job::Standing::Left {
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
