//! What changed between two sets of runs, call path by call path.
//!
//! Call paths are matched by their regions' names. Files, lines and parameters do not count.

mod names;
mod noise;

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_cube::Definitions;

use crate::summary::shape::is_instance;
use crate::summary::{Activity, Costs, Summary};
pub use noise::Change;
use noise::Confidence;

/// What is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// Seconds on the thread that has the most, which compares runs of any number of threads.
    Time,
    /// Visits, summed over threads.
    Visits,
    /// The metric of this index in a summary's, summed over threads.
    Metric(usize),
}

/// A call path of any of the runs.
#[derive(Clone, Debug, Default)]
pub struct PathChange {
    /// Its caller's index in [`Comparison::paths`].
    pub parent: Option<usize>,
    /// Its region's name, file and line in the last run that has it.
    pub name: String,
    /// See `name`.
    pub file: String,
    /// See `name`.
    pub line: Option<u32>,
    /// Whether any run before has it, and any run after.
    pub occurs: [bool; 2],
    /// Its value without what it calls.
    pub own: Change,
    /// Its value with what it calls.
    pub total: Change,
    /// Its visits.
    pub visits: Change,
}

/// What changed.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The run as a whole. Its time is that without MPI's start-up.
    pub run: Change,
    /// Every call path but those of MPI's start-up, callers first.
    pub paths: Vec<PathChange>,
}

/// The call paths of all runs so far. Of each run it keeps three numbers per path.
#[derive(Default)]
pub struct Runs {
    paths: Vec<PathChange>,
    /// By caller and stem.
    callees: HashMap<(Option<usize>, String), Namesakes>,
    /// The runs before, and those after.
    sides: [Vec<Run>; 2],
}

/// The number in the name of each, ascending, and its index among the paths.
type Namesakes = Vec<(i64, usize)>;

struct Run {
    whole: f64,
    /// Own, total and visits of each path that was known after this run.
    values: Vec<[f64; 3]>,
}

impl Runs {
    /// Adds a run from before the change, or from after it. Those from before must come first.
    pub fn add(
        &mut self,
        is_after: bool,
        definitions: &Definitions,
        summary: &Summary,
        measure: Measure,
    ) {
        let region = |path: usize| {
            &definitions.regions[definitions.call_nodes[summary.call_paths[path].node].region]
        };
        let (mut roots, mut children) = (Vec::new(), vec![Vec::new(); summary.call_paths.len()]);
        // The program's name may differ, and its dynamic regions' instances count as their callers.
        let is_program = |path: usize| {
            summary.call_paths[path].parent.is_none()
                && region(path).role == "artificial"
                && region(path).name != "TASKS"
        };
        let mut counts_as: Vec<usize> = Vec::with_capacity(children.len());
        let mut costs: Vec<[f64; 3]> = summary
            .call_paths
            .iter()
            .map(|path| measure.of(&path.costs))
            .collect();
        for (index, path) in summary.call_paths.iter().enumerate() {
            counts_as.push(index);
            match path.parent.map(|parent| counts_as[parent]) {
                _ if path.activity == Activity::Startup => {}
                Some(parent) if is_instance(region(index)) => {
                    counts_as[index] = parent;
                    costs[parent][0] += costs[index][0];
                    costs[parent][2] += costs[index][2];
                }
                Some(parent) => children[parent].push(index),
                None => roots.push(index),
            }
        }

        let mut values = vec![[0.0; 3]; self.paths.len()];
        let mut pending = vec![(None, roots)];
        while let Some((caller, callees)) = pending.pop() {
            let mut by_stem = BTreeMap::<String, BTreeMap<i64, Vec<usize>>>::new();
            for callee in callees {
                let (stem, number) = if is_program(callee) {
                    (String::new(), None)
                } else {
                    names::stem(&region(callee).name)
                };
                by_stem
                    .entry(stem)
                    .or_default()
                    .entry(number.unwrap_or(0))
                    .or_default()
                    .push(callee);
            }
            for (stem, by_number) in by_stem {
                let numbers = Vec::from_iter(by_number.keys().copied());
                for (index, same) in self
                    .place(caller, stem, &numbers)
                    .into_iter()
                    .zip(by_number.into_values())
                {
                    let (path, region) = (&mut self.paths[index], region(same[0]));
                    (path.name, path.file, path.line) = (
                        region.name.clone(),
                        region.file.clone(),
                        region.first_line.filter(|&line| line > 0),
                    );
                    path.occurs[usize::from(is_after)] = true;
                    values.resize(self.paths.len(), [0.0; 3]);
                    values[index] =
                        [0, 1, 2].map(|part| same.iter().map(|&path| costs[path][part]).sum());
                    pending.push((
                        Some(index),
                        same.iter()
                            .flat_map(|&path| children[path].iter().copied())
                            .collect(),
                    ));
                }
            }
        }
        let whole = match measure {
            Measure::Time => summary.split.map_or(0.0, |split| split.seconds),
            _ => summary
                .regions
                .iter()
                .map(|entry| measure.of(&entry.costs)[0])
                .sum(),
        };
        self.sides[usize::from(is_after)].push(Run { whole, values });
    }

