//! When allocations begin and cease to be recorded.
//!
//! That takes an allocator that reports to us, and a measurement. Either can come first.

use super::blocks::{self, Blocks, Radix};
use super::curve::Curve;
use super::shared::{ACCOUNTS, Accounts};
use super::{Books, HEAP, Heap, Level};
use crate::event::Event;
use crate::session::Session;
use crate::{dispatch, lifecycle, os};
use nix::sys::resource::{Resource, getrlimit};
use partitur_spool::Arena;
use partitur_spool::layout::Node;
use partitur_spool::memory::{self, Link};
use std::ffi::CStr;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::fence;

/// Whether some allocator reports to us.
static ENABLED: AtomicBool = AtomicBool::new(false);
/// The measurement, and the root of its main thread.
static SESSION: Link<Session> = Link::empty();
static ROOT: Link<Node> = Link::empty();

/// Whether the environment asks for memory recording; None before the C library has an environment.
/// It allocates nothing and takes no lock.
pub fn is_asked_for() -> Option<bool> {
    unsafe extern "C" {
        static environ: *const *const libc::c_char;
    }
    let variable = |name: &CStr| {
        // SAFETY: the name is a C string, and so is any value, which is used at once.
        unsafe {
            let value = libc::getenv(name.as_ptr());
            (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
        }
    };
    // SAFETY: only the pointer itself is read.
    let is_ready = !unsafe { (&raw const environ).read() }.is_null();
    is_ready.then(|| partitur_config::asks_for_memory(variable))
}

/// The lower of `ulimit -v` and `ulimit -d`, in bytes.
fn address_space() -> usize {
    let [all, data] = [Resource::RLIMIT_AS, Resource::RLIMIT_DATA]
        .map(|resource| getrlimit(resource).map_or(usize::MAX, |(soft, _)| soft as usize));
    all.min(data)
}

fn new_heap(starts: bool) -> Option<&'static Heap> {
    blocks::keep_within(address_space());
    let books = memory::zeroed::<Link<Books>>(1)?.first()?;
    let page = ptr::from_ref(books).cast_mut().cast();
    // SAFETY: the link has the page to itself, and zero is a valid one.
    unsafe { libc::madvise(page, size_of_val(books), libc::MADV_WIPEONFORK) };
    let mut nodes = memory::zeroed::<Node>(2 * ACCOUNTS)?.iter();
    memory::leak(Heap {
        blocks: Blocks::new()?,
        sites: Radix::new()?,
        next_site: (ACCOUNTS as u32 + 1).into(),
        early: Accounts::new(|_| nodes.next())?,
        books,
        starts: starts.into(),
        level: Level(0.into()),
    })
}

/// Says that an allocator reports to us from now on. It does not start the measurement.
#[inline]
pub fn enable() {
    #[cold]
    fn first_time() {
        if !ENABLED.swap(true, Relaxed) && !lifecycle::is_off() {
            os::shielded(|| {
                HEAP.set(new_heap(false));
                open_books();
            });
        }
    }
    if !ENABLED.load(Relaxed) {
        first_time();
    }
}

/// Takes [`enable`] back.
pub fn disable() {
    HEAP.set(None);
    ENABLED.store(false, Relaxed);
}

/// Starts the measurement on the calling thread, since a program may well reach no region.
#[cold]
pub fn start() {
    dispatch::record(Event::default());
    if lifecycle::is_off() {
        HEAP.set(None);
    }
}

/// The measurement starts, with this root of the main thread.
pub(crate) fn begin(session: &'static Session, root: &'static Node) {
    ROOT.set(Some(root));
    SESSION.set(Some(session));
    open_books();
}

fn open_books() {
    // Of two threads that each bring one half, at least one sees the other's.
    fence(SeqCst);
    let (Some(heap), Some(session), Some(root)) = (HEAP.get(), SESSION.get(), ROOT.get()) else {
        return;
    };
    let open = || {
        let arena = Arena::for_trees(session.spool);
        memory::leak(Books {
            session,
            accounts: Accounts::new(|key| arena.node(key, 0, Some(root)))?,
            curve: (session.is_tracing()).then(|| Curve::new(session, root, arena)),
        })
    };
    match session
        .config
        .settings
        .memory_recording
        .then(open)
        .flatten()
    {
        Some(books) => heap.carry_over(&heap.books.set_if_empty(books).accounts),
        None => HEAP.set(None),
    }
}

/// The measurement stops.
pub(crate) fn end(session: &Session) {
    if session.config.settings.memory_recording && HEAP.get().is_none() {
        let text = format_args!(
            "no allocations were recorded. That takes partitur's shared library and a malloc that is not part of the executable, or in Rust `partitur::Allocator`"
        );
        session.warn("no_allocations", text);
    }
    HEAP.set(None);
}

/// A forked child counts only the blocks that it allocates itself.
pub(crate) fn forget_parent() {
    SESSION.set(None);
    if HEAP.get().is_some() {
        HEAP.set(os::shielded(|| new_heap(true)));
    }
}
