//! Taking a stretch of the trace back.

use crate::region::{Description, Target};
use crate::runtime;
use std::marker::PhantomData;

/// A place in this thread's trace to go back to if what follows turns out to be dull. Dropping it
/// keeps the events. The profile always keeps them.
///
/// ```no_run
/// # fn step() -> f64 { 0.0 }
/// let point = partitur::RewindPoint::new("time step");
/// if step() < 1e-6 {
///     point.rewind();
/// }
/// ```
#[must_use = "dropping this keeps the events"]
#[derive(Debug)]
pub struct RewindPoint {
    point: Target,
    rewinds: bool,
    thread_bound: PhantomData<*const ()>,
}

impl RewindPoint {
    /// Marks the present place. End it in the same region.
    #[inline]
    #[track_caller]
    pub fn new(name: &str) -> Self {
        let point = Description::of_caller().named(name);
        runtime::set_rewind_point(point.0);
        Self {
            point,
            rewinds: false,
            thread_bound: PhantomData,
        }
    }

    /// Removes this thread's events since the mark from the trace.
    #[inline]
    pub fn rewind(mut self) {
        self.rewinds = true;
    }
}

impl Drop for RewindPoint {
    #[inline]
    fn drop(&mut self) {
        runtime::check_rewind_point(self.point.0, self.rewinds);
    }
}
