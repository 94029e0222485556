//! Metrics that come from other people's code: a Rust type, or a library for Score-P.

mod guard;
#[allow(unsafe_code)]
mod library;

pub(crate) use guard::{Guarded, PluginCounter, PluginMetric};
pub(crate) use library::Library;

use crate::{Metric, Scope, Timing, Value};

/// The measurement's clock, in its own ticks.
pub type Clock = extern "C" fn() -> u64;

/// A plugin's own number for one metric on one thread.
pub type CounterId = u32;

/// Why a plugin cannot start.
pub type PluginError = Box<dyn std::error::Error + Send + Sync>;

/// A moment at which plugins start or stop their own sampling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The measurement begins.
    Begin,
    /// The measurement ends.
    End,
}

/// A source of metrics, such as an energy meter.
///
/// Regions that a plugin enters while it is being called are not recorded. A plugin that panics
/// is not called again, and its metrics are reported as incomplete.
///
/// ```
/// use partitur_counters::{Clock, CounterId, Metric, MetricPlugin, PluginError, Value};
/// use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
///
/// static CELLS: AtomicU64 = AtomicU64::new(0);
///
/// struct Cells;
///
/// impl MetricPlugin for Cells {
///     fn initialize(&self, _: Clock) -> Result<Vec<Metric>, PluginError> {
///         Ok(vec![Metric::new("cells")])
///     }
///
///     fn current_value(&self, _: CounterId) -> Option<Value> {
///         Some(Value::Unsigned(CELLS.load(Relaxed)))
///     }
/// }
/// ```
pub trait MetricPlugin: Send + Sync {
    /// The name that warnings use.
    fn name(&self) -> &str {
        std::any::type_name::<Self>()
    }

    /// What its metrics describe.
    fn scope(&self) -> Scope {
        Scope::Thread
    }

    /// When it is asked for values.
    fn timing(&self) -> Timing {
        match self.scope() {
            Scope::Thread => Timing::Strict,
            _ => Timing::Synchronous,
        }
    }

    /// The least time between two requests, in ticks of the clock. [`Timing::Strict`] ignores it.
    fn interval(&self) -> u64 {
        0
    }

    /// Called once in each process, before all else that follows here; returns its metrics.
    fn initialize(&self, clock: Clock) -> Result<Vec<Metric>, PluginError>;

    /// Called on each thread that records the metric at `index` in the list from `initialize`.
    /// Returns the id by which values are asked for, or `None` if this thread cannot have them.
    fn add_counter(&self, index: usize) -> Option<CounterId> {
        index.try_into().ok()
    }

    /// The present value. `None` means nothing new for [`Timing::Synchronous`], and failure for
    /// [`Timing::Strict`].
    fn current_value(&self, id: CounterId) -> Option<Value> {
        let _ = id;
        None
    }

    /// For the asynchronous timings: hands over the values since the last call, each with the
    /// time from the clock.
    fn take_values(&self, id: CounterId, record: &mut dyn FnMut(u64, Value)) {
        let _ = (id, record);
    }

    /// Called in each process. `is_responsible` says whether this one records the metrics.
    fn synchronize(&self, phase: Phase, is_responsible: bool) {
        let _ = (phase, is_responsible);
    }

    /// The last call.
    fn finalize(&self) {}
}
