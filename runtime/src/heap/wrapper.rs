//! The way in for a Rust program's global allocator, whose copy of the runtime may not be the one
//! that measures.

use super::{enable, is_asked_for, reallocate, start, unseen};
use crate::lifecycle::{self, Role};
use crate::{instances, os, tls};
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

type Callback = extern "C" fn(*mut c_void) -> usize;

/// [`reallocate`] in some copy of the runtime. This is part of the interface between copies.
#[derive(Clone, Copy)]
pub(crate) struct Service(extern "C" fn(usize, usize, Callback, *mut c_void) -> usize);

pub(crate) extern "C" fn serve(
    old: usize,
    size: usize,
    call: Callback,
    data: *mut c_void,
) -> usize {
    if size > 0 {
        enable();
    }
    reallocate(old, size, || call(data))
}

impl Service {
    /// `address` is where a copy's note says that its [`serve`] is.
    pub fn at(address: *const ()) -> Self {
        // SAFETY: that function has this type in every version that has the note.
        Self(unsafe { std::mem::transmute::<*const (), extern "C" fn(_, _, _, _) -> _>(address) })
    }

    pub fn call<F: FnOnce() -> usize>(self, old: usize, size: usize, call: F) -> usize {
        extern "C" fn back<F: FnOnce() -> usize>(call: *mut c_void) -> usize {
            // SAFETY: it is the local below, which waits for this.
            let call = unsafe { &mut *call.cast::<Option<F>>() };
            call.take().map_or(0, |call| call())
        }
        let mut call = Some(call);
        (self.0)(old, size, back::<F>, (&raw mut call).cast())
    }
}

const UNKNOWN: u8 = 0;
const OFF: u8 = 1;
const HERE: u8 = 2;
const ELSEWHERE: u8 = 3;

static ROUTE: AtomicU8 = AtomicU8::new(UNKNOWN);
static PRIMARY: OnceLock<Service> = OnceLock::new();

/// [`reallocate`] for an allocator that has to find out first whether memory is recorded, and where.
/// `old` is 0 for a new block, and `size` is 0 to free one.
#[inline(always)]
pub fn observe(old: usize, size: usize, call: impl FnOnce() -> usize) -> usize {
    if ROUTE.load(Acquire) == OFF {
        call()
    } else {
        route(old, size, call)
    }
}

#[inline(never)]
fn route(old: usize, size: usize, call: impl FnOnce() -> usize) -> usize {
    if ROUTE.load(Acquire) == UNKNOWN {
        decide();
    }
    match (ROUTE.load(Acquire), PRIMARY.get()) {
        (HERE, _) => reallocate(old, size, call),
        (ELSEWHERE, Some(primary)) => primary.call(old, size, call),
        _ => call(),
    }
}

#[cold]
fn decide() {
    // Starting the measurement allocates too.
    if tls::is_internal() {
        return;
    }
    let role = match is_asked_for() {
        Some(true) => lifecycle::role(),
        _ => Role::Off,
    };
    let route = match role {
        Role::Here(_) => {
            enable();
            HERE
        }
        Role::Elsewhere(primary) => {
            let found = os::shielded(|| instances::heap_service_of(primary));
            found.inspect(|&service| _ = PRIMARY.set(service));
            ELSEWHERE
        }
        Role::Off => OFF,
        Role::Internal => return,
    };
    // Release: pairs with `route`.
    ROUTE.store(route, Release);
    if route == HERE {
        unseen(start);
    }
}
