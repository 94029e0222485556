//! What a recorder does about a full buffer.

use super::Recorder;
use crate::{records, tree};
use partitur_otf2::block::Position;
use partitur_spool::layout::{RecordKind, artificial};
use std::time::Duration;

/// How often a stalled thread looks whether the writer is still there.
const PATIENCE: Duration = Duration::from_millis(100);

impl Recorder {
    #[inline(always)]
    pub(super) fn make_room(&self) {
        if self.buffers.is_full() {
            self.switch_buffer(None);
        }
    }

    /// Hands the current buffer over and starts another, at `position` if this is a rewind.
    #[cold]
    pub(super) fn switch_buffer(&self, position: Option<Position>) {
        self.note_cold_work();
        let start = self.session.clock.now();
        let Some(next) = self.buffers.hand_over(self.tree.current.get()) else {
            return;
        };
        let next = position.unwrap_or(next);
        self.writer.notify(self.buffers.channel);
        if self.start_buffer(next).is_some() {
            return;
        }
        // The writer is behind. Waiting drops no event, and the data shows that we waited.
        while self.buffers.start(next).is_none() {
            if self.session.has_stopped() {
                return;
            }
            self.writer.notify(self.buffers.channel);
            self.buffers.wait(PATIENCE);
        }
        // A pause or a rewind already covers this time.
        if !self.is_paused() && position.is_none() {
            self.note_stall(self.advance(start), self.advance(self.session.clock.now()));
        }
    }

    pub(super) fn start_buffer(&self, position: Position) -> Option<()> {
        self.buffers.start(position).or_else(|| {
            self.buffers
                .grow(self.session.spool, &self.session.budget)?;
            self.buffers.start(position)
        })
    }

    fn note_stall(&self, start: u64, stop: u64) {
        self.buffers
            .append(|spare| records::buffer_flush(spare, start, stop));
        if let Some(node) = self.child(RecordKind::Artificial, artificial::BUFFER_FLUSH) {
            tree::open(node, start, true);
            tree::close(node, stop);
        }
    }
}
