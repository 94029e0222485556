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

/// [`Metric::unit`](crate::Metric::unit) for values that count 2 or 10 to the power of `exponent`
/// times `unit`. A profile has no other place for the exponent.
pub fn unit_name(unit: &str, is_binary: bool, exponent: i64) -> String {
    let prefix = match (is_binary, exponent) {
        (_, 0) => "",
        (true, 10) => "Ki",
        (true, 20) => "Mi",
        (true, 30) => "Gi",
        (false, -9) => "n",
        (false, -6) => "u",
        (false, -3) => "m",
        (false, 3) => "k",
        (false, 6) => "M",
        (false, 9) => "G",
        _ => return format!("{}^{exponent} {unit}", if is_binary { 2 } else { 10 }),
    };
    format!("{prefix}{unit}")
}
