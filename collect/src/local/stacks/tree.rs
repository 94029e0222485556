//! Rewrites a thread's tree, with a node for each function that is worth showing.

use super::functions::{Function, Functions, Origin, stands_for};
use crate::sampled::is_opaque;
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::image::{Location, Node};
use partitur_spool::layout::RecordKind;
use partitur_spool::{Definition, Kind, NONE};
use std::collections::BTreeMap;

/// How far up a frame that goes on inside a region is sought; only constructors lie in between.
const MAX_BETWEEN: usize = 32;

/// What the frames below a node belong to.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// The standard libraries only start the thread, or Rust's `main`.
    Start,
    Program,
    /// Directly in an OpenMP construct.
    Construct,
    /// In a region that [`is_opaque`].
    Opaque,
    /// On a worker's way into its team, which replaces these frames by those of the forking thread.
    Team,
}

/// What has become of a recorded node.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// The new node that takes what was below it.
    pub node: usize,
    /// In the description; [`NONE`] at the root, and without a trace.
    pub context: u32,
    zone: Zone,
    /// The innermost function that was left out, which is shown after all if a sample ends there.
    skipped: Option<Function>,
    /// The innermost function, shown or not, since the latest region.
    running: Option<Function>,
}

#[derive(Clone, Copy)]
pub(super) struct Generator {
    /// The process's id of the metric that counts its samples.
    pub metric: u32,
    /// What one of them adds to that metric, and to the time.
    pub amount: u64,
    pub ticks: u64,
}

/// A location while it is rewritten.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// For each recorded node so far.
    pub spots: Vec<Spot>,
}

pub(super) struct Rewriter<'a> {
    pub functions: Functions<'a>,
    pub generators: Vec<Generator>,
    pub is_traced: bool,
    /// The sampled ticks by source line and region of the description.
    pub lines: BTreeMap<(u32, u32), u64>,
}

fn bare(kind: RecordKind, id: u32, owner: usize) -> Node {
    Node {
        kind,
        id,
        owner,
        value: 0,
        visits: 0,
        total: 0,
        min: u64::MAX,
        max: 0,
        entered: 0,
        counters: Vec::new(),
    }
}

pub(super) fn is_frame(node: &Node) -> bool {
    matches!(node.kind, RecordKind::Frame | RecordKind::OpenFrame)
}

