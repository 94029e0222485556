//! Metrics that come from other people's code: a Rust type, or a library for Score-P.

#[allow(unsafe_code)]
mod library;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) use library::Library;

use crate::os::{self, Generation};
use crate::{Metric, Scope, Timing, Value, ValueType};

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
    /// The processes of a parallel job have found each other.
    BeginParallel,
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

/// A plugin behind a guard that keeps its panics and its `errno` from the program.
pub(crate) struct Guarded {
    plugin: Arc<dyn MetricPlugin>,
    is_closed: AtomicBool,
    /// A forked child has the plugin's locks but not its threads, so it never calls it.
    generation: Generation,
}

impl Guarded {
    pub fn new(plugin: Arc<dyn MetricPlugin>) -> Self {
        Self {
            plugin,
            is_closed: AtomicBool::new(false),
            generation: Generation::current(),
        }
    }

    /// `None` if the plugin cannot be called any more.
    pub fn call<T>(&self, call: impl FnOnce(&dyn MetricPlugin) -> T) -> Option<T> {
        if self.is_closed.load(Relaxed) || !self.generation.is_current() {
            return None;
        }
        let outcome =
            os::keeping_errno(|| panic::catch_unwind(AssertUnwindSafe(|| call(&*self.plugin))));
        outcome
            .inspect_err(|_| self.is_closed.store(true, Relaxed))
            .ok()
    }

    pub fn finalize(&self) {
        self.call(|plugin| {
            self.is_closed.store(true, Relaxed);
            plugin.finalize();
        });
    }
}

/// One metric of a plugin.
#[derive(Clone)]
pub(crate) struct PluginMetric {
    pub plugin: Arc<Guarded>,
    pub index: usize,
    pub value_type: ValueType,
    pub interval: u64,
}

impl PluginMetric {
    pub fn add_counter(&self) -> Option<PluginCounter> {
        let id = self
            .plugin
            .call(|plugin| plugin.add_counter(self.index))??;
        Some(PluginCounter {
            plugin: Arc::clone(&self.plugin),
            id,
            value_type: self.value_type,
        })
    }
}

/// One metric of a plugin on one thread.
pub(crate) struct PluginCounter {
    plugin: Arc<Guarded>,
    id: CounterId,
    value_type: ValueType,
}

impl PluginCounter {
    /// The outer `None` is a failure, the inner one no news.
    pub fn optional_value(&self) -> Option<Option<u64>> {
        self.plugin
            .call(|plugin| Some(plugin.current_value(self.id)?.to_bits(self.value_type)))
    }

    pub fn current_value(&self) -> Option<u64> {
        self.optional_value()?
    }

    pub fn take_values(&self, mut record: impl FnMut(u64, u64)) -> Option<()> {
        let mut convert = |time, value: Value| record(time, value.to_bits(self.value_type));
        self.plugin
            .call(|plugin| plugin.take_values(self.id, &mut convert))
    }
}
