//! When the measurement starts and ends, and what a thread or a forked child joins.

use crate::config::Config;
use crate::instances::{self, Table};
use crate::job::{self, Job};
use crate::message::say;
use crate::place::Place;
use crate::process::{Birth, Process};
use crate::recorder::{Call, Recorder};
use crate::session::Session;
use crate::{clock, gate, hooks, interruption, os, rescue, tls};
use nix::time::ClockId;
use once_cell::race::OnceRef;
use partitur_collect::Claim;
use partitur_spool::Loss;
use partitur_spool::layout::{Node, Published};
use partitur_spool::memory::Link;
use std::ffi::CStr;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32};

/// The running measurement.
static PROCESS: Link<Process> = Link::empty();
/// The copy of the runtime that measures instead of this one.
static PRIMARY: OnceRef<Table> = OnceRef::new();
/// Nothing is measured, or no longer.
static OFF: AtomicBool = AtomicBool::new(false);
/// In a forked child that has not started its own measurement: its parent's.
static PARENT: Link<Process> = Link::empty();
/// And the node that the forking thread was in.
static FORKED_IN: Link<Node> = Link::empty();
static FORKED_IN_CALL: Link<Call> = Link::empty();
/// The measurement that has ended.
static FINISHED: Link<Process> = Link::empty();
/// Set if the settings ask for a measurement, even if it could not start.
static CONFIG: OnceRef<Config> = OnceRef::new();
static COLLECTED: AtomicBool = AtomicBool::new(false);
/// The results are written, or that has failed for good.
static DONE: AtomicBool = AtomicBool::new(false);
/// Calls that came from a signal handler in which the measurement could not start.
static TOO_EARLY: AtomicU32 = AtomicU32::new(0);
static BIRTH: Published<3> = Published::zeros();
/// The process id of the thread that is starting or ending the measurement, or 0.
static CHANGING: AtomicU32 = AtomicU32::new(0);

/// Who records what the calling thread does.
pub(crate) enum Role {
    Here(&'static Process),
    Elsewhere(&'static Table),
    Off,
    /// The call comes from our own work, or at a moment when we can do none.
    Internal,
}

#[inline(always)]
pub(crate) fn running() -> Option<&'static Process> {
    PROCESS.get()
}

#[inline(always)]
pub(crate) fn is_off() -> bool {
    OFF.load(Relaxed)
}

/// Keeps a measurement that has not started from doing so.
pub(crate) fn stay_off() {
    OFF.store(true, Relaxed);
}

#[inline(always)]
fn known_role() -> Option<Role> {
    if tls::is_internal() {
        return Some(Role::Internal);
    }
    let here = |process| match gate::is_in_stray_child() {
        true => Role::Internal,
        false => Role::Here(process),
    };
    running()
        .map(here)
        .or_else(|| PRIMARY.get().map(Role::Elsewhere))
        .or_else(|| is_off().then_some(Role::Off))
}

/// Starts the measurement if need be.
#[inline(always)]
pub(crate) fn role() -> Role {
    known_role().unwrap_or_else(first_role)
}

#[cold]
fn first_role() -> Role {
    if interruption::forbids_malloc() {
        TOO_EARLY.fetch_add(1, Relaxed);
        return Role::Internal;
    }
    start();
    if let (Some(process), early @ 1..) = (running(), TOO_EARLY.swap(0, Relaxed)) {
        let text = format_args!(
            "the measurement could not start inside a signal handler, so the first events are missing"
        );
        process.session.lose(Loss::SignalQueue, early.into(), text);
    }
    known_role().unwrap_or(Role::Off)
}

/// The measurement of this very process, while its data is in no experiment yet.
pub(crate) fn uncollected() -> Option<&'static Session> {
    let process = running()
        .or(FINISHED.get())
        .filter(|_| !DONE.load(Relaxed))?;
    process.is_this_process().then_some(process.session)
}

pub(crate) fn is_collecting() -> bool {
    COLLECTED.load(Relaxed)
}

/// Runs a step of the life cycle alone, unseen by the program, and without unwinding into it.
fn exclusively(step: impl FnOnce()) {
    os::shielded(|| {
        tls::internally(|| {
            // A mutex could be inherited locked by a forked child; another process's id is free.
            let me = std::process::id();
            while CHANGING.swap(me, Acquire) == me {
                std::thread::sleep(std::time::Duration::from_micros(50));
            }
            if catch_unwind(AssertUnwindSafe(step)).is_err() {
                OFF.store(true, Relaxed);
                say(format_args!(
                    "an internal error ends the measurement; the program goes on"
                ));
            }
            CHANGING.store(0, Release);
        });
    });
}

