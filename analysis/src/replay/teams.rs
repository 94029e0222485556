//! OpenMP's teams and tasks, which take a thread to call paths that its own events do not show.
//!
//! A worker's regions belong under the call path in which the team's first thread forked. The
//! threads of a process that has teams are therefore replayed together, in order of time: that
//! needs no list of forks, which would grow with the trace.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use partitur_otf2::{
    Archive, CommId, Definitions, Error, Event, LocationId, Paradigm, ParadigmClass, Record,
    RegionId, def,
};

use super::system::System;
use super::thread::{Finished, Thread};
use super::tree::ROOT;
use super::weave::{Weave, Weaver};
use super::{Context, promised};
use crate::progress::Progress;

/// Half the usual limit on open files.
const MOST_LOCATIONS_AT_ONCE: usize = 512;

pub(super) struct Teams {
    /// The first thread of each team.
    pub masters: HashMap<CommId, LocationId>,
    /// All locations, in ascending sets that can be replayed apart from each other.
    pub units: Vec<Vec<LocationId>>,
}

impl Teams {
    pub fn of(trace: &Definitions, system: &System) -> Self {
        let fork_join = trace
            .all::<def::Paradigm>()
            .filter(|p| p.class == ParadigmClass::THREAD_FORK_JOIN);
        let fork_join: HashSet<_> = fork_join
            .map(|p| p.paradigm)
            .chain([Paradigm::OPENMP])
            .collect();
        let (mut masters, mut in_team) = (HashMap::new(), HashSet::new());
        for comm in trace.all::<def::Comm>() {
            let Some(group) = trace
                .group(comm.group)
                .filter(|g| fork_join.contains(&g.paradigm))
            else {
                continue;
            };
            masters.extend(system.member(group, 0).map(|master| (comm.id, master)));
            in_team.extend((0..group.members.len()).filter_map(|rank| system.member(group, rank)));
        }

        let (mut units, mut processes) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for location in &system.locations {
            if in_team.contains(&location.id) {
                processes
                    .entry(location.group)
                    .or_default()
                    .push(location.id);
            } else {
                units.push(vec![location.id]);
            }
        }
        units.extend(processes.into_values());
        Self { masters, units }
    }

    /// How many units must share a worker, so that many cores do not open too many files.
    pub fn least_batch(&self) -> usize {
        let largest = self.units.iter().map(Vec::len).max().unwrap_or(1);
        self.units
            .len()
            .div_ceil((MOST_LOCATIONS_AT_ONCE / largest).max(1))
    }

    /// The call trees of one of the [`units`](Self::units), and why any of them ends early.
    pub fn replay(
        &self,
        archive: &Archive,
        context: &Context,
        unit: &[LocationId],
        progress: &Progress,
    ) -> (Vec<Finished>, Vec<Error>) {
        let mut crew = Crew::new(self, context, unit);
        let mut weave = Weave::new(archive, unit, unit.len());
        weave.read_all(&mut crew, promised(context.trace, unit), progress);
        let threads = crew.members.into_iter().map(|it| it.thread.finish());
        (threads.collect(), weave.damage)
    }
}

/// Whether the call path after `event` can depend on another thread, or another's on it.
#[inline(always)]
pub(crate) fn concerns_crew(event: &Event) -> bool {
    matches!(
        event,
        Event::ThreadTeamBegin { .. }
            | Event::ThreadTeamEnd { .. }
            | Event::ThreadTaskSwitch { .. }
    )
}

impl Weaver for Crew<'_> {
    #[inline(always)]
    fn is_shared(&self, _: usize, event: &Event) -> bool {
        concerns_crew(event)
    }

    #[inline(always)]
    fn apply(&mut self, index: usize, record: &Record) -> ControlFlow<()> {
        self.follow(index, record);
        ControlFlow::Continue(())
    }
}

/// A task's team, creating thread and generation. Generation 0 is a thread's implicit task.
type TaskId = (CommId, u32, u32);

/// The threads that are replayed together.
pub(super) struct Crew<'a> {
    masters: &'a HashMap<CommId, LocationId>,
    unit: &'a [LocationId],
    members: Vec<Member<'a>>,
    /// The regions that each interrupted task is in, outermost first.
    suspended: HashMap<TaskId, Vec<RegionId>>,
}

