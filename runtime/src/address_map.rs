//! What adapters remember about the addresses of locks, threads and code.

use partitur_spool::memory::{self, Link};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Each table is this many bits wider than the one before.
const GROWTH: u32 = 3;
const FIRST_BITS: u32 = 10;
const TABLES: usize = 5;
const PROBES: usize = 8;

/// A word for each of some millions of keys, without a lock or `malloc`. Nothing is ever removed.
pub struct AddressMap([Link<&'static [AtomicU64]>; TABLES]);

impl Default for AddressMap {
    fn default() -> Self {
        Self::new()
    }
}

impl AddressMap {
    /// Takes no memory until the first key.
    pub const fn new() -> Self {
        Self([const { Link::empty() }; TABLES])
    }

    #[cold]
    fn add_table(&self, table: usize, slots: usize) -> Option<&'static &'static [AtomicU64]> {
        let words = memory::leak(memory::zeroed(2 * slots)?)?;
        Some(self.0.get(table)?.set_if_empty(words))
    }

    /// The word of `key`, 0 at first, and a number that no other key has. `key` must not be 0.
    #[inline]
    pub fn entry(&self, key: usize) -> Option<(&'static AtomicU64, u32)> {
        let (key, mut before) = (key as u64, 0);
        let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        for (table, link) in self.0.iter().enumerate() {
            let bits = FIRST_BITS + GROWTH * table as u32;
            let words = link.get().or_else(|| self.add_table(table, 1 << bits))?;
            for probe in 0..PROBES {
                let slot = ((hash >> (64 - bits)) as usize + probe) & ((1 << bits) - 1);
                let [owner, word] = words.as_chunks().0.get(slot)?;
                let found = match owner.load(Relaxed) {
                    0 => (owner.compare_exchange(0, key, Relaxed, Relaxed).err()).unwrap_or(key),
                    found => found,
                };
                if found == key {
                    return Some((word, before + slot as u32));
                }
            }
            before += 1 << bits;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_key_keeps_a_word_and_a_number_of_its_own() {
        let (map, keys) = (AddressMap::new(), (1..30_000).map(|index| index * 40));
        let mut numbers = HashSet::new();
        for key in keys.clone() {
            let (word, number) = map.entry(key).unwrap();
            assert_eq!(word.swap(key as u64, Relaxed), 0);
            assert!(numbers.insert(number));
        }
        for key in keys {
            assert_eq!(map.entry(key).unwrap().0.load(Relaxed), key as u64);
        }
    }
}
