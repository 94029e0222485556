//! The program's heap: which call path allocated each block, and how much is in use.
//!
//! An allocator's functions run through [`allocate`], [`reallocate`] and [`release`]. None of them
//! gives a thread a location, since the C library also allocates while a thread ends. What a thread
//! without one does counts for the root of the main thread.
//!
//! ```
//! use partitur_runtime::heap;
//!
//! let address = heap::allocate(64, || Box::into_raw(Box::new([0_u8; 64])).addr());
//! heap::release(address);
//! ```

mod blocks;
mod curve;
mod lag;
#[allow(unsafe_code)]
mod setup;
mod shared;
#[allow(unsafe_code)]
mod wrapper;

pub use crate::interruption::note_real_malloc;
pub(crate) use lag::Lag;
pub(crate) use setup::{begin, end, forget_parent};
pub use setup::{disable, enable, is_asked_for, start};
pub use wrapper::observe;
pub(crate) use wrapper::{Service, serve};

use crate::session::Session;
use crate::tls::Flag;
use crate::{dispatch, event::Event, tls};
use blocks::{Block, Blocks, Radix};
use curve::Curve;
use partitur_spool::Loss;
use partitur_spool::layout::Node;
use partitur_spool::memory::Link;
use shared::Accounts;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32};

/// Empty unless allocations are recorded.
static HEAP: Link<Heap> = Link::empty();

const SITES_IN_LEAF: usize = 1 << 12;

pub(crate) struct Heap {
    blocks: Blocks,
    /// For each site, the record through which any thread can release its bytes.
    sites: Radix<Link<Node>, SITES_IN_LEAF>,
    next_site: AtomicU32,
    /// What is counted before the measurement starts.
    early: Accounts,
    /// A forked child finds this empty, even before its handlers have run.
    books: &'static Link<Books>,
    /// In a forked child: the next allocation starts the measurement.
    starts: AtomicBool,
    level: Level,
}

/// The bytes in use, as far as threads have published them. No other word shares its cache line.
#[repr(align(128))]
struct Level(AtomicI64);

/// What is in the spool and belongs to no thread.
struct Books {
    session: &'static Session,
    accounts: Accounts,
    curve: Option<Curve>,
}

impl Heap {
    #[inline(always)]
    pub fn current() -> Option<&'static Self> {
        HEAP.get()
    }

    /// Changes the bytes in use, and gives them as the thread with this `lag` sees them.
    #[inline(always)]
    pub fn change_level(&self, lag: &Lag, change: i64, is_shared: bool) -> u64 {
        match lag.add(change, is_shared) {
            (_, true) => self.publish(lag),
            (bytes, false) => self.level.0.load(Relaxed).wrapping_add(bytes).max(0) as u64,
        }
    }

    /// Gives the bytes in use.
    #[inline(never)]
    pub fn publish(&self, lag: &Lag) -> u64 {
        let change = lag.take();
        let level = self.level.0.fetch_add(change, Relaxed).wrapping_add(change);
        let level = level.max(0) as u64;
        if let Some(curve) = self.books.get().and_then(|books| books.curve.as_ref()) {
            curve.note(level);
        }
        level
    }

    /// A number for a call path that allocates, and the place for its record of released bytes.
    #[cold]
    pub fn new_site(&self) -> Option<(u32, &'static Link<Node>)> {
        let next = |site| (site < Block::MAX_SITE).then_some(site + 1);
        let site = self.next_site.fetch_update(Relaxed, Relaxed, next).ok();
        let found = site.and_then(|site| {
            let leaf = self.sites.leaf_or_new(site as usize / SITES_IN_LEAF)?;
            Some((site, &leaf[site as usize % SITES_IN_LEAF]))
        });
        found.or_else(|| self.lose())
    }

    #[cold]
    fn lose<T>(&self) -> Option<T> {
        let text = format_args!(
            "there is no room to follow more allocations, as under a tight `ulimit -v`; some are missing, or count for the program's root"
        );
        self.books.get()?.session.lose(Loss::Blocks, 1, text);
        None
    }

    #[inline(always)]
    fn add(&self, address: usize, size: u64) {
        if self.books.get().is_none() {
            self.start_if_due();
        }
        let Some(slot) = self.blocks.slot(address, size).or_else(|| self.lose()) else {
            return;
        };
        if let Some(stale) = slot.block() {
            self.count_unseen_release(stale);
        }
        let recorder = tls::recorder().filter(|_| self.books.get().is_some());
        // A busy recorder is doing work of ours, such as asking a metric plugin.
        if recorder.is_some_and(|recorder| recorder.is_busy()) {
            return slot.clear();
        }
        let site = recorder.and_then(|recorder| recorder.count_allocation(self, size));
        let site = site.unwrap_or_else(|| self.count_shared_allocation(size));
        slot.put(Block { site, size });
    }

    #[cold]
    fn start_if_due(&self) {
        if self.starts.load(Relaxed) && self.starts.swap(false, Relaxed) {
            dispatch::record(Event::default());
        }
    }

    /// Its address is given out again, so it was freed by a function that we do not follow.
    #[cold]
    fn count_unseen_release(&self, block: Block) {
        self.count_release(block);
    }

    #[inline(always)]
    fn count_release(&self, block: Block) {
        let recorder = tls::recorder().filter(|it| self.books.get().is_some() && !it.is_busy());
        (recorder.and_then(|recorder| recorder.count_release(self, block.site, block.size)))
            .unwrap_or_else(|| self.count_shared_release(block));
    }
}

