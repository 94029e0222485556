//! Brings the notes of all processes together, and finds who came late.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use partitur_otf2::{Event, LocationGroupId};

use super::Kind;
use super::calls::Class;
use super::groups::Groups;
use super::notes::{Delay, Meeting, Note, Stay};
use crate::messages::{Delivery, Matcher, Message};
use crate::replay::Stage;

/// Where the calls put their results.
#[derive(Default)]
pub(super) struct Results {
    pub delays: RefCell<Vec<Delay>>,
    /// How often a call ended before what it needed began, and by how many ticks at most.
    pub impossible: Cell<(u64, u64)>,
}

/// A call that may have waited. Each operation that it completes holds on to it until the
/// operation's other side is known, so its waiting is known when it is dropped.
pub(super) struct Call<'a> {
    pub stay: Stay,
    /// The latest arrival of anything that it needed, and of a receiver for its sends.
    needed: Cell<Option<Delay>>,
    receiver: Cell<Option<Delay>>,
    /// The probe that waited in its place.
    probe: Option<Rc<Call<'a>>>,
    results: &'a Results,
}

/// An event: its thread, the start of its call, and that call if the event may have held it up.
pub(super) struct Mark<'a> {
    pub thread: u32,
    pub time: u64,
    pub call: Option<Rc<Call<'a>>>,
}

impl Call<'_> {
    /// It could not end before `cause` began at `time`.
    #[inline]
    pub fn needs(&self, kind: Option<Kind>, meeting: Meeting, cause: u32, time: u64) {
        if time > self.stay.end {
            let (count, most) = self.results.impossible.get();
            self.results
                .impossible
                .set((count + 1, most.max(time - self.stay.end)));
        }
        let place = if kind == Some(Kind::LateReceiver) {
            &self.receiver
        } else {
            &self.needed
        };
        let stay = self.stay.until(time.min(self.stay.end));
        let latest = place.get().map_or(stay.start, |delay| delay.stay.end);
        // Members that arrive in the same tick have not waited, but they are in step.
        let is_tie = meeting == Meeting::Group && time == stay.start && place.get().is_none();
        let (kind, meeting) = if is_tie {
            (None, Meeting::Tie)
        } else {
            (kind, meeting)
        };
        if (stay.end > latest || is_tie) && cause != stay.thread {
            place.set(Some(Delay {
                kind,
                stay,
                cause,
                meeting,
            }));
        }
    }

    /// It waited for `cause`, unless it had ended by `time`.
    #[inline]
    pub fn may_need(&self, kind: Option<Kind>, meeting: Meeting, cause: u32, time: u64) {
        if time <= self.stay.end {
            self.needs(kind, meeting, cause, time);
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let (needed, mut receiver) = (self.needed.get(), self.receiver.get());
        // No time counts twice: the receiver answers for what is left after the senders.
        if let (Some(needed), Some(receiver)) = (needed, &mut receiver) {
            receiver.stay.start = needed.stay.end;
        }
        let delays = needed
            .into_iter()
            .chain(receiver.filter(|delay| delay.stay.ticks() > 0));
        self.results.delays.borrow_mut().extend(delays);
    }
}

pub(super) struct Meetings<'a> {
    results: &'a Results,
    matcher: Matcher<'a, Mark<'a>>,
    groups: Groups<'a>,
    /// Each thread's probe, until it begins its next receive.
    probes: Vec<Option<Rc<Call<'a>>>>,
    messages: u64,
    watch: &'a mut dyn FnMut(&Message<Mark>),
    cut: Vec<(Stay, Class)>,
}

/// What is left when all notes are in.
pub(super) struct Rest {
    pub messages: u64,
    pub unmatched: u64,
    pub incomplete: u64,
    pub cut: Vec<(Stay, Class)>,
}

