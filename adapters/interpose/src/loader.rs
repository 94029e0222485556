//! Finds the real functions, wherever and whenever the program has loaded them.

use partitur_runtime::heap::unseen;
use partitur_runtime::objects;
use std::ffi::{CStr, CString, c_void};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Of a function or a variable.
pub type Address = NonZeroUsize;

/// Whether the address is in our code.
pub fn is_ours(address: Address) -> bool {
    static CODE: OnceLock<Range<usize>> = OnceLock::new();
    let here = is_ours as *const () as usize;
    let find = || objects::find_map(|object| Some(object.segment_at(libc::PT_LOAD, here)?.range));
    let code = CODE.get_or_init(|| find().unwrap_or_default());
    code.contains(&address.get())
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

/// A function of the C library, for which the loader is asked only until it has an answer.
///
/// That library comes before us if only a library of the program's needs partitur. A stand-in must
/// work even then, because link-time optimisation binds our own calls to it.
pub struct Next(&'static CStr, AtomicUsize);

impl Next {
    /// `name` must end with its only zero.
    pub const fn named(name: &'static str) -> Self {
        match CStr::from_bytes_with_nul(name.as_bytes()) {
            Ok(name) => Self(name, AtomicUsize::new(0)),
            Err(_) => panic!("the name must end with its only zero"),
        }
    }

    /// A signal handler must not be the first to call this.
    pub fn get(&self) -> Option<Address> {
        let find = || {
            let earlier = || first(self.0).filter(|&first| !is_ours(first));
            let found = next(self.0).or_else(earlier);
            found.inspect(|found| self.1.store(found.get(), Relaxed))
        };
        Address::new(self.1.load(Relaxed)).or_else(find)
    }
}

/// Also looks where the global scope does not reach: Python loads MPI with `RTLD_LOCAL`.
fn in_any_object(name: &CStr) -> Option<Address> {
    let mut files = Vec::<CString>::new();
    objects::for_each(|object| files.push(object.file.into()));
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
