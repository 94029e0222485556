//! The body of a mapping table: a count, a byte that tells dense from sparse, and the ids.

use crate::field::{Field, Visitor};
use crate::wire::{Get, Input, Output, Put};

/// Local ids and the global ids that they stand for. An id without an entry is global already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IdMap {
    /// Global ids, indexed by local id.
    Dense(Vec<u64>),
    /// Pairs of a local and a global id.
    Sparse(Vec<(u64, u64)>),
}

impl IdMap {
    /// The smaller form for global ids in the order of their local ids, or `None` if no id changes.
    pub fn compact(global_ids: impl IntoIterator<Item = u64>) -> Option<Self> {
        let dense: Vec<u64> = global_ids.into_iter().collect();
        let changed = || {
            (0..)
                .zip(dense.iter().copied())
                .filter(|(local, global)| local != global)
        };
        match changed().count() {
            0 => None,
            count if count * 2 < dense.len() => Some(Self::Sparse(changed().collect())),
            _ => Some(Self::Dense(dense)),
        }
    }

    /// Every entry, as a local and a global id.
    pub fn pairs(&self) -> impl Iterator<Item = (u64, u64)> {
        let (dense, sparse): (&[u64], &[(u64, u64)]) = match self {
            Self::Dense(ids) => (ids, &[]),
            Self::Sparse(pairs) => (&[], pairs),
        };
        (0..)
            .zip(dense.iter().copied())
            .chain(sparse.iter().copied())
    }
}

impl Default for IdMap {
    fn default() -> Self {
        Self::Dense(Vec::new())
    }
}

impl Get for IdMap {
    fn get(input: &mut Input<'_>) -> Self {
        let (count, form) = (u64::get(input), input.u8());
        let entries = 0..input.bounded(count);
        match form {
            0 => Self::Dense(entries.map(|_| u64::get(input)).collect()),
            1 => Self::Sparse(
                entries
                    .map(|_| (u64::get(input), u64::get(input)))
                    .collect(),
            ),
            _ => {
                input.fail();
                Self::default()
            }
        }
    }
}

impl Put for IdMap {
    fn put(&self, output: &mut Output<'_>) {
        match self {
            Self::Dense(ids) => {
                (ids.len() as u64).put(output);
                output.u8(0);
                ids.iter().for_each(|id| id.put(output));
            }
            Self::Sparse(pairs) => {
                (pairs.len() as u64).put(output);
                output.u8(1);
                let mut sorted = pairs.clone();
                sorted.sort_unstable();
                for (local, global) in sorted {
                    local.put(output);
                    global.put(output);
                }
            }
        }
    }

    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        match self {
            Self::Dense(ids) => ids.show(name, visitor),
            Self::Sparse(pairs) => {
                visitor(name, Field::List(pairs.len()));
                for &(local, global) in pairs {
                    [local, global].show(name, visitor);
                }
            }
        }
    }
}
