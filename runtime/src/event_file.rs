//! Writes one full buffer into its location's event file.

use crate::buffers::Block;
use crate::disk::Disk;
use crate::session::Session;
use nix::fcntl::{FallocateFlags, fallocate};
use partitur_otf2::{FileType, Flush, FlushCallbacks, FlushDecision, LocationId, block};
use partitur_spool::layout::{CHUNK_SIZE, Location, trace_state};
use std::fs::File;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, ptr};

/// What happens around each write of one location's events.
struct Callbacks {
    session: &'static Session,
    location: &'static Location,
}

impl FlushCallbacks for Callbacks {
    /// Events after a failed write would leave a gap in the file.
    fn pre_flush(&self, _: Flush) -> FlushDecision {
        if self.location.trace_state.load(Relaxed) == trace_state::CUT {
            FlushDecision::Keep
        } else {
            FlushDecision::Flush
        }
    }

    /// Gives no time: only a thread that has to wait records a BufferFlush, and it does so itself.
    fn post_flush(&self, _: Flush) -> Option<u64> {
        self.session.renew_anchor();
        None
    }
}

pub(crate) fn write(
    session: &'static Session,
    block: &Block,
    disk: &mut Disk,
) -> io::Result<FlushDecision> {
    let location = block.location;
    let callbacks = Callbacks { session, location };
    let flush = Flush {
        file: FileType::EVENTS,
        location: LocationId(location.index().into()),
        is_final: false,
    };
    if callbacks.pre_flush(flush) == FlushDecision::Keep {
        return Ok(FlushDecision::Keep);
    }
    // Opened each time: the file may move, and the caller may be a thread of the program.
    let place = session.place.get();
    let path = session.process.events(&place.folder, location.index());
    // A new file in place of one that was removed would begin with a hole.
    let is_first = location.flushed.read()[1] == 0;
    let file = place.in_folder(|| {
        File::options()
            .write(true)
            .create(is_first)
            .truncate(false)
            .open(&path)
    })?;
    disk.admit(session, &file, block.records.len() as u64)?;
    if session.is_local && block.records.len() as u64 > CHUNK_SIZE / 2 {
        // A quarter cheaper than allocating page by page. The write reports any failure.
        let (offset, len) = (block.position.offset as i64, block.records.len() as i64);
        let _ = fallocate(&file, FallocateFlags::FALLOC_FL_KEEP_SIZE, offset, len);
    }
    block::write_block(
        &file,
        CHUNK_SIZE,
        block.position,
        block.records,
        block.events,
    )?;
    let end = block
        .position
        .advanced(block.records.len() as u64, block.events);
    let node = block
        .ends_in
        .map_or(0, |node| ptr::from_ref(node).addr() as u64);
    location.flushed.publish([
        block.sequence.wrapping_add(1).into(),
        end.offset,
        end.events,
        end.chunk_first_event,
        block.end_time,
        node,
    ]);
    callbacks.post_flush(flush);
    Ok(FlushDecision::Flush)
}
