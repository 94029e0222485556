//! Keeps `partitur run` out of the way of the program's signals.

use nix::libc;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::SignalFd;
use nix::unistd::{Pid, getpgid};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Child, Command, ExitCode, ExitStatus, Stdio};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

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

/// A bystander in our process group. A signal that has reached it too was sent to the group or to
/// the whole job, and so has reached the program without our help.
struct Witness(Option<Child>);

impl Witness {
    /// It inherits the blocked signals, which then stay pending, and it ends with this process.
    fn new() -> Self {
        let mut command = Command::new("cat");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        Self(command.spawn().ok())
    }

    fn has_received(&mut self, signal: u32) -> bool {
        // The sender may still be going through the processes.
        std::thread::sleep(Duration::from_millis(20));
        let pending = self.0.as_ref().and_then(|witness| {
            let status = std::fs::read_to_string(format!("/proc/{}/status", witness.id())).ok()?;
            let mask = status
                .lines()
                .find_map(|line| line.strip_prefix("ShdPnd:"))?;
            u64::from_str_radix(mask.trim(), 16).ok()
        });
        let has_received = pending.is_some_and(|pending| pending >> (signal - 1) & 1 == 1);
        if has_received {
            *self = Self::new();
        }
        has_received
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self
            .0
            .as_mut()
            .map(|witness| witness.kill().and_then(|()| witness.wait()));
    }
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
    let (signals, mut witness) = (SignalFd::new(&awaited)?, Witness::new());
    let program = Pid::from_raw(child.id() as i32);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let received = signals.read_signal().ok().flatten();
        let Some(signal) = received.filter(|signal| signal.ssi_signo != SIGCHLD as u32) else {
            continue;
        };
        let went_to_all =
            witness.has_received(signal.ssi_signo) && getpgid(Some(program)) == getpgid(None);
        // What the terminal sends, and so no process, has reached the program already too.
        if !went_to_all && ![0, child.id(), process::id()].contains(&signal.ssi_pid) {
            // SAFETY: no memory is involved, and the id stays the child's until it is waited for.
            unsafe { libc::kill(program.as_raw(), signal.ssi_signo as i32) };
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
