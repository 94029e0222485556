//! Fills chunks with records and flushes them as blocks. Every writer stands on this.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, mem};

use super::{Flush, FlushCallbacks, FlushDecision, MemoryCallbacks};
use crate::block::{self, Position};
use crate::wire::Output;
use crate::{Error, ErrorKind, FileType, LocationId, Result};

/// A buffer starts at this size and doubles, so that a quiet location takes little memory.
const FIRST_BUFFER: usize = 4096;

/// What the writers of one archive have in common.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) flush: Option<Box<dyn FlushCallbacks>>,
    pub(super) memory: Option<Box<dyn MemoryCallbacks>>,
    /// How many files were begun and are not completely written.
    pub(super) unfinished: AtomicUsize,
}

/// Records of one chunk that are still in memory.
pub(super) struct Block {
    /// All of its length may be filled.
    pub(super) buffer: Vec<u8>,
    pub(super) len: usize,
    pub(super) events: u64,
    at: Position,
}

impl Block {
    fn new(at: Position, buffer: Vec<u8>) -> Self {
        Self {
            buffer,
            len: 0,
            events: 0,
            at,
        }
    }

    fn end(&self) -> Position {
        self.at.advanced(self.len as u64, self.events)
    }
}

/// The file is open only during a flush, so any number of writers can exist at once.
pub(super) struct ChunkWriter {
    pub(super) block: Block,
    /// Full chunks that wait for a flush.
    held: Vec<Block>,
    path: PathBuf,
    chunk_size: u64,
    file: FileType,
    pub(super) location: LocationId,
    shared: Arc<Shared>,
    is_closed: bool,
}

impl ChunkWriter {
    pub(super) fn new(
        path: PathBuf,
        chunk_size: u64,
        file: FileType,
        location: LocationId,
        shared: Arc<Shared>,
    ) -> Self {
        shared.unfinished.fetch_add(1, Ordering::Relaxed);
        let block = Block::new(Position::START, Vec::new());
        Self {
            block,
            held: Vec::new(),
            path,
            chunk_size,
            file,
            location,
            shared,
            is_closed: false,
        }
    }

    pub(super) fn position(&self) -> Position {
        self.block.end()
    }

    pub(super) fn invalid(&self, reason: impl Into<String>) -> Error {
        Error::invalid(reason).in_file(&self.path)
    }

