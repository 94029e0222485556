//! A spool while it is written: its segments and their backing.

use crate::Loss;
use crate::layout::{
    Buffer, Header, Location, Node, NodeCounter, RecordKind, Segment, SegmentKind, VERSION, flags,
};
use crate::memory::{self, Link, Pages, Zeroable};
use nix::fcntl::{OFlag, open, posix_fallocate};
use nix::sys::stat::{Mode, fstat};
use nix::unistd::{SysconfVar, sysconf};
use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{iter, ptr};

/// The spool of this process. It grows by segments, without a lock and without `malloc`.
pub struct Spool {
    header: &'static Header,
    segments: Segments,
}

struct Segments {
    /// Opened for each new segment: a descriptor held open could be closed and reused by the
    /// program.
    file: Link<&'static CStr>,
    /// Tells that file from one that has taken its name or its descriptor.
    inode: u64,
    page_size: usize,
    end: AtomicU64,
    /// The bytes of all segments but buffers.
    described: AtomicU64,
    newest: Link<Segment>,
}

impl Segments {
    /// Returns the segment's body, and whether it is in the file.
    fn add(&self, kind: SegmentKind, body: usize) -> Option<(&'static Segment, Pages, bool)> {
        let size = (size_of::<Segment>() + body).next_multiple_of(self.page_size);
        let offset = self.end.fetch_add(size as u64, Relaxed);
        let mapped = self
            .file
            .get()
            .and_then(|file| map_file(file, self.inode, offset, size));
        if kind != SegmentKind::Events {
            self.described.fetch_add(size as u64, Relaxed);
        }
        let in_file = mapped.is_some();
        let mut pages = mapped.or_else(|| Pages::private(size))?;
        if in_file && size < SPARSE_BELOW {
            pages.expect_sparse_use();
        }
        let segment: &Segment = pages.take()?;
        segment.size.store(size as u64, Relaxed);
        segment.used.store(size_of::<Segment>() as u64, Relaxed);
        segment
            .address
            .store(ptr::from_ref(segment).addr() as u64, Relaxed);
        segment.order.store(offset, Relaxed);
        // Release: a reader that sees the kind sees the words above.
        segment.kind.store(kind as u64, Release);
        self.newest.push(segment, &segment.older);
        Some((segment, pages, in_file))
    }
}

/// Larger segments are only made for threads that will fill them.
const SPARSE_BELOW: usize = 256 << 10;

/// Not on the heap: only mapped memory points to it, so a leak checker would fail the program.
fn leak_path(path: &Path) -> io::Result<&'static &'static CStr> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    let bytes = path.as_bytes_with_nul();
    let copy = || {
        let room = Pages::private(bytes.len())?.take_bytes(bytes.len())?;
        room.copy_from_slice(bytes);
        memory::leak(CStr::from_bytes_with_nul(room).ok()?)
    };
    Ok(copy().ok_or(io::ErrorKind::OutOfMemory)?)
}

fn map_file(path: &CStr, inode: u64, offset: u64, size: usize) -> Option<Pages> {
    let file = open(path, OFlag::O_RDWR | OFlag::O_CLOEXEC, Mode::empty()).ok()?;
    // Another thread of the program may close every descriptor and reuse the number meanwhile.
    let file = ManuallyDrop::new(file);
    let is_ours = || fstat(&*file).is_ok_and(|found| found.st_ino == inode);
    is_ours().then_some(())?;
    // Without blocks behind it, a store on a full disk would raise SIGBUS.
    let pages = posix_fallocate(&*file, offset as i64, size as i64)
        .ok()
        .and_then(|()| Pages::of_file(&*file, offset as i64, size));
    is_ours().then_some(())?;
    drop(ManuallyDrop::into_inner(file));
    pages
}

