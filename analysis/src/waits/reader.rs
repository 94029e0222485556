//! Reads one process, and boils its events down to notes.

use std::ops::ControlFlow;

use partitur_otf2::{Archive, Event, Record, RegionId};

use super::calls::{Class, Classes};
use super::lap::Lap;
use super::notes::{Batch, IDLE, Note, Stay, Stretch};
use super::polling::{Limits, Loop};
use super::threads::{Shared, Threading};
use super::windows::Epoch;
use crate::messages::{Operation, Verb};
use crate::replay::{Follower, Process, Stage, Weave, Weaver};

/// A round ends after this many events at the latest, so that progress shows.
const MOST_EVENTS: u64 = 1 << 22;

pub(super) struct Reader<'a> {
    pub weave: Weave,
    pub scribe: Scribe<'a>,
}

pub(super) struct Scribe<'a> {
    pub stage: &'a Stage<'a>,
    pub process: &'a Process,
    classes: &'a Classes,
    pub limits: Limits,
    /// Whether the job died, so that the last Leaves are not the program's.
    was_cut_short: bool,
    pub follower: Follower<'a>,
    pub threads: Vec<Thread>,
    pub shared: Shared,
    /// The thread that began the latest send.
    pub sender: usize,
    pub batch: Batch,
    /// The events so far.
    pub count: u64,
    /// The length of the batch and the count at which the round ends.
    room: usize,
    most: u64,
}

#[derive(Default)]
pub(super) struct Thread {
    /// The times of its first and its latest event.
    pub first: Option<u64>,
    pub now: u64,
    /// Its ticks in `MPI_Init`.
    pub startup: u64,
    pub lap: Lap,
    /// The outermost open call of MPI, and its operations so far.
    pub call: Option<Open>,
    pub operations: Vec<Operation>,
    /// Its Enters and Leaves so far.
    pub crossings: u64,
    pub polling: Loop,
    /// The locks of windows that it has asked for and not released.
    pub epochs: Vec<Epoch>,
    /// When the latest collective operation began. It stands in for a call that was filtered out.
    collective: Option<u64>,
    /// The latest call that ended with no sign of having done its job.
    pub doubtful: Option<(Stay, Class)>,
    pub threading: Threading,
}

/// A region that may wait, and is not left yet.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub region: RegionId,
    pub class: Class,
    pub node: usize,
    pub start: u64,
}

