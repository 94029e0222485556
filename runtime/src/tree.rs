//! One thread's call tree, and its place in it.

use partitur_spool::layout::{Node, RecordKind};
use partitur_spool::{Arena, memory};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence};

/// The most call paths of one thread.
pub(crate) const MAX_NODES: u32 = 4_000_000;
/// The most parameter values under one call path that get a call path of their own.
const MAX_VARIANTS: u16 = 1000;
/// The most parameter values that one call path stands for, and one more for `(others)`.
pub(crate) const MAX_VALUES: u8 = 32;
/// In a tree this large no further value gets one, because each can bring a whole subtree.
const MAX_NODES_FOR_VARIANTS: u32 = 200_000;
/// The [`Node::ended_by`] that the fast path never matches.
pub(crate) const NO_REGION: u32 = u32::MAX;

type Slot = Cell<Option<&'static Node>>;

/// Only its thread writes a node, so a plain load and store do.
#[inline(always)]
pub(crate) fn update(word: &AtomicU64, change: impl FnOnce(u64) -> u64) {
    word.store(change(word.load(Relaxed)), Relaxed);
}

/// Begins a stretch of time in `node`, as a new visit or as more of an earlier one.
#[inline(always)]
pub(crate) fn open(node: &Node, time: u64, is_visit: bool) {
    update(&node.visits, |count| count + u64::from(is_visit));
    node.is_visit.store(is_visit, Relaxed);
    node.entered.store(time, Relaxed);
    // After a kill, a node that reads as open has the right time of entry.
    compiler_fence(SeqCst);
    update(&node.total, |total| total.wrapping_sub(time));
}

#[inline(always)]
pub(crate) fn close(node: &Node, time: u64) {
    let duration = time.wrapping_sub(node.entered.load(Relaxed));
    update(&node.min, |min| min.min(duration));
    update(&node.max, |max| max.max(duration));
    compiler_fence(SeqCst);
    update(&node.total, |total| total.wrapping_add(time));
}

pub(crate) fn kind(node: &Node) -> Option<RecordKind> {
    RecordKind::of_key(node.key()).map(|(kind, _)| kind)
}

/// The handle of the region that `node` is a visit of, recorded or hidden.
pub(crate) fn region_of(node: &Node) -> Option<u32> {
    match RecordKind::of_key(node.key())? {
        (RecordKind::Hidden, region) => Some(region),
        (RecordKind::Root | RecordKind::Team | RecordKind::Layer, _) => None,
        _ => Some(node.ended_by.load(Relaxed)),
    }
}

