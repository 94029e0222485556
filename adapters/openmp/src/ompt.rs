//! The tool that LLVM's and Intel's runtimes look for. Numbers and signatures are OpenMP 5.1's.
//!
//! The runtime passes pointers to words of its own that it keeps for the tool, or null.

use crate::construct::Construct;
use crate::steps::{self, Exclusive};
use crate::tasks::Task;
use partitur_interpose::loader::{self, Address};
use partitur_runtime::{Fork, Step};
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const BEGIN: c_int = 1;
const PARALLEL_IS_LEAGUE: c_int = 0x4000_0000;
const TASK_IS_INITIAL: c_int = 0x1;
const TASK_IS_EXPLICIT: c_int = 0x4;
const TASK_IS_TASKWAIT: c_int = 0x10;
const TASK_IS_UNTIED: c_int = 0x1000_0000;

type Team = Option<&'static Fork>;
type Unused = usize;

/// The instruction that has made a call, or 0.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct ReturnAddress(usize);

impl ReturnAddress {
    fn call(self) -> usize {
        crate::gomp::true_caller(self.0).saturating_sub(1)
    }
}

static HAS_LEAGUES: AtomicBool = AtomicBool::new(false);

/// LLVM runs a `teams` construct with regions and a barrier of its own, outside all teams.
#[inline]
fn is_of_league() -> bool {
    HAS_LEAGUES.load(Relaxed) && !Step::is_in_team()
}

extern "C" fn parallel_begin(
    _: Unused,
    _: Unused,
    team: Option<&mut Team>,
    requested: c_uint,
    flags: c_int,
    from: ReturnAddress,
) {
    if let Some(team) = team {
        let is_league = flags & PARALLEL_IS_LEAGUE != 0;
        if is_league {
            HAS_LEAGUES.store(true, Relaxed);
        }
        let is_team = !(is_league || from.0 == 0 && is_of_league());
        *team = is_team
            .then(|| steps::fork(from.call(), requested, 0))
            .flatten();
    }
}

thread_local! {
    /// Whether the closing barrier has ended the team whose [`parallel_end`] is to come.
    static HAS_JOINED: Cell<bool> = const { Cell::new(false) };
}

/// LLVM has given up the team by now, and another thread may have freed its word.
extern "C" fn parallel_end(_: Unused, _: Unused, _: c_int, _: Unused) {
    // Only a team of one, which has no barrier, is still to be ended.
    if !HAS_JOINED.take() {
        Step::now().inspect(|step| _ = step.join(Fork::is_alone));
    }
}

extern "C" fn implicit_task(
    endpoint: c_int,
    team: Option<&Team>,
    _: Unused,
    size: c_uint,
    index: c_uint,
    flags: c_int,
) {
    if endpoint == BEGIN
        && flags & TASK_IS_INITIAL == 0
        && let Some(&Some(fork)) = team
        && let Some(step) = Step::now()
    {
        step.begin_team(fork, index, size);
    }
}

extern "C" fn work(
    kind: c_int,
    endpoint: c_int,
    _: Unused,
    _: Unused,
    _: u64,
    from: ReturnAddress,
) {
    const SINGLE_EXECUTOR: c_int = 3;
    let construct = match kind {
        1 | 10..=13 => Construct::Loop,
        2 => Construct::Sections,
        SINGLE_EXECUTOR | 4 => Construct::Single,
        5 => Construct::Workshare,
        7 => Construct::Taskloop,
        _ => return,
    };
    match (endpoint == BEGIN, kind == SINGLE_EXECUTOR) {
        (true, _) if construct == Construct::Taskloop => steps::enter([construct], from.call()),
        (true, is_executor) => {
            steps::enter_after_work(construct, from.call());
            if is_executor {
                steps::enter([Construct::SingleBlock], from.call());
            }
        }
        (false, true) => steps::leave([Construct::SingleBlock, construct]),
        (false, false) => steps::leave([construct]),
    }
}

extern "C" fn masked(endpoint: c_int, _: Unused, _: Unused, from: ReturnAddress) {
    match endpoint {
        BEGIN => steps::enter([Construct::Masked], from.call()),
        _ => steps::leave([Construct::Masked]),
    }
}

extern "C" fn sync_region(
    kind: c_int,
    endpoint: c_int,
    team: Option<&Team>,
    task: Option<&Task>,
    from: ReturnAddress,
) {
    const IMPLICIT: c_int = 2;
    const IMPLICIT_AFTER_PARALLEL: c_int = 9;
    let construct = match kind {
        1 | 3 => Construct::Barrier,
        IMPLICIT | 4 | 8 | IMPLICIT_AFTER_PARALLEL => Construct::ImplicitBarrier,
        5 => Construct::Taskwait,
        6 => Construct::Taskgroup,
        _ => return,
    };
    // Before OpenMP 5.1 all implicit barriers are of one kind. The closing one begins where its
    // parallel region does, or nowhere, and ends without a team.
    let is_closing = match (kind, endpoint) {
        (IMPLICIT, BEGIN) => from.0 == 0 || from.call() == Step::place(),
        (IMPLICIT, _) => team.is_none(),
        _ => kind == IMPLICIT_AFTER_PARALLEL,
    };
    let is_leagues = construct == Construct::ImplicitBarrier && is_of_league();
    if is_leagues || is_closing && !Step::is_in_team() {
        return;
    }
    match (endpoint == BEGIN, is_closing) {
        (true, true) => steps::enter_closing_barrier(),
        (true, false) if matches!(kind, 5 | 6) => steps::enter([construct], from.call()),
        (true, false) => steps::enter_after_work(construct, from.call()),
        (false, _) => {
            if let Some(step) = Step::now() {
                task.inspect(|task| _ = task.return_to(&step));
                if is_closing {
                    HAS_JOINED.set(step.join(|_| true));
                } else {
                    step.leave_where(|region| construct.has(region));
                }
            }
        }
    }
}

