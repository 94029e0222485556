//! The counters that a thread reads at every event.

use std::marker::PhantomData;

use crate::os::Target;
use crate::set::Set;
use crate::{Access, Mask, Plan};

/// The counters of the thread that opened them, in the order of [`Plan::strict`].
///
/// Reading takes no lock, allocates nothing and cannot panic, as far as plugins do not. Built-in
/// counters start at zero. In a forked child all are [lost](Self::lost): open new ones there.
pub struct ThreadCounters {
    set: Set,
    // A register holds the count of whichever thread reads it.
    _not_send: PhantomData<*const ()>,
}

impl ThreadCounters {
    /// Opens the plan's strictly synchronous counters without allocating. Those that this thread
    /// cannot have are [lost](Self::lost).
    pub fn open(plan: &Plan) -> Self {
        Self {
            set: Set::open(&plan.strict_counters, Target::Thread),
            _not_send: PhantomData,
        }
    }

    /// Reads all counters. A lost one repeats its last value.
    #[inline(always)]
    pub fn read(&mut self) -> &[u64] {
        self.set.read()
    }

    /// Reads just the built-in counters, so that work which follows can be discounted.
    pub fn hold(&mut self) {
        self.set.hold();
    }

    /// The values of the last [`read`](Self::read).
    #[inline]
    pub fn values(&self) -> &[u64] {
        self.set.values()
    }

    /// Takes what was counted since the last [`read`](Self::read) out of all later values, for
    /// the counters that need no system call. If a page fault or a context switch is among it,
    /// this does what [`discount_all`](Self::discount_all) does.
    #[inline(always)]
    pub fn discount_cheap(&mut self) {
        self.set.discount_cheap();
    }

    /// Takes what was counted since the last [`read`](Self::read) out of all later values, for
    /// all built-in counters. A plugin's values stay as it gives them.
    pub fn discount_all(&mut self) {
        self.set.discount_all();
    }

    /// The counters that could not be opened, or have failed since. They never come back.
    #[inline]
    pub fn lost(&self) -> Mask {
        self.set.lost
    }

    /// The counters whose values are scaled, because they had to share a register.
    #[inline]
    pub fn estimated(&self) -> Mask {
        self.set.estimated
    }

    /// The [estimated](Self::estimated) counters that have had no turn yet: their zero is no count.
    #[inline]
    pub fn blind(&self) -> Mask {
        self.set.blind
    }

    /// How this thread reads a counter; `None` if it could not be opened.
    pub fn access(&self, index: usize) -> Option<Access> {
        self.set.access(index).ok()
    }
}
