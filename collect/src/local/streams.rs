//! What the ids in a process's Metric events stand for, and the location of its asynchronous values.

use super::counts::{self, has};
use super::warnings::{FAILED_TRACE, Warnings};
use super::{Process, events, heap};
use crate::merge::{Mapping, Unified};
use crate::{METRIC_LOCATION, metric_type};
use foldhash::HashMap;
use partitur_otf2::{Event, MetricId, MetricValue};
use partitur_spool::counter::{Scope, occurrence};
use partitur_spool::image::Location;
use partitur_spool::{Definition, Kind, NONE};
use std::path::Path;

/// Stands for the index of a counter that the collector makes itself.
const HEAP_CURVE: usize = usize::MAX;

/// For each location that records counters, the `CounterStream` of each id in its events.
#[derive(Default)]
pub(super) struct Streams {
    of_location: HashMap<u32, Vec<u32>>,
}

/// Defines the streams of one process.
struct Definer<'a> {
    process: &'a Process<'a>,
    rank: u32,
    unified: &'a mut Unified,
}

impl Definer<'_> {
    fn class(&mut self, counters: impl Iterator<Item = usize>, occurrence: u8) -> u32 {
        let curve = |unified: &mut Unified| unified.add(&Definition::Counter(heap::CURVE));
        let members = counters.filter_map(|index| match index {
            HEAP_CURVE => Some(curve(self.unified)),
            _ => self.process.mapping.get(Kind::Counter, index as u32),
        });
        let members = members.collect::<Vec<_>>().into_iter();
        match members.fold(NONE, |earlier, counter| {
            self.unified
                .add(&Definition::CounterMember { earlier, counter })
        }) {
            NONE => NONE,
            members => self.unified.add(&Definition::CounterStream {
                members,
                occurrence,
                class: NONE,
                rank: 0,
                recorder: 0,
                thread: 0,
            }),
        }
    }

    /// A counter by itself. Unless it describes the location that records it, it is an instance.
    fn alone(&mut self, index: usize, recorder: u32, thread: u32) -> u32 {
        let counter = *self.process.counters.get(index).unwrap_or(&heap::CURVE);
        let occurrence = counter.occurrence.max(occurrence::SYNCHRONOUS);
        let class = self.class([index].into_iter(), occurrence);
        match self.unified.get(Kind::CounterStream, class) {
            Some(Definition::CounterStream { members, .. })
                if counter.scope != Scope::Thread || recorder != thread =>
            {
                self.unified.add(&Definition::CounterStream {
                    members,
                    occurrence,
                    class,
                    rank: self.rank,
                    recorder,
                    thread,
                })
            }
            _ => class,
        }
    }

    /// In the order of [`partitur_spool::counter::metric_id`].
    fn of_thread(&mut self, location: &Location) -> Vec<u32> {
        counts::add_uses(self.process, location, self.unified);
        let (state, counters) = (location.counters, &self.process.counters);
        let in_class = (0..counters.len()).filter(|&index| has(state.in_class, index));
        let mut ids = vec![self.class(in_class, occurrence::STRICT)];
        for (index, counter) in counters.iter().enumerate() {
            let is_used = match counter.occurrence {
                occurrence::STRICT => {
                    state.with_gaps & state.in_class != 0 && has(state.recorded, index)
                }
                occurrence::SYNCHRONOUS if index < self.process.image.counters => {
                    has(state.recorded, index)
                }
                occurrence::SYNCHRONOUS => counter.scope <= state.duty,
                _ => false,
            };
            ids.push(if is_used {
                self.alone(index, location.index, location.index)
            } else {
                NONE
            });
        }
        ids
    }
}

impl Streams {
    pub fn new(process: &Process, rank: u32, unified: &mut Unified) -> Self {
        let mut definer = Definer {
            process,
            rank,
            unified,
        };
        let locations = process
            .image
            .locations
            .iter()
            .filter(|_| !process.counters.is_empty());
        Self {
            of_location: locations
                .map(|location| (location.index, definer.of_thread(location)))
                .collect(),
        }
    }

