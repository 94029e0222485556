//! Why a program cannot be measured, as far as its file tells.

use nix::unistd::{getgid, getuid};
use object::elf::{self, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{LittleEndian, ReadCache, ReadRef};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The kernel reads no more of a script's first line.
const FIRST_LINE: u64 = 256;

/// The file that `execvp` runs.
fn find(program: &OsStr) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(program.into());
    }
    let is_program = |path: &PathBuf| {
        fs::metadata(path).is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    };
    let folders = env::var_os("PATH")?;
    let mut paths = env::split_paths(&folders).map(|folder| folder.join(program));
    paths.find(is_program)
}

fn interpreter<'a>(file: impl ReadRef<'a>) -> Option<&'a Path> {
    let start = file
        .read_bytes_at(0, file.len().ok()?.min(FIRST_LINE))
        .ok()?;
    let line = start.strip_prefix(b"#!")?.trim_ascii_start();
    Some(OsStr::from_bytes(line.split(u8::is_ascii_whitespace).next()?).as_ref())
}

/// Whether it is static and has no copy of partitur in it. None if it is no ELF file of 64 bits.
fn is_closed<'a>(file: impl ReadRef<'a>) -> Option<bool> {
    let header = FileHeader64::<LittleEndian>::parse(file).ok()?;
    let segments = header.program_headers(LittleEndian, file).ok()?;
    let has_loader = (segments.iter()).any(|it| it.p_type(LittleEndian) == elf::PT_INTERP);
    let notes = segments
        .iter()
        .filter_map(|it| it.notes(LittleEndian, file).ok()?);
    let has_copy = notes
        .flatten()
        .flatten()
        .any(|note| note.name() == b"partitur");
    // The loader itself has none either, and can be run.
    let dynamic = segments
        .iter()
        .find_map(|it| it.dynamic(LittleEndian, file).ok()?);
    let mut entries = dynamic.unwrap_or_default().iter();
    Some(
        !has_loader
            && !has_copy
            && !entries.any(|it| it.tag32(LittleEndian) == Some(elf::DT_SONAME)),
    )
}

fn obstacle_in(path: &Path, may_be_script: bool) -> Option<String> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let (name, file) = (path.display(), File::open(path).ok().map(ReadCache::new));
    if let Some(interpreter) = file.as_ref().and_then(interpreter) {
        return may_be_script.then(|| obstacle_in(interpreter, false))?;
    }
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    let is_set = |bit, owner, own| metadata.mode() & bit != 0 && owner != own;
    let privilege = [
        ("set-user-ID", is_set(0o4000, metadata.uid(), user)),
        ("set-group-ID", is_set(0o2000, metadata.gid(), group)),
    ];
    if let Some((kind, _)) = privilege.into_iter().find(|it| it.1) {
        return Some(format!(
            "{name} is {kind}, and the loader preloads nothing into such a program. Measure a copy that is not"
        ));
    }
    let file = &file?;
    if file.read_bytes_at(0, 5) == Ok(b"\x7fELF\x01") {
        return Some(format!(
            "{name} is a 32-bit program, which cannot load partitur. Build it for 64 bits"
        ));
    }
    is_closed(file)?.then(|| {
        format!("{name} is linked statically, so it cannot load partitur. Link it dynamically, or mark regions and link libpartitur.a into it")
    })
}

/// What keeps the loader from preloading the library into `program`, with a way out.
pub(super) fn obstacle(program: &OsStr) -> Option<String> {
    obstacle_in(&find(program)?, true)
}
