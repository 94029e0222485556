//! What a process allocated: the profile's metrics, and the curve in the trace.

use super::Process;
use foldhash::HashMap;
use partitur_otf2::{Base, MetricMode, MetricType};
use partitur_spool::ValueType;
use partitur_spool::counter::{Counter, Scope, occurrence};
use partitur_spool::image::{Image, Node};
use partitur_spool::layout::RecordKind;

pub(super) const CURVE: Counter = Counter {
    name: b"Host Memory",
    unit: b"bytes",
    description: b"Heap memory in use",
    value_type: ValueType::Unsigned,
    scope: Scope::Process,
    source: MetricType::OTHER.0,
    mode: MetricMode::ABSOLUTE_NEXT.0,
    base: Base::DECIMAL.0,
    occurrence: occurrence::ASYNCHRONOUS,
    exponent: 0,
};

/// The curve keeps at most three points in each of so many equal parts of the run.
const PARTS: u64 = 1024;

fn records<'a>(image: &'a Image, kind: RecordKind) -> impl Iterator<Item = &'a Node> {
    let nodes = image.locations.iter().flat_map(|location| &location.nodes);
    nodes.filter(move |node| node.kind == kind)
}

/// The bytes that all threads have freed, by the site that allocated them.
pub(super) struct Released(HashMap<u64, u64>);

impl Released {
    pub fn of(image: &Image) -> Self {
        let mut sums = HashMap::<u64, u64>::default();
        for node in records(image, RecordKind::Released) {
            let sum = sums.entry(node.id.into()).or_default();
            *sum = sum.wrapping_add(node.total).wrapping_add(node.entered);
        }
        Self(sums)
    }

    /// A copy of a running process can show a release ahead of its allocation.
    fn left_of(&self, record: &Node) -> u64 {
        (record.total).saturating_sub(self.0.get(&record.min).copied().unwrap_or(0))
    }
}

/// What one thread allocated in one call path, in the order of [`crate::merge::Quantity::Heap`].
#[derive(Clone, Copy, Default)]
pub(super) struct Amounts {
    sums: [u64; 4],
    peak: u64,
}

impl Amounts {
    /// Adds a record of the kind [`RecordKind::Heap`].
    pub fn add(&mut self, record: &Node, released: &Released) {
        let more = [
            record.total,
            record.entered,
            released.left_of(record),
            record.visits,
        ];
        for (sum, more) in self.sums.iter_mut().zip(more) {
            *sum = sum.saturating_add(more);
        }
        self.peak = self.peak.max(record.max);
    }

    /// As the profile stores it.
    pub fn bits(&self, place: u32) -> u64 {
        self.sums
            .get(place as usize)
            .copied()
            .unwrap_or((self.peak as f64).to_bits())
    }
}

/// The times and levels of the curve, in order; empty if memory was not recorded.
pub(super) fn curve(process: &Process) -> Vec<(u64, u64)> {
    let (image, run) = (&process.image, process.image.start[0]..=process.end);
    let mut points: Vec<_> = records(image, RecordKind::Level)
        .flat_map(|it| {
            [
                (it.value, it.min),
                (it.visits, it.max),
                (it.entered, it.total),
            ]
        })
        .filter(|(time, _)| *time >= *run.start())
        .map(|(time, level)| (time.min(*run.end()), level))
        .collect();
    if points.is_empty() {
        return points;
    }
    points.sort_by_key(|&(time, _)| time);
    let mut points = thinned(&points, (run.end() - run.start()) / PARTS + 1);
    // Threads publish their changes late, but the sum at the end is exact.
    let left = records(image, RecordKind::Heap).map(|record| process.released.left_of(record));
    points.push((process.end, left.fold(0, u64::saturating_add)));
    points
}

/// The lowest, the highest and the last point in each `width` of time, as far as the level changes.
fn thinned(points: &[(u64, u64)], width: u64) -> Vec<(u64, u64)> {
    let mut kept = Vec::new();
    for part in points.chunk_by(|a, b| a.0 / width == b.0 / width) {
        let level = |&place: &usize| part[place].1;
        let places = || 0..part.len();
        let mut chosen = [
            places().min_by_key(level),
            places().max_by_key(level),
            places().last(),
        ];
        chosen.sort();
        kept.extend(chosen.into_iter().flatten().map(|place| part[place]));
    }
    kept.dedup_by_key(|&mut (_, level)| level);
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_peaks_troughs_and_where_each_part_ends() {
        let levels = [5, 9, 6, 1, 4, 4, 4, 4, 4, 4, 7, 8];
        let points: Vec<_> = (0..).zip(levels).collect();
        assert_eq!(
            thinned(&points, 5),
            [(1, 9), (3, 1), (4, 4), (10, 7), (11, 8)]
        );
    }
}
