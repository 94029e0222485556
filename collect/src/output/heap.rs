//! The metrics of allocations. Only the profile has them, since no event could carry their values.

use crate::merge::{Quantity, Unified};
use partitur_cube::{Metric, MetricKind, ValueType};
use partitur_spool::Kind;

/// In the order of [`Quantity::Heap`].
#[rustfmt::skip]
const METRICS: [(&str, ValueType, &str, &str); 5] = [
    ("allocation_size", ValueType::Uint64, "bytes", "Heap memory that was allocated here"),
    ("deallocation_size", ValueType::Uint64, "bytes", "Heap memory that was freed here"),
    ("bytes_leaked", ValueType::Uint64, "bytes", "Heap memory that was allocated here and never freed"),
    ("allocations", ValueType::Uint64, "occ", "Blocks that were allocated here"),
    ("maximum_heap_memory_allocated", ValueType::MaxDouble, "bytes", "The process's largest heap after an allocation here"),
];

/// None unless some process has recorded its allocations.
pub(super) fn metrics(definitions: &Unified) -> impl Iterator<Item = (Metric, Quantity)> {
    let wanted = METRICS
        .into_iter()
        .filter(|_| definitions.count(Kind::HeapUse) > 0);
    wanted
        .zip(0..)
        .map(|((name, value_type, unit, description), place)| {
            let metric = Metric {
                description: description.into(),
                ..Metric::new(name, MetricKind::Exclusive, value_type, unit)
            };
            (metric, Quantity::Heap(place))
        })
}
