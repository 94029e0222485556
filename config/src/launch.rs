//! What the environment says about how a process was started.

use crate::settings::value::Value;
use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// The variable through which `partitur run` names its experiment to the programs below it.
pub const INHERITED_EXPERIMENT: &str = "PARTITUR_INTERNAL_EXPERIMENT";

/// Whether a perf, PAPI or rusage setting has a value. This is quick, and warns about nothing.
pub fn asks_for_counters() -> bool {
    macro_rules! variables {
        ($($family:literal),*) => { [$(concat!("PARTITUR_METRIC_", $family), concat!("SCOREP_METRIC_", $family)),*] };
    }
    let names = variables!(
        "PERF",
        "PAPI",
        "RUSAGE",
        "PERF_PER_PROCESS",
        "PAPI_PER_PROCESS",
        "RUSAGE_PER_PROCESS"
    );
    names
        .iter()
        .any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Whether memory recording is on, given a way to look up a `variable`. This allocates nothing.
pub fn asks_for_memory<'a>(variable: impl Fn(&CStr) -> Option<&'a [u8]>) -> bool {
    let names = [c"PARTITUR_MEMORY_RECORDING", c"SCOREP_MEMORY_RECORDING"];
    let value = names.into_iter().find_map(variable).map(OsStr::from_bytes);
    value.and_then(bool::parse) == Some(true)
}

/// Whether I/O is to be recorded. This is quick if neither variable is set, and warns about nothing.
pub fn asks_for_io() -> bool {
    let names = ["PARTITUR_IO_POSIX", "SCOREP_IO_POSIX"];
    names.iter().any(|name| env::var_os(name).is_some()) && crate::Settings::from_env().0.io_posix
}

/// The rank that an MPI launcher has given this process, if one has started it.
pub fn launcher_rank() -> Option<u32> {
    // Slurm comes last: its variables are also set for another launcher's daemons, and without a
    // step for the batch script itself.
    let launchers = [
        "OMPI_COMM_WORLD_RANK",
        "PMIX_RANK",
        "PMI_RANK",
        "PALS_RANKID",
        "ALPS_APP_PE",
        "FLUX_TASK_RANK",
    ];
    let slurm = env::var_os("SLURM_STEP_ID").map(|_| "SLURM_PROCID");
    launchers
        .into_iter()
        .chain(slurm)
        .find_map(|name| env::var(name).ok()?.parse().ok())
}