    /// Writes the values of asynchronous counters to `file`, as a location of their own, if there are any.
    pub fn add_metric_location(
        &mut self,
        process: &Process,
        rank: u32,
        file: &Path,
        unified: &mut Unified,
        warnings: &mut Warnings,
    ) {
        let samples = samples(process, warnings);
        if samples.is_empty() {
            return;
        }
        let (mut definer, mut streams, mut known) = (
            Definer {
                process,
                rank,
                unified,
            },
            Vec::new(),
            HashMap::default(),
        );
        let events = samples.iter().map(|sample| {
            let id = *known
                .entry((sample.counter, sample.thread))
                .or_insert_with(|| {
                    streams.push(definer.alone(sample.counter, METRIC_LOCATION, sample.thread));
                    streams.len() as u32 - 1
                });
            (
                sample.time,
                Event::Metric {
                    metric: MetricId(id),
                    values: &sample.value,
                },
            )
        });
        match events::write_all(file, events) {
            Ok(events) => {
                unified.add(&Definition::LocationSummary {
                    rank,
                    index: METRIC_LOCATION,
                    events,
                    lacks_samples: false,
                    name: b"Metrics",
                });
                self.of_location.insert(METRIC_LOCATION, streams);
            }
            Err(error) => warnings.add(FAILED_TRACE, 0, || {
                format!("the trace cannot be completed: {error}")
            }),
        }
    }

    pub fn metric_location(&self) -> Option<u32> {
        self.of_location
            .contains_key(&METRIC_LOCATION)
            .then_some(METRIC_LOCATION)
    }

    pub fn renumber(&mut self, ids: &Mapping) {
        for id in self.of_location.values_mut().flatten() {
            // No event has an id without a stream, but the table needs some entry for it.
            *id = ids.get(Kind::CounterStream, *id).unwrap_or(0);
        }
    }

    /// The trace's id for each id in the Metric events of `location`, given those of the user metrics.
    pub fn ids<'a>(&'a self, location: u32, of_user: &'a [u32]) -> impl Iterator<Item = u32> + 'a {
        let own = self.of_location.get(&location).into_iter().flatten();
        own.chain(of_user.iter().filter(move |_| location != METRIC_LOCATION))
            .copied()
    }
}

struct Sample {
    time: u64,
    /// The index of its counter, and of the thread that recorded it.
    counter: usize,
    thread: u32,
    value: [MetricValue; 1],
}

/// In the order of time.
fn samples(process: &Process, warnings: &mut Warnings) -> Vec<Sample> {
    let (image, mut all) = (&process.image, Vec::new());
    for definition in &image.definitions {
        let &Definition::Samples {
            location: thread,
            samples,
        } = definition
        else {
            continue;
        };
        // A copy of a running process may have the journal's entry, and not yet the thread.
        if image
            .locations
            .binary_search_by_key(&thread, |location| location.index)
            .is_err()
        {
            continue;
        }
        for words in samples.as_chunks().0.as_chunks::<3>().0 {
            let [index, time, bits] = words.map(u64::from_le_bytes);
            let Some(counter) = process.counters.get(index as usize) else {
                continue;
            };
            if (image.start[0]..=process.end).contains(&time) {
                let value = [MetricValue {
                    value_type: metric_type(counter.value_type),
                    bits,
                }];
                all.push(Sample {
                    time,
                    counter: index as usize,
                    thread,
                    value,
                });
            } else {
                warnings.add("stray_samples", 1, || {
                    format!("values of {:?} are left out, because their times lie outside the measurement", crate::text(counter.name))
                });
            }
        }
    }
    all.extend(heap::curve(process).into_iter().map(|(time, bits)| Sample {
        time,
        counter: HEAP_CURVE,
        thread: 0,
        value: [MetricValue {
            value_type: metric_type(heap::CURVE.value_type),
            bits,
        }],
    }));
    all.sort_by_key(|sample| sample.time);
    all
}

/// The members of the Metric event that precedes each Leave which the collector adds; empty for none.
pub(super) fn last_values(process: &Process, location: &Location) -> Vec<MetricValue> {
    let state = location.counters;
    let latest = location
        .nodes
        .first()
        .into_iter()
        .flat_map(|root| &root.counters);
    let members = process.counters.iter().zip(latest).enumerate();
    members
        .filter(|&(index, _)| has(state.in_class, index) && state.with_gaps & state.in_class == 0)
        .map(|(_, (counter, &[_, bits]))| MetricValue {
            value_type: metric_type(counter.value_type),
            bits,
        })
        .collect()
}
