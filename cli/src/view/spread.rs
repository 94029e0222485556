//! The times of regions and call paths on each thread, for the heat map and a rank's call tree.

use anyhow::Result;
use partitur_analysis::summary::{ByThread, Summary};
use partitur_analysis::threads;
use partitur_cube::{LocationKind, Reader};
use serde_json::{Value, json};

use super::profile::MOST_ROWS;

/// The times that regions may have together, and so may call paths.
const MOST_VALUES: usize = 400_000;
/// With more threads, a rank has one column: that of its slowest thread.
const MOST_THREADS: usize = 8192;

/// Appends the rows to `section`, and says what they are.
pub fn write(
    profile: &Reader,
    summary: &Summary,
    paths: &[usize],
    divisor: usize,
    section: &mut Vec<u8>,
) -> Result<Value> {
    let definitions = profile.definitions();
    let by_thread = summary.run.threads <= MOST_THREADS || summary.run.processes == 1;
    let numbers = threads::of_profile(definitions);
    let mut threads: Vec<_> = (definitions.locations.iter().enumerate())
        .filter(|(_, location)| location.kind != LocationKind::Metric)
        .map(|(index, location)| {
            let rank = definitions.location_groups[location.group].rank;
            ((rank, by_thread.then_some(numbers[index])), index)
        })
        .collect();
    threads.sort_unstable();
    let columns: Vec<_> = threads.chunk_by(|a, b| a.0 == b.0).collect();

    let can_compare = columns.len() > 1 && summary.run.seconds.is_some();
    let rows = usize::from(can_compare) * MOST_VALUES / divisor / columns.len().max(1);
    let regions = longest_regions(summary, rows / 2, MOST_ROWS / divisor);
    let has_paths = can_compare && by_thread && paths.len() <= rows;
    if can_compare {
        let in_profile: Vec<_> = (regions.iter().map(|&it| summary.regions[it].region)).collect();
        let nodes = paths.iter().map(|&path| summary.call_paths[path].node);
        let nodes: Vec<_> = nodes.filter(|_| has_paths).collect();
        let times = ByThread::of(profile, &in_profile, &nodes)?;
        for row in times.regions.iter().flatten().chain(&times.nodes) {
            for column in &columns {
                let longest = column.iter().map(|it| row[it.1]).fold(0.0, f64::max);
                section.extend((longest as f32).to_le_bytes());
            }
        }
    }
    let places = (columns.iter().map(|column| column[0].0))
        .map(|(rank, thread)| json!({"rank": rank, "thread": thread}));
    Ok(json!({"places": Value::from_iter(places), "regions": regions, "hasPaths": has_paths}))
}

/// At most `most` of the `listed` first regions: by self time and by total in turn.
fn longest_regions(summary: &Summary, most: usize, listed: usize) -> Vec<usize> {
    let total = |region: usize| summary.regions[region].costs.times.total;
    let mut by_total: Vec<_> = (0..summary.regions.len().min(listed)).collect();
    by_total.sort_by(|&a, &b| total(b).total_cmp(&total(a)));
    let mut is_taken = vec![false; by_total.len()];
    let in_turn = (0..).zip(by_total).flat_map(|(own, total)| [own, total]);
    let new = in_turn.filter(|&region| !std::mem::replace(&mut is_taken[region], true));
    new.take(most).collect()
}
