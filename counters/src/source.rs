//! Where one counter's values come from, and the system calls that several of them share.

use crate::counter::Counter;
use crate::cpu_clock::CpuClock;
use crate::os::{self, Errno, Generation, Target};
use crate::perf::{Event, Groups, Members, Register, Ring, StandIn};
use crate::plugin::PluginCounter;
use crate::rusage::Field;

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

pub(crate) enum Source {
    Absent(Errno),
    Ring(Ring),
    Register(Register),
    Clock(CpuClock),
    Group(Members),
    Usage(Field),
    CpuTime,
    Plugin(PluginCounter),
}

impl Source {
    /// The cheapest built-in source that keeps no descriptor; absent if there is none.
    pub fn without_descriptor(counter: &Counter, target: Target) -> Self {
        match counter {
            Counter::Usage(field) => Self::Usage(*field),
            Counter::Plugin(_) => Self::Absent(libc::ENODEV),
            Counter::Perf(event) => Self::mapped(event, target).unwrap_or(match event.stand_in() {
                Some(StandIn::Usage(field)) => Self::Usage(field),
                Some(StandIn::CpuTime) => Self::CpuTime,
                None => Self::Absent(libc::ENODEV),
            }),
        }
    }

    fn mapped(event: &Event, target: Target) -> Option<Self> {
        match target {
            Target::Thread if event.is_clock() => CpuClock::open().map(Self::Clock),
            Target::Thread if event.is_software() => Ring::open(event).ok().map(Self::Ring),
            Target::Thread if event.try_register => Register::open(event).ok().map(Self::Register),
            _ => None,
        }
    }

    pub fn access(&self) -> Result<Access, Errno> {
        match self {
            Self::Absent(errno) => Err(*errno),
            Self::Ring(_) | Self::Clock(_) => Ok(Access::Memory),
            Self::Register(_) => Ok(Access::Register),
            Self::Group(_) | Self::Usage(_) | Self::CpuTime => Ok(Access::SystemCall),
            Self::Plugin(_) => Ok(Access::Plugin),
        }
    }

    /// Its own count; for those that need a system call, as of the last of `calls`.
    #[inline]
    pub fn count(&mut self, calls: &Calls) -> Option<u64> {
        match self {
            Self::Absent(_) => None,
            Self::Ring(ring) => ring.read(),
            Self::Register(register) => register.read(),
            Self::Clock(clock) => clock.read(),
            Self::Group(members) => calls.groups.value(*members),
            Self::Usage(field) => calls.has_usage.then(|| field.of(&calls.usage)),
            Self::CpuTime => calls.cpu_time,
            Self::Plugin(counter) => counter.current_value(),
        }
    }

    /// Whether it has ever had to wait for a register, and whether it has never had one.
    #[inline]
    pub fn sharing(&self, calls: &Calls) -> (bool, bool) {
        match self {
            Self::Register(register) => (register.is_estimate(), register.is_blind()),
            &Self::Group(members) => (
                calls.groups.is_estimate(members),
                calls.groups.is_blind(members),
            ),
            _ => (false, false),
        }
    }
}

/// The system calls that a set of sources needs, and their last results.
pub(crate) struct Calls {
    pub target: Target,
    pub groups: Groups,
    needs_usage: bool,
    usage: libc::rusage,
    has_usage: bool,
    needs_cpu_time: bool,
    cpu_time: Option<u64>,
    generation: Generation,
}

impl Calls {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            groups: Groups::new(target, true),
            needs_usage: false,
            usage: os::no_usage(),
            has_usage: false,
            needs_cpu_time: false,
            cpu_time: None,
            generation: Generation::current(),
        }
    }

    pub fn serve(&mut self, source: &Source) {
        self.needs_usage |= matches!(source, Source::Usage(_));
        self.needs_cpu_time |= matches!(source, Source::CpuTime);
    }

    pub fn make(&mut self) {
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
