//! The path that can record any hook in any state.

use super::is_visit_of;
use super::table::{Call, State};
use crate::event::{Action, Event};
use crate::functions::Hook;
use crate::handles::{ID_MASK, RegionId};
use crate::recorder::Recorder;
use crate::{gate, os, region_at, tree};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::Loss;
use partitur_spool::layout::{Node, RecordKind};
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, ptr};

/// The most regions that can outlast the function that began them, at one time.
const MAX_OUTLASTING: usize = 16;

impl Recorder {
    /// Records a hook that runs on this recorder's thread, now.
    pub fn record_hook(&self, action: Action, hook: Hook) {
        if self.pass.load(Relaxed) == gate::BUSY {
            return self.record(hook.packed(action));
        }
        // A signal handler that comes in between puts back what it found.
        let interrupted = self.calls.pending.replace(hook);
        self.record(Event::new(action, 0, 0));
        self.calls.pending.set(interrupted);
    }

    /// A packed entry or exit may have waited, and so says nothing about which calls are still open.
    #[inline(never)]
    pub(in crate::recorder) fn apply_hook(&self, event: Event, now: &dyn Fn() -> u64) {
        let calls = &self.calls;
        calls.follow_unloads();
        let packed = Hook::unpacked(event);
        let hook = packed.unwrap_or(calls.pending.get());
        let innermost = calls.current.get();
        match (event.action, packed) {
            (Action::Call, Some(_)) => self.enter_function(&hook, hook.frame, now),
            (Action::Call, None) => {
                let frame = innermost.frame_inside(&hook).unwrap_or_else(|| {
                    self.unwind(hook.frame + 1, now());
                    hook.frame
                });
                self.enter_function(&hook, frame, now);
            }
            (Action::Return, Some(_)) => {
                if hook.function == innermost.function
                    || (hook.function == 0 && innermost.is_ended_by(&hook))
                {
                    self.return_from(innermost, now());
                }
            }
            (Action::Return, None) => self.leave_function(&hook, now()),
            _ => self.unwind(hook.frame, now()),
        }
        calls.suspend();
        if calls.cache.get().is_none() {
            return;
        }
        let mode = if self.is_paused() {
            &calls.paused_at
        } else {
            &calls.recording_at
        };
        mode.set(self.seen.get());
    }

    fn region_of_function(&self, function: usize) -> Option<RegionId> {
        let call = self.calls.known(None, function).or_else(|| {
            self.note_cold_work();
            self.learn_clock_rate();
            let region = region_at(
                function,
                b"{function}",
                RegionRole::FUNCTION,
                Paradigm::COMPILER,
            );
            self.calls.get(
                None,
                function,
                Some(region).filter(|&it| it != RegionId::UNDEFINED)?,
            )
        });
        call.map(|call| call.region.get())
    }

    fn enter_function(&self, hook: &Hook, frame: usize, now: &dyn Fn() -> u64) {
        let Some(region) = self.region_of_function(hook.function) else {
            return;
        };
        if region == RegionId::IGNORED {
            // The quick path finds this, and knows to do nothing.
            self.calls
                .get(Some(self.tree.current.get()), hook.function, region);
        } else if !self.is_paused() || region.selection().is_some() {
            let entered = self.enter_call(hook.function, region, true, now);
            entered.inspect(|call| self.calls.push(call, State::Timed, frame, hook));
        }
    }

