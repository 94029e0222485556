//! Keeps our symbols from misleading code that asks the loader what MPI has.
//!
//! mpi4py's wheels do both things that this answers. They take `MPI_Get_version` in the global scope
//! to mean that MPI is loaded, and they call `MPI_Send_c` and its like wherever a weak reference to
//! it is not null.

use crate::loader::{self, Address, is_ours};
use libc::Elf64_Sym;
use partitur_interpose::Symbols;
use partitur_runtime::objects;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

const STB_WEAK: u8 = 2;

/// In a process that starts without MPI, lookups of `MPI_Get_version` pass us by from now on.
fn hide_version_query() {
    const NAME: &CStr = c"MPI_Get_version";
    let (Some(first), None) = (loader::first(NAME), loader::next(NAME)) else {
        return;
    };
    if is_ours(first) {
        objects::find_map(|object| {
            let symbols = Symbols::of(object).filter(|_| object.contains(first.get()))?;
            symbols.hide(symbols.definition(NAME)?.0)
        });
    }
}

/// Offers `is_missing` each weak reference that leads to one of our MPI functions, to make it null.
fn unbind_where(mut is_missing: impl FnMut(&CStr) -> bool) {
    let mut target_of = |symbol: &Elf64_Sym, name: &CStr, target| {
        let is_probe = symbol.st_info >> 4 == STB_WEAK
            && symbol.st_shndx == 0
            && name.to_bytes().starts_with(b"MPI_")
            && Address::new(target).is_some_and(is_ours);
        (is_probe && is_missing(name)).then_some(0)
    };
    objects::for_each(|object| _ = Symbols::of(object).map(|it| it.rebind(&mut target_of)));
}

/// Makes the weak references null that would be null without us, if objects were loaded since the
/// last call.
pub(crate) fn unbind_missing_functions() {
    static LOADS: AtomicU64 = AtomicU64::new(0);
    let loads = objects::find_map(|object| Some(object.loads)).unwrap_or(0);
    if LOADS.swap(loads, Relaxed) == loads {
        return;
    }
    // The loader can be asked only between two walks over its objects.
    let mut names = BTreeSet::<CString>::new();
    unbind_where(|name| {
        names.insert(name.into());
        false
    });
    names.retain(|name| loader::function(name).is_none());
    if !names.is_empty() {
        unbind_where(|name| names.contains(name));
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    hide_version_query();
    if loader::first(c"MPI_Init").is_some_and(|first| !is_ours(first)) {
        partitur_runtime::warn(
            "mpi_bypassed",
            format_args!(
                "another MPI_Init comes before partitur's, so MPI calls may not be recorded. Link -lpartitur before a shared MPI library, or start the program with `partitur run`"
            ),
        );
    }
}