/// The nodes from `node` up to the root.
pub(crate) fn path(node: &'static Node) -> impl Iterator<Item = &'static Node> {
    std::iter::successors(Some(node), |node| node.parent.get())
}

pub(crate) struct Tree {
    pub current: Cell<&'static Node>,
    /// Finds a node by owner, key and value, however many children the owner has. Open addressing;
    /// a power of two, and at most a quarter full.
    slots: Cell<&'static [Slot]>,
    shift: Cell<u32>,
    slots_used: Cell<usize>,
    nodes: Cell<u32>,
    pub arena: Arena,
}

impl Tree {
    pub fn new(arena: Arena, root: &'static Node) -> Option<Self> {
        let slots = memory::zeroed(512)?;
        let shift = Cell::new(shift_for(slots));
        Some(Self {
            current: Cell::new(root),
            slots: Cell::new(slots),
            shift,
            slots_used: Cell::new(0),
            nodes: Cell::new(0),
            arena,
        })
    }

    /// Begins the tree of another thread.
    pub fn replant(&self, root: &'static Node) {
        self.current.set(root);
        self.nodes.set(0);
    }

    #[inline(always)]
    fn slot(&self, owner: &Node, key: u64, value: Option<u64>) -> Option<&'static Slot> {
        // Fibonacci hashing spreads neighbouring ids and neighbouring nodes without collisions.
        let hash = (ptr::from_ref(owner).addr() as u64)
            .wrapping_mul(0xd6e8_feb8_6659_fd93)
            .wrapping_add(key.wrapping_mul(0x9e37_79b9_7f4a_7c15))
            .wrapping_add(value.unwrap_or(0).wrapping_mul(0xbf58_476d_1ce4_e5b9));
        let (slots, mut index) = (self.slots.get(), (hash >> self.shift.get()) as usize);
        loop {
            let slot = slots.get(index)?;
            let matches = |node: &Node| {
                node.owner.is(owner)
                    && node.key() == key
                    && value.is_none_or(|value| node.value.load(Relaxed) == value)
            };
            if slot.get().is_none_or(matches) {
                return Some(slot);
            }
            index = (index + 1) & (slots.len() - 1);
        }
    }

    /// The node under `owner` with this key and, for a variant, this value.
    #[inline(always)]
    pub fn find(&self, owner: &Node, key: u64, value: Option<u64>) -> Option<&'static Node> {
        self.slot(owner, key, value)?.get()
    }

    /// The nodes whose end leads to `parent`, in time proportional to the tree.
    pub fn children(&self, parent: &'static Node) -> impl Iterator<Item = &'static Node> {
        self.slots
            .get()
            .iter()
            .filter_map(Cell::get)
            .filter(|node| node.parent.is(parent))
    }

    /// The number of the newest node; they count from 1.
    pub fn newest(&self) -> u32 {
        self.nodes.get()
    }

    /// Whether one more value of a parameter gets its own node under `owner`.
    #[inline]
    pub fn has_room_for_variant(&self, owner: &Node) -> bool {
        owner.variants.load(Relaxed) < MAX_VARIANTS
            && owner.values.load(Relaxed) < MAX_VALUES
            && self.nodes.get() < MAX_NODES_FOR_VARIANTS
    }

    /// Adds a node that [`Tree::find`] did not find.
    #[cold]
    pub fn add(
        &self,
        owner: &'static Node,
        kind: RecordKind,
        id: u32,
        value: u64,
    ) -> Option<&'static Node> {
        (self.nodes.get() < MAX_NODES).then_some(())?;
        let key = kind.key(id);
        let is_crowded = 4 * self.slots_used.get() >= self.slots.get().len();
        let make = || {
            if is_crowded {
                self.grow()?;
            }
            self.arena.node(key, value, Some(owner))
        };
        let node = if is_crowded || self.arena.is_nearly_full() {
            crate::os::shielded(make)
        } else {
            make()
        }?;
        let (parent, ended_by) = match kind {
            RecordKind::Region => (Some(owner), id),
            RecordKind::Variant | RecordKind::Folded => {
                owner
                    .variants
                    .store(owner.variants.load(Relaxed).saturating_add(1), Relaxed);
                node.values.store(owner.values.load(Relaxed) + 1, Relaxed);
                (owner.parent.get(), owner.ended_by.load(Relaxed))
            }
            _ => (Some(owner), NO_REGION),
        };
        node.parent.set(parent);
        node.ended_by.store(ended_by, Relaxed);
        self.insert(node);
        self.slots_used.set(self.slots_used.get() + 1);
        self.nodes.set(self.nodes.get() + 1);
        Some(node)
    }

    fn insert(&self, node: &'static Node) -> Option<()> {
        self.slot(
            node.owner.get()?,
            node.key(),
            Some(node.value.load(Relaxed)),
        )?
        .set(Some(node));
        Some(())
    }

    fn grow(&self) -> Option<()> {
        let larger = memory::zeroed(4 * self.slots.get().len())?;
        self.shift.set(shift_for(larger));
        self.slots
            .replace(larger)
            .iter()
            .filter_map(Cell::get)
            .try_for_each(|node| self.insert(node))
    }
}

fn shift_for(slots: &[Slot]) -> u32 {
    u64::BITS - slots.len().trailing_zeros()
}
