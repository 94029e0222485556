//! Takes full buffers to the event files, and a copied spool to its image file.

use crate::buffers::{Channel, Drainer};
use crate::disk::Disk;
use crate::handover::Doorbell;
use crate::recess::Recess;
use crate::session::Session;
use crate::{event_file, interruption, os, tls};
use nix::errno::Errno;
use nix::unistd::gettid;
use partitur_otf2::FlushDecision;
use partitur_spool::Loss;
use partitur_spool::layout::trace_state;
use partitur_spool::memory::Link;
use std::iter;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long the thread stays after the last recorded thread has ended. It must not stay for good:
/// a process whose main thread called `pthread_exit` lives until all threads are gone.
const LINGER: Duration = Duration::from_millis(50);
/// How often a mapped spool notes that its process is alive, which dates the end of a hung one.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a waiting thread looks whether the writer is still there.
pub(crate) const PATIENCE: Duration = Duration::from_millis(100);
/// The longest that a thread of the program waits for one write.
pub(crate) const STALL_LIMIT: Duration = Duration::from_secs(300);
const RUNNING: u32 = 1;
const ONE_USER: u32 = 2;

struct Files {
    /// Gone once the process has ended and the files are the collector's.
    drainer: Option<Drainer>,
    saved_at: Instant,
    /// A rewind has overwritten events that the saved image counts on.
    image_is_stale: bool,
    disk: Disk,
    /// The first losses of their kinds, for a thread that has a stderr to explain them on.
    complaints: Vec<(Loss, String)>,
}

pub(crate) struct Writer {
    session: &'static Session,
    doorbell: Doorbell,
    channels: Link<Channel>,
    /// Recorded threads times [`ONE_USER`], plus [`RUNNING`].
    state: AtomicU32,
    /// The process is ending, and [`Writer::close`] will write what is left.
    is_closing: AtomicBool,
    recess: Recess,
    files: Mutex<Files>,
}

impl Writer {
    pub fn new(session: &'static Session) -> Self {
        let files = Files {
            drainer: Some(Drainer),
            saved_at: Instant::now(),
            image_is_stale: false,
            disk: Disk::default(),
            complaints: Vec::new(),
        };
        Self {
            session,
            doorbell: Doorbell::default(),
            channels: Link::empty(),
            state: AtomicU32::new(0),
            is_closing: AtomicBool::new(false),
            recess: Recess::default(),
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
            && !interruption::forbids_malloc()
            && self.state.fetch_or(RUNNING, AcqRel) & RUNNING == 0
        {
            self.start();
        }
    }

    fn start(&'static self) {
        if !os::spawn(Self::run, self) {
            self.state.fetch_and(!RUNNING, AcqRel);
        }
    }

    /// Runs `call` without the writer's threads, unless the program has several of its own.
    pub fn in_recess<T>(&'static self, call: impl FnOnce() -> T) -> T {
        let is_needed =
            || self.state.load(Acquire) == ONE_USER + RUNNING && !self.is_closing.load(Relaxed);
        // No handler may run meanwhile: its events could wait for the writer.
        let (result, errno) = os::shielded(|| {
            let has_left = is_needed() && self.recess.begin(|| self.doorbell.ring(), is_needed);
            let outcome = (call(), Errno::last());
            if has_left {
                self.recess.end();
                tls::internally(|| self.start());
            }
            outcome
        });
        errno.set();
        result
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
            self.write_here(|files| self.drain(files, channel));
        }
    }

    /// Waits until the full buffers of the caller's `channel` are written, and says whether they are.
    pub fn flush(&self, channel: &Channel) -> bool {
        let (start, mut patience) = (Instant::now(), Duration::ZERO);
        while !channel.is_drained(std::mem::replace(&mut patience, PATIENCE)) {
            if self.is_closing.load(Relaxed) || start.elapsed() > STALL_LIMIT {
                return false;
            }
            self.notify(channel);
        }
        true
    }

    /// Spares the threads that end from now on their wait for the writer.
    pub fn expect_close(&self) {
        self.is_closing.store(true, Relaxed);
    }

