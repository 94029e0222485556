//! The counters of one process, and what they counted in each call path.

use super::Process;
use crate::merge::Unified;
use partitur_spool::counter::{Counter, Fold};
use partitur_spool::image::{Image, Location, Node};
use partitur_spool::layout::RecordKind;
use partitur_spool::{Definition, Kind, NONE, ValueType};

pub(super) fn counters_of<'a>(image: &Image<'a>) -> Vec<Counter<'a>> {
    let counters = image
        .definitions
        .iter()
        .filter_map(|definition| match definition {
            Definition::Counter(counter) => Some(*counter),
            _ => None,
        });
    counters.collect()
}

pub(super) fn has(mask: u32, index: usize) -> bool {
    index < 32 && mask >> index & 1 != 0
}

/// Says which counters `location` has recorded. Returns the id in `unified` of each counter that
/// its nodes carry, or `NONE`.
pub(super) fn add_uses(process: &Process, location: &Location, unified: &mut Unified) -> Vec<u32> {
    let state = location.counters;
    let add = |index| {
        let counter = process
            .mapping
            .get(Kind::Counter, index as u32)
            .filter(|_| has(state.recorded, index));
        counter.map_or(NONE, |counter| {
            unified.add(&Definition::CounterUse {
                counter,
                is_estimate: has(state.estimated, index),
            });
            counter
        })
    };
    (0..process.image.counters).map(add).collect()
}

/// Adds up the nodes of one thread. A list of counts is in the order of the process's counters.
pub(super) struct Tally {
    /// With the thread's latest reading.
    counters: Vec<(Fold, ValueType, u64)>,
    /// Whether its root is the sum of the children, as it is for time.
    root_is_sum: bool,
}

impl Tally {
    pub fn new(process: &Process, location: &Location) -> Self {
        let root = location.nodes.first();
        let latest = root.iter().flat_map(|root| &root.counters);
        let counters = process.counters.iter().zip(latest);
        Self {
            counters: counters
                .map(|(counter, &[reading, _])| (counter.fold(), counter.value_type, reading))
                .collect(),
            root_is_sum: root.is_none_or(|root| !root.is_open()),
        }
    }

    pub fn zeros(&self) -> Vec<u64> {
        vec![0; self.counters.len()]
    }

    /// Adds `node`, whose open visit, if any, ends at the thread's last event.
    pub fn add(&self, counts: &mut [u64], node: &Node) {
        for ((count, &(fold, value_type, latest)), &[sum, at_entry]) in
            counts.iter_mut().zip(&self.counters).zip(&node.counters)
        {
            let own = match node.kind {
                RecordKind::Root if self.root_is_sum => 0,
                RecordKind::Root => latest,
                _ if node.is_open() => fold.add_visit(value_type, sum, at_entry, latest),
                _ => sum,
            };
            *count = fold.merge(value_type, *count, own);
        }
    }

    pub fn merge(&self, counts: &mut [u64], more: &[u64]) {
        for ((count, &(fold, value_type, _)), &more) in
            counts.iter_mut().zip(&self.counters).zip(more)
        {
            *count = fold.merge(value_type, *count, more);
        }
    }

    /// Gives a parent what its own visits do not cover of a child's counts.
    pub fn pass_up(&self, parent: &mut [u64], parent_is_root: bool, child: &[u64]) {
        for ((count, &(fold, value_type, _)), &below) in
            parent.iter_mut().zip(&self.counters).zip(child)
        {
            if fold == Fold::Level || (parent_is_root && self.root_is_sum) {
                *count = fold.merge(value_type, *count, below);
            }
        }
    }

    /// The counts as a profile stores them.
    pub fn stored(&self, counts: &[u64]) -> impl Iterator<Item = u64> {
        counts
            .iter()
            .zip(&self.counters)
            .map(|(&count, &(fold, value_type, _))| match fold {
                Fold::Level => value_type.of_rank(count).to_bits(),
                _ => count,
            })
    }
}
