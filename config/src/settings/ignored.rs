//! The variables of Score-P 6 to 9 that have no effect here.

/// Why a variable has no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// partitur does not have the problem that the variable solves. Accepted in silence.
    Unnecessary,
    /// The variable asks for something that partitur lacks. Reported once, unless
    /// it is empty or has one of the `harmless` values, which ask for nothing more.
    Unsupported {
        /// The values that match what partitur does anyway.
        harmless: &'static [&'static str],
    },
}

/// Variables that have no effect for the same reason.
#[derive(Debug)]
pub struct Ignored {
    /// The names without their prefix.
    pub names: &'static [&'static str],
    /// Whether the user is told.
    pub support: Support,
    /// The reason, as a clause.
    pub reason: &'static str,
}

const OFF: &[&str] = &["false", "no", "off", "none", "0"];
const ON: &[&str] = &["true", "yes", "on", "1"];

const fn unnecessary(reason: &'static str, names: &'static [&'static str]) -> Ignored {
    Ignored {
        names,
        support: Support::Unnecessary,
        reason,
    }
}

const fn unsupported(
    reason: &'static str,
    harmless: &'static [&'static str],
    names: &'static [&'static str],
) -> Ignored {
    Ignored {
        names,
        support: Support::Unsupported { harmless },
        reason,
    }
}

/// Every variable of Score-P 6 to 9 that is not in [`SETTINGS`](crate::SETTINGS).
#[rustfmt::skip]
pub const IGNORED: &[Ignored] = &[
    unnecessary("buffers size themselves", &["PAGE_SIZE", "PROFILING_TASK_EXCHANGE_NUM"]),
    unnecessary("an earlier experiment is always moved aside, never deleted", &["OVERWRITE_EXPERIMENT_DIRECTORY"]),
    unnecessary("scorep.cfg is written with every experiment", &["FORCE_CFG_FILES"]),
    unnecessary("the executable is found without help", &["EXECUTABLE", "NM_SYMBOLS"]),
    unnecessary("the call tree grows as needed", &["PROFILING_MAX_CALLPATH_DEPTH", "PROFILING_MAX_CALLPATH_NUM"]),
    unnecessary("instances of a dynamic region are folded together when there are many", &[
        "PROFILING_ENABLE_CLUSTERING", "PROFILING_CLUSTER_COUNT", "PROFILING_CLUSTERING_MODE",
        "PROFILING_CLUSTERED_REGION",
    ]),
    unnecessary("they concern the inner workings of Score-P", &[
        "PROFILING_ENABLE_CORE_FILES", "ENABLE_SYSTEM_TREE_SEQUENCE_DEFINITIONS", "DEBUG", "DEBUG_UNIFY",
        "DEVELOPMENT_MEMORY_STATS",
    ]),
    unnecessary("they only tune something that is reported when it is switched on", &[
        "SUBSTRATE_PLUGINS_SEP", "LIBWRAP_ENABLE_SEP", "LIBWRAP_PATH",
        "TRACING_MAX_PROCS_PER_SION_FILE", "ONLINEACCESS_REG_PORT", "ONLINEACCESS_REG_HOST",
        "ONLINEACCESS_BASE_PORT", "ONLINEACCESS_APPL_NAME",
    ]),
    unnecessary("the tables of MPI objects grow as needed", &[
        "MPI_MAX_COMMUNICATORS", "MPI_MAX_WINDOWS", "MPI_MAX_EPOCHS", "MPI_MAX_ACCESS_EPOCHS", "MPI_MAX_GROUPS",
    ]),
    unsupported("MPI_Alloc_mem counts only as the malloc beneath it", OFF, &["MPI_MEMORY_RECORDING"]),
    unsupported("waiting times are found in the trace, not during the run", OFF, &["MPI_ONLINE_ANALYSIS"]),
    unsupported("SHMEM calls are not recorded", OFF, &["SHMEM_MEMORY_RECORDING"]),
    unsupported("OpenMP's devices are not measured", OFF, &[
        "OPENMP_TARGET_ENABLE", "OPENMP_TARGET_BUFFER_CHUNK_SIZE", "OPENMP_TARGET_DEVICE_TRACING_ENABLE",
    ]),
    unsupported("GPUs and other accelerators are not measured", OFF, &[
        "CUDA_ENABLE", "CUDA_BUFFER", "CUDA_BUFFER_CHUNK", "HIP_ENABLE", "HIP_ACTIVITY_BUFFER_SIZE",
        "OPENCL_ENABLE", "OPENCL_BUFFER_QUEUE", "OPENACC_ENABLE", "KOKKOS_ENABLE",
    ]),
    unsupported("a sampled trace always has calling context events", OFF, &["TRACING_CONVERT_CALLING_CONTEXT_EVENTS"]),
    unsupported("library wrappers are not loaded", OFF, &["LIBWRAP_ENABLE"]),
    unsupported("substrate plugins are not loaded", OFF, &["SUBSTRATE_PLUGINS"]),
    unsupported("there is no online access", OFF, &["ONLINEACCESS_ENABLE"]),
    unsupported("traces are plain files, not SIONlib containers", OFF, &["TRACING_USE_SION"]),
    unsupported("each thread has a location of its own", OFF, &[
        "THREAD_EXPERIMENTAL_REUSE", "THREAD_EXPERIMENTAL_REUSE_ALWAYS", "PTHREAD_EXPERIMENTAL_REUSE",
    ]),
    unsupported("only the program's own topologies are recorded", OFF, &["TOPOLOGY_PLATFORM", "TOPOLOGY_PROCESS", "TOPOLOGY_MPI"]),
    unsupported("the program's own topologies are always recorded", ON, &["TOPOLOGY_USER"]),
    unsupported("the profile is always in the CUBE4 format", &["default", "cube4"], &["PROFILING_FORMAT"]),
    unsupported("the profile is always named profile.cubex", &["profile"], &["PROFILING_BASE_NAME"]),
];

/// Whether a name belongs to a build tool, a module file or a binding, and is no setting at all.
pub(super) fn belongs_to_others(name: &str) -> bool {
    const FIRST_WORDS: &[&str] = &[
        "BASE", "BIN", "BINDIR", "CFLAGS", "CONFIG", "DIR", "DOC", "FLAGS", "HOME", "INC",
        "INCDIR", "INCLUDE", "INSTALL", "INTERNAL", "JUPYTER", "LD", "LDFLAGS", "LIB", "LIBDIR",
        "LIBS", "OPTIONS", "OPTS", "PATH", "PREFIX", "PYTHON", "ROOT", "VERSION", "WRAPPER",
    ];
    FIRST_WORDS.contains(&name.split_once('_').map_or(name, |(first, _)| first))
}