    /// Writes what is full, and nothing ever after.
    pub fn close(&self) {
        self.write_here(|files| {
            if self.session.is_tracing() {
                self.drain_all(files);
            }
            files.drainer = None;
            let _ = std::fs::remove_file(
                self.session
                    .process
                    .reserve(&self.session.place.get().folder),
            );
        });
        self.doorbell.ring();
    }

    fn write_here(&self, write: impl FnOnce(&mut Files) + Send) {
        os::shielded(|| {
            let files = &mut *self.files();
            if self.session.is_tracing() {
                os::with_descriptors(|| write(files))
            } else {
                write(files)
            }
            self.complain(files);
        });
    }

    fn complain(&self, files: &mut Files) {
        for (loss, text) in files.complaints.drain(..) {
            self.session.explain(loss, format_args!("{text}"));
        }
    }

    /// Runs `step` while no file of the spool is being written.
    pub fn paused<T>(&self, step: impl FnOnce() -> T) -> T {
        let _files = self.files();
        step()
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The writing is done apart from the program's descriptors. This thread keeps them, to print
    /// on stderr, and because the last thread of a process runs its exit handlers.
    extern "C" fn run(&'static self) -> usize {
        tls::mark_internal();
        let _ = nix::sys::prctl::set_name(c"partitur");
        // A short run ends before there is anything to start the second thread for.
        self.doorbell
            .await_first_ring(HEARTBEAT.min(self.session.config.settings.spool_interval));
        while !self.is_closing.load(Relaxed) {
            let served = os::apart(|| {
                let (mut lingered, mut goes_on) = (false, true);
                while self.doorbell.serve(|| {
                    let (sleep, complains) = self.round(&mut lingered);
                    goes_on = sleep.is_some();
                    sleep.filter(|_| !complains && !self.recess.is_asked())
                }) {}
                goes_on.then(gettid)
            });
            self.complain(&mut self.files());
            let served = served.inspect_err(|_| _ = self.state.fetch_and(!RUNNING, AcqRel));
            if !matches!(served, Ok(Some(second)) if !self.recess.take(second)) {
                break;
            }
        }
        tls::set_recorder(None);
        0
    }

    /// Does what is due. Says how long to sleep, unless it is time to go, and whether to complain.
    fn round(&self, lingered: &mut bool) -> (Option<Duration>, bool) {
        let retiring = *lingered
            && self
                .state
                .compare_exchange(RUNNING, 0, AcqRel, Acquire)
                .is_ok();
        let (session, mut files) = (self.session, self.files());
        if files.drainer.is_none() {
            return (None, false);
        }
        self.drain_all(&mut files);
        let interval = session.config.settings.spool_interval;
        if retiring || files.image_is_stale || files.saved_at.elapsed() >= interval {
            if let Err(error) = session.try_save_image()
                && session.spool.lose(Loss::SpoolCopy, 1)
            {
                files.complaints.push((Loss::SpoolCopy, error.to_string()));
            }
            files.disk.reserve(session);
            (files.saved_at, files.image_is_stale) = (Instant::now(), false);
        }
        let mut sleep = interval.saturating_sub(files.saved_at.elapsed());
        if session.spool.is_mapped() {
            session.set_anchor();
            sleep = sleep.min(HEARTBEAT);
        }
        *lingered = self.state.load(Acquire) == RUNNING;
        let sleep = if *lingered { LINGER } else { sleep };
        ((!retiring).then_some(sleep), !files.complaints.is_empty())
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
            match event_file::write(self.session, &block, &mut files.disk) {
                Ok(FlushDecision::Flush) => {}
                Ok(FlushDecision::Keep) => _ = self.session.spool.lose(Loss::TraceWrite, block.events),
                Err(error) => {
                    location.trace_state.store(trace_state::CUT, Relaxed);
                    if self.session.spool.lose(Loss::TraceWrite, block.events) {
                        let text = format!("the trace cannot be written ({error}); it ends here, and the profile goes on");
                        files.complaints.push((Loss::TraceWrite, text));
                    }
                }
            }
        });
    }
}
