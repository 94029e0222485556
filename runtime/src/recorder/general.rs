//! The path that can record any event in any state.

use super::Recorder;
use crate::clock::Clock;
use crate::counters::Meter;
use crate::event::{Action, Event};
use crate::handles::{ID_MASK, RegionId};
use crate::message::Quoted;
use crate::tree::{self, MAX_NODES};
use crate::{gate, interruption, os, rescue};
use partitur_spool::layout::{Node, RecordKind, artificial};
use partitur_spool::{Kind, Loss};
use std::sync::atomic::Ordering::Relaxed;

impl Recorder {
    #[inline(never)]
    pub fn record(&self, event: Event) {
        self.record_inline(event);
    }

    /// [`Recorder::record`] for callers whose action is a constant.
    #[inline(always)]
    pub fn record_inline(&self, event: Event) {
        if self.pass.load(Relaxed) == gate::BUSY {
            return self.defer(event);
        }
        self.set_busy();
        if self.calls.current.get().is_untimed() && !gate::is_in_stray_child() {
            self.open_untimed_calls(event.action);
        }
        let generation = gate::generation();
        if let Some(meter) = self.meter {
            return self.record_counted(meter, event, generation);
        }
        if generation != self.seen.get() && !self.catch_up(generation) {
            return self.set_idle(gate::GENERAL);
        }
        self.apply(event, || self.session.clock.now());
        let is_plain = self.session.clock == Clock::Counter
            && !crate::stacks::are_unwound()
            && !self.is_paused()
            && self.untracked.get() == 0
            && self.selected_under.get().is_none();
        self.set_idle(if is_plain { generation } else { gate::GENERAL });
    }

    /// The rest of [`Recorder::record`] with counters, which never take the fast path.
    #[inline(never)]
    fn record_counted(&self, meter: &Meter, event: Event, generation: u64) {
        let is_current = generation == self.seen.get();
        if is_current || !self.session.has_stopped() {
            // A switch of recording, or a signal handler's events, need readings too.
            match event.action {
                Action::CatchUp if event.value != 0 => meter.read(true),
                Action::Enter | Action::Resume | Action::Leave => meter.read(false),
                Action::Call | Action::Return | Action::Unwind => meter.read(false),
                _ if !is_current => meter.read(false),
                _ => meter.hold(),
            }
            if is_current || self.catch_up(generation) {
                self.apply(event, || self.session.clock.now());
            }
            meter.discount();
        }
        self.set_idle(gate::GENERAL);
    }

    #[cold]
    fn defer(&self, event: Event) {
        // Without the mark of a handler, so many events are the first sign of a jump.
        let is_suspect =
            interruption::has_interrupted_event() || self.deferred.is_about_to_overflow();
        if is_suspect && self.repair_if_stranded() {
            return self.record(event);
        }
        if !self.deferred.push(event, self.session.clock.now()) {
            let text = format_args!(
                "signal handlers made more events than can wait for an interrupted recorder; some are missing"
            );
            self.session.lose(Loss::SignalQueue, 1, text);
        }
        gate::call_all_threads();
    }

    /// Acts on whatever changed the gate, and says whether the measurement goes on.
    #[cold]
    fn catch_up(&self, generation: u64) -> bool {
        rescue::await_death();
        if self.session.has_stopped() {
            return false;
        }
        self.seen.set(generation);
        self.leave_ended_team();
        if crate::stacks::are_unwound() {
            self.add_own_hits();
        }
        self.apply_deferred();
        self.follow_switch();
        true
    }

    pub(super) fn apply_deferred(&self) {
        // A handler that jumped out of this would have events applied twice.
        if !self.deferred.is_empty() {
            os::shielded(|| {
                self.deferred
                    .drain(|event, time| self.apply(event, || time))
            });
        }
    }

    #[inline(always)]
    fn apply(&self, event: Event, now: impl Fn() -> u64) {
        let Event {
            action,
            handle,
            value,
        } = event;
        self.leave_ended_team();
        match action {
            Action::CatchUp => {}
            Action::Enter => self.enter_any(RegionId(handle), true, now),
            Action::Resume => self.enter_any(RegionId(handle), false, now),
            Action::Leave => self.leave_any(handle & ID_MASK, now()),
            Action::Call | Action::Return | Action::Unwind => self.apply_hook(event, &now),
            Action::Parameter => self.set_parameter(handle, value),
            Action::Metric => self.add_metric(handle, value, now()),
            Action::RewindPoint => self.set_rewind_point(handle, now()),
            Action::RewindCheck => self.check_rewind_point(handle, value != 0, now()),
            Action::Coordinate => self.set_coordinate(handle, value),
        }
        self.make_room();
    }

