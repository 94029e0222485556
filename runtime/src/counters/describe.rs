//! A plan in the terms of the spool.

use partitur_counters::{Base, Metric, Mode, Origin, Plan, Scope, Timing, ValueType};
use partitur_otf2::{self as otf2, MetricMode, MetricType};
use partitur_spool::counter::{self, Counter, occurrence};

/// In the order of the journal.
pub(super) fn metrics(plan: &Plan) -> impl Iterator<Item = &Metric> {
    plan.strict()
        .iter()
        .chain(plan.sampled().iter().map(|sampled| &sampled.metric))
}

pub(super) fn all(plan: &Plan) -> Vec<Counter<'_>> {
    let strict = plan
        .strict()
        .iter()
        .map(|metric| one(metric, Scope::Thread, Timing::Strict));
    let sampled = plan
        .sampled()
        .iter()
        .map(|sampled| one(&sampled.metric, sampled.scope, sampled.timing));
    strict.chain(sampled).collect()
}

fn one(metric: &Metric, scope: Scope, timing: Timing) -> Counter<'_> {
    Counter {
        name: metric.name.as_bytes(),
        unit: metric.unit.as_bytes(),
        description: metric.description.as_bytes(),
        value_type: match metric.value_type {
            ValueType::Signed => partitur_spool::ValueType::Signed,
            ValueType::Unsigned => partitur_spool::ValueType::Unsigned,
            ValueType::Double => partitur_spool::ValueType::Float,
        },
        // Both lists are in the same order.
        scope: counter::Scope::from_bits(scope as u32),
        source: match metric.origin {
            Origin::Papi => MetricType::PAPI.0,
            Origin::Rusage => MetricType::RUSAGE.0,
            Origin::Perf | Origin::Plugin => MetricType::OTHER.0,
        },
        mode: mode(metric.mode).0,
        base: match metric.base {
            Base::Binary => otf2::Base::BINARY.0,
            Base::Decimal => otf2::Base::DECIMAL.0,
        },
        occurrence: match timing {
            Timing::Strict => occurrence::STRICT,
            Timing::Synchronous => occurrence::SYNCHRONOUS,
            Timing::AsyncEvent | Timing::Async => occurrence::ASYNCHRONOUS,
        },
        exponent: metric.exponent.clamp(i32::MIN.into(), i32::MAX.into()) as i32,
    }
}

fn mode(mode: Mode) -> MetricMode {
    match mode {
        Mode::AccumulatedStart => MetricMode::ACCUMULATED_START,
        Mode::AccumulatedPoint => MetricMode::ACCUMULATED_POINT,
        Mode::AccumulatedLast => MetricMode::ACCUMULATED_LAST,
        Mode::AccumulatedNext => MetricMode::ACCUMULATED_NEXT,
        Mode::AbsolutePoint => MetricMode::ABSOLUTE_POINT,
        Mode::AbsoluteLast => MetricMode::ABSOLUTE_LAST,
        Mode::AbsoluteNext => MetricMode::ABSOLUTE_NEXT,
        Mode::RelativePoint => MetricMode::RELATIVE_POINT,
        Mode::RelativeLast => MetricMode::RELATIVE_LAST,
        Mode::RelativeNext => MetricMode::RELATIVE_NEXT,
    }
}
