//! Teams that a thread forks and joins.
//!
//! No runtime tells a worker when the closing barrier ends: it wakes only for the next team. So the
//! forking thread leaves that time in each worker's location, where the worker finds it at its next
//! event, or else the collector does.

use super::{Recorder, Scope, Step, TaskId};
use crate::{RegionId, os, tree};
use partitur_otf2::{CommId, Event, Paradigm};
use partitur_spool::layout::{Location, Node, RecordKind, threads};
use partitur_spool::memory::{self, Link};
use partitur_spool::{Definition, NONE};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

/// Workers beyond these end their team when they begin the next.
const MAX_WORKERS: usize = 8192;
/// The table that maps their ids must fit one chunk of definitions.
const MAX_TEAMS: u32 = 1_000_000;

static TEAMS: AtomicU32 = AtomicU32::new(0);

/// What the members of a team learn from the thread that forks it.
///
/// Words are stored only when they change, so that a loop of equal forks moves no cache line.
#[derive(Default)]
pub struct Fork {
    /// None while recording is off.
    node: Link<Node>,
    place: AtomicUsize,
    region: AtomicU32,
    placement: AtomicU32,
    is_traced: AtomicBool,
    parent: AtomicU32,
    /// Events name a team before its members are known. So the id of the previous team is used
    /// again where that must have the same threads, and the collector merges equal teams. These
    /// are a size times 2^32 plus an id, for a team of one and for a larger one; 0 for none.
    known: [AtomicU64; 2],
    /// Whether the present team has a new id.
    is_fresh: AtomicBool,
    size: AtomicU32,
    /// A worker was not the expected one.
    is_stale: AtomicBool,
    workers: &'static [Link<Location>],
}

macro_rules! renew {
    ($word:expr, $value:expr) => {{
        let value = $value;
        let differs = $word.load(Relaxed) != value;
        if differs {
            $word.store(value, Relaxed);
        }
        differs
    }};
}

impl Fork {
    pub(super) fn forget_teams(&self) {
        self.known.iter().for_each(|known| known.store(0, Relaxed));
    }

    /// The word that the adapter has given for the construct.
    pub fn place(&self) -> usize {
        self.place.load(Relaxed)
    }

    /// Whether its latest team has only the forking thread.
    pub fn is_alone(&self) -> bool {
        self.size.load(Relaxed) == 1
    }

    #[inline]
    fn team(&self, size: u32) -> Option<u32> {
        let known = &self.known[usize::from(size > 1)];
        let mut word = known.load(Acquire);
        if word >> 32 != size.into() {
            word = self.add_team(known, word, size);
        }
        Some(word as u32).filter(|&team| team != NONE)
    }

    /// Whichever member comes first decides.
    #[cold]
    fn add_team(&self, known: &AtomicU64, old: u64, size: u32) -> u64 {
        let count = TEAMS.fetch_update(Relaxed, Relaxed, |count| {
            (count < MAX_TEAMS).then_some(count + 1)
        });
        if count == Ok(MAX_TEAMS - 1) {
            crate::warn(
                "lost_teams",
                format_args!(
                    "the trace has no room for more than {MAX_TEAMS} nested or resized OpenMP teams; it has the regions of later ones, but not their team and task events"
                ),
            );
        }
        let team = count.map_or(NONE, |count| threads::FIRST_TEAM + count);
        let new = u64::from(size) << 32 | u64::from(team);
        self.is_fresh.store(true, Relaxed);
        // Release: whoever sees the id also sees that it is fresh.
        let word = known.compare_exchange(old, new, Release, Acquire);
        word.err().unwrap_or(new)
    }
}

#[cold]
fn new_fork() -> Option<&'static Fork> {
    os::shielded(|| {
        memory::leak(Fork {
            workers: memory::zeroed(MAX_WORKERS)?,
            ..Fork::default()
        })
    })
}

