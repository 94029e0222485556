//! Where counters meet a recorder's events. A recorder with counters never takes the fast path.

use super::Recorder;
use crate::counters::Meter;
use crate::{gate, records};
use partitur_spool::layout::Node;
use std::sync::atomic::Ordering::Relaxed;

impl Recorder {
    /// Opens the calling thread's counters, before its first event.
    pub fn start_counting(&self) {
        if let Some(meter) = self.meter {
            meter.start(self.location.get(), self.tree.current.get());
        }
    }

    pub(super) fn stop_counting(&self, time: u64) {
        if let Some(meter) = self.meter {
            self.write_sampled(meter, self.advance(time));
            meter.stop();
        }
    }

    /// Ends work that began with an event, and went on after it.
    #[inline(never)]
    pub(super) fn discount(&self) {
        self.meter.inspect(|meter| meter.discount());
    }

    /// The id of a user metric in Metric events.
    #[inline(always)]
    pub(super) fn user_metric_id(&self, metric: u32) -> u32 {
        metric + self.meter.map_or(0, Meter::first_user_metric)
    }

    /// The event in progress makes system calls, or waits.
    pub(super) fn note_cold_work(&self) {
        self.meter.inspect(|meter| meter.note_cold_work());
    }

    /// Comes before [`crate::tree::open`].
    #[inline(always)]
    pub(super) fn open_counts(&self, node: &'static Node) {
        self.meter.inspect(|meter| meter.enter(node));
    }

    /// Comes before [`crate::tree::close`].
    #[inline(always)]
    pub(super) fn close_counts(&self, node: &'static Node) {
        self.meter.inspect(|meter| meter.leave(node));
    }

    /// Comes right before an Enter or a Leave at `time`, and returns the time that it must have.
    #[inline(always)]
    pub(super) fn write_counters(&self, time: u64) -> u64 {
        match self.meter {
            Some(meter) if self.buffers.is_tracing() => self.write_metrics(meter, time),
            _ => time,
        }
    }

    #[inline(never)]
    fn write_metrics(&self, meter: &Meter, time: u64) -> u64 {
        let time = self.write_sampled(meter, time);
        // These and the event after them fit the buffer's margin.
        meter.write_strict(|id, values| {
            self.buffers
                .append(|spare| records::metric(spare, time, id, values))
        });
        time
    }

    fn write_sampled(&self, meter: &Meter, mut time: u64) -> u64 {
        meter.write_sampled(|id, values| {
            self.buffers
                .append(|spare| records::metric(spare, time, id, values));
            self.make_room();
            time = self.advance(time);
        });
        time
    }

    /// Runs work of ours between two events, without charging it to the open region.
    pub fn uncounted<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(meter) = self.meter.filter(|_| self.pass.load(Relaxed) != gate::BUSY) else {
            return work();
        };
        self.set_busy();
        meter.hold();
        self.set_idle(gate::GENERAL);
        let result = work();
        self.set_busy();
        meter.note_cold_work();
        meter.discount();
        self.set_idle(gate::GENERAL);
        result
    }
}
