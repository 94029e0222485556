//! One line of the table, as data.

use crate::call::Call;
use crate::loader::{self, Address};
use crate::mpi::Mpi;
use partitur_config::{MpiGroups, Settings};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_runtime::{RegionId, define_any};
use partitur_spool::{Definition, Region};
use std::ffi::CString;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// The address of a real function, found at its first use.
pub(crate) struct Symbol(AtomicUsize);

impl Symbol {
    pub const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    #[inline(always)]
    pub fn get(&self, name: impl FnOnce() -> String) -> Option<Address> {
        Address::new(self.0.load(Relaxed)).or_else(|| self.find(name()))
    }

    #[cold]
    fn find(&self, name: String) -> Option<Address> {
        loader::function(&CString::new(name).ok()?)
            .inspect(|found| self.0.store(found.get(), Relaxed))
    }
}

/// The ways to spell a function, each with an entry point of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    C,
    /// Recorded only as the second half of a Fortran call.
    Profiling,
    /// `mpif.h` and `use mpi`.
    Fortran,
    /// The same where an address comes back as a `C_PTR`.
    FortranPointer,
    F08,
    /// `use mpi_f08` with array descriptors.
    F08Descriptors,
}

impl Binding {
    pub const ALL: [Self; 6] = {
        use Binding::*;
        [C, Profiling, Fortran, FortranPointer, F08, F08Descriptors]
    };
}

/// What is done about a call beyond its visit. A handler calls the real function.
#[derive(Clone, Copy)]
pub(crate) enum Handler {
    None,
    /// For the program's own calls to a known MPI.
    Recorded(fn(&mut Call, &'static Mpi)),
    /// Also for the calls that are not recorded, because we must not miss them.
    Always(fn(&mut Call)),
    /// Fortran layers do this without the C function, so both entry points see to it.
    SetsAttribute,
}

/// When a function is recorded.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    All(MpiGroups),
    Any(MpiGroups),
}

/// Its address leaves room for a [`Binding`] in the low bits.
#[repr(align(8))]
pub(crate) struct Function {
    pub name: &'static str,
    /// Counts are 64 bits wide.
    pub is_large: bool,
    pub handler: Handler,
    condition: Condition,
    role: RegionRole,
    region: AtomicU32,
    real: [Symbol; Binding::ALL.len()],
}

pub(crate) fn enabled_groups() -> MpiGroups {
    static GROUPS: OnceLock<MpiGroups> = OnceLock::new();
    // The runtime reports what is wrong with the settings.
    *GROUPS.get_or_init(|| Settings::from_env().0.mpi_enable_groups)
}

impl Function {
    pub const fn new(
        name: &'static str,
        is_large: bool,
        condition: Condition,
        role: RegionRole,
        handler: Handler,
    ) -> Self {
        let (region, real) = (
            AtomicU32::new(RegionId::UNDEFINED.0),
            [const { Symbol::new() }; _],
        );
        Self {
            name,
            is_large,
            handler,
            condition,
            role,
            region,
            real,
        }
    }

    pub fn symbol(&self, binding: Binding) -> String {
        let fortran = |suffix: &str| match self.name.to_ascii_lowercase().strip_suffix("_c") {
            Some(name) => format!("{name}{suffix}large_"),
            None => self.name.to_ascii_lowercase() + suffix,
        };
        match binding {
            Binding::C => self.name.into(),
            Binding::Profiling => format!("P{}", self.name),
            Binding::Fortran => fortran("_"),
            Binding::FortranPointer => fortran("_cptr_"),
            Binding::F08 => fortran("_f08_"),
            Binding::F08Descriptors => fortran("_f08ts_"),
        }
    }

    #[inline(always)]
    pub fn real(&self, binding: Binding) -> Option<Address> {
        self.real[binding as usize].get(|| self.symbol(binding))
    }

    /// Whether its group is chosen. A filter takes away only the region, and leaves the events.
    pub fn is_enabled(&self) -> bool {
        match self.condition {
            Condition::All(groups) => enabled_groups().contains(groups),
            Condition::Any(groups) => enabled_groups().intersects(groups),
        }
    }

    #[inline(always)]
    pub fn region(&self) -> RegionId {
        // Acquire: whoever sees the handle must also see its definition.
        match RegionId(self.region.load(Acquire)) {
            RegionId::UNDEFINED => self.define(),
            region => region,
        }
    }

    #[cold]
    fn define(&self) -> RegionId {
        let region = Definition::Region(Region {
            name: self.name.as_bytes(),
            file: b"MPI",
            role: self.role.0,
            paradigm: Paradigm::MPI.0,
            ..Region::default()
        });
        let handle = if self.is_enabled() {
            RegionId(define_any(region))
        } else {
            RegionId::IGNORED
        };
        self.region.store(handle.0, Release);
        if handle == RegionId::UNDEFINED {
            RegionId::IGNORED
        } else {
            handle
        }
    }
}
