//! The file and the handles behind each descriptor.
//!
//! One that was opened out of our sight is adopted at its first use. The trace learns of a handle
//! when it is first needed, so neither a pause in the recording nor a fork leaves it in doubt.

use crate::call::{Call, emit};
use crate::names::{self, Name};
use crate::streams::Watch;
use crate::{flags, os};
use partitur_otf2::{Event, IoHandleId};
use partitur_runtime::{Bytes, Notes, io};
use partitur_spool::io::{Access, Class, POSIX, STREAMS};
use partitur_spool::memory::{self, Link};
use partitur_spool::{Definition, StoredEntry};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};

const PAGE: usize = 4096;
/// Room for the 2^20 descriptors that the kernel allows unless it is told otherwise.
static PAGES: [Link<&'static [Descriptor]>; 256] = [const { Link::empty() }; _];
/// Above the highest that was ever looked at.
static END: AtomicI32 = AtomicI32::new(0);
static IS_TRACING: AtomicBool = AtomicBool::new(false);

/// Bits of a descriptor's state.
pub(crate) mod state {
    /// The process has closed or made a descriptor of this number, so it is not inherited.
    pub const OWN: u32 = 1;
    /// It is no file, or one of ours.
    pub const IGNORED: u32 = 2;
    /// See [`super::Name::is_path`].
    pub const HAS_PATH: u32 = 4;
    /// MPI-IO has opened it, and counts the bytes for the call path itself.
    pub const BENEATH_MPI: u32 = 8;
    /// The latest lock of it in the trace.
    pub const LOCKED_SHARED: u32 = 16;
    pub const LOCKED_EXCLUSIVE: u32 = 32;
}

/// The two ways to use a descriptor, each with a handle of its own.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Directly,
    AsStream,
}

pub(crate) struct Descriptor {
    file: Link<StoredEntry>,
    state: AtomicU32,
    /// As for `open`.
    pub flags: AtomicI32,
    parent: AtomicU32,
    /// By [`Way`]: the id of a handle that is active in the trace, or 0.
    handles: [AtomicU32; 2],
    pub watch: Watch,
}

/// A descriptor that is about to be used.
#[derive(Clone, Copy)]
pub(crate) struct Used {
    pub descriptor: &'static Descriptor,
    pub file: u32,
    /// None without a trace.
    pub handle: Option<IoHandleId>,
}

/// Says whether anything is measured.
pub(crate) fn prepare() -> bool {
    let Some(settings) = partitur_runtime::settings() else {
        return false;
    };
    IS_TRACING.store(settings.enable_tracing, Relaxed);
    Bytes::Read.define();
    Bytes::Written.define();
    // Its first call must not come from a signal handler.
    partitur_interpose::loader::is_ours(std::num::NonZero::<usize>::MIN);
    true
}

#[inline(always)]
pub(crate) fn find(number: i32) -> Option<&'static Descriptor> {
    let number = number as usize;
    PAGES.get(number / PAGE)?.get()?.get(number % PAGE)
}

/// Like [`find`], for one that is about to be changed.
pub(crate) fn make(number: i32) -> Option<&'static Descriptor> {
    let page = PAGES.get(number as usize / PAGE)?;
    if page.get().is_none() {
        page.set_if_empty(memory::leak(memory::zeroed(PAGE)?)?);
    }
    if END.load(Relaxed) <= number {
        END.fetch_max(number + 1, Relaxed);
    }
    find(number)
}

/// Those from `first` to `last` that may be known.
pub(crate) fn between(first: u32, last: u32) -> impl Iterator<Item = &'static Descriptor> {
    let end = last.saturating_add(1).min(END.load(Relaxed) as u32);
    (first..end).filter_map(|number| find(number as i32))
}

/// In a forked child, which has inherited them all.
pub(crate) fn forget_all() {
    for descriptor in between(0, u32::MAX) {
        descriptor.release(&Notes::none());
        descriptor.state.store(0, Relaxed);
    }
}

/// The descriptor `number`, if its use is recorded.
#[inline(always)]
pub(crate) fn used(call: &mut Call, number: i32, way: Way) -> Option<Used> {
    let known = find(number).and_then(|it| Some((it, it.file.get()?)));
    let (descriptor, file) = known.or_else(|| adopt(call, number))?;
    call.can_record().then_some(())?;
    let handle = match descriptor.handles[way as usize].load(Acquire) {
        0 if IS_TRACING.load(Relaxed) => descriptor.announce(number, way),
        0 => None,
        handle => Some(IoHandleId(handle)),
    };
    Some(Used {
        descriptor,
        file: file.handle,
        handle,
    })
}

#[cold]
fn adopt(call: &mut Call, number: i32) -> Option<(&'static Descriptor, &'static StoredEntry)> {
    let descriptor = make(number).filter(|it| !it.has(state::IGNORED) && call.is_programs())?;
    let flags = os::flags_of(number)?;
    call.can_record().then_some(())?;
    let Some(name) = names::of_descriptor(number) else {
        descriptor.set(state::IGNORED);
        return None;
    };
    descriptor.describe(name, flags, None);
    Some((descriptor, name.entry))
}

impl Descriptor {
    #[inline(always)]
    pub fn has(&self, bits: u32) -> bool {
        self.state.load(Relaxed) & bits != 0
    }

    pub fn set(&self, bits: u32) {
        self.state.store(self.state.load(Relaxed) | bits, Relaxed);
    }

