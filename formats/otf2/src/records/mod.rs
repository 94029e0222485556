//! The record tables, and the macros that turn them into types, decoders, encoders and printers.

mod borrowed;
pub mod def;
mod events;
mod id_map;
mod legacy;
mod notes;
mod owned;
mod snapshot;

pub(crate) use borrowed::{Context, Lists};
pub use def::{Definition, LocalDefinition};
pub use events::Event;
pub use id_map::IdMap;
pub use notes::{
    Marker, MarkerDefinition, MarkerRecord, ThumbnailHeader, ThumbnailRecord, ThumbnailSample,
};
pub(crate) use owned::OwnedRecord;
pub use owned::UnknownRecord;
pub use snapshot::Snapshot;
