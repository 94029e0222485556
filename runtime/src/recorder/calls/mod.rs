//! Calls of functions that the compiler has instrumented: here the paths that need no help from
//! the C library, and so touch no register wider than 128 bits.
//!
//! An exception or a `longjmp` skips exit hooks, and a filtered function has hooks but no visit. So
//! each open call remembers its place on the stack, and a hook acts by where it is.

mod demotion;
mod general;
mod table;

pub(crate) use table::{Call, Calls};

use super::Recorder;
use crate::functions::Hook;
use crate::handles::RegionId;
use crate::{gate, tree};
use partitur_spool::layout::Node;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;
use table::State;

/// Where hooks that are written in assembly find what they need for an armed call.
#[doc(hidden)]
pub mod layout {
    use super::*;
    use std::mem::offset_of;

    pub const PASS: usize = offset_of!(Recorder, pass);
    pub const CURRENT_NODE: usize = offset_of!(Recorder, tree.current);
    pub const CURRENT_CALL: usize = offset_of!(Recorder, calls.current);
    pub const GENERATION: usize = offset_of!(Recorder, calls.generation);
    pub const RECORDING_AT: usize = offset_of!(Recorder, calls.recording_at);
    pub const CACHE: usize = offset_of!(Recorder, calls.cache);
    pub const FUNCTION: usize = offset_of!(Call, function);
    pub const REGION: usize = offset_of!(Call, region);
    pub const FRAME: usize = offset_of!(Call, frame);
    pub const SITE: usize = offset_of!(Call, site);
    pub const OUTER: usize = offset_of!(Call, outer);
    pub const BASE: usize = offset_of!(Call, base);
    pub const ENTRY_STACK: usize = offset_of!(Call, entry_stack);
    pub const EXIT_STACK: usize = offset_of!(Call, exit_stack);
    pub const UNTIL_SAMPLE: usize = offset_of!(Call, until_sample);
    pub const COUNT: usize = offset_of!(Call, count);
    pub const VISITS: usize = offset_of!(Node, visits);
    pub const BUSY: u64 = gate::BUSY;
    pub const HASH_FACTOR: u32 = table::HASH_FACTOR;
    pub const HASH_SHIFT: u32 = table::HASH_SHIFT;
}

impl Recorder {
    /// Records an entry, unless that takes the general path.
    #[inline(always)]
    pub fn try_enter_function(&self, hook: &Hook) -> bool {
        let (calls, pass) = (&self.calls, self.pass.load(Relaxed));
        if pass == gate::BUSY {
            return false;
        }
        self.set_busy();
        let generation = gate::generation();
        let (is_done, pass) = if calls.recording_at.get() != generation {
            let is_paused = calls.paused_at.get() == generation;
            (is_paused && calls.is_unselected(hook.function), pass)
        } else if let Some(next) = self.push_call(hook, pass) {
            (true, next)
        } else {
            (false, pass)
        };
        self.set_idle(pass);
        is_done
    }

    /// Gives the pass that the recorder has afterwards.
    #[inline(always)]
    fn push_call(&self, hook: &Hook, pass: u64) -> Option<u64> {
        let (calls, outer) = (&self.calls, self.calls.current.get());
        let base = self.tree.current.get();
        let owner = if outer.is_untimed() {
            outer.node.get()?
        } else {
            base
        };
        let call = calls.find(owner, hook)?;
        let frame = outer.frame_inside(hook)?;
        let Some(node) = call.node.get().filter(|_| call.state.get() != State::Timed) else {
            (call.region.get() == RegionId::IGNORED).then_some(())?;
            call.outer.set(Some(outer));
            call.arm(base, hook);
            return Some(pass);
        };
        let Some(count) = call.count.get() else {
            if outer.is_untimed() {
                return None;
            }
            calls.push(call, State::Timed, frame, hook);
            let time = self.advance(self.session.clock.now());
            let is_full = self.push(node, call.region.get().0, time, true);
            return Some(self.pass_after(is_full, pass));
        };
        tree::update(&count.visits, |visits| visits + 1);
        calls.push(call, State::Counted, frame, hook);
        call.until_sample.set(call.until_sample.get() - 1);
        if call.until_sample.get() < 0 {
            self.begin_sample(call);
        } else {
            call.arm(base, hook);
        }
        Some(gate::counting(pass))
    }

    /// Leaves a full buffer to the next event, which its margin has room for.
    #[inline(always)]
    fn pass_after(&self, buffer_is_full: bool, pass: u64) -> u64 {
        if buffer_is_full {
            self.calls.suspend();
            return gate::GENERAL;
        }
        pass
    }

    /// Records an exit, unless that takes the general path.
    #[inline(always)]
    pub fn try_leave_function(&self, hook: &Hook) -> bool {
        let pass = self.pass.load(Relaxed);
        if pass == gate::BUSY {
            return false;
        }
        self.set_busy();
        let call = self.calls.current.get();
        let (is_done, pass) = if !call.is_ended_by(hook) {
            (call.has_unrecorded(hook), pass)
        } else if let Some(next) = self.pop_call(call, pass) {
            (true, next)
        } else {
            (false, pass)
        };
        self.set_idle(pass);
        is_done
    }

    #[inline(always)]
    fn pop_call(&self, call: &'static Call, pass: u64) -> Option<u64> {
        if call.state.get() == State::Timed {
            let node = self.tree.current.get();
            let is_plain = call.node.get().is_some_and(|own| ptr::eq(own, node))
                && self.calls.recording_at.get() == gate::generation();
            if !is_plain || call.window.is_complete() {
                return None;
            }
            let time = self.advance(self.session.clock.now());
            self.note_timed_visit(call, time.wrapping_sub(node.entered.load(Relaxed)));
            let is_full = self.pop(node, call.region.get().0, time);
            // Last, since a call without its visit is harmless, and the opposite is not.
            compiler_fence(SeqCst);
            self.calls.pop();
            return Some(self.pass_after(is_full, pass));
        }
        if call.state.get() == State::Sampled {
            self.end_sample(call);
        }
        self.calls.pop();
        Some(pass)
    }

    /// The general path has left a visit, and is now in `node`.
    #[inline(always)]
    pub(super) fn forget_call_under(&self, node: &Node) {
        if self.calls.current.get().is_under(node) {
            self.calls.pop();
        }
    }
}

/// Whether `node` is the visit of `call`, or one of its variants.
fn is_visit_of(call: &Call, node: &'static Node) -> bool {
    (tree::path(node).nth(1)).is_some_and(|parent| call.is_under(parent))
}
