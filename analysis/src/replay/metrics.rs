//! Counters, user metrics and the bytes that were moved.

use std::collections::HashSet;

use foldhash::HashMap;
use partitur_collect::sampled::HITS;
use partitur_cube::{Metric, MetricKind, ValueType, unit_name};
use partitur_otf2::{
    Base, Definitions, Event, InterruptGeneratorId, InterruptGeneratorMode, IoHandleId,
    IoOperationMode, MetricId, MetricMode, MetricOccurrence, MetricType, Type, def,
};

use super::merge::Path;
use super::text;
use super::tree::Cell;

/// The first slots. They become metrics only if they are defined, or any bytes were moved that way.
const TRAFFIC: [&str; 6] = [
    "bytes_sent",
    "bytes_received",
    "bytes_put",
    "bytes_get",
    "io_bytes_read",
    "io_bytes_written",
];
const SENT: usize = 0;
const RECEIVED: usize = 1;
const PUT: usize = 2;
const GOT: usize = 3;
const READ: usize = 4;
const WRITTEN: usize = 5;

/// The metrics that a profile can have; a *slot* is an index among them.
pub(super) struct Metrics {
    slots: Vec<Metric>,
    /// Those of [`TRAFFIC`] that the trace defines.
    defined: HashSet<usize>,
    /// The handles whose bytes a collective parent, such as MPI's, counts instead.
    beneath: HashSet<IoHandleId>,
    /// What becomes of each value in a Metric event.
    classes: HashMap<MetricId, Vec<Option<(usize, Reading)>>>,
    /// The slot that a sample counts for, and how much.
    generators: HashMap<InterruptGeneratorId, (usize, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// A counter's total; the rise since the last reading belongs to the innermost region.
    Total,
    /// That rise itself.
    Rise,
    /// A level, such as a temperature; a call path keeps the highest.
    Level,
    /// An amount that the program reports.
    Amount,
}

impl Metrics {
    pub fn of(trace: &Definitions) -> Self {
        let traffic = |name| Metric::new(name, MetricKind::Exclusive, ValueType::Uint64, "bytes");
        let mut slots = Vec::from(TRAFFIC.map(traffic));
        let mut slot_of = HashMap::default();
        let (mut classes, mut defined) = (HashMap::default(), HashSet::new());
        let instances = trace
            .all::<def::MetricInstance>()
            .map(|instance| instance.id);
        let mut ids: Vec<_> = trace
            .all::<def::MetricClass>()
            .map(|class| class.id)
            .chain(instances)
            .collect();
        let class_of = |id| trace.metric_class(id);
        // Counters come first.
        ids.sort_by_key(|&id| class_of(id).map(|class| class.occurrence.0));
        for (id, class) in ids.into_iter().filter_map(|id| Some((id, class_of(id)?))) {
            let members = class.members.iter().map(|&member| {
                let member = trace.metric_member(member)?;
                let reading = reading(member, class.occurrence)?;
                let slot = *slot_of.entry(member.id).or_insert_with(|| {
                    let metric = metric(trace, member, reading);
                    // Our traces define these as metrics too, though other events have the bytes.
                    let own = slots[..TRAFFIC.len()].iter().position(|it| *it == metric);
                    defined.extend(own);
                    own.unwrap_or_else(|| {
                        slots.push(metric);
                        slots.len() - 1
                    })
                });
                Some((slot, reading))
            });
            classes.insert(id, members.collect());
        }
        let is_collective =
            |id| (trace.io_handle(id)).is_some_and(|it| it.comm.defined().is_some());
        let handles = trace.all::<def::IoHandle>();
        let beneath = handles
            .filter(|it| is_collective(it.parent))
            .map(|it| it.id)
            .collect();
        let generators = trace.all::<def::InterruptGenerator>().map(|generator| {
            let (name, amount) = match generator.mode {
                InterruptGeneratorMode::TIME => (HITS, 1),
                _ => (
                    text(trace, generator.name),
                    super::samples::period(generator) as u64,
                ),
            };
            let metric = Metric::new(name, MetricKind::Exclusive, ValueType::Uint64, "occ");
            let slot = slots
                .iter()
                .position(|other| *other == metric)
                .unwrap_or_else(|| {
                    slots.push(metric);
                    slots.len() - 1
                });
            (generator.id, (slot, amount))
        });
        let generators = generators.collect();
        Self {
            slots,
            defined,
            beneath,
            classes,
            generators,
        }
    }

