//! Brings the notes of all processes together, and finds who came late.

use std::rc::Rc;

use partitur_otf2::LocationGroupId;

use super::Kind;
use super::calls::Class;
use super::groups::Groups;
use super::notes::{Batch, Meeting, Note, Stay};
use super::stays::{Call, Mark, Results};
use super::windows::Windows;
use crate::messages::{Delivery, Matcher, Message, Operation, Verb};
use crate::replay::Stage;

pub(super) struct Meetings<'a> {
    results: &'a Results,
    matcher: Matcher<'a, Mark<'a>>,
    groups: Groups<'a>,
    windows: Windows,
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
            windows: Windows::default(),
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
    pub fn add(&mut self, process: LocationGroupId, batch: &Batch) {
        let epochs = batch
            .epochs
            .iter()
            .filter(|it| self.groups.is_shared(it.window));
        self.windows.ended.extend(epochs);
        let mut operations = &batch.operations[..];
        for note in &batch.notes {
            match *note {
                Note::Call(stay, class, count) => {
                    let own;
                    (own, operations) = operations.split_at(count);
                    self.call(process, stay, class, own);
                }
                Note::Barrier(stay, team, number) => {
                    let mark = mark(stay, Some(self.open(Class::Barrier, stay, None)));
                    self.groups.barrier(process, team, number, mark);
                }
                Note::Delay(delay) => self.results.delays.borrow_mut().push(delay),
                Note::Cut(stay, class) => self.cut.push((stay, class)),
            }
        }
    }

    /// Judges what depends on the order of time. All that came before `time` must have been added.
    pub fn settle(&mut self, time: u64) {
        self.windows
            .settle(time, &mut self.results.delays.borrow_mut());
    }

    #[inline]
    fn open(&self, class: Class, stay: Stay, probe: Option<Rc<Call<'a>>>) -> Rc<Call<'a>> {
        let mut call = Call::new(stay, probe, self.results);
        call.is_unsure = matches!(class, Class::Pausing | Class::PausingProbe);
        Rc::new(call)
    }

    fn call(
        &mut self,
        process: LocationGroupId,
        stay: Stay,
        class: Class,
        operations: &[Operation],
    ) {
        let thread = stay.thread as usize;
        if let Class::Init | Class::Finalize = class {
            let mark = mark(stay, Some(self.open(class, stay, None)));
            self.groups.life_cycle(process, class, mark);
        } else if matches!(class, Class::Probe | Class::PausingProbe)
            && !operations.iter().any(Operation::concerns_messages)
        {
            // Of several probes before a receive, the first has waited.
            if self.probes[thread].is_none() {
                self.probes[thread] = Some(self.open(class, stay, None));
            }
            return;
        }
        let mut shared = None;
        for operation in operations {
            let probe = match operation.verb {
                Verb::Receive | Verb::BeginReceive => self.probes[thread].take(),
                _ => None,
            };
            let only_begins = matches!(
                operation.verb,
                Verb::BeginSend | Verb::BeginReceive | Verb::BeginCollective
            );
            let call = (!only_begins || probe.is_some())
                .then(|| Rc::clone(shared.get_or_insert_with(|| self.open(class, stay, probe))));
            if operation.concerns_messages() {
                let found = &mut |message| judge(&message, &mut self.messages, self.watch);
                self.matcher
                    .add(process, operation, mark(stay, call), found);
            } else if !matches!(class, Class::Init | Class::Finalize) {
                self.groups.add(process, operation, class, mark(stay, call));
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
