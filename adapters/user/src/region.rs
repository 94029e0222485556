//! Regions, by handle and by name.

use crate::handle::{Variable, number};
use crate::text::{Text, missing, warn_of_encoding};
use partitur_runtime::{self as runtime, RegionId, RegionInfo, RegionType};

const NAME: &str = "the name of a region";

/// What a call says about a region.
#[derive(Clone, Copy)]
pub struct Site<T> {
    pub name: T,
    pub region_type: u32,
    pub file: T,
    pub line: u32,
}

impl<T: Text> Site<T> {
    fn describe<'a>(&'a self, name: &'a [u8]) -> RegionInfo<'a> {
        warn_of_encoding(name);
        RegionInfo::new(
            name,
            RegionType(self.region_type),
            self.file.or_empty(),
            self.line,
        )
    }

    /// The region of this place in the source.
    pub fn region(&self) -> RegionId {
        match self.name.required(NAME) {
            Some(name) => runtime::define_region(&self.describe(name)),
            None => RegionId::IGNORED,
        }
    }

    /// The region of this name, wherever it was first used.
    #[inline(always)]
    pub fn region_by_name(&self) -> RegionId {
        if runtime::is_off() {
            return RegionId::IGNORED;
        }
        match self.name.required(NAME) {
            Some(name) => runtime::region_by_name(name, || self.describe(name)),
            None => RegionId::IGNORED,
        }
    }
}

/// The region that an end by name refers to.
#[inline(always)]
pub fn named(name: impl Text) -> RegionId {
    if runtime::is_off() {
        return RegionId::IGNORED;
    }
    match name.required(NAME) {
        Some(name) => {
            runtime::region_by_name(name, || RegionInfo::new(name, RegionType::COMMON, &[], 0))
        }
        None => RegionId::IGNORED,
    }
}

/// The region in `variable`, which gets it from `define` on first use.
#[inline(always)]
pub fn kept_in(variable: Option<&Variable>, define: impl FnOnce() -> RegionId) -> RegionId {
    match variable.map(|variable| RegionId(number(variable.get()))) {
        Some(RegionId::UNDEFINED) | None => first_use(variable, define),
        Some(region) => region,
    }
}

#[cold]
#[inline(never)]
fn first_use(variable: Option<&Variable>, define: impl FnOnce() -> RegionId) -> RegionId {
    let Some(variable) = variable.or_else(|| missing("the address of a region handle")) else {
        return RegionId::IGNORED;
    };
    let region = define();
    if region != RegionId::UNDEFINED {
        variable.set(region.0.into());
    }
    region
}

pub fn set_group(region: RegionId, group: impl Text) {
    if region == RegionId::UNDEFINED {
        runtime::bad_call(format_args!(
            "a group was set for a region handle that is not initialised"
        ));
    } else if let Some(group) = group.new_name("the name of a group") {
        runtime::set_region_group(region, group);
    }
}
