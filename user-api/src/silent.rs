//! What stands in for `runtime.rs` without the feature `record`: handles of no size, and functions
//! that do nothing.

#![allow(dead_code, missing_docs)]

use crate::region::{Description, Name};
use std::ffi::CStr;
use std::fmt::Arguments;

#[derive(Clone, Copy, Debug)]
pub struct Handle;

impl Handle {
    pub const NONE: Self = Self;

    #[inline(always)]
    pub fn is_measured(self) -> bool {
        false
    }
}

#[derive(Debug)]
pub struct Cache;

impl Cache {
    #[inline]
    pub const fn new() -> Self {
        Self
    }

    #[inline(always)]
    pub fn get(&self, _: impl FnOnce() -> u32) -> Handle {
        Handle
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Dimension<'a> {
    pub name: &'a [u8],
    pub size: u32,
    pub periodic: bool,
}

#[derive(Clone, Copy)]
pub enum ValueType {
    Signed,
    Unsigned,
    Float,
    Text,
}

#[inline(always)]
pub fn observe(_: usize, _: usize, call: impl FnOnce() -> usize) -> usize {
    call()
}

macro_rules! nothing {
    ($(fn $name:ident($($argument:ty),*) $(-> $output:ty = $value:expr)?;)*) => {$(
        #[inline(always)]
        pub fn $name($(_: $argument),*) $(-> $output)? {
            $($value)?
        }
    )*};
}

nothing! {
    fn is_off() -> bool = true;
    fn is_recording() -> bool = false;
    fn set_recording(bool);
    fn experiment_directory() -> Option<&'static CStr> = None;
    fn finish();
    fn bad_call(Arguments);
    fn define_region(&Name, &Description) -> u32 = 0;
    fn region_by_name(&str, &Description) -> Handle = Handle;
    fn enter(Handle);
    fn resume(Handle);
    fn leave(Handle);
    fn define_parameter(&str, ValueType) -> u32 = 0;
    fn text_value(&[u8]) -> u64 = 0;
    fn set_parameter(Handle, u64);
    fn define_metric(&str, &str, ValueType) -> u32 = 0;
    fn record_metric(Handle, u64);
    fn set_rewind_point(Handle);
    fn check_rewind_point(Handle, bool);
    fn define_topology(&str, &[Dimension]) -> Handle = Handle;
    fn set_coordinates(Handle, &[u32]);
}
