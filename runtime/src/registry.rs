//! Gives each definition its handle. Looking one up takes no lock; adding one does.

use crate::handles::ID_MASK;
use foldhash::fast::FixedState;
use partitur_spool::memory::{self, Link};
use partitur_spool::{Definition, Entry, Journal, Kind, Region, Spool, StoredEntry};
use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, PoisonError};

/// The most definitions of one kind.
pub(crate) const MAX_DEFINITIONS: u32 = 2_000_000;
/// Longer texts are cut, so that each fits an OTF2 chunk even when it has to be escaped.
const MAX_TEXT: usize = 60_000;

struct Table {
    /// Open addressing; a power of two, and at most a quarter full.
    slots: &'static [Link<StoredEntry>],
    in_order: &'static [Link<StoredEntry>],
}

impl Table {
    fn new(capacity: usize) -> Option<&'static Self> {
        let mut pages = memory::Pages::private(
            5 * capacity * size_of::<Link<StoredEntry>>() + size_of::<Self>(),
        )?;
        let table = Self {
            slots: pages.take_slice(4 * capacity)?,
            in_order: pages.take_slice(capacity)?,
        };
        pages.place(table)
    }

    /// The slot of the entry that `matches`, or the empty one where it belongs.
    #[inline(always)]
    fn slot(
        &self,
        hash: u64,
        matches: impl Fn(&StoredEntry) -> bool,
    ) -> Option<(&Link<StoredEntry>, Option<&'static StoredEntry>)> {
        let mut index = hash as usize;
        loop {
            let slot = self.slots.get(index & self.slots.len().wrapping_sub(1))?;
            let stored = slot.get();
            if stored.is_none_or(&matches) {
                return Some((slot, stored));
            }
            index = index.wrapping_add(1);
        }
    }

    fn insert(&self, place: usize, stored: &'static StoredEntry) -> Option<()> {
        self.in_order.get(place)?.set(Some(stored));
        self.slot(hash(&stored.entry()), |_| false)?
            .0
            .set(Some(stored));
        Some(())
    }

    fn entries(&self) -> impl Iterator<Item = &'static StoredEntry> + use<> {
        self.in_order.iter().map_while(Link::get)
    }
}

#[inline(always)]
fn hash(entry: &Entry) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(entry.texts[0]);
    hasher.write_u64(
        entry
            .numbers
            .iter()
            .fold(entry.kind.into(), |mixed: u64, &number| {
                mixed.rotate_left(23) ^ u64::from(number)
            }),
    );
    for text in entry.texts[1..].iter().filter(|text| !text.is_empty()) {
        hasher.write(text);
    }
    hasher.finish()
}

pub(crate) struct Registry {
    /// Replaced by a larger one when full. The old one stays for threads that are still in it.
    table: Link<Table>,
    counts: [AtomicU32; Kind::ROOM],
    /// With the number of entries in the table. Held only while signals are blocked.
    journal: Mutex<(Journal, usize)>,
}

impl Registry {
    pub fn new(spool: &'static Spool) -> Option<Self> {
        let table = Link::empty();
        table.set(Some(Table::new(64)?));
        Some(Self {
            table,
            counts: [const { AtomicU32::new(0) }; _],
            journal: Mutex::new((Journal::new(spool), 0)),
        })
    }

    pub fn find(&self, entry: &Entry) -> Option<u32> {
        let entry = &Entry {
            texts: entry.texts.map(cut),
            ..*entry
        };
        Some(
            self.table
                .get()?
                .slot(hash(entry), |stored| stored.entry() == *entry)?
                .1?
                .handle,
        )
    }

    /// [`Registry::find`] for the kinds that consist of one text, which hot paths look up.
    #[inline(always)]
    pub fn find_text(&self, definition: Definition) -> Option<u32> {
        Some(self.find_stored(definition)?.handle)
    }

    /// The same, with the journal's lasting copy of the text.
    #[inline(always)]
    pub fn find_stored(&self, definition: Definition) -> Option<&'static StoredEntry> {
        let entry = definition.to_entry();
        self.table
            .get()?
            .slot(hash(&entry), |stored| stored.is(entry.kind, entry.texts[0]))?
            .1
    }

    /// Returns the handle of `entry`; if it is new, `handle` makes it from its id.
    #[cold]
    pub fn add(&self, entry: &Entry, handle: impl FnOnce(u32) -> u32) -> Option<u32> {
        let entry = &Entry {
            texts: entry.texts.map(cut),
            ..*entry
        };
        let count = self.counts.get(entry.kind as usize)?;
        let (journal, len) = &mut *self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(handle) = self.find(entry) {
            return Some(handle);
        }
        let id = Some(count.load(Relaxed)).filter(|&id| id < MAX_DEFINITIONS)?;
        let mut table = self.table.get()?;
        if *len == table.in_order.len() {
            let larger = Table::new(2 * *len)?;
            table
                .entries()
                .enumerate()
                .try_for_each(|(place, stored)| larger.insert(place, stored))?;
            self.table.set(Some(larger));
            table = larger;
        }
        let stored = journal.append(entry, handle(id))?;
        // Release: pairs with `knows`. Before the table, through which others get the handle.
        count.store(id + 1, Release);
        table.insert(*len, stored)?;
        *len += 1;
        Some(stored.handle)
    }

    /// Journals a fact that has no handle, that may repeat, and that a forked child does not share.
    pub fn note(&self, definition: &Definition) {
        let entry = definition.to_entry();
        let journal = self.journal.lock().unwrap_or_else(PoisonError::into_inner);
        journal.0.append(
            &Entry {
                texts: entry.texts.map(cut),
                ..entry
            },
            0,
        );
    }

    /// Whether `handle` has the id of a definition of this kind.
    #[inline(always)]
    pub fn knows(&self, kind: Kind, handle: u32) -> bool {
        self.counts
            .get(kind as usize)
            .is_some_and(|count| handle & ID_MASK < count.load(Acquire))
    }

    /// Everything that was added, in order.
    pub fn entries(&self) -> impl Iterator<Item = &'static StoredEntry> + use<> {
        self.table.get().map(Table::entries).into_iter().flatten()
    }

    fn definitions(&self) -> impl Iterator<Item = Definition<'static>> + use<> {
        self.entries()
            .filter_map(|stored| Definition::from_entry(&stored.entry()))
    }

    /// For messages: it takes time in proportion to the number of definitions.
    pub fn region(&self, handle: u32) -> Option<Region<'static>> {
        let mut regions = self
            .definitions()
            .filter_map(|definition| match definition {
                Definition::Region(region) => Some(region),
                _ => None,
            });
        regions.nth((handle & ID_MASK) as usize)
    }

    /// As slow as [`Registry::region`].
    pub fn region_name(&self, handle: u32) -> Option<&'static [u8]> {
        let symbol = self.definitions().find_map(|definition| match definition {
            Definition::Symbol { region, name } if region == handle & ID_MASK => Some(name),
            _ => None,
        });
        symbol.or_else(|| Some(self.region(handle)?.name))
    }
}

fn cut(text: &[u8]) -> &[u8] {
    &text[..text.len().min(MAX_TEXT)]
}
