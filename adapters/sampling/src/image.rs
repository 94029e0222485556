//! Reads the headers of a loaded file without asking the loader.

use crate::probe;
use framehop::ExplicitModuleSectionInfo;
use libc::{Elf64_Ehdr, Elf64_Phdr, PF_X, PT_GNU_EH_FRAME, PT_LOAD, PT_NOTE};
use partitur_runtime::mappings::Mapping;
use partitur_runtime::stacks;
use std::ops::Range;

/// `.eh_frame_hdr` of version 1, with a signed 32-bit distance to `.eh_frame`.
const TABLE_HEAD: [u8; 2] = [1, 0x1b];

/// A loaded ELF file.
pub(crate) struct Image {
    pub bias: usize,
    segments: &'static [Elf64_Phdr],
}

impl Image {
    /// The file whose header is at `start`, if that is the one that has `code` mapped. A file can
    /// have its first page mapped several times.
    pub fn at(start: usize, code: &Mapping) -> Option<Self> {
        let bytes = probe::bytes(start..start + size_of::<Elf64_Ehdr>())?;
        bytes.starts_with(b"\x7fELF\x02").then_some(())?;
        // SAFETY: the bytes begin a page, and any will do for these plain structures.
        let segments = unsafe {
            let header = &*bytes.as_ptr().cast::<Elf64_Ehdr>();
            let first = start.checked_add(header.e_phoff as usize)?;
            let size = usize::from(header.e_phnum) * size_of::<Elf64_Phdr>();
            let (_, segments, _) = probe::bytes(first..first.checked_add(size)?)?.align_to();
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

    pub fn build_id(&self) -> Option<&'static [u8]> {
        let mut notes = self.segments(PT_NOTE).filter_map(probe::bytes);
        notes.find_map(stacks::build_id_in)
    }

    /// The bytes of its program headers.
    pub fn headers(&self) -> Option<&'static [u8]> {
        let Range { start, end } = self.segments.as_ptr_range();
        probe::bytes(start.addr()..end.addr())
    }

    pub fn sections(&self) -> Option<ExplicitModuleSectionInfo<&'static [u8]>> {
        let index = self.segments(PT_GNU_EH_FRAME).next()?;
        let head = probe::bytes(index.start..index.start.checked_add(8)?)?;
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
            eh_frame_hdr: Some(unsafe { probe::trusted(index) }),
            // SAFETY: as above.
            eh_frame: Some(unsafe { probe::trusted(frames) }),
            ..Default::default()
        })
    }
}
