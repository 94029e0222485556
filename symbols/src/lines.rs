//! Source files and lines, from DWARF's line tables.

use crate::file::File;
use addr2line::Context;
use addr2line::gimli::{
    AttributeValue, DW_AT_abstract_origin, DW_AT_decl_file, DW_AT_decl_line, DW_AT_specification,
    DwAt, Dwarf, EndianSlice, LittleEndian, SectionId, UnitOffset, UnitRef,
};
use object::{Object, ObjectSection};
use std::borrow::Cow;
use std::convert::Infallible;
use std::ffi::OsStr;
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

pub(crate) type Bytes = EndianSlice<'static, LittleEndian>;

/// More steps from a function to its declaration than any compiler makes; damage can make a circle.
const MAX_ORIGINS: usize = 8;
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

pub(crate) struct Lines(pub Context<Bytes>);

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
fn simplified(path: &Path) -> PathBuf {
    let mut simple = PathBuf::new();
    for component in path.components() {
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

    pub fn place(&self, address: u64, path: &Path, line: u32) -> Source {
        let path = simplified(path);
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads();
        let directory = unit.and_then(|unit| Some(simplified(path_of(unit.comp_dir?))));
        let file = directory.and_then(|directory| path.strip_prefix(directory).ok());
        Source {
            file: file.unwrap_or(&path).display().to_string(),
            path: path.display().to_string(),
            line,
        }
    }

    pub fn source(&self, address: u64) -> Option<Source> {
        let location = self.0.find_location(address).ok()??;
        Some(self.place(address, location.file?.as_ref(), location.line.unwrap_or(0)))
    }

    pub fn definition(&self, address: u64) -> Option<Source> {
        let mut frames = self.0.find_frames(address).skip_all_loads().ok()?;
        let outermost = iter::from_fn(|| frames.next().ok()?).last()?;
        let unit = self.0.find_dwarf_and_unit(address).skip_all_loads()?;
        let declared = (outermost.dw_die_offset).and_then(|function| declaration(unit, function));
        let first = (outermost.location)
            .and_then(|it| Some((PathBuf::from(it.file?), it.line.unwrap_or(0))));
        // For a function that it has built in, such as `malloc`, GCC names the header.
        let is_there = |(path, _): &(PathBuf, u32)| {
            first
                .as_ref()
                .is_none_or(|(other, _)| path.file_name() == other.file_name())
        };
        let (path, line) = declared.filter(is_there).or(first)?;
        Some(self.place(address, &path, line))
    }
}

/// The file and the line that the debug information gives for a function.
pub(crate) fn declaration(unit: UnitRef<Bytes>, function: UnitOffset) -> Option<(PathBuf, u32)> {
    let number = |name| inherited(unit, function, name)?.udata_value();
    let path = file_path(unit, number(DW_AT_decl_file)?)?;
    Some((path, number(DW_AT_decl_line)? as u32))
}

/// An attribute of a function, or of the inline function or the declaration that it stands for.
fn inherited(
    unit: UnitRef<Bytes>,
    function: UnitOffset,
    name: DwAt,
) -> Option<AttributeValue<Bytes>> {
    let entries = iter::successors(unit.entry(function).ok(), |entry| {
        match (entry.attr_value(DW_AT_abstract_origin)).or(entry.attr_value(DW_AT_specification))? {
            AttributeValue::UnitRef(other) => unit.entry(other).ok(),
            _ => None,
        }
    });
    entries
        .take(MAX_ORIGINS)
        .find_map(|entry| entry.attr(name).map(|it| it.raw_value()))
}

fn file_path(unit: UnitRef<Bytes>, index: u64) -> Option<PathBuf> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(index)?;
    let directory = file
        .directory(header)
        .and_then(|it| unit.attr_string(it).ok());
    let parts = [
        unit.comp_dir,
        directory,
        Some(unit.attr_string(file.path_name()).ok()?),
    ];
    Some(parts.into_iter().flatten().map(path_of).collect())
}

fn path_of(text: Bytes) -> &'static Path {
    OsStr::from_bytes(text.slice()).as_ref()
}
