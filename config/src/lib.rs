//! What a user configures: settings from the environment, filter files and
//! selective recording files.
//!
//! Nothing here fails. This code runs inside someone's job, so each reader
//! returns a usable value together with the warnings that the caller prints.
//!
//! ```
//! use partitur_config::{Filter, Settings};
//!
//! let (settings, warnings) = Settings::from_vars([
//!     ("SCOREP_ENABLE_TRACING", "yes"),
//!     ("SCOREP_TOTAL_MEMROY", "1G"),
//! ]);
//! assert!(settings.enable_tracing);
//! assert!(warnings[0].contains("SCOREP_TOTAL_MEMORY"));
//!
//! let (filter, _) = Filter::parse(b"SCOREP_REGION_NAMES_BEGIN EXCLUDE get_*", "my.filter");
//! assert!(filter.excludes(b"get_cell", b"", b"grid.c"));
//! ```

mod filter;
mod launch;
mod selection;
mod settings;
mod spelling;
mod text;

pub use filter::{Filter, Pattern};
pub use launch::{
    INHERITED_EXPERIMENT, asks_for_counters, asks_for_io, asks_for_memory, launcher_rank,
};
pub use selection::Selection;
pub use settings::{
    IGNORED, Ignored, Merge, MpiGroups, Pthread, SETTINGS, Setting, Settings, SpoolMode, Support,
    Timer, shell_quote,
};
pub use spelling::closest;
