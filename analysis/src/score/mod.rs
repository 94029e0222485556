//! From a profile: the size of the run's trace, the cost of recording it, and what a filter saves.

mod events;
pub mod filter;
mod kinds;

use partitur_cube::{Definitions, Error, Reader, Region};

use crate::marks;
use crate::summary::overhead::Prices;
use crate::summary::rows::Column;
use crate::summary::shape::Shape;
use crate::summary::{Costs, Summary};
use events::Sizes;
pub use kinds::RegionKind;

/// What some regions put in a trace, and what they took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// Their bytes in all event files.
    pub bytes: f64,
    /// Their bytes in the files of the process that has the most.
    pub max_buf: f64,
    /// Their visits, traced or not.
    pub visits: u64,
    /// The samples that found a thread in them.
    pub hits: u64,
    /// Their self time, summed over threads.
    pub seconds: f64,
    /// The time that recording them takes, on the thread where that is most.
    pub overhead: f64,
}

impl Tally {
    /// The self time of a visit, in seconds.
    pub fn per_visit(&self) -> f64 {
        if self.visits == 0 {
            0.0
        } else {
            self.seconds / self.visits as f64
        }
    }
}

/// One region's part.
#[derive(Clone, Copy, Debug)]
pub struct RegionScore {
    /// Its index in the profile's regions.
    pub region: usize,
    /// Its group.
    pub kind: RegionKind,
    /// Whether the filter leaves it out.
    pub is_filtered: bool,
    /// Without the filter.
    pub tally: Tally,
}

/// A trace, as a whole and by kind of region.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// All regions.
    pub all: Tally,
    /// Each kind that occurs.
    pub kinds: Vec<(RegionKind, Tally)>,
}

/// The estimate for one profile and one filter.
#[derive(Clone, Debug)]
pub struct Score {
    /// Each region that was called.
    pub regions: Vec<RegionScore>,
    /// Without the filter.
    pub unfiltered: Totals,
    /// With it. The overhead of `all` includes the hooks that filtered regions still call.
    pub kept: Totals,
    /// What the filter leaves out.
    pub filtered: Tally,
    /// The visits of demoted functions, which are in no trace.
    pub untraced_visits: u64,
    /// The `TOTAL_MEMORY`, in bytes, beyond which more would not help the traced run.
    pub memory: f64,
}

/// A tally in the making, which needs its bytes and its overhead by location.
#[derive(Clone)]
struct Sum {
    tally: Tally,
    bytes: Vec<f64>,
    overhead: Vec<f64>,
}

impl Sum {
    fn new(locations: usize) -> Self {
        Self {
            tally: Tally::default(),
            bytes: vec![0.0; locations],
            overhead: vec![0.0; locations],
        }
    }

    fn add(&mut self, other: &Self) {
        self.tally.visits = self.tally.visits.saturating_add(other.tally.visits);
        self.tally.hits = self.tally.hits.saturating_add(other.tally.hits);
        self.tally.seconds += other.tally.seconds;
        add_scaled(&mut self.bytes, &other.bytes, 1.0);
        add_scaled(&mut self.overhead, &other.overhead, 1.0);
    }

    fn finish(&self, definitions: &Definitions) -> Tally {
        let mut processes = vec![0.0; definitions.location_groups.len()];
        for (location, bytes) in definitions.locations.iter().zip(&self.bytes) {
            processes[location.group] += bytes;
        }
        Tally {
            bytes: processes.iter().sum(),
            max_buf: processes.into_iter().fold(0.0, f64::max),
            overhead: self.overhead.iter().copied().fold(0.0, f64::max),
            ..self.tally
        }
    }
}

fn add_scaled(sum: &mut [f64], row: &[f64], factor: f64) {
    sum.iter_mut()
        .zip(row)
        .for_each(|(sum, value)| *sum += value * factor);
}

/// The sums of all regions, and of each kind.
struct Sums {
    all: Sum,
    kinds: std::collections::BTreeMap<RegionKind, Sum>,
}

impl Sums {
    fn new(locations: usize) -> Self {
        Self {
            all: Sum::new(locations),
            kinds: Default::default(),
        }
    }

    fn add(&mut self, kind: RegionKind, sum: &Sum) {
        self.all.add(sum);
        self.kinds
            .entry(kind)
            .or_insert_with(|| Sum::new(sum.bytes.len()))
            .add(sum);
    }

