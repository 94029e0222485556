//! Finds the real functions, wherever and whenever the program has loaded them.

use crate::probes;
use libc::{Elf64_Phdr, dl_phdr_info};
use std::ffi::{CStr, CString, c_int, c_void};
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

pub(crate) type Address = NonZeroUsize;

/// An executable or a shared library.
pub(crate) struct Object<'a>(&'a dl_phdr_info);

impl Object<'_> {
    pub fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    /// Its first segment of a kind whose addresses are `wanted`.
    pub fn segment(&self, kind: u32, wanted: impl Fn(Range<usize>) -> bool) -> Option<&Elf64_Phdr> {
        // SAFETY: the loader describes an object that stays mapped while we have the description.
        let segments =
            unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        segments.iter().find(|segment| {
            let start = self.base().wrapping_add(segment.p_vaddr as usize);
            segment.p_type == kind && wanted(start..start + segment.p_memsz as usize)
        })
    }

    fn file(&self) -> &CStr {
        // SAFETY: as in `segment`.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }
    }
}

/// `visit` must not load anything.
fn try_each_object<F: FnMut(Object) -> ControlFlow<()>>(mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(Object) -> ControlFlow<()>>(
        object: *mut dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a description, and on what it was given below.
        unsafe { (*visit.cast::<F>())(Object(&*object)) }
            .is_break()
            .into()
    }
    // SAFETY: the callback takes what is passed here.
    unsafe { libc::dl_iterate_phdr(Some(step::<F>), (&raw mut visit).cast()) };
}

pub(crate) fn each_object(mut visit: impl FnMut(Object)) {
    try_each_object(|object| {
        visit(object);
        ControlFlow::Continue(())
    });
}

/// How many objects have been loaded so far.
pub(crate) fn loads() -> u64 {
    let mut loads = 0;
    try_each_object(|object| {
        loads = object.0.dlpi_adds;
        ControlFlow::Break(())
    });
    loads
}

/// Whether the address is in our code.
pub(crate) fn is_ours(address: Address) -> bool {
    static CODE: OnceLock<Range<usize>> = OnceLock::new();
    let find = || {
        let (here, mut code) = (is_ours as *const () as usize, 0..0);
        each_object(|object| {
            if let Some(segment) = object.segment(libc::PT_LOAD, |range| range.contains(&here)) {
                let start = object.base() + segment.p_vaddr as usize;
                code = start..start + segment.p_memsz as usize;
            }
        });
        code
    };
    CODE.get_or_init(find).contains(&address.get())
}

fn look_up(scope: *mut c_void, name: &CStr) -> Option<Address> {
    // SAFETY: the scope is a constant of the loader or an open handle.
    let found = Address::new(unsafe { libc::dlsym(scope, name.as_ptr()) }.expose_provenance());
    if found.is_none() {
        // SAFETY: it takes nothing. The program must not find our error there.
        unsafe { libc::dlerror() };
    }
    found
}

/// What the program's references to `name` lead to.
pub(crate) fn first(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_DEFAULT, name)
}

/// What comes after us in the global scope.
pub(crate) fn next(name: &CStr) -> Option<Address> {
    look_up(libc::RTLD_NEXT, name)
}

/// Also looks where the global scope does not reach: Python loads MPI with `RTLD_LOCAL`.
fn in_any_object(name: &CStr) -> Option<Address> {
    let mut files = Vec::<CString>::new();
    each_object(|object| files.push(object.file().into()));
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
    next(name).or_else(|| in_any_object(name))
}

/// A variable of the library. The executable comes first, since it may hold the copy in use.
pub(crate) fn variable(name: &CStr) -> Option<Address> {
    first(name).or_else(|| in_any_object(name))
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    probes::hide_version_query();
    if first(c"MPI_Init").is_some_and(|first| !is_ours(first)) {
        partitur_runtime::warn(
            "mpi_bypassed",
            format_args!(
                "another MPI_Init comes before partitur's, so MPI calls may not be recorded. Link -lpartitur before a shared MPI library, or start the program with `partitur run`"
            ),
        );
    }
}
