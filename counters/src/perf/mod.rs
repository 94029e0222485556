//! Linux perf events: their names, and the three ways to read them.

#[allow(unsafe_code)]
mod descriptor;
mod estimate;
mod event;
mod group;
#[allow(unsafe_code)]
mod interrupt;
#[allow(unsafe_code)]
mod mapping;
mod names;
mod page;
mod probe;
mod sysfs;

pub(crate) use event::{Event, StandIn};
pub(crate) use group::{Groups, Members};
pub use interrupt::Interrupt;
pub(crate) use mapping::{Register, Ring};
pub(crate) use names::{generic_events, parse};
pub(crate) use probe::probe;
pub(crate) use sysfs::Sysfs;
