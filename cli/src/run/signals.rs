//! Keeps `partitur run` out of the way of the program's signals.

use nix::libc;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::SignalFd;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Child, Command, ExitCode, ExitStatus};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static INHERITED_SIGPIPE: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

// Rust ignores SIGPIPE before `main`, and gives every child the default.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn note() {
        INHERITED_SIGPIPE.store(set_action(libc::SIGPIPE, libc::SIG_IGN), Relaxed);
    }
    note
};

/// Takes and returns `SIG_DFL` or `SIG_IGN`, the only actions that a process can inherit.
fn set_action(signal: i32, action: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: neither action runs any code.
    unsafe { libc::signal(signal, action) }
}

/// Gives the program the signal actions that this process was started with.
pub fn pass_on_actions(command: &mut Command) {
    // While SIGCHLD is ignored, the kernel discards the program's status and tells nobody.
    let sigchld = set_action(libc::SIGCHLD, libc::SIG_DFL);
    let restore = move || {
        set_action(libc::SIGCHLD, sigchld);
        set_action(libc::SIGPIPE, INHERITED_SIGPIPE.load(Relaxed));
        Ok(())
    };
    // SAFETY: `signal` is safe between `fork` and `exec`.
    unsafe { command.pre_exec(restore) };
}

/// Lets the one signal that cannot be passed on, `SIGKILL`, end the program too.
pub fn end_together(command: &mut Command) {
    let follow = || Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?);
    // SAFETY: that is one system call.
    unsafe { command.pre_exec(follow) };
}

/// Waits for the program, and passes on the signals that are meant for it.
pub fn supervise(mut child: Child) -> io::Result<ExitStatus> {
    use Signal::*;
    let mut awaited = SigSet::all();
    // A shell must see this process stop and go on with its job.
    for signal in [SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT] {
        awaited.remove(signal);
    }
    awaited.thread_block()?;
    let signals = SignalFd::new(&awaited)?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // What the terminal sends, and so no process, has reached the program already.
        let received = signals.read_signal().ok().flatten();
        if let Some(signal) = received
            .filter(|signal| ![0, child.id(), process::id()].contains(&signal.ssi_pid))
            .map(|signal| signal.ssi_signo as i32)
            .filter(|&signal| signal != libc::SIGCHLD)
        {
            // SAFETY: no memory is involved, and the id stays the child's until it is waited for.
            unsafe { libc::kill(child.id() as i32, signal) };
        }
    }
}

/// Ends this process as the program ended.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(number) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // Our core file would replace the program's.
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    set_action(number, libc::SIG_DFL);
    if let Ok(signal) = Signal::try_from(number) {
        let _ = SigSet::from(signal)
            .thread_unblock()
            .and_then(|()| nix::sys::signal::raise(signal));
    }
    ExitCode::from(128 + number as u8)
}
