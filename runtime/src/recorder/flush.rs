//! What a recorder does about a full buffer.

use super::Recorder;
use crate::writer::{PATIENCE, STALL_LIMIT};
use crate::{os, records, tree};
use partitur_otf2::block::Position;
use partitur_spool::Loss;
use partitur_spool::layout::{RecordKind, artificial};
use std::time::Instant;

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
        // A handler that jumped out of this would leave the buffers in no state at all.
        let must_wait = os::shielded(|| {
            let next = self.buffers.hand_over(self.tree.current.get())?;
            let next = position.unwrap_or(next);
            self.writer.notify(self.buffers.channel);
            self.buffers
                .awaited
                .set(self.start_buffer(next).is_none().then_some(next));
            self.buffers.awaited.get()
        });
        if must_wait.is_none() || !self.await_buffer() {
            return;
        }
        // A pause or a rewind already covers this time.
        if !self.is_paused() && position.is_none() {
            self.note_stall(self.advance(start), self.advance(self.session.clock.now()));
        }
    }

    /// The writer is behind. Waiting drops no event, and the data shows that we waited.
    pub(super) fn await_buffer(&self) -> bool {
        let (awaited, start) = (&self.buffers.awaited, Instant::now());
        while awaited.get().is_some() && !self.session.has_stopped() {
            if start.elapsed() > STALL_LIMIT {
                let seconds = STALL_LIMIT.as_secs();
                let text = format_args!(
                    "the disk has taken nothing for {seconds} s, so a thread's trace ends here; the profile goes on"
                );
                self.session.lose(Loss::TraceWrite, 1, text);
                break;
            }
            self.writer.notify(self.buffers.channel);
            self.buffers.wait(PATIENCE);
            os::shielded(|| {
                awaited.set(
                    awaited
                        .get()
                        .filter(|&next| self.buffers.start(next).is_none()),
                )
            });
        }
        awaited.take().is_none()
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
