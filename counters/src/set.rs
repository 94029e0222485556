//! Counters that are read together.

use perf_event::events::Software;

use crate::counter::Counter;
use crate::cpu_clock::CpuClock;
use crate::os::{self, Errno, Generation, Target};
use crate::perf::{Event, Groups, Members, Register, Ring, StandIn};
use crate::plugin::PluginCounter;
use crate::rusage::Field;

/// The most counters that a thread reads at each event.
pub const MAX_COUNTERS: usize = Mask::BITS as usize;

/// Some of a thread's counters: bit `i` stands for [`Plan::strict`](crate::Plan::strict)`()[i]`.
pub type Mask = u32;

/// How a counter is read, which decides what it costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// From memory that the kernel updates.
    Memory,
    /// From the processor's register.
    Register,
    /// By a system call, which it shares with others of its kind.
    SystemCall,
    /// By a call into a plugin.
    Plugin,
}

enum Source {
    Absent(Errno),
    Ring(Ring),
    Register(Register),
    Clock(CpuClock),
    Group(Members),
    Usage(Field),
    CpuTime,
    Plugin(PluginCounter),
}

struct Slot {
    source: Source,
    /// What the source had counted at the start, and for our own work since.
    discount: u64,
}

/// The system calls that a set needs, and their last results.
struct Calls {
    target: Target,
    groups: Groups,
    needs_usage: bool,
    usage: libc::rusage,
    has_usage: bool,
    needs_cpu_time: bool,
    cpu_time: Option<u64>,
    generation: Generation,
}

impl Calls {
    fn make(&mut self) {
        // A forked child's totals start again, far below the discounts.
        let is_current = self.generation.is_current();
        self.has_usage =
            self.needs_usage && is_current && os::read_usage(self.target, &mut self.usage);
        self.cpu_time = (self.needs_cpu_time && is_current)
            .then(|| os::cpu_time(self.target))
            .flatten();
        if !self.groups.is_empty() {
            self.groups.read();
        }
    }
}

/// Notices page faults in our own work for counters that cannot do so cheaply themselves.
enum Watch {
    Needless,
    Ring { ring: Ring, at_read: Option<u64> },
    Unavailable,
}

/// Counters of one thread or of the process.
pub(crate) struct Set {
    len: usize,
    makes_calls: bool,
    pub lost: Mask,
    estimated: Mask,
    pub blind: Mask,
    watch: Watch,
    values: [u64; MAX_COUNTERS],
    slots: [Slot; MAX_COUNTERS],
    calls: Calls,
}

impl Set {
    pub fn open(counters: &[Counter], target: Target) -> Self {
        os::keeping_errno(|| {
            let mut set = Self::empty(target);
            os::taking_turns(|| set.open_built_in(counters));
            for (slot, counter) in set.slots.iter_mut().zip(counters) {
                if let Counter::Plugin(metric) = counter {
                    slot.source = metric
                        .add_counter()
                        .map_or(Source::Absent(libc::ENODEV), Source::Plugin);
                }
            }
            // The first round touches the pages that reading needs; the second sets the zero.
            set.discount_all();
            set.discount_all();
            set
        })
    }

    fn empty(target: Target) -> Self {
        Self {
            len: 0,
            makes_calls: false,
            lost: 0,
            estimated: 0,
            blind: 0,
            watch: Watch::Needless,
            values: [0; MAX_COUNTERS],
            slots: [const {
                Slot {
                    source: Source::Absent(libc::ENODEV),
                    discount: 0,
                }
            }; MAX_COUNTERS],
            calls: Calls {
                target,
                groups: Groups::new(target, true),
                needs_usage: false,
                usage: os::no_usage(),
                has_usage: false,
                needs_cpu_time: false,
                cpu_time: None,
                generation: Generation::current(),
            },
        }
    }

    fn open_built_in(&mut self, counters: &[Counter]) {
        self.len = counters.len().min(MAX_COUNTERS);
        let target = self.calls.target;
        for (slot, counter) in self.slots.iter_mut().zip(counters) {
            slot.source = match counter {
                Counter::Perf(event) => without_descriptor(event, target),
                Counter::Usage(field) => Source::Usage(*field),
                Counter::Plugin(_) => continue,
            };
        }
        self.open_groups(counters);
        if self.calls.groups.is_stuck() {
            self.calls.groups = Groups::new(target, false);
            self.open_groups(counters);
        }

        let (mut calls_for_faults, mut sees_faults) = (false, false);
        for (slot, counter) in self.slots.iter().zip(counters) {
            match (&slot.source, counter) {
                (Source::Usage(field), _) => {
                    self.calls.needs_usage = true;
                    calls_for_faults |= field.counts_faults();
                }
                (Source::CpuTime, _) => self.calls.needs_cpu_time = true,
                (Source::Group(_), Counter::Perf(event)) => {
                    calls_for_faults |= event.counts_faults()
                }
                (Source::Ring(_), Counter::Perf(event)) => {
                    sees_faults |= event.is_all_faults() && event.modes().user
                }
                _ => {}
            }
        }
        self.makes_calls =
            self.calls.needs_usage || self.calls.needs_cpu_time || !self.calls.groups.is_empty();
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
        match self.slots.get(index).ok_or(libc::ENODEV)?.source {
            Source::Absent(errno) => Err(errno),
            Source::Ring(_) | Source::Clock(_) => Ok(Access::Memory),
            Source::Register(_) => Ok(Access::Register),
            Source::Group(_) | Source::Usage(_) | Source::CpuTime => Ok(Access::SystemCall),
            Source::Plugin(_) => Ok(Access::Plugin),
        }
    }

