//! Follows tasks through OMPT, which gives a tool one word for each.
//!
//! LLVM runs an untied task in parts, each of which may be on another thread. The thread that runs
//! the last part may never hear of the end, which another then reports.

use crate::construct::Construct;
use partitur_runtime::{RegionId, Step, Suspended, TaskId};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

const CREATOR_SHIFT: u32 = TaskId::GENERATION_BITS;
const REGION_SHIFT: u32 = CREATOR_SHIFT + 13;
const FLAG_SHIFT: u32 = REGION_SHIFT + 21;
const IS_TRACED: u64 = 1 << FLAG_SHIFT;
const HAS_STARTED: u64 = 2 << FLAG_SHIFT;
const HAS_OPEN_REGIONS: u64 = 4 << FLAG_SHIFT;

/// By the address of the task's word. Few tasks move while they have a region open.
static OPEN_REGIONS: Mutex<BTreeMap<usize, Suspended>> = Mutex::new(BTreeMap::new());

fn open_regions() -> MutexGuard<'static, BTreeMap<usize, Suspended>> {
    OPEN_REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An explicit task, or 0 for any other: LLVM aborts at a wait for dependences if a worker's
/// implicit task has ever had a value.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Task(u64);

impl Task {
    pub fn create(address: usize, is_untied: bool) -> Self {
        let construct = [Construct::Task, Construct::UntiedTask][usize::from(is_untied)];
        let (creation, region) = (Construct::CreateTask.at(address), construct.at(address));
        let Some(step) = Step::now() else {
            return Self(0);
        };
        step.enter(creation);
        let id = step.create_task();
        step.leave(creation);
        let region = if region == RegionId::IGNORED {
            0
        } else {
            region.index()
        };
        let creator = id.creator % (1 << (REGION_SHIFT - CREATOR_SHIFT));
        Self(
            u64::from(id.generation)
                | u64::from(creator) << CREATOR_SHIFT
                | u64::from(region) << REGION_SHIFT
                | (u64::from(id.is_traced) * IS_TRACED),
        )
    }

    fn bits(self, from: u32, to: u32) -> u32 {
        ((self.0 & ((1 << to) - 1)) >> from) as u32
    }

    fn key(self) -> u64 {
        self.0 & (IS_TRACED - 1)
    }

    fn id(self) -> TaskId {
        TaskId {
            creator: self.bits(CREATOR_SHIFT, REGION_SHIFT),
            generation: self.bits(0, CREATOR_SHIFT),
            is_traced: self.0 & IS_TRACED != 0,
        }
    }

    fn region(self) -> RegionId {
        match self.bits(REGION_SHIFT, FLAG_SHIFT) {
            0 => RegionId::IGNORED,
            region => RegionId(region),
        }
    }

    fn is_running(self, step: &Step) -> bool {
        step.tasks().next() == Some(self.key())
    }

    /// Goes back to this task, if the thread is in it, from parts that have ended unreported.
    pub fn return_to(self, step: &Step) -> bool {
        let above = match self.key() {
            0 => Some(step.tasks().count()),
            key => step.tasks().position(|open| open == key),
        };
        for _ in 0..above.unwrap_or(0) {
            step.suspend_task(RegionId::IGNORED);
        }
        above.is_some()
    }

    fn begin(&mut self, step: &Step, place: usize) {
        let is_visit = self.0 & HAS_STARTED == 0;
        step.begin_task(self.id(), (self.key(), place), self.region(), is_visit);
        if self.0 & HAS_OPEN_REGIONS != 0 {
            let open = open_regions().remove(&(&raw const *self).addr());
            open.inspect(|open| step.resume(open));
        }
        self.0 = self.0 & !HAS_OPEN_REGIONS | HAS_STARTED;
    }

    fn suspend(&mut self, step: &Step) {
        if let Some(open) = step.suspend_task(self.region()) {
            open_regions().insert((&raw const *self).addr(), open);
            self.0 |= HAS_OPEN_REGIONS;
        }
    }

    pub fn complete(&mut self, step: &Step) {
        if self.key() != 0 && self.return_to(step) {
            step.end_task();
        } else {
            step.complete_task(self.id());
        }
        // LLVM reports each part of a cancelled untied task as its end.
        self.0 &= !IS_TRACED;
    }

    /// An untied task that cannot be queued gives way to itself, and then goes on at once.
    pub fn switch_to_itself(&mut self, step: &Step) {
        if self.is_running(step) {
            self.suspend(step);
        } else if self.key() != 0 {
            self.begin(step, Step::place());
        }
    }

    pub fn switch_to(&mut self, next: &mut Self, step: &Step) {
        self.return_to(step);
        let is_new = next.0 & HAS_STARTED == 0;
        if next.key() != 0 && (is_new || !step.tasks().any(|open| open == next.key())) {
            return next.begin(step, Step::place());
        }
        if self.is_running(step) {
            self.suspend(step);
        }
        next.return_to(step);
    }
}
