//! The recording core of partitur. Programs use the crate `partitur` or the C library; both are
//! thin layers over the functions here.
//!
//! There is no set-up call. The first definition starts the measurement, a thread's first event
//! gives it a location, and the end of the process writes the experiment. Every function may be
//! called from any thread, from a signal handler and at any time, and none fails or panics: a
//! problem is reported once on stderr and counted in the output.
//!
//! ```
//! # let scratch = tempfile::tempdir().unwrap();
//! # unsafe { std::env::set_var("PARTITUR_EXPERIMENT_DIRECTORY", scratch.path().join("run")) };
//! use partitur_runtime::{RegionInfo, RegionType, define_region, enter, leave};
//!
//! let solve = define_region(&RegionInfo::new(b"solve", RegionType::FUNCTION, b"main.rs", 7));
//! enter(solve);
//! leave(solve);
//! # partitur_runtime::finish();
//! # assert!(scratch.path().join("run/profile.cubex").exists());
//! ```

mod adapter;
mod address_map;
mod api;
#[allow(unsafe_code)]
mod buffers;
mod bystanders;
#[allow(unsafe_code)]
mod clock;
mod code;
mod config;
mod counters;
mod deferred;
mod disk;
mod dispatch;
mod event;
mod event_file;
mod functions;
mod gate;
mod handles;
mod handover;
pub mod heap;
#[allow(unsafe_code)]
mod hooks;
mod image_file;
#[allow(unsafe_code)]
mod instances;
#[allow(unsafe_code)]
mod interruption;
pub mod io;
mod job;
mod lifecycle;
#[allow(unsafe_code)]
mod loader_lock;
mod machine;
pub mod mappings;
mod message;
#[cfg(feature = "symbols")]
mod naming;
#[allow(unsafe_code)]
pub mod objects;
#[allow(unsafe_code)]
mod os;
mod place;
#[cfg(feature = "symbols")]
#[allow(unsafe_code)]
mod private_heap;
mod process;
mod recess;
mod recorder;
mod records;
mod registry;
mod rescue;
#[allow(unsafe_code)]
mod sanitizer;
mod session;
#[allow(unsafe_code)]
mod signals;
pub mod stacks;
#[allow(unsafe_code)]
mod threads;
#[allow(unsafe_code)]
mod tls;
mod tree;
mod writer;

pub use adapter::{Bytes, Notes, define_any, is_tracing, settings, warn};
pub use address_map::AddressMap;
pub use api::*;
pub use code::{note_unload, object_at, region_at, unloads};
pub use counters::{add_metric_plugin, uncounted};
pub use functions::{
    Hook, enter_function, leave_function, try_enter_function, try_leave_function, unwind_functions,
};
pub use handles::{MetricId, ParameterId, RegionId, RegionInfo, RegionType, TopologyId};
pub use job::Job;
pub use lifecycle::without_own_threads;
pub use partitur_collect::Communicator;
pub use partitur_spool::ValueType;
#[cfg(feature = "symbols")]
pub use private_heap::Allocator;
#[doc(hidden)]
pub use recorder::hook_layout;
pub use recorder::{Fork, Step, Suspended, TaskId, ThreadName};
pub use rescue::{abort_job, exit_at_once, replace_process};
pub use sanitizer::stay_off_under_memory_sanitizer;
pub use signals::{Disposition, hide_signal_handlers};

/// The primitives that `handover` is written against, so that its tests can replace them.
mod sync {
    pub(crate) use crate::os::Futex;
    pub(crate) use std::sync::atomic::{AtomicU8, AtomicU32};
}
