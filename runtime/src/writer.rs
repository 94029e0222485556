//! Takes full buffers to the event files, and a copied spool to its image file.

use crate::buffers::{Block, Channel, Drainer};
use crate::handover::Doorbell;
use crate::os;
use crate::session::Session;
use nix::fcntl::{FallocateFlags, fallocate};
use partitur_otf2::{FileType, Flush, FlushCallbacks, FlushDecision, LocationId, block};
use partitur_spool::Loss;
use partitur_spool::layout::{CHUNK_SIZE, Location, trace_state};
use partitur_spool::memory::Link;
use std::fs::File;
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{iter, ptr};

/// How long the thread stays after the last recorded thread has ended. It must not stay for good:
/// a process whose main thread called `pthread_exit` lives until all threads are gone.
const LINGER: Duration = Duration::from_millis(50);
const RUNNING: u32 = 1;
const ONE_USER: u32 = 2;

struct Files {
    /// Gone once the process has ended and the files are the collector's.
    drainer: Option<Drainer>,
    saved_at: Instant,
    /// A rewind has overwritten events that the saved image counts on.
    image_is_stale: bool,
}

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

pub(crate) struct Writer {
    session: &'static Session,
    doorbell: Doorbell,
    channels: Link<Channel>,
    /// Recorded threads times [`ONE_USER`], plus [`RUNNING`].
    state: AtomicU32,
    files: Mutex<Files>,
}

impl Writer {
    pub fn new(session: &'static Session) -> Self {
        let files = Files {
            drainer: Some(Drainer),
            saved_at: Instant::now(),
            image_is_stale: false,
        };
        Self {
            session,
            doorbell: Doorbell::default(),
            channels: Link::empty(),
            state: AtomicU32::new(0),
            files: Mutex::new(files),
        }
    }

    pub fn add_channel(&self, channel: &'static Channel) {
        self.channels.push(channel, &channel.older);
    }

    /// A thread begins to record. The writer thread starts now, and not at the first full buffer,
    /// because starting a thread calls `malloc`.
    pub fn add_user(&'static self) {
        self.state.fetch_add(ONE_USER, AcqRel);
        let has_work = self.session.is_tracing() || !self.session.spool.is_mapped();
        if has_work
            && self.state.fetch_or(RUNNING, AcqRel) & RUNNING == 0
            && !os::spawn(Self::run, self)
        {
            self.state.fetch_and(!RUNNING, AcqRel);
        }
    }

    pub fn remove_user(&self) {
        if self.state.fetch_sub(ONE_USER, AcqRel) == ONE_USER + RUNNING {
            self.doorbell.ring();
        }
    }

    /// `channel` has a full buffer. Without a writer thread the caller writes it.
    pub fn notify(&self, channel: &Channel) {
        if self.state.load(Acquire) & RUNNING != 0 {
            self.doorbell.ring();
        } else {
            self.flush(channel);
        }
    }

    /// Writes the full buffers of `channel` on the calling thread.
    pub fn flush(&self, channel: &Channel) {
        os::shielded(|| self.drain(&mut self.files(), channel));
    }

    /// Writes what is full, and nothing ever after.
    pub fn close(&self) {
        let mut files = self.files();
        self.drain_all(&mut files);
        files.drainer = None;
    }

    /// Runs `step` while no file of the spool is being written.
    pub fn paused<T>(&self, step: impl FnOnce() -> T) -> T {
        let _files = self.files();
        step()
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    extern "C" fn run(&'static self) -> usize {
        crate::tls::mark_internal();
        let _ = nix::sys::prctl::set_name(c"partitur");
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let mut lingered = false;
            while self.doorbell.serve(|| self.round(&mut lingered)) {}
        }))
        .inspect_err(|_| _ = self.state.fetch_and(!RUNNING, AcqRel));
        0
    }

    /// Does what is due, and says how long to sleep.
    fn round(&self, lingered: &mut bool) -> Option<Duration> {
        let retiring = *lingered
            && self
                .state
                .compare_exchange(RUNNING, 0, AcqRel, Acquire)
                .is_ok();
        let mut files = self.files();
        files.drainer.as_ref()?;
        self.drain_all(&mut files);
        let interval = self.session.config.settings.spool_interval;
        if retiring || files.image_is_stale || files.saved_at.elapsed() >= interval {
            self.session.save_image();
            (files.saved_at, files.image_is_stale) = (Instant::now(), false);
        }
        *lingered = self.state.load(Acquire) == RUNNING;
        (!retiring).then(|| {
            if *lingered {
                LINGER
            } else {
                interval.saturating_sub(files.saved_at.elapsed())
            }
        })
    }

    fn drain_all(&self, files: &mut Files) {
        for channel in iter::successors(self.channels.get(), |channel| channel.older.get()) {
            self.drain(files, channel);
        }
    }

    fn drain(&self, files: &mut Files, channel: &Channel) {
        let Some(drainer) = &mut files.drainer else {
            return;
        };
        channel.drain(drainer, |block| {
            let location = block.location;
            files.image_is_stale |= block.position.offset < location.flushed.read()[1];
            let callbacks = Callbacks { session: self.session, location };
            match self.write(&block, &callbacks) {
                Ok(FlushDecision::Flush) => {}
                Ok(FlushDecision::Keep) => _ = self.session.spool.lose(Loss::TraceWrite, block.events),
                Err(error) => {
                    location.trace_state.store(trace_state::CUT, Relaxed);
                    let text = format_args!("the trace cannot be written ({error}); it ends here, and the profile goes on");
                    self.session.lose(Loss::TraceWrite, block.events, text);
                }
            }
        });
    }

    fn write(&self, block: &Block, callbacks: &impl FlushCallbacks) -> io::Result<FlushDecision> {
        let flush = Flush {
            file: FileType::EVENTS,
            location: LocationId(block.location.index().into()),
            is_final: false,
        };
        if callbacks.pre_flush(flush) == FlushDecision::Keep {
            return Ok(FlushDecision::Keep);
        }
        // Opened each time: the program may close any descriptor that stays open, and reuse it.
        let path = self.session.process.events(
            self.session.place.get().made_folder()?,
            block.location.index(),
        );
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        if self.session.is_local && block.records.len() as u64 > CHUNK_SIZE / 2 {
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
        block.location.flushed.publish([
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
}
