//! Frees the lock on the loader's list of objects in a forked child.
//!
//! glibc leaves it as it was, so a child would wait for ever for a thread that it does not have: in
//! our walks over the objects, or in its own `dlopen` if one of those walks held the lock.

use crate::objects::{self, Object};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// How `pthread_mutex_t` begins, which its static initialisers make a part of glibc's ABI.
#[repr(C)]
struct Mutex {
    lock: AtomicI32,
    depth: AtomicI32,
    owner: AtomicI32,
    users: AtomicI32,
    kind: AtomicI32,
}

static LOCK: OnceLock<&Mutex> = OnceLock::new();

/// The lock has no name. In a walk over the objects, it is the one that a second walk takes again.
fn find_in(loader: &Object) -> Option<&'static Mutex> {
    let me = nix::unistd::gettid().as_raw();
    let is_it = |mutex: &&Mutex| {
        let depth = || mutex.depth.load(Relaxed);
        mutex.owner.load(Relaxed) == me
            && mutex.kind.load(Relaxed) == libc::PTHREAD_MUTEX_RECURSIVE
            && objects::find_map(|_| Some(depth())) > Some(depth())
    };
    let segments = loader.segments(libc::PT_LOAD);
    let mut data = segments.filter(|it| it.flags & libc::PF_W != 0);
    data.find_map(|it| {
        let end = it.range.start + it.file_size.saturating_sub(size_of::<Mutex>());
        // In a static program the C library's data comes last.
        let places = (it.range.start.next_multiple_of(8)..end).step_by(8).rev();
        // SAFETY: the place is aligned, the loader is never unloaded, and any bytes are valid here.
        let mut all = places.map(|it| unsafe { &*ptr::with_exposed_provenance::<Mutex>(it) });
        all.find(is_it)
    })
}

extern "C" fn in_child() {
    let Some(mutex) = LOCK.get() else { return };
    if mutex.lock.load(Relaxed) != 0 {
        for word in [&mutex.lock, &mutex.depth, &mutex.owner] {
            word.store(0, Relaxed);
        }
    }
    // This count stays, and so tells every copy of the runtime that the lock was held.
    if mutex.users.load(Relaxed) != 0 {
        crate::os::shielded(objects::skip_half_unloaded);
    }
}

/// Called at load time, since a child may measure though its parent never did.
pub(crate) fn watch_forks() {
    let loader = objects::loader_address();
    let found = objects::find_map(|object| object.contains(loader).then(|| find_in(object)));
    if found.flatten().is_some_and(|mutex| LOCK.set(mutex).is_ok()) {
        // SAFETY: the C library drops the handler when this object is unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
