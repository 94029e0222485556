//! What a thread knows about each call path that ends in a function.

use super::demotion::Window;
use crate::functions::Hook;
use crate::{RegionId, gate, os};
use partitur_spool::layout::Node;
use partitur_spool::memory::{self, Pages};
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, compiler_fence};
use std::{iter, ptr};

const CACHE_SLOTS: usize = 8192;
pub(super) const HASH_FACTOR: u32 = 0x61c8_8647;
pub(super) const HASH_SHIFT: u32 = u32::BITS - CACHE_SLOTS.trailing_zeros();
const CALLS_AT_A_TIME: usize = 256;

type Slot = Cell<Option<&'static Call>>;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum State {
    Idle,
    /// Open in the tree and in the trace, like any region.
    Timed,
    /// Demoted: neither knows of it. It keeps this state after it has ended.
    Counted,
    /// The same, and the clock was read.
    Sampled,
}

/// A function under one node. A call path is open at most once, so this is its stack frame too.
#[repr(C)]
pub(crate) struct Call {
    pub(super) function: usize,
    /// None in the record that only holds the function's region, for all of its call paths.
    pub(super) owner: Option<&'static Node>,
    /// None if every visit takes the general path.
    pub(super) node: Cell<Option<&'static Node>>,
    /// While it is demoted, the record of its untimed visits, and how many go by before a sample.
    pub(super) count: Cell<Option<&'static Node>>,
    pub(super) until_sample: Cell<i64>,
    /// While it is armed, the stack pointers of its hooks; else 0.
    pub(super) entry_stack: Cell<usize>,
    pub(super) exit_stack: Cell<usize>,
    /// The tree's current node when it was armed.
    pub(super) base: Cell<Option<&'static Node>>,
    /// The call that was innermost before; None only in [`OUTSIDE`] and before the first visit.
    pub(super) outer: Slot,
    pub(super) frame: Cell<usize>,
    pub(super) region: Cell<RegionId>,
    pub(super) state: Cell<State>,
    pub(super) site: Cell<usize>,
    pub(super) hook: Cell<usize>,
    pub(super) window: Window,
    /// Set by a walk outwards, for the way back.
    pub(super) inner: Slot,
    /// [`crate::unloads`] when `region` was looked up.
    unloads: Cell<u64>,
    same_bucket: Slot,
}

// SAFETY: a call belongs to one recorder, and so to one thread at a time. `OUTSIDE` is never
// written, and a forked child reads its parent's calls only as its own copy.
#[allow(unsafe_code)]
unsafe impl Sync for Call {}

/// Stands for whatever called the outermost function.
static OUTSIDE: Call = Call::new(usize::MAX, None);

impl Call {
    const fn new(function: usize, owner: Option<&'static Node>) -> Self {
        Self {
            function,
            owner,
            node: Cell::new(None),
            count: Cell::new(None),
            until_sample: Cell::new(0),
            entry_stack: Cell::new(0),
            exit_stack: Cell::new(0),
            base: Cell::new(None),
            frame: Cell::new(usize::MAX),
            outer: Cell::new(None),
            region: Cell::new(RegionId::UNDEFINED),
            state: Cell::new(State::Idle),
            site: Cell::new(0),
            hook: Cell::new(0),
            window: Window::new(),
            inner: Cell::new(None),
            unloads: Cell::new(0),
            same_bucket: Cell::new(None),
        }
    }

    /// Lets the hooks enter and leave a demoted call, or pass over a filtered one, by themselves,
    /// for as long as they come in the same place.
    #[inline(always)]
    pub(super) fn arm(&self, base: &'static Node, entry: &Hook) {
        self.base.set(Some(base));
        self.entry_stack.set(entry.stack);
        // Only GCC's entry hook of a nested function differs from its exit hook.
        self.exit_stack.set(if entry.site == 0 {
            entry.frame - size_of::<usize>()
        } else {
            entry.stack
        });
    }

    #[inline(always)]
    pub(super) fn disarm(&self) {
        self.entry_stack.set(0);
        self.exit_stack.set(0);
    }

    #[inline(always)]
    pub(super) fn is_under(&self, node: &Node) -> bool {
        self.owner.is_some_and(|owner| ptr::eq(owner, node))
    }