    fn finish(&self, definitions: &Definitions) -> Totals {
        Totals {
            all: self.all.finish(definitions),
            kinds: self
                .kinds
                .iter()
                .map(|(&kind, sum)| (kind, sum.finish(definitions)))
                .collect(),
        }
    }
}

impl Score {
    /// `summary` is that of all of `profile`. The traced run reads `counters` more counters than
    /// the profiled one, and has a filter that `excludes` some regions.
    pub fn of(
        profile: &Reader,
        summary: &Summary,
        counters: usize,
        excludes: impl Fn(&Region) -> bool,
    ) -> Result<Self, Error> {
        let definitions = profile.definitions();
        let (shape, locations) = (Shape::of(definitions), definitions.locations.len());
        let kinds = RegionKind::of_regions(definitions, &shape);
        let (sizes, prices) = (
            Sizes::new(definitions, summary, counters),
            Prices::of(definitions).traced(),
        );
        let (mut visits, mut hits) = (
            Column::open(profile, "visits")?,
            Column::open(profile, "hits")?,
        );
        let mut paths: Vec<Vec<(usize, &Costs)>> = vec![Vec::new(); shape.regions.len()];
        for path in &summary.call_paths {
            if let Some(region) = shape.nodes[path.node].region {
                paths[region].push((path.node, &path.costs));
            }
        }

        let (mut unfiltered, mut kept, mut filtered) = (
            Sums::new(locations),
            Sums::new(locations),
            Sum::new(locations),
        );
        let (mut regions, mut untraced_visits) = (Vec::new(), 0_u64);
        for ((&index, paths), kind) in shape.regions.iter().zip(paths).zip(kinds) {
            let region = &definitions.regions[index];
            let (mut sum, mut all_visits) = (Sum::new(locations), vec![0.0; locations]);
            sum.tally.visits = paths
                .iter()
                .fold(0, |sum, (_, costs)| costs.times.visits.saturating_add(sum));
            // Nothing is demoted while counters are read.
            let untraced = if counters == 0 {
                marks::untimed_visits(region)
                    .unwrap_or(0)
                    .min(sum.tally.visits)
            } else {
                0
            };
            let traced = 1.0 - untraced as f64 / sum.tally.visits.max(1) as f64;
            for (node, costs) in paths {
                visits.read(node)?;
                hits.read(node)?;
                sum.tally.seconds += costs.times.own;
                sum.tally.hits = sum
                    .tally
                    .hits
                    .saturating_add(hits.values.iter().sum::<f64>() as u64);
                let visit = sizes.of_visit(region, &definitions.call_nodes[node], costs);
                add_scaled(&mut sum.bytes, &visits.values, traced * visit);
                add_scaled(&mut sum.bytes, &hits.values, sizes.of_sample());
                add_scaled(&mut all_visits, &visits.values, 1.0);
            }
            add_scaled(
                &mut sum.overhead,
                &all_visits,
                prices.of_visit(region, traced),
            );

            let is_filtered = excludes(region);
            unfiltered.add(kind, &sum);
            if is_filtered {
                filtered.add(&sum);
                add_scaled(
                    &mut kept.all.overhead,
                    &all_visits,
                    prices.of_filtered_visit(region),
                );
            } else {
                kept.add(kind, &sum);
                untraced_visits = untraced_visits.saturating_add(untraced);
            }
            regions.push(RegionScore {
                region: index,
                kind,
                is_filtered,
                tally: sum.finish(definitions),
            });
        }
        let kept = kept.finish(definitions);
        Ok(Self {
            regions,
            unfiltered: unfiltered.finish(definitions),
            memory: memory(definitions, kept.all.max_buf),
            kept,
            filtered: filtered.finish(definitions),
            untraced_visits,
        })
    }
}

fn memory(definitions: &Definitions, max_buf: f64) -> f64 {
    const BUFFER: f64 = (1 << 20) as f64;
    const MOST_BUFFERS: f64 = 7.0;
    let mut threads = vec![0.0; definitions.location_groups.len()];
    for location in &definitions.locations {
        threads[location.group] += 1.0;
    }
    let one_each = BUFFER * threads.into_iter().fold(0.0, f64::max);
    if marks::is_ours(definitions) {
        // Full buffers are written and reused, and get half of the setting.
        2.0 * (max_buf + one_each).min(MOST_BUFFERS * one_each)
    } else {
        // Score-P holds the whole trace.
        max_buf.max(2.0 * BUFFER) + 2.0 * one_each
    }
}
