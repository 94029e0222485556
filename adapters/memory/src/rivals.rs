//! Allocators whose calls do not come through our stand-ins: one that is loaded before this library,
//! one with its own `operator new`, and that of a sanitizer.
//!
//! Exporting the operators would not help with the first, and would change which C++ library serves
//! a plugin even when nothing is recorded.

use crate::functions::{EXPORTED, FUNCTIONS};
use crate::stand_ins;
use partitur_interpose::Symbols;
use partitur_interpose::loader::{self, Address};
use partitur_runtime::{heap, objects};
use std::ffi::c_int;

/// Has the allocator report to us, unless that cannot be done.
pub(crate) fn follow() -> Option<()> {
    follow_sanitizer().or_else(divert_callers)
}

/// Its hooks also see what its own `strdup` allocates, and leave its stack traces as they are.
fn follow_sanitizer() -> Option<()> {
    type Install = extern "C" fn(extern "C" fn(usize, usize), extern "C" fn(usize)) -> c_int;
    extern "C" fn allocated(address: usize, size: usize) {
        heap::allocate(size, || address);
    }
    extern "C" fn freed(address: usize) {
        heap::release(address);
    }
    // UndefinedBehaviorSanitizer has the hooks too, but no allocator to call them.
    loader::first(c"__sanitizer_get_allocated_size")?;
    let install = loader::first(c"__sanitizer_install_malloc_and_free_hooks")?;
    // SAFETY: that is its type in `sanitizer/allocator_interface.h`.
    let install = unsafe { std::mem::transmute::<usize, Install>(install.get()) };
    (install(allocated, freed) != 0).then(stand_ins::pass_all_through)
}

fn divert_callers() -> Option<()> {
    let mut is_found = [false; FUNCTIONS.len()];
    let (mut is_executable, mut is_diverted, mut is_whole) = (true, false, true);
    objects::for_each(|object| {
        let in_executable = std::mem::take(&mut is_executable);
        let Some(symbols) = Symbols::of(object).filter(|_| is_whole) else {
            return;
        };
        let has = |name| symbols.definition(name).is_some();
        // The executable's calls of its own functions were bound when it was linked.
        is_whole = !(in_executable && has(c"malloc"));
        let has_own_versions = has(c"malloc") && !has(c"gnu_get_libc_version");
        for (place, function) in FUNCTIONS.iter().enumerate() {
            let Some((symbol, address)) = symbols.definition(function.name) else {
                continue;
            };
            let is_ours = Address::new(address).is_some_and(loader::is_ours);
            if (is_ours && place >= EXPORTED) || std::mem::replace(&mut is_found[place], true) {
                continue;
            }
            if is_whole && !is_ours && (place < EXPORTED || has_own_versions) {
                // That function may call the next of its name, which is our stand-in.
                stand_ins::pass_through(place);
                function.set_real(address);
                is_whole = symbols
                    .redefine(symbol, function.recorder as usize)
                    .is_some();
                is_diverted = true;
            }
        }
    });
    if is_diverted {
        objects::for_each(|object| {
            let rebound = Symbols::of(object).map(|symbols| {
                symbols.rebind(|_, name, target| {
                    let mut known = FUNCTIONS
                        .iter()
                        .filter(|it| target != 0 && it.real() == target);
                    known
                        .find(|it| it.name == name)
                        .map(|it| it.recorder as usize)
                })
            });
            is_whole &= rebound != Some(None);
        });
    }
    is_whole.then_some(())
}
