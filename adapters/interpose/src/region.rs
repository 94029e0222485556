//! The regions of calls, and whose calls they are.

use partitur_otf2::{Paradigm, RegionRole};
use partitur_runtime::{RegionId, define_any, object_at};
use partitur_spool::{Definition, Region};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The region of a library's function, which is defined at its first call.
#[derive(Default)]
pub struct CallRegion(AtomicU32);

impl CallRegion {
    /// Not defined yet.
    pub const fn new() -> Self {
        Self(AtomicU32::new(RegionId::UNDEFINED.0))
    }

    /// Its handle. The arguments must be the same each time.
    #[inline]
    pub fn get(&self, name: &[u8], role: RegionRole, paradigm: Paradigm) -> RegionId {
        match RegionId(self.0.load(Acquire)) {
            RegionId::UNDEFINED => self.define(name, role, paradigm),
            region => region,
        }
    }

    #[cold]
    fn define(&self, name: &[u8], role: RegionRole, paradigm: Paradigm) -> RegionId {
        let handle = define_any(Definition::Region(Region {
            name,
            role: role.0,
            paradigm: paradigm.0,
            ..Region::default()
        }));
        // Release: whoever sees the handle must also see its definition.
        self.0.store(handle, Release);
        RegionId(handle)
    }
}

/// Whether `address` is in a library whose name begins with one of the words of `beginnings`.
#[cold]
pub fn is_in_library(address: usize, beginnings: &str) -> bool {
    let is_listed = |file: &std::ffi::CStr| {
        let name = file.to_bytes().rsplit(|&byte| byte == b'/').next();
        let mut beginnings = beginnings.split_ascii_whitespace();
        beginnings.any(|it| name.is_some_and(|name| name.starts_with(it.as_bytes())))
    };
    object_at(address, is_listed) == Some(true)
}