impl Spool {
    /// A spool in anonymous memory, which reaches a file only through [`Spool::copy_to`].
    pub fn in_memory() -> io::Result<&'static Self> {
        Self::new(Link::empty(), 0)
    }

    /// A spool that is a shared mapping of a new file, and so outlives the process.
    pub fn mapped(path: &Path) -> io::Result<&'static Self> {
        let inode = File::create_new(path)?.metadata()?.ino();
        let file = Link::empty();
        file.set(Some(leak_path(path)?));
        Self::new(file, inode)
    }

    fn new(file: Link<&'static CStr>, inode: u64) -> io::Result<&'static Self> {
        let page_size = sysconf(SysconfVar::PAGE_SIZE)?.ok_or(io::ErrorKind::Unsupported)? as usize;
        let segments = Segments {
            file,
            inode,
            page_size,
            end: AtomicU64::new(0),
            described: AtomicU64::new(0),
            newest: Link::empty(),
        };
        let out_of_memory = io::ErrorKind::OutOfMemory;
        let (segment, mut pages, in_file) = segments
            .add(SegmentKind::Header, size_of::<Header>())
            .ok_or(out_of_memory)?;
        let header: &Header = pages.take().ok_or(out_of_memory)?;
        header.version.store(VERSION, Relaxed);
        if in_file {
            header.flags.store(flags::MAPPED, Relaxed);
        } else {
            segments.file.set(None);
        }
        segment.used.fetch_add(size_of::<Header>() as u64, Release);
        Ok(memory::leak(Self { header, segments }).ok_or(out_of_memory)?)
    }

    /// Says that the file of a mapped spool is now at `path` too, and may leave its old place.
    pub fn moved_to(&self, path: &Path) -> io::Result<()> {
        if self.segments.file.get().is_some() {
            self.segments.file.set(Some(leak_path(path)?));
        }
        Ok(())
    }

    /// What holds for the whole process.
    pub fn header(&self) -> &'static Header {
        self.header
    }

    /// Whether the file holds all of the spool at every moment. A full disk ends that.
    pub fn is_mapped(&self) -> bool {
        self.header.flags.load(Relaxed) & flags::MAPPED != 0
    }

    /// Makes this a spool that has to be copied. A copy replaces the file, so it grows no more.
    pub fn leave_file(&self) {
        self.segments.file.set(None);
        self.header.flags.fetch_and(!flags::MAPPED, Relaxed);
    }

    /// The bytes that definitions and call trees take, at most.
    pub fn size_without_events(&self) -> u64 {
        self.segments.described.load(Relaxed)
    }

    /// Adds to a loss count, and says whether it is the first loss of its kind.
    pub fn lose(&self, loss: Loss, count: u64) -> bool {
        self.header.losses[loss as usize].fetch_add(count, Relaxed) == 0
    }

    fn segment(&self, kind: SegmentKind, body: usize) -> Option<(&'static Segment, Pages)> {
        let (segment, pages, in_file) = self.segments.add(kind, body)?;
        if !in_file && self.segments.file.get().is_some() {
            self.lose(Loss::SpoolSpace, 1);
            self.leave_file();
        }
        Some((segment, pages))
    }

    /// The bytes of a buffer's segment that are not for records.
    pub const BUFFER_OVERHEAD: usize = size_of::<Segment>() + size_of::<Buffer>();

    /// A new event buffer, and `capacity` bytes for its records.
    pub fn buffer(&self, capacity: usize) -> Option<(&'static Buffer, &'static mut [u8])> {
        let (_, mut pages) = self.segment(SegmentKind::Events, size_of::<Buffer>() + capacity)?;
        Some((pages.take()?, pages.take_bytes(capacity)?))
    }

    /// Writes an image of the spool while threads go on recording. Allocates nothing.
    pub fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        // Each kind refers only to those after it, so nothing in the copy can dangle.
        use SegmentKind::*;
        for kind in [Header, Events, Tree, Journal] {
            iter::successors(self.segments.newest.get(), |segment| segment.older.get())
                .filter(|segment| segment.kind.load(Acquire) == kind as u64)
                .try_for_each(|segment| copy_segment(segment, out))?;
        }
        Ok(())
    }
}

