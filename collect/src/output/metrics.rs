//! The metrics beside visits and time, in the profile and in the trace.

use super::{Experiment, counters};
use crate::merge::{Mapping, Quantity, Unified};
use crate::text;
use partitur_cube as cube;
use partitur_otf2::{
    ArchiveWriter, Base, MetricId, MetricMemberId, MetricMode, MetricOccurrence, MetricType,
    RecorderKind, Type, def,
};
use partitur_spool::{Definition, Kind, Metric, NONE, ValueType};
use std::io;

/// The OTF2 type of a metric's values.
#[inline]
pub fn metric_type(value_type: ValueType) -> Type {
    match value_type {
        ValueType::Signed => Type::INT64,
        ValueType::Float => Type::DOUBLE,
        _ => Type::UINT64,
    }
}

/// Some readers take the first metric class for that of the counters, so the final ids of user
/// metrics come after those of the counters' classes and instances.
pub(super) fn put_counters_first(definitions: &Unified, ids: &mut Mapping) {
    let of_user = ids
        .0
        .iter_mut()
        .filter(|(kind, _)| *kind == Kind::Metric as u32)
        .flat_map(|(_, ids)| ids);
    of_user
        .filter(|id| **id != NONE)
        .for_each(|id| *id += definitions.count(Kind::CounterStream));
}

/// The metrics of the profile, what to ask the members for each, and the attributes that mark estimates.
pub(super) fn in_profile(
    definitions: &Unified,
) -> (Vec<cube::Metric>, Vec<Quantity>, Vec<(String, String)>) {
    let mut metrics = vec![
        cube::Metric::visits(),
        cube::Metric::time(),
        cube::Metric::min_time(),
        cube::Metric::max_time(),
    ];
    let mut quantities = vec![
        Quantity::Visits,
        Quantity::Time,
        Quantity::MinTime,
        Quantity::MaxTime,
    ];
    for (metric, quantity) in super::heap::metrics(definitions) {
        metrics.push(metric);
        quantities.push(quantity);
    }
    let mut names: std::collections::HashSet<String> =
        metrics.iter().map(|metric| metric.name.clone()).collect();
    let mut estimates = Vec::new();
    for (id, counter, is_estimate) in counters::recorded(definitions) {
        quantities.push(Quantity::Counter(id));
        let name = text(counter.name);
        let choices = [
            name.clone(),
            format!("{name} ({})", counters::scope_name(counter.scope)),
        ];
        let free = choices
            .into_iter()
            .find(|choice| names.insert(choice.clone()));
        let name = free.unwrap_or_else(|| format!("{name} ({})", metrics.len()));
        estimates.extend(is_estimate.then(|| (counters::estimate_key(&name), "true".into())));
        metrics.push(counters::in_profile(&counter, &name));
    }
    for (id, metric) in all(definitions) {
        quantities.push(Quantity::Metric(id));
        let value_type = match metric.value_type {
            ValueType::Signed => cube::ValueType::Int64,
            ValueType::Float => cube::ValueType::Double,
            _ => cube::ValueType::Uint64,
        };
        // Readers find a metric by its name, so the user's "time" must not hide ours.
        let mut name = text(metric.name);
        if !names.insert(name.clone()) {
            name = format!("{name} ({})", metrics.len());
        }
        metrics.push(cube::Metric::new(
            &name,
            cube::MetricKind::Exclusive,
            value_type,
            &text(metric.unit),
        ));
    }
    (metrics, quantities, estimates)
}

/// The user metrics, with their final ids.
fn all(definitions: &Unified) -> impl Iterator<Item = (u32, Metric<'_>)> {
    definitions
        .all(Kind::Metric)
        .filter_map(|(id, definition)| {
            if let Definition::Metric(metric) = definition {
                Some((id + definitions.count(Kind::CounterStream), metric))
            } else {
                None
            }
        })
}

/// Each user metric is a class of one member, as in Score-P.
pub(super) fn define_in_trace(
    experiment: &Experiment,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    let members = (counters::define_in_trace(experiment, archive)?..).map(MetricMemberId);
    for (member_id, (id, metric)) in members.zip(all(experiment.definitions)) {
        let member = def::MetricMember {
            id: member_id,
            name: archive.string(&text(metric.name))?,
            description: archive.string("")?,
            kind: MetricType::USER,
            mode: MetricMode::ABSOLUTE_POINT,
            value_type: metric_type(metric.value_type),
            base: Base::DECIMAL,
            exponent: 0,
            unit: archive.string(&text(metric.unit))?,
        };
        archive.define(member)?;
        archive.define(def::MetricClass {
            id: MetricId(id),
            members: vec![member_id],
            occurrence: MetricOccurrence::ASYNCHRONOUS,
            recorder_kind: RecorderKind::CPU,
        })?;
    }
    Ok(())
}
