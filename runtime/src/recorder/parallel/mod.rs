//! What a recorder does for teams, tasks, locks and created threads.

mod lives;
mod locks;
mod tasks;
mod teams;

pub use lives::ThreadName;
pub use tasks::{Suspended, TaskId};
pub use teams::Fork;

use super::Recorder;
use crate::event::Event;
use crate::{RegionId, clock, gate, os, tls, tree};
use partitur_spool::Definition;
use partitur_spool::layout::{Node, RecordKind};
use partitur_spool::memory::Pages;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

const SCOPES_AT_A_TIME: usize = 16;

/// A team that the thread is in, or a task that it runs. Each depth has one, which is used again.
#[derive(Default)]
struct Scope {
    outer: Option<&'static Scope>,
    inner: Cell<Option<&'static Scope>>,
    /// The node that was innermost when it began.
    interrupted: Cell<Option<&'static Node>>,
    /// The node that its regions are under.
    base: Cell<Option<&'static Node>>,
    /// The team's id in the trace, if the trace has it, and the thread's number there.
    team: Cell<Option<u32>>,
    index: Cell<u32>,
    /// The task that the trace says is running.
    task: Cell<TaskId>,
    /// The adapter's name for the task; 0 for a team.
    key: Cell<u64>,
    /// How many tasks of this team are interrupted beneath it.
    layer: Cell<u32>,
    /// Whether the task has events of its own.
    is_traced: Cell<bool>,
    /// The adapter's word for the construct.
    place: Cell<usize>,
    /// For the teams that the thread forks at this depth.
    fork: Cell<Option<&'static Fork>>,
    /// The last team and number that it was journaled as a member of, alone and with others.
    journaled: [Cell<Option<(u32, u32)>>; 2],
}

/// A recorder's part of the state.
#[derive(Default)]
pub(super) struct State {
    scope: Cell<Option<&'static Scope>>,
    outermost: Cell<Option<&'static Scope>>,
    spare: Cell<Pages>,
    /// Scopes that found no memory.
    missing: Cell<u32>,
    /// Its scope as a worker, until it learns that the team has ended.
    working: Cell<Option<&'static Scope>>,
    is_named: Cell<bool>,
    is_in_contingent: Cell<bool>,
    generation: Cell<u32>,
    held: locks::Held,
}

impl State {
    /// For the next thread.
    pub fn restart(&self) {
        for scope in std::iter::successors(self.outermost.get(), |scope| scope.inner.get()) {
            scope.journaled.iter().for_each(|last| last.set(None));
            scope.fork.get().inspect(|fork| fork.forget_teams());
        }
        self.scope.set(None);
        self.missing.set(0);
        self.working.set(None);
        self.is_named.set(false);
        self.is_in_contingent.set(false);
        self.held.clear();
    }

    /// The scope inside the current one, which it does not enter.
    #[inline(always)]
    fn next(&self) -> Option<&'static Scope> {
        let outer = self.scope.get();
        let link = outer.map_or(&self.outermost, |scope| &scope.inner);
        if link.get().is_none() {
            link.set(self.add(outer));
        }
        link.get().filter(|_| self.missing.get() == 0)
    }

    #[cold]
    fn add(&self, outer: Option<&'static Scope>) -> Option<&'static Scope> {
        let mut spare = self.spare.take();
        if spare.remaining() == 0 {
            spare = os::shielded(|| Pages::private(SCOPES_AT_A_TIME * size_of::<Scope>()))?;
        }
        let scope = spare.place(Scope {
            outer,
            ..Scope::default()
        });
        self.spare.set(spare);
        scope
    }
}

/// One moment of the calling thread, at which an adapter of threads records several things.
///
/// The recorder counts as busy until this is dropped, so never keep it across a call that can block
/// or run the program's code. While recording is off, what was begun before is still ended.
#[must_use]
pub struct Step {
    pub(super) recorder: &'static Recorder,
    pass: Cell<u64>,
}

impl Step {
    /// At the present time. Starts the measurement, and gives the thread a location, if need be.
    #[inline(always)]
    pub fn now() -> Option<Self> {
        Self::begin(true)
    }

    /// At the time of the thread's latest event.
    #[inline(always)]
    pub fn since_last_event() -> Option<Self> {
        Self::begin(false)
    }

    #[inline(always)]
    fn begin(reads_clock: bool) -> Option<Self> {
        if let Some(recorder) = tls::recorder()
            && let Some(pass) = recorder.begin_fast()
        {
            recorder.leave_ended_team();
            if reads_clock {
                recorder.advance(clock::counter());
            }
            let pass = pass.into();
            return Some(Self { recorder, pass });
        }
        Self::begin_general(reads_clock)
    }

    #[inline(never)]
    fn begin_general(reads_clock: bool) -> Option<Self> {
        if tls::recorder().is_some_and(|recorder| recorder.pass.load(Relaxed) == gate::BUSY) {
            return None;
        }
        crate::dispatch::record(Event::default());
        let recorder = tls::recorder()?;
        let step = Self {
            recorder,
            pass: recorder.pass.load(Relaxed).into(),
        };
        recorder.set_busy();
        if recorder.session.has_stopped() {
            return None;
        }
        recorder.meter.inspect(|meter| meter.read(false));
        if reads_clock {
            recorder.advance(recorder.session.clock.now());
        }
        Some(step)
    }

