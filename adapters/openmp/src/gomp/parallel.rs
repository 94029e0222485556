//! Parallel regions: each member of the team runs the body through a function of ours.

use super::{Call, Library};
use crate::construct::Construct;
use crate::steps;
use partitur_runtime::{Fork, Step};
use std::cell::Cell;
use std::mem::transmute;
use std::ptr;

/// Takes the place of the body's data. Workers read it, so it shares no cache line with the forking
/// thread's stack frames.
#[repr(C, align(64))]
struct Body {
    /// libgomp looks for a region's task reductions in the first word of the data.
    reductions: usize,
    function: usize,
    data: usize,
    work: Option<Construct>,
    fork: &'static Fork,
    library: &'static Library,
    /// The region around it that this thread has begun with [`start`].
    outer: *mut Body,
}

impl Body {
    #[inline]
    fn fork(call: &Call, work: Option<Construct>, flags: usize) -> Option<Self> {
        let [function, data, requested, ..] = call.arguments;
        let requested = match requested as u32 {
            0 => call.library.default_team_size(),
            requested => requested,
        };
        Some(Self {
            reductions: 0,
            function,
            data,
            work,
            fork: steps::fork(function, requested, flags as u32 ^ call.library.copy())?,
            library: call.library,
            outer: ptr::null_mut(),
        })
    }

    #[inline]
    fn replace(&self, call: &mut Call) {
        call.arguments[0] = member as *const () as usize;
        call.arguments[1] = ptr::from_ref(self).expose_provenance();
    }

    #[inline]
    fn begin(&self) {
        let (index, size) = self.library.place_in_team();
        let work = self.work.map(|work| work.at(self.function));
        if let Some(step) = Step::now() {
            step.begin_team(self.fork, index, size);
            work.inspect(|&work| step.enter(work));
        }
    }
}

extern "C-unwind" fn member(body: &Body) {
    body.begin();
    // SAFETY: this is the call that libgomp would have made.
    unsafe { transmute::<usize, extern "C-unwind" fn(usize)>(body.function)(body.data) };
    steps::enter_closing_barrier();
}

pub(super) fn run(
    mut call: Call,
    work: Option<Construct>,
    flags_at: usize,
    has_reductions: bool,
) -> usize {
    let Some(mut body) = Body::fork(&call, work, call.arguments[flags_at]) else {
        return call.make();
    };
    if has_reductions {
        // SAFETY: libgomp would read the same word.
        body.reductions = unsafe { *ptr::with_exposed_provenance(body.data) };
    }
    body.replace(&mut call);
    let result = call.make();
    steps::join(body.fork);
    result
}

thread_local!(static STARTED: Cell<*mut Body> = const { Cell::new(ptr::null_mut()) });

/// In the older interface the program itself calls the body on the forking thread, and then [`end`].
pub(super) fn start(mut call: Call, work: Option<Construct>) -> usize {
    let Some(body) = Body::fork(&call, work, 0) else {
        return call.make();
    };
    let body = Box::into_raw(Box::new(Body {
        outer: STARTED.get(),
        ..body
    }));
    STARTED.set(body);
    // SAFETY: it lives until `end`.
    let body = unsafe { &*body };
    body.replace(&mut call);
    let result = call.make();
    body.begin();
    result
}

pub(super) fn end(call: &Call) -> usize {
    let body = STARTED.get();
    if body.is_null() {
        return call.make();
    }
    steps::enter_closing_barrier();
    let result = call.make();
    // SAFETY: `start` has made it, and the team's other members are done with it.
    let body = unsafe { Box::from_raw(body) };
    STARTED.set(body.outer);
    steps::join(body.fork);
    result
}
