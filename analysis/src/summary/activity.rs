//! What the self time of a call path is spent on.

use partitur_cube::{Definitions, Region};

/// What the self time of a call path is spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// The program's own work.
    Computation,
    /// MPI calls, with any waiting inside them.
    Mpi,
    /// Starting and ending MPI.
    Startup,
    /// Files, through MPI.
    MpiIo,
    /// Files, otherwise.
    Io,
    /// Making teams, tasks and threads, and handing out work.
    Threading,
    /// Waiting for other threads at a barrier, a join or a condition; or sampled as off the CPU.
    Barrier,
    /// Waiting for a lock or a critical section.
    Lock,
    /// Waiting for the trace to be written, or sampled in the recorder.
    Measurement,
    /// Anything, while recording was off.
    Unrecorded,
}

impl Activity {
    pub(super) const COUNT: usize = Self::Unrecorded as usize + 1;

    /// One for each of the profile's call nodes.
    pub fn of_nodes(definitions: &Definitions) -> Vec<Self> {
        let of_regions: Vec<_> = definitions.regions.iter().map(Self::of).collect();
        let mut nodes: Vec<Self> = Vec::with_capacity(definitions.call_nodes.len());
        for call in &definitions.call_nodes {
            let around = call
                .parent
                .map_or(Self::Computation, |parent| nodes[parent]);
            let is_frame = definitions.regions[call.region].paradigm == "sampling";
            nodes.push(match (around, of_regions[call.region]) {
                (_, own @ (Self::Measurement | Self::Unrecorded)) => own,
                // What a library calls, and a sample finds in it, is that library's work.
                (Self::Mpi | Self::Startup | Self::MpiIo | Self::Io, _) => around,
                (_, Self::Computation)
                    if is_frame && !is_outlined(&definitions.regions[call.region].name) =>
                {
                    around
                }
                (_, own) => own,
            });
        }
        nodes
    }

    /// A word for programs.
    pub fn slug(self) -> &'static str {
        match self {
            Self::Computation => "computation",
            Self::Mpi => "mpi",
            Self::Startup => "mpi_startup",
            Self::MpiIo | Self::Io => "io",
            Self::Threading => "openmp_overhead",
            Self::Barrier | Self::Lock => "waiting",
            Self::Measurement => "measurement",
            Self::Unrecorded => "unrecorded",
        }
    }

    /// That of a region, whoever calls it.
    pub fn of(region: &Region) -> Self {
        let (name, role) = (region.name.as_str(), region.role.as_str());
        // Sampled frames, and the regions of profiles from before paradigms, have only their names.
        let by_name = matches!(&*region.paradigm, "sampling" | "unknown" | "");
        let call = name.strip_prefix('P').unwrap_or(name);
        match &*region.paradigm {
            _ if name == "MEASUREMENT OFF" => Self::Unrecorded,
            _ if name == "TRACE BUFFER FLUSH" => Self::Measurement,
            "sampling" if name == "[partitur]" => Self::Measurement,
            "sampling" if name == "[off CPU]" => Self::Barrier,
            "mpi" => Self::of_mpi(call),
            _ if by_name && call.starts_with("MPI_") => Self::of_mpi(call),
            // It waits for the command.
            _ if name == "pclose" && role.starts_with("file io") => Self::Barrier,
            _ if role.starts_with("file io") => Self::Io,
            "openmp" => Self::of_openmp(name, role),
            "pthread" => Self::of_pthread(name).unwrap_or(Self::Threading),
            _ if by_name => Self::of_runtime_function(name),
            _ => Self::Computation,
        }
    }

    fn of_mpi(name: &str) -> Self {
        match name {
            "MPI_Init"
            | "MPI_Init_thread"
            | "MPI_Finalize"
            | "MPI_Session_init"
            | "MPI_Session_finalize" => Self::Startup,
            _ if name.starts_with("MPI_File_") => Self::MpiIo,
            _ => Self::Mpi,
        }
    }

    fn of_openmp(name: &str, role: &str) -> Self {
        match role {
            // Its self time is that of its block.
            _ if name.starts_with("!$omp taskgroup") => Self::Computation,
            "barrier" | "implicit barrier" | "taskwait" => Self::Barrier,
            "critical" | "ordered" | "atomic" => Self::Lock,
            "single" | "task create" | "flush" => Self::Threading,
            _ if name.starts_with("omp_set_") || name.starts_with("omp_test_") => Self::Lock,
            _ if name.starts_with("omp_") => Self::Threading,
            _ => Self::Computation,
        }
    }

    fn of_pthread(name: &str) -> Option<Self> {
        let call = name.trim_start_matches('_').strip_prefix("pthread_")?;
        if call.contains("join") || call.ends_with("wait") {
            Some(Self::Barrier)
        } else {
            (call.ends_with("lock") && !call.ends_with("unlock")).then_some(Self::Lock)
        }
    }

    fn of_runtime_function(name: &str) -> Self {
        let is_openmp = ["gomp_", "GOMP_", "__kmp", "!$omp "]
            .iter()
            .any(|start| name.starts_with(start));
        match Self::of_pthread(name) {
            Some(activity) => activity,
            None if is_openmp && (name.contains("barrier") || name.contains("taskwait")) => {
                Self::Barrier
            }
            None => Self::Computation,
        }
    }
}

/// Whether a function is the body of an OpenMP construct, which a waiting thread may run as a task.
fn is_outlined(name: &str) -> bool {
    name.contains("._omp_fn.") || name.contains(".omp_outlined") || name.contains(".omp_task_entry")
}
