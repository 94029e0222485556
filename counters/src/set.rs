//! Counters that are read together.

use perf_event::events::Software;

use crate::counter::Counter;
use crate::list::List;
use crate::os::{self, Errno, Target};
use crate::perf::{Event, Groups, Ring};
use crate::rusage::Field;
use crate::source::{Access, Source};
use crate::system_calls::SystemCalls;

/// The most counters that a thread reads at each event.
pub const MAX_COUNTERS: usize = Mask::BITS as usize;

/// Some of a thread's counters: bit `i` stands for [`Plan::strict`](crate::Plan::strict)`()[i]`.
pub type Mask = u32;

struct Slot {
    source: Source,
    /// What the source had counted at the start, and for our own work since.
    discount: u64,
}

/// Notices page faults in our own work for counters that cannot do so cheaply themselves.
enum Watch {
    Needless,
    Ring { ring: Ring, at_read: Option<u64> },
    Unavailable,
}

/// Counters of one thread or of the process.
pub(crate) struct Set {
    slots: List<Slot>,
    len: usize,
    makes_calls: bool,
    /// The commonest case has loops of its own, which need no call.
    has_only_rings: bool,
    pub lost: Mask,
    pub estimated: Mask,
    pub blind: Mask,
    values: [u64; MAX_COUNTERS],
    watch: Watch,
    calls: SystemCalls,
}

impl Set {
    pub fn open(counters: &[Counter], target: Target) -> Self {
        let mut set = Self {
            slots: List::new(),
            len: counters.len().min(MAX_COUNTERS),
            makes_calls: false,
            has_only_rings: false,
            lost: 0,
            estimated: 0,
            blind: 0,
            values: [0; MAX_COUNTERS],
            watch: Watch::Needless,
            calls: SystemCalls::new(target),
        };
        os::keeping_errno(|| {
            os::taking_turns(|| set.open_built_in(counters));
            for (slot, counter) in set.slots.iter_mut().zip(counters) {
                if let Counter::Plugin(metric) = counter
                    && let Some(counter) = metric.add_counter()
                {
                    slot.source = Source::Plugin(counter);
                }
            }
            // The first round touches the pages that reading needs; the second sets the zero.
            set.discount_all();
            set.discount_all();
        });
        set.lost |=
            (set.slots.len()..set.len).fold(0, |without_memory, index| without_memory | 1 << index);
        set.has_only_rings = set
            .slots
            .iter()
            .all(|slot| matches!(slot.source, Source::Ring(_)));
        set
    }

    fn open_built_in(&mut self, counters: &[Counter]) {
        let target = self.calls.target;
        counters.iter().try_for_each(|counter| {
            self.slots.push(Slot {
                source: Source::without_descriptor(counter, target),
                discount: 0,
            })
        });
        self.open_groups(counters);
        if self.calls.groups.is_stuck() {
            self.calls.groups = Groups::new(target, false);
            self.open_groups(counters);
        }

        let (mut calls_for_faults, mut sees_faults) = (false, false);
        for (Slot { source, .. }, counter) in self.slots.iter().zip(counters) {
            source.subscribe(&mut self.calls);
            self.makes_calls |= source.access() == Ok(Access::SystemCall);
            match (source, counter) {
                (Source::Usage(field), _) => calls_for_faults |= field.counts_faults(),
                (Source::Group(_), Counter::Perf(event)) => {
                    calls_for_faults |= event.counts_faults()
                }
                (Source::Ring(_), Counter::Perf(event)) => {
                    sees_faults |= event.is_all_faults() && event.modes().user
                }
                _ => {}
            }
        }
        if calls_for_faults && !sees_faults && target == Target::Thread {
            let ring = Ring::open(&Event::generic(Software::PAGE_FAULTS));
            self.watch = ring.map_or(Watch::Unavailable, |ring| Watch::Ring {
                ring,
                at_read: None,
            });
        }
    }

    /// Opens what has no cheaper source.
    fn open_groups(&mut self, counters: &[Counter]) {
        let groups = &mut self.calls.groups;
        for (slot, counter) in self.slots.iter_mut().zip(counters) {
            if let (Source::Absent(_) | Source::Group(_), Counter::Perf(event)) =
                (&slot.source, counter)
            {
                slot.source = groups.add(event).map_or_else(Source::Absent, Source::Group);
            }
        }
        groups.start();
        groups.read();
    }