    /// Enters the function's region, if there is room, and gives its call to be pushed.
    fn enter_call(
        &self,
        function: usize,
        region: RegionId,
        is_visit: bool,
        now: &dyn Fn() -> u64,
    ) -> Option<&'static Call> {
        let owner = self.tree.current.get();
        if self.untracked.get() > 0 {
            self.session.spool.lose(Loss::CallPaths, 1);
            return None;
        }
        let node = self.child(RecordKind::Region, region.0 & ID_MASK)?;
        let call = self.calls.get(Some(owner), function, region);
        let call = call.filter(|call| call.state.get() != State::Timed)?;
        // A counter's count cannot be told from a sample, so with counters every visit is timed.
        let is_plain = self.meter.is_none() && region.selection().is_none();
        call.node.set(is_plain.then_some(node));
        self.enter_any(region, is_visit, now);
        // The exit hook finds no call, and so takes nothing back.
        (self.untracked.replace(0) == 0).then_some(call)
    }

    fn leave_function(&self, exit: &Hook, time: u64) {
        let calls = &self.calls;
        let innermost = calls.current.get();
        if !innermost.is_ended_by(exit)
            && !exit.is_jumped_to()
            && innermost.frame.get() < exit.frame
        {
            self.unwind(exit.frame, time);
        }
        // Functions that were inlined share a frame, and a jump to the hook has given it up.
        let mut candidates = calls.current.get().outwards().take_while(|call| {
            call.site.get() == exit.site && exit.site != 0 || call.frame.get() <= exit.frame
        });
        if let Some(call) = candidates.find(|call| call.is_ended_by(exit)) {
            self.abandon_while(|inner| !ptr::eq(inner, call), time);
            self.return_from(call, time);
        }
    }

    /// Ends the calls whose frames are below `limit`, since the stack has been cut back to there.
    fn unwind(&self, limit: usize, time: u64) {
        // A signal stack is inside everything else, wherever it lies.
        let stack = os::signal_stack();
        let signal_stack = stack.ss_sp.addr()..stack.ss_sp.addr() + stack.ss_size;
        let height = |frame: usize| {
            let is_on_it = signal_stack.contains(&frame);
            if is_on_it {
                frame - signal_stack.start
            } else {
                frame
            }
        };
        self.abandon_while(|call| height(call.frame.get()) < height(limit), time);
    }

    fn abandon_while(&self, has_ended: impl Fn(&Call) -> bool, time: u64) {
        while let Some(call) = self
            .calls
            .current
            .get()
            .outwards()
            .next()
            .filter(|it| has_ended(it))
        {
            self.close_call(call, time, |region, _| self.note_closed_early(region));
        }
    }

    /// Leaves the innermost call, after the regions in it, which `cut` is told from the inside out.
    fn close_call(&self, call: &Call, time: u64, mut cut: impl FnMut(u32, &Node)) {
        let inside = tree::path(self.tree.current.get()).position(|node| is_visit_of(call, node));
        let Some(inside) = inside else {
            return self.calls.pop();
        };
        for node in tree::path(self.tree.current.get()).take(inside) {
            tree::region_of(node).inspect(|&region| cut(region, node));
            self.leave_innermost(time);
        }
        self.leave_innermost(time);
    }

    /// A region that the function has begun and not ended goes on in its caller.
    fn return_from(&self, call: &Call, time: u64) {
        let (mut outlasting, mut count) = ([0; MAX_OUTLASTING], 0);
        self.close_call(call, time, |region, node| match outlasting.get_mut(count) {
            Some(free) if tree::kind(node) != Some(RecordKind::Hidden) => {
                *free = region;
                count += 1;
            }
            _ => self.note_closed_early(region),
        });
        for &region in outlasting.iter().take(count).rev() {
            self.enter_any(RegionId(region), false, || time);
        }
        if call.window.is_complete() {
            self.judge(call);
        }
    }

    /// Ends `region` if nothing but functions is open inside it; those go on in its caller.
    #[cold]
    pub(in crate::recorder) fn leave_across_functions(&self, region: u32, time: u64) -> bool {
        let (mut nodes, mut outermost) = (tree::path(self.tree.current.get()).peekable(), None);
        for call in self.calls.current.get().outwards() {
            if nodes.next_if(|node| is_visit_of(call, node)).is_none() {
                break;
            }
            call.inner.set(outermost.replace(call));
        }
        if nodes.next().and_then(tree::region_of) != Some(region) {
            return false;
        }
        let crossed = || iter::successors(outermost, |call| call.inner.get());
        (0..=crossed().count()).for_each(|_| self.leave_innermost(time));
        for old in crossed() {
            let resumed = self.enter_call(old.function, old.region.get(), false, &|| time);
            resumed.inspect(|call| self.continue_call(call, old));
        }
        true
    }

    fn continue_call(&self, call: &'static Call, old: &Call) {
        let hook = Hook {
            site: old.site.get(),
            at: old.hook.get(),
            ..Hook::default()
        };
        self.calls.push(call, State::Timed, old.frame.get(), &hook);
    }

    /// Takes over the calls of the thread that forked. Their regions, down to `node`, are resumed.
    pub fn continue_calls(&self, node: &'static Node, innermost: &'static Call) {
        let mut calls = innermost
            .outwards()
            .skip_while(|call| call.is_untimed())
            .peekable();
        let pairs = tree::path(node).zip(tree::path(self.tree.current.get()));
        let open = pairs.filter_map(|(old, new)| {
            Some((
                calls.next_if(|call| is_visit_of(call, old))?,
                new.parent.get()?,
            ))
        });
        for (old, owner) in open.collect::<Vec<_>>().into_iter().rev() {
            let call = self.calls.get(Some(owner), old.function, old.region.get());
            call.inspect(|call| self.continue_call(call, old));
        }
    }

    pub(in crate::recorder) fn is_function_innermost(&self) -> bool {
        is_visit_of(self.calls.current.get(), self.tree.current.get())
    }

    pub fn is_in_function(&self) -> bool {
        self.calls.current.get().owner.is_some()
    }

    pub fn innermost_call(&self) -> &'static Call {
        self.calls.current.get()
    }
}
