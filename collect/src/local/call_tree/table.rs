//! A process's part of the profile, from its description until its rows are asked for.

use super::{Paths, Values};
use crate::clock::Correction;
use crate::local::heap::Amounts;
use crate::local::warnings::{FOLDED_VISITS, Warnings};
use crate::local::{Process, counts};
use crate::merge::{Mapping, Quantity, Unified};
use partitur_spool::{Definition, Kind, NONE};

#[derive(Default)]
struct Column {
    paths: Vec<u32>,
    /// For each of `paths`.
    values: Vec<Values>,
    /// Metric, path and value.
    metrics: Vec<(u32, u32, u64)>,
    /// With their paths.
    heap: Vec<(u32, Amounts)>,
    /// The ids of the counters, and that many counts for each of `paths`.
    counters: Vec<u32>,
    counts: Vec<u64>,
}

/// The values of a process, with a column for each location.
#[derive(Default)]
pub(in crate::local) struct Table(Vec<Column>);

impl Table {
    /// Adds the process's call paths to `unified`.
    pub fn new(process: &Process, unified: &mut Unified, warnings: &mut Warnings) -> Self {
        let column = |location| {
            let Paths {
                paths,
                metrics,
                heap,
                tally,
                ..
            } = Paths::of(process, unified, location);
            let mut ids: Vec<u32> = Vec::with_capacity(paths.len());
            let mut column = Column {
                paths: Vec::with_capacity(paths.len()),
                values: Vec::with_capacity(paths.len()),
                metrics: Vec::new(),
                heap: Vec::new(),
                counters: counts::add_uses(process, location, unified),
                counts: Vec::new(),
            };
            for path in &paths {
                let definition = Definition::CallPath {
                    parent: ids.get(path.parent).copied().unwrap_or(NONE),
                    region: path.region,
                    arguments: path.arguments,
                };
                ids.push(if path.is_kept {
                    unified.add(&definition)
                } else {
                    NONE
                });
                if path.is_kept {
                    column.paths.extend(ids.last());
                    column.values.push(path.values);
                    column.counts.extend(tally.stored(&path.counts));
                }
                if let Some(parameter) = path.folded {
                    warnings.add(FOLDED_VISITS, path.values.visits, || {
                        let (parameter, region) = (unified.name(Kind::Parameter, parameter), unified.name(Kind::Region, path.region));
                        format!("\"{parameter}\" has too many values in \"{region}\" for a call path each; the visits with later values are added up under \"(others)\"")
                    });
                }
            }
            column.metrics = metrics
                .into_iter()
                .map(|((path, metric), value)| (metric, ids[path], value))
                .collect();
            column
                .heap
                .extend(heap.into_iter().map(|(path, amounts)| (ids[path], amounts)));
            if !column.heap.is_empty() {
                unified.add(&Definition::HeapUse {});
            }
            column
        };
        Self(process.image.locations.iter().map(column).collect())
    }

    pub fn renumber(&mut self, ids: &Mapping) {
        let renumber =
            |ids: &[u32], id: &mut u32| *id = ids.get(*id as usize).copied().unwrap_or(NONE);
        let (paths, metrics) = (ids.ids(Kind::CallPath), ids.ids(Kind::Metric));
        for column in &mut self.0 {
            column
                .paths
                .iter_mut()
                .for_each(|path| renumber(paths, path));
            column
                .counters
                .iter_mut()
                .for_each(|counter| renumber(ids.ids(Kind::Counter), counter));
            column
                .heap
                .iter_mut()
                .for_each(|(path, _)| renumber(paths, path));
            for (metric, path, _) in &mut column.metrics {
                renumber(metrics, metric);
                renumber(paths, path);
            }
        }
    }

    /// Answers [`crate::merge::Request::Values`] into `cells`, which are zero.
    pub fn fill(
        &self,
        quantity: Quantity,
        clock: &Correction,
        rows: u32,
        row_of_path: &[u32],
        cells: &mut [[u8; 8]],
    ) {
        let seconds = clock.to_seconds();
        for (column, cells) in self.0.iter().zip(cells.chunks_mut(rows.max(1) as usize)) {
            let mut set = |path: u32, bits: &dyn Fn() -> u64| {
                if let Some(cell) = row_of_path
                    .get(path as usize)
                    .and_then(|&row| cells.get_mut(row as usize))
                {
                    *cell = bits().to_le_bytes();
                }
            };
            if let Quantity::Metric(wanted) = quantity {
                column
                    .metrics
                    .iter()
                    .filter(|(metric, ..)| *metric == wanted)
                    .for_each(|&(_, path, value)| set(path, &|| value));
                continue;
            }
            if let Quantity::Heap(place) = quantity {
                column
                    .heap
                    .iter()
                    .for_each(|(path, amounts)| set(*path, &|| amounts.bits(place)));
                continue;
            }
            if let Quantity::Counter(wanted) = quantity {
                if let Some(place) = column
                    .counters
                    .iter()
                    .position(|&counter| counter == wanted)
                {
                    let counts = column
                        .counts
                        .iter()
                        .skip(place)
                        .step_by(column.counters.len());
                    column
                        .paths
                        .iter()
                        .zip(counts)
                        .for_each(|(&path, &count)| set(path, &|| count));
                }
                continue;
            }
            for (&path, values) in column.paths.iter().zip(&column.values) {
                set(path, &|| match quantity {
                    Quantity::Time => seconds(values.time).to_bits(),
                    Quantity::MinTime => seconds(if values.min == u64::MAX {
                        0
                    } else {
                        values.min
                    })
                    .to_bits(),
                    Quantity::MaxTime => seconds(values.max).to_bits(),
                    _ => values.visits,
                });
            }
        }
    }
}
