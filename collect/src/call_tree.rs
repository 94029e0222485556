//! Merges the call trees of all threads into one.

use crate::run::{Run, Thread};
use partitur_spool::ValueType;
use partitur_spool::image::Node;
use partitur_spool::layout::{RecordKind, artificial};
use std::collections::{BTreeMap, HashMap};

/// A parameter and its value, or None for values that found no room. All ids here are unified.
pub(crate) type Argument = (u32, Option<u64>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Region(u32),
    Argument(Argument),
}

/// What one thread measured in one call path. Times are in ticks.
#[derive(Clone)]
pub(crate) struct Values {
    pub visits: u64,
    /// Inclusive.
    pub time: u64,
    pub min: Option<u64>,
    pub max: u64,
    /// The sum of each user metric that was set here.
    pub metrics: BTreeMap<u32, u64>,
    in_children: u64,
}

impl Values {
    const NONE: Self = Self {
        visits: 0,
        time: 0,
        min: None,
        max: 0,
        metrics: BTreeMap::new(),
        in_children: 0,
    };

    /// Adds `node`, whose open visit, if any, ends at `end`.
    fn add(&mut self, node: &Node, end: u64) {
        let ended = (node.min != u64::MAX).then_some([node.min, node.max]);
        let open = node.is_open().then(|| end.saturating_sub(node.entered));
        for duration in ended.into_iter().flatten().chain(open) {
            self.min = Some(self.min.map_or(duration, |min| min.min(duration)));
            self.max = self.max.max(duration);
        }
        let time = if node.is_open() {
            (node.total.wrapping_add(end) as i64).max(0) as u64
        } else {
            node.total
        };
        self.time = self.time.saturating_add(time);
        self.visits = self.visits.saturating_add(node.visits);
    }

    fn is_empty(&self) -> bool {
        self.visits == 0 && self.time == 0 && self.min.is_none() && self.metrics.is_empty()
    }
}

pub(crate) struct CallPath {
    /// An earlier path; the root is its own parent.
    pub parent: usize,
    pub region: u32,
    /// Its last parameter, and the sibling that has the earlier ones.
    argument: Option<(Argument, usize)>,
    /// By the thread's column.
    pub values: Vec<(usize, Values)>,
}

pub(crate) struct CallTree {
    /// The root first.
    pub paths: Vec<CallPath>,
    index: HashMap<(usize, Step), usize>,
}

impl CallTree {
    pub fn new(run: &Run) -> Self {
        let region = run.processes[0]
            .mapping
            .regions
            .get(artificial::PROGRAM)
            .unwrap_or_default();
        let mut tree = Self {
            paths: vec![CallPath {
                parent: 0,
                region,
                argument: None,
                values: Vec::new(),
            }],
            index: HashMap::new(),
        };
        for (column, thread) in run.threads().enumerate() {
            tree.add_thread(run, column, &thread);
        }
        tree
    }

    /// The parameters of a path, in the order in which they were set.
    pub fn arguments(&self, path: usize) -> Vec<Argument> {
        let chain = std::iter::successors(self.paths[path].argument, |&(_, earlier)| {
            self.paths[earlier].argument
        });
        // More than a recorder ever chains, so that a damaged spool stays linear.
        let mut arguments: Vec<Argument> = chain.take(64).map(|(argument, _)| argument).collect();
        arguments.reverse();
        arguments
    }

    fn step(&mut self, from: usize, step: Step) -> usize {
        *self.index.entry((from, step)).or_insert_with(|| {
            let (parent, region, argument) = match step {
                Step::Region(region) => (from, region, None),
                Step::Argument(argument) => (
                    self.paths[from].parent,
                    self.paths[from].region,
                    Some((argument, from)),
                ),
            };
            self.paths.push(CallPath {
                parent,
                region,
                argument,
                values: Vec::new(),
            });
            self.paths.len() - 1
        })
    }

    /// The path that `node` counts for, given that of its owner. None if it is not defined.
    fn path_of(&mut self, run: &Run, thread: &Thread, node: &Node, owner: usize) -> Option<usize> {
        let mapping = &thread.process.mapping;
        let step = match node.kind {
            RecordKind::Region | RecordKind::Artificial => {
                Step::Region(mapping.regions.get(node.id)?)
            }
            RecordKind::Folded => Step::Argument((mapping.parameters.get(node.id)?, None)),
            RecordKind::Variant => {
                let parameter = mapping.parameters.get(node.id)?;
                let is_text = run.definitions.parameters[parameter as usize].1 == ValueType::Text;
                let value = if is_text {
                    mapping.strings.get(node.value as u32)?.into()
                } else {
                    node.value
                };
                Step::Argument((parameter, Some(value)))
            }
            _ => return Some(owner),
        };
        Some(self.step(owner, step))
    }

    fn add_thread(&mut self, run: &Run, column: usize, thread: &Thread) {
        let mut paths: Vec<Option<usize>> = Vec::with_capacity(thread.location.nodes.len());
        let mut by_path = BTreeMap::new();
        for node in &thread.location.nodes {
            let owner = if paths.is_empty() {
                Some(0)
            } else {
                paths[node.owner]
            };
            let path = owner.and_then(|owner| self.path_of(run, thread, node, owner));
            paths.push(path);
            let Some(values) = path.map(|path| by_path.entry(path).or_insert(Values::NONE)) else {
                continue;
            };
            match node.kind {
                RecordKind::Hidden => {}
                RecordKind::Metric => {
                    let Some(metric) = thread.process.mapping.metrics.get(node.id) else {
                        continue;
                    };
                    let sum = values.metrics.entry(metric).or_default();
                    *sum = run.definitions.metrics[metric as usize]
                        .value_type
                        .add(*sum, node.total);
                }
                _ => values.add(node, thread.process.end),
            }
        }
        // Children come last. A root without visits is the sum of its children, and a copy of a
        // running thread can show a child ahead of its parent.
        while let Some((path, mut values)) = by_path.pop_last() {
            values.time = values.time.max(values.in_children);
            if values.is_empty() {
                continue;
            }
            if path > 0 {
                let parent = by_path
                    .entry(self.paths[path].parent)
                    .or_insert(Values::NONE);
                parent.in_children = parent.in_children.saturating_add(values.time);
            }
            self.paths[path].values.push((column, values));
        }
    }
}