impl Step {
    /// The thread asks for a team, whose members will enter `region`. `place` is the adapter's own,
    /// and `placement` whatever besides the size decides which threads the team gets.
    #[inline]
    pub fn fork(
        &self,
        region: RegionId,
        place: usize,
        requested: u32,
        placement: u32,
    ) -> Option<&'static Fork> {
        let (scope, outer) = (self.state().next()?, self.state().scope.get());
        if scope.fork.get().is_none() {
            scope.fork.set(new_fork());
        }
        let (fork, node) = (scope.fork.get()?, self.recorder.caller());
        if self.recorder.is_paused() {
            fork.node.set(None);
        } else if !fork.node.is(node) {
            fork.node.set(Some(node));
        }
        renew!(fork.place, place);
        renew!(fork.region, region.0);
        renew!(fork.is_traced, self.is_tracing());
        if self.is_tracing() {
            let parent = outer.and_then(|outer| outer.team.get()).unwrap_or(NONE);
            let mut around = std::iter::successors(outer, |scope| scope.outer);
            let is_shared = |scope: &Scope| {
                let fork = scope.fork.get().filter(|_| scope.key.get() == 0);
                scope.index.get() > 0 || fork.is_some_and(|fork| fork.size.load(Relaxed) > 1)
            };
            renew!(fork.is_fresh, false);
            if renew!(fork.parent, parent) {
                fork.forget_teams();
            }
            // Nested teams get whichever threads are free.
            if renew!(fork.placement, placement)
                | renew!(fork.is_stale, false)
                | around.any(is_shared)
            {
                fork.known[1].store(0, Relaxed);
            }
            self.write(Event::ThreadFork {
                paradigm: Paradigm::OPENMP,
                threads: requested,
            });
        }
        Some(fork)
    }

    /// The thread begins to work as number `index` of the team, and enters its region.
    #[inline]
    pub fn begin_team(&self, fork: &'static Fork, index: u32, size: u32) {
        let (recorder, state) = (self.recorder, self.state());
        if index > 0 {
            recorder.stop_working(self.time());
        }
        let Some(scope) = state.next() else { return };
        let team = (fork.is_traced.load(Relaxed)).then(|| fork.team(size));
        let team = team.flatten();
        scope.interrupted.set(Some(recorder.innermost()));
        scope.team.set(team);
        scope.index.set(index);
        scope.task.set(TaskId::implicit(index));
        scope.key.set(0);
        scope.place.set(fork.place());
        if let Some(team) = team {
            if scope.journaled[usize::from(size > 1)].get() != Some((team, index)) {
                recorder.join_members(scope, fork, team, size);
            }
            self.write(Event::ThreadTeamBegin { team: CommId(team) });
        }
        if index == 0 {
            renew!(fork.size, size);
        } else {
            recorder.start_working(scope, fork, self.time());
        }
        scope.base.set(Some(recorder.innermost()));
        state.scope.set(Some(scope));
        self.enter(RegionId(fork.region.load(Relaxed)));
    }

    /// Ends the team that the thread has forked, with all that is open in it, if its fork
    /// `is_meant`, and says whether it did. Call it right after the closing barrier.
    #[inline]
    pub fn join(&self, is_meant: impl FnOnce(&Fork) -> bool) -> bool {
        let is_forker = |scope: &&Scope| scope.key.get() == 0 && scope.index.get() == 0;
        let Some(scope) = self.state().scope.get().filter(is_forker) else {
            return false;
        };
        let Some(fork) = scope.fork.get().filter(|fork| is_meant(fork)) else {
            return false;
        };
        let workers = fork.workers.iter().take(fork.size.load(Relaxed) as usize);
        for worker in workers.skip(1).filter_map(Link::get) {
            worker.team_ended.store(self.time(), Release);
        }
        self.close(scope);
        if let Some(team) = scope.team.get() {
            self.write(Event::ThreadTeamEnd { team: CommId(team) });
        }
        if fork.is_traced.load(Relaxed) {
            self.write(Event::ThreadJoin {
                paradigm: Paradigm::OPENMP,
            });
        }
        true
    }
}

impl Recorder {
    #[cold]
    fn join_members(&self, scope: &Scope, fork: &Fork, team: u32, size: u32) {
        let index = scope.index.get();
        scope.journaled[usize::from(size > 1)].set(Some((team, index)));
        if index > 0 && !fork.is_fresh.load(Relaxed) {
            fork.is_stale.store(true, Relaxed);
        }
        self.journal(&Definition::TeamMember {
            team,
            parent: fork.parent.load(Relaxed),
            index,
            location: self.location.get().index(),
        });
    }

    fn start_working(&self, scope: &'static Scope, fork: &Fork, time: u64) {
        let (location, index) = (self.location.get(), scope.index.get());
        if let Some(slot) = fork.workers.get(index as usize)
            && !slot.is(location)
        {
            slot.set(Some(location));
        }
        location.team_ended.store(0, Relaxed);
        (location.team).store(scope.team.get().map_or(0, u64::from), Relaxed);
        self.parallel.working.set(Some(scope));
        if !self.parallel.is_named.replace(true) {
            self.journal(&Definition::Worker {
                location: location.index(),
                number: index,
            });
        }
        let Some(forked_in) = fork.node.get() else {
            return;
        };
        let (owner, forked_in) = (self.innermost(), ptr::from_ref(forked_in).addr() as u64);
        let node = (self.tree)
            .find(owner, RecordKind::Team.key(0), Some(forked_in))
            .or_else(|| self.add_node(owner, RecordKind::Team, 0, forked_in));
        node.inspect(|node| self.move_to(node, time));
    }

    /// Comes before anything else that a worker records.
    #[inline(always)]
    pub(in crate::recorder) fn leave_ended_team(&self) {
        if self.parallel.working.get().is_some() {
            match self.location.get().team_ended.load(Relaxed) {
                0 => {}
                time => self.stop_working(time),
            }
        }
    }

    #[inline(never)]
    pub(in crate::recorder) fn stop_working(&self, time: u64) {
        let Some(scope) = self.parallel.working.take() else {
            return;
        };
        let time = self.advance(time);
        self.close_scope(scope, time);
        if tree::kind(self.innermost()) == Some(RecordKind::Team) {
            self.leave_innermost(time);
        }
        let location = self.location.get();
        location.team.store(0, Relaxed);
        location.team_ended.store(0, Relaxed);
        if let Some(team) = scope.team.get() {
            self.note_event(&[], &Event::ThreadTeamEnd { team: CommId(team) });
        }
    }
}
