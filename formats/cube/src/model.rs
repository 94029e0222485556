//! Everything in a profile but its values.

use std::fmt;

use crate::{Forest, Metric};

/// A key and its value.
pub type Attribute = (String, String);

/// The three axes of a profile (metrics, call tree, system) and what they refer to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definitions {
    /// Facts about the whole profile, such as `Creator`.
    pub attributes: Vec<Attribute>,
    /// The metrics, parents first.
    pub metrics: Vec<Metric>,
    /// The pieces of code that call nodes refer to.
    pub regions: Vec<Region>,
    /// The call tree in any order that has parents first. Some readers insist on one root.
    pub call_nodes: Vec<CallNode>,
    /// The machine and its nodes, parents first. Some readers insist on one root.
    pub system_nodes: Vec<SystemNode>,
    /// The processes.
    pub location_groups: Vec<LocationGroup>,
    /// The threads, in the order of the values in a row.
    pub locations: Vec<Location>,
    /// Grids on which the locations lie.
    pub topologies: Vec<Topology>,
}

impl Definitions {
    /// The value of the first attribute called `key`.
    pub fn attribute(&self, key: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value.as_str())
    }

    /// The index of the metric called `name`.
    pub fn find_metric(&self, name: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name == name)
    }

    /// The shape of the call tree; `None` if a node precedes its parent.
    pub fn call_tree(&self) -> Option<Forest> {
        Forest::new(self.call_nodes.iter().map(|node| node.parent))
    }

    /// The first kind of definition that refers to something that does not exist.
    pub(crate) fn dangling_reference(&self) -> Option<&'static str> {
        let misplaced = |grid: &Topology| {
            grid.coordinates.iter().any(|coordinate| {
                coordinate.location >= self.locations.len()
                    || coordinate.position.len() != grid.dimensions.len()
            })
        };
        if self
            .call_nodes
            .iter()
            .any(|node| node.region >= self.regions.len())
        {
            Some("a call node refers to a region that is not defined")
        } else if self
            .location_groups
            .iter()
            .any(|g| g.system_node >= self.system_nodes.len())
        {
            Some("a location group refers to a system node that is not defined")
        } else if self
            .locations
            .iter()
            .any(|l| l.group >= self.location_groups.len())
        {
            Some("a location refers to a group that is not defined")
        } else if self.topologies.iter().any(misplaced) {
            Some("a coordinate does not match the locations or its topology's dimensions")
        } else {
            None
        }
    }
}

/// A function or another piece of code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    /// The name that people see.
    pub name: String,
    /// The symbol, or else the name again.
    pub mangled_name: String,
    /// Such as `user`, `compiler` or `mpi`; see [`paradigm_name`](crate::paradigm_name).
    pub paradigm: String,
    /// Such as `function`, `barrier` or `artificial`; see [`role_name`](crate::role_name).
    pub role: String,
    /// The source file, or empty.
    pub file: String,
    /// Where it begins in that file.
    pub first_line: Option<u32>,
    /// Where it ends.
    pub last_line: Option<u32>,
    /// Usually empty.
    pub description: String,
    /// Further facts, such as a program's arguments.
    pub attributes: Vec<Attribute>,
}

impl Region {
    /// A function that the user marked, in an unknown file.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            mangled_name: name.into(),
            paradigm: "user".into(),
            role: "function".into(),
            ..Self::default()
        }
    }
}

/// A call path: a region, as reached through its parent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CallNode {
    /// The earlier call node that called it.
    pub parent: Option<usize>,
    /// The region that was called.
    pub region: usize,
    /// What tells it from its siblings of the same region.
    pub parameters: Vec<Parameter>,
    /// The file and line of the call.
    pub call_site: Option<(String, u32)>,
}

impl CallNode {
    /// A call node without parameters.
    pub fn new(parent: Option<usize>, region: usize) -> Self {
        Self {
            parent,
            region,
            ..Self::default()
        }
    }
}

/// A named value that visits of a call node have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Its value.
    pub value: ParameterValue,
}

/// The value of a [`Parameter`].
#[derive(Clone, Debug, PartialEq)]
pub enum ParameterValue {
    /// Any `i64` or `u64`; the file does not tell them apart.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// Text.
    String(String),
}

impl fmt::Display for ParameterValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(f, "{value}"),
            // The debug form keeps the ".0" that tells it from an integer.
            Self::Float(value) => write!(f, "{value:?}"),
            Self::String(value) => f.write_str(value),
        }
    }
}

/// A machine, a node or another level of hardware.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SystemNode {
    /// The earlier system node that contains it.
    pub parent: Option<usize>,
    /// Such as `machine` or `node`.
    pub class: String,
    /// By convention the class, a space and the name proper.
    pub name: String,
    /// Further facts, such as `platform`.
    pub attributes: Vec<Attribute>,
}

impl SystemNode {
    /// A system node called "`class` `name`".
    pub fn new(parent: Option<usize>, class: &str, name: &str) -> Self {
        Self {
            parent,
            class: class.into(),
            name: format!("{class} {name}"),
            attributes: Vec::new(),
        }
    }

    /// The name without the class in front: of a node, its host name.
    pub fn bare_name(&self) -> &str {
        let rest = self
            .name
            .strip_prefix(&self.class)
            .and_then(|rest| rest.strip_prefix(' '));
        rest.unwrap_or(&self.name)
    }
}

/// What a [`LocationGroup`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocationGroupKind {
    /// A process.
    #[default]
    Process,
    /// A holder of metric locations.
    Metrics,
    /// A context on an accelerator. Cube knows these from version 4.7 on.
    Accelerator,
}

/// A process, or something else that has locations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocationGroup {
    /// Where it ran.
    pub system_node: usize,
    /// Its MPI rank, or another number.
    pub rank: u64,
    /// Such as `MPI Rank 3` or `Process`.
    pub name: String,
    /// What it stands for.
    pub kind: LocationGroupKind,
}

impl LocationGroup {
    /// A process.
    pub fn process(system_node: usize, rank: u64, name: &str) -> Self {
        Self {
            system_node,
            rank,
            name: name.into(),
            kind: LocationGroupKind::Process,
        }
    }
}

/// What a [`Location`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LocationKind {
    /// A thread on a CPU.
    #[default]
    Thread,
    /// A stream on an accelerator.
    Accelerator,
    /// A source of metric values that runs no code.
    Metric,
}

/// A thread, or something else that has values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// Its location group.
    pub group: usize,
    /// Its number within that group.
    pub rank: u64,
    /// Such as `Master thread`.
    pub name: String,
    /// What it stands for.
    pub kind: LocationKind,
}

impl Location {
    /// A thread on a CPU.
    pub fn thread(group: usize, rank: u64, name: &str) -> Self {
        Self {
            group,
            rank,
            name: name.into(),
            kind: LocationKind::Thread,
        }
    }
}

/// A Cartesian grid of locations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Topology {
    /// Its name.
    pub name: String,
    /// Its axes.
    pub dimensions: Vec<Dimension>,
    /// The locations that lie on it.
    pub coordinates: Vec<Coordinate>,
}

/// One axis of a [`Topology`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dimension {
    /// Its name.
    pub name: String,
    /// The number of points on it.
    pub size: u64,
    /// Whether its ends are neighbours.
    pub periodic: bool,
}

/// The place of one location in a [`Topology`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coordinate {
    /// The location.
    pub location: usize,
    /// One number per dimension.
    pub position: Vec<u64>,
}