    /// Appends what `encode` writes if the buffer has room, or returns how much it needs.
    #[inline(always)]
    pub(super) fn try_append(
        &mut self,
        events: u64,
        encode: impl FnOnce(&mut Output<'_>),
    ) -> Result<(), usize> {
        let block = &mut self.block;
        let mut output = Output::new(block.buffer.get_mut(block.len..).unwrap_or_default());
        encode(&mut output);
        block.len += output.finish()?;
        block.events += events;
        Ok(())
    }

    /// Makes room for `needed` bytes. Returns what `post_flush` said, if that took a flush.
    #[cold]
    pub(super) fn make_room(&mut self, needed: usize) -> Result<Option<u64>> {
        if Output::is_failure(needed) {
            return Err(self.invalid(
                "OTF2 cannot hold this record: a list is too long, or a type does not belong here",
            ));
        }
        if needed as u64 > Position::START.room(self.chunk_size) {
            return Err(self.invalid(format!(
                "a record of {needed} bytes needs a chunk size above {}",
                self.chunk_size
            )));
        }
        let flushed_until = if needed as u64 > self.position().room(self.chunk_size) {
            self.next_chunk()?
        } else {
            None
        };
        if self.block.buffer.capacity() == 0 && self.shared.memory.is_some() {
            self.block.buffer = self.allocate().ok_or_else(|| self.out_of_memory())?;
        }
        let block = &mut self.block;
        let wanted = (block.len + needed)
            .max(2 * block.buffer.len())
            .max(FIRST_BUFFER);
        let len = wanted.min(block.at.room(self.chunk_size) as usize);
        block
            .buffer
            .reserve_exact(len.saturating_sub(block.buffer.len()));
        block.buffer.resize(len, 0);
        Ok(flushed_until)
    }

    /// Forgets everything after `position`, which this writer has been at.
    pub(super) fn rewind(&mut self, position: Position) {
        while position.offset < self.block.at.offset {
            match self.held.pop() {
                Some(earlier) => {
                    let later = mem::replace(&mut self.block, earlier);
                    self.release(later.buffer);
                }
                None => {
                    self.block.at = position;
                    self.block
                        .buffer
                        .truncate(position.room(self.chunk_size) as usize);
                }
            }
        }
        self.block.len = (position.offset - self.block.at.offset) as usize;
        self.block.events = position.events - self.block.at.events;
    }

    /// Completes the file, and returns how many events it holds.
    pub(super) fn close(&mut self) -> Result<u64> {
        self.is_closed = true;
        let is_kept = !self.may_flush(true);
        if is_kept {
            self.rewind(self.held.first().unwrap_or(&self.block).at);
        }
        let end = self.position();
        self.write_out(|file| block::finish(file, self.chunk_size, end))?;
        if !is_kept {
            self.after_flush(true);
        }
        // Release: pairs with the load in `ArchiveWriter::close`, which then sees the file.
        self.shared.unfinished.fetch_sub(1, Ordering::Release);
        Ok(end.events)
    }

    /// Changes nothing if it fails, so that the caller may try again.
    fn next_chunk(&mut self) -> Result<Option<u64>> {
        let next = self.position().next_chunk(self.chunk_size);
        let spare = self.allocate();
        if spare.is_none() && self.may_flush(false) {
            self.write_out(|_| Ok(()))?;
            self.release_held();
            self.block = Block::new(next, mem::take(&mut self.block.buffer));
            return Ok(self.after_flush(false));
        }
        if spare.is_none() && self.shared.memory.is_some() {
            return Err(self.out_of_memory());
        }
        self.held.push(mem::replace(
            &mut self.block,
            Block::new(next, spare.unwrap_or_default()),
        ));
        Ok(None)
    }

    fn write_out(&self, finally: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let write = || {
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&self.path)?;
            for Block {
                buffer,
                len,
                events,
                at,
            } in self.held.iter().chain([&self.block])
            {
                block::write_block(&file, self.chunk_size, *at, &buffer[..*len], *events)?;
            }
            finally(&file)
        };
        write().map_err(|cause| Error::io(&self.path, cause))
    }

    fn flush(&self, is_final: bool) -> Flush {
        Flush {
            file: self.file,
            location: self.location,
            is_final,
        }
    }

    fn may_flush(&self, is_final: bool) -> bool {
        self.shared.flush.as_ref().is_none_or(|callbacks| {
            callbacks.pre_flush(self.flush(is_final)) == FlushDecision::Flush
        })
    }

    fn after_flush(&self, is_final: bool) -> Option<u64> {
        self.shared.flush.as_ref()?.post_flush(self.flush(is_final))
    }

    fn allocate(&self) -> Option<Vec<u8>> {
        self.shared
            .memory
            .as_ref()?
            .allocate(self.file, self.location, self.chunk_size as usize)
    }

    fn release(&self, buffer: Vec<u8>) {
        if let Some(memory) = &self.shared.memory
            && buffer.capacity() > 0
        {
            memory.release(self.file, self.location, buffer);
        }
    }

    fn release_held(&mut self) {
        while let Some(block) = self.held.pop() {
            self.release(block.buffer);
        }
    }

    fn out_of_memory(&self) -> Error {
        Error::new(ErrorKind::OutOfMemory).in_file(&self.path)
    }
}

impl Drop for ChunkWriter {
    fn drop(&mut self) {
        if !self.is_closed {
            // A failure leaves the file counted as unfinished, which closing the archive reports.
            let _ = self.close();
        }
        self.release_held();
        let buffer = mem::take(&mut self.block.buffer);
        self.release(buffer);
    }
}