    pub fn clear(&self, bits: u32) {
        self.state.store(self.state.load(Relaxed) & !bits, Relaxed);
    }

    /// The id of its file.
    #[inline(always)]
    pub fn file(&self) -> Option<u32> {
        Some(self.file.get()?.handle)
    }

    /// Its file's definition, if that has its path.
    pub fn path(&self) -> Option<&'static StoredEntry> {
        self.file.get().filter(|_| self.has(state::HAS_PATH))
    }

    fn describe(&self, name: Name, flags: i32, parent: Option<IoHandleId>) {
        self.flags.store(flags, Relaxed);
        self.parent.store(parent.unwrap_or_default().0, Relaxed);
        self.set(
            (u32::from(name.is_path) * state::HAS_PATH) | parent.map_or(0, |_| state::BENEATH_MPI),
        );
        self.file.set(Some(name.entry));
    }

    /// Forgets its file, and ends its handles.
    #[inline(never)]
    pub fn release(&self, notes: &Notes) {
        self.file.set(None);
        self.state.store(state::OWN, Relaxed);
        self.watch.reset();
        for slot in self.handles.iter().rev().filter(|it| it.load(Relaxed) != 0) {
            if let handle @ 1.. = slot.swap(0, Relaxed) {
                emit(
                    notes,
                    Event::IoDestroyHandle {
                        handle: IoHandleId(handle),
                    },
                );
            }
        }
    }

    /// The definition of a handle.
    fn handle(
        number: i32,
        way: Way,
        file: u32,
        flags: i32,
        parent: u32,
        is_inherited: bool,
    ) -> Option<IoHandleId> {
        IS_TRACING.load(Relaxed).then_some(())?;
        let at_first = if is_inherited { flags } else { 0 };
        io::handle(file, |file| Definition::IoHandle {
            file,
            parent,
            paradigm: if way == Way::Directly { POSIX } else { STREAMS },
            descriptor: number as u32,
            is_directory: flags::is_directory(flags),
            is_inherited,
            mode: flags::mode(at_first).0,
            status: flags::status(at_first).0,
        })
    }

    /// Puts a handle into the trace, ahead of the call that needs it.
    #[cold]
    fn announce(&self, number: i32, way: Way) -> Option<IoHandleId> {
        let is_inherited = !self.has(state::OWN) && (way == Way::Directly || number <= 2);
        let (flags, parent) = (self.flags.load(Relaxed), self.parent.load(Relaxed));
        let handle = Self::handle(number, way, self.file()?, flags, parent, is_inherited)?;
        // A thread that finds the handle reads the clock later than these notes did.
        let notes = Notes::now();
        notes.is_tracing().then_some(())?;
        let won = self.handles[way as usize].compare_exchange(0, handle.0, AcqRel, Acquire);
        if won.is_ok() && !is_inherited {
            emit(&notes, flags::creation(handle, flags));
        }
        Some(won.map_or_else(IoHandleId, |_| handle))
    }
}

/// A descriptor that a call has just made. Definitions come first, since notes must not wait.
pub(crate) struct Fresh {
    descriptor: &'static Descriptor,
    way: Way,
    name: Name,
    flags: i32,
    parent: Option<IoHandleId>,
    handle: Option<IoHandleId>,
}

impl Fresh {
    #[inline]
    pub fn new(
        number: i32,
        way: Way,
        name: Name,
        flags: i32,
        parent: Option<IoHandleId>,
    ) -> Option<Self> {
        let (file, in_trace) = (name.entry.handle, parent.unwrap_or_default().0);
        Some(Self {
            descriptor: make(number)?,
            handle: Descriptor::handle(number, way, file, flags, in_trace, false),
            way,
            name,
            flags,
            parent,
        })
    }

    /// A duplicate of `old`.
    pub fn like(old: &Descriptor, number: i32, flags: i32) -> Option<Self> {
        let name = Name {
            entry: old.file.get()?,
            is_path: old.has(state::HAS_PATH),
        };
        let parent = (old.has(state::BENEATH_MPI)).then(|| IoHandleId(old.parent.load(Relaxed)));
        Self::new(number, Way::Directly, name, flags, parent)
    }

    /// Enters it into the table, and into the trace with `event`.
    pub fn note(
        &self,
        notes: &Notes,
        ticks: u64,
        event: impl FnOnce(IoHandleId) -> Event<'static>,
    ) {
        self.descriptor.release(notes);
        self.descriptor.describe(self.name, self.flags, self.parent);
        if let Some(handle) = self.handle.filter(|_| notes.is_tracing()) {
            emit(notes, event(handle));
            self.descriptor.handles[self.way as usize].store(handle.0, Release);
        }
        tally_other(notes, self.name.entry.handle, ticks);
    }
}

/// Counts a call that moves no data.
#[inline(never)]
pub(crate) fn tally_other(notes: &Notes, file: u32, ticks: u64) {
    notes.tally(file, Class::new(false, Access::Other, 0), 0, ticks);
}

/// The number `number` no longer means what it did, and no call is recorded for that.
pub(crate) fn release_unseen(call: &mut Call, number: i32) {
    if let Some(descriptor) = make(number) {
        let is_traced = descriptor.handles.iter().any(|it| it.load(Relaxed) != 0);
        let can_tell = is_traced && call.can_record_tidying();
        descriptor.release(&if can_tell {
            Notes::now()
        } else {
            Notes::none()
        });
    }
}
