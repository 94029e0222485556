//! Cartesian topologies: the user's, and the grid of processes and threads.

use crate::run::Run;
use crate::text;
use partitur_cube::{Coordinate, Dimension, Topology};
use partitur_otf2::{
    ArchiveWriter, CartDimensionId, CartPeriodicity, CartTopologyId, CommId, GroupId, GroupType,
    Paradigm, def,
};
use partitur_spool::Definition;
use std::collections::BTreeMap;
use std::io;

/// OTF2 counts dimensions in one byte.
const MAX_DIMENSIONS: usize = 255;

/// The user's topologies, then ours. A location is its column in the profile.
pub(crate) fn all(run: &Run) -> Vec<Topology> {
    let mut grids: Vec<Topology> = run
        .definitions
        .topologies
        .iter()
        .map(|(name, _)| Topology {
            name: text(name),
            ..Topology::default()
        })
        .collect();
    // By topology, column and dimension.
    let mut places: BTreeMap<(usize, usize), BTreeMap<u32, u64>> = BTreeMap::new();
    let mut first_column = 0;
    for process in &run.processes {
        let (locations, grid_of) = (&process.image.locations, |local| {
            process
                .mapping
                .topologies
                .get(local)
                .map(|grid| grid as usize)
        });
        for definition in &process.image.definitions {
            match *definition {
                Definition::Dimension {
                    topology,
                    index,
                    size,
                    periodic,
                    name,
                } => {
                    let dimensions = grid_of(topology).map(|grid| &mut grids[grid].dimensions);
                    if let Some(dimensions) = dimensions.filter(|known| {
                        known.len() == index as usize && known.len() < MAX_DIMENSIONS
                    }) {
                        dimensions.push(Dimension {
                            name: text(name),
                            size: size.into(),
                            periodic,
                        });
                    }
                }
                Definition::Coordinate {
                    topology,
                    location,
                    dimension,
                    value,
                } => {
                    if let (Some(grid), Ok(place)) = (
                        grid_of(topology),
                        locations.binary_search_by_key(&location, |found| found.index),
                    ) {
                        places
                            .entry((grid, first_column + place))
                            .or_default()
                            .insert(dimension, value.into());
                    }
                }
                _ => {}
            }
        }
        first_column += locations.len();
    }
    for ((grid, location), position) in places {
        if position.len() == grids[grid].dimensions.len() {
            grids[grid].coordinates.push(Coordinate {
                location,
                position: position.into_values().collect(),
            });
        }
    }
    grids.retain(|grid| !grid.dimensions.is_empty());
    grids.push(processes_and_threads(run));
    grids
}

fn processes_and_threads(run: &Run) -> Topology {
    let coordinates = run
        .threads()
        .enumerate()
        .map(|(location, thread)| Coordinate {
            location,
            position: vec![thread.rank as u64, thread.location.index.into()],
        });
    let coordinates: Vec<Coordinate> = coordinates.collect();
    let dimension = |axis: usize, name: &str| Dimension {
        name: name.into(),
        size: coordinates
            .iter()
            .map(|coordinate| coordinate.position[axis] + 1)
            .max()
            .unwrap_or(1),
        periodic: false,
    };
    Topology {
        name: "Process x Thread".into(),
        dimensions: vec![dimension(0, "Process"), dimension(1, "Thread")],
        coordinates,
    }
}

/// In OTF2 a topology lies over a communicator, whose group picks from a list of all locations.
pub(crate) fn define_in_trace(run: &Run, archive: &mut ArchiveWriter) -> io::Result<()> {
    let grids = all(run);
    let (mut groups, mut dimension_ids) = (0.., (0..).map(CartDimensionId));
    let mut define_group = |archive: &mut ArchiveWriter, name: &str, kind, paradigm, members| {
        let (id, name) = (
            GroupId(groups.next().unwrap_or_default()),
            archive.string(name)?,
        );
        archive
            .define(def::Group {
                id,
                name,
                members,
                kind,
                paradigm,
                ..Default::default()
            })
            .map(|()| id)
    };
    for (id, grid) in (0..).zip(&grids) {
        let is_ours = id as usize == grids.len() - 1;
        let paradigm = if is_ours {
            Paradigm::MEASUREMENT_SYSTEM
        } else {
            Paradigm::USER
        };
        if is_ours || id == 0 {
            define_group(
                archive,
                "",
                GroupType::COMM_LOCATIONS,
                paradigm,
                run.threads().map(|thread| thread.id()).collect(),
            )?;
        }
        let members = grid
            .coordinates
            .iter()
            .map(|coordinate| coordinate.location as u64)
            .collect();
        let group = define_group(
            archive,
            &grid.name,
            GroupType::COMM_GROUP,
            paradigm,
            members,
        )?;
        let name = archive.string(&grid.name)?;
        archive.define(def::Comm {
            id: CommId(id),
            name,
            group,
            parent: CommId::UNDEFINED,
            ..Default::default()
        })?;

        let mut dimensions = Vec::new();
        for (dimension, id) in grid.dimensions.iter().zip(&mut dimension_ids) {
            let (name, periodic) = (
                archive.string(&dimension.name)?,
                CartPeriodicity(dimension.periodic.into()),
            );
            archive.define(def::CartDimension {
                id,
                name,
                size: dimension.size as u32,
                periodic,
            })?;
            dimensions.push(id);
        }
        archive.define(def::CartTopology {
            id: CartTopologyId(id),
            name,
            comm: CommId(id),
            dimensions,
        })?;
        for (rank, coordinate) in (0..).zip(&grid.coordinates) {
            let coordinates = coordinate
                .position
                .iter()
                .map(|&value| value as u32)
                .collect();
            archive.define(def::CartCoordinate {
                topology: CartTopologyId(id),
                rank,
                coordinates,
            })?;
        }
    }
    Ok(())
}
