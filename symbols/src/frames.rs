//! All the functions that one instruction belongs to, the inlined ones included.

use crate::file::File;
use crate::lines::{Lines, Source};
use addr2line::gimli::{BaseAddresses, EhFrame, EhFrameHdr, LittleEndian, UnwindSection};
use object::{Object, ObjectSection};
use std::borrow::Cow;
use std::iter;

/// A function, stopped at some line.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Mangled if the compiler has noted that; empty if unknown.
    pub symbol: Cow<'static, [u8]>,
    /// Where the function is defined.
    pub definition: Source,
    /// The line that runs, or that calls the next frame.
    pub place: Source,
}

impl Lines {
    /// From the innermost on.
    pub(crate) fn frames(&self, address: u64) -> Option<Vec<Frame>> {
        let mut frames = self.0.find_frames(address).skip_all_loads().ok()?;
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads()?;
        let frames = iter::from_fn(|| frames.next().ok()?).map(|frame| {
            let place = (frame.location)
                .and_then(|it| Some(self.place(address, it.file?.as_ref(), it.line.unwrap_or(0))));
            let place = place.unwrap_or_default();
            let declared = (frame.dw_die_offset).and_then(|it| crate::lines::declaration(unit, it));
            let definition = declared.map_or_else(
                || Source {
                    line: 0,
                    ..place.clone()
                },
                |(path, line)| self.place(address, &path, line),
            );
            Frame {
                symbol: frame.function.map_or(&[][..], |it| it.name.slice()).into(),
                definition,
                place,
            }
        });
        Some(frames.collect())
    }
}

/// Where the function that holds `address` begins, by the unwind tables, which stripping leaves.
pub(crate) fn function_start(file: &File, address: u64) -> Option<u64> {
    let section = |name| {
        let section = file.elf.section_by_name(name)?;
        Some((section.address(), section.data().ok()?))
    };
    let ((index_at, index), (frames_at, frames)) =
        (section(".eh_frame_hdr")?, section(".eh_frame")?);
    let bases = BaseAddresses::default().set_eh_frame_hdr(index_at);
    let bases = bases.set_eh_frame(frames_at);
    let index = EhFrameHdr::new(index, LittleEndian).parse(&bases, 8).ok()?;
    let frames = EhFrame::new(frames, LittleEndian);
    let entry =
        (index.table()?).fde_for_address(&frames, &bases, address, EhFrame::cie_from_offset);
    Some(entry.ok()?.initial_address())
}
