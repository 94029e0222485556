//! What the sampling adapter needs to put call stacks into the call tree.
//!
//! The adapter takes the samples and unwinds. Once it has installed its [`Sampler`], every region
//! is entered below the frames that have called it, and [`sample`] adds the frames inside.

use crate::code::BUILD_ID_NOTE;
use crate::event::Event;
use crate::recorder::Step;
use crate::session::Session;
use crate::{dispatch, gate, instances, interruption, lifecycle, objects, tls};
use once_cell::race::OnceRef;
use std::fmt;

/// The most generators of one process.
pub const MAX_GENERATORS: usize = 8;

/// One frame of a call stack.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// The id of a [`partitur_spool::Definition::Module`].
    pub module: u32,
    /// An address of the module's own, inside the instruction that runs or calls.
    pub address: u32,
    /// The caller's stack pointer. With the return address it tells this call from any other.
    pub top: usize,
    /// The return address.
    pub returns_to: usize,
}

/// Says whether a frame, met on the way outwards, was there when an open region was entered.
pub type IsOpen<'a> = &'a mut dyn FnMut(&Frame) -> bool;

/// Takes the result of unwinding.
pub type Take<'a> = &'a mut dyn FnMut(Stack);

/// Frames from the innermost on.
#[derive(Clone, Copy, Default)]
pub struct Stack<'a> {
    #[allow(missing_docs)]
    pub frames: &'a [Frame],
    /// Whether they end because the last one is open.
    pub ends_open: bool,
}

/// Takes a warning, like [`warn`](crate::warn).
pub type Warn<'a> = &'a dyn Fn(&str, fmt::Arguments);

/// The sampling adapter, as the recorder sees it.
pub struct Sampler {
    /// The address of its signal handler.
    pub handler: usize,
    /// Passes the calling thread's stack, up to the first open frame, to the second argument.
    pub unwind: fn(IsOpen, Take),
    /// The measurement stops.
    pub end: fn(Warn),
}

static SAMPLER: OnceRef<Sampler> = OnceRef::new();

/// None in the Rust crate, which so links nothing of this.
#[inline(always)]
pub(crate) fn sampler() -> Option<&'static Sampler> {
    cfg!(feature = "symbols").then(|| SAMPLER.get())?
}

#[inline(always)]
pub(crate) fn are_unwound() -> bool {
    sampler().is_some()
}

pub(crate) fn handler() -> usize {
    sampler().map_or(libc::SIG_DFL, |sampler| sampler.handler)
}

pub(crate) fn report_if_unavailable(session: &Session) {
    let here = report_if_unavailable as *const () as usize;
    let is_shared = || crate::object_at(here, instances::is_library) == Some(true);
    if session.config.settings.enable_unwinding && !is_shared() {
        let text = format_args!(
            "nothing is sampled, because that takes the shared library. Start the program with `partitur run --sample`"
        );
        session.warn("not_sampled", text);
    }
}

/// The measurement stops.
pub(crate) fn end(session: &Session) {
    sampler().inspect(|sampler| (sampler.end)(&|slug, text| session.warn(slug, text)));
}

/// Has every region that is entered from now on placed among its callers.
pub fn install(sampler: &'static Sampler) {
    let _ = SAMPLER.set(sampler);
    gate::call_all_threads();
}

/// Starts the measurement and gives the calling thread a location, if need be.
pub fn measure_thread() {
    dispatch::record(Event::default());
}

/// Whether a signal with these details may have come while a lock of `malloc` or the loader is held.
pub fn is_delicate(info: &libc::siginfo_t, context: &libc::ucontext_t) -> bool {
    interruption::is_delicate(info, context) || interruption::forbids_malloc()
}

/// What a sample finds its thread in.
#[derive(PartialEq, Eq)]
pub enum Found {
    /// The program's own work, or that of a library.
    Program,
    /// The middle of an event.
    Recorder,
    /// A forked child that has not begun to measure.
    Unstarted,
    /// Work that is never recorded, or a measurement that has ended.
    Nothing,
}

/// Where the calling thread is.
pub fn find_thread() -> Found {
    match tls::recorder() {
        Some(recorder) if recorder.is_busy() => Found::Recorder,
        _ if tls::is_internal() || lifecycle::is_off() => Found::Nothing,
        _ if lifecycle::running().is_none() => Found::Unstarted,
        _ => Found::Program,
    }
}

/// Records `hits` samples of the calling thread, whose stack `unwind` gives. Signals must be blocked.
pub fn sample(generator: u32, hits: u64, unwind: impl FnOnce(IsOpen, Take)) {
    Step::now().inspect(|step| step.sample(generator, hits, unwind));
}

/// Counts samples that have met [`Found::Recorder`]. They are recorded later, in the frame `module`.
pub fn sample_recorder(generator: u32, hits: u64, module: u32) {
    tls::recorder().inspect(|recorder| recorder.defer_hits(generator, hits, module));
}

/// The build id among the notes of a segment.
pub fn build_id_in(notes: &[u8]) -> Option<&[u8]> {
    let is_it = |note: &(&[u8], u32, _)| (note.0, note.1) == (b"GNU\0", BUILD_ID_NOTE);
    Some(objects::notes_in(notes, 4).find(is_it)?.2)
}

/// Runs `work` alone, unrecorded and on a heap that is not the program's, so even in a signal
/// handler. It must free nothing that it has not allocated, and nobody else may free what it has.
#[cfg(feature = "symbols")]
pub fn with_private_heap<T>(work: impl FnOnce() -> T) -> Option<T> {
    let mut result = None;
    let work = |_: &mut _| {
        result = Some(work());
        0
    };
    internally(|| crate::private_heap::with_modules(work));
    result
}

/// Runs `work` unrecorded, with no signal handler in between and without changing `errno`.
pub fn internally<T>(work: impl FnOnce() -> T) -> T {
    crate::os::shielded(|| tls::internally(work))
}