    pub fn access(&self, index: usize) -> Result<Access, Errno> {
        self.slots.get(index).ok_or(libc::ENOMEM)?.source.access()
    }

    #[inline]
    pub fn values(&self) -> &[u64] {
        self.values.get(..self.len).unwrap_or_default()
    }

    #[inline(always)]
    pub fn read(&mut self) -> &[u64] {
        if !self.visit_rings(advance) {
            self.read_any();
        }
        self.values()
    }

    /// [`Self::visit`] for all sources, if they are rings that work.
    #[inline(always)]
    fn visit_rings(&mut self, update: impl Fn(&mut u64, &mut u64, u64)) -> bool {
        self.has_only_rings
            && self
                .slots
                .iter_mut()
                .zip(&mut self.values)
                .all(|(slot, value)| match &slot.source {
                    Source::Ring(ring) => ring
                        .read()
                        .map(|count| update(value, &mut slot.discount, count))
                        .is_some(),
                    _ => false,
                })
    }

    fn read_any(&mut self) {
        self.visit(|_| true, advance);
    }

    pub fn hold(&mut self) {
        let is_built_in = |source: &Source| !matches!(source, Source::Plugin(_));
        self.visit(is_built_in, advance);
    }

    pub fn discount_all(&mut self) {
        let is_count = |source: &Source| {
            !matches!(source, Source::Plugin(_) | Source::Usage(Field::PeakMemory))
        };
        self.visit(is_count, hold_back);
    }

    /// Reads the sources that are `wanted`, and gives `update` the value, discount and count of each.
    #[inline(always)]
    fn visit(
        &mut self,
        wanted: impl Fn(&Source) -> bool,
        update: impl Fn(&mut u64, &mut u64, u64),
    ) {
        if self.makes_calls {
            self.make_calls();
        }
        for ((index, slot), value) in self.slots.iter_mut().enumerate().zip(&mut self.values) {
            let count = match &mut slot.source {
                Source::Ring(ring) => ring.read(),
                source if wanted(source) => {
                    let count = source.count(&self.calls);
                    let (is_estimate, is_blind) = source.sharing(&self.calls);
                    self.estimated |= Mask::from(is_estimate) << index;
                    self.blind = self.blind & !(1 << index) | Mask::from(is_blind) << index;
                    count
                }
                _ => continue,
            };
            match count {
                Some(count) => update(value, &mut slot.discount, count),
                None => {
                    self.lost |= 1 << index;
                    slot.give_up();
                }
            }
        }
    }

    #[inline(always)]
    pub fn discount_cheap(&mut self) {
        if !self.visit_rings(hold_back) {
            self.discount_any_cheap();
        }
    }

    fn discount_any_cheap(&mut self) {
        let mut disturbed = false;
        for (slot, value) in self.slots.iter_mut().zip(&self.values) {
            let (count, is_rare) = match &mut slot.source {
                Source::Ring(ring) => (ring.read(), true),
                Source::Register(register) => (register.read(), false),
                Source::Clock(clock) => (clock.read(), false),
                _ => continue,
            };
            if let Some(count) = count {
                let discount = count.wrapping_sub(*value);
                disturbed |= is_rare && discount != slot.discount;
                slot.discount = discount;
            }
        }
        if self.makes_calls && (disturbed || self.may_have_faulted()) {
            self.discount_all();
        }
    }

    fn may_have_faulted(&self) -> bool {
        match &self.watch {
            Watch::Needless => false,
            Watch::Ring { ring, at_read } => ring.read() != *at_read,
            Watch::Unavailable => true,
        }
    }

    fn make_calls(&mut self) {
        self.calls.make();
        if let Watch::Ring { ring, at_read } = &mut self.watch {
            *at_read = ring.read();
        }
    }
}

impl Slot {
    #[cold]
    fn give_up(&mut self) {
        if self.source.access().is_ok() {
            self.source = Source::Absent(libc::EIO);
        }
    }
}

/// Takes what a source has counted into its value.
#[inline(always)]
fn advance(value: &mut u64, discount: &mut u64, count: u64) {
    *value = count.wrapping_sub(*discount);
}

/// Takes it into the discount instead, so that the value stays.
#[inline(always)]
fn hold_back(value: &mut u64, discount: &mut u64, count: u64) {
    *discount = count.wrapping_sub(*value);
}