struct Member<'a> {
    thread: Thread<'a>,
    /// The teams that it is in, outermost first.
    teams: Vec<Membership>,
    /// The tasks on its stack, each with the depth at which it began.
    tasks: Vec<(TaskId, usize)>,
    /// Its own copy of each master's forking node.
    grafts: HashMap<(usize, usize), usize>,
}

struct Membership {
    team: CommId,
    /// The node, the depth of the stack and the number of tasks when the team began.
    node: usize,
    depth: usize,
    tasks: usize,
}

impl<'a> Crew<'a> {
    pub fn new(teams: &'a Teams, context: &'a Context, unit: &'a [LocationId]) -> Self {
        let member = |&location| Member {
            thread: Thread::new(context, location),
            teams: Vec::new(),
            tasks: Vec::new(),
            grafts: HashMap::new(),
        };
        let members = unit.iter().map(member).collect();
        Self {
            masters: &teams.masters,
            unit,
            members,
            suspended: HashMap::new(),
        }
    }

    #[inline(always)]
    pub fn thread(&self, index: usize) -> &Thread<'a> {
        &self.members[index].thread
    }

    #[inline(always)]
    pub fn thread_mut(&mut self, index: usize) -> &mut Thread<'a> {
        &mut self.members[index].thread
    }

    #[inline(always)]
    pub fn follow(&mut self, index: usize, record: &Record) {
        self.members[index].thread.apply(record);
        match record.event {
            Event::ThreadTeamBegin { team } => self.begin_team(index, team),
            Event::ThreadTeamEnd { .. } => self.members[index].end_team(),
            Event::ThreadTaskSwitch {
                team,
                creator,
                generation,
            } => {
                self.switch_task(index, (team, creator, generation));
            }
            Event::ThreadTaskComplete {
                team,
                creator,
                generation,
            } => {
                self.members[index]
                    .tasks
                    .pop_if(|(task, _)| *task == (team, creator, generation));
            }
            _ => {}
        }
    }

    fn begin_team(&mut self, index: usize, team: CommId) {
        let master = self
            .masters
            .get(&team)
            .and_then(|master| self.unit.binary_search(master).ok());
        let fork = master
            .filter(|&master| master != index)
            .map(|master| self.graft(index, master, team));
        let Member {
            thread,
            teams,
            tasks,
            ..
        } = &mut self.members[index];
        teams.push(Membership {
            team,
            node: thread.top.node,
            depth: thread.outer.len(),
            tasks: tasks.len(),
        });
        if let Some(fork) = fork {
            thread.pass_through(fork);
        }
    }

    /// The node in the tree of the worker `index` for the place where `master` forked `team`.
    fn graft(&mut self, index: usize, master: usize, team: CommId) -> usize {
        let Ok([worker, forker]) = self.members.get_disjoint_mut([index, master]) else {
            return ROOT;
        };
        // A master that has not begun the team yet is still where it forked.
        let membership = forker
            .teams
            .iter()
            .rfind(|membership| membership.team == team);
        let fork = membership.map_or(forker.thread.top.node, |membership| membership.node);
        *worker.grafts.entry((master, fork)).or_insert_with(|| {
            let steps: Vec<_> = forker.thread.tree.steps_back(fork).collect();
            steps
                .into_iter()
                .rfold(ROOT, |owner, step| worker.thread.tree.step(owner, step))
        })
    }

    /// A task runs under the region that it interrupts, such as a barrier.
    fn switch_task(&mut self, index: usize, task: TaskId) {
        let Member {
            thread,
            teams,
            tasks,
            ..
        } = &mut self.members[index];
        let staying = if task.2 == 0 {
            teams.last().map_or(0, |membership| membership.tasks)
        } else if let Some(position) = tasks.iter().rposition(|(open, _)| *open == task) {
            position + 1
        } else {
            tasks.push((task, thread.outer.len()));
            let regions = self.suspended.remove(&task).unwrap_or_default();
            return regions
                .into_iter()
                .for_each(|region| thread.enter(region, false));
        };
        for (task, depth) in tasks.drain(staying.min(tasks.len())..).rev() {
            let frames = thread.outer.iter().chain([&thread.top]).skip(depth + 1);
            let regions: Vec<_> = frames.map(|frame| frame.region).collect();
            thread.unwind_to(depth);
            if !regions.is_empty() {
                self.suspended.insert(task, regions);
            }
        }
    }
}

impl Member<'_> {
    fn end_team(&mut self) {
        if let Some(membership) = self.teams.pop() {
            self.tasks.truncate(membership.tasks);
            self.thread.unwind_to(membership.depth);
        }
    }
}