    #[inline(always)]
    pub fn is_untimed(&self) -> bool {
        matches!(self.state.get(), State::Counted | State::Sampled)
    }

    /// This open call and those around it.
    pub(super) fn outwards(&'static self) -> impl Iterator<Item = &'static Self> {
        iter::successors(Some(self), |call| call.outer.get()).take_while(|it| it.owner.is_some())
    }

    /// The frame of the function that `hook` enters, unless it shows that this call has ended.
    #[inline(always)]
    pub(super) fn frame_inside(&self, hook: &Hook) -> Option<usize> {
        let frame = self.frame.get();
        // An inlined function returns to where the function around it does.
        let is_inlined =
            hook.site != 0 && hook.site == self.site.get() && hook.at != self.hook.get();
        if is_inlined && (hook.function != self.function || hook.frame >= frame) {
            return Some(frame);
        }
        (hook.frame < frame).then_some(hook.frame)
    }

    #[inline(always)]
    pub(super) fn is_ended_by(&self, exit: &Hook) -> bool {
        if exit.site == 0 {
            return exit.frame == self.frame.get();
        }
        exit.function == self.function
            && (exit.site == self.site.get() || self.site.get() == 0)
            && (exit.frame <= self.frame.get() || exit.is_jumped_to())
    }

    /// Whether `exit` surely belongs to a function inside this one, whose entry left no call.
    #[inline(always)]
    pub(super) fn has_unrecorded(&self, exit: &Hook) -> bool {
        match exit.site {
            0 => exit.frame < self.frame.get(),
            site => exit.frame <= self.frame.get() && site != self.site.get(),
        }
    }
}

pub(crate) struct Calls {
    pub current: Cell<&'static Call>,
    pub(super) generation: &'static AtomicU64,
    /// The gate's generation in which the quick paths record, or in which they drop, calls. Else
    /// [`gate::GENERAL`].
    pub(super) recording_at: Cell<u64>,
    pub(super) paused_at: Cell<u64>,
    /// Guesses a call from the hook alone, so that it need not wait for the previous one's result.
    pub(super) cache: Cell<Option<&'static [Slot; CACHE_SLOTS]>>,
    /// Chains of calls by owner and function; a power of two.
    buckets: Cell<&'static [Slot]>,
    len: Cell<usize>,
    spare: Cell<Pages>,
    unloads: Cell<u64>,
    /// The hook that the general path is to record.
    pub(super) pending: Cell<Hook>,
    /// Ticks in a microsecond.
    pub(super) microsecond: Cell<u64>,
}

fn bucket(buckets: &[Slot], owner: Option<&Node>, function: usize) -> usize {
    let owner = owner.map_or(0, |node| ptr::from_ref(node).addr());
    let hash = (owner.rotate_left(21) ^ function).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash >> 32) & buckets.len().wrapping_sub(1)
}

fn insert(buckets: &[Slot], call: &'static Call) {
    if let Some(first) = buckets.get(bucket(buckets, call.owner, call.function)) {
        call.same_bucket.set(first.replace(Some(call)));
    }
}

impl Calls {
    /// Takes no memory until the first call.
    pub fn new() -> Self {
        Self {
            current: Cell::new(&OUTSIDE),
            generation: gate::generation_word(),
            recording_at: Cell::new(gate::GENERAL),
            paused_at: Cell::new(gate::GENERAL),
            cache: Cell::new(None),
            buckets: Cell::new(&[]),
            len: Cell::new(0),
            spare: Cell::default(),
            unloads: Cell::new(0),
            pending: Cell::default(),
            microsecond: Cell::new(0),
        }
    }

    /// Sends the next hook down the general path.
    #[inline(always)]
    pub fn suspend(&self) {
        self.recording_at.set(gate::GENERAL);
        self.paused_at.set(gate::GENERAL);
    }

