//! Makes one call tree of those of all locations.

use partitur_cube::{self as cube, CallNode, Parameter, ParameterValue};
use partitur_otf2::Definitions;

use super::regions::Regions;
use super::thread::Finished;
use super::tree::{Argument, ArgumentValue, Cell, Node, ROOT, Step, Tree};
use super::{Context, text};

/// The values of one call path, by the column of each location that has any.
pub(super) type Path = Vec<(usize, Cell)>;

/// Defines the regions and call nodes. `threads` are in the order of their columns.
pub(super) fn threads(
    context: &Context,
    threads: Vec<Finished>,
    profile: &mut cube::Definitions,
) -> Vec<Path> {
    let program = threads.iter().find_map(|thread| thread.program);
    let mut regions = Regions::new(context.trace, program);
    let mut merged = Tree::new();
    let mut paths = vec![Path::new()];
    for (column, Finished { mut nodes, .. }) in threads.into_iter().enumerate() {
        make_inclusive(context, &mut nodes);
        let mut places = vec![ROOT];
        for node in &nodes[1..] {
            places.push(merged.step(places[node.owner], node.step));
        }
        paths.resize_with(merged.nodes.len(), Path::new);
        for (node, place) in nodes
            .into_iter()
            .zip(places)
            .filter(|(node, _)| !node.cell.is_empty())
        {
            paths[place].push((column, node.cell));
        }
    }

    // A node whose visits have all moved on to its variants is dropped.
    let mut is_kept: Vec<_> = paths.iter().map(|path| !path.is_empty()).collect();
    is_kept[ROOT] = true;
    for (index, node) in merged.nodes.iter().enumerate().rev() {
        is_kept[node.parent] |= is_kept[index];
    }
    let mut call_node_of = vec![0; paths.len()];
    for index in (0..paths.len()).filter(|&index| is_kept[index]) {
        call_node_of[index] = profile.call_nodes.len();
        let parent = (index != ROOT).then(|| call_node_of[merged.nodes[index].parent]);
        profile.call_nodes.push(call_node(
            context.trace,
            &mut regions,
            &merged,
            index,
            parent,
        ));
    }
    profile.regions = regions.list;
    paths
        .into_iter()
        .zip(is_kept)
        .filter_map(|(path, is_kept)| is_kept.then_some(path))
        .collect()
}

fn make_inclusive(context: &Context, nodes: &mut [Node]) {
    for index in (1..nodes.len()).rev() {
        let (earlier, rest) = nodes.split_at_mut(index);
        let (parent, child) = (&mut earlier[rest[0].parent].cell, &rest[0].cell);
        parent.time += child.time;
        for (&slot, &bits) in child
            .metrics
            .iter()
            .filter(|(slot, _)| context.metrics.is_inclusive(**slot))
        {
            context.metrics.add(parent, slot, bits);
        }
    }
}

fn call_node(
    trace: &Definitions,
    regions: &mut Regions,
    tree: &Tree,
    mut index: usize,
    parent: Option<usize>,
) -> CallNode {
    let mut parameters = Vec::new();
    loop {
        match tree.nodes[index].step {
            Step::Argument(argument) => parameters.push(parameter(trace, argument)),
            Step::Call(callee) => {
                parameters.reverse();
                return CallNode {
                    parameters,
                    ..CallNode::new(parent, regions.index(callee))
                };
            }
        }
        index = tree.nodes[index].owner;
    }
}

fn parameter(trace: &Definitions, argument: Argument) -> Parameter {
    let name = argument
        .parameter
        .map_or("instance", |id| trace.name(id).unwrap_or_default());
    let value = match argument.value {
        ArgumentValue::Signed(value) => ParameterValue::Integer(value.into()),
        ArgumentValue::Unsigned(value) => ParameterValue::Integer(value.into()),
        ArgumentValue::Text(string) => ParameterValue::String(text(trace, string).into()),
        ArgumentValue::Others => ParameterValue::String("(others)".into()),
    };
    Parameter {
        name: name.into(),
        value,
    }
}
