//! Follows threads through their call paths, for analyses that keep accounts of their own.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use partitur_collect::sampled::is_opaque;
use partitur_otf2::{
    CommId, Definitions, Event, LocationGroupId, LocationId, MeasurementMode, Paradigm, Record,
    RegionId, StringId,
};

use super::Context;
use super::arrears::Arrears;
use super::regions::Regions;
use super::system::System;
use super::teams::{Crew, Teams};
use super::tree::{Callee, ROOT, Step};
use crate::messages::Ranks;

/// A node of the call tree that all threads share.
#[derive(Clone, Debug, PartialEq)]
pub struct CallPath {
    /// `None` for the root.
    pub parent: Option<usize>,
    /// Undefined for the root, a buffer flush and a pause.
    pub region: RegionId,
    /// The region's name.
    pub name: String,
}

/// The names of a call path's regions, outermost first. Only the root's has the root. A path of
/// more than 200 regions begins with `…` in place of the outer ones.
pub fn call_path_names(paths: &[CallPath], path: usize) -> Vec<&str> {
    let mut outwards = std::iter::successors(Some(path), |&path| {
        paths[path].parent.filter(|&parent| parent > 0)
    });
    let mut names: Vec<_> = outwards
        .by_ref()
        .take(200)
        .map(|path| &*paths[path].name)
        .collect();
    names.extend(outwards.next().map(|_| "…"));
    names.reverse();
    names
}

/// A process, or an accelerator context.
pub(crate) struct Process {
    pub group: LocationGroupId,
    /// Those that run code, ascending.
    pub locations: Vec<LocationId>,
    /// The number of threads in the processes before it.
    pub first_thread: u32,
    /// The number of events that the definitions promise.
    pub events: u64,
}

/// What the followers of one trace share.
pub(crate) struct Stage<'a> {
    context: Context<'a>,
    teams: Teams,
    /// By rank in `MPI_COMM_WORLD`, then the others.
    pub processes: Vec<Process>,
    paths: Mutex<Paths>,
}

/// Call paths without parameters, numbered as they are met.
struct Paths {
    steps: Vec<(u32, Callee)>,
    numbers: HashMap<(u32, Callee), u32>,
    /// That of the lowest location.
    program: Option<(LocationId, StringId)>,
}

