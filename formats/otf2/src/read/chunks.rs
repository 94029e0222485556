//! Walks the records of a chunked file through a small window.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::wire::{ChunkHeader, Frame, FrameError, Framing, Input};
use crate::{Error, ErrorKind, Result};

/// What one reader may hold.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    window: usize,
    keep_open: bool,
}

impl Budget {
    /// For each of `readers` readers that are used together.
    ///
    /// Few readers get windows that fit the processor's second cache. Many get small ones, and
    /// open their file for each refill so that they cannot run out of descriptors.
    pub(super) fn shared_by(readers: usize) -> Self {
        Self {
            window: ((16 << 20) / readers.max(1)).clamp(8 << 10, 128 << 10),
            keep_open: readers <= 128,
        }
    }
}

/// A position in a file, and the bytes around it. The window never crosses a chunk's end.
pub(super) struct Chunks {
    pub(super) window: Vec<u8>,
    /// Of the next record, in the window.
    pub(super) position: usize,
    pub(super) big_endian: bool,
    /// Set at the end mark and after an error.
    pub(super) is_done: bool,
    /// Where the window begins in the file.
    base: u64,
    /// Where the current chunk ends, or 0 before the first.
    chunk_end: u64,
    pub(super) file: ChunkedFile,
}

pub(super) struct ChunkedFile {
    pub(super) path: PathBuf,
    pub(super) chunk_size: u64,
    pub(super) len: u64,
    handle: Option<File>,
    budget: Budget,
}

/// The length of the file at `path`. Opening anything but a regular file could block for ever.
pub(super) fn regular_file_len(path: &Path) -> Result<u64> {
    let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() {
        return Err(Error::io(path, io::Error::other("not a regular file")));
    }
    Ok(metadata.len())
}

impl ChunkedFile {
    pub(super) fn read_at(&mut self, bytes: &mut [u8], offset: u64) -> Result<()> {
        let result = self
            .handle
            .take()
            .map_or_else(|| File::open(&self.path), Ok)
            .and_then(|file| {
                file.read_exact_at(bytes, offset)?;
                self.handle = self.budget.keep_open.then_some(file);
                Ok(())
            });
        result.map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.error(ErrorKind::Truncated, offset),
            _ => self.error(ErrorKind::Io(cause), offset),
        })
    }

    #[cold]
    pub(super) fn error(&self, kind: ErrorKind, offset: u64) -> Error {
        Error::new(kind).in_file(&self.path).at(offset)
    }
}

impl Chunks {
    pub(super) fn open(path: PathBuf, chunk_size: u64, budget: Budget) -> Result<Self> {
        let len = regular_file_len(&path)?;
        Ok(Self {
            window: Vec::new(),
            position: 0,
            big_endian: false,
            is_done: false,
            base: 0,
            chunk_end: 0,
            file: ChunkedFile {
                path,
                chunk_size,
                len,
                handle: None,
                budget,
            },
        })
    }

    /// The file offset of the next record.
    #[inline(always)]
    pub(super) fn offset(&self) -> u64 {
        self.base + self.position as u64
    }

    #[inline(always)]
    pub(super) fn input(&self, frame: Frame) -> Input<'_> {
        frame.input(&self.window, self.big_endian)
    }

    /// The next record, which is then wholly in the window. It stays the next one until
    /// `position` is set to its end.
    #[inline(always)]
    pub(super) fn peek(&mut self, framing: Framing) -> Result<Option<Frame>> {
        match Frame::find(&self.window, self.position, framing, self.big_endian) {
            Ok(frame) if !self.is_done => Ok(Some(frame)),
            _ => self.peek_further(framing),
        }
    }

    #[cold]
    fn peek_further(&mut self, framing: Framing) -> Result<Option<Frame>> {
        while !self.is_done {
            let step = match Frame::find(&self.window, self.position, framing, self.big_endian) {
                Ok(frame) => return Ok(Some(frame)),
                Err(FrameError::EndOfFile) => break,
                Err(FrameError::EndOfChunk) => self.enter_chunk(),
                Err(FrameError::Short(_)) if self.base == self.chunk_end => self.enter_chunk(),
                Err(FrameError::Short(needed)) => self.refill(self.offset(), needed),
                Err(FrameError::Damaged(what)) => Err(self.damaged(what)),
            };
            if step.is_err() {
                self.close();
            }
            step?;
        }
        self.close();
        Ok(None)
    }

    /// Ends reading at the next record, and says why.
    #[cold]
    pub(super) fn damaged(&mut self, what: &'static str) -> Error {
        self.is_done = true;
        self.file.error(ErrorKind::Damaged(what), self.offset())
    }

    /// Makes the first record of chunk `index` the next one.
    pub(super) fn jump_to_chunk(&mut self, index: u64) {
        self.window.clear();
        (self.position, self.is_done) = (0, false);
        self.base = index * self.file.chunk_size;
        self.chunk_end = self.base;
    }

    fn close(&mut self) {
        self.base = self.offset();
        (self.window, self.position, self.is_done) = (Vec::new(), 0, true);
        self.file.handle = None;
    }

    fn enter_chunk(&mut self) -> Result<()> {
        let start = self.chunk_end;
        if start + ChunkHeader::LEN as u64 > self.file.len {
            return Err(self.file.error(ErrorKind::Truncated, self.offset()));
        }
        self.chunk_end += self.file.chunk_size;
        self.refill(start, ChunkHeader::LEN as u64)?;
        let Some(header) = ChunkHeader::decode(&self.window) else {
            return Err(self.damaged("a chunk header is missing"));
        };
        (self.position, self.big_endian) = (ChunkHeader::LEN, header.big_endian);
        Ok(())
    }

    /// Moves the window to `offset`, with at least `needed` bytes in it.
    fn refill(&mut self, offset: u64, needed: u64) -> Result<()> {
        if needed > self.chunk_end - offset {
            return Err(self.damaged("a record runs past the end of its chunk"));
        }
        let available = self.chunk_end.min(self.file.len).saturating_sub(offset);
        if needed > available {
            return Err(self.file.error(ErrorKind::Truncated, offset));
        }
        let len = needed.max(self.file.budget.window as u64).min(available) as usize;
        self.window
            .reserve_exact(len.saturating_sub(self.window.len()));
        self.window.resize(len, 0);
        (self.base, self.position) = (offset, 0);
        self.file.read_at(&mut self.window, offset)
    }
}
