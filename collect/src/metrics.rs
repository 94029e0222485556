//! The metrics beside visits and time, in the profile and in the trace.

use crate::call_tree::CallPath;
use crate::run::Run;
use crate::text;
use partitur_cube as cube;
use partitur_otf2::{
    ArchiveWriter, Base, MetricId, MetricMemberId, MetricMode, MetricOccurrence, MetricType,
    RecorderKind, Type, def,
};
use partitur_spool::ValueType;
use std::fs::File;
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

/// Appends the user's metrics to those of a profile.
pub(crate) fn define_in_profile(run: &Run, metrics: &mut Vec<cube::Metric>) {
    let mut names: std::collections::HashSet<String> =
        metrics.iter().map(|metric| metric.name.clone()).collect();
    for metric in &run.definitions.metrics {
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
}

/// Writes the rows of the metrics that [`define_in_profile`] added from `first` on.
pub(crate) fn write_rows(
    run: &Run,
    paths: &[&CallPath],
    writer: &mut cube::Writer<File>,
    first: usize,
) -> io::Result<()> {
    fn fill<T>(
        path: &CallPath,
        metric: u32,
        row: &mut [T],
        convert: fn(u64) -> T,
    ) -> io::Result<()> {
        for (column, values) in &path.values {
            row[*column] = convert(values.metrics.get(&metric).copied().unwrap_or(0));
        }
        Ok(())
    }
    for (id, metric) in (0..).zip(&run.definitions.metrics) {
        let index = first + id as usize;
        match metric.value_type {
            ValueType::Signed => writer.write_metric(index, |node, row| {
                fill(paths[node], id, row, u64::cast_signed)
            }),
            ValueType::Float => writer.write_metric(index, |node, row| {
                fill(paths[node], id, row, f64::from_bits)
            }),
            _ => writer.write_metric(index, |node, row| fill(paths[node], id, row, |bits| bits)),
        }?;
    }
    Ok(())
}

/// Each user metric is a class of one member, as in Score-P.
pub(crate) fn define_in_trace(run: &Run, archive: &mut ArchiveWriter) -> io::Result<()> {
    for (id, metric) in (0..).zip(&run.definitions.metrics) {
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
