//! Events that need a system call, gathered so that one call reads as many as possible.

use perf_event::ReadFormat;

use super::descriptor::Descriptor;
use super::estimate::{Estimator, Reading};
use super::event::Event;
use crate::MAX_COUNTERS;
use crate::list::List;
use crate::os::{self, Errno, Generation, Target};

struct Member {
    descriptor: Descriptor,
    /// For a leader, the size of its group, whose other members follow it; else zero.
    group_size: usize,
    estimator: Estimator,
    /// `None` once a read has failed.
    value: Option<u64>,
}

/// The members that make up one counter: one, or one per processor of a machine-wide PMU.
#[derive(Clone, Copy)]
pub(crate) struct Members {
    first: u8,
    end: u8,
}

/// Usually one group. More are needed when the PMU cannot hold all events at once.
pub(crate) struct Groups {
    members: List<Member>,
    last_leader: usize,
    target: Target,
    /// Whether new events join the last group, if the kernel lets them.
    sharing: bool,
    generation: Generation,
}

impl Groups {
    pub fn new(target: Target, sharing: bool) -> Self {
        Self {
            members: List::new(),
            last_leader: 0,
            target,
            sharing,
            generation: Generation::current(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn add(&mut self, event: &Event) -> Result<Members, Errno> {
        let first = self.members.len() as u8;
        if self.members.len() + event.cpus.len().max(1) > MAX_COUNTERS {
            return Err(libc::ENOBUFS);
        }
        if event.cpus.is_empty() {
            self.add_member(event, None)?;
        }
        for &cpu in &event.cpus {
            self.add_member(event, Some(cpu))?;
        }
        Ok(Members {
            first,
            end: self.members.len() as u8,
        })
    }

    fn add_member(&mut self, event: &Event, cpu: Option<i32>) -> Result<(), Errno> {
        let inherit = self.target == Target::Process && cpu.is_none();
        let open = |leader: Option<&Descriptor>, threads_only: bool| {
            let mut builder = event.builder();
            let times = ReadFormat::TOTAL_TIME_ENABLED | ReadFormat::TOTAL_TIME_RUNNING;
            builder
                .enabled(leader.is_some())
                .inherit(inherit)
                .inherit_thread(threads_only);
            builder.attrs_mut().read_format = (ReadFormat::GROUP | times).bits();
            Descriptor::open(&mut builder, cpu, leader)?.set_aside()
        };
        // Before Linux 5.13, new threads cannot inherit a counter unless child processes do too.
        let open = |leader| match open(leader, inherit) {
            Err(libc::EINVAL) if inherit => open(leader, false),
            result => result,
        };

        let leader = self.members.get(self.last_leader).filter(|_| self.sharing);
        let (descriptor, leader) = match leader.map(|leader| open(Some(&leader.descriptor))) {
            Some(Ok(descriptor)) => (descriptor, self.last_leader),
            _ => (open(None)?, self.members.len()),
        };
        let member = Member {
            descriptor,
            group_size: 0,
            estimator: Estimator::default(),
            value: Some(0),
        };
        self.members.push(member).ok_or(libc::ENOMEM)?;
        self.members[leader].group_size += 1;
        self.last_leader = leader;
        Ok(())
    }

    pub fn start(&mut self) {
        for member in self.members.iter_mut() {
            if member.group_size > 0 && !member.descriptor.enable() {
                member.value = None;
            }
        }
    }

    /// Whether a shared group has not been on the PMU yet. The kernel accepts a group that fits
    /// the whole PMU, and never runs it if its watchdog holds a register.
    pub fn is_stuck(&self) -> bool {
        self.members
            .iter()
            .any(|member| member.group_size > 1 && member.estimator.is_blind())
    }

    pub fn read(&mut self) {
        // The number of members, the two times, then the counts.
        let mut words = [0; 3 + MAX_COUNTERS];
        let mut rest = &mut *self.members;
        while let Some(leader) = rest.first() {
            let size = leader.group_size.max(1);
            let words = words.get_mut(..3 + size).unwrap_or_default();
            // A forked child would read its parent's counts.
            let is_read = leader.value.is_some()
                && self.generation.is_current()
                && os::keeping_errno(|| leader.descriptor.read(words));
            let (Some((group, others)), [_, enabled, running, counts @ ..]) =
                (rest.split_at_mut_checked(size), words)
            else {
                return;
            };
            for (member, &mut count) in group.iter_mut().zip(counts) {
                let reading = Reading {
                    count,
                    enabled: *enabled,
                    running: *running,
                };
                member.value = is_read.then(|| member.estimator.estimate(reading));
            }
            rest = others;
        }
    }

    fn of(&self, members: Members) -> impl Iterator<Item = &Member> {
        self.members
            .get(members.first.into()..members.end.into())
            .into_iter()
            .flatten()
    }

    /// The count at the last `read`.
    pub fn value(&self, members: Members) -> Option<u64> {
        self.of(members)
            .try_fold(0_u64, |sum, member| Some(sum.wrapping_add(member.value?)))
    }

    pub fn is_estimate(&self, members: Members) -> bool {
        self.of(members)
            .any(|member| member.estimator.is_estimate())
    }

    pub fn is_blind(&self, members: Members) -> bool {
        self.of(members).any(|member| member.estimator.is_blind())
    }
}
