//! Which call nodes count towards which region, so that nothing is counted twice.
//!
//! Besides recursion, Score-P states two things twice. An OpenMP task or a phase is a childless
//! *stub* where it ran, and its inside is *restated* in a tree of its own: below the artificial
//! node `TASKS`, or as a further root. The stubs make the time of their callers add up, and the
//! restated trees say where that time went.

use std::collections::{HashMap, HashSet};

use partitur_cube::{Definitions, Forest, Region, Step};

pub(crate) struct Shape {
    /// The call tree, in which `TASKS` is a root.
    pub tree: Forest,
    pub nodes: Vec<NodeShape>,
    /// For each distinct region that was called, an index in the profile's regions.
    pub regions: Vec<usize>,
}

#[derive(Clone, Default)]
pub(crate) struct NodeShape {
    pub parent: Option<usize>,
    /// The entry in [`Shape::regions`] to which it adds; `None` for stubs and for `TASKS`.
    pub region: Option<usize>,
    /// Whether no node above it has the same region.
    pub outermost: bool,
    /// Whether it is the root of a restated tree.
    pub restates: bool,
    /// Whether it lies outside the regions that were selected.
    pub is_hidden: bool,
}

impl Shape {
    pub fn of(definitions: &Definitions) -> Self {
        Self::within(definitions, None)
    }

    /// With a `focus`, which has a flag for each region, the outermost calls of those regions are
    /// the roots, and all that is outside them is hidden.
    pub fn within(definitions: &Definitions, focus: Option<&[bool]>) -> Self {
        let calls = &definitions.call_nodes;
        let region_of = |node: usize| &definitions.regions[calls[node].region];
        let is_tasks = |node| is_tasks_root(region_of(node));
        let is_phase = |node: usize| {
            node > 0 && calls[node].parent.is_none() && region_of(node).role.contains("phase")
        };
        let is_restated = |node: usize| is_phase(node) || calls[node].parent.is_some_and(is_tasks);
        let restated: HashSet<_> = (0..calls.len())
            .filter(|&node| is_restated(node))
            .map(|n| calls[n].region)
            .collect();

        let shown = focus.map(|focus| shown_nodes(definitions, focus, is_restated));
        let is_shown = |node: usize| shown.as_ref().is_none_or(|shown| shown[node]);

        let mut regions = Vec::new();
        let mut known = HashMap::with_capacity(definitions.regions.len());
        let shape_of = |node: usize| {
            let is_stub =
                focus.is_none() && restated.contains(&calls[node].region) && !is_restated(node);
            let region = (is_shown(node) && !is_stub && !is_tasks(node)).then(|| {
                let named = calls[node]
                    .parent
                    .filter(|_| is_instance(region_of(node)))
                    .unwrap_or(node);
                let region = region_of(named);
                // A region may be named after its program, as the artificial root is.
                let is_artificial = region.role == "artificial";
                let identity = (&region.name, &region.file, region.first_line, is_artificial);
                *known.entry(identity).or_insert_with(|| {
                    regions.push(calls[named].region);
                    regions.len() - 1
                })
            });
            let restates = focus.is_none() && (is_tasks(node) || is_phase(node));
            let parent = calls[node]
                .parent
                .filter(|&parent| !restates && is_shown(parent) == is_shown(node));
            NodeShape {
                parent,
                region,
                outermost: false,
                restates,
                is_hidden: !is_shown(node),
            }
        };
        let mut nodes: Vec<_> = (0..calls.len()).map(shape_of).collect();
        let tree = Forest::new(nodes.iter().map(|node| node.parent))
            .expect("a profile's call nodes follow their parents");
        mark_outermost(&tree, &mut nodes, regions.len());
        Self {
            tree,
            nodes,
            regions,
        }
    }
}

/// The nodes in and below the regions of `focus`. Restated trees are shown only if nothing else
/// would be, and otherwise their stubs stand for them.
fn shown_nodes(
    definitions: &Definitions,
    focus: &[bool],
    is_restated: impl Fn(usize) -> bool,
) -> Vec<bool> {
    let mut nodes: Vec<[bool; 2]> = Vec::with_capacity(definitions.call_nodes.len());
    for (node, call) in definitions.call_nodes.iter().enumerate() {
        let [inside, restated] = call.parent.map_or([false; 2], |parent| nodes[parent]);
        let restated =
            restated || is_restated(node) || is_tasks_root(&definitions.regions[call.region]);
        nodes.push([inside || focus[call.region], restated]);
    }
    let only_restated = !nodes.contains(&[true, false]);
    nodes
        .iter()
        .map(|&node| node == [true, only_restated])
        .collect()
}

fn is_tasks_root(region: &Region) -> bool {
    region.name == "TASKS" && region.role == "artificial"
}

/// Score-P puts each visit of a dynamic region in a made-up region below it.
pub(crate) fn is_instance(region: &Region) -> bool {
    region.name.starts_with("instance=") && region.role == "unknown"
}

fn mark_outermost(tree: &Forest, nodes: &mut [NodeShape], regions: usize) {
    let mut open = vec![0_usize; regions];
    for step in tree.walk() {
        let (Step::Enter(node) | Step::Leave(node)) = step;
        let Some(region) = nodes[node].region else {
            continue;
        };
        if step == Step::Enter(node) {
            nodes[node].outermost = open[region] == 0;
            open[region] += 1;
        } else {
            open[region] -= 1;
        }
    }
}
