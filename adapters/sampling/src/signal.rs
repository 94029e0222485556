//! The signal handler that takes a sample.

use crate::machine::Registers;
use crate::plan::Plan;
use crate::process::process;
use crate::sources::{self, Hits, Origin};
use crate::thread::Thread;
use crate::{action, gaps};
use libc::{SA_ONSTACK, SA_RESTART, SA_SIGINFO, c_int, siginfo_t, ucontext_t};
use partitur_runtime::stacks::{self, Found};
use std::mem;
use std::time::{Duration, Instant};

/// It is ignored by default, so one that is left over after `exec` does no harm. Debuggers pass it
/// on, it cannot pile up, and `SIGPROF` stays the program's.
pub(crate) const SIGNAL: c_int = libc::SIGURG;
/// A forked child that uses less processor time, in nanoseconds, leaves nothing: most only `exec`.
const LEAST_CHILD: u64 = 5_000_000;
/// A signal that follows the previous sample this closely has measured that, and not the program.
const LEAST_REST: Duration = Duration::from_micros(15);

unsafe extern "C" {
    /// The C library's own, which the shared library does not stand in for.
    fn __sigaction(signal: c_int, new: *const libc::sigaction, old: *mut libc::sigaction) -> c_int;
}

/// Returns the handler's address.
pub(crate) fn install() -> usize {
    // SAFETY: the actions are plain data, and the handler takes what `SA_SIGINFO` gives.
    unsafe {
        let (mut action, mut old): (libc::sigaction, _) = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        // Unlike `sigfillset`, this also holds back the cancellation of the thread.
        (&raw mut action.sa_mask).write_bytes(0xff, 1);
        __sigaction(SIGNAL, &action, &mut old);
        action::begin(&old);
        action.sa_sigaction
    }
}

unsafe extern "C-unwind" fn on_signal(_: c_int, info: *mut siginfo_t, context: *mut ucontext_t) {
    // SAFETY: the kernel, or a handler that chains to this one, passes these or null. `errno` is the
    // thread's own.
    unsafe {
        let Some(origin) = info.as_ref().and_then(Origin::of) else {
            return action::pass_on(info, context);
        };
        let errno = *libc::__errno_location();
        if let (Some(process), Some(thread), Some(context)) =
            (process(), Thread::current(), context.as_ref())
        {
            interrupt(&process.plan, thread, origin, &*info, context);
        }
        *libc::__errno_location() = errno;
    }
}

fn interrupt(plan: &Plan, thread: &Thread, origin: Origin, info: &siginfo_t, context: &ucontext_t) {
    let Some(Hits {
        generator,
        count,
        is_in_kernel,
    }) = thread.sources.hits(plan, origin)
    else {
        return;
    };
    let is_own_doing = || {
        let rested = thread.rested_since.get().map(|since| since.elapsed());
        let is_echo = generator.id == plan.user.id && rested.is_some_and(|it| it < LEAST_REST);
        thread.is_unshielding.take() || (is_echo && count == 1)
    };
    let may_start =
        || sources::processor_time() >= LEAST_CHILD && !stacks::is_delicate(info, context);
    match stacks::find_thread() {
        Found::Nothing => {}
        Found::Unstarted if !may_start() => return,
        found if found == Found::Recorder || (found == Found::Program && is_own_doing()) => {
            stacks::sample_recorder(generator.id, count, plan.placeholders.recorder);
        }
        _ => {
            let leaf = is_in_kernel.then_some(plan.placeholders.kernel);
            thread.with_room(|| {
                stacks::sample(generator.id, count, |is_open, take| {
                    thread.unwind(Registers::of(context), leaf, is_open, take);
                });
            });
            thread.rested_since.set(Some(Instant::now()));
        }
    }
    gaps::note_samples(plan, generator, count);
}
