//! One runtime per process. A program, its plugins and the C library may each carry a copy; the
//! shared library or else the first to start measures, and the others forward to it.
//!
//! Executables export no symbols, so each copy advertises its [`Table`] in an ELF note.

use crate::dispatch::{self, Request};
use crate::event::Event;
use crate::heap::Service;
use crate::message::say;
use crate::objects::{self, Object};
use partitur_spool::Entry;
use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::{ptr, slice};

/// Changes with the meaning of anything that the table's functions take or return.
const VERSION: u32 = 1;

/// Its first two fields stay as they are in every version.
#[repr(C)]
pub(crate) struct Table {
    version: u32,
    /// In the first copy in load order: the copy that measures.
    primary: AtomicPtr<Table>,
    record: extern "C" fn(Event),
    request: extern "C" fn(Request, &RawEntry) -> u32,
    directory: extern "C" fn() -> *const c_char,
}

#[repr(C)]
struct RawEntry {
    kind: u32,
    numbers: [u32; partitur_spool::NUMBERS],
    texts: [*const u8; 3],
    lengths: [usize; 3],
}

static TABLE: Table = Table {
    version: VERSION,
    primary: AtomicPtr::new(ptr::null_mut()),
    record: serve_record,
    request: serve_request,
    directory: serve_directory,
};

// The note's content is the distance from itself to the table, which needs no relocation.
std::arch::global_asm!(
    ".pushsection .note.partitur,\"a\",@note",
    ".hidden {table}",
    ".balign 4",
    ".long 9, 4, 1",
    ".asciz \"partitur\"",
    ".balign 4",
    ".long {table} - .",
    // Earlier versions lack this second note, which leads to the recording of allocations.
    ".hidden {heap}",
    ".long 9, 4, 2",
    ".asciz \"partitur\"",
    ".balign 4",
    ".long {heap} - .",
    ".popsection",
    table = sym TABLE,
    heap = sym crate::heap::serve,
);

extern "C" fn serve_record(event: Event) {
    dispatch::record(event);
}

extern "C" fn serve_request(request: Request, raw: &RawEntry) -> u32 {
    // SAFETY: `Table::request` took them from slices that it still borrows.
    let texts = [0, 1, 2].map(|i| unsafe { slice::from_raw_parts(raw.texts[i], raw.lengths[i]) });
    dispatch::request(
        request,
        &Entry {
            kind: raw.kind,
            numbers: raw.numbers,
            texts,
        },
    )
}

extern "C" fn serve_directory() -> *const c_char {
    dispatch::directory().map_or(ptr::null(), CStr::as_ptr)
}

impl Table {
    pub fn record(&self, event: Event) {
        (self.record)(event);
    }

    pub fn request(&self, request: Request, entry: &Entry) -> u32 {
        let (texts, lengths) = (
            entry.texts.map(<[u8]>::as_ptr),
            entry.texts.map(<[u8]>::len),
        );
        (self.request)(
            request,
            &RawEntry {
                kind: entry.kind,
                numbers: entry.numbers,
                texts,
                lengths,
            },
        )
    }

    pub fn directory(&self) -> Option<&'static CStr> {
        let directory = (self.directory)();
        // SAFETY: it comes from a `'static` string.
        (!directory.is_null()).then(|| unsafe { CStr::from_ptr(directory) })
    }
}

/// The table that an object advertises.
fn table_in(object: &Object) -> Option<*const Table> {
    advertised(object, 1)
}

/// Where the copy that has this table records allocations.
pub(crate) fn heap_service_of(table: &Table) -> Option<Service> {
    objects::find_map(|object| {
        table_in(object).filter(|&found| ptr::eq(found, table))?;
        advertised(object, 2).map(Service::at)
    })
}

fn advertised<T>(object: &Object, note: u32) -> Option<*const T> {
    let content = object.note(c"partitur", note)?;
    let distance = i32::from_ne_bytes(*content.first_chunk()?) as isize;
    Some(ptr::with_exposed_provenance(
        content.as_ptr().addr().wrapping_add_signed(distance),
    ))
}

pub(crate) fn is_library(file: &CStr) -> bool {
    file.to_string_lossy()
        .rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with("libpartitur.so"))
}

/// Keeps `dlclose` from unmapping an object, and says whether it is still there.
fn make_permanent(file: &CStr) -> bool {
    // The executable has no name, and our own library is linked to be permanent. Not calling the
    // loader for them matters when its lock is held by a constructor that waits for this thread.
    let is_permanent = file.is_empty() || is_library(file);
    // SAFETY: with RTLD_NOLOAD no code is loaded or run.
    is_permanent
        || !unsafe {
            libc::dlopen(
                file.as_ptr(),
                libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            )
        }
        .is_null()
}

/// The copy that measures, unless it is this one.
pub(crate) fn elect() -> Option<&'static Table> {
    // The library would take what another copy allocates here for the program's.
    let service = |object: &Object| advertised(object, 2).filter(|_| is_library(object.file));
    let Some(library) = objects::find_map(service).map(Service::at) else {
        return vote();
    };
    let mut primary = None;
    library.call(0, 0, || {
        primary = vote();
        0
    });
    primary
}

fn vote() -> Option<&'static Table> {
    // Each copy's table and file, in load order.
    let mut copies = Vec::new();
    objects::for_each(|object| {
        copies.extend(table_in(object).map(|table| (table, object.file.to_owned())));
    });
    let own = (&raw const TABLE).cast_mut();
    let first = copies.iter().find(|(_, file)| make_permanent(file))?.0;
    // SAFETY: the first copy is permanent now, and its first two fields are as here.
    let ballot = unsafe { &(*first).primary };
    // The library's adapters need more than the table offers, so it stands wherever it is loaded.
    let library = copies.iter().find(|(_, file)| is_library(file));
    let (candidate, file) =
        library.or_else(|| copies.iter().find(|(table, _)| ptr::eq(*table, own)))?;
    if ballot.load(Acquire).is_null() {
        make_permanent(file);
    }
    let primary = ballot
        .compare_exchange(ptr::null_mut(), candidate.cast_mut(), AcqRel, Acquire)
        .err()
        .unwrap_or(candidate.cast_mut());
    if primary == own {
        return None;
    }
    // SAFETY: a copy is made permanent before it stands; the rest is read only if it matches.
    unsafe {
        if (*primary).version == VERSION {
            return Some(&*primary);
        }
    }
    say(format_args!(
        "warning: this process holds two versions of partitur that cannot work together, so each writes its own experiment"
    ));
    None
}
