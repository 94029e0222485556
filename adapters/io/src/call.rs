//! The way of a call from its entry point to the real function.

use crate::table::{Form, Function};
use crate::transfers;
use partitur_interpose::loader::Address;
use partitur_interpose::{Libraries, StandIn, Word};
use partitur_otf2::{Event, Paradigm};
use partitur_runtime::Notes;
use partitur_runtime::io::{self, Thread, Visit};
use std::ffi::CStr;
use std::{mem, ptr};

/// Libraries whose files are their own business: MPI with its networks and launchers, GPU drivers,
/// and allocators, inside which a thread cannot get its location.
static PLUMBING: Libraries =
    Libraries::new(&[Libraries::OF_JOBS, "libudev libpciaccess libnuma libmunge"]);

/// A call, as its handler sees it. The handler forwards it once.
pub(crate) struct Call {
    function: &'static StandIn<Function>,
    real: Address,
    arguments: [usize; 6],
    /// The return address.
    caller: usize,
    is_measured: bool,
    result: usize,
}

#[allow(clippy::too_many_arguments)]
pub(crate) extern "C-unwind" fn entry(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
    stand_in: Word,
    caller: Word,
) -> usize {
    // SAFETY: the entry point has passed its own stand-in.
    let function = unsafe { &*ptr::with_exposed_provenance(stand_in.get()) };
    run::<true>(function, function, [a, b, c, d, e, f], caller.get())
}

/// Records a call of `function`, which is handled and forwarded as one of `target`. Only
/// [`entry`] has the code for simple ones.
#[inline(always)]
pub(crate) fn run<const IS_ENTRY: bool>(
    function: &'static StandIn<Function>,
    target: &StandIn<Function>,
    arguments: [usize; 6],
    caller: usize,
) -> usize {
    let thread = io::thread();
    let mut call = Call {
        function,
        real: target.real(),
        arguments,
        caller,
        is_measured: thread == Thread::Measured,
        result: 0,
    };
    match target.data.form {
        _ if thread == Thread::Unseen => call.forward(),
        Form::Plain(handler) => handler(&mut call),
        // After a system call each return is mispredicted, so these get no frame of their own.
        Form::Simple(kind) if IS_ENTRY => transfers::simple(&mut call, kind),
        _ => call.forward(),
    }
    call.result
}

impl Call {
    /// Calls the real function.
    #[inline(always)]
    pub fn forward(&mut self) {
        type Real = extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> usize;
        let [a, b, c, d, e, f] = self.arguments;
        // SAFETY: these are the arguments that the program meant for it, and words that it ignores.
        self.result = unsafe { mem::transmute::<Address, Real>(self.real) }(a, b, c, d, e, f);
    }

    /// The argument at `place`.
    #[inline(always)]
    pub fn word(&self, place: usize) -> usize {
        self.arguments.get(place).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn int(&self, place: usize) -> i32 {
        self.word(place) as i32
    }

    #[inline(always)]
    pub fn long(&self, place: usize) -> i64 {
        self.word(place) as i64
    }

    /// What the real function has returned.
    #[inline(always)]
    pub fn result(&self) -> usize {
        self.result
    }

    /// The same as an `int`, unless it is negative.
    #[inline(always)]
    pub fn int_result(&self) -> Option<i32> {
        Some(self.result as i32).filter(|&result| result >= 0)
    }

    /// The same for a size or an offset.
    #[inline(always)]
    pub fn long_result(&self) -> Option<u64> {
        u64::try_from(self.result as i64).ok()
    }

    /// The text at an address that the real function has read or written, so that it is valid.
    #[inline(always)]
    pub fn text(&self, address: usize) -> &[u8] {
        // SAFETY: see above; null is what some of them allow.
        let text = (address != 0).then(|| unsafe { CStr::from_ptr(address as *const _) });
        text.unwrap_or_default().to_bytes()
    }

    /// The same for `count` values.
    pub fn values<T>(&self, address: usize, count: usize) -> &[T] {
        // SAFETY: as in `text`.
        let values = || unsafe { std::slice::from_raw_parts(address as *const T, count) };
        let is_valid = address != 0 && address.is_multiple_of(align_of::<T>());
        if is_valid { values() } else { &[] }
    }

    /// Whether it comes from the program, or from a library that works with the program's files.
    pub fn is_programs(&self) -> bool {
        !PLUMBING.hold(self.caller)
    }

    /// Whether it comes from our own library. So does the last call of a function that we have
    /// called, but that opens or deletes no file.
    pub fn is_ours(&self) -> bool {
        Address::new(self.caller).is_some_and(partitur_interpose::loader::is_ours)
    }

    /// Whether it can be recorded. That gives a new thread its location, and a forked child its
    /// measurement.
    #[inline(always)]
    pub fn can_record(&mut self) -> bool {
        self.is_measured = self.is_measured || (self.is_programs() && io::measure_thread());
        self.is_measured
    }

    /// The same, but a child that only tidies its descriptors before `exec` stays unmeasured.
    #[inline(always)]
    pub fn can_record_tidying(&mut self) -> bool {
        self.is_measured || (partitur_runtime::settings().is_some() && self.can_record())
    }

    /// Enters the function's region.
    #[inline(never)]
    pub fn enter(&self) -> Visit {
        self.begin(|_, _| {})
    }

    /// The same with more events. It is a lot of code, so it is for the hot path.
    #[inline(always)]
    pub fn begin(&self, add: impl FnOnce(&Visit, &Notes)) -> Visit {
        let (name, data) = (self.function.name().to_bytes(), &self.function.data);
        let region = data.region.get(name, data.role, Paradigm::NONE);
        Visit::begin(region, ptr::from_ref(self).addr(), add)
    }

    /// Forwards it inside its region, which is then still to be ended.
    #[inline(always)]
    pub fn visit(&mut self) -> Visit {
        let visit = self.enter();
        self.forward();
        visit
    }
}

/// [`Visit::end`] without a copy of its code.
#[inline(never)]
pub(crate) fn leave(visit: Visit, add: &dyn Fn(&Notes, u64)) {
    visit.end(add);
}

/// [`Notes::event`] without a copy of the encoder.
#[inline(never)]
pub(crate) fn emit(notes: &Notes, event: Event) {
    notes.event(event);
}
