//! Stands in for the functions of libgomp, and for the lock routines of any runtime.
//!
//! Every argument is one machine word, and no function has more than eleven. Passing on words that
//! the caller never meant does no harm, so one function serves them all.

mod library;
mod parallel;
mod table;
mod task;

use crate::construct::Construct;
use crate::steps::{self, Exclusive};
use library::Library;
use partitur_interpose::loader::{self, Address};
use partitur_interpose::{CallRegion, Word};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_runtime::Step;
use std::cell::Cell;
use std::mem::transmute;

type Arguments = [usize; 11];

#[derive(Clone, Copy)]
enum Action {
    /// With the construct that is combined with it, and which argument has the flags.
    Parallel {
        work: Option<Construct>,
        flags_at: usize,
    },
    ParallelWithReductions,
    ParallelStart(Option<Construct>),
    ParallelEnd,
    Begin(Construct),
    End(Construct),
    EndWithBarrier,
    EndTaskgroup,
    BeginCopyingSingle,
    EndCopyingSingle,
    Around(Construct),
    Claim(Exclusive),
    Yield(Exclusive),
    ClaimNamed,
    YieldNamed,
    Task,
    Taskloop,
    SetLock,
    TestLock,
    UnsetLock,
}

struct Function {
    /// Ends with a zero byte.
    name: &'static str,
    action: Action,
    region: CallRegion,
}

impl Function {
    const fn new(name: &'static str, action: Action) -> Self {
        Self {
            name,
            action,
            region: CallRegion::new(),
        }
    }

    fn is_lock_routine(&self) -> bool {
        matches!(
            self.action,
            Action::SetLock | Action::TestLock | Action::UnsetLock
        )
    }
}

/// A call on its way to the real function.
struct Call {
    real: Address,
    arguments: Arguments,
    library: &'static Library,
}

impl Call {
    #[inline(always)]
    fn make(&self) -> usize {
        type W = usize;
        type Real = extern "C-unwind" fn(W, W, W, W, W, W, W, W, W, W, W) -> W;
        let [a, b, c, d, e, f, g, h, i, j, k] = self.arguments;
        // SAFETY: these are the caller's arguments, or stand-ins that mean the same.
        unsafe { transmute::<Address, Real>(self.real)(a, b, c, d, e, f, g, h, i, j, k) }
    }
}

thread_local!(static CALLER: Cell<usize> = const { Cell::new(0) });

/// LLVM's runtime serves GCC's calls too, and reports us as their caller.
#[inline]
pub(crate) fn true_caller(address: usize) -> usize {
    let is_ours = Address::new(address).is_some_and(loader::is_ours);
    if is_ours { CALLER.get() } else { address }
}

/// The address that stands for the lock of all critical sections without a name.
static UNNAMED: u8 = 0;

#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
extern "C-unwind" fn call(
    a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: usize,
    j: usize, k: usize, entry: Word, caller: Word,
) -> usize {
    let index = entry.get() - table::all().as_ptr().addr();
    serve(index, [a, b, c, d, e, f, g, h, i, j, k], caller.get())
}

#[inline(always)]
fn serve(index: usize, arguments: Arguments, caller: usize) -> usize {
    let (function, [first, ..]) = (&table::all()[index], arguments);
    let has_body = matches!(
        function.action,
        Action::Parallel { .. } | Action::ParallelWithReductions | Action::Task | Action::Taskloop
    );
    // The body's address is the program's even if the call was a jump.
    let address = if has_body { first } else { caller - 1 };
    let library = Library::serving(address);
    let call = Call {
        real: library.function(index),
        arguments,
        library,
    };
    if !crate::is_wanted() {
        return call.make();
    }
    if library.has_ompt && !function.is_lock_routine() {
        let outer = CALLER.replace(address + 1);
        let result = call.make();
        CALLER.set(outer);
        return result;
    }
    let unnamed = (&raw const UNNAMED).addr();
    let claim = |construct: Exclusive, lock| {
        construct.wait(address);
        let result = call.make();
        construct.begin(lock, address);
        result
    };
    let give_up = |construct: Exclusive, lock| {
        construct.end(lock);
        call.make()
    };
    let then_leave = |construct| {
        let result = call.make();
        steps::leave([construct]);
        result
    };
    match function.action {
        Action::Parallel { work, flags_at } => parallel::run(call, work, flags_at, false),
        Action::ParallelWithReductions => parallel::run(call, None, 3, true),
        Action::ParallelStart(work) => parallel::start(call, work),
        Action::ParallelEnd => parallel::end(&call),
        Action::Begin(construct) => {
            steps::enter([construct], address);
            call.make()
        }
        Action::End(construct) => then_leave(construct),
        Action::EndWithBarrier => {
            steps::enter_after_work(Construct::ImplicitBarrier, address);
            then_leave(Construct::ImplicitBarrier)
        }
        Action::EndTaskgroup => {
            steps::enter([Construct::Taskwait], address);
            let result = call.make();
            steps::leave([Construct::Taskwait, Construct::Taskgroup]);
            result
        }
        Action::BeginCopyingSingle => {
            steps::enter([Construct::CopyingSingle], address);
            let values = call.make();
            match values {
                0 => steps::enter([Construct::SingleBlock], address),
                _ => steps::leave([Construct::CopyingSingle]),
            }
            values
        }
        Action::EndCopyingSingle => {
            steps::leave([Construct::SingleBlock]);
            then_leave(Construct::CopyingSingle)
        }
        Action::Around(construct) => {
            steps::enter([construct], address);
            then_leave(construct)
        }
        Action::Claim(construct) => claim(construct, unnamed),
        Action::Yield(construct) => give_up(construct, unnamed),
        Action::ClaimNamed => claim(Exclusive::Critical, first),
        Action::YieldNamed => give_up(Exclusive::Critical, first),
        Action::Task => task::create(call),
        Action::Taskloop => task::create_loop(call),
        Action::SetLock | Action::TestLock | Action::UnsetLock => lock_routine(function, &call),
    }
}

fn lock_routine(function: &Function, call: &Call) -> usize {
    let name = function.name.trim_end_matches(['\0', '_']).as_bytes();
    let region = (function.region).get(name, RegionRole::WRAPPER, Paradigm::OPENMP);
    let lock = call.arguments[0];
    if let Some(step) = Step::now() {
        step.enter(region);
        if matches!(function.action, Action::UnsetLock) {
            step.release(Paradigm::OPENMP, lock);
        }
    }
    let result = call.make();
    if let Some(step) = Step::now() {
        let has_got = match function.action {
            Action::SetLock => true,
            Action::TestLock => result as u32 != 0,
            _ => false,
        };
        if has_got {
            step.acquire(Paradigm::OPENMP, lock);
        }
        step.leave(region);
    }
    result
}
