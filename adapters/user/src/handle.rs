//! Handles in the program's variables.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The runtime's number in a handle of 64 bits. It is 0, "undefined", for C's null, for Fortran's
/// -1 and for anything else that cannot be one.
#[inline(always)]
pub fn number(handle: u64) -> u32 {
    u32::try_from(handle).unwrap_or(0)
}

/// A variable that holds a handle. Threads share it, and those that race to set it store the same.
#[repr(transparent)]
pub struct Variable(AtomicU64);

impl Variable {
    #[inline(always)]
    pub fn get(&self) -> u64 {
        // Acquire: pairs with `set`, so whoever sees a handle also sees its definition.
        self.0.load(Acquire)
    }

    pub fn set(&self, handle: u64) {
        self.0.store(handle, Release);
    }
}

/// The number in a variable that is passed by address.
#[inline(always)]
pub fn number_in(variable: Option<&Variable>) -> u32 {
    variable.map_or(0, |variable| number(variable.get()))
}
