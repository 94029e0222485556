//! Finds the real functions, wherever and whenever the program has loaded them.

use libc::{Elf64_Phdr, dl_phdr_info};
use partitur_runtime::heap::unseen;
use std::ffi::{CStr, CString, c_int, c_void};
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

/// Of a function or a variable.
pub type Address = NonZeroUsize;

/// An executable or a shared library.
pub struct Object<'a>(&'a dl_phdr_info);

impl Object<'_> {
    /// What loading has added to the file's addresses.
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

/// In load order. `visit` must not load anything.
pub fn each_object(mut visit: impl FnMut(Object)) {
    try_each_object(|object| {
        visit(object);
        ControlFlow::Continue(())
    });
}

/// How many objects have been loaded so far.
pub fn loads() -> u64 {
    let mut loads = 0;
    try_each_object(|object| {
        loads = object.0.dlpi_adds;
        ControlFlow::Break(())
    });
    loads
}

/// Whether the address is in our code.
pub fn is_ours(address: Address) -> bool {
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

/// Where the loader looks for a symbol.
pub struct Scope(*mut c_void);

impl Scope {
    /// What comes after us in the global scope.
    pub const NEXT: Self = Self(libc::RTLD_NEXT);
    const GLOBAL: Self = Self(libc::RTLD_DEFAULT);

    /// A library that is loaded, and those that it needs. They stay loaded until this is dropped.
    pub fn of(file: &CStr) -> Option<Self> {
        // SAFETY: with RTLD_NOLOAD no code is loaded or run.
        let open = || unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
        let handle = (!file.is_empty()).then(|| unseen(open));
        handle.filter(|handle| !handle.is_null()).map(Self)
    }

    /// The symbol in the `preferred` version, or else in the default one.
    pub fn find(&self, name: &CStr, preferred: Option<&CStr>) -> Option<Address> {
        // SAFETY: the scope is a constant of the loader or an open handle.
        unseen(|| unsafe {
            let exact = preferred.map(|it| libc::dlvsym(self.0, name.as_ptr(), it.as_ptr()));
            let found = (exact.filter(|found| !found.is_null()))
                .unwrap_or_else(|| libc::dlsym(self.0, name.as_ptr()));
            if found.is_null() {
                // The program must not find our error there.
                libc::dlerror();
            }
            Address::new(found.expose_provenance())
        })
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        if ![libc::RTLD_NEXT, libc::RTLD_DEFAULT].contains(&self.0) {
            // SAFETY: `Scope::of` has opened it.
            unseen(|| unsafe { libc::dlclose(self.0) });
        }
    }
}

/// What the program's references to `name` lead to.
pub fn first(name: &CStr) -> Option<Address> {
    Scope::GLOBAL.find(name, None)
}

/// What comes after us in the global scope.
pub fn next(name: &CStr) -> Option<Address> {
    Scope::NEXT.find(name, None)
}

/// Also looks where the global scope does not reach: Python loads MPI with `RTLD_LOCAL`.
fn in_any_object(name: &CStr) -> Option<Address> {
    let mut files = Vec::<CString>::new();
    each_object(|object| files.push(object.file().into()));
    files.iter().find_map(|file| {
        let scope = Scope::of(file)?;
        let found = scope
            .find(name, None)
            .filter(|&address| !is_ours(address))?;
        // An object that has the symbol stays open, because we keep the address.
        std::mem::forget(scope);
        Some(found)
    })
}

/// The function that a call of `name` would reach without us.
pub fn function(name: &CStr) -> Option<Address> {
    next(name).or_else(|| in_any_object(name))
}

/// A variable of the library. The executable comes first, since it may hold the copy in use.
pub fn variable(name: &CStr) -> Option<Address> {
    first(name).or_else(|| in_any_object(name))
}
