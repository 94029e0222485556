//! Process-wide switches, and the one word through which threads learn that they changed.

use crate::os::OwnPage;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// A recorder may take the fast path while its pass equals this. It is zero in a new child process.
static GENERATION: OwnPage = OwnPage(AtomicU64::new(0));
/// Far above what a child that starts from zero can count up to.
const FIRST: u64 = 1 << 48;
/// The pass of a recorder that is in the middle of an event.
pub(crate) const BUSY: u64 = 0;
/// The pass of a recorder that needs the general path for every event.
pub(crate) const GENERAL: u64 = u64::MAX;

/// The pass of a recorder in which demoted calls may be open, and whose other events must first
/// open them. Generations are even, so this is never one.
#[inline(always)]
pub(crate) fn counting(generation: u64) -> u64 {
    generation | 1
}

static SWITCHED_ON: AtomicBool = AtomicBool::new(true);
/// Open visits that the selective recording file asks for.
static SELECTED_VISITS: AtomicU32 = AtomicU32::new(0);
static SWITCHED_AT: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
pub(crate) fn generation() -> u64 {
    // Acquire: pairs with `call_all_threads`.
    GENERATION.0.load(Acquire)
}

/// Comes before a process makes its first recorder.
pub(crate) fn open() {
    GENERATION.wipe_in_children();
    GENERATION.0.fetch_max(FIRST, Release);
}

/// Whether a measured process made this one without running the fork handlers, as `_Fork` and
/// `clone` do. It must record nothing, since a mapped spool is still its parent's.
#[inline(always)]
pub(crate) fn is_in_stray_child() -> bool {
    generation() < FIRST
}

/// For code that has no other way to the generation.
pub(crate) fn generation_word() -> &'static AtomicU64 {
    &GENERATION.0
}

/// Sends every thread's next event down the general path, which looks at what was changed before.
pub(crate) fn call_all_threads() {
    GENERATION.0.fetch_add(2, Release);
}

pub(crate) fn is_recording() -> bool {
    SWITCHED_ON.load(Relaxed) || SELECTED_VISITS.load(Relaxed) > 0
}

/// When [`is_recording`] last changed.
pub(crate) fn switched_at() -> u64 {
    SWITCHED_AT.load(Relaxed)
}

fn announce_switch(now: u64) {
    SWITCHED_AT.store(now, Relaxed);
    call_all_threads();
}

pub(crate) fn switch(on: bool, now: u64) {
    if SWITCHED_ON.swap(on, Relaxed) != on {
        announce_switch(now);
    }
}

pub(crate) fn begin_selected_visit(now: u64) {
    if SELECTED_VISITS.fetch_add(1, Relaxed) == 0 {
        announce_switch(now);
    }
}

pub(crate) fn end_selected_visit(now: u64) {
    if SELECTED_VISITS.fetch_sub(1, Relaxed) == 1 {
        announce_switch(now);
    }
}
