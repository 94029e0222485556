//! Cartesian topologies: the user's, and the grid of processes and threads.

use super::Experiment;
use super::system::{System, Thread};
use super::trace::FreeIds;
use crate::{location_id, text};
use foldhash::HashMap;
use partitur_cube::{Coordinate, Dimension, Topology};
use partitur_otf2::{
    ArchiveWriter, CartDimensionId, CartPeriodicity, CartTopologyId, CommId, GroupType, Paradigm,
    def,
};
use partitur_spool::{Definition, Kind};
use std::collections::BTreeMap;
use std::io;

/// OTF2 counts dimensions in one byte.
const MAX_DIMENSIONS: usize = 255;

/// The user's topologies, then ours. A location is its column in the profile.
pub(super) fn all(
    Experiment {
        definitions,
        system,
        ..
    }: &Experiment,
) -> Vec<Topology> {
    let named = |id| Topology {
        name: definitions.name(Kind::Topology, id),
        ..Topology::default()
    };
    let mut grids: Vec<Topology> = (0..definitions.count(Kind::Topology)).map(named).collect();
    for (_, definition) in definitions.all(Kind::Dimension) {
        if let Definition::Dimension {
            topology,
            index,
            size,
            periodic,
            name,
        } = definition
            && let Some(Topology { dimensions, .. }) = grids.get_mut(topology as usize)
            && dimensions.len() == index as usize
            && dimensions.len() < MAX_DIMENSIONS
        {
            dimensions.push(Dimension {
                name: text(name),
                size: size.into(),
                periodic,
            });
        }
    }

    let columns: HashMap<_, _> = system.measured().map(|thread| thread.id).zip(0..).collect();
    // By topology, column and dimension.
    let mut places: BTreeMap<(u32, usize), BTreeMap<u32, u64>> = BTreeMap::new();
    for (_, definition) in definitions.all(Kind::Place) {
        if let Definition::Place {
            topology,
            rank,
            location,
            dimension,
            value,
        } = definition
            && let Some(&column) = columns.get(&location_id(rank, location))
        {
            places
                .entry((topology, column))
                .or_default()
                .insert(dimension, value.into());
        }
    }
    for ((grid, location), position) in places {
        if let Some(grid) = grids
            .get_mut(grid as usize)
            .filter(|grid| grid.dimensions.len() == position.len())
        {
            grid.coordinates.push(Coordinate {
                location,
                position: position.into_values().collect(),
            });
        }
    }
    grids.retain(|grid| !grid.dimensions.is_empty());
    grids.push(processes_and_threads(system));
    grids
}

fn processes_and_threads(system: &System) -> Topology {
    let place = |(location, thread): (usize, &Thread)| Coordinate {
        location,
        position: vec![thread.process as u64, thread.index.into()],
    };
    let coordinates: Vec<Coordinate> = system.measured().enumerate().map(place).collect();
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
pub(super) fn define_in_trace(
    experiment: &Experiment,
    archive: &mut ArchiveWriter,
    free: &mut FreeIds,
) -> io::Result<()> {
    let grids = all(experiment);
    let mut dimension_ids = (0..).map(CartDimensionId);
    for (id, grid) in (0..).zip(&grids) {
        let is_ours = id as usize == grids.len() - 1;
        let paradigm = if is_ours {
            Paradigm::MEASUREMENT_SYSTEM
        } else {
            Paradigm::USER
        };
        if is_ours || id == 0 {
            free.define_group(
                archive,
                "",
                GroupType::COMM_LOCATIONS,
                paradigm,
                experiment
                    .system
                    .measured()
                    .map(|thread| thread.id.0)
                    .collect(),
            )?;
        }
        let members = grid
            .coordinates
            .iter()
            .map(|coordinate| coordinate.location as u64)
            .collect();
        let group = free.define_group(
            archive,
            &grid.name,
            GroupType::COMM_GROUP,
            paradigm,
            members,
        )?;
        let (comm, name) = (
            CommId(free.communicators.next().unwrap_or_default()),
            archive.string(&grid.name)?,
        );
        archive.define(def::Comm {
            id: comm,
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
            comm,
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