/// While it lives, the thread's allocations are not recorded.
pub(crate) struct Unseen(bool);

impl Unseen {
    #[inline(always)]
    pub fn begin() -> Self {
        Self(Flag::Unseen.replace(true))
    }

    /// The heap, if an allocation at this point is the program's.
    #[inline(always)]
    fn heap(&self) -> Option<&'static Heap> {
        HEAP.get()
            .filter(|_| !self.0 && !Flag::Shielded.is_set() && !tls::is_internal())
    }
}

impl Drop for Unseen {
    #[inline(always)]
    fn drop(&mut self) {
        Flag::Unseen.replace(self.0);
    }
}

/// Runs work of the measurement's own, whose allocations are not the program's.
#[inline(always)]
pub fn unseen<T>(work: impl FnOnce() -> T) -> T {
    let _unseen = Unseen::begin();
    work()
}

/// Runs `call`, which gives the address of a new block of `size` bytes, or 0. Allocators that it
/// calls in turn count nothing.
#[inline(always)]
pub fn allocate(size: usize, call: impl FnOnce() -> usize) -> usize {
    let unseen = Unseen::begin();
    let address = call();
    if let Some(heap) = unseen.heap().filter(|_| address != 0) {
        heap.add(address, size as u64);
    }
    address
}

/// Comes right before the block at `address` is freed. An unknown block counts nothing.
#[inline(always)]
pub fn release(address: usize) {
    if let Some(heap) = HEAP.get()
        && let Some(block) = heap.blocks.take(address)
    {
        heap.count_release(block);
    }
}

/// Like [`allocate`], for a `call` that frees `old` unless it fails. With the size 0 it cannot fail.
#[inline(always)]
pub fn reallocate(old: usize, size: usize, call: impl FnOnce() -> usize) -> usize {
    // Another thread may get the address as soon as the call has freed it.
    let taken =
        (HEAP.get().filter(|_| old != 0)).and_then(|heap| Some((heap, heap.blocks.take(old)?)));
    allocate(size, || {
        let address = call();
        match taken {
            Some((heap, block)) if address != 0 || size == 0 => heap.count_release(block),
            Some((heap, block)) => _ = heap.blocks.slot(old, block.size).map(|it| it.put(block)),
            None => {}
        }
        address
    })
}
