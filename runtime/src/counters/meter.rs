//! One thread's counters: reading them at each event, and charging them to call paths.

use super::Counters;
use super::sampling::Sampling;
use crate::tls;
use partitur_counters::{Duty, Mask, ThreadCounters};
use partitur_otf2::MetricValue;
use partitur_spool::counter::{CounterState, Scope, metric_id};
use partitur_spool::layout::{Location, MAX_COUNTERS, Node, NodeCounter};
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;
use std::sync::{Arc, Mutex};

/// Belongs to a recorder, which calls it only while it is busy.
pub(crate) struct Meter {
    counters: &'static Counters,
    /// Those of the root: the latest reading and value of each counter.
    latest: Cell<&'static [NodeCounter]>,
    state: Cell<CounterState>,
    /// The strict counters that have no value now, and those of them that never will again.
    missing: Cell<(Mask, Mask)>,
    did_cold_work: Cell<bool>,
    /// None between threads.
    open: RefCell<Option<Open>>,
    /// Synchronous values that the trace does not have yet, by the index of their counter.
    news: RefCell<Vec<Option<u64>>>,
    /// Room for the values of one Metric event.
    members: RefCell<[MetricValue; MAX_COUNTERS]>,
}

struct Open {
    strict: ThreadCounters,
    sampling: Option<Arc<Mutex<Sampling>>>,
    location: &'static Location,
    /// The lost, blind and estimated counters, if all are built-in counts of this thread.
    /// While these stay the same, a value is its own reading and nothing else changes.
    steady: Option<[Mask; 3]>,
}

#[inline(always)]
fn masks(counters: &ThreadCounters) -> [Mask; 3] {
    [counters.lost(), counters.blind(), counters.estimated()]
}

