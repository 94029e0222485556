//! Where one counter's values come from.

use crate::counter::Counter;
use crate::cpu_clock::CpuClock;
use crate::os::{Errno, Target};
use crate::perf::{Event, Members, Register, Ring, StandIn};
use crate::plugin::PluginCounter;
use crate::rusage::Field;
use crate::system_calls::SystemCalls;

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

    /// Has `calls` include the one that it needs.
    pub fn subscribe(&self, calls: &mut SystemCalls) {
        calls.needs_usage |= matches!(self, Self::Usage(_));
        calls.needs_cpu_time |= matches!(self, Self::CpuTime);
    }

    /// Its own count; for those that need a system call, as of the last of `calls`.
    #[inline]
    pub fn count(&mut self, calls: &SystemCalls) -> Option<u64> {
        match self {
            Self::Absent(_) => None,
            Self::Ring(ring) => ring.read(),
            Self::Register(register) => register.read(),
            Self::Clock(clock) => clock.read(),
            Self::Group(members) => calls.groups.value(*members),
            Self::Usage(field) => calls.usage(*field),
            Self::CpuTime => calls.cpu_time,
            Self::Plugin(counter) => counter.current_value(),
        }
    }

    /// Whether it has ever had to wait for a register, and whether it has never had one.
    #[inline]
    pub fn sharing(&self, calls: &SystemCalls) -> (bool, bool) {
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
