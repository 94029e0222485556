//! The functions that we stand in for, and the way of a call to the real one.

use crate::{locks, policy, threads};
use partitur_interpose::loader::{Address, Scope};
use partitur_interpose::{CallRegion, Word};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_runtime::{RegionId, Step};
use std::ffi::{CStr, c_int};
use std::mem::transmute;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Create,
    Join,
    Detach,
    Rename,
    Lock,
    Unlock,
    Wait,
    /// Any other call on a mutex or a condition variable.
    Visit,
}
use Action::*;

partitur_interpose::entry_points! {
    FUNCTIONS: Function = Function::new, call;

    pthread_mutex_lock(Lock);
    pthread_mutex_unlock(Unlock);
    pthread_mutex_trylock(Lock);
    pthread_mutex_timedlock(Lock);
    pthread_mutex_clocklock(Lock);
    pthread_mutex_init(Visit);
    pthread_mutex_destroy(Visit);
    pthread_cond_wait(Wait);
    pthread_cond_timedwait(Wait);
    pthread_cond_clockwait(Wait);
    pthread_cond_signal(Visit);
    pthread_cond_broadcast(Visit);
    pthread_cond_init(Visit);
    pthread_cond_destroy(Visit);
    pthread_create(Create);
    pthread_join(Join);
    pthread_tryjoin_np(Join);
    pthread_timedjoin_np(Join);
    pthread_clockjoin_np(Join);
    pthread_detach(Detach);
    pthread_setname_np(Rename);
}

struct Function {
    /// Ends with a zero byte.
    name: &'static str,
    action: Action,
    real: AtomicUsize,
    region: CallRegion,
}

impl Function {
    const fn new(name: &'static str, action: Action) -> Self {
        Self {
            name,
            action,
            real: AtomicUsize::new(0),
            region: CallRegion::new(),
        }
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = find_all;

/// Runs before there is a second thread, which could not ask the loader while another is in `dlopen`.
extern "C" fn find_all() {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if HAS_BEGUN.swap(true, Relaxed) {
        return;
    }
    policy::note_launch();
    for function in &FUNCTIONS {
        // Older loaders would otherwise give the condition variables of before 2003.
        let version = (function.name.starts_with("pthread_cond")).then_some(c"GLIBC_2.3.2");
        let name = CStr::from_bytes_until_nul(function.name.as_bytes()).unwrap_or_default();
        let real = Scope::NEXT.find(name, version);
        function.real.store(real.map_or(0, Address::get), Relaxed);
    }
}

/// A call on its way to the real function. None has more than four arguments, each one word.
pub(crate) struct Call {
    function: &'static Function,
    real: Address,
    pub arguments: [usize; 4],
}

impl Call {
    #[inline(always)]
    pub fn make(&self) -> c_int {
        type Real = extern "C-unwind" fn(usize, usize, usize, usize) -> c_int;
        let [a, b, c, d] = self.arguments;
        // SAFETY: these are the caller's arguments, or stand-ins that mean the same.
        unsafe { transmute::<Address, Real>(self.real)(a, b, c, d) }
    }

    /// Makes the call inside its region. `before` and `after` add events; the latter gets the result.
    #[inline]
    pub fn record(&self, before: impl FnOnce(&Step), after: impl FnOnce(&Step, c_int)) -> c_int {
        let visit = self.enter(before);
        let result = self.make();
        if let Some(step) = Step::now().filter(|_| visit.0 != RegionId::UNDEFINED) {
            after(&step, result);
            step.leave(visit.0);
        }
        std::mem::forget(visit);
        result
    }

    #[inline]
    pub fn enter(&self, add: impl FnOnce(&Step)) -> Visiting {
        let role = match self.function.action {
            Create => RegionRole::THREAD_CREATE,
            Join => RegionRole::THREAD_WAIT,
            _ => RegionRole::WRAPPER,
        };
        let name = self.function.name.trim_end_matches('\0').as_bytes();
        let region = self.function.region.get(name, role, Paradigm::PTHREAD);
        let Some(step) = Step::now() else {
            return Visiting(RegionId::UNDEFINED);
        };
        step.enter(region);
        add(&step);
        Visiting(region)
    }
}

/// Leaves a call's region when dropped, as it is when the thread is cancelled in the call.
pub(crate) struct Visiting(RegionId);

impl Drop for Visiting {
    fn drop(&mut self) {
        if self.0 != RegionId::UNDEFINED {
            Step::now().inspect(|step| step.leave(self.0));
        }
    }
}

extern "C-unwind" fn call(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    entry: Word,
    from: Word,
) -> c_int {
    let function = &FUNCTIONS[entry.get() - FUNCTIONS.as_ptr().addr()];
    let real = || Address::new(function.real.load(Relaxed));
    let Some(real) = real().or_else(|| (find_all(), real()).1) else {
        // The loader has called an allocator that locks, while there is only one thread.
        let is_harmless = matches!(function.action, Lock | Unlock | Visit);
        return if is_harmless { 0 } else { libc::ENOSYS };
    };
    let call = Call {
        function,
        real,
        arguments: [a, b, c, d],
    };
    match function.action {
        Lock | Unlock | Wait | Visit if !policy::records_locks() => call.make(),
        _ => record(call, from.get()),
    }
}

#[inline(never)]
fn record(call: Call, from: usize) -> c_int {
    match call.function.action {
        Create => partitur_adapter_sampling::create_thread(call.arguments, from, |arguments| {
            threads::create(Call { arguments, ..call }, policy::records_creation(from))
        }),
        Join => threads::join(&call, policy::records_thread_call(from)),
        Detach if !policy::records_thread_call(from) => call.make(),
        Lock if !policy::is_programs(from) => locks::lock_unseen(&call),
        Unlock | Wait | Visit if !policy::is_programs(from) => call.make(),
        Detach | Visit => call.record(|_| (), |_, _| ()),
        Rename => threads::rename(&call),
        Lock => locks::lock(&call),
        Unlock => locks::unlock(&call),
        Wait => locks::wait(&call),
    }
}