    /// The paths of the callees that differ only in the `numbers` in their names, made if new.
    fn place(&mut self, caller: Option<usize>, stem: String, numbers: &[i64]) -> Vec<usize> {
        let known = self.callees.entry((caller, stem)).or_default();
        let old = Vec::from_iter(known.iter().map(|&(number, _)| number));
        // A run that adds nothing has the lines of the one before, even if it lacks some.
        let same: Option<Vec<_>> = numbers
            .iter()
            .map(|number| old.binary_search(number).ok().map(Some))
            .collect();
        let places = same.unwrap_or_else(|| names::align(&old, numbers));
        let paths = places.into_iter().zip(numbers).map(|(place, &number)| {
            let place = place.unwrap_or_else(|| {
                known.push((number, self.paths.len()));
                self.paths.push(PathChange {
                    parent: caller,
                    ..PathChange::default()
                });
                known.len() - 1
            });
            known[place].0 = number;
            (number, known[place].1)
        });
        let paths: Vec<_> = paths.collect();
        // One that is gone must not be taken for one that has moved onto its line.
        known.retain(|entry| numbers.binary_search(&entry.0).is_err());
        known.extend(&paths);
        known.sort_unstable();
        paths.into_iter().map(|(_, path)| path).collect()
    }

    /// Compares the two sides, each of which needs a run.
    pub fn compare(mut self) -> Comparison {
        let change = |value: &dyn Fn(&Run) -> f64, confidence| {
            let [before, after] = self
                .sides
                .each_ref()
                .map(|runs| Vec::from_iter(runs.iter().map(value)));
            Change::of(&before, &after, confidence)
        };
        for (index, path) in self.paths.iter_mut().enumerate() {
            [path.own, path.total, path.visits] = [0, 1, 2].map(|part| {
                change(
                    &|run| run.values.get(index).map_or(0.0, |values| values[part]),
                    Confidence::NinetyNine,
                )
            });
        }
        Comparison {
            run: change(&|run| run.whole, Confidence::NinetyFive),
            paths: self.paths,
        }
    }
}

impl Measure {
    fn of(self, costs: &Costs) -> [f64; 3] {
        let visits = costs.times.visits as f64;
        match self {
            Self::Time => [costs.times.own_slowest, costs.times.slowest, visits],
            Self::Visits => [visits; 3],
            Self::Metric(index) => [
                costs.metrics[index].own.to_f64(),
                costs.metrics[index].total.to_f64(),
                visits,
            ],
        }
    }
}

impl Comparison {
    /// The names on the way from a path up to its root.
    pub fn names(&self, path: usize) -> impl Iterator<Item = &str> {
        let callers = std::iter::successors(Some(&self.paths[path]), |path| {
            Some(&self.paths[path.parent?])
        });
        callers.map(|path| &*path.name)
    }
}
