//! The executable and its libraries, found when a frame first lies in them.
//!
//! A sample may interrupt the loader, so nothing here asks it. The kernel's list of mappings leads
//! to a module's headers, and those to its unwind tables.

use crate::memory::{self, PAGE};
use framehop::{ExplicitModuleSectionInfo, MustNotAllocateDuringUnwind, Unwinder, UnwinderNative};
use libc::{Elf64_Ehdr, Elf64_Phdr, PF_X, PT_GNU_EH_FRAME, PT_LOAD, PT_NOTE};
use partitur_runtime::{define_any, stacks, unloads};
use partitur_spool::memory::Link;
use partitur_spool::{Definition, NONE};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

pub(crate) type Tables = UnwinderNative<&'static [u8], MustNotAllocateDuringUnwind>;

/// `.eh_frame_hdr` of version 1, with a signed 32-bit distance to `.eh_frame`.
const TABLE_HEAD: [u8; 2] = [1, 0x1b];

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

/// A line of `/proc/self/maps`.
#[derive(Debug, PartialEq)]
struct Mapping<'a> {
    range: Range<usize>,
    is_code: bool,
    offset: usize,
    path: &'a [u8],
}

impl<'a> Mapping<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let hex = |text| usize::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
        let mut fields = line.strip_suffix(b"\n")?.splitn(6, |&byte| byte == b' ');
        let mut range = fields.next()?.split(|&byte| byte == b'-');
        Some(Self {
            range: hex(range.next()?)?..hex(range.next()?)?,
            is_code: fields.next()?.contains(&b'x'),
            offset: hex(fields.next()?)?,
            path: fields.nth(2).map_or(&[], |path| {
                let path = path.trim_ascii_start();
                path.strip_suffix(b" (deleted)").unwrap_or(path)
            }),
        })
    }
}

/// A loaded ELF file.
struct Image {
    bias: usize,
    segments: &'static [Elf64_Phdr],
}

impl Image {
    /// The file whose header is at `start`, if that is the one that has `code` mapped. A file can
    /// have its first page mapped several times.
    fn at(start: usize, code: &Mapping) -> Option<Self> {
        let bytes = memory::bytes(start..start + size_of::<Elf64_Ehdr>())?;
        bytes.starts_with(b"\x7fELF\x02").then_some(())?;
        // SAFETY: the bytes begin a page, and any will do for these plain structures.
        let segments = unsafe {
            let header = &*bytes.as_ptr().cast::<Elf64_Ehdr>();
            let first = start.checked_add(header.e_phoff as usize)?;
            let size = usize::from(header.e_phnum) * size_of::<Elf64_Phdr>();
            let (_, segments, _) = memory::bytes(first..first.checked_add(size)?)?.align_to();
            segments
        };
        let shift = |it: &Elf64_Phdr| it.p_vaddr.wrapping_sub(it.p_offset) as usize;
        let loaded = |it: &&Elf64_Phdr| it.p_type == PT_LOAD;
        let bias = start.wrapping_sub(shift(segments.iter().find(loaded)?));
        let mut texts = segments
            .iter()
            .filter(loaded)
            .filter(|it| it.p_flags & PF_X != 0);
        let origin = code.range.start.wrapping_sub(code.offset);
        (texts.any(|it| bias.wrapping_add(shift(it)) == origin)).then_some(Self { bias, segments })
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        let wanted = self.segments.iter().filter(move |it| it.p_type == kind);
        wanted.map(|segment| {
            let start = self.bias.wrapping_add(segment.p_vaddr as usize);
            start..start.saturating_add(segment.p_filesz as usize)
        })
    }

    fn build_id(&self) -> Option<&'static [u8]> {
        let mut notes = self.segments(PT_NOTE).filter_map(memory::bytes);
        notes.find_map(stacks::build_id_in)
    }

    fn sections(&self) -> Option<ExplicitModuleSectionInfo<&'static [u8]>> {
        let index = self.segments(PT_GNU_EH_FRAME).next()?;
        let head = memory::bytes(index.start..index.start.checked_add(8)?)?;
        head.starts_with(&TABLE_HEAD).then_some(())?;
        let distance = i32::from_le_bytes(*head.last_chunk()?);
        let start = (index.start + 4).wrapping_add_signed(distance as isize);
        let frames = start..self.segments(PT_LOAD).find(|it| it.contains(&start))?.end;
        let own = |range: &Range<usize>| {
            let [start, end] = [range.start, range.end].map(|it| it.wrapping_sub(self.bias));
            Some(start as u64..end as u64)
        };
        Some(ExplicitModuleSectionInfo {
            eh_frame_hdr_svma: own(&index),
            eh_frame_svma: own(&frames),
            // SAFETY: both are loaded, and are used only while `Module::is_in_place`.
            eh_frame_hdr: Some(unsafe { memory::trusted(index) }),
            // SAFETY: as above.
            eh_frame: Some(unsafe { memory::trusted(frames) }),
            ..Default::default()
        })
    }
}

fn keep(bytes: &[u8]) -> &'static [u8] {
    Vec::from(bytes).leak()
}

impl Module {
    fn new(mapping: &Mapping, image: Option<Image>) -> Self {
        let (code, mut tables) = (mapping.range.clone(), Tables::new());
        let bias = image.as_ref().map(|image| image.bias);
        let build_id = image.as_ref().and_then(Image::build_id);
        let headers = image.as_ref().and_then(|image| {
            let Range { start, end } = image.segments.as_ptr_range();
            memory::bytes(start.addr()..end.addr())
        });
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
            None => memory::bytes(range)?,
            // SAFETY: the code of the C library can be read.
            Some(_) if self.is_system && self.holds(range.end) => unsafe { memory::trusted(range) },
            Some(_) => return None,
        };
        Some(u64::from_le_bytes(*bytes.first_chunk()?))
    }

    fn has_its_mark(&self) -> bool {
        (self.mark).is_none_or(|(at, mark)| memory::bytes(at..at + mark.len()) == Some(mark))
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
        let mut maps = BufReader::with_capacity(PAGE, File::open("/proc/self/maps").ok()?);
        // The latest mappings of first pages.
        let (mut line, mut headers) = (Vec::new(), [0; 4]);
        loop {
            line.clear();
            maps.read_until(b'\n', &mut line).ok()?;
            let mapping = Mapping::parse(&line).filter(|it| it.range.start <= address)?;
            if mapping.offset == 0 && !mapping.path.is_empty() {
                headers.rotate_right(1);
                headers[0] = mapping.range.start;
            }
            if mapping.range.contains(&address) {
                let mut starts = headers.into_iter().filter(|_| !mapping.path.is_empty());
                let image = starts.find_map(|start| Image::at(start, &mapping));
                return mapping.is_code.then(|| add(&mapping, image));
            }
        }
    };
    stacks::with_private_heap(search)?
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_keeps_the_spaces_of_its_path() {
        let line = b"7f00-8f00 r-xp 00002000 fe:01 77     /my libs/a.so (deleted)\n";
        let expected = Mapping {
            range: 0x7f00..0x8f00,
            is_code: true,
            offset: 0x2000,
            path: b"/my libs/a.so",
        };
        assert_eq!(Mapping::parse(line), Some(expected));
        let anonymous = Mapping::parse(b"10-20 rw-p 00000000 00:00 0 \n").unwrap();
        assert!(anonymous.path.is_empty() && !anonymous.is_code);
        for end in 0..line.len() {
            assert_eq!(Mapping::parse(&line[..end]), None);
        }
    }
}
