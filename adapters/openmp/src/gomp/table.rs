//! The functions that we stand in for. Those that only fetch a loop's next chunk are left alone.

use super::{Action, Action::*, Function};
use crate::construct::Construct::{self, Loop, Sections};
use crate::steps::Exclusive::{Atomic, Critical, Ordered};

const fn parallel(work: Option<Construct>, flags_at: usize) -> Action {
    Parallel { work, flags_at }
}

pub(super) fn all() -> &'static [Function] {
    &FUNCTIONS
}

partitur_interpose::entry_points! {
    FUNCTIONS: Function = Function::new, super::call;

    GOMP_parallel(parallel(None, 3));
    GOMP_parallel_reductions(ParallelWithReductions);
    GOMP_parallel_sections(parallel(Some(Sections), 4));
    GOMP_parallel_loop_static(parallel(Some(Loop), 7));
    GOMP_parallel_loop_dynamic(parallel(Some(Loop), 7));
    GOMP_parallel_loop_guided(parallel(Some(Loop), 7));
    GOMP_parallel_loop_nonmonotonic_dynamic(parallel(Some(Loop), 7));
    GOMP_parallel_loop_nonmonotonic_guided(parallel(Some(Loop), 7));
    GOMP_parallel_loop_runtime(parallel(Some(Loop), 6));
    GOMP_parallel_loop_nonmonotonic_runtime(parallel(Some(Loop), 6));
    GOMP_parallel_loop_maybe_nonmonotonic_runtime(parallel(Some(Loop), 6));

    // What GCC called before version 4.9.
    GOMP_parallel_start(ParallelStart(None));
    GOMP_parallel_sections_start(ParallelStart(Some(Sections)));
    GOMP_parallel_loop_static_start(ParallelStart(Some(Loop)));
    GOMP_parallel_loop_dynamic_start(ParallelStart(Some(Loop)));
    GOMP_parallel_loop_guided_start(ParallelStart(Some(Loop)));
    GOMP_parallel_loop_runtime_start(ParallelStart(Some(Loop)));
    GOMP_parallel_end(ParallelEnd);

    GOMP_loop_start(Begin(Loop));
    GOMP_loop_static_start(Begin(Loop));
    GOMP_loop_dynamic_start(Begin(Loop));
    GOMP_loop_guided_start(Begin(Loop));
    GOMP_loop_runtime_start(Begin(Loop));
    GOMP_loop_nonmonotonic_dynamic_start(Begin(Loop));
    GOMP_loop_nonmonotonic_guided_start(Begin(Loop));
    GOMP_loop_nonmonotonic_runtime_start(Begin(Loop));
    GOMP_loop_maybe_nonmonotonic_runtime_start(Begin(Loop));
    GOMP_loop_ordered_start(Begin(Loop));
    GOMP_loop_ordered_static_start(Begin(Loop));
    GOMP_loop_ordered_dynamic_start(Begin(Loop));
    GOMP_loop_ordered_guided_start(Begin(Loop));
    GOMP_loop_ordered_runtime_start(Begin(Loop));
    GOMP_loop_doacross_start(Begin(Loop));
    GOMP_loop_doacross_static_start(Begin(Loop));
    GOMP_loop_doacross_dynamic_start(Begin(Loop));
    GOMP_loop_doacross_guided_start(Begin(Loop));
    GOMP_loop_doacross_runtime_start(Begin(Loop));
    GOMP_loop_ull_start(Begin(Loop));
    GOMP_loop_ull_static_start(Begin(Loop));
    GOMP_loop_ull_dynamic_start(Begin(Loop));
    GOMP_loop_ull_guided_start(Begin(Loop));
    GOMP_loop_ull_runtime_start(Begin(Loop));
    GOMP_loop_ull_nonmonotonic_dynamic_start(Begin(Loop));
    GOMP_loop_ull_nonmonotonic_guided_start(Begin(Loop));
    GOMP_loop_ull_nonmonotonic_runtime_start(Begin(Loop));
    GOMP_loop_ull_maybe_nonmonotonic_runtime_start(Begin(Loop));
    GOMP_loop_ull_ordered_start(Begin(Loop));
    GOMP_loop_ull_ordered_static_start(Begin(Loop));
    GOMP_loop_ull_ordered_dynamic_start(Begin(Loop));
    GOMP_loop_ull_ordered_guided_start(Begin(Loop));
    GOMP_loop_ull_ordered_runtime_start(Begin(Loop));
    GOMP_loop_ull_doacross_start(Begin(Loop));
    GOMP_loop_ull_doacross_static_start(Begin(Loop));
    GOMP_loop_ull_doacross_dynamic_start(Begin(Loop));
    GOMP_loop_ull_doacross_guided_start(Begin(Loop));
    GOMP_loop_ull_doacross_runtime_start(Begin(Loop));
    GOMP_loop_end(EndWithBarrier);
    GOMP_loop_end_cancel(EndWithBarrier);
    GOMP_loop_end_nowait(End(Loop));
    GOMP_sections_start(Begin(Sections));
    GOMP_sections2_start(Begin(Sections));
    GOMP_sections_end(EndWithBarrier);
    GOMP_sections_end_cancel(EndWithBarrier);
    GOMP_sections_end_nowait(End(Sections));
    GOMP_single_start(Around(Construct::Single));
    GOMP_single_copy_start(BeginCopyingSingle);
    GOMP_single_copy_end(EndCopyingSingle);

    GOMP_barrier(Around(Construct::Barrier));
    GOMP_barrier_cancel(Around(Construct::Barrier));
    GOMP_critical_start(Claim(Critical));
    GOMP_critical_end(Yield(Critical));
    GOMP_critical_name_start(ClaimNamed);
    GOMP_critical_name_end(YieldNamed);
    GOMP_ordered_start(Claim(Ordered));
    GOMP_ordered_end(Yield(Ordered));
    GOMP_atomic_start(Claim(Atomic));
    GOMP_atomic_end(Yield(Atomic));

    GOMP_task(Task);
    GOMP_taskloop(Taskloop);
    GOMP_taskloop_ull(Taskloop);
    GOMP_taskwait(Around(Construct::Taskwait));
    GOMP_taskwait_depend(Around(Construct::Taskwait));
    GOMP_taskgroup_start(Begin(Construct::Taskgroup));
    GOMP_taskgroup_end(EndTaskgroup);

    omp_set_lock(SetLock);
    omp_test_lock(TestLock);
    omp_unset_lock(UnsetLock);
    omp_set_nest_lock(SetLock);
    omp_test_nest_lock(TestLock);
    omp_unset_nest_lock(UnsetLock);
    omp_set_lock_(SetLock);
    omp_test_lock_(TestLock);
    omp_unset_lock_(UnsetLock);
    omp_set_nest_lock_(SetLock);
    omp_test_nest_lock_(TestLock);
    omp_unset_nest_lock_(UnsetLock);
}