    /// Whether the calling thread has a location, and is not in the middle of our own work.
    #[inline(always)]
    pub fn is_thread_measured() -> bool {
        tls::recorder().is_some_and(|recorder| recorder.pass.load(Relaxed) != gate::BUSY)
    }

    #[inline(always)]
    fn state(&self) -> &'static State {
        &self.recorder.parallel
    }

    #[inline(always)]
    fn time(&self) -> u64 {
        self.recorder.latest_time()
    }

    /// Whether something that begins now goes into the trace.
    #[inline(always)]
    fn is_tracing(&self) -> bool {
        self.recorder.is_tracing() && !self.recorder.is_paused()
    }

    #[inline(always)]
    fn write(&self, event: partitur_otf2::Event) {
        self.recorder.note_event(&[], &event);
    }

    /// The general path may have changed the recorder's mode.
    #[inline(never)]
    fn in_general(&self, work: impl FnOnce(&Recorder)) {
        work(self.recorder);
        self.recorder.make_room();
        self.pass.set(gate::GENERAL);
    }

    /// Begins a visit of `region`.
    #[inline]
    pub fn enter(&self, region: RegionId) {
        self.enter_as(region, true);
    }

    #[inline]
    fn enter_as(&self, region: RegionId, is_visit: bool) {
        let (recorder, time) = (self.recorder, self.time());
        let key = RecordKind::Region.key(region.0);
        if self.pass.get() != gate::GENERAL
            && let Some(node) = recorder.tree.find(recorder.innermost(), key, None)
        {
            recorder.push(node, region.0, time, is_visit);
            recorder.make_room();
        } else if region != RegionId::IGNORED {
            self.in_general(|recorder| recorder.enter_any(region, is_visit, || time));
        }
    }

    /// Ends the innermost visit, which should be of `region`.
    #[inline]
    pub fn leave(&self, region: RegionId) {
        let (recorder, time) = (self.recorder, self.time());
        let node = recorder.innermost();
        if self.pass.get() != gate::GENERAL && node.ended_by.load(Relaxed) == region.0 {
            recorder.pop(node, region.0, time);
            recorder.make_room();
        } else if region != RegionId::IGNORED {
            self.in_general(|recorder| recorder.leave_any(region.index(), time));
        }
    }

    /// Ends the innermost visit in the current team or task whose region `is_meant`, and says
    /// whether there was one.
    #[inline]
    pub fn leave_where(&self, is_meant: impl Fn(RegionId) -> bool) -> bool {
        let base = self.state().scope.get().and_then(|scope| scope.base.get());
        let found = tree::path(self.recorder.innermost())
            .take_while(|&node| base.is_none_or(|base| !ptr::eq(base, node)))
            .filter_map(|node| tree::region_of(node).map(RegionId))
            .find(|&region| is_meant(region));
        // What found no room in the tree cannot be told apart.
        let is_untracked = self.recorder.untracked.get() > 0;
        if let Some(region) = found.or(is_untracked.then_some(RegionId::UNDEFINED)) {
            self.leave(region);
        }
        found.is_some() && !is_untracked
    }

    /// Whether the calling thread is in a recorded team or task.
    #[inline]
    pub fn is_in_team() -> bool {
        tls::recorder().is_some_and(|recorder| recorder.parallel.scope.get().is_some())
    }

    /// The `place` that the current team or task was begun with, or 0.
    pub fn place() -> usize {
        let scope = tls::recorder().and_then(|recorder| recorder.parallel.scope.get());
        scope.map_or(0, |scope| scope.place.get())
    }

    /// Ends whatever is open in `scope`, and goes back to the one around it.
    #[inline]
    fn close(&self, scope: &'static Scope) {
        if self.recorder.selected_under.get().is_some() {
            self.pass.set(gate::GENERAL);
        }
        self.recorder.close_scope(scope, self.time());
    }
}

impl Drop for Step {
    #[inline(always)]
    fn drop(&mut self) {
        self.recorder.end_notes(self.pass.get());
    }
}

impl Recorder {
    fn close_scope(&self, scope: &'static Scope, time: u64) {
        self.untracked.set(0);
        let is_inside = |node: &Node| {
            scope.base.get().is_none_or(|base| !ptr::eq(base, node))
                && tree::region_of(node).is_some()
        };
        while is_inside(self.innermost()) {
            self.leave_innermost(time);
        }
        self.parallel.scope.set(scope.outer);
    }

    /// Moves to a node that is no region, or back from one.
    fn move_to(&self, node: &'static Node, time: u64) {
        self.outside_pause(time, || self.tree.current.set(node));
    }

    #[cold]
    fn journal(&self, fact: &Definition) {
        self.note_cold_work();
        os::shielded(|| self.session.registry.note(fact));
    }
}