/// Only in a taskgroup is the waiting less than the whole construct.
extern "C" fn sync_region_wait(
    kind: c_int,
    endpoint: c_int,
    _: Unused,
    task: Option<&Task>,
    from: ReturnAddress,
) {
    const TASKGROUP: c_int = 6;
    if kind == TASKGROUP && endpoint == BEGIN {
        steps::enter([Construct::Taskwait], from.call());
    } else if kind == TASKGROUP
        && let Some(step) = Step::now()
    {
        task.inspect(|task| _ = task.return_to(&step));
        step.leave_where(|region| Construct::Taskwait.has(region));
    }
}

fn exclusive(kind: c_int) -> Option<Exclusive> {
    match kind {
        5 => Some(Exclusive::Critical),
        6 => Some(Exclusive::Atomic),
        7 => Some(Exclusive::Ordered),
        _ => None,
    }
}

extern "C" fn mutex_acquire(kind: c_int, _: c_uint, _: c_uint, _: u64, from: ReturnAddress) {
    exclusive(kind).inspect(|it| it.wait(from.call()));
}

extern "C" fn mutex_acquired(kind: c_int, lock: usize, from: ReturnAddress) {
    exclusive(kind).inspect(|it| it.begin(lock, from.call()));
}

extern "C" fn mutex_released(kind: c_int, lock: usize, _: Unused) {
    exclusive(kind).inspect(|it| it.end(lock));
}

extern "C" fn task_create(
    _: Unused,
    _: Unused,
    task: Option<&mut Task>,
    flags: c_int,
    _: c_int,
    from: ReturnAddress,
) {
    if flags & TASK_IS_TASKWAIT != 0 {
        steps::enter([Construct::Taskwait], from.call());
    } else if let Some(task) = task.filter(|_| flags & TASK_IS_EXPLICIT != 0) {
        *task = Task::create(from.call(), flags & TASK_IS_UNTIED != 0);
    }
}

extern "C" fn task_schedule(prior: *mut Task, status: c_int, next: *mut Task) {
    let (is_over, is_switch) = (matches!(status, 1 | 3 | 4), matches!(status, 2 | 7));
    if status == 8 {
        return steps::leave([Construct::Taskwait]);
    }
    // The fulfilment of a detached task's event may come from any thread, and takes no time.
    if !(is_over || is_switch) || prior.is_null() {
        return;
    }
    let Some(step) = Step::now() else { return };
    // SAFETY: these tasks are alive during the call, and one thread at a time schedules each.
    let (task, other) = unsafe {
        (
            &mut *prior,
            if next == prior {
                None
            } else {
                Some(next.as_mut())
            },
        )
    };
    match other {
        _ if is_over => task.complete(&step),
        Some(Some(next)) => task.switch_to(next, &step),
        Some(None) => {}
        None => task.switch_to_itself(&step),
    }
}

type SetCallback = extern "C" fn(event: c_int, callback: *const ()) -> c_int;
type LookUp = extern "C" fn(name: *const c_char) -> Option<SetCallback>;

extern "C" fn initialize(look_up: LookUp, _: c_int, _: Unused) -> c_int {
    let Some(set_callback) = look_up(c"ompt_set_callback".as_ptr()) else {
        return 0;
    };
    for (event, callback) in [
        (3, parallel_begin as *const ()),
        (4, parallel_end as _),
        (5, task_create as _),
        (6, task_schedule as _),
        (7, implicit_task as _),
        (16, sync_region_wait as _),
        (17, mutex_released as _),
        (20, work as _),
        (21, masked as _),
        (23, sync_region as _),
        (26, mutex_acquire as _),
        (27, mutex_acquired as _),
    ] {
        set_callback(event, callback);
    }
    1
}

extern "C" fn finalize(_: Unused) {}

#[repr(C)]
struct Tool {
    initialize: extern "C" fn(LookUp, c_int, Unused) -> c_int,
    finalize: extern "C" fn(Unused),
    data: u64,
}

/// The runtime may write to `data`.
static mut TOOL: Tool = Tool {
    initialize,
    finalize,
    data: 0,
};

#[unsafe(no_mangle)]
extern "C" fn ompt_start_tool(version: c_uint, runtime: *const c_char) -> *mut Tool {
    type Start = extern "C" fn(c_uint, *const c_char) -> *mut Tool;
    if crate::is_wanted() {
        return &raw mut TOOL;
    }
    // A runtime serves one tool, and asks only the first.
    loader::next(c"ompt_start_tool").map_or(ptr::null_mut(), |next| {
        // SAFETY: the standard gives the symbol this type.
        unsafe { transmute::<Address, Start>(next)(version, runtime) }
    })
}
