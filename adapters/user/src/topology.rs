//! Cartesian topologies, which a program builds in steps and the runtime takes whole.
//!
//! A handle is one more than the topology's place in a list.

use crate::handle::Variable;
use crate::text::{Text, missing, warn_of_encoding};
use partitur_runtime::{self as runtime, Dimension, TopologyId, bad_call};
use std::sync::{Mutex, PoisonError};

/// As many coordinates as the C entry point can take.
pub const MAX_DIMENSIONS: usize = 16;
const IGNORED: u32 = TopologyId::IGNORED.0;

struct Axis {
    name: Vec<u8>,
    size: u32,
    periodic: bool,
}

struct Topology {
    name: Vec<u8>,
    rank: usize,
    axes: Vec<Axis>,
    /// Set once it is initialised.
    id: Option<TopologyId>,
}

static TOPOLOGIES: Mutex<Vec<Topology>> = Mutex::new(Vec::new());

/// Takes one step with the topology of `handle`, and reports what the step finds wrong.
fn with(handle: u32, step: impl FnOnce(&mut Topology) -> Result<(), String>) {
    if handle == IGNORED {
        return;
    }
    let mut topologies = TOPOLOGIES.lock().unwrap_or_else(PoisonError::into_inner);
    let Some(topology) = topologies.get_mut((handle as usize).wrapping_sub(1)) else {
        return bad_call(format_args!(
            "a topology handle was used that no topology was created for"
        ));
    };
    if let Err(fault) = step(topology) {
        let name = String::from_utf8_lossy(&topology.name);
        bad_call(format_args!("topology \"{name}\" {fault}"));
    }
}

pub fn create(variable: Option<&Variable>, name: impl Text, rank: u32) {
    let Some(variable) = variable.or_else(|| missing("the address of a topology handle")) else {
        return;
    };
    variable.set(add(name.or_empty(), rank as usize).into());
}

fn add(name: &[u8], rank: usize) -> u32 {
    if runtime::is_off() {
        return IGNORED;
    }
    if !(1..=MAX_DIMENSIONS).contains(&rank) {
        bad_call(format_args!(
            "a topology must have 1 to {MAX_DIMENSIONS} dimensions, not {rank}"
        ));
        return IGNORED;
    }
    warn_of_encoding(name);
    let mut topologies = TOPOLOGIES.lock().unwrap_or_else(PoisonError::into_inner);
    topologies.push(Topology {
        name: name.into(),
        rank,
        axes: Vec::new(),
        id: None,
    });
    u32::try_from(topologies.len()).unwrap_or(IGNORED)
}

pub fn add_dimension(handle: u32, size: i32, periodic: bool, name: impl Text) {
    with(handle, |topology| {
        if topology.axes.len() == topology.rank {
            return Err(format!(
                "was given more than its {} dimensions",
                topology.rank
            ));
        }
        if size < 1 {
            return Err(format!("was given a dimension of size {size}"));
        }
        topology.axes.push(Axis {
            name: name.or_empty().into(),
            size: size.cast_unsigned(),
            periodic,
        });
        Ok(())
    });
}

pub fn initialise(handle: u32) {
    with(handle, |topology| {
        let (given, rank) = (topology.axes.len(), topology.rank);
        if given < rank {
            return Err(format!(
                "was initialised with only {given} of its {rank} dimensions"
            ));
        }
        let dimensions = topology.axes.iter().map(|axis| Dimension {
            name: &axis.name,
            size: axis.size,
            periodic: axis.periodic,
        });
        topology.id = Some(runtime::define_topology(
            &topology.name,
            &dimensions.collect::<Vec<_>>(),
        ));
        Ok(())
    });
}

/// Places the calling thread. `coordinate` is asked for `count` values, once that is the rank.
pub fn set_coordinates(handle: u32, count: u32, coordinate: impl Fn(usize) -> i32) {
    with(handle, |topology| {
        let id = topology
            .id
            .ok_or("was given coordinates before it was initialised")?;
        if count as usize != topology.rank {
            return Err(format!(
                "has {} dimensions but was given {count} coordinates",
                topology.rank
            ));
        }
        let checked = topology.axes.iter().enumerate().map(|(index, axis)| {
            let (value, last) = (coordinate(index), axis.size - 1);
            u32::try_from(value)
                .ok()
                .filter(|&value| value <= last)
                .ok_or_else(|| {
                    format!(
                        "was given the coordinate {value} in a dimension that runs from 0 to {last}"
                    )
                })
        });
        runtime::set_coordinates(id, &checked.collect::<Result<Vec<_>, _>>()?);
        Ok(())
    });
}
