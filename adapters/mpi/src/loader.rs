//! Finds the real functions, wherever and whenever the program has loaded them.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::MaybeUninit;
use std::num::NonZeroUsize;

pub(crate) type Address = NonZeroUsize;

fn look_up(scope: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: the scope is a constant of the loader or an open handle.
    Address::new(unsafe { libc::dlsym(scope, name.as_ptr()) }.expose_provenance())
}

fn object_of(address: usize) -> Option<usize> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: any address may be asked about, and success fills `info`.
    unsafe {
        (libc::dladdr(address as *const c_void, info.as_mut_ptr()) != 0)
            .then(|| info.assume_init().dli_fbase.addr())
    }
}

fn is_ours(address: Address) -> bool {
    object_of(address.get()) == object_of(is_ours as *const () as usize)
}

/// Also looks where the global scope does not reach: Python loads MPI with `RTLD_LOCAL`.
fn in_any_object(name: &CStr) -> Option<Address> {
    unsafe extern "C" fn list(
        object: *mut libc::dl_phdr_info,
        _: usize,
        files: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object that stays mapped during this call, and passes on
        // the list from below.
        unsafe { (*files.cast::<Vec<CString>>()).push(CStr::from_ptr((*object).dlpi_name).into()) };
        0
    }
    let mut files = Vec::<CString>::new();
    // SAFETY: the callback takes what is passed here.
    unsafe { libc::dl_iterate_phdr(Some(list), (&raw mut files).cast()) };
    files
        .iter()
        .filter(|file| !file.is_empty())
        .find_map(|file| {
            // SAFETY: with RTLD_NOLOAD no code is loaded or run.
            let object =
                unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
            if object.is_null() {
                return None;
            }
            let found = look_up(object, name).filter(|&address| !is_ours(address));
            // An object that has the symbol stays open, because we keep the address.
            if found.is_none() {
                // SAFETY: it was opened just now.
                unsafe { libc::dlclose(object) };
            }
            found
        })
}

/// The function that a call of `name` would reach without us.
pub(crate) fn function(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_NEXT, name).or_else(|| in_any_object(name))
}

/// A variable of the library. The executable comes first, since it may hold the copy in use.
pub(crate) fn variable(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_DEFAULT, name).or_else(|| in_any_object(name))
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = warn_if_bypassed;

extern "C" fn warn_if_bypassed() {
    if look_up(libc::RTLD_DEFAULT, c"MPI_Init").is_some_and(|first| !is_ours(first)) {
        partitur_runtime::warn(
            "mpi_bypassed",
            format_args!(
                "another MPI_Init comes before partitur's, so MPI calls may not be recorded. Link -lpartitur before a shared MPI library, or start the program with `partitur run`"
            ),
        );
    }
}