    #[inline]
    pub fn values(&self) -> &[u64] {
        self.values.get(..self.len).unwrap_or_default()
    }

    #[inline]
    pub fn estimated(&self) -> Mask {
        self.estimated
    }

    #[inline]
    pub fn read(&mut self) -> &[u64] {
        if self.makes_calls {
            self.make_calls();
        }
        for index in 0..self.len.min(MAX_COUNTERS) {
            let count = match &self.slots[index].source {
                Source::Ring(ring) => ring.read(),
                _ => self.count(index),
            };
            match count {
                Some(count) => self.values[index] = count.wrapping_sub(self.slots[index].discount),
                None => self.lose(index),
            }
        }
        self.values()
    }

    #[inline]
    pub fn discount_cheap(&mut self) {
        let mut disturbed = false;
        for index in 0..self.len.min(MAX_COUNTERS) {
            let slot = &mut self.slots[index];
            let (count, is_rare) = match &mut slot.source {
                Source::Ring(ring) => (ring.read(), true),
                Source::Register(register) => (register.read(), false),
                Source::Clock(clock) => (clock.read(), false),
                _ => continue,
            };
            if let Some(count) = count {
                let discount = count.wrapping_sub(self.values[index]);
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

    pub fn discount_all(&mut self) {
        if self.makes_calls {
            self.make_calls();
        }
        for index in 0..self.len.min(MAX_COUNTERS) {
            if matches!(
                self.slots[index].source,
                Source::Plugin(_) | Source::Usage(Field::PeakMemory)
            ) {
                continue;
            }
            match self.count(index) {
                Some(count) => self.slots[index].discount = count.wrapping_sub(self.values[index]),
                None => self.lose(index),
            }
        }
    }

    fn make_calls(&mut self) {
        self.calls.make();
        if let Watch::Ring { ring, at_read } = &mut self.watch {
            *at_read = ring.read();
        }
    }

    /// The source's own count; for those that need a system call, as of the last one.
    fn count(&mut self, index: usize) -> Option<u64> {
        let calls = &self.calls;
        let (count, is_estimate, is_blind) = match &mut self.slots.get_mut(index)?.source {
            Source::Absent(_) => return None,
            Source::Ring(ring) => return ring.read(),
            Source::Usage(field) => return calls.has_usage.then(|| field.of(&calls.usage)),
            Source::Clock(clock) => return clock.read(),
            Source::CpuTime => return calls.cpu_time,
            Source::Plugin(counter) => return counter.current_value(),
            Source::Register(register) => {
                (register.read(), register.is_estimate(), register.is_blind())
            }
            &mut Source::Group(members) => {
                let groups = &calls.groups;
                (
                    groups.value(members),
                    groups.is_estimate(members),
                    groups.is_blind(members),
                )
            }
        };
        self.estimated |= Mask::from(is_estimate) << index;
        self.blind = self.blind & !(1 << index) | Mask::from(is_blind) << index;
        count
    }

    #[cold]
    fn lose(&mut self, index: usize) {
        if let Some(slot) = self.slots.get_mut(index) {
            self.lost |= 1 << index;
            if !matches!(slot.source, Source::Absent(_)) {
                slot.source = Source::Absent(libc::EIO);
            }
        }
    }
}

/// The cheapest source that keeps no descriptor; absent if there is none.
fn without_descriptor(event: &Event, target: Target) -> Source {
    let mapped = match target {
        Target::Thread if event.is_clock() => CpuClock::open().map(Source::Clock),
        Target::Thread if event.is_software() => Ring::open(event).ok().map(Source::Ring),
        Target::Thread if event.try_register => Register::open(event).ok().map(Source::Register),
        _ => None,
    };
    mapped.unwrap_or_else(|| match event.stand_in() {
        Some(StandIn::Usage(field)) => Source::Usage(field),
        Some(StandIn::CpuTime) => Source::CpuTime,
        None => Source::Absent(libc::ENODEV),
    })
}
