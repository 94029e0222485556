//! The runtime, as the rest of this crate sees it. `silent.rs` stands in without `record`.
//!
//! The runtime inlines its fast paths. Each is compiled once here, so that a call site stays small.

use crate::naming;
use crate::region::{Description, Name};
use partitur_runtime::{self as core, MetricId, ParameterId, RegionId, RegionInfo, RegionType};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

pub use core::heap::observe;
pub use core::{
    Dimension, ValueType, bad_call, experiment_directory, finish, is_off, is_recording,
    set_recording, text_value,
};

/// Stands for a definition of any kind.
#[derive(Clone, Copy, Debug)]
pub struct Handle(u32);

impl Handle {
    pub const NONE: Self = Self(RegionId::IGNORED.0);

    /// A call that partitur's own work caused is not recorded.
    #[inline(always)]
    fn new(defined: u32) -> Self {
        match RegionId(defined) {
            RegionId::UNDEFINED => Self::NONE,
            _ => Self(defined),
        }
    }

    #[inline(always)]
    pub fn is_measured(self) -> bool {
        self.0 != Self::NONE.0
    }
}

/// Where a call site keeps its handle.
#[derive(Debug)]
pub struct Cache(AtomicU32);

impl Cache {
    pub const fn new() -> Self {
        Self(AtomicU32::new(RegionId::UNDEFINED.0))
    }

    #[inline(always)]
    pub fn get(&self, define: impl FnOnce() -> u32) -> Handle {
        // Acquire: pairs with `fill`, so that whoever sees the handle also sees its definition.
        match RegionId(self.0.load(Acquire)) {
            RegionId::UNDEFINED => self.fill(define),
            known => Handle(known.0),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill(&self, define: impl FnOnce() -> u32) -> Handle {
        // Threads that race get the same answer, or none, which must not replace another's.
        let handle = define();
        self.0.fetch_max(handle, Release);
        Handle::new(handle)
    }
}

fn describe<'a>(name: &'a str, path: &'a str, about: &Description) -> RegionInfo<'a> {
    let (kind, file) = (RegionType(about.kind), about.file.as_bytes());
    RegionInfo {
        canonical_name: path.as_bytes(),
        ..RegionInfo::new(name.as_bytes(), kind, file, about.line)
    }
}

#[cold]
pub fn define_region(name: &Name, about: &Description) -> u32 {
    let define = |name: &str, path: &str| core::define_region(&describe(name, path, about)).0;
    match *name {
        Name::Given(name) => define(name, ""),
        Name::Qualified { name, path } => define(name, path),
        Name::OfFunction { module, marker } => {
            let path = naming::function_path(marker());
            let name = naming::short_name(path, module);
            define(name.as_deref().unwrap_or(path), path)
        }
    }
}

#[inline(never)]
pub fn region_by_name(name: &str, about: &Description) -> Handle {
    Handle::new(core::region_by_name(name.as_bytes(), || describe(name, "", about)).0)
}

#[inline(never)]
pub fn enter(region: Handle) {
    core::enter(RegionId(region.0));
}

#[inline(never)]
pub fn resume(region: Handle) {
    core::resume(RegionId(region.0));
}

#[inline(never)]
pub fn leave(region: Handle) {
    core::leave(RegionId(region.0));
}

pub fn define_parameter(name: &str, value_type: ValueType) -> u32 {
    core::define_parameter(name.as_bytes(), value_type).0
}

#[inline]
pub fn set_parameter(parameter: Handle, value: u64) {
    core::set_parameter(ParameterId(parameter.0), value);
}

pub fn define_metric(name: &str, unit: &str, value_type: ValueType) -> u32 {
    core::define_metric(name.as_bytes(), unit.as_bytes(), value_type).0
}

#[inline]
pub fn record_metric(metric: Handle, value: u64) {
    core::record_metric(MetricId(metric.0), value);
}

pub fn set_rewind_point(point: Handle) {
    core::set_rewind_point(RegionId(point.0));
}

pub fn check_rewind_point(point: Handle, rewind: bool) {
    core::check_rewind_point(RegionId(point.0), rewind);
}

pub fn define_topology(name: &str, dimensions: &[Dimension]) -> Handle {
    Handle::new(core::define_topology(name.as_bytes(), dimensions).0)
}

pub fn set_coordinates(topology: Handle, coordinates: &[u32]) {
    core::set_coordinates(core::TopologyId(topology.0), coordinates);
}
