//! Call-path profiles and OTF2 traces of Rust programs.
//!
//! Mark what you want measured and run the program. There is no set-up call: the experiment is
//! written when the process ends, and `partitur report` shows it.
//!
//! ```
//! # let scratch = tempfile::tempdir().unwrap();
//! # unsafe { std::env::set_var("PARTITUR_EXPERIMENT_DIRECTORY", scratch.path().join("run")) };
//! #[partitur::instrument]
//! fn solve(grid: &mut [f64]) {
//!     {
//!         let _halo = partitur::region!("halo exchange");
//!         grid.swap(0, 1);
//!     }
//!     grid.reverse();
//! }
//!
//! solve(&mut [0.0; 64]);
//! # let has_profile = partitur::finish().is_some_and(|run| run.join("profile.cubex").exists());
//! # assert_eq!(has_profile, cfg!(feature = "record"));
//! ```
//!
//! Nothing here fails or panics; a problem is reported once on stderr and counted in the output.
//!
//! # Features
//! - `record` (default): without it every annotation compiles to nothing and the runtime is not
//!   built. A library depends on `partitur` with `default-features = false`, and the program that
//!   wants a measurement turns it on for all.
//! - `tracing`: `SpanLayer`, which makes regions of existing spans.

#[allow(unsafe_code)]
mod allocator;
mod control;
mod future;
#[cfg(feature = "tracing")]
mod layer;
mod metric;
#[cfg(feature = "record")]
mod naming;
mod parameter;
#[cfg(feature = "plugin")]
pub mod plugin;
mod region;
mod rewind;
#[cfg_attr(not(feature = "record"), path = "silent.rs")]
mod runtime;
mod text;
mod topology;

pub use allocator::Allocator;
pub use control::{Pause, experiment_directory, finish, is_recording, pause, set_recording};
pub use future::{FutureExt, InRegion};
#[cfg(feature = "tracing")]
pub use layer::SpanLayer;
pub use metric::{Metric, MetricValue};
pub use parameter::ParameterValue;
pub use region::Region;
pub use rewind::RewindPoint;
pub use topology::{Dimension, Topology};

/// Measures every call of a function, or of each function in an impl block, a trait or a module.
///
/// ```no_run
/// use partitur::instrument;
///
/// #[instrument(name = "time step", kind = "phase", parameters(level, cells = grid.len()))]
/// fn step(level: u32, grid: &[f64]) {}
///
/// struct Mesh;
///
/// #[instrument]
/// impl Mesh {
///     fn refine(&mut self) {} // the region `Mesh::refine`
///
///     async fn load(&mut self) {}
///
///     #[instrument(skip)]
///     fn is_empty(&self) -> bool { true }
/// }
/// ```
///
/// | Option | Meaning |
/// |---|---|
/// | `name = ..` | A name as in [`region!`], instead of the function's |
/// | `kind = ".."` | `function`, `loop`, `phase`, or `dynamic`, which keeps each visit apart; also several, as in `"dynamic loop"` |
/// | `parameters(a, b = ..)` | Keeps visits apart by these [values](ParameterValue), which are evaluated only if the region is measured |
/// | `skip` | Leaves out this item of an instrumented block or module |
///
/// The region ends however the function does: by `return`, `?` or a panic. All instances of a
/// generic function are one region. A `const fn` in a block or module is left out.
///
/// An `async fn`, or a function that ends in an `async` block, is measured like
/// [`in_region`](FutureExt::in_region).
pub use partitur_macros::instrument;

/// Begins a region, which lasts until the [`Region`] is dropped.
///
/// ```no_run
/// # let (level, solver) = (3, String::from("multigrid"));
/// let _fixed = partitur::region!("halo exchange");
/// let _formatted = partitur::region!("level {level}");
/// let _computed = partitur::region!(solver);
/// let _described = partitur::region!("sweep", kind = "loop", parameters(level));
/// ```
///
/// The name is a format string or anything that is `AsRef<str>`. A fixed name is looked up once,
/// any other at each visit, unless nothing is measured. The options are those of
/// [`#[instrument]`](macro@instrument).
///
/// Give the guard a name: `let _ = region!(..)` drops it at once.
pub use partitur_macros::region;

/// What the macros expand to. It may change in any version.
#[doc(hidden)]
pub mod __private {
    pub use crate::future::Plan;
    pub use crate::parameter::{Parameter, Setting, is_value};
    pub use crate::region::{Description, NO_REGION, Name, Site, Target};
    pub use crate::runtime::is_off;
    pub use partitur_macros::inherited;
}
