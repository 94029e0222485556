//! What a profile says about the run as a whole.

use std::collections::BTreeSet;

use partitur_cube::{Definitions, LocationGroupKind, LocationKind};

use super::OverRanks;
use crate::marks;

/// What ran, where and for how long.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// The executable's name, if the profile has it.
    pub program: Option<String>,
    /// The tool that measured it.
    pub creator: Option<String>,
    /// The hosts that its processes ran on.
    pub hosts: Vec<String>,
    /// The number of processes.
    pub processes: usize,
    /// The number of threads in all of them, accelerator streams included.
    pub threads: usize,
    /// The time of the thread that was measured longest; `None` if the profile has no times.
    pub seconds: Option<f64>,
    /// The measured time of all threads together: the whole of which self times are parts.
    pub thread_seconds: f64,
    /// For a job of several ranks: the time that each rank's main thread spent outside MPI.
    pub outside_mpi: Option<OverRanks>,
}

/// A reason to distrust a profile's numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// A short name for programs.
    pub kind: String,
    /// A sentence for people.
    pub message: String,
    /// How often it happened.
    pub count: Option<u64>,
}

impl Warning {
    /// One without a count.
    pub fn new(kind: &str, message: impl Into<String>) -> Self {
        Self {
            kind: kind.into(),
            message: message.into(),
            count: None,
        }
    }
}

impl Run {
    pub(super) fn new(
        definitions: &Definitions,
        chosen: &[bool],
        thread_times: Option<&[f64]>,
        outside_mpi: Option<OverRanks>,
    ) -> Self {
        let root = definitions
            .call_nodes
            .first()
            .map(|root| &definitions.regions[root.region]);
        let locations = definitions.locations.iter().zip(chosen);
        let locations =
            locations.filter_map(|(location, &is_chosen)| is_chosen.then_some(location));
        let groups: BTreeSet<_> = locations.clone().map(|location| location.group).collect();
        let groups = groups
            .iter()
            .map(|&group| &definitions.location_groups[group]);
        let processes = groups.filter(|group| group.kind == LocationGroupKind::Process);
        let hosts: BTreeSet<_> = processes
            .clone()
            .map(|process| process.system_node)
            .collect();
        let host_name = |host: usize| definitions.system_nodes[host].bare_name().to_owned();
        Self {
            program: root
                .filter(|root| root.role == "artificial" && root.name != marks::UNKNOWN_PROGRAM)
                .map(|root| root.name.clone()),
            creator: definitions
                .attribute("Creator")
                .filter(|c| !c.is_empty())
                .map(String::from),
            hosts: hosts
                .into_iter()
                .map(host_name)
                .filter(|name| !name.is_empty())
                .collect(),
            outside_mpi,
            processes: processes.count(),
            threads: locations.filter(|l| l.kind != LocationKind::Metric).count(),
            seconds: thread_times.map(|times| times.iter().copied().fold(0.0, f64::max)),
            thread_seconds: thread_times
                .unwrap_or_default()
                .iter()
                .fold(0.0, |sum, time| sum + time),
        }
    }
}

pub(super) fn warnings(definitions: &Definitions) -> Vec<Warning> {
    let warning = |(key, message): &(String, String)| {
        let kind = key.strip_prefix(marks::WARNING)?;
        let count = definitions.attribute(&format!("{}{kind}", marks::COUNT));
        let count = count.and_then(|count| count.parse().ok());
        Some(Warning {
            kind: kind.into(),
            message: message.clone(),
            count,
        })
    };
    let mut warnings: Vec<_> = definitions.attributes.iter().filter_map(warning).collect();
    // The process that brought a job down explains all that follows.
    warnings.sort_by_key(|warning| (warning.kind != "crashed", warning.kind != "unfinished"));
    warnings
}
