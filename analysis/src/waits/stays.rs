//! Calls that may have waited, until all that they needed is known.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::Kind;
use super::notes::{Delay, Meeting, Stay};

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
    needed: Cell<Option<Need>>,
    receiver: Cell<Option<Need>>,
    /// Whether it stands for a polling loop that is mostly pauses.
    pub is_unsure: bool,
    /// The probe that waited in its place.
    pub probe: Option<Rc<Call<'a>>>,
    results: &'a Results,
}

/// An event: its thread, the start of its call, and that call if the event may have held it up.
pub(super) struct Mark<'a> {
    pub thread: u32,
    pub time: u64,
    pub call: Option<Rc<Call<'a>>>,
}

/// A [`Delay`] without what its call knows.
#[derive(Clone, Copy)]
struct Need {
    end: u64,
    cause: u32,
    kind: Option<Kind>,
    meeting: Meeting,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(stay: Stay, probe: Option<Rc<Self>>, results: &'a Results) -> Self {
        Self {
            stay,
            needed: Cell::new(None),
            receiver: Cell::new(None),
            is_unsure: false,
            probe,
            results,
        }
    }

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
        let latest = place.get().map_or(stay.start, |need| need.end);
        // Members that arrive in the same tick have not waited, but they are in step.
        let is_tie = meeting == Meeting::Group && time == stay.start && place.get().is_none();
        let (kind, meeting) = if is_tie {
            (None, Meeting::Tie)
        } else {
            (kind, meeting)
        };
        if (stay.end > latest || is_tie) && cause != stay.thread {
            place.set(Some(Need {
                end: stay.end,
                cause,
                kind,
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
        let mut start = self.stay.start;
        // No time counts twice: the receiver answers for what is left after the senders.
        let receiver = self
            .receiver
            .get()
            .filter(|it| it.end > self.needed.get().map_or(start, |it| it.end));
        let mut add = |Need {
                           end,
                           cause,
                           kind,
                           meeting,
                       }| {
            let stay = Stay {
                start,
                end,
                ..self.stay
            };
            self.results.delays.borrow_mut().push(Delay {
                kind,
                stay,
                cause,
                meeting: if self.is_unsure {
                    Meeting::Unsure
                } else {
                    meeting
                },
            });
            start = end;
        };
        if let Some(need) = self.needed.get() {
            add(need);
        }
        if let Some(need) = receiver {
            add(need);
        }
    }
}
