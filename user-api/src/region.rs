//! Call sites, and the guard of a visit.

use crate::runtime::{self, Cache, Handle};
use crate::text;
use std::fmt::Arguments;
use std::marker::PhantomData;
use std::panic::Location;

/// An open visit of a region, from [`region!`](crate::region). Dropping it ends the visit.
///
/// A visit belongs to its thread, so this is not `Send`. Do not hold it across an `.await`; wrap
/// the future with [`in_region`](crate::FutureExt::in_region) instead.
#[must_use = "the region ends when this is dropped; write `let _name = ..;`"]
#[derive(Debug)]
pub struct Region {
    handle: Handle,
    thread_bound: PhantomData<*const ()>,
}

/// The guard of a region that is not measured.
pub const NO_REGION: Region = Target::NONE.guard();

impl Region {
    /// False if the region is filtered out, or if nothing is measured.
    #[inline(always)]
    pub fn is_measured(&self) -> bool {
        self.handle.is_measured()
    }
}

impl Drop for Region {
    #[inline(always)]
    fn drop(&mut self) {
        Target(self.handle).leave();
    }
}

/// A region that can be visited.
#[derive(Clone, Copy, Debug)]
pub struct Target(pub(crate) Handle);

impl Target {
    /// Visiting it does nothing.
    pub const NONE: Self = Self(Handle::NONE);

    /// Whether a visit is worth describing.
    #[inline(always)]
    pub fn is_measured(self) -> bool {
        self.0.is_measured()
    }

    /// Begins a visit.
    #[inline(always)]
    pub fn enter(self) -> Region {
        if self.is_measured() {
            runtime::enter(self.0);
        }
        self.guard()
    }

    /// Continues a visit that was counted before.
    #[inline(always)]
    pub(crate) fn resume(self) -> Region {
        if self.is_measured() {
            runtime::resume(self.0);
        }
        self.guard()
    }

    #[inline(always)]
    pub(crate) fn leave(self) {
        if self.is_measured() {
            runtime::leave(self.0);
        }
    }

    #[inline(always)]
    const fn guard(self) -> Region {
        Region {
            handle: self.0,
            thread_bound: PhantomData,
        }
    }
}

/// What a call site knows about its region, but for the name.
#[cfg_attr(not(feature = "record"), allow(dead_code))]
pub struct Description {
    pub(crate) kind: u32,
    pub(crate) file: &'static str,
    pub(crate) line: u32,
}

impl Description {
    /// `kind` has the bits of the runtime's `RegionType`.
    #[inline]
    pub const fn new(kind: u32, file: &'static str, line: u32) -> Self {
        Self { kind, file, line }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn of_caller() -> Self {
        let caller = Location::caller();
        Self::new(0, caller.file(), caller.line())
    }

    /// The one region of this name.
    #[inline(always)]
    pub fn named(&self, name: &str) -> Target {
        Target(runtime::region_by_name(name, self))
    }

    /// The same for a name that is yet to be written out.
    #[inline]
    pub fn formatted(&self, name: Arguments) -> Target {
        text::written(name, |name| self.named(name))
    }
}

/// Where the name of a call site's region comes from.
pub enum Name {
    /// The user has written it.
    Given(&'static str),
    /// It has a longer form.
    Qualified {
        /// What people see.
        name: &'static str,
        /// What a filter's `MANGLED` patterns see.
        path: &'static str,
    },
    /// It is that of the surrounding function.
    OfFunction {
        /// The path of the function's module.
        module: &'static str,
        /// Gives the type name of a closure inside a static inside the function.
        marker: fn() -> &'static str,
    },
}

/// The static of a call site whose name is fixed.
pub struct Site {
    handle: Cache,
    name: Name,
    description: Description,
}

impl Site {
    /// Its region is defined at the first visit.
    #[inline]
    pub const fn new(name: Name, description: Description) -> Self {
        Self {
            handle: Cache::new(),
            name,
            description,
        }
    }

    /// Its region.
    #[inline(always)]
    pub fn target(&self) -> Target {
        let define = || runtime::define_region(&self.name, &self.description);
        Target(self.handle.get(define))
    }
}
