//! The handles that adapters keep for what they have defined.

use partitur_otf2::{Paradigm, RegionFlag, RegionRole};
use partitur_spool::{Region, ValueType};

/// A handle has its definition's id in these bits, and in the others whatever recording must know
/// without looking the definition up.
pub(crate) const ID_MASK: u32 = (1 << 24) - 1;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// Any number is safe to use as one: a handle that no definition gave is reported and
        /// ignored.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// Not defined yet. A definition gives this only while partitur itself is at work on
            /// the calling thread; ask again next time.
            pub const UNDEFINED: Self = Self(0);
            /// Filtered out, or nothing is being measured. Using it does nothing.
            pub const IGNORED: Self = Self(u32::MAX);
        }
    )*};
}

handles! {
    /// A region.
    RegionId;
    /// A parameter.
    ParameterId;
    /// A metric that the program sets.
    MetricId;
    /// A Cartesian topology.
    TopologyId;
}

impl RegionId {
    pub(crate) const DYNAMIC: u32 = 1 << 24;
    /// The bits above hold one more than the region's place in the selective recording file.
    pub(crate) const SELECTION_SHIFT: u32 = 25;
    pub(crate) const MAX_SELECTED: usize = 126;

    /// The number of its definition, which counts the process's regions from 0.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0 & ID_MASK
    }

    pub(crate) fn selection(self) -> Option<usize> {
        (self.0 as usize >> Self::SELECTION_SHIFT).checked_sub(1)
    }
}

/// The handle of a parameter, metric or topology; the top bit keeps id 0 from looking undefined.
pub(crate) const fn typed_handle(id: u32, value_type: ValueType) -> u32 {
    1 << 31 | (value_type as u32) << 24 | id
}

#[inline]
pub(crate) const fn value_type_of(handle: u32) -> ValueType {
    ValueType::from_bits(handle >> 24)
}

impl ParameterId {
    /// The type that it was defined with.
    #[inline]
    pub const fn value_type(self) -> ValueType {
        value_type_of(self.0)
    }
}

impl MetricId {
    /// The type that it was defined with.
    #[inline]
    pub const fn value_type(self) -> ValueType {
        value_type_of(self.0)
    }
}

/// What kind of code a region is: a set of the bits of Score-P's `SCOREP_USER_REGION_TYPE_*`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RegionType(pub u32);

impl RegionType {
    /// Any piece of code.
    pub const COMMON: Self = Self(0);
    /// A function.
    pub const FUNCTION: Self = Self(1);
    /// A loop.
    pub const LOOP: Self = Self(2);
    /// Each visit is a call path of its own.
    pub const DYNAMIC: Self = Self(4);
    /// A phase of the program.
    pub const PHASE: Self = Self(8);

    fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// What the user says about a region. Texts need not be UTF-8.
#[derive(Clone, Copy, Debug)]
pub struct RegionInfo<'a> {
    /// The name that people see.
    pub name: &'a [u8],
    /// The symbol or the full signature; empty if there is only the name.
    pub canonical_name: &'a [u8],
    /// Its kind.
    pub region_type: RegionType,
    /// The source file, or empty.
    pub file: &'a [u8],
    /// The line where it begins, or 0.
    pub line: u32,
}

impl<'a> RegionInfo<'a> {
    /// A region that has no canonical name.
    pub const fn new(name: &'a [u8], region_type: RegionType, file: &'a [u8], line: u32) -> Self {
        Self {
            name,
            canonical_name: &[],
            region_type,
            file,
            line,
        }
    }

    /// Roles and flags follow Score-P's traces.
    pub(crate) fn definition(&self) -> Region<'a> {
        let has = |bit| self.region_type.has(bit);
        let (dynamic, phase) = (has(RegionType::DYNAMIC), has(RegionType::PHASE));
        let role = if has(RegionType::LOOP) && (dynamic || !phase) {
            RegionRole::LOOP
        } else if phase || (dynamic && !has(RegionType::FUNCTION)) {
            RegionRole::CODE
        } else {
            RegionRole::FUNCTION
        };
        Region {
            name: self.name,
            canonical_name: self.canonical_name,
            file: self.file,
            line: self.line,
            role: role.0,
            paradigm: Paradigm::USER.0,
            flags: (u32::from(dynamic) * RegionFlag::DYNAMIC.0)
                | (u32::from(phase) * RegionFlag::PHASE.0),
        }
    }
}