impl Rewriter<'_> {
    fn context(&mut self, parent: u32, region: u32, line: u32) -> u32 {
        let region = self.functions.described(region);
        if !self.is_traced || region == NONE {
            return parent;
        }
        self.functions.unified.add(&Definition::Context {
            parent,
            region,
            line,
        })
    }

    fn show(&mut self, tree: &mut Tree, spot: Spot, function: Function) -> Spot {
        (tree.nodes).push(bare(RecordKind::Frame, function.region, spot.node));
        Spot {
            node: tree.nodes.len() - 1,
            context: self.context(spot.context, function.region, function.line),
            zone: Zone::Program,
            skipped: None,
            running: spot.running,
        }
    }

    fn show_skipped(&mut self, tree: &mut Tree, spot: Spot) -> Spot {
        (spot.skipped).map_or(spot, |function| self.show(tree, spot, function))
    }

    /// How many of the `functions` of an open frame were there when the region around it was entered.
    fn already_shown(&mut self, recorded: &[Node], node: &Node, functions: &[Function]) -> usize {
        let owners = std::iter::successors(Some(node.owner), |&at| Some(recorded[at].owner));
        let owners = owners.take_while(|&at| at > 0).take(MAX_BETWEEN);
        let mut frames = owners.map(|at| &recorded[at]).filter(|it| is_frame(it));
        let common = frames.find_map(|earlier| {
            let earlier = self.functions.at(earlier.id, earlier.value);
            let region = |function: &Function| self.functions.described(function.region);
            let pairs = earlier.iter().zip(functions);
            Some(pairs.take_while(|(a, b)| region(a) == region(b)).count()).filter(|&n| n > 0)
        });
        common.unwrap_or(1)
    }

    fn add_frame(&mut self, tree: &mut Tree, recorded: &[Node], node: &Node) -> Spot {
        let mut spot = tree.spots[node.owner];
        if matches!(spot.zone, Zone::Opaque | Zone::Team) {
            return spot;
        }
        let functions = self.functions.at(node.id, node.value);
        spot.running = functions.last().copied();
        let shown = match node.kind {
            RecordKind::OpenFrame => self.already_shown(recorded, node, &functions),
            _ => 0,
        };
        for &function in functions.iter().skip(shown) {
            match (function.origin, spot.zone) {
                (Origin::Ours, _) => {
                    return Spot {
                        zone: Zone::Opaque,
                        ..spot
                    };
                }
                (Origin::Wrapper, _) => {}
                (Origin::Outlined, Zone::Construct) => spot.skipped = None,
                (Origin::RustStart, _) => (spot.zone, spot.skipped) = (Zone::Start, Some(function)),
                (Origin::OpenMp, _) | (Origin::Standard, Zone::Start) => {
                    spot.skipped = Some(function);
                }
                (Origin::Placeholder, _) => {
                    spot = self.show_skipped(tree, spot);
                    spot = self.show(tree, spot, function);
                }
                _ => spot = self.show(tree, spot, function),
            }
        }
        spot
    }

    fn add_hits(&mut self, tree: &mut Tree, node: &Node) -> Spot {
        let spot = self.show_skipped(tree, tree.spots[node.owner]);
        if let Some(generator) = self.generators.get(node.id as usize) {
            if spot.zone != Zone::Opaque && generator.ticks > 0 {
                let running = spot
                    .running
                    .filter(|it| it.line != NONE && it.region != NONE);
                let place = running.map(|it| (it.line, self.functions.described(it.region)));
                let ticks = self.lines.entry(place.unwrap_or((NONE, NONE))).or_default();
                *ticks = ticks.saturating_add(node.visits.saturating_mul(generator.ticks));
            }
            tree.nodes.push(Node {
                total: node.visits.saturating_mul(generator.amount),
                ..bare(RecordKind::Metric, generator.metric, spot.node)
            });
            tree.nodes.push(Node {
                visits: node.visits,
                value: generator.ticks,
                ..bare(RecordKind::Hits, node.id, spot.node)
            });
        }
        spot
    }

    fn zone_of(&self, region: u32) -> Zone {
        let region = self.functions.described(region);
        match self.functions.unified.get(Kind::Region, region) {
            Some(Definition::Region(it))
                if is_opaque(RegionRole(it.role), Paradigm(it.paradigm)) =>
            {
                Zone::Opaque
            }
            Some(Definition::Region(it)) if it.paradigm == Paradigm::OPENMP.0 => Zone::Construct,
            _ => Zone::Program,
        }
    }

    /// The region of a marked function takes the place of that function's frame.
    fn without_double(&self, tree: &Tree, outer: Spot, node: &Node) -> Spot {
        let (unified, described) = (&*self.functions.unified, |id| self.functions.described(id));
        let frame = tree.nodes.get(outer.node).filter(|frame| {
            (frame.kind, node.kind) == (RecordKind::Frame, RecordKind::Region)
                && stands_for(unified, described(node.id), described(frame.id))
        });
        frame.map_or(outer, |frame| Spot {
            node: frame.owner,
            context: match unified.get(Kind::Context, outer.context) {
                Some(Definition::Context { parent, .. }) => parent,
                _ => NONE,
            },
            ..outer
        })
    }

    /// Adds the next of the `recorded` nodes. `fork` is where a team was forked, if it is one.
    fn add(&mut self, tree: &mut Tree, recorded: &[Node], fork: Option<(u64, Spot)>) {
        let node = &recorded[tree.spots.len()];
        let spot = match node.kind {
            RecordKind::Frame | RecordKind::OpenFrame => self.add_frame(tree, recorded, node),
            RecordKind::Hits => self.add_hits(tree, node),
            kind => {
                let outer = tree.spots.get(node.owner).copied().unwrap_or(Spot {
                    node: 0,
                    context: NONE,
                    zone: Zone::Start,
                    skipped: None,
                    running: None,
                });
                let outer = self.without_double(tree, outer, node);
                let (mut value, mut spot) = (node.value, outer);
                (spot.node, spot.skipped, spot.running) = (tree.nodes.len(), None, None);
                if kind == RecordKind::Region {
                    spot.context = self.context(outer.context, node.id, NONE);
                    spot.zone = self.zone_of(node.id);
                } else if kind == RecordKind::Team {
                    value = fork.map_or(u64::MAX, |(index, at)| index << 32 | at.node as u64);
                    spot.context = fork.map_or(NONE, |(_, at)| at.context);
                    spot.zone = Zone::Team;
                }
                tree.nodes.push(Node {
                    owner: outer.node,
                    value,
                    counters: node.counters.clone(),
                    ..*node
                });
                spot
            }
        };
        tree.spots.push(spot);
    }

    /// A team's node needs the one that it was forked in, which may be in a later location.
    pub fn rewrite(&mut self, locations: &[Location]) -> Vec<Tree> {
        let mut trees: Vec<Tree> = locations.iter().map(|_| Tree::default()).collect();
        let mut waiting: Vec<usize> = (0..locations.len()).collect();
        let mut is_patient = true;
        while !waiting.is_empty() {
            let mut has_moved = false;
            waiting.retain(|&place| {
                let recorded = &locations[place].nodes;
                while let Some(node) = recorded.get(trees[place].spots.len()) {
                    let index = node.value >> 32;
                    let forker = (node.kind == RecordKind::Team)
                        .then(|| locations.binary_search_by_key(&index, |it| it.index.into()));
                    let fork = forker.and_then(Result::ok);
                    let fork =
                        fork.map(|of| trees[of].spots.get(node.value as u32 as usize).copied());
                    if matches!(fork, Some(None)) && is_patient {
                        return true;
                    }
                    let fork = fork.flatten().map(|spot| (index, spot));
                    self.add(&mut trees[place], recorded, fork);
                    has_moved = true;
                }
                false
            });
            is_patient = has_moved;
        }
        trees
    }
}
