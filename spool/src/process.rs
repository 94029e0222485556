//! Whose spool it is, and whether that process still runs.

use nix::unistd::gethostname;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

/// Names a process among all that ever ran: a process id alone is reused.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct ProcessName {
    /// The host, with anything unusual in its name replaced. In a container that has process ids
    /// of its own, `+` and the number of their namespace follow.
    pub host: String,
    /// When it started, in the kernel's ticks since boot.
    pub started: u64,
    /// Its process id.
    pub pid: u32,
    /// Grows from each program that the process executes to the next.
    pub program: u64,
}

/// Whether a spool's process still runs.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Liveness {
    Running,
    Gone,
    /// It belongs to another host or container.
    Unknown,
}

fn this_host() -> io::Result<String> {
    /// The kernel's fixed number for the namespace that it boots with.
    const FIRST_NAMESPACE: u64 = 0xefff_fffc;
    let unusual = |c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c);
    let name = gethostname()?.to_string_lossy().replace(unusual, "-");
    Ok(match fs::metadata("/proc/self/ns/pid").map(|it| it.ino()) {
        Ok(FIRST_NAMESPACE) | Err(_) => name,
        Ok(namespace) => format!("{name}+{namespace}"),
    })
}

/// False without `/proc`, or with that of the namespace around ours.
fn proc_has_our_ids() -> bool {
    fs::read_link("/proc/self").is_ok_and(|it| *it == *std::process::id().to_string())
}

/// The start time from `/proc/<pid>/stat`, unless only a zombie is left.
fn start_time(pid: impl fmt::Display) -> Option<u64> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The second field is the command's name, which may hold anything.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let (state, threads, started) = (*fields.first()?, *fields.get(17)?, fields.get(19)?);
    // The main thread is also a zombie when it has ended before the others.
    (state != "Z" || threads != "1").then(|| started.parse().ok())?
}

impl ProcessName {
    /// What follows the name for its image.
    pub const IMAGE: &str = ".image";
    /// The same for an image that is being written.
    pub const DRAFT: &str = ".draft";
    /// The same for [`ProcessName::reserve`].
    pub const RESERVE: &str = ".reserve";

    /// The calling process; see the field for `program`.
    pub fn current(program: u64) -> io::Result<Self> {
        Ok(Self {
            host: this_host()?,
            started: start_time("self").unwrap_or(0),
            pid: std::process::id(),
            program,
        })
    }

    /// The processes that have an image in `folder`, oldest first on each host.
    pub fn all_in(folder: &Path) -> io::Result<Vec<Self>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.file_name();
            let name = file.to_str().and_then(|it| it.strip_suffix(Self::IMAGE));
            names.extend(name.and_then(Self::parse));
        }
        names.sort();
        Ok(names)
    }

    /// The name that is displayed as `text`.
    pub fn parse(text: &str) -> Option<Self> {
        let (rest, program) = text.rsplit_once('_')?;
        let (rest, started) = rest.rsplit_once('_')?;
        let (host, pid) = rest.rsplit_once('_')?;
        let name = Self {
            host: host.to_owned(),
            started: started.parse().ok()?,
            pid: pid.parse().ok()?,
            program: program.parse().ok()?,
        };
        (name.to_string() == text).then_some(name)
    }

    /// Its image in `folder`.
    pub fn image(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}{}", Self::IMAGE))
    }

    fn draft(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}{}", Self::DRAFT))
    }

    /// The file in `folder` that holds disk space for its results.
    pub fn reserve(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{self}{}", Self::RESERVE))
    }

    /// Replaces its image in `folder` by what `write` writes, all at once.
    pub fn save_image(
        &self,
        folder: &Path,
        write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let draft = self.draft(folder);
        let mut file = BufWriter::with_capacity(64 << 10, File::create(&draft)?);
        // Half a draft would only take room that the disk is short of.
        write(&mut file)
            .and_then(|()| file.flush())
            .and_then(|()| fs::rename(&draft, self.image(folder)))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    }

    /// The event file of one of its locations in `folder`.
    pub fn events(&self, folder: &Path, location: u32) -> PathBuf {
        folder.join(format!("{self}.{location}.evt"))
    }

    /// Whether it became `later` through `exec`.
    pub fn became(&self, later: &Self) -> bool {
        (&self.host, self.pid, self.started) == (&later.host, later.pid, later.started)
            && self.program < later.program
    }

    /// Whether it still runs.
    pub fn liveness(&self) -> Liveness {
        if !this_host().is_ok_and(|host| host == self.host) || !proc_has_our_ids() {
            Liveness::Unknown
        } else if start_time(self.pid) == Some(self.started) {
            Liveness::Running
        } else {
            Liveness::Gone
        }
    }
}

impl fmt::Display for ProcessName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}_{}_{}_{}",
            self.host, self.pid, self.started, self.program
        )
    }
}