impl Thread {
    /// A call of MPI counts as a whole, when it ends.
    #[inline(always)]
    fn spend(&mut self, node: usize, until: u64) {
        if self.call.is_none() {
            self.lap.spend(node, until);
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(
        archive: &Archive,
        stage: &'a Stage<'a>,
        process: &'a Process,
        classes: &'a Classes,
        limits: Limits,
        all_threads: usize,
        was_cut_short: bool,
    ) -> Self {
        Self {
            weave: Weave::new(archive, &process.locations, all_threads),
            scribe: Scribe {
                stage,
                process,
                classes,
                limits,
                was_cut_short,
                follower: Follower::new(stage, process),
                threads: process
                    .locations
                    .iter()
                    .map(|_| Thread::default())
                    .collect(),
                shared: Shared::default(),
                sender: 0,
                batch: Batch::new(process),
                count: 0,
                room: 0,
                most: 0,
            },
        }
    }

    /// Reads past `limit`, or until the batch has `room` entries. Returns the time at which it
    /// stopped, if that is short of the limit.
    pub fn read(&mut self, limit: u64, room: usize) -> Option<u64> {
        self.weave.now().filter(|&now| now <= limit)?;
        (self.scribe.room, self.scribe.most) = (room, self.scribe.count + MOST_EVENTS);
        self.weave.read(limit, &mut self.scribe);
        if self.weave.now().is_none() {
            self.scribe.finish();
        }
        self.weave.now().filter(|&now| now <= limit)
    }
}

impl Weaver for Scribe<'_> {
    #[inline(always)]
    fn is_shared(&self, index: usize, event: &Event) -> bool {
        match *event {
            Event::Enter { region } | Event::Leave { region } => {
                let threading = &self.threads[index].threading;
                self.classes.get(region) != Class::Work
                    || threading.has_tasks
                    || threading.may_be_idle()
            }
            _ => true,
        }
    }

    #[inline(always)]
    fn apply(&mut self, index: usize, record: &Record) -> ControlFlow<()> {
        match record.event {
            Event::Enter { region } => self.apply_region::<true>(index, record.time, region),
            Event::Leave { region } => self.apply_region::<false>(index, record.time, region),
            Event::Metric { .. } => {}
            _ => self.apply_other(index, record),
        }
        self.count += 1;
        if self.batch.len() >= self.room || self.count >= self.most {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }
}

impl Scribe<'_> {
    #[inline(never)]
    fn apply_region<const IS_ENTER: bool>(&mut self, index: usize, time: u64, region: RegionId) {
        self.advance(index, time);
        let node = self.follower.cross(index, region, IS_ENTER);
        self.threads[index].spend(node, time);
        self.classify(index, region, IS_ENTER);
    }

    #[inline(always)]
    fn advance(&mut self, index: usize, time: u64) {
        if self.threads[index].first.is_none() {
            self.begin_thread(index, time);
        }
        let thread = &mut self.threads[index];
        thread.now = thread.now.max(time);
    }

    #[cold]
    fn begin_thread(&mut self, index: usize, time: u64) {
        self.threads[index].first = Some(time);
        self.idle_until(index, time);
    }

    #[inline(always)]
    fn classify(&mut self, index: usize, region: RegionId, is_enter: bool) {
        let class = self.classes.get(region);
        self.threads[index].crossings += 1;
        if class != Class::Work {
            self.cross(index, region, class, is_enter);
        }
        if !is_enter && self.threads[index].threading.may_be_idle() {
            self.come_back(index);
        }
    }

    pub fn follow(&mut self, index: usize, record: &Record) {
        let thread = &mut self.threads[index];
        self.follower
            .apply(index, record, |node, until| thread.spend(node, until));
    }

    /// Enters or leaves a region that may wait.
    fn cross(&mut self, index: usize, region: RegionId, class: Class, is_enter: bool) {
        let thread = &mut self.threads[index];
        let open = Open {
            region,
            class,
            node: self.follower.node(index),
            start: thread.now,
        };
        match (class.is_mpi(), is_enter) {
            (true, true) => _ = thread.call.get_or_insert(open),
            (true, false) => {
                if let Some(call) = thread.call.take_if(|call| call.region == region) {
                    self.end_call(index, call);
                }
            }
            (false, _) if class == Class::OrderedBlock => self.take_turn(index, is_enter),
            (false, false) if class == Class::Task => self.end_task(index),
            (false, true) => self.enter_threading(index, open),
            (false, false) => self.leave_threading(index, region),
        }
    }

    #[inline(never)]
    fn apply_other(&mut self, index: usize, record: &Record) {
        self.advance(index, record.time);
        let thread = &mut self.threads[index];
        if let Some(operation) = Operation::of(&record.event) {
            if matches!(operation.verb, Verb::Send | Verb::BeginSend) && self.sender != index {
                self.change_sender(index);
            }
            let thread = &mut self.threads[index];
            thread.operations.push(operation);
            if thread.call.is_none() {
                let (start, node) = (thread.collective.take(), self.follower.node(index));
                let (region, start) = (RegionId::UNDEFINED, start.unwrap_or(thread.now));
                self.follow(
                    index,
                    &Record {
                        time: start,
                        ..*record
                    },
                );
                self.end_call(
                    index,
                    Open {
                        region,
                        class: Class::Mpi,
                        node,
                        start,
                    },
                );
            }
        } else if let Event::MpiCollectiveBegin = record.event {
            thread.collective = thread.call.is_none().then_some(thread.now);
        } else if let Event::RmaRequestLock { .. } | Event::RmaReleaseLock { .. } = record.event {
            self.apply_lock(index, &record.event);
        } else if let Event::CallingContextEnter { context, .. }
        | Event::CallingContextLeave { context } = record.event
        {
            self.follow(index, record);
            let region = self
                .stage
                .trace()
                .calling_context(context)
                .map(|it| it.region);
            let is_enter = matches!(record.event, Event::CallingContextEnter { .. });
            self.classify(index, region.unwrap_or_default(), is_enter);
        } else {
            self.apply_threading(index, record);
        }
    }

    /// The time in `open` up to now.
    #[inline]
    pub fn stay(&mut self, index: usize, open: Open) -> Stay {
        Stay {
            thread: self.number(index),
            path: self.follower.path(index, open.node),
            start: open.start,
            end: self.threads[index].now,
        }
    }

    /// The number of a thread among those of all processes.
    #[inline]
    pub fn number(&self, index: usize) -> u32 {
        self.process.first_thread + index as u32
    }

    #[inline]
    pub fn close_lap(&mut self, index: usize) {
        let path = |node| self.follower.path(index, node);
        let lap = &mut self.threads[index].lap;
        self.batch.add_stretches(index, |out| lap.close(out, path));
    }

    #[inline]
    pub fn add_lap(&mut self, index: usize, path: u32, end: u64) {
        self.close_lap(index);
        let (lap, stretch) = (&mut self.threads[index].lap, Stretch { end, path });
        self.batch.add_stretches(index, |out| lap.add(stretch, out));
    }

    pub fn idle_until(&mut self, index: usize, end: u64) {
        self.add_lap(index, IDLE, end);
    }

    fn finish(&mut self) {
        let end = self
            .threads
            .iter()
            .map(|thread| thread.now)
            .max()
            .unwrap_or(0);
        for index in 0..self.threads.len() {
            let thread = &mut self.threads[index];
            let (call, blocked) = (thread.call.take(), thread.threading.open());
            let is_cut = self.was_cut_short || call.or(blocked).is_some();
            if let Some(call) = call {
                self.end_call(index, call);
            } else if let Some(open) = blocked {
                self.threads[index].doubtful = Some((self.stay(index, open), open.class));
            }
            let polling = self.last_loop(index, end).map(|stay| (stay, Class::Test));
            let doubtful = self.threads[index].doubtful;
            let doubtful = doubtful.filter(|(stay, _)| stay.end == end).or(polling);
            if let Some((stay, class)) = doubtful.filter(|_| is_cut) {
                self.batch.notes.push(Note::Cut(stay, class));
            }
            self.close_lap(index);
        }
    }
}