    pub fn add_sample(&self, cell: &mut Cell, generator: InterruptGeneratorId) {
        if let Some(&(slot, amount)) = self.generators.get(&generator) {
            self.add(cell, slot, amount);
        }
    }

    /// Defines all of a profile's metrics, and returns the slots of those after the first four.
    pub fn define(&self, paths: &[Path], metrics: &mut Vec<Metric>) -> Vec<usize> {
        let cells = paths.iter().flatten();
        let used: HashSet<_> = cells
            .flat_map(|(_, cell)| cell.metrics.keys().copied())
            .collect();
        // A counter that no thread read is absent, not zero.
        let is_kept = |slot: &usize| {
            used.contains(slot)
                || self.defined.contains(slot)
                || *slot >= TRAFFIC.len() && !self.is_inclusive(*slot)
        };
        let slots = (TRAFFIC.len()..self.slots.len()).chain(0..TRAFFIC.len());
        let slots: Vec<_> = slots.filter(is_kept).collect();

        *metrics = vec![
            Metric::visits(),
            Metric::time(),
            Metric::min_time(),
            Metric::max_time(),
        ];
        let mut names: HashSet<_> = metrics.iter().map(|metric| metric.name.clone()).collect();
        for &slot in &slots {
            let mut metric = self.slots[slot].clone();
            // Readers find a metric by its name, so a user's "time" must not hide the real one.
            if !names.insert(metric.name.clone()) {
                metric.name = format!("{} ({})", metric.name, metrics.len());
                metric.display_name.clone_from(&metric.name);
            }
            metrics.push(metric);
        }
        slots
    }

    /// Whether a call path's value covers the paths below it.
    pub fn is_inclusive(&self, slot: usize) -> bool {
        let metric = &self.slots[slot];
        metric.kind == MetricKind::Inclusive || metric.value_type == ValueType::MaxDouble
    }

    pub fn add(&self, cell: &mut Cell, slot: usize, bits: u64) {
        let combine = |old: &mut u64| {
            *old = match self.slots[slot].value_type {
                ValueType::Double => (f64::from_bits(*old) + f64::from_bits(bits)).to_bits(),
                ValueType::MaxDouble => f64::from_bits(*old).max(f64::from_bits(bits)).to_bits(),
                _ => old.wrapping_add(bits),
            };
        };
        cell.metrics.entry(slot).and_modify(combine).or_insert(bits);
    }