    /// The call path of the innermost call, if that is demoted and so not open in the tree.
    #[inline(always)]
    pub fn untimed_node(&self) -> Option<&'static Node> {
        let call = self.current.get();
        call.is_untimed().then(|| call.node.get()).flatten()
    }

    /// For the next thread.
    pub fn restart(&self) {
        self.current.set(&OUTSIDE);
        self.suspend();
    }

    #[inline(always)]
    pub(super) fn push(&self, call: &'static Call, state: State, frame: usize, hook: &Hook) {
        call.disarm();
        call.state.set(state);
        call.frame.set(frame);
        call.site.set(hook.site);
        call.hook.set(hook.at);
        call.outer.set(Some(self.current.get()));
        // A signal handler that jumps away must not leave half a call behind.
        compiler_fence(SeqCst);
        self.current.set(call);
    }

    #[inline(always)]
    pub(super) fn pop(&self) {
        let call = self.current.get();
        if let Some(outer) = call.outer.get() {
            if call.state.get() != State::Counted {
                call.state.set(State::Idle);
            }
            self.current.set(outer);
        }
    }

    fn search(&self, owner: Option<&Node>, function: usize) -> Option<&'static Call> {
        let buckets = self.buckets.get();
        let mut call = buckets.get(bucket(buckets, owner, function))?.get()?;
        while call.function != function || call.owner.map(ptr::from_ref) != owner.map(ptr::from_ref)
        {
            call = call.same_bucket.get()?;
        }
        Some(call)
    }

    /// A call that is known, and whose address still means the same function.
    pub(super) fn known(&self, owner: Option<&Node>, function: usize) -> Option<&'static Call> {
        (self.search(owner, function)).filter(|call| call.unloads.get() == self.unloads.get())
    }

    #[inline(always)]
    pub(super) fn find(&self, owner: &Node, hook: &Hook) -> Option<&'static Call> {
        let caller = if hook.site == 0 { hook.at } else { hook.site };
        let sum = hook.function.wrapping_add(hook.stack).wrapping_add(caller);
        let slot =
            &self.cache.get()?[((sum as u32).wrapping_mul(HASH_FACTOR) >> HASH_SHIFT) as usize];
        match slot.get() {
            Some(call) if call.function == hook.function && call.is_under(owner) => Some(call),
            _ => {
                slot.set(Some(self.known(Some(owner), hook.function)?));
                slot.get()
            }
        }
    }

    /// Whether `function` is known not to switch recording on.
    pub(super) fn is_unselected(&self, function: usize) -> bool {
        let region = self.known(None, function).map(|call| call.region.get());
        region.is_some_and(|region| region == RegionId::IGNORED || region.selection().is_none())
    }

    /// Forgets what addresses mean, if a library was unloaded.
    pub(super) fn follow_unloads(&self) {
        let unloads = crate::unloads();
        if self.unloads.replace(unloads) != unloads {
            (self.cache.get().into_iter().flatten()).for_each(|slot| slot.set(None));
        }
    }

    /// The call of `function` under `owner`, which is added if it is new.
    pub(super) fn get(
        &self,
        owner: Option<&'static Node>,
        function: usize,
        region: RegionId,
    ) -> Option<&'static Call> {
        let call =
            (self.search(owner, function)).or_else(|| self.add(Call::new(function, owner)))?;
        call.unloads.set(self.unloads.get());
        if call.region.replace(region) != region {
            call.disarm();
            call.until_sample.set(0);
            call.node.set(None);
            call.count.set(None);
            call.window.restart();
        }
        Some(call)
    }

    #[cold]
    fn add(&self, call: Call) -> Option<&'static Call> {
        let mut spare = self.spare.take();
        if spare.remaining() == 0 {
            spare = os::shielded(|| self.grow())?;
        }
        let call = spare.place(call)?;
        self.spare.set(spare);
        self.len.set(self.len.get() + 1);
        insert(self.buckets.get(), call);
        Some(call)
    }

    /// Makes room in the table for more calls, and gives their memory.
    fn grow(&self) -> Option<Pages> {
        if self.cache.get().is_none() {
            self.cache.set(memory::zeroed(CACHE_SLOTS)?.first_chunk());
        }
        let more = self.len.get().clamp(CALLS_AT_A_TIME, 64 * CALLS_AT_A_TIME);
        if self.len.get() + more > self.buckets.get().len() {
            let larger = memory::zeroed((2 * (self.len.get() + more)).next_power_of_two())?;
            for first in self.buckets.replace(larger) {
                let mut next = first.get();
                while let Some(call) = next {
                    next = call.same_bucket.get();
                    insert(larger, call);
                }
            }
        }
        Pages::private(more * size_of::<Call>())
    }
}
