//! Short, frequent calls are only counted, and a sample of them is timed.
//!
//! Each call path of each thread is judged by itself. Its timed visits stay in its node, and the
//! others go to a record of the kind [`RecordKind::Counted`] under that.

use super::table::{Call, State};
use crate::event::Action;
use crate::recorder::Recorder;
use crate::tree;
use partitur_spool::layout::RecordKind;
use std::cell::Cell;
use std::iter;
use std::sync::atomic::Ordering::Relaxed;

/// Timed visits between two verdicts. If they take under a microsecond on average, timing them
/// costs more than a few percent.
const WINDOW: u32 = 1000;
/// From this many microseconds on a visit is long.
const LONG: u64 = 16;
/// So many long visits in a window may be interrupts; more are the function's own doing.
const EXCUSED: u32 = 2;
/// The most visits from one sample to the next; on average half as many.
const MAX_GAP: u64 = 512;

/// What a call path has shown since its last verdict.
#[repr(C)]
pub(super) struct Window {
    visits: Cell<u32>,
    long_visits: Cell<u32>,
    /// Of the visits that were not long.
    ticks: Cell<u64>,
    /// When an untimed visit began, as far as that is known.
    began: Cell<u64>,
    /// What reading the clock cost at that moment.
    clock_cost: Cell<u64>,
    /// The previous sample, if it was long.
    long_sample: Cell<u64>,
    /// Untimed visits that had to be opened, because something other than a function was in them.
    opened: Cell<u32>,
    stays_timed: Cell<bool>,
}

impl Window {
    pub const fn new() -> Self {
        Self {
            visits: Cell::new(0),
            long_visits: Cell::new(0),
            ticks: Cell::new(0),
            began: Cell::new(0),
            clock_cost: Cell::new(0),
            long_sample: Cell::new(0),
            opened: Cell::new(0),
            stays_timed: Cell::new(false),
        }
    }

    #[inline(always)]
    pub fn is_complete(&self) -> bool {
        self.visits.get() >= WINDOW
    }

    pub fn restart(&self) {
        self.visits.set(0);
        self.long_visits.set(0);
        self.ticks.set(0);
    }
}

impl Recorder {
    pub(super) fn learn_clock_rate(&self) {
        let header = self.session.spool.header();
        let ([ticks, nanoseconds, _], [later_ticks, later]) =
            (header.start.read(), header.anchor.read());
        let elapsed = u128::from(later.saturating_sub(nanoseconds).max(1));
        let rate = u128::from(later_ticks.saturating_sub(ticks)) * 1000 / elapsed;
        self.calls.microsecond.set(rate.clamp(1, 1 << 20) as u64);
    }

    #[inline(always)]
    fn is_long(&self, ticks: u64) -> bool {
        ticks > LONG * self.calls.microsecond.get()
    }

    #[inline(always)]
    pub(super) fn note_timed_visit(&self, call: &Call, ticks: u64) {
        let window = &call.window;
        window.visits.set(window.visits.get() + 1);
        if !self.is_long(ticks) {
            return window.ticks.set(window.ticks.get() + ticks);
        }
        window.long_visits.set(window.long_visits.get() + 1);
        if window.long_visits.get() > EXCUSED {
            call.count.set(None);
        }
    }

    /// Demotes or promotes a call path whose window is complete.
    pub(super) fn judge(&self, call: &Call) {
        self.learn_clock_rate();
        let window = &call.window;
        let is_short = window.ticks.get() < u64::from(WINDOW) * self.calls.microsecond.get()
            && window.long_visits.get() <= EXCUSED;
        let demotes =
            is_short && !window.stays_timed.get() && self.session.config.settings.demotion;
        let count = call.node.get().filter(|_| demotes).and_then(|node| {
            (self.tree.find(node, RecordKind::Counted.key(0), None))
                .or_else(|| self.add_node(node, RecordKind::Counted, 0, 0))
        });
        call.count.set(count);
        call.until_sample.set(0);
        window.restart();
    }

