//! A recorder's location begins and ends.

use super::Recorder;
use super::calls::Calls;
use crate::buffers::{Buffers, Channel};
use crate::counters::{self, Meter};
use crate::deferred::Deferred;
use crate::event::{Action, Event};
use crate::message::Quoted;
use crate::session::Session;
use crate::tree::{self, Tree};
use crate::writer::Writer;
use crate::{gate, records};
use partitur_otf2::Paradigm;
use partitur_otf2::block::Position;
use partitur_spool::layout::{Location, Node, RecordKind, trace_state};
use partitur_spool::{Arena, Loss, memory};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

fn new_location(arena: &Arena, index: u32) -> Option<(&'static Location, &'static Node)> {
    let (location, root) = (
        arena.location(index)?,
        arena.node(RecordKind::Root.key(index), 0, None)?,
    );
    root.ended_by.store(tree::NO_REGION, Relaxed);
    Some((location, root))
}

impl Recorder {
    /// A recorder for the new location `index`, which [`Recorder::begin`] then starts.
    pub fn new(session: &'static Session, writer: &'static Writer, index: u32) -> Option<Self> {
        let arena = Arena::for_trees(session.spool);
        let (location, root) = new_location(&arena, index)?;
        let channel = memory::leak(Channel::default())?;
        writer.add_channel(channel);
        Some(Self {
            pass: gate::GENERAL.into(),
            location: Cell::new(location),
            buffers: Buffers::new(channel),
            tree: Tree::new(arena, root)?,
            session,
            writer,
            meter: match counters::of(session) {
                Some(counters) => Some(memory::leak(Meter::new(counters))?),
                None => None,
            },
            calls: Calls::new(),
            seen: Cell::new(0),
            pause: Cell::new(None),
            selected_under: Cell::new(None),
            untracked: Cell::new(0),
            closed_early: Default::default(),
            rewind_points: Default::default(),
            deferred: Deferred::new()?,
            parallel: Default::default(),
            io: Default::default(),
            heap: Default::default(),
            own_hits: Default::default(),
        })
    }

    /// Moves a recorder whose location has ended to the new location `index`.
    pub fn reuse(&self, index: u32) -> Option<()> {
        let (location, root) = new_location(&self.tree.arena, index)?;
        self.location.set(location);
        self.tree.replant(root);
        self.seen.set(0);
        self.calls.restart();
        self.closed_early.iter().for_each(|closed| closed.set(0));
        self.rewind_points.truncate(0);
        self.parallel.restart();
        self.io.restart();
        Some(())
    }

    pub fn begin(&self, time: u64, name: [u8; 16]) {
        let location = self.location.get();
        self.advance(time);
        location.set_name(&name);
        if !self.session.is_tracing() {
            return;
        }
        self.buffers.bind(location);
        if self.start_buffer(Position::START).is_some() {
            location.trace_state.store(trace_state::TRACED, Relaxed);
        } else {
            let text = format_args!(
                "there is no memory for a thread's events, so the trace lacks that thread; the profile has it. Raise or unset SCOREP_TOTAL_MEMORY"
            );
            self.session.lose(Loss::TraceMemory, 1, text);
        }
    }

    /// Opens the root of the main thread. The collector closes it, however the process ends.
    pub fn begin_program(&self, time: u64, name: u32, arguments: &[u32]) {
        tree::open(self.tree.current.get(), time, true);
        self.buffers.append(|spare| {
            records::program_begin(spare, time, self.session.process.pid, name, arguments)
        });
    }

    pub fn innermost(&self) -> &'static Node {
        self.tree.current.get()
    }

    /// Resumes the regions on the path to `node`, which is in the tree of the parent process.
    pub fn continue_in(&self, node: &'static Node) {
        let open: Vec<u32> = tree::path(node).filter_map(tree::region_of).collect();
        open.into_iter()
            .rev()
            .for_each(|region| self.record(Event::new(Action::Resume, region, 0)));
    }

    /// A thread may well end inside regions, through `exit`. A marked region that is open inside
    /// itself by then points to an early return that skipped its end.
    fn report_missing_ends(&self) {
        let open = || tree::path(self.innermost()).filter_map(tree::region_of);
        // A missing end in a loop repeats within a few levels, and this bounds the search.
        let is_repeated = |&(depth, region): &(usize, u32)| {
            open().skip(depth + 1).take(8).any(|outer| outer == region)
        };
        let repeated = open().enumerate().take(8).filter(is_repeated);
        let mut marked = repeated.filter_map(|(_, id)| {
            Some((
                id,
                self.session
                    .registry
                    .region(id)
                    .filter(|region| region.paradigm == Paradigm::USER.0)?,
            ))
        });
        if let Some((id, region)) = marked.next() {
            let (name, count) = (
                Quoted(region.name),
                open().filter(|&outer| outer == id).count(),
            );
            let text = format_args!(
                "region {name} was open {count} times when its thread ended; unless it is recursive, it lacks an end and its times are too long"
            );
            self.session.lose(Loss::MissingEnd, count as u64, text);
        }
    }

    /// Leaves the open regions and writes the remaining events. Says whether it could: not if the
    /// thread ends in a signal handler that interrupted an event, or if the disk does not answer.
    pub fn end(&self) -> bool {
        if self.pass.load(Relaxed) == gate::BUSY {
            return false;
        }
        self.record(Event::LAST_READING);
        self.set_busy();
        let time = self.session.clock.now();
        self.untracked.set(0);
        self.stop_working(time);
        self.report_missing_ends();
        while self.tree.current.get().parent.get().is_some() {
            self.leave_innermost(time);
        }
        if self.is_paused() {
            self.set_paused(false, self.advance(time));
        }
        self.stop_counting(time);
        self.end_heap();
        self.end_life(time);
        self.buffers.hand_over(self.tree.current.get());
        let is_written = self.writer.flush(self.buffers.channel);
        self.set_idle(gate::GENERAL);
        is_written
    }
}
