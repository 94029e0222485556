//! Tests of `check`.

mod archive;
mod events;
mod fixture;
mod messages;
mod ordering;

pub use fixture::summary;
