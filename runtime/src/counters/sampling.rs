//! One thread's sampled metrics, on their way into the spool.

use super::{Counters, lock};
use crate::os;
use partitur_counters::{Duty, Sample, Sampler};
use partitur_spool::Definition;
use partitur_spool::counter::{self, occurrence};
use std::sync::{Arc, Mutex};

/// Asynchronous values wait until there are this many for one entry of the journal.
const BATCH: usize = 128;

pub(super) struct Sampling {
    sampler: Sampler,
    batch: Batch,
    /// The metrics that were counted as lost.
    lost: Vec<bool>,
}

struct Batch {
    counters: &'static Counters,
    location: u32,
    samples: Vec<counter::Sample>,
}

impl Batch {
    /// Keeps an asynchronous sample; gives any other back with its counter's index.
    fn sort_out(&mut self, sample: Sample) -> Option<(usize, u64)> {
        let index = self.counters.plan.strict().len() + sample.metric;
        if self.counters.definitions.get(index)?.occurrence != occurrence::ASYNCHRONOUS {
            return Some((index, sample.value));
        }
        if self.counters.session.is_tracing() {
            self.samples
                .push([index as u64, sample.time, sample.value].map(u64::to_le_bytes));
            if self.samples.len() == BATCH {
                self.save();
            }
        }
        None
    }

    fn save(&mut self) {
        if !self.samples.is_empty() {
            let samples = self.samples.as_flattened().as_flattened();
            let definition = Definition::Samples {
                location: self.location,
                samples,
            };
            os::shielded(|| self.counters.session.registry.note(&definition));
            self.samples.clear();
        }
    }
}

impl Sampling {
    /// None if the calling thread has nothing to sample.
    pub fn open(
        counters: &'static Counters,
        duty: Duty,
        location: u32,
    ) -> Option<Arc<Mutex<Self>>> {
        let sampler = Sampler::open(counters.plan, duty)?;
        let first = counters.plan.strict().len();
        let is_asynchronous = |metric: usize| {
            counters.definitions[first + metric].occurrence == occurrence::ASYNCHRONOUS
        };
        let outlives_thread = sampler.metrics().any(is_asynchronous);
        let samples = Vec::with_capacity(if outlives_thread { BATCH } else { 0 });
        let lost = vec![false; counters.plan.sampled().len()];
        let sampling = Arc::new(Mutex::new(Self {
            sampler,
            batch: Batch {
                counters,
                location,
                samples,
            },
            lost,
        }));
        if outlives_thread {
            lock(&counters.asynchronous).push(Arc::clone(&sampling));
        }
        Some(sampling)
    }

    /// Gives `record` the index and value of each synchronous counter that has news.
    pub fn poll(&mut self, now: u64, is_forced: bool, mut record: impl FnMut(usize, u64)) {
        let take = |sample| {
            if let Some((index, value)) = self.batch.sort_out(sample) {
                record(index, value);
            }
        };
        if is_forced {
            self.sampler.poll_last(now, take)
        } else {
            self.sampler.poll(now, take)
        }
        self.count_losses();
    }

    /// The scaled counters, as a mask of their indices.
    pub fn estimated(&self) -> u32 {
        let first = self.batch.counters.plan.strict().len();
        let bits = self
            .sampler
            .estimated()
            .filter_map(|metric| 1_u32.checked_shl((first + metric) as u32));
        bits.sum()
    }

    pub fn finish(&mut self) {
        self.sampler.drain(|sample| _ = self.batch.sort_out(sample));
        self.batch.save();
        self.count_losses();
    }

    fn count_losses(&mut self) {
        let counters = self.batch.counters;
        for metric in self.sampler.lost() {
            if self
                .lost
                .get_mut(metric)
                .is_some_and(|lost| !std::mem::replace(lost, true))
            {
                counters.lose(counters.plan.strict().len() + metric);
            }
        }
    }
}
