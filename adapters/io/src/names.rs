//! What files are called: the absolute form of the path that the program has used.
//!
//! A system call costs more than recording may, so the working directory and the directories
//! behind descriptors are remembered.

use crate::call::Call;
use crate::{descriptors, os};
use partitur_runtime::io::{self, MAX_PATH};
use partitur_spool::StoredEntry;
use partitur_spool::io::OTHER_FILES;
use partitur_spool::memory::Link;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

static DIRECTORY: Link<StoredEntry> = Link::empty();
static CHANGES: AtomicU64 = AtomicU64::new(0);
static IS_DISTRUSTED: AtomicBool = AtomicBool::new(false);

/// A file's definition.
#[derive(Clone, Copy)]
pub(crate) struct Name {
    pub entry: &'static StoredEntry,
    /// Whether its text is a path to this very file.
    pub is_path: bool,
}

impl Name {
    #[inline]
    fn new(text: &[u8]) -> Option<Self> {
        let entry = io::file(text)?;
        let stored = entry.entry().texts[0];
        let is_path = text.starts_with(b"/") && !stored.ends_with(b"*") && stored.starts_with(b"/");
        Some(Self { entry, is_path })
    }
}

pub(crate) fn forget_directory() {
    CHANGES.fetch_add(1, SeqCst);
    DIRECTORY.set(None);
}

pub(crate) fn change_directory(call: &mut Call) {
    call.forward();
    forget_directory();
}

/// The C library's walks through directories change the working one out of our sight.
pub(crate) fn distrust_directory() {
    IS_DISTRUSTED.store(true, Relaxed);
    forget_directory();
}

struct Path {
    bytes: [u8; MAX_PATH],
    len: usize,
}

impl Path {
    #[inline(always)]
    fn new() -> Self {
        Self {
            bytes: [0; _],
            len: 0,
        }
    }

    fn text(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or_default()
    }

    fn push(&mut self, text: &[u8]) -> Option<()> {
        let end = self.len + text.len();
        self.bytes.get_mut(self.len..end)?.copy_from_slice(text);
        self.len = end;
        Some(())
    }

    #[cold]
    fn ask_for_working_directory(&mut self) -> Option<()> {
        let changes = CHANGES.load(SeqCst);
        self.len = os::working_directory(&mut self.bytes)?;
        if !IS_DISTRUSTED.load(Relaxed) {
            DIRECTORY.set(io::directory(self.text()));
            // Another thread may have changed it meanwhile.
            if CHANGES.fetch_add(0, SeqCst) != changes {
                DIRECTORY.set(None);
            }
        }
        Some(())
    }

    fn start_at(&mut self, directory: i32) -> Option<()> {
        let known = match directory {
            libc::AT_FDCWD => DIRECTORY.get(),
            _ => descriptors::find(directory).and_then(|it| it.path()),
        };
        match known {
            Some(known) => self.push(known.entry().texts[0])?,
            None if directory == libc::AT_FDCWD => self.ask_for_working_directory()?,
            None => self.len = os::name_of(directory, &mut self.bytes)?,
        }
        self.len -= usize::from(self.text() == b"/");
        Some(())
    }

    fn follow(&mut self, directory: i32, path: &[u8]) -> Option<()> {
        // `..` undoes a name only if that is no symbolic link, as in the working directory.
        let mut can_go_up = directory == libc::AT_FDCWD;
        if !path.starts_with(b"/") {
            self.start_at(directory)?;
        }
        for part in path.split(|&byte| byte == b'/') {
            match part {
                b"" | b"." => {}
                b".." if can_go_up => {
                    self.len = self.text().iter().rposition(|&it| it == b'/').unwrap_or(0);
                }
                name => {
                    can_go_up = false;
                    self.push(b"/")?;
                    self.push(name)?;
                }
            }
        }
        if self.len == 0 {
            self.push(b"/")
        } else {
            Some(())
        }
    }
}

/// The name of `path`, seen from the descriptor `directory`. A temporary file is somewhere in it.
#[inline(never)]
pub(crate) fn of_path(directory: i32, path: &[u8], is_temporary: bool) -> Option<Name> {
    let mut whole = Path::new();
    let ending: &[u8] = if is_temporary { b"/(temporary)" } else { b"" };
    match whole
        .follow(directory, path)
        .and_then(|()| whole.push(ending))
    {
        Some(()) => Name::new(whole.text()),
        None => Name::new(OTHER_FILES.as_bytes()),
    }
}

/// The name of a descriptor that was opened out of our sight, unless it is no file or pipe.
#[cold]
pub(crate) fn of_descriptor(descriptor: i32) -> Option<Name> {
    let mut buffer = [0; MAX_PATH];
    let length = os::name_of(descriptor, &mut buffer);
    let name = length.and_then(|length| buffer.get(..length));
    let name = name.unwrap_or(OTHER_FILES.as_bytes());
    let is = |beginning: &str| name.starts_with(beginning.as_bytes());
    // These have numbers that differ from process to process.
    if is("pipe:") || is("socket:") || is("/dev/pts/") {
        let standard = ["(standard input)", "(standard output)", "(standard error)"];
        return match standard.get(descriptor as usize) {
            Some(standard) => Name::new(standard.as_bytes()),
            None if is("pipe:") => Name::new(b"(pipe)"),
            None if is("socket:") => None,
            None => Name::new(b"(terminal)"),
        };
    }
    let name = name.strip_suffix(b" (deleted)").unwrap_or(name);
    // The kernel calls an unnamed file `#` and its inode.
    match name.iter().rposition(|&byte| byte == b'/') {
        Some(slash) if length != Some(name.len()) && name.get(slash + 1) == Some(&b'#') => {
            of_path(libc::AT_FDCWD, name.get(..=slash)?, true)
        }
        _ if is("anon_inode:") => None,
        _ => Name::new(name),
    }
}
