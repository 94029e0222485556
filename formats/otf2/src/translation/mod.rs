//! Turns a location's own ids and ticks into global ones.

mod clock;

pub(crate) use clock::Clock;

use crate::{IdMap, MappingType};

const MAPPING_TYPES: usize = MappingType::LOCATION_GROUP.0 as usize + 1;

/// A location's mapping tables and clock offsets. The default changes nothing.
#[derive(Default)]
pub(crate) struct Translation {
    pub(crate) clock: Clock,
    tables: [Table; MAPPING_TYPES],
}

/// Low ids are looked up by index, the others by binary search.
#[derive(Default)]
struct Table {
    low: Box<[u32]>,
    high: Box<[(u64, u64)]>,
}

impl Translation {
    /// Adds a table. Fails if there is one of that type already.
    pub(crate) fn add_table(&mut self, kind: MappingType, map: &IdMap) -> Result<(), &'static str> {
        match self.tables.get_mut(usize::from(kind.0)) {
            Some(table) if table.low.is_empty() && table.high.is_empty() => {
                *table = Table::new(map)
            }
            Some(_) => return Err("a second mapping table for the same kind of id"),
            // No known record holds ids of a kind newer than this crate.
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn map(&self, kind: MappingType, id: u64) -> u64 {
        let table = &self.tables[usize::from(kind.0)];
        match table.low.get(id as usize) {
            Some(&global) => global.into(),
            None if table.high.is_empty() => id,
            None => table.search(id),
        }
    }
}

impl Table {
    fn new(map: &IdMap) -> Self {
        // Indexing may take a few times the memory of the entries, never more.
        let mut limit = map.pairs().count() as u64 * 8 + 256;
        if map.pairs().any(|(_, global)| global > u32::MAX.into()) {
            limit = 0;
        }
        let indexed = || map.pairs().filter(|&(local, _)| local < limit);
        let len = indexed().map(|(local, _)| local + 1).max().unwrap_or(0);
        let mut low: Box<[u32]> = (0..len as u32).collect();
        for (local, global) in indexed() {
            low[local as usize] = global as u32;
        }
        let mut high: Box<[_]> = map.pairs().filter(|&(local, _)| local >= limit).collect();
        high.sort_unstable();
        Self { low, high }
    }

    #[cold]
    fn search(&self, id: u64) -> u64 {
        self.high
            .binary_search_by_key(&id, |&(local, _)| local)
            .map_or(id, |index| self.high[index].1)
    }
}
