//! Mends a recorder whose event a signal handler interrupted and then jumped out of.

use super::Recorder;
use crate::{gate, interruption, os, tree};
use partitur_otf2::Event;
use partitur_otf2::block::{self, Decoder};
use partitur_spool::Loss;
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::Ordering::Relaxed;

fn is_visit(node: &Node) -> bool {
    matches!(
        tree::kind(node),
        Some(RecordKind::Region | RecordKind::Variant | RecordKind::Folded)
    )
}

fn is_open(node: &Node) -> bool {
    (node.total.load(Relaxed) as i64) < 0
}

/// The regions that a trace has open in `node`, the innermost first.
fn open_regions(node: Option<&'static Node>) -> impl Iterator<Item = u32> {
    node.into_iter()
        .flat_map(tree::path)
        .filter(|node| is_visit(node))
        .filter_map(tree::region_of)
}

impl Recorder {
    /// For a busy recorder: makes it idle if the event that it is busy with can never complete.
    #[cold]
    pub fn repair_if_stranded(&self) -> bool {
        // A metric plugin runs the program's code while the recorder is busy, with no handler.
        let may_be_plugin = self.meter.is_some() && !interruption::has_interrupted_event();
        let is_stranded = !may_be_plugin && interruption::all_handlers_are_gone();
        if is_stranded {
            os::shielded(|| self.repair());
        }
        is_stranded
    }

    fn repair(&self) {
        let text = format_args!(
            "a signal handler jumped out of an event that was being recorded; each time, the visits may be off by one"
        );
        self.session.lose(Loss::Jump, 1, text);
        self.session.anchor_is_locked.store(false, Relaxed);
        self.await_buffer();
        let time = self.advance(0);
        self.repair_tree(time);
        self.make_room();
        self.repair_trace(time);
        self.make_room();
        self.deferred.forget_nesting();
        self.set_idle(gate::GENERAL);
    }

    /// A node is opened before it becomes the current one, and closed before it ceases to be.
    fn repair_tree(&self, time: u64) {
        let current = self.tree.current.get();
        for child in self
            .tree
            .children(current)
            .filter(|node| is_visit(node) && is_open(node))
        {
            tree::update(&child.visits, |visits| {
                visits.saturating_sub(child.is_visit.load(Relaxed).into())
            });
            tree::update(&child.total, |total| total.wrapping_add(time));
        }
        if let Some(parent) = current
            .parent
            .get()
            .filter(|_| is_visit(current) && !is_open(current))
        {
            self.tree.current.set(parent);
        }
    }

    /// The trace is written last, so it can lack one Enter or one Leave.
    fn repair_trace(&self, time: u64) {
        let current = Some(self.tree.current.get());
        let (wanted, start) = (open_regions(current).count(), self.buffers.starts_in());
        let mut depth = open_regions(start).count();
        let mut unleft = depth
            .checked_sub(wanted + 1)
            .and_then(|inner| open_regions(start).nth(inner));
        self.buffers.read(|records| {
            let mut decoder = Decoder::new(records);
            while let Ok(Some(record)) = decoder.next() {
                match record.event {
                    Event::Enter { region } => {
                        unleft = if depth == wanted {
                            Some(region.0)
                        } else {
                            unleft
                        };
                        depth += 1;
                    }
                    Event::Leave { .. } => depth = depth.saturating_sub(1),
                    _ => {}
                }
            }
        });
        match (open_regions(current).next(), unleft) {
            (Some(region), _) if depth + 1 == wanted => self
                .buffers
                .append_words(time, || block::enter(time, region)),
            (_, Some(region)) if depth == wanted + 1 => self
                .buffers
                .append_words(time, || block::leave(time, region)),
            _ => false,
        };
    }
}
