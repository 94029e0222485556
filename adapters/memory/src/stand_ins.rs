//! The `malloc` family as this library exports it. Unless memory is recorded, each function is one
//! jump to the real one.
//!
//! The first call comes before any constructor of ours, so it is that call which decides.

use crate::functions::{Code, EXPORTED, FUNCTIONS, Place};
use partitur_runtime::heap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

macro_rules! exports {
    ($($name:ident),*) => {
        partitur_interpose::stand_ins! {
            STAND_INS, Export: ();
            $($name: first_call::<{ Place::$name as usize }>),* => ();
        }
        const _: () = assert!(STAND_INS.len() == EXPORTED $(&& Export::$name as usize == Place::$name as usize)*);
    };
}

exports!(
    malloc,
    valloc,
    pvalloc,
    aligned_alloc,
    memalign,
    calloc,
    posix_memalign,
    realloc,
    reallocarray,
    free
);

/// Finds all real functions at once: asked for `free` while it frees its last error, the loader
/// would free that again. Says whether it could, which it cannot if the loader is the caller.
fn find_real() -> bool {
    static FINDER: AtomicUsize = AtomicUsize::new(0);
    static ARE_FOUND: AtomicBool = AtomicBool::new(false);
    // SAFETY: it only reads the thread pointer.
    let me = unsafe { libc::pthread_self() } as usize;
    if !ARE_FOUND.load(Acquire) && FINDER.swap(me, Relaxed) != me {
        for (function, stand_in) in FUNCTIONS.iter().zip(&STAND_INS) {
            function.set_real(stand_in.real().get());
        }
        ARE_FOUND.store(true, Release);
    }
    ARE_FOUND.load(Acquire)
}

/// Settles where the functions jump, and says whether that is to their recorders.
pub(crate) fn bind() -> bool {
    match find_real().then(heap::is_asked_for).flatten() {
        Some(true) => {
            heap::enable();
            for (function, stand_in) in FUNCTIONS.iter().zip(&STAND_INS) {
                // SAFETY: the recorder is that of the same function.
                unsafe { stand_in.divert(function.recorder as *const ()) };
            }
            return true;
        }
        Some(false) => pass_all_through(),
        None => {}
    }
    false
}

/// Makes the function at `place` record nothing, if it is one that we export.
pub(crate) fn pass_through(place: usize) {
    STAND_INS.get(place).inspect(|it| it.pass_through());
}

pub(crate) fn pass_all_through() {
    (0..EXPORTED).for_each(pass_through);
}

unsafe extern "C-unwind" fn first_call<const PLACE: usize>(
    first: usize,
    second: usize,
    third: usize,
) -> usize {
    let function = &FUNCTIONS[PLACE];
    // Setting up asks the loader, which may be the caller of `free`; see `find_real`.
    let is_recorded = if PLACE == Place::free as usize {
        find_real();
        false
    } else {
        bind()
    };
    let target = if is_recorded {
        function.recorder as usize
    } else {
        function.real()
    };
    // SAFETY: it is the real function or its recorder, or null for a call of the loader's, which
    // copes with a failed allocation.
    unsafe {
        std::mem::transmute::<usize, Option<Code>>(target)
            .map_or(0, |code| code(first, second, third))
    }
}
