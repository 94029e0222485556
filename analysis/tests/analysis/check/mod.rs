//! Tests of `check`.

mod archive;
mod events;
mod fixture;
mod ordering;

pub use fixture::summary;