    #[cold]
    pub(super) fn begin_sample(&self, call: &Call) {
        call.state.set(State::Sampled);
        let before = self.session.clock.now_in_order();
        let now = self.session.clock.now_in_order();
        call.window.clock_cost.set(now.saturating_sub(before));
        call.window.began.set(now);
    }

    /// A sample stands for the visits since the previous one.
    #[cold]
    pub(super) fn end_sample(&self, call: &Call) {
        let (now, window) = (self.session.clock.now_in_order(), &call.window);
        let Some(count) = call.count.get() else {
            return;
        };
        let gross = now.saturating_sub(window.began.get());
        // A coarse clock makes some samples negative. Dropping their sign would bias the sum.
        let ticks = gross as i64 - window.clock_cost.get().min(self.calls.microsecond.get()) as i64;
        let visits = count.visits.load(Relaxed);
        let gap = visits.saturating_sub(count.entered.load(Relaxed));
        let earlier = window.long_sample.replace(0);
        let (covered, sum) = match (self.is_long(gross), earlier) {
            // Scaled up, one interrupt would look like hundreds. The next visit tells.
            (true, 0) => {
                window.long_sample.set(gross);
                (1, ticks)
            }
            // It has turned long, on average halfway through the gap.
            (true, _) => {
                let others =
                    (gap.saturating_sub(1) as i64).saturating_mul(ticks.min(earlier as i64));
                (gap, ticks.saturating_add(others / 2))
            }
            (false, _) => (gap, ticks * gap as i64),
        };
        tree::update(&count.total, |total| total.saturating_add_signed(sum));
        tree::update(&count.entered, |earlier| earlier + covered);
        tree::update(&count.max, |max| max.max(gross));
        if earlier != 0 {
            call.count.set(None);
            window.restart();
        }
        // Uneven gaps keep a loop's pattern from hiding; they grow with the evidence.
        let random = (now ^ visits).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let widest = if self.is_long(gross) {
            0
        } else {
            MAX_GAP.min(visits / 64)
        };
        call.until_sample.set(((random * widest) >> 32) as i64);
    }

    /// Makes timed visits of the untimed ones that are open, so that `action` gets its true call
    /// path in the trace too. Only a sample knows when it began; the others begin now.
    #[cold]
    pub(in crate::recorder) fn open_untimed_calls(&self, action: Action) {
        if self.session.has_stopped() {
            return;
        }
        let (mut time, mut outermost) = (self.session.clock.now(), None);
        for call in self
            .calls
            .current
            .get()
            .outwards()
            .take_while(|it| it.is_untimed())
        {
            if call.state.get() == State::Sampled {
                time = time.min(call.window.began.get());
            }
            call.window.began.set(time);
            call.inner.set(outermost.replace(call));
        }
        // A signal handler that came between a hook's checks and its store can leave this behind.
        if !outermost.is_some_and(|call| call.is_under(self.tree.current.get())) {
            return iter::successors(outermost, |call| call.inner.get())
                .for_each(|_| self.calls.pop());
        }
        let is_hook = matches!(action, Action::Call | Action::Return | Action::Unwind);
        for call in iter::successors(outermost, |call| call.inner.get()) {
            let (Some(node), Some(count)) = (call.node.get(), call.count.get()) else {
                continue;
            };
            call.disarm();
            call.state.set(State::Timed);
            tree::update(&count.visits, |visits| visits.saturating_sub(1));
            self.push(
                node,
                call.region.get().0,
                self.advance(call.window.began.get()),
                true,
            );
            self.make_room();

            let opened = call.window.opened.get().saturating_add((!is_hook).into());
            call.window.opened.set(opened);
            if u64::from(opened) > count.visits.load(Relaxed) / 8 + 8 {
                call.window.stays_timed.set(true);
                call.count.set(None);
            }
        }
    }
}
