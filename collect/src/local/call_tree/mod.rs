//! Turns the call trees of a process's threads into call paths and their values.

#[cfg(feature = "symbols")]
mod frames;
mod table;

pub(super) use table::Table;

use super::Process;
use super::counts::Tally;
use super::demotion::{self, Untimed};
use super::heap::Amounts;
use super::teams;
use crate::merge::Unified;
use foldhash::HashMap;
use partitur_spool::image::{Location, Node};
use partitur_spool::layout::{RecordKind, artificial};
use partitur_spool::{Definition, Kind, NONE, ValueType};

/// What one thread measured in one call path. Times are in the process's ticks.
#[derive(Clone, Copy)]
struct Values {
    visits: u64,
    /// Inclusive.
    time: u64,
    /// All bits set if no stretch of time has ended.
    min: u64,
    max: u64,
}

impl Values {
    const NONE: Self = Self {
        visits: 0,
        time: 0,
        min: u64::MAX,
        max: 0,
    };

    /// Adds `node`, whose open visit, if any, ends at `end`.
    fn add(&mut self, node: &Node, end: u64) {
        let open = node.is_open().then(|| end.saturating_sub(node.entered));
        self.min = self.min.min(node.min).min(open.unwrap_or(u64::MAX));
        self.max = self.max.max(node.max).max(open.unwrap_or(0));
        let time = if node.is_open() {
            (node.total.wrapping_add(end) as i64).max(0) as u64
        } else {
            node.total
        };
        self.time = self.time.saturating_add(time);
        self.visits = self.visits.saturating_add(node.visits);
    }
}

/// A call path of the thread that is being read.
struct Path {
    /// An earlier path; the root is its own parent.
    parent: usize,
    region: u32,
    arguments: u32,
    /// The parameter whose values are added up here, if any.
    folded: Option<u32>,
    values: Values,
    untimed: Untimed,
    counts: Vec<u64>,
    in_children: u64,
    /// The time and counts of teams that were forked here or below, which its visits do not cover.
    in_teams: Option<(u64, Vec<u64>)>,
    /// False for a path whose visits have all moved to siblings with parameters.
    is_kept: bool,
}

/// Several nodes count for one path when regions were hidden between them and the root.
struct Paths {
    paths: Vec<Path>,
    index: HashMap<(usize, u32, u32), usize>,
    /// By path and metric.
    metrics: HashMap<(usize, u32), u64>,
    /// By path.
    heap: HashMap<usize, Amounts>,
    tally: Tally,
    /// When open visits end.
    end: u64,
}

impl Paths {
    fn find(&mut self, parent: usize, region: u32, arguments: u32, folded: Option<u32>) -> usize {
        *self
            .index
            .entry((parent, region, arguments))
            .or_insert_with(|| {
                self.paths.push(Path {
                    parent,
                    region,
                    arguments,
                    folded,
                    values: Values::NONE,
                    untimed: Untimed::default(),
                    counts: self.tally.zeros(),
                    in_children: 0,
                    in_teams: None,
                    is_kept: false,
                });
                self.paths.len() - 1
            })
    }

    /// Adds `node`, and returns the path that it counts for. None if it refers to no definition.
    fn add(
        &mut self,
        process: &Process,
        unified: &mut Unified,
        node: &Node,
        owner: usize,
    ) -> Option<usize> {
        let mapping = process.mapping;
        let path = match node.kind {
            RecordKind::Root => owner,
            RecordKind::Region | RecordKind::Artificial => {
                self.find(owner, mapping.get(Kind::Region, node.id)?, NONE, None)
            }
            RecordKind::Frame if process.sampled.is_some() => {
                self.find(owner, mapping.get(Kind::Region, node.id)?, NONE, None)
            }
            RecordKind::Variant | RecordKind::Folded if owner > 0 => {
                let parameter = mapping.get(Kind::Parameter, node.id)?;
                let is_text = matches!(
                    unified.get(Kind::Parameter, parameter)?,
                    Definition::Parameter {
                        value_type: ValueType::Text,
                        ..
                    }
                );
                let is_folded = node.kind == RecordKind::Folded
                    || (is_text && node.value == artificial::OTHERS_STRING.into());
                let (string, value) = if is_folded {
                    (NONE, 0)
                } else if is_text {
                    (mapping.get(Kind::String, node.value as u32)?, 0)
                } else {
                    (NONE, node.value)
                };
                let Path {
                    parent,
                    region,
                    arguments: earlier,
                    folded,
                    ..
                } = self.paths[owner];
                let arguments = unified.add(&Definition::Argument {
                    earlier,
                    parameter,
                    string,
                    value,
                    is_folded,
                });
                self.find(
                    parent,
                    region,
                    arguments,
                    folded.or(is_folded.then_some(parameter)),
                )
            }
            RecordKind::Team => {
                let path = teams::forking_path(&process.image, node);
                return (path.iter())
                    .try_fold(0, |owner, node| self.add(process, unified, node, owner));
            }
            RecordKind::Metric => {
                let metric = mapping.get(Kind::Metric, node.id)?;
                let Definition::Metric(definition) = unified.get(Kind::Metric, metric)? else {
                    return None;
                };
                let sum = self.metrics.entry((owner, metric)).or_default();
                *sum = definition.value_type.add(*sum, node.total);
                self.paths[owner].is_kept = true;
                return Some(owner);
            }
            RecordKind::Heap => {
                self.heap
                    .entry(owner)
                    .or_default()
                    .add(node, &process.released);
                self.paths[owner].is_kept = true;
                return Some(owner);
            }
            RecordKind::Counted => {
                self.paths[owner].untimed.add(node);
                return Some(owner);
            }
            _ => return Some(owner),
        };
        self.paths[path].values.add(node, self.end);
        self.tally.add(&mut self.paths[path].counts, node);
        Some(path)
    }

