//! The call tree of one location.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_otf2::{ParameterId, RegionId, StringId};

pub(super) const ROOT: usize = 0;

// The recorder's limits, which keep a parameter with ever new values from filling the memory.
const MOST_VARIANTS: u32 = 1000;
const MOST_ARGUMENTS: u32 = 32;
const MOST_NODES_FOR_VARIANTS: usize = 200_000;

/// What leads from one node, the owner, to another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Call(Callee),
    /// To a *variant*: a sibling of the same region, with one more parameter.
    Argument(Argument),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Program,
    Region(RegionId),
    BufferFlush,
    MeasurementOff,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Argument {
    /// `None` for the number of a dynamic region's visit.
    pub parameter: Option<ParameterId>,
    pub value: ArgumentValue,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ArgumentValue {
    Signed(i64),
    Unsigned(u64),
    Text(StringId),
    /// Any that found no room.
    Others,
}

/// What one location measured in one call path. Times are in ticks.
///
/// While replaying, time and counters are the node's own; merging makes them inclusive. That
/// leaves nothing to do when a thread jumps to another call path, for a team or a task.
pub(super) struct Cell {
    pub visits: u64,
    pub time: u64,
    /// Above `max` if no visit has ended.
    pub min: u64,
    pub max: u64,
    /// The bits of each metric's value, by slot.
    pub metrics: BTreeMap<usize, u64>,
}

impl Default for Cell {
    fn default() -> Self {
        Self {
            visits: 0,
            time: 0,
            min: u64::MAX,
            max: 0,
            metrics: BTreeMap::new(),
        }
    }
}

impl Cell {
    pub fn note_length(&mut self, ticks: u64) {
        self.min = self.min.min(ticks);
        self.max = self.max.max(ticks);
    }

    pub fn is_empty(&self) -> bool {
        self.visits == 0 && self.time == 0 && self.min > self.max && self.metrics.is_empty()
    }
}

pub(super) struct Node {
    pub owner: usize,
    pub step: Step,
    /// The owner of a call, and the owner's parent for a variant.
    pub parent: usize,
    pub variants: u32,
    arguments: u32,
    /// Whether each visit gets a variant of its own.
    pub is_dynamic: bool,
    pub cell: Cell,
}

/// Owners and parents come before their nodes.
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// Calls of regions have a table of their own, whose key hashes in one step.
    calls: HashMap<u64, u32>,
    others: HashMap<(usize, Step), usize>,
}

impl Tree {
    pub fn new() -> Self {
        let mut tree = Self {
            nodes: Vec::new(),
            calls: HashMap::default(),
            others: HashMap::default(),
        };
        tree.push(ROOT, Step::Call(Callee::Program));
        tree
    }

    #[inline]
    pub fn find_call(&self, owner: usize, region: RegionId) -> Option<usize> {
        self.calls
            .get(&call_key(owner, region))
            .map(|&node| node as usize)
    }

    /// The node to which `step` leads from `owner`, made if need be.
    pub fn step(&mut self, owner: usize, step: Step) -> usize {
        let new = self.nodes.len();
        let node = match step {
            Step::Call(Callee::Region(region)) => *self
                .calls
                .entry(call_key(owner, region))
                .or_insert(new as u32) as usize,
            _ => *self.others.entry((owner, step)).or_insert(new),
        };
        if node == new {
            self.push(owner, step);
        }
        node
    }

    /// Where a visit of `owner` goes on once it has `argument`, and whether the value is lost.
    pub fn variant(&mut self, owner: usize, argument: Argument) -> (usize, bool) {
        let Node {
            variants,
            arguments,
            ..
        } = self.nodes[owner];
        if arguments > MOST_ARGUMENTS {
            return (owner, false);
        }
        if let Some(&known) = self.others.get(&(owner, Step::Argument(argument))) {
            return (known, false);
        }
        let is_full = variants >= MOST_VARIANTS
            || arguments >= MOST_ARGUMENTS
            || self.nodes.len() > MOST_NODES_FOR_VARIANTS;
        let value = if is_full {
            ArgumentValue::Others
        } else {
            argument.value
        };
        (
            self.step(owner, Step::Argument(Argument { value, ..argument })),
            is_full,
        )
    }

    /// The steps from `node` back to the root.
    pub fn steps_back(&self, node: usize) -> impl Iterator<Item = Step> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node].owner));
        nodes
            .take_while(|&node| node != ROOT)
            .map(|node| self.nodes[node].step)
    }

    fn push(&mut self, owner: usize, step: Step) {
        let (parent, arguments) = match step {
            Step::Call(_) => (owner, 0),
            Step::Argument(_) => {
                self.nodes[owner].variants += 1;
                (self.nodes[owner].parent, self.nodes[owner].arguments + 1)
            }
        };
        let cell = Cell::default();
        self.nodes.push(Node {
            owner,
            step,
            parent,
            variants: 0,
            arguments,
            is_dynamic: false,
            cell,
        });
    }
}

fn call_key(owner: usize, region: RegionId) -> u64 {
    (owner as u64) << 32 | u64::from(region.0)
}
