//! Recording switched off, by the program or by a selective recording file.
//!
//! The switch is process-wide, and each thread follows it at its next event. Regions entered in a
//! pause become hidden nodes, so that every end still finds its begin afterwards.

use super::Recorder;
use crate::{gate, records, tree};
use partitur_spool::layout::{RecordKind, artificial};
use std::ptr;

impl Recorder {
    #[inline(always)]
    pub(super) fn is_paused(&self) -> bool {
        self.pause.get().is_some()
    }

    pub(super) fn follow_switch(&self) {
        let on = gate::is_recording();
        if on == self.is_paused() {
            self.set_paused(!on, self.advance(gate::switched_at()));
        }
    }

    pub(super) fn set_paused(&self, paused: bool, time: u64) {
        self.calls.suspend();
        if paused {
            self.open_pause(time)
        } else {
            self.close_pause(time)
        }
        self.buffers
            .append(|spare| records::measurement(spare, time, !paused));
        self.make_room();
    }

    fn open_pause(&self, time: u64) {
        let node = self.child(RecordKind::Artificial, artificial::MEASUREMENT_OFF);
        node.inspect(|node| self.open_counts(node));
        self.pause
            .set(Some(node.inspect(|node| tree::open(node, time, true))));
    }

    fn close_pause(&self, time: u64) {
        if let Some(node) = self.pause.take().flatten() {
            self.close_counts(node);
            tree::close(node, time);
        }
    }

    /// Runs `step`, which changes the current node. A pause continues under the new one.
    #[inline(always)]
    pub(super) fn outside_pause(&self, time: u64, step: impl FnOnce()) {
        let paused = self.is_paused();
        if paused {
            self.close_pause(time);
        }
        step();
        if paused {
            self.open_pause(time);
        }
    }

    /// A visit begins of the region at `index` in the selective recording file.
    #[cold]
    pub(super) fn enter_selected(&self, index: usize, time: u64) {
        if self.session.config.selects_next_visit(index) && self.selected_under.get().is_none() {
            self.selected_under.set(Some(self.tree.current.get()));
            gate::begin_selected_visit(time);
            self.follow_switch();
        }
    }

    /// A region was left; if it was the selected visit, recording stops again.
    #[inline(always)]
    pub(super) fn leave_selected(&self, time: u64) {
        if self
            .selected_under
            .get()
            .is_some_and(|parent| ptr::eq(parent, self.tree.current.get()))
        {
            self.selected_under.set(None);
            gate::end_selected_visit(time);
            self.follow_switch();
        }
    }
}