/// The measurement covers the process from here on, though it starts at the first definition.
pub(crate) fn note_birth() {
    let [counter, monotonic] = clock::read_both();
    BIRTH.publish([
        counter,
        monotonic,
        clock::nanoseconds(ClockId::CLOCK_REALTIME),
    ]);
}

fn birth() -> Birth {
    // Another constructor can enter a region before ours has run.
    if BIRTH.read() == [0; 3] {
        note_birth();
    }
    let [counter, monotonic, date] = BIRTH.read();
    Birth {
        both: [counter, monotonic],
        date,
    }
}

#[cold]
fn start() {
    // This takes the loader's lock, whose holder may be waiting for ours.
    if let Some(primary) = os::shielded(|| tls::internally(instances::elect)) {
        let _ = PRIMARY.set(primary);
        return;
    }
    exclusively(|| {
        if running().is_some() || is_off() {
            return;
        }
        gate::open();
        let process = PARENT.get().map_or_else(start_root, start_child);
        match process {
            Some(process) => PROCESS.set(Some(Box::leak(Box::new(process)))),
            None => OFF.store(true, Relaxed),
        }
    });
}

fn start_root() -> Option<Process> {
    if crate::bystanders::include_this_process() {
        return None;
    }
    let base = hooks::first_directory();
    let config = &*Box::leak(Box::new(Config::load(&base)));
    let settings = &config.settings;
    if !settings.enable_profiling && !settings.enable_tracing {
        return None;
    }
    let birth = birth();
    if config.selection.is_some() {
        gate::switch(false, 0);
    }
    let _ = CONFIG.set(config);
    // The claim keeps others from collecting until the process has its image there.
    let started = Place::first(&base, settings)
        .and_then(|(place, _claim)| Process::start(config, birth, place, None));
    let named = settings.experiment_directory.as_deref();
    reported_start(started, &base.join(named.unwrap_or(Path::new(""))))
        .inspect(|_| hooks::install())
}

fn start_child(parent: &'static Process) -> Option<Process> {
    let (config, directory) = (
        parent.session.config,
        parent.session.place.get().directory(),
    );
    let started = Claim::join(directory).and_then(|claim| {
        Process::start(
            config,
            birth(),
            Place::claimed(&claim, &config.settings)?,
            Some(parent),
        )
    });
    reported_start(started, directory)
}

fn reported_start(started: io::Result<Process>, place: &Path) -> Option<Process> {
    let report = |error: &io::Error| {
        say(format_args!(
            "warning: nothing is measured, because no experiment can be written in {}: {error}. Set SCOREP_EXPERIMENT_DIRECTORY to a writable place",
            place.display()
        ));
    };
    started.inspect_err(report).ok()
}

