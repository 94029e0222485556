//! A set of definitions in which equal ones are one.

use foldhash::fast::RandomState;
use indexmap::{Equivalent, IndexMap};
use partitur_spool::{Definition, Entry, Kind, NONE, NUMBERS};
use std::hash::{Hash, Hasher};

/// For each kind, the new id of each old one.
#[derive(Clone, PartialEq, Debug, Default)]
pub(crate) struct Mapping(pub Vec<(u32, Vec<u32>)>);

impl Mapping {
    pub fn ids(&self, kind: Kind) -> &[u32] {
        self.0
            .iter()
            .find(|(number, _)| *number == kind as u32)
            .map_or(&[], |(_, ids)| ids)
    }

    pub fn get(&self, kind: Kind, id: u32) -> Option<u32> {
        self.ids(kind)
            .get(id as usize)
            .copied()
            .filter(|&id| id != NONE)
    }

    pub fn push(&mut self, kind: Kind, id: u32) {
        match self.0.iter_mut().find(|(number, _)| *number == kind as u32) {
            Some((_, ids)) => ids.push(id),
            None => self.0.push((kind as u32, vec![id])),
        }
    }

    /// This mapping, followed by `next`.
    pub fn then(mut self, next: &Self) -> Self {
        for (kind, ids) in &mut self.0 {
            let next = next
                .0
                .iter()
                .find(|(number, _)| number == kind)
                .map_or(&[][..], |(_, ids)| ids);
            ids.iter_mut()
                .for_each(|id| *id = next.get(*id as usize).copied().unwrap_or(NONE));
        }
        self
    }
}

#[derive(PartialEq, Eq)]
struct Owned {
    kind: u32,
    numbers: [u32; NUMBERS],
    /// None if all three are empty, as they are for the bulk: call paths.
    texts: Option<Box<[Vec<u8>; 3]>>,
}

impl Owned {
    fn entry(&self) -> Entry<'_> {
        let texts = self
            .texts
            .as_ref()
            .map_or([&[][..]; 3], |texts| texts.each_ref().map(Vec::as_slice));
        Entry {
            kind: self.kind,
            numbers: self.numbers,
            texts,
        }
    }
}

impl Hash for Owned {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        Key(self.entry()).hash(state);
    }
}

struct Key<'a>(Entry<'a>);

impl Hash for Key<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Two wide writes are much quicker than nine narrow ones.
        for numbers in self.0.numbers.as_chunks::<4>().0 {
            let packed = numbers
                .iter()
                .fold(0, |packed: u128, &number| packed << 32 | u128::from(number));
            state.write_u128(packed ^ u128::from(self.0.kind) << 24);
        }
        self.0
            .texts
            .into_iter()
            .filter(|text| !text.is_empty())
            .for_each(|text| state.write(text));
    }
}

impl Equivalent<Owned> for Key<'_> {
    #[inline(always)]
    fn equivalent(&self, owned: &Owned) -> bool {
        let has_no_text = || self.0.texts.iter().all(|text| text.is_empty());
        self.0.kind == owned.kind
            && self
                .0
                .numbers
                .iter()
                .zip(owned.numbers)
                .fold(0, |bits, (a, b)| bits | (a ^ b))
                == 0
            && owned
                .texts
                .as_ref()
                .map_or_else(has_no_text, |_| self.0 == owned.entry())
    }
}

/// The first definitions added keep their ids, so that the trace of a single process needs no
/// mapping tables. Each definition comes after those that it refers to.
pub(crate) struct Unified {
    ids: IndexMap<Owned, u32, RandomState>,
    /// For each kind, the place in `ids` of each id.
    places: [Vec<u32>; Kind::ROOM],
}

impl Default for Unified {
    fn default() -> Self {
        Self {
            ids: IndexMap::default(),
            places: [const { Vec::new() }; _],
        }
    }
}

impl Unified {
    /// Makes room for this many more definitions.
    pub fn reserve(&mut self, more: usize) {
        self.ids.reserve(more);
    }

    /// The id of a definition whose references are ids of this set.
    pub fn add(&mut self, definition: &Definition) -> u32 {
        let entry = definition.to_entry();
        self.ids.get(&Key(entry)).copied().unwrap_or_else(|| {
            let places = &mut self.places[entry.kind as usize];
            let id = places.len() as u32;
            places.push(self.ids.len() as u32);
            let texts = entry
                .texts
                .iter()
                .any(|text| !text.is_empty())
                .then(|| Box::new(entry.texts.map(<[u8]>::to_vec)));
            self.ids.insert(
                Owned {
                    kind: entry.kind,
                    numbers: entry.numbers,
                    texts,
                },
                id,
            );
            id
        })
    }

    /// Adds a list of definitions that refer to each other. One whose reference leads nowhere is
    /// left out, and maps to [`NONE`].
    pub fn add_all<'a>(&mut self, definitions: impl Iterator<Item = Definition<'a>>) -> Mapping {
        let mut mapping = Mapping::default();
        for definition in definitions {
            let mapped = definition.map_references(|kind, id| mapping.get(kind, id));
            mapping.push(
                definition.kind(),
                mapped.map_or(NONE, |mapped| self.add(&mapped)),
            );
        }
        mapping
            .0
            .iter_mut()
            .for_each(|(_, ids)| ids.shrink_to_fit());
        mapping
    }

    pub fn iter(&self) -> impl Iterator<Item = Definition<'_>> {
        self.ids
            .keys()
            .filter_map(|owned| Definition::from_entry(&owned.entry()))
    }

    pub fn count(&self, kind: Kind) -> u32 {
        self.places[kind as usize].len() as u32
    }

    pub fn get(&self, kind: Kind, id: u32) -> Option<Definition<'_>> {
        let place = *self.places[kind as usize].get(id as usize)?;
        Definition::from_entry(&self.ids.get_index(place as usize)?.0.entry())
    }

    /// The definitions of one kind, with their ids.
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = (u32, Definition<'_>)> {
        (0..self.count(kind)).filter_map(move |id| Some((id, self.get(kind, id)?)))
    }

    /// The name of a region or a parameter, or a string, as text.
    pub fn name(&self, kind: Kind, id: u32) -> String {
        self.get(kind, id).map_or_else(String::new, |definition| {
            crate::text(definition.to_entry().texts[0])
        })
    }
}
