//! The system calls that several counters share.

use crate::os::{self, Generation, Target};
use crate::perf::Groups;
use crate::rusage::Field;

/// Which calls a set of sources needs, and their last results.
pub(crate) struct SystemCalls {
    pub target: Target,
    pub groups: Groups,
    pub needs_usage: bool,
    usage: libc::rusage,
    has_usage: bool,
    pub needs_cpu_time: bool,
    pub cpu_time: Option<u64>,
    generation: Generation,
}

impl SystemCalls {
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

    #[inline]
    pub fn usage(&self, field: Field) -> Option<u64> {
        self.has_usage.then(|| field.of(&self.usage))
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
