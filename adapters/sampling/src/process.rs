//! Sampling begins in a process or in a forked child, and ends.

use crate::machine::Registers;
use crate::plan::Plan;
use crate::thread::Thread;
use crate::{action, gaps, modules, signal};
use partitur_config::Settings;
use partitur_interpose::loader;
use partitur_runtime::stacks::{self, IsOpen, Sampler, Take, Warn};
use partitur_runtime::{settings, warn};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Process {
    pub plan: Plan,
    /// `thread_local!` can call `malloc` in a shared library, which a signal handler must not.
    pub key: libc::pthread_key_t,
}

static PROCESS: OnceLock<Process> = OnceLock::new();

#[inline(always)]
pub(crate) fn process() -> Option<&'static Process> {
    PROCESS.get()
}

fn unwind_caller(is_open: IsOpen, take: Take) {
    if let Some(thread) = Thread::current() {
        let registers = Registers::here();
        thread.with_room(|| thread.unwind(registers, None, is_open, take));
    }
}

/// A child has neither the timers nor the perf mappings of its parent.
extern "C" fn in_child() {
    action::own();
    gaps::begin();
    let thread = Thread::current().filter(|thread| thread.sources.are_open());
    if let Some((process, thread)) = process().zip(thread) {
        stacks::internally(|| thread.sources.open(&process.plan));
    }
}

fn report_gaps(warn: Warn) {
    if let Some(Process { plan, .. }) = process() {
        Thread::current().inspect(|thread| gaps::check_thread(plan, &thread.sources, warn));
        gaps::check_process(plan, Thread::all().count() as u64, warn);
    }
}

/// Starts the measurement and the sampling of the calling thread, if the settings ask for that.
pub fn start_if_asked() {
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
    let is_named = |name| std::env::var_os(name).is_some();
    if !HAS_LOOKED.swap(true, Relaxed)
        && (is_named("PARTITUR_ENABLE_UNWINDING") || is_named("SCOREP_ENABLE_UNWINDING"))
        && Settings::from_env().0.enable_unwinding
    {
        start();
    }
}

#[cold]
fn start() -> Option<()> {
    static SAMPLER: OnceLock<Sampler> = OnceLock::new();
    stacks::measure_thread();
    let (settings, mut key) = (settings()?, 0);
    // It stands in for `memcpy` and the like with code that no signal handler may run.
    if loader::first(c"__tsan_init").is_some() {
        let text = format_args!(
            "nothing is sampled, because ThreadSanitizer cannot be interrupted. Sample a build without it"
        );
        warn("not_sampled", text);
        return None;
    }
    // SAFETY: the library is never unloaded.
    unsafe {
        (libc::pthread_key_create(&mut key, None) == 0).then_some(())?;
        libc::pthread_atfork(None, None, Some(in_child));
    }
    // A library that is loaded late stands in for nothing.
    if loader::first(c"dlclose").is_some_and(loader::is_ours) {
        modules::note_initial();
    }
    let plan = Plan::new(settings);
    let process = PROCESS.get_or_init(|| Process { plan, key });
    stacks::install(SAMPLER.get_or_init(|| Sampler {
        handler: signal::install(),
        unwind: unwind_caller,
        end: report_gaps,
    }));
    gaps::begin();
    Thread::begin(process, 0, false);
    Some(())
}
