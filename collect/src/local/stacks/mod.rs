//! Turns the stack frames of a sampled process into call paths and calling contexts.
//!
//! A recorded frame is an address. Here it becomes the function there and those inlined into it,
//! or nothing if it is only plumbing. The trees are rewritten, so that the rest of the collector
//! finds a [`RecordKind::Frame`] for each function, with a region for its id.

mod events;
mod functions;

use super::warnings::Warnings;
use crate::merge::{Mapping, Unified};
use crate::sampled::{HITS, OFF_CPU, is_opaque};
use functions::{Function, Functions, Origin};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::image::{Location, Node};
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Definition, Image, Kind, Metric, NONE, ValueType};
use std::collections::BTreeMap;

/// How far up a frame that goes on inside a region is sought; only constructors lie in between.
const MAX_BETWEEN: usize = 32;

/// What the frames below a node belong to.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// Nothing is shown yet, and the C library only starts the thread.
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
struct Spot {
    /// The new node that takes what was below it.
    node: usize,
    /// In the description; [`NONE`] at the root, and without a trace.
    context: u32,
    zone: Zone,
    /// The innermost function that was left out, which is shown after all if a sample ends there.
    skipped: Option<Function>,
    /// The innermost function, shown or not, since the latest region.
    running: Option<Function>,
}

#[derive(Clone, Copy)]
struct Generator {
    /// The process's id of the metric that counts its samples.
    metric: u32,
    /// What one of them adds to that metric, and to the time.
    amount: u64,
    ticks: u64,
}

/// A location while it is rewritten.
#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    /// For each recorded node so far.
    spots: Vec<Spot>,
}

/// The result for one process.
pub(super) struct Stacks {
    /// The process's ids, with those that the new nodes use.
    pub mapping: Mapping,
    /// The process's id of [`OFF_CPU`].
    pub off_cpu: u32,
    /// By location and the number of a recorded node: the calling context there.
    contexts: Vec<Vec<u32>>,
}

struct Rewriter<'a> {
    functions: Functions<'a>,
    generators: Vec<Generator>,
    is_traced: bool,
    /// The sampled ticks by source line and region of the description.
    lines: BTreeMap<(u32, u32), u64>,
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

fn is_frame(node: &Node) -> bool {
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
                (Origin::OpenMp, _) | (Origin::CLibrary, Zone::Start) => {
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
    fn rewrite(&mut self, locations: &[Location]) -> Vec<Tree> {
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

fn generators(image: &Image, functions: &mut Functions, seconds_per_tick: f64) -> Vec<Generator> {
    let generator = |definition: &Definition| {
        let Definition::Generator {
            period,
            is_time,
            name,
        } = *definition
        else {
            return None;
        };
        let ticks = (period as f64 / 1e9 / seconds_per_tick).round() as u64;
        let (name, amount, ticks) = match is_time {
            true => (HITS.as_bytes(), 1, ticks),
            false => (name, period, 0),
        };
        let metric = functions.add(&Definition::Metric(Metric {
            name,
            unit: b"occ",
            value_type: ValueType::Unsigned,
        }));
        Some(Generator {
            metric,
            amount,
            ticks,
        })
    };
    image.definitions.iter().filter_map(generator).collect()
}

/// Events name a node by the number that its thread gave it, which is at most its place.
fn contexts_by_number(recorded: &[Node], spots: &[Spot]) -> Vec<u32> {
    let mut contexts = vec![NONE; recorded.len()];
    let numbered = |(node, _): &(&Node, _)| is_frame(node) || node.kind == RecordKind::Hits;
    for (node, spot) in recorded.iter().zip(spots).filter(numbered) {
        if let Some(context) = contexts.get_mut(node.entered as usize) {
            *context = spot.context;
        }
    }
    contexts
}

impl Stacks {
    /// Rewrites the trees of `image`, if it was sampled.
    pub fn of(
        image: &mut Image,
        mapping: &Mapping,
        unified: &mut Unified,
        (rank, seconds_per_tick): (u32, f64),
        warnings: &mut Warnings,
    ) -> Option<Self> {
        mapping.ids(Kind::Generator).first()?;
        let is_traced = image.flags & flags::TRACE != 0;
        let mut functions = Functions::new(&image.definitions, mapping.clone(), unified);
        let off_cpu = functions.placeholder(OFF_CPU.as_bytes());
        let mut rewriter = Rewriter {
            generators: generators(image, &mut functions, seconds_per_tick),
            functions,
            is_traced,
            lines: BTreeMap::new(),
        };
        let trees = rewriter.rewrite(&image.locations);
        let mut contexts = Vec::new();
        for (location, Tree { nodes, spots }) in image.locations.iter_mut().zip(trees) {
            location.flushed_at = spots.get(location.flushed_at).map_or(0, |spot| spot.node);
            let recorded = std::mem::replace(&mut location.nodes, nodes);
            contexts.push(contexts_by_number(&recorded, &spots));
        }
        for ((line, region), ticks) in rewriter.lines {
            let sum = Definition::SampledLine {
                line,
                region,
                rank,
                ticks,
            };
            rewriter.functions.unified.add(&sum);
        }
        for failure in rewriter.functions.failures.into_values() {
            let text =
                || format!("some functions have an address for their name, because {failure}");
            warnings.add("unnamed_functions", 1, text);
        }
        Some(Self {
            mapping: rewriter.functions.mapping,
            off_cpu,
            contexts,
        })
    }
}
