//! What one process has done with each file.

use super::Process;
use crate::clock::Correction;
use crate::merge::{Mapping, Unified};
use partitur_otf2::IdMap;
use partitur_spool::io::{Class, FIRST_HANDLE, Tally};
use partitur_spool::layout::RecordKind;
use partitur_spool::{Definition, Kind};
use std::collections::BTreeMap;

pub(super) fn add_uses(process: &Process, rank: u32, clock: &Correction, unified: &mut Unified) {
    let nodes = process.image.locations.iter().flat_map(|it| &it.nodes);
    let mut sums = BTreeMap::<(u32, Class), [u64; 3]>::new();
    for node in nodes.filter(|node| node.kind == RecordKind::File && node.visits > 0) {
        if let Some(file) = process.mapping.get(Kind::File, node.id) {
            let sums = sums.entry((file, Class::of_word(node.value))).or_default();
            for (sum, more) in sums.iter_mut().zip([node.visits, node.entered, node.total]) {
                *sum = sum.saturating_add(more);
            }
        }
    }
    let (seconds, mut uses) = (clock.to_seconds(), BTreeMap::<_, String>::new());
    for ((file, class), [calls, bytes, ticks]) in sums {
        let tally = Tally {
            access: class.access,
            size: class.size,
            calls,
            bytes,
            nanoseconds: (seconds(ticks) * 1e9).round() as u64,
        };
        *uses.entry((file, class.is_mpi)).or_default() += &format!(" {tally}");
    }
    for ((file, is_mpi), tallies) in uses {
        unified.add(&Definition::FileUse {
            file,
            is_mpi,
            rank,
            tallies: tallies.as_bytes(),
        });
    }
}

/// The trace has one series of ids for the handles of MPI and the others.
pub(super) fn handle_map(mapping: &Mapping) -> Option<IdMap> {
    let pairs = |first: u32, kind| (u64::from(first)..).zip(mapping.ids(kind));
    let all = pairs(0, Kind::MpiFileHandle).chain(pairs(FIRST_HANDLE, Kind::IoHandle));
    let changed = all.map(|(local, &global)| (local, u64::from(global)));
    let changed = Vec::from_iter(changed.filter(|(local, global)| local != global));
    (!changed.is_empty()).then_some(IdMap::Sparse(changed))
}
