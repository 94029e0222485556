//! Source files and lines, from DWARF's line tables.

use crate::file::File;
use addr2line::Context;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian, SectionId};
use object::{Object, ObjectSection};
use std::borrow::Cow;
use std::convert::Infallible;
use std::path::{Component, Path, PathBuf};

type Bytes = EndianSlice<'static, LittleEndian>;

/// The sections that lead to a line. Others are large, and may have to be unpacked.
const NEEDED: [SectionId; 10] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// A place in the source.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Source {
    /// The file's full path, where it was compiled.
    pub path: String,
    /// The path from the compiler's working directory on, if the file is below that, else the full
    /// one. It stays the same when a project is built somewhere else.
    pub file: String,
    /// Counts from 1; 0 for code that belongs to no one line.
    pub line: u32,
}

pub(crate) struct Lines(Context<Bytes>);

fn section(file: &File, id: SectionId) -> Result<Bytes, Infallible> {
    let section = file.elf.section_by_name(id.name());
    let section = section.filter(|_| NEEDED.contains(&id));
    let bytes = match section.and_then(|section| section.uncompressed_data().ok()) {
        Some(Cow::Borrowed(bytes)) => bytes,
        Some(Cow::Owned(bytes)) => bytes.leak(),
        None => &[],
    };
    Ok(EndianSlice::new(bytes, LittleEndian))
}

/// Without `.` and `..`. The file system cannot help: the path may be from another machine.
fn simplified(path: &str) -> PathBuf {
    let mut simple = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if simple.file_name().is_some() => _ = simple.pop(),
            component => simple.push(component),
        }
    }
    simple
}

impl Lines {
    pub fn of(file: &File) -> Option<Self> {
        file.elf.section_by_name(SectionId::DebugLine.name())?;
        let Ok(mut dwarf) = Dwarf::load(|id| section(file, id));
        if let Some(shared) = file.shared_debug_file() {
            let Ok(()) = dwarf.load_sup(|id| section(&shared, id));
        }
        Context::from_dwarf(dwarf).ok().map(Self)
    }

    pub fn source(&self, address: u64) -> Option<Source> {
        let location = self.0.find_location(address).ok()??;
        let path = simplified(location.file?);
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads();
        let directory = unit.and_then(|unit| Some(simplified(&unit.comp_dir?.to_string_lossy())));
        let file = directory.and_then(|directory| path.strip_prefix(directory).ok());
        Some(Source {
            file: file.unwrap_or(&path).display().to_string(),
            path: path.display().to_string(),
            line: location.line.unwrap_or(0),
        })
    }
}
