//! Tests of `check`. For each rule: what it allows, and planted faults.

mod annotations;
mod calls;
mod damage;
mod definitions;
mod events;
mod findings;
mod fixture;
mod io;
mod messages;
mod mpi;
mod threads;

pub use fixture::summary;
