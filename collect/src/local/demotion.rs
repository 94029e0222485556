//! The visits of demoted functions, which were counted and not timed.

use super::Process;
use crate::merge::Unified;
use foldhash::HashMap;
use partitur_spool::image::Node;
use partitur_spool::layout::RecordKind;
use partitur_spool::{Definition, Kind};

/// The untimed visits of one call path, and the estimate of their ticks.
#[derive(Clone, Copy, Default)]
pub(super) struct Untimed {
    pub visits: u64,
    pub time: u64,
    /// The longest sample.
    pub max: u64,
}

fn scaled(value: u64, numerator: u64, denominator: u64) -> u64 {
    let scaled = u128::from(value) * u128::from(numerator) / u128::from(denominator.max(1));
    scaled.try_into().unwrap_or(u64::MAX)
}

impl Untimed {
    /// Adds a record of the kind [`RecordKind::Counted`].
    pub fn add(&mut self, node: &Node) {
        let time = scaled(node.total, node.visits, node.entered);
        self.visits = self.visits.saturating_add(node.visits);
        self.time = self.time.saturating_add(time);
        self.max = self.max.max(node.max);
    }
}

/// Scales estimates down where they do not fit into their caller's time, so that they never change
/// a time that was measured. Each path has its parent, an earlier one, and its measured ticks.
pub(super) fn fit(paths: &mut [(usize, u64, &mut Untimed)]) {
    let mut below = vec![[0_u64; 2]; paths.len()];
    for (parent, measured, untimed) in paths.iter().skip(1) {
        let [in_timed, in_untimed] = &mut below[*parent];
        *in_timed = in_timed.saturating_add(*measured);
        *in_untimed = in_untimed.saturating_add(untimed.time);
    }
    for index in 1..paths.len() {
        let parent = paths[index].0;
        let ((_, measured, untimed), [in_timed, wanted]) = (&paths[parent], below[parent]);
        let room = measured
            .saturating_add(untimed.time)
            .saturating_sub(in_timed);
        // A path without a time of its own, such as a thread's root, is the sum of its children.
        if *measured > 0 && wanted > room {
            paths[index].2.time = scaled(paths[index].2.time, room, wanted);
        }
    }
}

/// Says which regions have untimed visits.
pub(super) fn add_demoted(process: &Process, rank: u32, unified: &mut Unified) {
    let mut by_region = HashMap::<u32, u64>::default();
    for location in &process.image.locations {
        let counted = location
            .nodes
            .iter()
            .filter(|node| node.kind == RecordKind::Counted);
        for node in counted.filter(|node| node.visits > 0) {
            if let Some(region) = process
                .mapping
                .get(Kind::Region, location.nodes[node.owner].id)
            {
                let visits = by_region.entry(region).or_default();
                *visits = visits.saturating_add(node.visits);
            }
        }
    }
    for (region, visits) in by_region {
        unified.add(&Definition::Demoted {
            region,
            rank,
            visits,
        });
    }
}
