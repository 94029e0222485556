//! The executable and the libraries that are loaded.

use crate::os;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, ptr, slice};

/// Where the name is of an object that the loader lists though it is gone, or 0.
static HALF_UNLOADED: AtomicUsize = AtomicUsize::new(0);

/// One loaded ELF object.
pub struct Object<'a> {
    /// As the loader was given it; empty for the executable.
    pub file: &'a CStr,
    /// What loading has added to the file's addresses.
    pub bias: usize,
    /// How many objects have been loaded so far, unloaded ones included.
    pub loads: u64,
    segments: &'a [libc::Elf64_Phdr],
}

/// A part of an object, as its program header describes it.
pub struct Segment {
    /// Where it is in memory.
    pub range: Range<usize>,
    /// `PF_R`, `PF_W` and `PF_X`.
    pub flags: u32,
    align: usize,
    /// Of the part that comes from the file.
    pub(crate) file_size: usize,
}

/// The name, type and content of each note in a segment.
pub(crate) fn notes_in(
    mut notes: &[u8],
    align: usize,
) -> impl Iterator<Item = (&[u8], u32, &[u8])> {
    iter::from_fn(move || {
        let [name_size, size, kind] = notes.as_chunks().0.first_chunk()?.map(u32::from_ne_bytes);
        let name_end = 12 + name_size as usize;
        let start = name_end.next_multiple_of(align);
        let end = start + size as usize;
        let note = (notes.get(12..name_end)?, kind, notes.get(start..end)?);
        notes = notes.get(end.next_multiple_of(align)..).unwrap_or_default();
        Some(note)
    })
}

impl<'a> Object<'a> {
    /// Its segments of one kind, such as `PT_LOAD`.
    pub fn segments(&self, kind: u32) -> impl Iterator<Item = Segment> {
        let wanted = self.segments.iter().filter(move |it| it.p_type == kind);
        wanted.map(|segment| {
            let start = self.bias.wrapping_add(segment.p_vaddr as usize);
            let end = start.saturating_add(segment.p_memsz as usize);
            Segment {
                range: start..end,
                flags: segment.p_flags,
                align: segment.p_align as usize,
                file_size: segment.p_filesz as usize,
            }
        })
    }

    /// From its first loaded byte to its last.
    pub fn extent(&self) -> Range<usize> {
        let ranges = self.segments(libc::PT_LOAD).map(|segment| segment.range);
        ranges
            .reduce(|all, next| all.start..next.end)
            .unwrap_or_default()
    }

    /// Its segment of one kind that holds `address`.
    pub fn segment_at(&self, kind: u32, address: usize) -> Option<Segment> {
        self.segments(kind).find(|it| it.range.contains(&address))
    }

    /// Whether `address` is in its code or data.
    pub fn contains(&self, address: usize) -> bool {
        self.segment_at(libc::PT_LOAD, address).is_some()
    }

    /// Whether its headers have been unmapped. Something else may have taken their place since.
    fn is_gone(&self) -> bool {
        let headers = self.segments.as_ptr_range();
        let words = [headers.start.addr(), headers.end.addr() - size_of::<u64>()];
        let has = |kind| self.segments(kind).next().is_some();
        !(words.into_iter().all(os::can_read) && has(libc::PT_LOAD) && has(libc::PT_DYNAMIC))
    }

    /// The content of the first note with this name and type.
    pub fn note(&self, name: &CStr, kind: u32) -> Option<&'a [u8]> {
        let mut notes =
            self.segments(libc::PT_NOTE)
                .flat_map(|Segment { range, align, .. }| {
                    let start = ptr::with_exposed_provenance(range.start);
                    // SAFETY: the segment is mapped for as long as the loader's description is borrowed.
                    let bytes = unsafe { slice::from_raw_parts(start, range.len()) };
                    notes_in(bytes, align.max(4))
                });
        let found = notes.find(|note| (note.0, note.1) == (name.to_bytes_with_nul(), kind));
        found.map(|note| note.2)
    }
}

/// An address in the loader, which in a static program is a part of the executable.
pub(crate) fn loader_address() -> usize {
    unsafe extern "C" {
        static _r_debug: c_int;
    }
    // SAFETY: the call only reads.
    match unsafe { libc::getauxval(libc::AT_BASE) } {
        // The kernel has started the loader as the program, or none. This variable is the second
        // choice, because an executable that uses it can have a copy.
        0 => (&raw const _r_debug).addr(),
        base => base as usize,
    }
}

/// In a new child: `dlclose` unmaps an object before it takes it off the list, and the thread that
/// was between the two is gone.
pub(crate) fn skip_half_unloaded() {
    let is_gone = |object: &Object| !object.file.is_empty() && object.is_gone();
    if let Some(name) = find_map(|object| is_gone(object).then_some(object.file.as_ptr())) {
        HALF_UNLOADED.store(name.addr(), Relaxed);
    }
}

/// Shows every object to `look`; see [`find_map`].
pub fn for_each(mut look: impl FnMut(&Object)) {
    find_map(|object| {
        look(object);
        None::<()>
    });
}

/// The first answer that `look` gives, in load order. No object comes or goes meanwhile, so `look`
/// must not ask the loader anything.
pub fn find_map<T>(mut look: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    type Visit<'a> = &'a mut dyn FnMut(&Object) -> bool;
    unsafe extern "C" fn each(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object that stays mapped during this call (the headers of
        // a half unloaded one are never read), and `visit` is the closure below.
        unsafe {
            let object = Object {
                file: CStr::from_ptr((*info).dlpi_name),
                bias: (*info).dlpi_addr as usize,
                loads: (*info).dlpi_adds,
                segments: slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into()),
            };
            (*visit.cast::<Visit>())(&object).into()
        }
    }
    let mut answer = None;
    let mut visit: Visit = &mut |object| {
        if object.file.as_ptr().addr() != HALF_UNLOADED.load(Relaxed) {
            answer = look(object);
        }
        answer.is_some()
    };
    // SAFETY: the callback takes what is passed here.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
    answer
}
