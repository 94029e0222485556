//! The metrics beside visits and time, in the profile and in the trace.

use crate::merge::{Quantity, Unified};
use crate::text;
use partitur_cube as cube;
use partitur_otf2::{
    ArchiveWriter, Base, MetricId, MetricMemberId, MetricMode, MetricOccurrence, MetricType,
    RecorderKind, Type, def,
};
use partitur_spool::{Definition, Kind, Metric, ValueType};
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

/// The metrics of the profile, and what to ask the members for each.
pub(super) fn in_profile(definitions: &Unified) -> (Vec<cube::Metric>, Vec<Quantity>) {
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
    let mut names: std::collections::HashSet<String> =
        metrics.iter().map(|metric| metric.name.clone()).collect();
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
    (metrics, quantities)
}

fn all(definitions: &Unified) -> impl Iterator<Item = (u32, Metric<'_>)> {
    definitions
        .all(Kind::Metric)
        .filter_map(|(id, definition)| {
            if let Definition::Metric(metric) = definition {
                Some((id, metric))
            } else {
                None
            }
        })
}

/// Each user metric is a class of one member, as in Score-P.
pub(super) fn define_in_trace(
    definitions: &Unified,
    archive: &mut ArchiveWriter,
) -> io::Result<()> {
    for (id, metric) in all(definitions) {
        let member = def::MetricMember {
            id: MetricMemberId(id),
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
            members: vec![MetricMemberId(id)],
            occurrence: MetricOccurrence::ASYNCHRONOUS,
            recorder_kind: RecorderKind::CPU,
        })?;
    }
    Ok(())
}