    fn difference(&self, slot: usize, new: u64, old: u64) -> u64 {
        match self.slots[slot].value_type {
            ValueType::Double => (f64::from_bits(new) - f64::from_bits(old)).to_bits(),
            ValueType::Int64 => new.wrapping_sub(old),
            // A scaled estimate can step back.
            _ => new.saturating_sub(old),
        }
    }
}

/// `None` for samples, which belong to no call path.
fn reading(member: &def::MetricMember, occurrence: MetricOccurrence) -> Option<Reading> {
    match (occurrence, member.mode) {
        (MetricOccurrence::ASYNCHRONOUS, MetricMode::ACCUMULATED_START) => None,
        (MetricOccurrence::ASYNCHRONOUS, _) => {
            (member.kind == MetricType::USER).then_some(Reading::Amount)
        }
        (_, MetricMode::ACCUMULATED_LAST | MetricMode::RELATIVE_LAST) => Some(Reading::Rise),
        (_, MetricMode::ABSOLUTE_POINT) if member.kind == MetricType::USER => Some(Reading::Amount),
        (_, MetricMode::ABSOLUTE_POINT | MetricMode::ABSOLUTE_LAST | MetricMode::ABSOLUTE_NEXT) => {
            Some(Reading::Level)
        }
        _ => Some(Reading::Total),
    }
}

fn metric(trace: &Definitions, member: &def::MetricMember, reading: Reading) -> Metric {
    let kind = if matches!(reading, Reading::Amount | Reading::Level) {
        MetricKind::Exclusive
    } else {
        MetricKind::Inclusive
    };
    let value_type = match member.value_type {
        _ if reading == Reading::Level => ValueType::MaxDouble,
        Type::DOUBLE => ValueType::Double,
        Type::INT64 => ValueType::Int64,
        _ => ValueType::Uint64,
    };
    let unit = unit_name(
        text(trace, member.unit),
        member.base == Base::BINARY,
        member.exponent,
    );
    let description = text(trace, member.description).to_owned();
    Metric {
        description,
        ..Metric::new(text(trace, member.name), kind, value_type, &unit)
    }
}

/// What one location must remember between events.
#[derive(Default)]
pub(super) struct Meter {
    /// The latest reading of each slot; a level's as the bits of a float.
    readings: HashMap<usize, u64>,
    /// The slot of each I/O operation under way.
    transfers: HashMap<(IoHandleId, u64), usize>,
}

impl Meter {
    /// Adds what `event` measures to `cell`. Counters count only where time does.
    pub fn apply(&mut self, metrics: &Metrics, event: &Event, cell: &mut Cell, is_timed: bool) {
        let Event::Metric { metric, values } = *event else {
            let moved = self
                .traffic(metrics, event)
                .into_iter()
                .filter(|&(_, bytes)| bytes != 0 && bytes != u64::MAX);
            return moved.for_each(|(slot, bytes)| metrics.add(cell, slot, bytes));
        };
        for (member, value) in metrics
            .classes
            .get(&metric)
            .into_iter()
            .flatten()
            .zip(values)
        {
            let Some((slot, reading)) = *member else {
                continue;
            };
            let bits = match reading {
                Reading::Total => {
                    let old = self.readings.insert(slot, value.bits).unwrap_or(value.bits);
                    metrics.difference(slot, value.bits, old)
                }
                Reading::Level => {
                    let level = match value.value_type {
                        Type::DOUBLE => f64::from_bits(value.bits),
                        Type::INT64 => value.bits.cast_signed() as f64,
                        _ => value.bits as f64,
                    };
                    // The one before was read on entering this visit or on leaving one inside it.
                    let before = self.readings.insert(slot, level.to_bits());
                    before.map_or(level, f64::from_bits).max(level).to_bits()
                }
                Reading::Rise | Reading::Amount => value.bits,
            };
            if is_timed || reading == Reading::Amount {
                metrics.add(cell, slot, bits);
            }
        }
    }

    /// Up to two pairs of slot and bytes.
    fn traffic(&mut self, metrics: &Metrics, event: &Event) -> [(usize, u64); 2] {
        const NONE: (usize, u64) = (0, 0);
        match *event {
            Event::MpiSend { bytes, .. } | Event::MpiIsend { bytes, .. } => [(SENT, bytes), NONE],
            Event::MpiRecv { bytes, .. }
            | Event::MpiIrecv { bytes, .. }
            | Event::MpiMrecv { bytes, .. }
            | Event::MpiImrecv { bytes, .. } => [(RECEIVED, bytes), NONE],
            Event::MpiCollectiveEnd { sent, received, .. }
            | Event::NonBlockingCollectiveComplete { sent, received, .. } => {
                [(SENT, sent), (RECEIVED, received)]
            }
            Event::RmaPut { bytes, .. } => [(PUT, bytes), NONE],
            Event::RmaGet { bytes, .. } => [(GOT, bytes), NONE],
            Event::RmaAtomic { sent, received, .. }
            | Event::RmaCollectiveEnd { sent, received, .. } => [(PUT, sent), (GOT, received)],
            Event::IoOperationBegin {
                handle,
                mode,
                matching,
                ..
            } if mode != IoOperationMode::FLUSH && !metrics.beneath.contains(&handle) => {
                let slot = if mode == IoOperationMode::READ {
                    READ
                } else {
                    WRITTEN
                };
                self.transfers.insert((handle, matching), slot);
                [NONE; 2]
            }
            Event::IoOperationComplete {
                handle,
                bytes,
                matching,
            } => [
                self.transfers
                    .remove(&(handle, matching))
                    .map_or(NONE, |slot| (slot, bytes)),
                NONE,
            ],
            Event::IoOperationCancelled { handle, matching } => {
                self.transfers.remove(&(handle, matching));
                [NONE; 2]
            }
            _ => [NONE; 2],
        }
    }
}