    fn add_estimates(&mut self) {
        if self.paths.iter().all(|path| path.untimed.visits == 0) {
            return;
        }
        let paths = self.paths.iter_mut();
        let paths = paths.map(|path| (path.parent, path.values.time, &mut path.untimed));
        demotion::fit(&mut paths.collect::<Vec<_>>());
        for Path {
            values, untimed, ..
        } in &mut self.paths
        {
            if let Some(mean) = untimed.time.checked_div(untimed.visits) {
                values.visits = values.visits.saturating_add(untimed.visits);
                values.time = values.time.saturating_add(untimed.time);
                values.min = values.min.min(mean);
                values.max = values.max.max(untimed.max);
            }
        }
    }

    /// Makes what a worker has done count for the call paths that its teams were forked in.
    fn add_teams(&mut self, location: &Location, path_of_node: &[Option<usize>]) {
        let mut is_outermost: Vec<bool> = Vec::with_capacity(location.nodes.len());
        for (node, &path) in location.nodes.iter().zip(path_of_node) {
            let owner = location.nodes.get(node.owner).map(|owner| owner.kind);
            let inherits = is_outermost.get(node.owner) == Some(&true)
                && (matches!(node.kind, RecordKind::Variant | RecordKind::Folded)
                    || owner == Some(RecordKind::Hidden));
            is_outermost.push(owner == Some(RecordKind::Team) || inherits);
            let has_time = !matches!(
                node.kind,
                RecordKind::Metric | RecordKind::Hidden | RecordKind::Heap
            );
            if let Some(path) = path.filter(|_| has_time && is_outermost.last() == Some(&true)) {
                let (mut values, mut counts) = (Values::NONE, self.tally.zeros());
                values.add(node, self.end);
                self.tally.add(&mut counts, node);
                self.add_team(self.paths[path].parent, values.time, &counts);
            }
        }
        // The root is the sum of its children anyway.
        for index in (1..self.paths.len()).rev() {
            let path = &mut self.paths[index];
            if let Some((time, counts)) = path.in_teams.take() {
                path.values.time = path.values.time.saturating_add(time);
                self.tally.merge(&mut path.counts, &counts);
                let parent = path.parent;
                self.add_team(parent, time, &counts);
            }
        }
    }

    fn add_team(&mut self, path: usize, time: u64, counts: &[u64]) {
        let sums = (self.paths[path].in_teams).get_or_insert_with(|| (0, self.tally.zeros()));
        sums.0 = sums.0.saturating_add(time);
        self.tally.merge(&mut sums.1, counts);
    }

    fn of(process: &Process, unified: &mut Unified, location: &Location) -> Self {
        let index = HashMap::with_capacity_and_hasher(location.nodes.len(), Default::default());
        let mut paths = Self {
            paths: Vec::with_capacity(location.nodes.len()),
            index,
            metrics: HashMap::default(),
            heap: HashMap::default(),
            tally: Tally::new(process, location),
            end: teams::end_of(process, location),
        };
        let root = paths.find(0, NONE, NONE, None);
        let mut path_of_node: Vec<Option<usize>> = Vec::with_capacity(location.nodes.len());
        for node in &location.nodes {
            let owner = path_of_node.get(node.owner).copied().unwrap_or(Some(root));
            path_of_node.push(owner.and_then(|owner| paths.add(process, unified, node, owner)));
        }
        paths.add_estimates();
        if process.workers.contains_key(&location.index) {
            paths.add_teams(location, &path_of_node);
        }
        #[cfg(feature = "symbols")]
        paths.add_frames(process, unified, location, &path_of_node);
        // Children come last. A root without visits is the sum of its children, and a copy of a
        // running thread can show a child ahead of its parent.
        for index in (0..paths.paths.len()).rev() {
            let path = &mut paths.paths[index];
            path.values.time = path.values.time.max(path.in_children);
            path.is_kept |= index == root
                || path.values.visits > 0
                || path.values.time > 0
                || path.values.min != u64::MAX;
            let (parent, time, is_kept) = (path.parent, path.values.time, path.is_kept);
            if let Ok([parent_path, child]) = paths.paths.get_disjoint_mut([parent, index]) {
                paths
                    .tally
                    .pass_up(&mut parent_path.counts, parent == root, &child.counts);
            }
            let parent = &mut paths.paths[parent];
            (parent.in_children, parent.is_kept) = (
                parent.in_children.saturating_add(time),
                parent.is_kept || is_kept,
            );
        }
        paths
    }
}
