//! The one table of settings. The parser, `scorep.cfg`, the help and the manual come from it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use super::MpiGroups;
use super::value::{Merge, Pthread, SpoolMode, Timer, Value};

/// A setting that partitur honours.
#[derive(Debug)]
pub struct Setting {
    /// `SCOREP_` where Score-P has the setting too, else `PARTITUR_`. Both are always read.
    pub prefix: &'static str,
    /// The name without its prefix.
    pub name: &'static str,
    /// The values that it takes, in words.
    pub syntax: &'static str,
    /// What it does.
    pub help: &'static str,
    pub(super) show: fn(&Settings) -> String,
    pub(super) set: fn(&mut Settings, &OsStr) -> Option<()>,
    pub(super) words: &'static [&'static str],
}

macro_rules! settings {
    ($($prefix:ident $name:ident => $field:ident: $type:ty = $default:expr, $help:literal;)*) => {
        /// The settings of one run.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Settings {
            $(#[doc = $help] pub $field: $type,)*
            /// Each metric plugin's name in capitals, with the value of its variable.
            pub(super) plugin_variables: Vec<(String, String)>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)* plugin_variables: Vec::new() }
            }
        }

        /// Every setting that partitur honours.
        pub const SETTINGS: &[Setting] = &[$(Setting {
            prefix: concat!(stringify!($prefix), "_"),
            name: stringify!($name),
            syntax: <$type>::SYNTAX,
            help: $help,
            show: |settings| settings.$field.show(),
            set: |settings, text| Value::parse(text).map(|value| settings.$field = value),
            words: <$type>::WORDS,
        },)*];
    };
}

settings! {
    SCOREP ENABLE_PROFILING => enable_profiling: bool = true,
        "Records a call-path profile, `profile.cubex`.";
    SCOREP ENABLE_TRACING => enable_tracing: bool = false,
        "Records every event in a trace, `traces.otf2`.";
    SCOREP EXPERIMENT_DIRECTORY => experiment_directory: Option<PathBuf> = None,
        "Where the results go. Unset, each run makes a new `partitur-<date>_<time>_<id>`. \
         An earlier experiment of the same name is moved aside.";
    SCOREP TOTAL_MEMORY => total_memory: Option<u64> = None,
        "Bounds a process's event buffers; reaching the bound is never fatal. \
         Unset, a busy thread takes at most 8 MiB.";
    SCOREP FILTERING_FILE => filtering_file: Option<PathBuf> = None,
        "A filter file, which leaves regions out by name or by source file.";
    SCOREP SELECTIVE_CONFIG_FILE => selective_config_file: Option<PathBuf> = None,
        "A selective recording file. Recording is on only inside the regions that it lists.";
    PARTITUR DEMOTION => demotion: bool = true,
        "Stops timing and tracing each call of a short, frequent function. \
         Its visits stay exact, and its time is estimated from a sample.";
    PARTITUR SPOOL => spool: SpoolMode = SpoolMode::Auto,
        "How a running measurement reaches the disk. `mapped` survives any kill and suits local \
         disks; `copied` is saved at intervals and suits network file systems; \
         `auto` chooses by the file system.";
    PARTITUR SPOOL_INTERVAL => spool_interval: Duration = Duration::from_secs(60),
        "The time between two saves of a copied spool.";
    PARTITUR MERGE => merge: Merge = Merge::Mpi,
        "How the ranks of an MPI job become one experiment. `mpi` needs every rank to be measured. \
         `files` sends no message, and needs a named experiment directory that all ranks see.";
    SCOREP TIMER => timer: Timer = Timer::Counter,
        "The clock. `tsc` is the processor's counter, where it can be trusted; \
         `clock_gettime` and `gettimeofday` both choose the monotonic clock.";
    SCOREP MACHINE_NAME => machine_name: String = "Linux".into(),
        "The name at the root of the system tree.";
    SCOREP VERBOSE => verbose: bool = false,
        "Says on standard error where the experiment is, even if you named it.";
    SCOREP MPI_ENABLE_GROUPS => mpi_enable_groups: MpiGroups = MpiGroups::DEFAULT,
        "The groups of MPI functions to record; `~` before a name takes that group out again. \
         `default` is `cg,coll,env,io,p2p,rma,topo`.";
    PARTITUR OPENMP => openmp: bool = true,
        "Records OpenMP constructs and locks.";
    PARTITUR PTHREAD => pthread: Pthread = Pthread::Auto,
        "The calls of POSIX threads to record. `threads` is creating, joining and detaching; `all` \
         adds mutexes and condition variables. `auto` is `all`, or `threads` where partitur is preloaded.";
    SCOREP MEMORY_RECORDING => memory_recording: bool = false,
        "Records the bytes that each call path allocates, frees and leaks, and the heap's size.";
    SCOREP IO_POSIX => io_posix: bool = false,
        "Records POSIX and C stream I/O, with the bytes and the time of each file.";
    SCOREP ENABLE_UNWINDING => enable_unwinding: bool = false,
        "Samples every thread's call stack, and places marked regions, MPI and OpenMP among the \
         functions found. Function hooks are then ignored.";
    SCOREP SAMPLING_EVENTS => sampling_events: String = "timer@1000".into(),
        "What takes a sample, as `EVENT@PERIOD`: `timer` with microseconds of processor time, or \
         `perf_<event>` or `PAPI_<preset>` with a count. It needs `SCOREP_ENABLE_UNWINDING`.";
    SCOREP SAMPLING_SEP => sampling_sep: String = ",".into(),
        "The characters that separate sampling events.";
    SCOREP METRIC_PERF => metric_perf: String = String::new(),
        "perf events to count for each thread, such as `cycles,page-faults`.";
    SCOREP METRIC_PERF_PER_PROCESS => metric_perf_per_process: String = String::new(),
        "perf events to count once for each process.";
    SCOREP METRIC_PERF_SEP => metric_perf_sep: String = ",".into(),
        "The characters that separate perf events.";
    SCOREP METRIC_PAPI => metric_papi: String = String::new(),
        "PAPI presets to count for each thread, such as `PAPI_TOT_INS`. PAPI itself is not needed.";
    SCOREP METRIC_PAPI_PER_PROCESS => metric_papi_per_process: String = String::new(),
        "PAPI presets to count once for each process.";
    SCOREP METRIC_PAPI_SEP => metric_papi_sep: String = ",".into(),
        "The characters that separate PAPI presets.";
    SCOREP METRIC_RUSAGE => metric_rusage: String = String::new(),
        "Fields of `getrusage` to record for each thread, such as `ru_utime`, or `all`.";
    SCOREP METRIC_RUSAGE_PER_PROCESS => metric_rusage_per_process: String = String::new(),
        "Fields of `getrusage` to record once for each process.";
    SCOREP METRIC_RUSAGE_SEP => metric_rusage_sep: String = ",".into(),
        "The characters that separate fields of `getrusage`.";
    SCOREP METRIC_PLUGINS => metric_plugins: String = String::new(),
        "Metric plugins to load. `SCOREP_METRIC_<PLUGIN>`, with the name in capitals, \
         lists the metrics of each.";
    SCOREP METRIC_PLUGINS_SEP => metric_plugins_sep: String = ",".into(),
        "The characters that separate plugins, and each plugin's metrics.";
}