impl<'a> Meetings<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        threads: usize,
        results: &'a Results,
        watch: &'a mut dyn FnMut(&Message<Mark>),
    ) -> Self {
        Self {
            results,
            matcher: Matcher::new(stage.trace()),
            groups: Groups::new(stage.trace()),
            probes: vec![None; threads],
            messages: 0,
            watch,
            cut: Vec::new(),
        }
    }

    pub fn unmatched(&self) -> u64 {
        self.matcher.unmatched()
    }

    /// Takes in the next notes of `process`.
    pub fn add(&mut self, process: LocationGroupId, mut notes: &[Note]) {
        while let Some((note, rest)) = notes.split_first() {
            let events = rest.iter().map_while(|note| match note {
                Note::Event(event) => Some(event),
                _ => None,
            });
            notes = rest;
            match *note {
                Note::Call(stay, class) => self.call(process, stay, class, events),
                Note::Event(_) => {}
                Note::Barrier(stay, team, number) => {
                    let mark = mark(stay, Some(self.open(stay, None)));
                    self.groups.barrier(process, team, number, mark);
                }
                Note::Delay(delay) => self.results.delays.borrow_mut().push(delay),
                Note::Cut(stay, class) => self.cut.push((stay, class)),
            }
        }
    }

    fn open(&self, stay: Stay, probe: Option<Rc<Call<'a>>>) -> Rc<Call<'a>> {
        let (needed, receiver, results) = (Cell::new(None), Cell::new(None), self.results);
        Rc::new(Call {
            stay,
            needed,
            receiver,
            probe,
            results,
        })
    }

    fn call<'e>(
        &mut self,
        process: LocationGroupId,
        stay: Stay,
        class: Class,
        events: impl Iterator<Item = &'e Event<'static>> + Clone,
    ) {
        let thread = stay.thread as usize;
        if let Class::Init | Class::Finalize = class {
            let mark = mark(stay, Some(self.open(stay, None)));
            self.groups.life_cycle(process, class, mark);
        } else if class == Class::Probe && !events.clone().any(crate::messages::concerns_messages) {
            // Of several probes before a receive, the first has waited.
            if self.probes[thread].is_none() {
                self.probes[thread] = Some(self.open(stay, None));
            }
            return;
        }
        let mut shared = None;
        for event in events {
            let probe = match event {
                Event::MpiRecv { .. } | Event::MpiIrecvRequest { .. } => self.probes[thread].take(),
                _ => None,
            };
            let only_begins = matches!(
                event,
                Event::MpiIsend { .. }
                    | Event::MpiIrecvRequest { .. }
                    | Event::NonBlockingCollectiveRequest { .. }
            );
            let call = (!only_begins || probe.is_some())
                .then(|| Rc::clone(shared.get_or_insert_with(|| self.open(stay, probe))));
            if crate::messages::concerns_messages(event) {
                let found = &mut |message| judge(&message, &mut self.messages, self.watch);
                self.matcher.push(process, event, mark(stay, call), found);
            } else if !matches!(class, Class::Init | Class::Finalize) {
                self.groups.add(process, event, class, mark(stay, call));
            }
        }
    }

    pub fn finish(mut self) -> Rest {
        let unmatched = self
            .matcher
            .finish(&mut |message| judge(&message, &mut self.messages, self.watch));
        Rest {
            messages: self.messages,
            unmatched,
            incomplete: self.groups.finish(),
            cut: self.cut,
        }
    }
}

/// From the start of the call that sent it to the end of the call that received it.
pub(super) fn delivery(message: &Message<Mark>, threads: &[super::Thread]) -> Delivery {
    let Message { sent, received, .. } = message;
    Delivery {
        from: threads[sent.thread as usize].location,
        to: threads[received.thread as usize].location,
        sent: sent.time,
        received: (received.call.as_ref()).map_or(received.time, |call| call.stay.end),
        bytes: message.bytes,
        tag: message.channel.tag,
    }
}

fn mark(stay: Stay, call: Option<Rc<Call<'_>>>) -> Mark<'_> {
    Mark {
        thread: stay.thread,
        time: stay.start,
        call,
    }
}

#[inline]
fn judge(message: &Message<Mark>, count: &mut u64, watch: &mut dyn FnMut(&Message<Mark>)) {
    *count += 1;
    watch(message);
    let Message {
        sent,
        completed,
        posted,
        received,
        ..
    } = message;
    let posted = posted.as_ref().unwrap_or(received);
    let late_sender = Some(Kind::LateSender);
    if let Some(call) = &received.call {
        call.needs(late_sender, Meeting::Pair, sent.thread, sent.time);
    }
    if let Some(probe) = posted.call.as_ref().and_then(|call| call.probe.as_ref()) {
        probe.may_need(late_sender, Meeting::Pair, sent.thread, sent.time);
    }
    // A send that was buffered has ended before a late receive is posted.
    if let Some(call) = &completed.as_ref().unwrap_or(sent).call {
        call.may_need(
            Some(Kind::LateReceiver),
            Meeting::Pair,
            posted.thread,
            posted.time,
        );
    }
}
