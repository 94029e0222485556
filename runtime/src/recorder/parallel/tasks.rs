//! Tasks, which run under the region that they interrupt.
//!
//! A task that interrupts another takes its place instead: call paths that nested them would
//! multiply with every level of a recursion. The interrupted task's regions are left and resumed.
//! Its nodes stay taken meanwhile, so each depth has its own, under a node of the kind `Layer`.

use super::{Recorder, Scope, Step};
use crate::{RegionId, gate, tree};
use partitur_otf2::{CommId, Event};
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, ptr};

/// A task with more open regions is not set aside, and cannot take them all to another thread.
const MAX_OPEN: usize = 32;

/// A task's name in its team.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct TaskId {
    /// The number of the thread that created it.
    pub creator: u32,
    /// Counts that thread's tasks from 1, and wraps to stay within [`TaskId::GENERATION_BITS`].
    pub generation: u32,
    /// Whether the trace has its creation.
    pub is_traced: bool,
}

impl TaskId {
    /// So that an adapter can keep a task in one word.
    pub const GENERATION_BITS: u32 = 26;

    pub(super) fn implicit(creator: u32) -> Self {
        Self {
            creator,
            ..Self::default()
        }
    }
}

/// The regions that an unfinished task had open inside its own.
pub struct Suspended([u32; MAX_OPEN]);