impl<'a> Stage<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let trace = context.trace;
        let system = System::define(trace, &mut Default::default());
        let world = Ranks::of(trace).world(Paradigm::MPI).to_vec();
        let ranks: HashMap<_, _> = world.into_iter().zip(0..u32::MAX).collect();
        let mut groups: Vec<_> = system
            .locations
            .chunk_by(|a, b| a.group == b.group)
            .collect();
        groups.sort_by_key(|group| ranks.get(&Some(group[0].group)).unwrap_or(&u32::MAX));
        let mut threads = 0;
        let processes = groups.into_iter().map(|group| {
            let first_thread = threads;
            threads += group.len() as u32;
            let locations = Vec::from_iter(group.iter().map(|location| location.id));
            Process {
                group: group[0].group,
                first_thread,
                events: super::promised(trace, &locations),
                locations,
            }
        });
        Self {
            processes: processes.collect(),
            teams: Teams::of(trace, &system),
            context,
            paths: Mutex::new(Paths {
                steps: vec![(0, Callee::Program)],
                numbers: HashMap::default(),
                program: None,
            }),
        }
    }

    pub fn trace(&self) -> &'a Definitions {
        self.context.trace
    }

    /// The [numbers](crate::threads) of a process's threads, in the order of its locations.
    pub fn thread_numbers(&self, process: &Process) -> Vec<u32> {
        let name = |&location| self.trace().name(location).unwrap_or_default();
        crate::threads::numbers(process.locations.iter().map(name))
    }

    /// The location that forks `team`.
    pub fn master(&self, team: CommId) -> Option<LocationId> {
        self.teams.masters.get(&team).copied()
    }

    /// The call paths that have got a number so far. Parents come first.
    pub fn paths(&self) -> Vec<CallPath> {
        let paths = self.lock();
        let mut regions = Regions::new(self.trace(), paths.program.map(|(_, name)| name));
        let path = |&(parent, callee): &(u32, Callee)| {
            let index = regions.index(callee);
            CallPath {
                parent: (callee != Callee::Program).then_some(parent as usize),
                region: match callee {
                    Callee::Region(region) => region,
                    _ => RegionId::UNDEFINED,
                },
                name: regions.list[index].name.clone(),
            }
        };
        paths.steps.iter().map(path).collect()
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Paths> {
        self.paths.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Follows the threads of one process. A *node* is a place in one thread's own tree, and a *path*
/// the number of that place among all threads.
pub(crate) struct Follower<'a> {
    stage: &'a Stage<'a>,
    crew: Crew<'a>,
    cursors: Vec<Cursor>,
}

#[derive(Default)]
struct Cursor {
    /// Where time goes now: the innermost region, or below it the last sample's frame or a pause.
    node: usize,
    paths: Vec<u32>,
    /// Of a thread whose time is sampled, with the region for the time in which it did not run.
    sampled: Option<Box<(Arrears, RegionId)>>,
}

impl<'a> Follower<'a> {
    pub fn new(stage: &'a Stage<'a>, process: &'a Process) -> Self {
        let locations = &process.locations[..];
        let cursor = |&location| {
            let off_cpu = stage.context.sampling.off_cpu_of(location);
            Cursor {
                sampled: off_cpu.map(|region| Box::new((Arrears::default(), region))),
                ..Cursor::default()
            }
        };
        Self {
            stage,
            crew: Crew::new(&stage.teams, &stage.context, locations),
            cursors: locations.iter().map(cursor).collect(),
        }
    }

    /// Takes in an event of the thread `index`, and tells `spend` in which node the time up to it
    /// was spent.
    #[inline(always)]
    pub fn apply(&mut self, index: usize, record: &Record, mut spend: impl FnMut(usize, u64)) {
        match record.event {
            Event::Enter { region } => spend(self.cross(index, region, true), record.time),
            Event::Leave { region } => spend(self.cross(index, region, false), record.time),
            _ if self.cursors[index].sampled.is_some() => {
                self.apply_sampled(index, *record, &mut spend);
            }
            _ if is_rare(&record.event) => self.apply_rare(index, *record, &mut spend),
            _ => spend(self.cursors[index].node, record.time),
        }
    }

    /// An Enter or a Leave. Returns the node in which the time up to it was spent.
    #[inline(always)]
    pub fn cross(&mut self, index: usize, region: RegionId, is_enter: bool) -> usize {
        let thread = self.crew.thread_mut(index);
        thread.cross(region, is_enter);
        std::mem::replace(&mut self.cursors[index].node, thread.top.node)
    }

    #[inline(never)]
    fn apply_sampled(&mut self, index: usize, record: Record, spend: &mut dyn FnMut(usize, u64)) {
        let (sampling, before) = (&self.stage.context.sampling, self.cursors[index].node);
        let is_divided = self.is_divided_by_samples(index, &record.event);
        let Some((arrears, off_cpu)) = self.cursors[index].sampled.as_deref_mut() else {
            return;
        };
        let off_cpu = Callee::Region(*off_cpu);
        match record.event {
            // Counters come with each sample.
            Event::Metric { .. } => return,
            Event::CallingContextSample {
                context, generator, ..
            } if is_divided => {
                let period = sampling.period(generator);
                let (blocked, paid) = arrears.pay(record.time, period, sampling.patience);
                if let Some(until) = blocked {
                    spend(self.below(index, off_cpu), until);
                }
                self.cursors[index].node = self.crew.thread_mut(index).frame_node(context);
                return spend(self.cursors[index].node, paid);
            }
            _ => {}
        }
        let rest = arrears.settle(record.time, sampling.patience);
        if let Event::BufferFlush { stop_time } = record.event {
            arrears.settle(stop_time, sampling.patience);
        }
        if is_divided {
            spend(before, rest.from);
            let node = match rest.is_off_cpu {
                true => self.below(index, off_cpu),
                false => self.node(index),
            };
            spend(node, record.time);
        }
        match is_rare(&record.event) {
            true => self.apply_rare(index, record, spend),
            false => spend(before, record.time),
        }
    }

    /// Whether only samples tell what the thread did up to `event`.
    fn is_divided_by_samples(&self, index: usize, event: &Event) -> bool {
        let (thread, node) = (self.crew.thread(index), self.cursors[index].node);
        let region = self.stage.trace().region(thread.top.region);
        let wakes = thread.top.node == ROOT && matches!(event, Event::ThreadTeamBegin { .. });
        let is_paused = thread.tree.nodes[node].step == Step::Call(Callee::MeasurementOff);
        !(wakes || is_paused || region.is_some_and(|it| is_opaque(it.role, it.paradigm)))
    }

    #[inline(never)]
    fn apply_rare(&mut self, index: usize, record: Record, spend: &mut dyn FnMut(usize, u64)) {
        let before = self.cursors[index].node;
        match record.event {
            Event::CallingContextSample { context, .. } => {
                self.cursors[index].node = self.crew.thread_mut(index).frame_node(context);
                spend(self.cursors[index].node, record.time);
            }
            Event::BufferFlush { stop_time } => {
                spend(before, record.time);
                spend(self.below(index, Callee::BufferFlush), stop_time);
            }
            Event::MeasurementOnOff { mode } => {
                spend(before, record.time);
                self.cursors[index].node = match mode {
                    MeasurementMode::OFF => self.below(index, Callee::MeasurementOff),
                    _ => self.node(index),
                };
            }
            Event::ProgramBegin { name, .. } => self.name_program(record.location, name),
            _ => {
                self.crew.follow(index, &record);
                let node = self.node(index);
                self.cursors[index].node = node;
                // Waking a worker counts for the place of the fork.
                let wakes = before == ROOT && matches!(record.event, Event::ThreadTeamBegin { .. });
                spend(if wakes { node } else { before }, record.time);
            }
        }
    }

    /// The node of the innermost open region.
    #[inline(always)]
    pub fn node(&self, index: usize) -> usize {
        self.crew.thread(index).top.node
    }

    /// The node and region of the open frame at `depth`, from 1. The region is undefined where the
    /// thread only passes through.
    #[inline(always)]
    pub fn frame(&self, index: usize, depth: usize) -> (usize, RegionId) {
        let thread = self.crew.thread(index);
        let frame = thread.outer.get(depth).unwrap_or(&thread.top);
        (frame.node, frame.region)
    }

    /// How many frames are open.
    #[inline(always)]
    pub fn depth(&self, index: usize) -> usize {
        self.crew.thread(index).outer.len()
    }

    #[inline(always)]
    pub fn path(&mut self, index: usize, node: usize) -> u32 {
        match self.cursors[index].paths.get(node) {
            Some(&path) => path,
            None => self.number(index, node),
        }
    }

    /// Numbers all nodes that are new, under one lock.
    #[cold]
    fn number(&mut self, index: usize, node: usize) -> u32 {
        let known = &mut self.cursors[index].paths;
        let Paths { steps, numbers, .. } = &mut *self.stage.lock();
        for new in &self.crew.thread(index).tree.nodes[known.len()..] {
            known.push(match new.step {
                _ if known.is_empty() => 0,
                Step::Argument(_) => known[new.owner],
                Step::Call(callee) => *numbers
                    .entry((known[new.owner], callee))
                    .or_insert_with_key(|&step| {
                        steps.push(step);
                        steps.len() as u32 - 1
                    }),
            });
        }
        known[node]
    }

    #[cold]
    fn name_program(&self, location: LocationId, name: StringId) {
        let program = &mut self.stage.lock().program;
        *program = Some(program.map_or((location, name), |known| known.min((location, name))));
    }

    #[cold]
    fn below(&mut self, index: usize, callee: Callee) -> usize {
        let thread = self.crew.thread_mut(index);
        thread.tree.step(thread.top.node, Step::Call(callee))
    }
}

/// Whether an event other than Enter and Leave can move a thread in its tree.
#[inline(always)]
fn is_rare(event: &Event) -> bool {
    matches!(
        event,
        Event::CallingContextEnter { .. }
            | Event::CallingContextLeave { .. }
            | Event::CallingContextSample { .. }
            | Event::ThreadTeamBegin { .. }
            | Event::ThreadTeamEnd { .. }
            | Event::ThreadTaskSwitch { .. }
            | Event::ThreadTaskComplete { .. }
            | Event::BufferFlush { .. }
            | Event::MeasurementOnOff { .. }
            | Event::ProgramBegin { .. }
    )
}

/// Sorts paths, which threads have numbered in a race, depth first and by name. Returns them with
/// the new number of each old one.
pub(crate) fn in_order(paths: Vec<CallPath>) -> (Vec<CallPath>, Vec<u32>) {
    let mut children = vec![Vec::new(); paths.len()];
    for (index, path) in paths.iter().enumerate() {
        path.parent
            .into_iter()
            .for_each(|parent| children[parent].push(index));
    }
    let (mut sorted, mut numbers, mut stack) = (Vec::new(), vec![0; paths.len()], vec![0]);
    while let Some(index) = stack.pop() {
        numbers[index] = sorted.len() as u32;
        let parent = paths[index].parent.map(|parent| numbers[parent] as usize);
        sorted.push(CallPath {
            parent,
            ..paths[index].clone()
        });
        children[index].sort_by_key(|&child| (&paths[child].name, paths[child].region));
        stack.extend(children[index].iter().rev());
    }
    (sorted, numbers)
}