fn copy_segment(segment: &'static Segment, out: &mut impl Write) -> io::Result<()> {
    let mut body = segment.body().iter().map(|word| word.load(Acquire));
    // A buffer's header is read once, in field order, so that its fill matches the bytes copied.
    let mut buffer = [0; size_of::<Buffer>() / 8];
    let (buffer, rest) = if segment.kind.load(Relaxed) == SegmentKind::Events as u64 {
        buffer.fill_with(|| body.next().unwrap_or(0));
        (
            &buffer[..],
            buffer[std::mem::offset_of!(Buffer, fill) / 8] as u32 as usize,
        )
    } else {
        (
            &buffer[..0],
            segment.used.load(Acquire) as usize - size_of::<Segment>(),
        )
    };
    let used = size_of::<Segment>() + size_of_val(buffer) + rest;
    let size = used.next_multiple_of(64);
    let head = [
        segment.kind.load(Relaxed),
        size as u64,
        used as u64,
        segment.address.load(Relaxed),
        segment.order.load(Relaxed),
        0,
        0,
        0,
    ];
    let words = head
        .into_iter()
        .chain(buffer.iter().copied())
        .chain(body.take(rest.div_ceil(8)));
    words
        .chain(iter::repeat(0))
        .take(size / 8)
        .try_for_each(|word| out.write_all(&word.to_le_bytes()))
}

/// Appends records to segments of one kind, for one thread at a time.
pub struct Arena {
    spool: &'static Spool,
    kind: SegmentKind,
    segment: Cell<Option<&'static Segment>>,
    free: Cell<Pages>,
    next_size: Cell<usize>,
}

impl Arena {
    const FIRST_SIZE: usize = 8 << 10;
    const LARGEST_SIZE: usize = 16 << 20;

    /// An arena for call trees.
    pub fn for_trees(spool: &'static Spool) -> Self {
        Self::new(spool, SegmentKind::Tree)
    }

    pub(crate) fn new(spool: &'static Spool, kind: SegmentKind) -> Self {
        Self {
            spool,
            kind,
            segment: Cell::new(None),
            free: Cell::default(),
            next_size: Cell::new(Self::FIRST_SIZE),
        }
    }

    /// Whether the next tree record needs system calls.
    pub fn is_nearly_full(&self) -> bool {
        let free = self.free.take();
        let remaining = free.remaining();
        self.free.set(free);
        remaining < size_of::<Node>() + crate::layout::MAX_COUNTERS * size_of::<NodeCounter>()
    }

    /// Lets `write` take `size` bytes, and then publishes them.
    pub(crate) fn append<T>(
        &self,
        size: usize,
        write: impl FnOnce(&mut Pages) -> Option<T>,
    ) -> Option<T> {
        let mut free = self.free.take();
        if free.remaining() < size {
            let next_size = self.next_size.get();
            let (segment, pages) = self
                .spool
                .segment(self.kind, size.max(next_size - size_of::<Segment>()))?;
            self.next_size.set((next_size * 2).min(Self::LARGEST_SIZE));
            self.segment.set(Some(segment));
            free = pages;
        }
        let record = write(&mut free)?;
        self.free.set(free);
        let used = &self.segment.get()?.used;
        // Release: pairs with `copy_segment`, and orders the record before its length for a kill.
        used.store(used.load(Relaxed) + size as u64, Release);
        Some(record)
    }

    fn record<T: Zeroable>(
        &self,
        counters: usize,
        fill: impl FnOnce(&'static T),
    ) -> Option<&'static T> {
        self.append(
            size_of::<T>() + counters * size_of::<NodeCounter>(),
            |pages| {
                let record = pages.take()?;
                pages.take_slice::<NodeCounter>(counters)?;
                fill(record);
                Some(record)
            },
        )
    }

    /// A new location. Its root node must follow it.
    pub fn location(&self, index: u32) -> Option<&'static Location> {
        self.record(0, |location: &Location| {
            location.key.store(RecordKind::Location.key(index), Relaxed)
        })
    }

    /// A new node with [`Header::counters`] counters; a root has no owner.
    pub fn node(
        &self,
        key: u64,
        value: u64,
        owner: Option<&'static Node>,
    ) -> Option<&'static Node> {
        self.record(
            self.spool.header.counters.load(Relaxed) as usize,
            |node: &Node| {
                node.key.store(key, Relaxed);
                node.value.store(value, Relaxed);
                node.min.store(u64::MAX, Relaxed);
                node.owner.set(owner);
            },
        )
    }
}