/// The nodes from `node` up to `base`, without that.
fn nodes_above(node: &'static Node, base: Option<&Node>) -> impl Iterator<Item = &'static Node> {
    tree::path(node).take_while(move |&node| base.is_none_or(|base| !ptr::eq(base, node)))
}

macro_rules! task_event {
    ($name:ident, $team:expr, $task:expr) => {
        Event::$name {
            team: CommId($team),
            creator: $task.creator,
            generation: $task.generation,
        }
    };
}

impl Step {
    /// Names a new task.
    #[inline]
    pub fn create_task(&self) -> TaskId {
        let (state, scope) = (self.state(), self.state().scope.get());
        let generation = state.generation.get() % ((1 << TaskId::GENERATION_BITS) - 1) + 1;
        state.generation.set(generation);
        let team = scope.and_then(|scope| scope.team.get());
        let team = team.filter(|_| self.is_tracing());
        let task = TaskId {
            creator: scope.map_or(0, |scope| scope.index.get()),
            generation,
            is_traced: team.is_some(),
        };
        if let Some(team) = team {
            self.write(task_event!(ThreadTaskCreate, team, task));
        }
        task
    }

    /// Turns to a task and enters its `region`, for the first time if `is_visit`. `key`, which is
    /// not 0, and `place` are the adapter's own.
    #[inline]
    pub fn begin_task(
        &self,
        task: TaskId,
        (key, place): (u64, usize),
        region: RegionId,
        is_visit: bool,
    ) {
        let (recorder, state) = (self.recorder, self.state());
        let Some(scope) = state.next() else {
            return state.missing.set(state.missing.get() + 1);
        };
        let outer = scope.outer;
        let team = outer.and_then(|outer| outer.team.get());
        let running = outer.map_or(TaskId::default(), |outer| outer.task.get());
        scope.interrupted.set(Some(recorder.innermost()));
        scope.team.set(team);
        scope.index.set(outer.map_or(0, |outer| outer.index.get()));
        scope.is_traced.set(task.is_traced && team.is_some());
        (scope.task).set(if scope.is_traced.get() { task } else { running });
        scope.key.set(key);
        scope.place.set(place);
        let other_task = outer.filter(|outer| outer.key.get() != 0);
        (scope.layer).set(other_task.map_or(0, |outer| outer.layer.get() + 1));
        other_task.inspect(|outer| _ = recorder.set_aside(outer, self.time()));
        scope.base.set(Some(recorder.innermost()));
        state.scope.set(Some(scope));
        if let Some(team) = team.filter(|_| scope.is_traced.get()) {
            let implicit = u64::from(scope.index.get()) << 32 | u64::from(team);
            (recorder.location.get().implicit_task).store(implicit, Relaxed);
            self.write(task_event!(ThreadTaskSwitch, team, task));
        }
        self.enter_as(region, is_visit);
    }

    /// Enters again what the task that has just been turned to had open.
    pub fn resume(&self, Suspended(regions): &Suspended) {
        for &region in regions.iter().rev().filter(|&&region| region != 0) {
            self.enter_as(RegionId(region), false);
        }
    }

    /// The keys of the tasks that the thread is in, from the running one out to the current team.
    #[inline]
    pub fn tasks(&self) -> impl Iterator<Item = u64> {
        let scopes = iter::successors(self.state().scope.get(), |scope| scope.outer);
        scopes.map(|it| it.key.get()).take_while(|&key| key != 0)
    }

    /// Turns away from the running task, which some thread will go on with.
    pub fn suspend_task(&self, own: RegionId) -> Option<Suspended> {
        let base = self.state().scope.get()?.base.get();
        let open = nodes_above(self.recorder.innermost(), base).filter_map(tree::region_of);
        let mut regions = [0; MAX_OPEN];
        iter::zip(&mut regions, open.filter(|&region| region != own.index()))
            .for_each(|(slot, region)| *slot = region);
        self.leave_task(false);
        (regions[0] != 0).then_some(Suspended(regions))
    }

    /// The running task has ended.
    #[inline]
    pub fn end_task(&self) {
        self.leave_task(true);
    }

    /// A task has ended that this thread does not run.
    pub fn complete_task(&self, task: TaskId) {
        let team = self.state().scope.get().and_then(|scope| scope.team.get());
        if let Some(team) = team.filter(|_| task.is_traced) {
            self.write(task_event!(ThreadTaskComplete, team, task));
        }
    }

    #[inline]
    fn leave_task(&self, is_complete: bool) {
        let (recorder, state) = (self.recorder, self.state());
        if let Some(missing) = state.missing.get().checked_sub(1) {
            return state.missing.set(missing);
        }
        let Some(scope) = state.scope.get().filter(|scope| scope.key.get() != 0) else {
            return;
        };
        self.close(scope);
        if let (Some(team), Some(outer), true) =
            (scope.team.get(), scope.outer, scope.is_traced.get())
        {
            if is_complete {
                self.write(task_event!(ThreadTaskComplete, team, scope.task.get()));
            }
            self.write(task_event!(ThreadTaskSwitch, team, outer.task.get()));
        }
        if let (Some(outer), Some(node)) = (scope.outer, scope.interrupted.get())
            && !ptr::eq(node, recorder.innermost())
            && tree::kind(recorder.innermost()) == Some(RecordKind::Layer)
        {
            recorder.take_up(outer, node, self.time());
            if recorder.is_paused() {
                self.pass.set(gate::GENERAL);
            }
        }
    }
}

impl Recorder {
    /// Leaves the regions of `task` as far as time and the trace go; its function calls stay.
    fn set_aside(&self, task: &Scope, time: u64) -> Option<()> {
        let base = task.base.get()?;
        let open = || nodes_above(self.innermost(), Some(base));
        let is_plain =
            !self.is_paused() && self.untracked.get() == 0 && self.selected_under.get().is_none();
        if !is_plain || open().nth(MAX_OPEN).is_some() {
            return None;
        }
        let is_layer = tree::kind(base) == Some(RecordKind::Layer);
        let owner = if is_layer { base.parent.get()? } else { base };
        let depth = task.layer.get() + 1;
        let layer = (self.tree)
            .find(owner, RecordKind::Layer.key(depth), None)
            .or_else(|| self.add_node(owner, RecordKind::Layer, depth, 0))?;
        for node in open().filter(|node| tree::kind(node) != Some(RecordKind::Hidden)) {
            let time = self.write_counters(self.advance(time));
            self.close_counts(node);
            self.pop(node, tree::region_of(node).unwrap_or(0), time);
            self.make_room();
        }
        self.tree.current.set(layer);
        Some(())
    }

    /// Undoes [`Recorder::set_aside`], which was called in `innermost`.
    fn take_up(&self, task: &Scope, innermost: &'static Node, time: u64) {
        let (mut open, mut count) = ([innermost; MAX_OPEN], 0);
        let nodes = nodes_above(innermost, task.base.get());
        for (slot, node) in iter::zip(&mut open, nodes) {
            (*slot, count) = (node, count + 1);
        }
        self.outside_pause(time, || {
            for &node in open.iter().take(count).rev() {
                if tree::kind(node) != Some(RecordKind::Hidden) {
                    let time = self.write_counters(self.advance(time));
                    self.open_counts(node);
                    self.push(node, tree::region_of(node).unwrap_or(0), time, false);
                    self.make_room();
                }
            }
            self.tree.current.set(innermost);
        });
    }
}
