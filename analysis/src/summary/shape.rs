//! Which call nodes count towards which region, so that nothing is counted twice.
//!
//! Besides recursion, Score-P states two things twice. An OpenMP task or a phase is a childless
//! *stub* where it ran, and its inside is *restated* in a tree of its own: below the artificial
//! node `TASKS`, or as a further root. The stubs make the time of their callers add up, and the
//! restated trees say where that time went.

use std::collections::{HashMap, HashSet};

use partitur_cube::{Definitions, Forest, Region, Step};

pub(super) struct Shape {
    /// The call tree, in which `TASKS` is a root.
    pub tree: Forest,
    pub nodes: Vec<NodeShape>,
    /// For each distinct region that was called, an index in the profile's regions.
    pub regions: Vec<usize>,
}

#[derive(Clone, Default)]
pub(super) struct NodeShape {
    pub parent: Option<usize>,
    /// The entry in [`Shape::regions`] to which it adds; `None` for stubs and for `TASKS`.
    pub region: Option<usize>,
    /// Whether no node above it has the same region.
    pub outermost: bool,
    /// Whether it is the root of a restated tree.
    pub restates: bool,
}

impl Shape {
    pub fn of(definitions: &Definitions) -> Self {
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

        let mut regions = Vec::new();
        let mut known = HashMap::with_capacity(definitions.regions.len());
        let shape_of = |node: usize| {
            let is_stub = restated.contains(&calls[node].region) && !is_restated(node);
            let region = (!is_stub && !is_tasks(node)).then(|| {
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
            let restates = is_tasks(node) || is_phase(node);
            let parent = calls[node].parent.filter(|_| !restates);
            NodeShape {
                parent,
                region,
                outermost: false,
                restates,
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

fn is_tasks_root(region: &Region) -> bool {
    region.name == "TASKS" && region.role == "artificial"
}

/// Score-P puts each visit of a dynamic region in a made-up region below it.
fn is_instance(region: &Region) -> bool {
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
