//! Frees the lock on the loader's list of objects in a forked child.
//!
//! glibc leaves it as it was, so a child would wait for ever for a thread that it does not have: in
//! our walks over the objects, or in its own `dlopen` if one of those walks held the lock.

use crate::objects::{self, Object};
use std::sync::OnceLock;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, ptr};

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

/// The recursive mutexes in the loader's data that `thread` holds.
fn held_in(loader: &Object, thread: i32) -> impl Iterator<Item = &'static Mutex> {
    let data = loader.segments(libc::PT_LOAD);
    let places = data.filter(|it| it.flags & libc::PF_W != 0).flat_map(|it| {
        let last = it.range.end.saturating_sub(size_of::<Mutex>());
        (it.range.start.next_multiple_of(8)..last).step_by(8)
    });
    // SAFETY: the place is aligned, the loader is never unloaded, and any bytes are valid here.
    let all = places.map(|place| unsafe { &*ptr::with_exposed_provenance::<Mutex>(place) });
    all.filter(move |it| {
        it.owner.load(Relaxed) == thread && it.kind.load(Relaxed) == libc::PTHREAD_MUTEX_RECURSIVE
    })
}

/// The lock has no name. It is the one that is held during a walk and not after it.
fn find() -> Option<&'static Mutex> {
    let (loader, me) = (objects::loader_address(), nix::unistd::gettid().as_raw());
    // In a constructor the thread holds other locks of the loader too.
    let during: [_; 4] = objects::find_map(|object| {
        let mut held = object.contains(loader).then(|| held_in(object, me))?;
        Some(array::from_fn(|_| held.next()))
    })?;
    let mut during = during.into_iter().flatten();
    during.find(|it| it.owner.load(Relaxed) != me)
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
    if find().is_some_and(|mutex| LOCK.set(mutex).is_ok()) {
        // SAFETY: the C library drops the handler when this object is unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    }
}