/// Gives the calling thread a location.
#[cold]
pub(crate) fn attach(process: &'static Process) -> Option<&'static Recorder> {
    os::shielded(|| {
        // A signal handler may have done it since the caller looked.
        if let Some(recorder) = tls::recorder() {
            return Some(recorder);
        }
        tls::mark_internal();
        let thread = nix::unistd::gettid();
        let is_main = thread == nix::unistd::getpid();
        let Some(recorder) = process.threads.take(thread, is_main, process.thread_name()) else {
            process.session.lose(
                Loss::Threads,
                1,
                format_args!("there is no memory to measure another thread; it is left out"),
            );
            return None;
        };
        hooks::watch_thread();
        if is_main {
            // The parent has counted these visits, and the child goes on inside them.
            if let Some((node, call)) = FORKED_IN.get().zip(FORKED_IN_CALL.get()) {
                recorder.continue_in(node);
                recorder.continue_calls(node, call);
            }
            FORKED_IN.set(None);
        }
        tls::set_recorder(Some(recorder));
        Some(recorder)
    })
}

/// The calling thread ends.
pub(crate) fn detach() {
    if let (Some(process), Some(recorder)) = (running(), tls::recorder()) {
        if recorder.pass.load(Relaxed) == gate::BUSY {
            recorder.repair_if_stranded();
        }
        os::shielded(|| {
            tls::mark_internal();
            let _ = catch_unwind(AssertUnwindSafe(|| process.threads.give_back(recorder)));
            tls::set_recorder(None);
        });
    }
}

/// The calling thread is all that a new process has. It must not touch its parent's spool.
pub(crate) fn forget_parent() {
    #[cfg(feature = "symbols")]
    crate::private_heap::forget_holder();
    crate::heap::forget_parent();
    if let Some(parent) = running() {
        PARENT.set(Some(parent));
        PROCESS.set(None);
        FORKED_IN.set(tls::recorder().map(Recorder::innermost));
        FORKED_IN_CALL.set(tls::recorder().map(Recorder::innermost_call));
        tls::set_recorder(None);
    }
    note_birth();
}

/// Runs `call` while the process has only the program's threads.
#[cold]
pub fn without_own_threads<T>(call: impl FnOnce() -> T) -> T {
    let can_restart = !tls::is_internal() && !interruption::may_forbid_malloc();
    match running().filter(|process| can_restart && process.is_this_process()) {
        Some(process) => process.writer.in_recess(call),
        None => call(),
    }
}

/// Right after the program has initialised MPI.
pub(crate) fn join_job(rank: u32, size: u32, connect: impl FnOnce() -> Job) {
    role();
    // A rank whose recording has failed takes part too, or the others would wait for it.
    let Some(config) = CONFIG.get() else { return };
    if !tls::internally(|| job::join(config, running(), birth(), rank, size, connect)) {
        // Rank 0 has said why.
        stop(None).inspect(|process| {
            process
                .session
                .place
                .get()
                .abandon(&process.session.process)
        });
        COLLECTED.store(true, Relaxed);
        DONE.store(true, Relaxed);
    }
}

/// In the program's `MPI_Finalize`; says whether we make the real call later.
pub(crate) fn leave_job() -> bool {
    let defers = tls::internally(|| job::leave(running().or(FINISHED.get())));
    if defers {
        // Not last of all: the MPI library's own destructors must not have run.
        hooks::finish_at_exit();
    }
    defers
}

/// Ends the recording, and returns the process that made it.
fn stop(exit_status: Option<i32>) -> Option<&'static Process> {
    if let Some(process) = running().filter(|process| process.is_this_process()) {
        process.expect_stop();
        detach();
        exclusively(|| {
            let Some(process) = running() else { return };
            // From here on, a thread that ends notes nothing.
            process.threads.end_lives();
            FINISHED.set(Some(process));
            OFF.store(true, Relaxed);
            PROCESS.set(None);
            exit_status.inspect(|&status| process.session.set_exit_status(status));
            process.stop();
        });
    }
    FINISHED.get().filter(|process| process.is_this_process())
}

/// An allocation that fails would abort a program that has coped with its `ulimit -v`.
fn has_memory_to_collect() -> bool {
    let spool = uncollected().map_or(0, |session| session.spool.size_without_events());
    let (mut room, wanted) = (Vec::<u8>::new(), (4 << 20) + 4 * spool as usize);
    os::shielded(|| {
        tls::internally(move || std::hint::black_box(&mut room).try_reserve(wanted).is_ok())
    })
}

/// Ends the measurement and writes the experiment: with an exit status because the process exits,
/// without one because the program asks for it. Later calls do nothing.
pub(crate) fn finish(exit_status: Option<i32>) {
    if tls::is_internal() {
        return;
    }
    rescue::await_death();
    let standing = job::standing();
    // A child of `vfork` shares this memory and its locks, and has nothing of its own to collect.
    if uncollected().is_none() && standing != job::Standing::Left {
        return;
    }
    // The ranks of a job wait for each other, so one must try even so.
    let lacks_memory = || standing == job::Standing::Outside && !has_memory_to_collect();
    if interruption::may_forbid_malloc() || lacks_memory() {
        return rescue::instead_of_collecting(exit_status);
    }
    let process = stop(exit_status);
    if standing == job::Standing::Joined && exit_status.is_none() {
        return;
    }
    if standing == job::Standing::Left {
        // Signals must get through while this rank waits for the slowest.
        tls::internally(job::await_all);
    }
    exclusively(|| {
        let is_due = (process.is_some() || standing == job::Standing::Left)
            && !COLLECTED.swap(true, Relaxed);
        match (is_due, standing, process) {
            (true, job::Standing::Left, _) => job::collect(process),
            (true, job::Standing::Joined, Some(process)) => job::desert(process),
            (true, job::Standing::Outside, Some(process)) => process.collect(),
            _ => {}
        };
        DONE.fetch_or(is_due, Relaxed);
    });
    tls::internally(job::finalize);
}

pub(crate) fn finished_directory() -> Option<&'static CStr> {
    FINISHED
        .get()
        .map(|process| process.session.place.get().directory_name())
}
