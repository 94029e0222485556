//! Records one thread: the fast path here, everything else in the modules below.

mod calls;
mod counting;
mod flush;
mod general;
mod heap;
mod io;
mod location;
mod notes;
mod parallel;
mod pause;
mod repair;
mod rewind;
mod stacks;
mod values;

pub(crate) use calls::Call;
pub use calls::layout as hook_layout;
pub(crate) use io::IoCall;
pub use parallel::{Fork, Step, Suspended, TaskId, ThreadName};

use crate::buffers::Buffers;
use crate::counters::Meter;
use crate::deferred::Deferred;
use crate::event::{Action, Event};
use crate::session::Session;
use crate::tree::{self, Tree};
use crate::writer::Writer;
use crate::{clock, gate, records};
use partitur_otf2::block;
use partitur_spool::layout::{Location, Node, RecordKind};
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence};

/// Serves one thread at a time; a finished thread leaves it, with its buffers, to a later one.
#[repr(C)]
pub(crate) struct Recorder {
    /// The gate's generation while the fast path applies, else [`gate::BUSY`] or
    /// [`gate::GENERAL`]: one comparison covers re-entry and every change of mode.
    pub pass: AtomicU64,
    location: Cell<&'static Location>,
    buffers: Buffers,
    tree: Tree,
    session: &'static Session,
    writer: &'static Writer,
    /// None unless counters were asked for.
    meter: Option<&'static Meter>,
    calls: calls::Calls,
    /// The generation that the general path has acted on.
    seen: Cell<u64>,
    /// While recording is off: the open `MEASUREMENT OFF` node, if there was room for it.
    pause: Cell<Option<Option<&'static Node>>>,
    /// The parent of the open visit that selective recording has switched recording on for.
    selected_under: Cell<Option<&'static Node>>,
    /// Open regions that found no room in the tree.
    untracked: Cell<u64>,
    /// Regions that a crossed end has closed, so that their own end is no second mistake.
    closed_early: [Cell<u32>; 16],
    rewind_points: rewind::Points,
    deferred: &'static Deferred,
    parallel: parallel::State,
    pub io: io::State,
    heap: heap::State,
    own_hits: stacks::OwnHits,
}

impl Recorder {
    /// Marks the recorder as busy and returns its pass, if the fast path applies.
    #[inline(always)]
    fn begin_fast(&self) -> Option<u64> {
        let pass = self.pass.load(Relaxed);
        (pass == gate::generation()).then(|| {
            self.set_busy();
            pass
        })
    }

    #[inline(always)]
    fn set_busy(&self) {
        self.pass.store(gate::BUSY, Relaxed);
        // A signal handler runs on this thread, so only the compiler could reorder.
        compiler_fence(SeqCst);
    }

    #[inline(always)]
    fn set_idle(&self, pass: u64) {
        // Release: pairs with the thread that ends the process.
        self.pass.store(pass, Release);
    }

    #[inline(always)]
    fn end_fast(&self, pass: u64, buffer_is_full: bool) {
        if buffer_is_full {
            self.end_with_full_buffer(pass)
        } else {
            self.set_idle(pass)
        }
    }

    #[cold]
    #[inline(never)]
    fn end_with_full_buffer(&self, pass: u64) {
        self.switch_buffer(None);
        self.set_idle(pass);
    }

    /// Makes `time` the location's latest. Times never go back, though counters of different
    /// cores and events of signal handlers can.
    #[inline(always)]
    fn advance(&self, time: u64) -> u64 {
        let last = &self.location.get().last;
        let time = time.max(last.load(Relaxed));
        last.store(time, Relaxed);
        time
    }

    /// Enters `node`, and says whether the buffer is full.
    #[inline(always)]
    fn push(&self, node: &'static Node, region: u32, time: u64, is_visit: bool) -> bool {
        tree::open(node, time, is_visit);
        self.tree.current.set(node);
        if is_visit {
            self.buffers
                .append_words(time, || block::enter(time, region))
        } else {
            self.buffers
                .append(|spare| records::resume(spare, time, region));
            self.buffers.is_full()
        }
    }

    /// Leaves `node`, the current one, and says whether the buffer is full.
    #[inline(always)]
    fn pop(&self, node: &'static Node, region: u32, time: u64) -> bool {
        self.pop_in_tree(node, time);
        self.buffers
            .append_words(time, || block::leave(time, region))
    }

    #[inline(always)]
    fn pop_in_tree(&self, node: &'static Node, time: u64) {
        tree::close(node, time);
        self.tree.current.set(node.parent.get().unwrap_or(node));
    }

    /// Handles with any bit beside the id match no node, and so take the general path.
    #[inline(always)]
    pub fn enter(&self, region: u32, is_visit: bool) {
        if let Some(pass) = self.begin_fast() {
            if let Some(node) = self.tree.find(
                self.tree.current.get(),
                RecordKind::Region.key(region),
                None,
            ) {
                let time = self.advance(clock::counter());
                return self.end_fast(pass, self.push(node, region, time, is_visit));
            }
            self.set_idle(pass);
        }
        self.record(Event::new(
            if is_visit {
                Action::Enter
            } else {
                Action::Resume
            },
            region,
            0,
        ));
    }

    #[inline(always)]
    pub fn leave(&self, region: u32) {
        if let Some(pass) = self.begin_fast() {
            let node = self.tree.current.get();
            if node.ended_by.load(Relaxed) == region {
                let time = self.advance(clock::counter());
                return self.end_fast(pass, self.pop(node, region, time));
            }
            self.set_idle(pass);
        }
        self.record(Event::new(Action::Leave, region, 0));
    }
}
