//! What a recorder does for [`crate::Notes`].

use super::Recorder;
use crate::event::{Action, Event};
use crate::{clock, gate, tree};
use partitur_otf2::{Attribute, RegionId, block};
use partitur_spool::Loss;
use partitur_spool::layout::RecordKind;
use std::sync::atomic::Ordering::Relaxed;

impl Recorder {
    /// Marks the recorder as busy and returns the pass that ends this, unless nothing is to be
    /// recorded. `reads_clock` moves the thread's time to now.
    #[inline(always)]
    pub fn begin_notes(&self, reads_clock: bool) -> Option<u64> {
        let Some(pass) = self.begin_fast() else {
            return self.begin_general_notes(reads_clock);
        };
        if reads_clock {
            self.advance(clock::counter());
        }
        Some(pass)
    }

    #[inline(never)]
    fn begin_general_notes(&self, reads_clock: bool) -> Option<u64> {
        if self.pass.load(Relaxed) == gate::BUSY {
            let text = format_args!(
                "a signal handler that interrupted the recorder made events that cannot wait; they are missing"
            );
            self.session.lose(Loss::SignalQueue, 1, text);
            return None;
        }
        self.record(Event::default());
        self.set_busy();
        if self.session.has_stopped() || self.is_paused() {
            self.set_idle(gate::GENERAL);
            return None;
        }
        if reads_clock {
            self.advance(self.session.clock.now());
        }
        Some(gate::GENERAL)
    }

    #[inline(always)]
    pub fn end_notes(&self, pass: u64) {
        if pass == gate::GENERAL {
            self.discount();
        }
        self.set_idle(pass);
    }

    /// Ends the notes and leaves `region`, on the fast path without another look at the clock.
    #[inline(always)]
    pub fn end_notes_and_leave(&self, pass: u64, region: u32) {
        let node = self.tree.current.get();
        if pass != gate::GENERAL && node.ended_by.load(Relaxed) == region {
            let time = self.latest_time();
            if !self.buffers.is_at(time) {
                return self.end_fast(pass, self.pop(node, region, time));
            }
            self.pop_in_tree(node, time);
            self.note_event(
                &[],
                &partitur_otf2::Event::Leave {
                    region: RegionId(region),
                },
            );
            return self.set_idle(pass);
        }
        self.end_notes(pass);
        self.record(Event::new(Action::Leave, region, 0));
    }

    #[cold]
    pub fn read_clock(&self) {
        self.advance(self.session.clock.now());
    }

    #[inline(always)]
    pub fn latest_time(&self) -> u64 {
        self.location.get().last.load(Relaxed)
    }

    #[inline(always)]
    pub fn is_tracing(&self) -> bool {
        self.buffers.is_tracing()
    }

    #[inline(always)]
    pub fn note_event(&self, attributes: &[Attribute], event: &partitur_otf2::Event) {
        self.buffers.append_at(
            self.latest_time(),
            #[inline(always)]
            |spare| {
                let start = if attributes.is_empty() {
                    0
                } else {
                    block::encode_attributes(spare, attributes)?
                };
                Some(start + block::encode_event(spare.get_mut(start..)?, event)?)
            },
        );
        self.make_room();
    }

    #[inline(always)]
    pub fn note_amount(&self, metric: u32, amount: u64) {
        if let Some(node) = self.child(RecordKind::Metric, metric) {
            tree::update(&node.visits, |count| count + 1);
            tree::update(&node.total, |sum| sum.wrapping_add(amount));
        }
    }
}
