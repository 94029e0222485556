//! Questions over profiles and traces. Nothing here prints.
//!
//! ```no_run
//! use partitur_analysis::{replay::Replayed, summary::Summary};
//!
//! let trace = partitur_otf2::Archive::open("experiment/traces.otf2")?;
//! let profile = Replayed::of(&trace)?.to_reader()?;
//! for entry in Summary::of(&profile)?.regions {
//!     let region = &profile.definitions().regions[entry.region];
//!     println!("{}: {} s", region.name, entry.costs.times.own);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod check;
pub mod from_otf;
pub mod io;
pub mod marks;
pub mod messages;
pub mod progress;
pub mod replay;
pub mod summary;
pub mod timeline;
pub mod waits;
pub mod wording;
