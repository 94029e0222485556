//! Reading the metrics that have no value at every event of every thread.

use crate::counter::Counter;
use crate::os::Target;
use crate::plugin::PluginCounter;
use crate::set::Set;
use crate::{Plan, Scope, Timing};

/// What a thread records beside its own metrics. Each duty includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    /// Nothing.
    Thread,
    /// The metrics of its process.
    Process,
    /// Those of its machine.
    Host,
    /// Those that are recorded once in the job.
    Job,
}

impl Duty {
    /// Whether a thread with this duty records metrics of `scope`.
    pub fn covers(self, scope: Scope) -> bool {
        self >= match scope {
            Scope::Thread => Self::Thread,
            Scope::Process => Self::Process,
            Scope::Host => Self::Host,
            Scope::Once => Self::Job,
        }
    }
}

/// One value of a sampled metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The metric's place in [`Plan::sampled`].
    pub metric: usize,
    /// When the value held. An asynchronous plugin sets it, and may get it wrong.
    pub time: u64,
    /// The bits of the value.
    pub value: u64,
}

enum Source {
    Lost,
    BuiltIn {
        set: usize,
        slot: usize,
        scale: Option<f64>,
    },
    Plugin {
        counter: PluginCounter,
        interval: u64,
        due: u64,
    },
}

struct Entry {
    metric: usize,
    timing: Timing,
    source: Source,
}

/// The sampled metrics that one thread records. Another thread may take over and finish them.
pub struct Sampler {
    entries: Vec<Entry>,
    /// The built-in counters of the process, and those of the machine.
    sets: Vec<Set>,
}

impl Sampler {
    /// Opens the metrics that `duty` covers on the calling thread; `None` if there are none.
    /// Counters of the process include the threads that are started from here on.
    pub fn open(plan: &Plan, duty: Duty) -> Option<Self> {
        let mut built_in = [Vec::new(), Vec::new()];
        let mut entries = Vec::new();
        for (metric, (sampled, counter)) in plan
            .sampled()
            .iter()
            .zip(&plan.sampled_counters)
            .enumerate()
        {
            if !duty.covers(sampled.scope) {
                continue;
            }
            let mut add_built_in = |scale| {
                let set = usize::from(sampled.scope != Scope::Process);
                built_in[set].push(counter.clone());
                Source::BuiltIn {
                    set,
                    slot: built_in[set].len() - 1,
                    scale,
                }
            };
            let source = match counter {
                Counter::Perf(event) => add_built_in(event.scale),
                Counter::Usage(_) => add_built_in(None),
                Counter::Plugin(metric) => {
                    metric
                        .add_counter()
                        .map_or(Source::Lost, |counter| Source::Plugin {
                            counter,
                            interval: metric.interval,
                            due: 0,
                        })
                }
            };
            entries.push(Entry {
                metric,
                timing: sampled.timing,
                source,
            });
        }
        let needed = built_in
            .iter()
            .rposition(|counters| !counters.is_empty())
            .map_or(0, |last| last + 1);
        let sets = built_in[..needed]
            .iter()
            .map(|counters| Set::open(counters, Target::Process))
            .collect();
        (!entries.is_empty()).then_some(Self { entries, sets })
    }

    /// The metrics that it records, by their places in [`Plan::sampled`].
    pub fn metrics(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.metric)
    }

    /// Fetches what is due at an event at the time `now`.
    pub fn poll(&mut self, now: u64, record: impl FnMut(Sample)) {
        self.fetch(
            now,
            |timing, due| timing != Timing::Async && now >= due,
            record,
        );
    }

    /// Fetches the synchronous values whether or not they are due: for a thread's last event.
    pub fn poll_last(&mut self, now: u64, record: impl FnMut(Sample)) {
        self.fetch(now, |timing, _| timing == Timing::Synchronous, record);
    }

    /// Fetches what the asynchronous plugins still hold. It belongs between
    /// [`Phase::End`](crate::Phase::End) and [`Plan::finalize`].
    pub fn drain(&mut self, record: impl FnMut(Sample)) {
        self.fetch(0, |timing, _| timing != Timing::Synchronous, record);
    }

    /// The metrics that could not be opened, or have failed since.
    pub fn lost(&self) -> impl Iterator<Item = usize> {
        self.entries
            .iter()
            .filter(|entry| matches!(entry.source, Source::Lost))
            .map(|entry| entry.metric)
    }

    /// The metrics whose values are scaled, because they had to share a register.
    pub fn estimated(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().filter_map(|entry| match entry.source {
            Source::BuiltIn { set, slot, .. } if self.sets.get(set)?.estimated >> slot & 1 != 0 => {
                Some(entry.metric)
            }
            _ => None,
        })
    }

    fn fetch(
        &mut self,
        now: u64,
        is_wanted: impl Fn(Timing, u64) -> bool,
        mut record: impl FnMut(Sample),
    ) {
        let is_event = is_wanted(Timing::Synchronous, 0);
        for set in self.sets.iter_mut().filter(|_| is_event) {
            set.read();
        }
        for Entry {
            metric,
            timing,
            source,
        } in &mut self.entries
        {
            let mut record = |time, value| {
                record(Sample {
                    metric: *metric,
                    time,
                    value,
                })
            };
            let outcome = match source {
                Source::BuiltIn { set, slot, scale } if is_event => {
                    let (set, bit) = (&self.sets[*set], 1 << *slot);
                    if (set.lost | set.blind) & bit == 0 {
                        let count = set.values()[*slot];
                        record(
                            now,
                            scale.map_or(count, |scale| (count as f64 * scale).to_bits()),
                        );
                    }
                    (set.lost & bit == 0).then_some(())
                }
                Source::Plugin {
                    counter,
                    interval,
                    due,
                } if is_wanted(*timing, *due) => {
                    *due = now.saturating_add(*interval);
                    match timing {
                        Timing::Synchronous => counter.optional_value(|value| record(now, value)),
                        _ => counter.take_values(!is_event, record),
                    }
                }
                _ => continue,
            };
            if outcome.is_none() {
                *source = Source::Lost;
            }
        }
    }
}