    /// The node of `kind` and `id` under the current one.
    #[inline(always)]
    pub(super) fn child(&self, kind: RecordKind, id: u32) -> Option<&'static Node> {
        let owner = self.tree.current.get();
        self.tree
            .find(owner, kind.key(id), None)
            .or_else(|| self.add_node(owner, kind, id, 0))
    }

    #[cold]
    pub(super) fn add_node(
        &self,
        owner: &'static Node,
        kind: RecordKind,
        id: u32,
        value: u64,
    ) -> Option<&'static Node> {
        self.note_cold_work();
        self.session.renew_anchor();
        let node = self.tree.add(owner, kind, id, value);
        if node.is_none() {
            let text = format_args!(
                "a thread has no room for more call paths (the limit is {MAX_NODES}); new ones count as their caller's time"
            );
            self.session.lose(Loss::CallPaths, 1, text);
        }
        node
    }

    /// Whether the user's `region` is one, with a warning if not.
    pub(super) fn is_region(&self, region: u32) -> bool {
        let known = region & ID_MASK > artificial::PROGRAM
            && self.session.registry.knows(Kind::Region, region);
        if !known {
            self.session.bad_call(format_args!(
                "a region handle was used that no region was defined for"
            ));
        }
        known
    }

    pub(super) fn enter_any(&self, handle: RegionId, is_visit: bool, now: impl Fn() -> u64) {
        let region = handle.0 & ID_MASK;
        if !self.is_region(region) {
            return;
        }
        if is_visit && let Some(index) = handle.selection() {
            self.enter_selected(index, now());
        }
        let kind = if self.is_paused() {
            RecordKind::Hidden
        } else {
            RecordKind::Region
        };
        match (self.untracked.get() == 0).then(|| self.callee(kind, region)) {
            Some(Some(node)) if self.is_paused() => self.tree.current.set(node),
            Some(Some(node)) => {
                self.open_counts(node);
                self.push(
                    node,
                    region,
                    self.write_counters(self.advance(now())),
                    is_visit,
                );
                if is_visit && handle.0 & RegionId::DYNAMIC != 0 {
                    self.number_instance();
                }
            }
            refused => {
                if refused.is_none() {
                    self.session.spool.lose(Loss::CallPaths, 1);
                }
                self.untracked.set(self.untracked.get() + 1);
            }
        }
    }

    pub(super) fn leave_any(&self, region: u32, time: u64) {
        if self.untracked.get() > 0 {
            self.untracked.set(self.untracked.get() - 1);
        } else if tree::region_of(self.tree.current.get()) == Some(region) {
            self.leave_innermost(time);
        } else {
            self.leave_out_of_order(region, time);
        }
    }

    pub(super) fn leave_innermost(&self, time: u64) {
        let node = self.tree.current.get();
        let Some(parent) = node.parent.get() else {
            return;
        };
        let Some(region) = tree::region_of(node) else {
            return self.outside_pause(time, || self.tree.current.set(parent));
        };
        if tree::kind(node) == Some(RecordKind::Hidden) {
            self.tree.current.set(parent);
        } else {
            // A region that the trace has entered must be left there, even while recording is off.
            let time = self.write_counters(self.advance(time));
            self.close_counts(node);
            self.outside_pause(time, || _ = self.pop(node, region, time));
        }
        self.forget_call_under(parent);
        self.make_room();
        self.leave_selected(time);
    }

    pub(super) fn note_closed_early(&self, region: u32) {
        if let Some(free) = self.closed_early.iter().find(|closed| closed.get() == 0) {
            free.set(region);
        }
    }

    #[cold]
    fn leave_out_of_order(&self, region: u32, time: u64) {
        if !self.is_region(region) || self.leave_across_functions(region, time) {
            return;
        }
        let depth =
            tree::path(self.innermost()).position(|node| tree::region_of(node) == Some(region));
        if let (None, Some(late)) = (
            depth,
            self.closed_early
                .iter()
                .find(|closed| closed.get() == region),
        ) {
            return late.set(0);
        }
        if self.session.spool.lose(Loss::Nesting, 1) {
            let name = |region| {
                Quoted(
                    self.session
                        .registry
                        .region_name(region)
                        .unwrap_or_default(),
                )
            };
            let (ended, innermost) = (
                name(region),
                tree::region_of(self.tree.current.get()).map(name),
            );
            let explain = |text| self.session.explain(Loss::Nesting, text);
            match (depth, innermost) {
                (Some(_), Some(inner)) => explain(format_args!(
                    "region {ended} ended while {inner} was still open inside it; both end there"
                )),
                (None, Some(inner)) => explain(format_args!(
                    "region {ended} ended inside {inner} without having begun on this thread; that end is ignored"
                )),
                (_, None) => explain(format_args!(
                    "region {ended} ended without having begun on this thread; that end is ignored"
                )),
            }
        }
        let Some(depth) = depth else { return };
        for _ in 0..depth {
            if !self.is_function_innermost() {
                self.note_closed_early(tree::region_of(self.tree.current.get()).unwrap_or(0));
            }
            self.leave_innermost(time);
        }
        self.leave_innermost(time);
    }
}
