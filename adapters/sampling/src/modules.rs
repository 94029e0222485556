//! The executable and its libraries, found when a frame first lies in them.
//!
//! A sample may interrupt the loader, so nothing here asks it. The kernel's list of mappings leads
//! to a module's headers, and those to its unwind tables.

use crate::image::Image;
use crate::probe;
use framehop::{MustNotAllocateDuringUnwind, Unwinder, UnwinderNative};
use partitur_runtime::mappings::{self, Mapping};
use partitur_runtime::{define_any, stacks, unloads};
use partitur_spool::memory::Link;
use partitur_spool::{Definition, NONE};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

pub(crate) type Tables = UnwinderNative<&'static [u8], MustNotAllocateDuringUnwind>;

pub(crate) struct Module {
    code: Range<usize>,
    /// What loading has added to the file's addresses; None for code that is in no file.
    bias: Option<usize>,
    path: &'static [u8],
    build_id: &'static [u8],
    /// A copy of its build id, or else of its program headers, and where that is.
    mark: Option<(usize, &'static [u8])>,
    /// Whether it came with the program, and so cannot go without a call of `dlclose`.
    is_initial: bool,
    /// The count of [`unloads`] at which it was last found in place.
    seen_at: AtomicU64,
    id: AtomicU32,
    pub tables: Tables,
    pub is_ours: bool,
    /// Whether it is the C library.
    pub is_system: bool,
    older: Link<Module>,
}

static MODULES: Link<Module> = Link::empty();
/// The biases of the modules that came with the program.
static INITIAL: OnceLock<Vec<usize>> = OnceLock::new();

/// Call this only if every `dlclose` passes through us.
pub(crate) fn note_initial() {
    let mut biases = Vec::new();
    partitur_runtime::objects::for_each(|object| biases.push(object.bias));
    let _ = INITIAL.set(biases);
}

fn keep(bytes: &[u8]) -> &'static [u8] {
    Vec::from(bytes).leak()
}

impl Module {
    fn new(mapping: &Mapping, image: Option<Image>) -> Self {
        let (code, mut tables) = (mapping.range.clone(), Tables::new());
        let bias = image.as_ref().map(|image| image.bias);
        let build_id = image.as_ref().and_then(Image::build_id);
        let headers = image.as_ref().and_then(Image::headers);
        if let Some((sections, bias)) = image.as_ref().and_then(Image::sections).zip(bias) {
            let range = code.start as u64..code.end as u64;
            tables.add_module(framehop::Module::new(
                String::new(),
                range,
                bias as u64,
                sections,
            ));
        }
        let holds = |function: *const ()| code.contains(&function.addr());
        let is_vdso = mapping.path == b"[vdso]";
        let is_initial = |bias| INITIAL.get().is_some_and(|biases| biases.contains(&bias));
        Self {
            bias: bias.filter(|_| !is_vdso),
            path: bias.map_or(b"[generated code]", |_| keep(mapping.path)),
            build_id: keep(build_id.unwrap_or_default()),
            mark: (build_id.or(headers)).map(|mark| (mark.as_ptr().addr(), keep(mark))),
            is_initial: bias.is_some_and(is_initial),
            seen_at: unloads().into(),
            id: NONE.into(),
            tables,
            is_ours: holds(keep as *const ()),
            is_system: holds(libc::gnu_get_libc_version as *const ()),
            older: Link::empty(),
            code,
        }
    }

    #[inline]
    pub fn holds(&self, address: usize) -> bool {
        self.code.contains(&address)
    }

    /// The id of its definition.
    #[inline]
    pub fn id(&self) -> u32 {
        let (path, build_id) = (self.path, self.build_id);
        if self.id.load(Acquire) == NONE {
            // Release: whoever sees the id must also see its definition.
            (self.id).store(define_any(Definition::Module { path, build_id }), Release);
        }
        self.id.load(Acquire)
    }

    /// What its file calls `address`.
    #[inline]
    pub fn own_address(&self, address: usize) -> u32 {
        self.bias
            .map_or(0, |bias| address.wrapping_sub(bias) as u32)
    }

    /// Its code at `address`, if signal handlers may return there.
    #[inline]
    pub fn system_word(&self, address: usize) -> Option<u64> {
        let range = address..address.checked_add(8)?;
        let bytes = match self.bias {
            // An emulator has a page of its own for that.
            None => probe::bytes(range)?,
            // SAFETY: the code of the C library can be read.
            Some(_) if self.is_system && self.holds(range.end) => unsafe { probe::trusted(range) },
            Some(_) => return None,
        };
        Some(u64::from_le_bytes(*bytes.first_chunk()?))
    }

    fn has_its_mark(&self) -> bool {
        (self.mark).is_none_or(|(at, mark)| probe::bytes(at..at + mark.len()) == Some(mark))
    }

    /// The C library unloads some modules by itself, and another may be at the same place by now.
    fn is_in_place(&self) -> bool {
        let now = unloads();
        if self.seen_at.load(Relaxed) == now {
            return self.is_initial || self.has_its_mark();
        }
        let is_certain = !self.build_id.is_empty() && self.has_its_mark();
        is_certain
            .then(|| self.seen_at.store(now, Relaxed))
            .is_some()
    }
}

fn known() -> impl Iterator<Item = &'static Module> {
    std::iter::successors(MODULES.get(), |module| module.older.get())
}

/// The module that holds `address`, if it has been met before.
#[inline]
pub(crate) fn find(address: usize) -> Option<&'static Module> {
    known().find(|module| module.holds(address) && module.is_in_place())
}

/// The module that holds `address`, from the kernel's list.
#[cold]
pub(crate) fn discover(address: usize) -> Option<&'static Module> {
    let search = || {
        // The latest mappings of first pages.
        let (mut buffer, mut headers) = (vec![0; mappings::LINE], [0; 4]);
        let mapping = mappings::find(address, &mut buffer, |mapping| {
            if mapping.offset == 0 && !mapping.path.is_empty() {
                headers.rotate_right(1);
                headers[0] = mapping.range.start;
            }
        })?;
        let mut starts = headers.into_iter().filter(|_| !mapping.path.is_empty());
        let image = starts.find_map(|start| Image::at(start, &mapping));
        mapping.is_code.then(|| add(&mapping, image))
    };
    // Many threads may have waited for the one that has found it.
    stacks::with_private_heap(|| find(address).or_else(search))?
}

fn add(mapping: &Mapping, image: Option<Image>) -> &'static Module {
    let is_same = |module: &&Module| {
        let is_same_file = match image {
            Some(_) => module.path == mapping.path,
            None => module.mark.is_none(),
        };
        module.code == mapping.range && is_same_file && module.has_its_mark()
    };
    if let Some(module) = known().find(is_same) {
        module.seen_at.store(unloads(), Relaxed);
        return module;
    }
    let module = Box::leak(Box::new(Module::new(mapping, image)));
    MODULES.push(module, &module.older);
    module
}