fn indices(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

impl Meter {
    pub fn new(counters: &'static Counters) -> Self {
        let nothing = MetricValue {
            value_type: partitur_otf2::Type::UINT64,
            bits: 0,
        };
        Self {
            counters,
            latest: Cell::new(&[]),
            state: Cell::default(),
            missing: Cell::default(),
            did_cold_work: Cell::new(false),
            open: RefCell::new(None),
            news: RefCell::default(),
            members: RefCell::new([nothing; _]),
        }
    }

    #[inline(always)]
    fn of(&self, node: &'static Node) -> &'static [NodeCounter] {
        // SAFETY: `start` gave the spool this number before its first node was made, and a
        // recorder's meter and nodes belong to the same session.
        unsafe { node.counters(self.counters.slots.len()) }
    }

    /// The calling thread begins to record as `location`.
    pub fn start(&self, location: &'static Location, root: &'static Node) {
        let (counters, duty) = (self.counters, self.counters.take_duty());
        let strict = ThreadCounters::open(counters.plan);
        let sampling = Sampling::open(counters, duty, location.index());
        if duty > Duty::Thread {
            counters.begin_plugins();
        }
        let all = (0..counters.plan.strict().len())
            .map(|index| 1 << index)
            .sum::<Mask>();
        self.latest.set(self.of(root));
        self.missing.take();
        // Both lists are in the same order.
        let duty = Scope::from_bits(duty as u32);
        self.publish(
            location,
            CounterState {
                in_class: all & !strict.lost(),
                duty,
                ..CounterState::default()
            },
        );
        if let (Ok(mut open), Ok(mut news)) =
            (self.open.try_borrow_mut(), self.news.try_borrow_mut())
        {
            news.clear();
            news.resize(
                if sampling.is_some() {
                    counters.definitions.len()
                } else {
                    0
                },
                None,
            );
            *open = Some(Open {
                strict,
                sampling,
                location,
                steady: None,
            });
        }
    }

    /// The thread has ended its last region.
    pub fn stop(&self) {
        let (missing, lost) = self.missing.take();
        // These never had a turn at a register.
        indices(missing & !lost).for_each(|index| self.counters.lose(index));
        self.with_open_counters(|open| *open = None);
    }

    /// A jump out of a signal handler can leave the counters borrowed, and so lose them.
    #[inline(always)]
    fn with_open_counters(&self, work: impl FnOnce(&mut Option<Open>)) {
        match self.open.try_borrow_mut() {
            Ok(mut open) => work(&mut open),
            Err(_) => self.note_missing(self.state.get().in_class, 0),
        }
    }

    #[inline(always)]
    fn with(&self, work: impl FnOnce(&mut Open)) {
        self.with_open_counters(
            #[inline(always)]
            |open| {
                if let Some(open) = open {
                    work(open)
                }
            },
        );
    }

    /// Takes the readings that the event in progress goes by. `is_forced` ignores plugins' intervals.
    #[inline(always)]
    pub fn read(&self, is_forced: bool) {
        self.with(
            #[inline(always)]
            |open| {
                if let Some(steady) = open.steady {
                    open.strict.read();
                    if masks(&open.strict) == steady {
                        for (latest, &value) in self.latest.get().iter().zip(open.strict.values()) {
                            latest.sum.store(value, Relaxed);
                            latest.at_entry.store(value, Relaxed);
                        }
                        return;
                    }
                }
                self.read_any(open, is_forced);
            },
        );
    }

    #[inline(never)]
    fn read_any(&self, open: &mut Open, is_forced: bool) {
        tls::internally(|| _ = open.strict.read());
        let now @ [lost, blind, estimated] = masks(&open.strict);
        if (lost | blind, lost) != self.missing.get() {
            self.note_missing(lost, blind);
        }
        let mut state = self.state.get();
        for (index, &value) in open.strict.values().iter().enumerate() {
            if (lost | blind) >> index & 1 == 0 {
                self.advance(index, value, &mut state);
            }
        }
        state.with_gaps |= lost | blind;
        state.estimated |= estimated;
        if let Some(sampling) = &open.sampling {
            self.sample(sampling, is_forced, &mut state);
        }
        if state != self.state.get() {
            self.publish(open.location, state);
        }
        open.steady = (self.counters.are_plain && open.sampling.is_none()).then_some(now);
    }

    #[inline(always)]
    fn advance(&self, index: usize, value: u64, state: &mut CounterState) {
        let (Some(slot), Some(latest)) =
            (self.counters.slots.get(index), self.latest.get().get(index))
        else {
            return;
        };
        let has_previous = slot.starts_at_zero || state.recorded >> index & 1 != 0;
        let previous = has_previous.then(|| latest.at_entry.load(Relaxed));
        latest.sum.store(
            slot.fold
                .advance(slot.value_type, latest.sum.load(Relaxed), previous, value),
            Relaxed,
        );
        latest.at_entry.store(value, Relaxed);
        state.recorded |= 1 << index;
    }

    #[inline(never)]
    fn sample(&self, sampling: &Mutex<Sampling>, is_forced: bool, state: &mut CounterState) {
        // Only the thread that ends the plugins ever competes for it.
        let (Ok(mut sampling), Ok(mut news)) = (sampling.try_lock(), self.news.try_borrow_mut())
        else {
            return;
        };
        tls::internally(|| {
            sampling.poll(
                self.counters.session.clock.now(),
                is_forced,
                |index, value| {
                    self.advance(index, value, state);
                    if let Some(new) = news.get_mut(index) {
                        *new = Some(value);
                    }
                },
            );
        });
        state.estimated |= sampling.estimated();
        self.note_cold_work();
    }

    #[cold]
    fn note_missing(&self, lost: Mask, blind: Mask) {
        let (_, lost_before) = self.missing.replace((lost | blind, lost));
        indices(lost & !lost_before).for_each(|index| self.counters.lose(index));
    }

    #[cold]
    fn publish(&self, location: &Location, state: CounterState) {
        self.state.set(state);
        for (place, word) in location.counters.iter().zip(state.to_words()) {
            place.store(word, Relaxed);
        }
    }

    /// Work of ours begins that has no readings of its own.
    pub fn hold(&self) {
        self.with(|open| open.strict.hold());
    }

    /// The event in progress takes long enough to matter to every counter.
    #[inline]
    pub fn note_cold_work(&self) {
        self.did_cold_work.set(true);
    }

    /// Keeps what was counted since [`Meter::read`] or [`Meter::hold`] out of the program's counts.
    #[inline(always)]
    pub fn discount(&self) {
        self.with(
            #[inline(always)]
            |open| match self.did_cold_work.take() {
                true => open.strict.discount_all(),
                false => open.strict.discount_cheap(),
            },
        );
    }

    /// A stretch of `node` begins. Call it before the node reads as open.
    #[inline(always)]
    pub fn enter(&self, node: &'static Node) {
        for (counter, latest) in self.of(node).iter().zip(self.latest.get()) {
            counter.at_entry.store(latest.sum.load(Relaxed), Relaxed);
        }
    }

    /// A stretch of `node` ends. Call it while the node still reads as open.
    #[inline(always)]
    pub fn leave(&self, node: &'static Node) {
        for ((counter, latest), slot) in self
            .of(node)
            .iter()
            .zip(self.latest.get())
            .zip(&self.counters.slots)
        {
            let (at_entry, now) = (counter.at_entry.load(Relaxed), latest.sum.load(Relaxed));
            counter.at_entry.store(now, Relaxed);
            // A kill in between cannot count the stretch twice.
            compiler_fence(SeqCst);
            counter.sum.store(
                slot.fold
                    .add_visit(slot.value_type, counter.sum.load(Relaxed), at_entry, now),
                Relaxed,
            );
        }
    }

    fn member(&self, index: usize, bits: u64) -> Option<MetricValue> {
        let value_type =
            partitur_collect::metric_type(self.counters.definitions.get(index)?.value_type);
        Some(MetricValue { value_type, bits })
    }

    /// Gives `write` the id and value of a Metric event for each sampled counter that has news.
    #[inline(always)]
    pub fn write_sampled(&self, mut write: impl FnMut(u32, &[MetricValue])) {
        let Ok(mut news) = self.news.try_borrow_mut() else {
            return;
        };
        for (index, new) in news.iter_mut().enumerate() {
            if let Some(member) = new.take().and_then(|bits| self.member(index, bits)) {
                write(metric_id::alone(index), &[member]);
            }
        }
    }

    /// Gives `write` the id and values of the Metric event that precedes an Enter or a Leave.
    #[inline(always)]
    pub fn write_strict(&self, mut write: impl FnMut(u32, &[MetricValue])) {
        let Ok(mut members) = self.members.try_borrow_mut() else {
            return;
        };
        let (in_class, (missing, _)) = (self.state.get().in_class, self.missing.get());
        let latest = |index| {
            self.member(
                index,
                self.latest
                    .get()
                    .get(index)
                    .map(|latest: &NodeCounter| latest.at_entry.load(Relaxed))?,
            )
        };
        if in_class & missing != 0 {
            for index in indices(in_class & !missing) {
                write(metric_id::alone(index), latest(index).as_slice());
            }
        } else if in_class != 0 {
            let values = indices(in_class).filter_map(latest);
            let count = members
                .iter_mut()
                .zip(values)
                .map(|(member, value)| *member = value)
                .count();
            write(metric_id::STRICT, members.get(..count).unwrap_or_default());
        }
    }

    /// The id in Metric events of the first user metric.
    pub fn first_user_metric(&self) -> u32 {
        self.counters.first_user_metric()
    }
}
