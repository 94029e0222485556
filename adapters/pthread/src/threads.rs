//! Creating, joining and naming threads.

use crate::table::Call;
use partitur_runtime::{AddressMap, Step, ThreadName};
use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::num::NonZeroU64;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed, Release};

/// By `pthread_t`, which the C library uses again: the number of the latest thread in the trace.
static SEQUENCES: AddressMap = AddressMap::new();
/// By `pthread_t`: the [`ThreadName`] of a running thread, [`RENAMED`] or 0.
static NAMES: AddressMap = AddressMap::new();
/// The thread got a name before it had a location.
const RENAMED: u64 = 1;

fn word(map: &AddressMap, thread: usize) -> Option<&'static AtomicU64> {
    map.entry(Some(thread).filter(|&thread| thread != 0)?)
        .map(|(word, _)| word)
}

fn own_id() -> usize {
    // SAFETY: it takes nothing.
    unsafe { libc::pthread_self() as usize }
}

struct Start {
    function: extern "C-unwind" fn(usize) -> usize,
    argument: usize,
    sequence: Option<NonZeroU64>,
}

/// Lets other threads rename this one, until it is dropped.
struct Named(Option<&'static AtomicU64>);

impl Named {
    fn new() -> Self {
        let (Some(name), Some(word)) = (ThreadName::own(), word(&NAMES, own_id())) else {
            return Self(None);
        };
        // SAFETY: a name is one reference.
        if word.swap(unsafe { transmute::<ThreadName, u64>(name) }, AcqRel) == RENAMED {
            name.read_own();
        }
        Self(Some(word))
    }
}

impl Drop for Named {
    fn drop(&mut self) {
        self.0.inspect(|word| word.store(0, Release));
    }
}

fn remember(thread: usize, sequence: NonZeroU64) {
    // The creator may come so late that the id belongs to a newer thread.
    word(&SEQUENCES, thread).inspect(|word| _ = word.fetch_max(sequence.get(), Relaxed));
}

/// `start` lives as long as the thread: a leak checker takes what a thread was started with for
/// reachable, even in a forked child, and finds the program's argument only through it.
extern "C-unwind" fn run(start: Box<Start>) -> usize {
    let Start {
        function,
        argument,
        sequence,
    } = *start;
    if let (Some(step), Some(sequence)) = (Step::now(), sequence) {
        step.begin_thread(sequence);
        remember(own_id(), sequence);
    }
    let _named = Named::new();
    function(argument)
}

/// Making a location could overflow it, and the thread may never have needed one.
fn has_tiny_stack(attributes: usize) -> bool {
    const LEAST: usize = 64 << 10;
    let attributes = ptr::with_exposed_provenance::<libc::pthread_attr_t>(attributes);
    let mut size = LEAST;
    if !attributes.is_null() {
        // SAFETY: the program has passed them as initialised attributes.
        unsafe { libc::pthread_attr_getstacksize(attributes, &mut size) };
    }
    size < LEAST
}

pub(crate) fn create(mut call: Call, is_recorded: bool) -> c_int {
    let [thread, attributes, function, argument] = call.arguments;
    if !is_recorded || function == 0 {
        return call.make();
    }
    let mut numbered = None;
    let _visit = call.enter(|step| numbered = Some(step.next_thread()));
    let Some(sequence) = numbered.filter(|_| !has_tiny_stack(attributes)) else {
        return call.make();
    };
    let start = Box::into_raw(Box::new(Start {
        // SAFETY: that is the type of this argument.
        function: unsafe { transmute::<usize, extern "C-unwind" fn(usize) -> usize>(function) },
        argument,
        sequence,
    }));
    call.arguments[2] = run as *const () as usize;
    call.arguments[3] = start.expose_provenance();
    let result = call.make();
    if result != 0 {
        // SAFETY: there is no thread that could have taken it.
        drop(unsafe { Box::from_raw(start) });
    } else if let Some(sequence) = sequence {
        // The time of the call's Enter is before the new thread's first event.
        Step::since_last_event().inspect(|step| step.create_thread(sequence));
        // SAFETY: the C library has just written the id there.
        remember(unsafe { *ptr::with_exposed_provenance(thread) }, sequence);
    }
    result
}

pub(crate) fn join(call: &Call, is_recorded: bool) -> c_int {
    if !is_recorded {
        return call.make();
    }
    let word = word(&SEQUENCES, call.arguments[0]);
    let sequence = word.and_then(|word| NonZeroU64::new(word.load(Relaxed)));
    call.record(
        |_| (),
        |step, result| {
            if let (Some(word), Some(sequence), 0) = (word, sequence, result) {
                let _ = word.compare_exchange(sequence.get(), 0, Relaxed, Relaxed);
                step.wait_for_thread(sequence);
            }
        },
    )
}

pub(crate) fn rename(call: &Call) -> c_int {
    let ([thread, text, ..], result) = (call.arguments, call.make());
    if result != 0 || partitur_runtime::settings().is_none() {
        return result;
    }
    let name = if thread == own_id() {
        ThreadName::own()
    } else {
        let known = word(&NAMES, thread)
            .and_then(|word| word.compare_exchange(0, RENAMED, AcqRel, Relaxed).err());
        let known = known.filter(|&bits| bits != RENAMED);
        // SAFETY: any other value is a name that `Named` has stored.
        known.map(|bits| unsafe { transmute::<u64, ThreadName>(bits) })
    };
    if let Some(name) = name {
        // SAFETY: the C library has accepted it as a string.
        let text = unsafe { CStr::from_ptr(ptr::with_exposed_provenance(text)) };
        name.set(text.to_bytes());
    }
    result
}
