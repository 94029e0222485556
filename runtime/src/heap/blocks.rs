//! The size and the site of each block that is in use.
//!
//! An address leads straight to an entry that no other block in use can have. Only the thread that
//! holds the block touches it, so there is no lock, no search and no rehashing, and blocks that lie
//! together have their entries together.
//!
//! | Block | One entry for | Entry |
//! |---|---|---|
//! | Under 256 bytes | 16 bytes of addresses | `u32`: site × 256 + size |
//! | Others | 256 bytes of addresses | `u64`: site × 256 + the address's last byte; `u64`: size |

use crate::os;
use partitur_spool::memory::{self, Link, Zeroable};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

const WIDTH: usize = 1 << 15;
/// A leaf covers 4 MiB of addresses.
const SPAN: usize = 1 << 22;
const SPANS: usize = (1 << 48) / SPAN;
const SMALL: usize = 16;
const LARGE: usize = 256;

/// Up to 2^30 leaves of `N` entries, which take memory only where they are written.
pub(super) struct Radix<T: 'static, const N: usize>(&'static [Link<[Link<[T; N]>; WIDTH]>; WIDTH]);

/// The address space that tables may still take. A forked child has its parent's mapped too.
static ROOM: AtomicUsize = AtomicUsize::new(usize::MAX);

/// Tables take a small part of a process's `limit` at most, lest the program's own `malloc` fail.
pub(super) fn keep_within(limit: usize) {
    ROOM.fetch_min(limit / 16, Relaxed);
}

fn array<T: Zeroable, const N: usize>() -> Option<&'static [T; N]> {
    os::shielded(|| memory::zeroed(N))?.first_chunk()
}

fn array_if_room<T: Zeroable, const N: usize>() -> Option<&'static [T; N]> {
    let less = |room: usize| room.checked_sub(size_of::<[T; N]>());
    ROOM.fetch_update(Relaxed, Relaxed, less).ok()?;
    array()
}

impl<T: Zeroable + Sync, const N: usize> Radix<T, N> {
    pub fn new() -> Option<Self> {
        array().map(Self)
    }

    #[inline(always)]
    pub fn leaf(&self, number: usize) -> Option<&'static [T; N]> {
        self.0[number / WIDTH % WIDTH].get()?[number % WIDTH].get()
    }

    #[inline(always)]
    pub fn leaf_or_new(&self, number: usize) -> Option<&'static [T; N]> {
        self.leaf(number).or_else(|| self.add_leaf(number))
    }

    #[cold]
    fn add_leaf(&self, number: usize) -> Option<&'static [T; N]> {
        let top = &self.0[number / WIDTH % WIDTH];
        let middle = (top.get()).or_else(|| Some(top.set_if_empty(array_if_room()?)))?;
        Some(middle[number % WIDTH].set_if_empty(array_if_room()?))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Block {
    /// The number of the call path that allocated it; never 0.
    pub site: u32,
    pub size: u64,
}

impl Block {
    pub const MAX_SITE: u32 = (1 << 24) - 1;
}

/// The entry of one address.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Small(&'static AtomicU32),
    Large(&'static [AtomicU64; 2], u8),
}

impl Slot {
    #[inline(always)]
    pub fn block(self) -> Option<Block> {
        let (site, size) = match self {
            Self::Small(word) => {
                let word = word.load(Relaxed);
                (word >> 8, u64::from(word as u8))
            }
            Self::Large([key, size], _) => ((key.load(Relaxed) >> 8) as u32, size.load(Relaxed)),
        };
        (site != 0).then_some(Block { site, size })
    }

    #[inline(always)]
    pub fn put(self, Block { site, size }: Block) {
        match self {
            Self::Small(word) => word.store(site << 8 | size as u32, Relaxed),
            Self::Large([key, bytes], last) => {
                bytes.store(size, Relaxed);
                key.store(u64::from(site) << 8 | u64::from(last), Relaxed);
            }
        }
    }

    #[inline(always)]
    pub fn clear(self) {
        self.put(Block { site: 0, size: 0 });
    }
}

pub(super) struct Blocks {
    small: Radix<AtomicU32, { SPAN / SMALL }>,
    large: Radix<AtomicU64, { 2 * SPAN / LARGE }>,
}

/// The bits above 48 are a pointer's tag.
#[inline(always)]
fn large_leaf(address: usize) -> usize {
    address / SPAN % SPANS
}

/// Some allocators pack tiny blocks closer than 16 bytes, so each remainder has leaves of its own.
#[inline(always)]
fn small_leaf(address: usize) -> usize {
    large_leaf(address) + address % SMALL * SPANS
}

#[inline(always)]
fn small(leaf: &'static [AtomicU32; SPAN / SMALL], address: usize) -> Slot {
    Slot::Small(&leaf[address % SPAN / SMALL])
}

#[inline(always)]
fn large(leaf: &'static [AtomicU64; 2 * SPAN / LARGE], address: usize) -> &'static [AtomicU64; 2] {
    &leaf.as_chunks().0[address % SPAN / LARGE]
}

impl Blocks {
    pub fn new() -> Option<Self> {
        Some(Self {
            small: Radix::new()?,
            large: Radix::new()?,
        })
    }

    /// Where a block of this size belongs, unless there is no memory.
    #[inline(always)]
    pub fn slot(&self, address: usize, size: u64) -> Option<Slot> {
        Some(if size < LARGE as u64 {
            small(self.small.leaf_or_new(small_leaf(address))?, address)
        } else {
            let leaf = self.large.leaf_or_new(large_leaf(address))?;
            Slot::Large(large(leaf, address), address as u8)
        })
    }

    /// Removes the block that begins at `address`, if there is one.
    #[inline(always)]
    pub fn take(&self, address: usize) -> Option<Block> {
        let words = (self.large.leaf(large_leaf(address))).map(|leaf| large(leaf, address));
        let is_it = |key: u64| key > 0xff && key as u8 == address as u8;
        let slot = match words.filter(|[key, _]| is_it(key.load(Relaxed))) {
            Some(words) => Slot::Large(words, address as u8),
            None => small(self.small.leaf(small_leaf(address))?, address),
        };
        slot.block().inspect(|_| slot.clear())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_of_any_size_and_alignment_keep_their_entries() {
        let blocks = Blocks::new().unwrap();
        let (mut random, mut address, mut all) = (1_u64, 0x7f00_003f_0000_usize, Vec::new());
        for site in (0..20_000).map(|index| Block::MAX_SITE - index) {
            random = random.wrapping_mul(6_364_136_223_846_793_005) + 1;
            let size = (random >> 33) % [4, 40, 300, 600, 1 << 16][site as usize % 5];
            let size = if site % 5000 == 0 { size << 24 } else { size };
            let slot = blocks.slot(address, size).unwrap();
            assert_eq!(slot.block(), None);
            slot.put(Block { site, size });
            all.push((address, Block { site, size }));
            address += size.max(1) as usize;
        }
        for &(address, _) in all.iter().filter(|(_, block)| block.size > 1) {
            assert_eq!(blocks.take(address + 1), None);
        }
        for (address, block) in all {
            assert_eq!(blocks.take(address), Some(block));
            assert_eq!(blocks.take(address), None);
        }
    }
}
