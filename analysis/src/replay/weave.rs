//! Reads the threads of a process together, in order of time only where that matters.
//!
//! Most events concern no other thread. A thread is therefore read ahead up to its next *shared*
//! event, which costs a fraction of merging all events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

use partitur_otf2::{Archive, Error, Event, LocationId, MergedEvents, Record};

use crate::progress::Progress;

const EVENTS_PER_ADVANCE: u64 = 1 << 20;

/// Takes in the events of a [`Weave`]. Threads are numbered by their place in it.
pub(crate) trait Weaver {
    /// Whether `event` must wait for the earlier shared events of the other threads. One that has
    /// waited has lost its attributes. Only the kinds in [`detached`] can wait.
    fn is_shared(&self, index: usize, event: &Event) -> bool;

    /// Breaks to end [`Weave::read`].
    fn apply(&mut self, index: usize, record: &Record) -> ControlFlow<()>;
}

struct Strand {
    location: LocationId,
    events: MergedEvents,
    /// A shared event that waits for its turn.
    held: Option<Event<'static>>,
}

pub(crate) struct Weave {
    strands: Vec<Strand>,
    /// The threads that have not ended, by the time of their held event, or else of their latest.
    turns: BinaryHeap<Reverse<(u64, usize)>>,
    /// Why some threads have ended early.
    pub damage: Vec<Error>,
}

impl Weave {
    /// `all` counts the locations of all weaves that are read at once.
    pub fn new(archive: &Archive, locations: &[LocationId], all: usize) -> Self {
        let strand = |&location| Strand {
            location,
            events: archive.merged_events_among(&[location], all),
            held: None,
        };
        Self {
            strands: locations.iter().map(strand).collect(),
            turns: (0..locations.len()).map(|it| Reverse((0, it))).collect(),
            damage: Vec::new(),
        }
    }

    /// The time that all threads have reached; `None` when all have ended.
    pub fn now(&self) -> Option<u64> {
        self.turns.peek().map(|turn| turn.0.0)
    }

    /// Reads to the end, and advances `progress` by the `promised` number of events in all.
    pub fn read_all(&mut self, weaver: &mut impl Weaver, mut promised: u64, progress: &Progress) {
        let mut counted = Counted { weaver, count: 0 };
        while self.now().is_some() {
            self.read(u64::MAX, &mut counted);
            let count = std::mem::take(&mut counted.count).min(promised);
            progress.advance(count);
            promised -= count;
        }
        progress.advance(promised);
    }

    /// Reads until each thread has an event later than `limit`, or `weaver` breaks.
    pub fn read(&mut self, limit: u64, weaver: &mut impl Weaver) {
        while let Some(&Reverse((time, index))) = self.turns.peek().filter(|it| it.0.0 <= limit) {
            self.turns.pop();
            // At equal times the lower thread comes first.
            let horizon = match self.turns.peek() {
                Some(&Reverse((next, other))) => next - u64::from(other < index),
                None => u64::MAX,
            };
            match self.strands[index].read(index, time, [horizon, limit], weaver) {
                Ok(ControlFlow::Break((time, flow))) => {
                    self.turns.push(Reverse((time, index)));
                    if flow.is_break() {
                        return;
                    }
                }
                Ok(ControlFlow::Continue(())) => {}
                Err(error) => self.damage.push(error),
            }
        }
    }
}

/// Breaks when there is progress to show.
struct Counted<'a, W> {
    weaver: &'a mut W,
    count: u64,
}

impl<W: Weaver> Weaver for Counted<'_, W> {
    #[inline(always)]
    fn is_shared(&self, index: usize, event: &Event) -> bool {
        self.weaver.is_shared(index, event)
    }

    #[inline(always)]
    fn apply(&mut self, index: usize, record: &Record) -> ControlFlow<()> {
        self.count += 1;
        self.weaver.apply(index, record)?;
        match self.count {
            EVENTS_PER_ADVANCE => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    }
}

/// The time at which a thread stopped, and whether the others go on.
type Pause = (u64, ControlFlow<()>);

impl Strand {
    /// It is this thread's turn from `time` to `horizon`.
    #[inline(always)]
    fn read(
        &mut self,
        index: usize,
        time: u64,
        [horizon, limit]: [u64; 2],
        weaver: &mut impl Weaver,
    ) -> Result<ControlFlow<Pause>, Error> {
        if let Some(event) = self.held.take() {
            let record = Record {
                location: self.location,
                time,
                attributes: &[],
                event,
            };
            if weaver.apply(index, &record).is_break() {
                return Ok(ControlFlow::Break((time, ControlFlow::Break(()))));
            }
        }
        self.events.try_for_each(
            #[inline(always)]
            |record| {
                if record.time > horizon
                    && weaver.is_shared(index, &record.event)
                    && let Some(event) = detached(&record.event)
                {
                    self.held = Some(event);
                    return ControlFlow::Break((record.time, ControlFlow::Continue(())));
                }
                let flow = weaver.apply(index, &record);
                if flow.is_break() || record.time > limit {
                    return ControlFlow::Break((record.time, flow));
                }
                ControlFlow::Continue(())
            },
        )
    }
}

/// A copy of an event that can concern the other threads of its process.
#[inline(always)]
#[rustfmt::skip]
fn detached(event: &Event) -> Option<Event<'static>> {
    // Each is made anew, since other events borrow from their reader.
    macro_rules! copy {
        ($($name:ident { $($field:ident),* })*) => {
            match *event {
                $(Event::$name { $($field),* } => Some(Event::$name { $($field),* }),)*
                _ => None,
            }
        };
    }
    copy! {
        Enter { region }
        Leave { region }
        CallingContextEnter { context, unwind_distance }
        CallingContextLeave { context }
        ThreadFork { paradigm, threads }
        ThreadTeamBegin { team }
        ThreadTeamEnd { team }
        ThreadAcquireLock { paradigm, lock, order }
        ThreadReleaseLock { paradigm, lock, order }
        OmpAcquireLock { lock, order }
        OmpReleaseLock { lock, order }
        ThreadTaskCreate { team, creator, generation }
        ThreadTaskSwitch { team, creator, generation }
        ThreadTaskComplete { team, creator, generation }
        ThreadCreate { contingent, sequence }
        ThreadBegin { contingent, sequence }
        ThreadEnd { contingent, sequence }
        ThreadWait { contingent, sequence }
        MpiSend { receiver, comm, tag, bytes }
        MpiIsend { receiver, comm, tag, bytes, request }
        MpiIsendComplete { request }
        MpiIrecvRequest { request }
        MpiRecv { sender, comm, tag, bytes }
        MpiIrecv { sender, comm, tag, bytes, request }
        MpiProbe { sender, comm, tag, message }
        MpiRequestCancelled { request }
        MpiCollectiveEnd { op, comm, root, sent, received }
        NonBlockingCollectiveRequest { request }
        NonBlockingCollectiveComplete { op, comm, root, sent, received, request }
        RmaCollectiveEnd { op, sync_level, win, root, sent, received }
    }
}
