//! A trace's machine, processes, threads and topologies as a profile's.

use std::collections::HashMap;

use partitur_cube::{self as cube, LocationGroupKind, LocationKind, SystemNode};
use partitur_otf2::{
    CartDimensionId, CartPeriodicity, Definition, Definitions, GroupFlag, GroupType,
    LocationGroupType, LocationId, LocationType, Paradigm, SystemTreeNodeId, Value, def,
};

use super::text;

pub(super) struct System<'a> {
    /// The locations that run code, process by process: the profile's columns.
    pub locations: Vec<&'a def::Location>,
    columns: HashMap<LocationId, usize>,
    /// Each paradigm's locations, by rank.
    worlds: HashMap<Paradigm, &'a [u64]>,
}

impl<'a> System<'a> {
    /// Fills in the system nodes, location groups, locations and topologies of `profile`.
    pub fn define(trace: &'a Definitions, profile: &mut cube::Definitions) -> Self {
        let locations = trace
            .location_ids()
            .into_iter()
            .filter_map(|id| trace.location(id));
        let mut locations: Vec<_> = locations
            .filter(|l| l.kind != LocationType::METRIC)
            .collect();
        locations.sort_by_key(|location| location.group);
        let worlds = trace
            .all::<def::Group>()
            .filter(|group| group.kind == GroupType::COMM_LOCATIONS);
        let system = Self {
            columns: locations
                .iter()
                .enumerate()
                .map(|(column, l)| (l.id, column))
                .collect(),
            locations,
            worlds: worlds
                .map(|group| (group.paradigm, &group.members[..]))
                .collect(),
        };
        let nodes = define_nodes(trace, &mut profile.system_nodes);
        system.define_locations(trace, &nodes, profile);
        profile.topologies = system.topologies(trace);
        system
    }

    pub fn column(&self, location: LocationId) -> Option<usize> {
        self.columns.get(&location).copied()
    }

    /// The location that has `rank` in the group of a communicator.
    pub fn member(&self, group: &def::Group, rank: usize) -> Option<LocationId> {
        let location = match group.kind {
            GroupType::COMM_LOCATIONS => group.members.get(rank),
            GroupType::COMM_GROUP => {
                let is_global = group.flags.contains(GroupFlag::GLOBAL_MEMBERS);
                let rank = if is_global {
                    rank
                } else {
                    *group.members.get(rank)? as usize
                };
                self.worlds.get(&group.paradigm)?.get(rank)
            }
            _ => None,
        };
        location.copied().map(LocationId)
    }

    fn define_locations(
        &self,
        trace: &Definitions,
        nodes: &HashMap<SystemTreeNodeId, usize>,
        profile: &mut cube::Definitions,
    ) {
        for (group, locations) in self
            .locations
            .chunk_by(|a, b| a.group == b.group)
            .enumerate()
        {
            let definition = trace.location_group(locations[0].group);
            let is_accelerator =
                definition.is_some_and(|d| d.kind == LocationGroupType::ACCELERATOR);
            profile.location_groups.push(cube::LocationGroup {
                system_node: definition
                    .and_then(|d| nodes.get(&d.parent))
                    .copied()
                    .unwrap_or(0),
                rank: group as u64,
                name: definition.map_or("Process", |d| text(trace, d.name)).into(),
                kind: if is_accelerator {
                    LocationGroupKind::Accelerator
                } else {
                    LocationGroupKind::Process
                },
            });
            profile
                .locations
                .extend((0..).zip(locations).map(|(rank, location)| {
                    let is_stream = location.kind == LocationType::ACCELERATOR_STREAM;
                    let kind = if is_stream {
                        LocationKind::Accelerator
                    } else {
                        LocationKind::Thread
                    };
                    cube::Location {
                        group,
                        rank,
                        name: text(trace, location.name).into(),
                        kind,
                    }
                }));
        }
    }

    fn topologies(&self, trace: &Definitions) -> Vec<cube::Topology> {
        let dimension = |id: &CartDimensionId| match trace.get(*id)? {
            Definition::CartDimension(dimension) => Some(cube::Dimension {
                name: text(trace, dimension.name).into(),
                size: dimension.size.into(),
                periodic: dimension.periodic == CartPeriodicity::TRUE,
            }),
            _ => None,
        };
        let mut places = HashMap::<_, Vec<_>>::new();
        for place in trace.all::<def::CartCoordinate>() {
            places.entry(place.topology).or_default().push(place);
        }
        let topology = |grid: &def::CartTopology| {
            let group = trace.group(trace.comm(grid.comm)?.group)?;
            let coordinate = |place: &def::CartCoordinate| {
                let location = self.column(self.member(group, place.rank as usize)?)?;
                let position = place
                    .coordinates
                    .iter()
                    .map(|&coordinate| coordinate.into())
                    .collect();
                (place.coordinates.len() == grid.dimensions.len())
                    .then_some(cube::Coordinate { location, position })
            };
            Some(cube::Topology {
                name: text(trace, grid.name).into(),
                dimensions: grid
                    .dimensions
                    .iter()
                    .map(dimension)
                    .collect::<Option<_>>()?,
                coordinates: places
                    .remove(&grid.id)?
                    .into_iter()
                    .filter_map(coordinate)
                    .collect(),
            })
        };
        trace
            .all::<def::CartTopology>()
            .filter_map(topology)
            .collect()
    }
}

/// Returns the index of each node. Readers want one root, so none or several get one above them.
fn define_nodes(
    trace: &Definitions,
    nodes: &mut Vec<SystemNode>,
) -> HashMap<SystemTreeNodeId, usize> {
    let roots = trace
        .all::<def::SystemTreeNode>()
        .filter(|node| node.parent.defined().is_none());
    if roots.count() != 1 {
        nodes.push(SystemNode::new(None, "machine", ""));
    }
    let mut indices = HashMap::new();
    for node in trace.all::<def::SystemTreeNode>() {
        let parent = indices
            .get(&node.parent)
            .copied()
            .or((!nodes.is_empty()).then_some(0));
        indices.entry(node.id).or_insert(nodes.len());
        nodes.push(SystemNode::new(
            parent,
            text(trace, node.class),
            text(trace, node.name),
        ));
    }
    for property in trace.all::<def::SystemTreeNodeProperty>() {
        if let (Some(&node), Value::String(value)) = (indices.get(&property.node), property.value) {
            nodes[node]
                .attributes
                .push((text(trace, property.name).into(), text(trace, value).into()));
        }
    }
    indices
}
