//! Questions over profiles and traces. Nothing here prints.
//!
//! ```
//! # use partitur_otf2::{ArchiveWriter, Layout, LocationId, RegionId, def};
//! # let scratch = tempfile::tempdir()?;
//! # let experiment = scratch.path();
//! # let mut writer = ArchiveWriter::create(Layout::new(experiment, "traces"))?;
//! # let mut events = writer.events(LocationId(0))?;
//! # events.enter(100, RegionId(0))?;
//! # events.leave(350, RegionId(0))?;
//! # let (events, name) = (events.close()?, writer.string("solve")?);
//! # writer.define(def::ClockProperties { ticks_per_second: 1000, ..Default::default() })?;
//! # writer.define(def::Location { id: LocationId(0), name, events, ..Default::default() })?;
//! # writer.define(def::Region { id: RegionId(0), name, ..Default::default() })?;
//! # writer.close()?;
//! use partitur_analysis::{replay::Replayed, summary::Summary};
//!
//! let trace = partitur_otf2::Archive::open(experiment.join("traces.otf2"))?;
//! let profile = Replayed::of(&trace)?.to_reader()?;
//! for entry in Summary::of(&profile)?.regions {
//!     let region = &profile.definitions().regions[entry.region];
//!     println!("{}: {} s", region.name, entry.costs.times.own);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod check;
pub mod diff;
pub mod from_otf;
pub mod io;
pub mod marks;
pub mod messages;
pub mod progress;
pub mod replay;
pub mod score;
pub mod summary;
pub mod threads;
pub mod timeline;
pub mod tour;
pub mod waits;
pub mod wording;
