//! ELF files, and the search for the one that holds another's debug information.

use object::Object;
use object::read::elf::ElfFile64;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// A file that stays mapped for good, so that names can be borrowed from it.
pub(crate) struct File {
    pub path: PathBuf,
    pub elf: ElfFile64<'static>,
}

impl File {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a pipe would wait for its writer.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        // SAFETY: linkers replace a program's file and do not write into it. Whoever does write
        // into one breaks the processes that run it in the same way.
        let bytes: &[u8] = Box::leak(Box::new(unsafe {
            memmap2::Mmap::map(&fs::File::open(path)?)?
        }));
        Ok(Self {
            path: path.into(),
            elf: ElfFile64::parse(bytes).map_err(io::Error::other)?,
        })
    }

    pub fn build_id(&self) -> &'static [u8] {
        self.elf.build_id().ok().flatten().unwrap_or_default()
    }

    fn beside(&self, folder: &str, name: &[u8]) -> Option<PathBuf> {
        Some((self.path.parent()?.join(folder)).join(OsStr::from_bytes(name)))
    }

    /// The separate debug file of this very build, from the places where GDB looks.
    pub fn debug_file(&self) -> Option<Self> {
        let (id, link) = (self.build_id(), self.elf.gnu_debuglink().ok().flatten());
        let linked = link.into_iter().flat_map(|(name, _)| {
            let beside = self.beside("", name);
            let in_system = (beside.as_ref()).and_then(|path| {
                Some(Path::new(SYSTEM_DEBUG_FOLDER).join(path.strip_prefix("/").ok()?))
            });
            [beside, self.beside(".debug", name), in_system]
        });
        let belongs = |file: &Self| match id {
            [] => link.is_some_and(|(_, sum)| crc32fast::hash(file.elf.data()) == sum),
            id => file.build_id() == id,
        };
        let paths = linked.chain([by_build_id(id)]).flatten();
        paths
            .filter(|path| *path != self.path)
            .filter_map(|path| Self::open(&path).ok())
            .find(belongs)
    }

    /// The file into which `dwz` has moved what several debug files have in common.
    pub fn shared_debug_file(&self) -> Option<Self> {
        let (name, id) = self.elf.gnu_debugaltlink().ok()??;
        let paths = [self.beside("", name), by_build_id(id)]
            .into_iter()
            .flatten();
        paths
            .filter_map(|path| Self::open(&path).ok())
            .find(|file| file.build_id() == id)
    }
}

fn by_build_id(id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("{SYSTEM_DEBUG_FOLDER}/.build-id/{first:02x}/{rest}.debug").into())
}
