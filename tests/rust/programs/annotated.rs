//! Without `record`, this must compile to the same code with and without `--cfg annotated`.

#![deny(warnings)]

use std::pin::pin;
use std::task::{Context, Poll};

#[cfg_attr(annotated, partitur::instrument(name = "sum {_level}", parameters(_level)))]
#[inline(never)]
pub fn sum(numbers: &[u64], _level: u32) -> u64 {
    #[cfg(annotated)]
    let _guards = {
        use partitur::{Dimension, Metric, RewindPoint, Topology};
        static LENGTH: Metric<usize> = Metric::new("length", "");
        LENGTH.record(numbers.len());
        partitur::parameter!("text", format!("{numbers:?}"));
        partitur::set_recording(partitur::finish().is_some());
        Topology::new("line", [Dimension::new("x", 1)]).place([_level]);
        let only_named = numbers.len();
        let region = partitur::region!(only_named.to_string());
        (region, partitur::pause(), RewindPoint::new("point"))
    };
    numbers.iter().sum()
}

#[cfg_attr(annotated, partitur::instrument)]
mod module {
    pub async fn double(number: u64) -> u64 {
        2 * number
    }
}

#[inline(never)]
pub fn poll(number: u64, context: &mut Context) -> (Poll<u64>, usize) {
    let future = module::double(number);
    #[cfg(annotated)]
    let future = partitur::FutureExt::in_region(future, "adapted");
    let size = size_of_val(&future);
    (pin!(future).poll(context), size)
}

#[inline(never)]
pub unsafe fn regrow(old: *mut u8, layout: std::alloc::Layout) -> *mut u8 {
    use std::alloc::{GlobalAlloc, System};
    let allocator = System;
    #[cfg(annotated)]
    let allocator = partitur::Allocator::new(allocator);
    unsafe {
        allocator.dealloc(old, layout);
        allocator.realloc(allocator.alloc(layout), layout, 64)
    }
}
