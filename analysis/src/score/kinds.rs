//! Score-P's groups of regions.

use partitur_cube::{Definitions, Region};

use crate::summary::shape::Shape;

/// A group of regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum RegionKind {
    /// The program's own, unless they are `Communicating`.
    User,
    /// The program's own that lead to a call of MPI, OpenMP or another parallel library.
    Communicating,
    Mpi,
    OpenMp,
    Pthread,
    Io,
    Memory,
    /// The program as a whole, and what else the measurement makes up.
    Measurement,
    /// Those of other libraries and of accelerators.
    Library,
}

impl RegionKind {
    /// Its name in `scorep-score`.
    pub fn label(self) -> &'static str {
        match self {
            Self::User => "USR",
            Self::Communicating => "COM",
            Self::Mpi => "MPI",
            Self::OpenMp => "OMP",
            Self::Pthread => "PTHREAD",
            Self::Io => "IO",
            Self::Memory => "MEMORY",
            Self::Measurement => "SCOREP",
            Self::Library => "LIB",
        }
    }

    /// Whether these are the program's own regions.
    pub fn is_programs(self) -> bool {
        matches!(self, Self::User | Self::Communicating)
    }

    /// A region's kind, but never `Communicating`, which depends on what it calls.
    pub fn of(region: &Region) -> Self {
        match region.paradigm.split(':').next().unwrap_or_default() {
            _ if region.name == "MEASUREMENT OFF" => Self::Measurement,
            "mpi" => Self::Mpi,
            "openmp" => Self::OpenMp,
            "pthread" => Self::Pthread,
            "memory" => Self::Memory,
            "measurement" => Self::Measurement,
            _ if region.role.starts_with("file io") => Self::Io,
            "user" | "compiler" | "sampling" | "unknown" | "" => Self::User,
            _ => Self::Library,
        }
    }

    /// One for each of the shape's regions.
    pub(super) fn of_regions(definitions: &Definitions, shape: &Shape) -> Vec<Self> {
        let regions = shape
            .regions
            .iter()
            .map(|&region| &definitions.regions[region]);
        let mut kinds: Vec<_> = regions.map(Self::of).collect();
        let mut leads_to_call = vec![false; shape.nodes.len()];
        for (node, call) in definitions.call_nodes.iter().enumerate().rev() {
            let kind = Self::of(&definitions.regions[call.region]);
            if let (Some(region), Self::User, true) =
                (shape.nodes[node].region, kind, leads_to_call[node])
            {
                kinds[region] = Self::Communicating;
            }
            if let Some(parent) = call.parent {
                leads_to_call[parent] |=
                    leads_to_call[node] || !matches!(kind, Self::User | Self::Measurement);
            }
        }
        kinds
    }
}
