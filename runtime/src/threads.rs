//! Hands recorders to threads, and takes them back.

use crate::gate;
use crate::interruption::SpareStack;
use crate::machine::{Cores, Life};
use crate::recorder::Recorder;
use crate::session::Session;
use crate::writer::Writer;
use nix::unistd::Pid;
use partitur_spool::memory::{self, Link};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::{iter, ptr};

const FREE: u8 = 0;
const TAKEN: u8 = 1;
/// Begun for the main thread, which has not asked for it yet.
const RESERVED: u8 = 2;

struct Seat {
    recorder: Recorder,
    stack: SpareStack,
    life: Life,
    state: AtomicU8,
    older: Link<Seat>,
}

// SAFETY: only the thread that moved `state` to `TAKEN` touches the recorder's cells; the others
// read its atomic pass.
unsafe impl Sync for Seat {}

/// Every recorder of the process: as many as there were recorded threads at one time.
pub(crate) struct Threads {
    session: &'static Session,
    writer: &'static Writer,
    seats: Link<Seat>,
    locations: AtomicU32,
    cores: Cores,
}

impl Threads {
    /// Also makes location 0, which `begin` prepares for the main thread.
    pub fn new(
        session: &'static Session,
        writer: &'static Writer,
        begin: impl FnOnce(&Recorder),
    ) -> Option<Self> {
        let threads = Self {
            session,
            writer,
            seats: Link::empty(),
            locations: AtomicU32::new(1),
            cores: Cores::none(),
        };
        let main = threads.add_seat(0)?;
        begin(&main.recorder);
        let [_, birth, _] = session.spool.header().start.read();
        main.life.begin(Pid::this(), 0, Some(birth));
        main.state.store(RESERVED, Release);
        Some(threads)
    }

    fn seats(&self) -> impl Iterator<Item = &'static Seat> + use<> {
        iter::successors(self.seats.get(), |seat| seat.older.get())
    }

    fn seat_of(&self, recorder: &Recorder) -> Option<&'static Seat> {
        self.seats().find(|seat| ptr::eq(&seat.recorder, recorder))
    }

    fn add_seat(&self, location: u32) -> Option<&'static Seat> {
        let recorder = Recorder::new(self.session, self.writer, location)?;
        let seat = memory::leak(Seat {
            recorder,
            stack: SpareStack::default(),
            life: Life::default(),
            state: AtomicU8::new(TAKEN),
            older: Link::empty(),
        })?;
        self.seats.push(seat, &seat.older);
        Some(seat)
    }

    fn claim(&self, state: u8) -> Option<&'static Recorder> {
        // Acquire: pairs with the previous user's Release.
        let seat = self.seats().find(|seat| {
            seat.state.load(Relaxed) == state
                && seat
                    .state
                    .compare_exchange(state, TAKEN, Acquire, Relaxed)
                    .is_ok()
        });
        seat.map(|seat| &seat.recorder)
    }

    /// A recorder for `thread` alone, which calls this.
    pub fn take(&self, thread: Pid, is_main: bool, name: [u8; 16]) -> Option<&'static Recorder> {
        let recorder = is_main
            .then(|| self.claim(RESERVED))
            .flatten()
            .or_else(|| {
                let location = self.locations.fetch_add(1, Relaxed);
                let recorder = match self.claim(FREE) {
                    Some(recorder) => recorder.reuse(location).map(|()| recorder)?,
                    None => &self.add_seat(location)?.recorder,
                };
                recorder.begin(self.session.clock.now(), name);
                self.seat_of(recorder)
                    .inspect(|seat| seat.life.begin(thread, location, None));
                Some(recorder)
            })?;
        self.seat_of(recorder).inspect(|seat| seat.stack.lend());
        self.cores.add_own(self.session);
        self.writer.add_user();
        recorder.start_counting();
        Some(recorder)
    }

    /// Ends the location of a recorder from [`Threads::take`].
    ///
    /// The caller must not use `recorder` afterwards.
    pub fn give_back(&self, recorder: &'static Recorder) {
        let seat = self.seat_of(recorder);
        seat.inspect(|seat| seat.life.end(self.session));
        let ended = recorder.end();
        if let Some(seat) = seat.filter(|_| ended) {
            seat.stack.take_back();
            seat.state.store(FREE, Release);
        }
        self.writer.remove_user();
    }

    /// Notes how long the threads have run that are still there when the process ends.
    pub fn end_lives(&self) {
        self.seats().for_each(|seat| seat.life.end(self.session));
    }

    pub fn any_taken(&self) -> bool {
        self.seats().any(|seat| seat.state.load(Relaxed) == TAKEN)
    }

    /// Whether some thread is in the middle of an event.
    pub fn any_busy(&self) -> bool {
        self.seats()
            .any(|seat| seat.recorder.pass.load(Acquire) == gate::BUSY)
    }
}
