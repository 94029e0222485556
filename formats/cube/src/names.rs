//! The words that profiles use for what traces store as numbers.

/// [`Region::paradigm`](crate::Region::paradigm) for a paradigm as OTF2 numbers it.
pub fn paradigm_name(otf2_paradigm: u8) -> &'static str {
    #[rustfmt::skip]
    const NAMES: [&str; 26] = [
        "unknown", "user", "compiler", "openmp", "mpi", "cuda", "measurement", "pthread", "hmpp",
        "ompss", "hardware", "gaspi", "upc", "shmem", "winthread", "qtthread", "acethread",
        "tbbthread", "openacc", "opencl", "mtapi", "sampling", "none", "hip", "kokkos",
        "openmp target",
    ];
    NAMES.get(usize::from(otf2_paradigm)).unwrap_or(&NAMES[0])
}

/// [`Region::role`](crate::Region::role) for a region role as OTF2 numbers it.
pub fn role_name(otf2_role: u8) -> &'static str {
    #[rustfmt::skip]
    const NAMES: [&str; 41] = [
        "unknown", "function", "wrapper", "loop", "user", "parallel", "sections", "section",
        "workshare", "single", "single sblock", "master", "critical", "critical sblock", "atomic",
        "barrier", "implicit barrier", "flush", "ordered", "ordered sblock", "task", "task create",
        "taskwait", "one2all", "all2one", "all2all", "other collective", "file io", "point2point",
        "rma", "data transfer", "artificial", "thread create", "thread wait", "untied task",
        "allocate", "deallocate", "reallocate", "file io metadata", "cancel", "kernel",
    ];
    NAMES.get(usize::from(otf2_role)).unwrap_or(&NAMES[0])
}
