//! Stack frames in the call tree: between two regions, and from the innermost region to a sample.
//!
//! Frames own what is below them, but are nobody's parent, so leaving a region passes over them.
//! Their nodes hold no times. Three words serve the recorder instead: `entered` is the node's number
//! in its thread, by which events name it, and `min` and `max` are [`Frame::top`] and
//! [`Frame::returns_to`] when a region was last entered through it.

use super::{Recorder, Step};
use crate::stacks::{self, Frame, IsOpen, MAX_GENERATORS, Stack, Take};
use crate::{tls, tree};
use partitur_otf2::{CallingContextId, Event, InterruptGeneratorId};
use partitur_spool::Loss;
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Leaves room for regions, and lets a trace's table of calling contexts fit one chunk.
const MAX_NODES_FOR_FRAMES: u32 = 1_000_000;

/// Samples that have met the recorder at work. A handler can add to them at any moment.
#[derive(Default)]
pub(super) struct OwnHits {
    /// The frame that they are shown in, plus 1; 0 while there are none.
    module: AtomicU32,
    by_generator: [AtomicU64; MAX_GENERATORS],
}

fn is_frame(node: &Node) -> bool {
    [RecordKind::Frame as u64, RecordKind::OpenFrame as u64].contains(&(node.key() >> 32))
}

impl Recorder {
    /// Tells the frames through which the open regions were entered. Both lists go outwards.
    fn open_frames(&self) -> impl FnMut(&Frame) -> bool + use<> {
        let owners = std::iter::successors(Some(self.innermost()), |node| node.owner.get());
        let mut open = owners.filter(|node| is_frame(node)).peekable();
        move |frame| {
            let place = |node: &Node| [&node.min, &node.max].map(|it| it.load(Relaxed) as usize);
            while open.next_if(|node| place(node)[0] < frame.top).is_some() {}
            open.peek()
                .is_some_and(|node| place(node) == [frame.top, frame.returns_to])
        }
    }

    fn numbered(
        &self,
        owner: &'static Node,
        kind: RecordKind,
        id: u32,
        value: u64,
    ) -> Option<&'static Node> {
        self.tree
            .find(owner, kind.key(id), Some(value))
            .or_else(|| {
                if kind != RecordKind::Hits && self.tree.newest() >= MAX_NODES_FOR_FRAMES {
                    let text = format_args!(
                        "a thread has no room for more sampled call paths (the limit is {MAX_NODES_FOR_FRAMES}); new ones count as their caller's time"
                    );
                    self.session.lose(Loss::CallPaths, 1, text);
                    return None;
                }
                let node = self.add_node(owner, kind, id, value)?;
                node.entered.store(self.tree.newest().into(), Relaxed);
                Some(node)
            })
    }

    /// The node of the innermost frame of `stack`, below the current node.
    fn descend(&self, stack: Stack, is_entry: bool) -> &'static Node {
        let mut owner = self.innermost();
        for (depth, frame) in stack.frames.iter().rev().enumerate() {
            let kind = match depth {
                0 if stack.ends_open => RecordKind::OpenFrame,
                _ => RecordKind::Frame,
            };
            let Some(node) = self.numbered(owner, kind, frame.module, frame.address.into()) else {
                break;
            };
            if is_entry {
                node.min.store(frame.top as u64, Relaxed);
                node.max.store(frame.returns_to as u64, Relaxed);
            }
            owner = node;
        }
        owner
    }

    /// The node of the function that has called us, or the current one if nothing is unwound. The
    /// recorder must be busy.
    #[inline(always)]
    pub fn caller(&self) -> &'static Node {
        match stacks::sampler() {
            Some(sampler) => self.unwind_to_caller(sampler),
            None => self.innermost(),
        }
    }

    #[inline(never)]
    fn unwind_to_caller(&self, sampler: &stacks::Sampler) -> &'static Node {
        let mut caller = self.innermost();
        // A forked child resumes its regions from a stack that has nothing to do with them.
        if !self.is_paused() && !tls::is_internal() {
            let mut descend = |stack: Stack| caller = self.descend(stack, true);
            (sampler.unwind)(&mut self.open_frames(), &mut descend);
        }
        caller
    }

    /// The node for a visit that begins now.
    #[inline(always)]
    pub(super) fn callee(&self, kind: RecordKind, region: u32) -> Option<&'static Node> {
        if stacks::are_unwound() {
            self.callee_among_frames(kind, region)
        } else {
            self.child(kind, region)
        }
    }

    #[inline(never)]
    fn callee_among_frames(&self, kind: RecordKind, region: u32) -> Option<&'static Node> {
        let owner = self.caller();
        // The unwinding lies before the visit.
        self.add_own_hits();
        let node = (self.tree.find(owner, kind.key(region), None))
            .or_else(|| self.add_node(owner, kind, region, 0))?;
        node.parent.set(Some(self.innermost()));
        if is_frame(owner) {
            // The collector makes one CallingContextEnter of this and the Enter.
            self.note_context(owner, InterruptGeneratorId::UNDEFINED);
        }
        Some(node)
    }

    fn note_context(&self, node: &Node, generator: InterruptGeneratorId) {
        let event = Event::CallingContextSample {
            context: CallingContextId(node.entered.load(Relaxed) as u32),
            unwind_distance: 0,
            generator,
        };
        self.note_event(&[], &event);
    }

    fn add_hits(&self, stack: Stack, generator: u32, hits: u64) {
        let owner = self.descend(stack, false);
        let Some(node) = self.numbered(owner, RecordKind::Hits, generator, 0) else {
            return;
        };
        tree::update(&node.visits, |count| count + hits);
        for _ in (0..hits).take_while(|_| self.is_tracing()) {
            self.advance(self.write_counters(self.latest_time()));
            self.note_context(node, InterruptGeneratorId(generator));
        }
    }

    pub fn defer_hits(&self, generator: u32, hits: u64, module: u32) {
        if let Some(count) = self.own_hits.by_generator.get(generator as usize) {
            count.fetch_add(hits, Relaxed);
            self.own_hits.module.store(module + 1, Relaxed);
            crate::gate::call_all_threads();
        }
    }

    /// Comes before the event after the one that was interrupted.
    pub(super) fn add_own_hits(&self) {
        let Some(module) = self.own_hits.module.load(Relaxed).checked_sub(1) else {
            return;
        };
        self.own_hits.module.store(0, Relaxed);
        let stack = Stack {
            frames: &[Frame {
                module,
                ..Frame::default()
            }],
            ends_open: false,
        };
        for (generator, count) in (0..).zip(&self.own_hits.by_generator) {
            let hits = count.swap(0, Relaxed);
            if hits > 0 && !self.is_paused() {
                self.add_hits(stack, generator, hits);
            }
        }
    }
}

impl Step {
    pub(crate) fn sample(&self, generator: u32, hits: u64, unwind: impl FnOnce(IsOpen, Take)) {
        let recorder = self.recorder;
        // After a kill, the clock's rate is only as good as the latest anchor.
        recorder.session.renew_anchor();
        if !recorder.is_paused() {
            let mut add = |stack: Stack| recorder.add_hits(stack, generator, hits);
            unwind(&mut recorder.open_frames(), &mut add);
        }
    }
}
