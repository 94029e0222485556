//! What is recorded for a construct, whichever runtime tells of it.

use crate::construct::Construct;
use partitur_otf2::Paradigm;
use partitur_runtime::{Fork, Step};
use std::ptr;

/// Begins these constructs, each inside the one before.
#[inline]
pub(crate) fn enter<const N: usize>(constructs: [Construct; N], address: usize) {
    let regions = constructs.map(|construct| construct.at(address));
    if let Some(step) = Step::now() {
        regions.into_iter().for_each(|region| step.enter(region));
    }
}

#[inline]
fn leave_in(step: &Step, construct: Construct) {
    step.leave_where(|region| construct.has(region));
}

/// Ends these constructs in turn, as far as they are open.
#[inline]
pub(crate) fn leave<const N: usize>(constructs: [Construct; N]) {
    if let Some(step) = Step::now() {
        constructs.into_iter().for_each(|it| leave_in(&step, it));
    }
}

/// Begins a barrier or a worksharing construct. Neither can be inside the latter, so one that is
/// still open was cancelled, or has an end that the runtime does not report.
#[inline]
pub(crate) fn enter_after_work(construct: Construct, address: usize) {
    use Construct::{Loop, Sections, Single, SingleBlock, Workshare};
    let region = construct.at(address);
    if let Some(step) = Step::now() {
        let work = [Loop, Sections, Single, SingleBlock, Workshare];
        while step.leave_where(|region| work.iter().any(|it| it.has(region))) {}
        step.enter(region);
    }
}

#[inline]
pub(crate) fn fork(address: usize, requested: u32, placement: u32) -> Option<&'static Fork> {
    let region = Construct::Parallel.at(address);
    Step::now()?.fork(region, address, requested, placement)
}

/// The thread has done its share of a parallel region, and waits for the others.
#[inline]
pub(crate) fn enter_closing_barrier() {
    enter_after_work(Construct::ImplicitBarrier, Step::place());
}

#[inline]
pub(crate) fn join(fork: &Fork) {
    // In a child process, `fork` may be the parent's.
    Step::now().inspect(|step| _ = step.join(|own| ptr::eq(own, fork)));
}

/// A construct that one thread at a time is in. Its own time is the waiting; its block's, the work.
#[derive(Clone, Copy)]
pub(crate) enum Exclusive {
    Critical,
    Ordered,
    Atomic,
}

impl Exclusive {
    fn constructs(self) -> (Construct, Option<Construct>) {
        match self {
            Self::Critical => (Construct::Critical, Some(Construct::CriticalBlock)),
            Self::Ordered => (Construct::Ordered, Some(Construct::OrderedBlock)),
            Self::Atomic => (Construct::Atomic, None),
        }
    }

    #[inline]
    pub fn wait(self, address: usize) {
        enter([self.constructs().0], address);
    }

    /// `lock` tells critical sections with different names apart.
    #[inline]
    pub fn begin(self, lock: usize, address: usize) {
        if let Some(block) = self.constructs().1.map(|block| block.at(address))
            && let Some(step) = Step::now()
        {
            if matches!(self, Self::Critical) {
                step.acquire(Paradigm::OPENMP, lock);
            }
            step.enter(block);
        }
    }

    #[inline]
    pub fn end(self, lock: usize) {
        let (whole, block) = self.constructs();
        if let Some(step) = Step::now() {
            block.inspect(|&block| leave_in(&step, block));
            if matches!(self, Self::Critical) {
                step.release(Paradigm::OPENMP, lock);
            }
            leave_in(&step, whole);
        }
    }
}
