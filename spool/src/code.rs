//! Regions that are known by an address until they are collected.

use crate::Region;

/// The bit of [`Region::flags`] that says its other fields hold a [`Code`]. OTF2 does not use it.
const UNNAMED: u32 = 1 << 31;

/// A place in machine code, whatever address it was loaded at.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Code<'a> {
    /// The path of the executable or library; empty for code that is in no file.
    pub module: &'a [u8],
    /// Tells this build of the module from others; empty if it has none.
    pub build_id: &'a [u8],
    /// The address that the module's symbols and debug information use.
    pub address: u32,
}

impl<'a> Region<'a> {
    /// This region, to be named after `code`. Its name is a pattern: `{function}` stands for the
    /// function there, and `{place}` for the file and line, or else the function.
    pub fn at(self, code: Code<'a>) -> Self {
        Self {
            canonical_name: code.build_id,
            file: code.module,
            line: code.address,
            flags: self.flags | UNNAMED,
            ..self
        }
    }

    /// The code that the region has yet to be named after.
    pub fn code(&self) -> Option<Code<'a>> {
        (self.flags & UNNAMED != 0).then_some(Code {
            module: self.file,
            build_id: self.canonical_name,
            address: self.line,
        })
    }

    /// This region once its code is looked up.
    pub fn named<'b>(
        &self,
        name: &'b [u8],
        canonical_name: &'b [u8],
        file: &'b [u8],
        line: u32,
    ) -> Region<'b> {
        Region {
            name,
            canonical_name,
            file,
            line,
            role: self.role,
            paradigm: self.paradigm,
            flags: self.flags & !UNNAMED,
        }
    }
}
