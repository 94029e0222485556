//! Metrics that are read on entering and leaving regions, or sampled, as Score-P's plugins are.
//!
//! ```no_run
//! use partitur::plugin::{self, Clock, CounterId, Metric, MetricPlugin, PluginError, Scope, Value};
//!
//! struct Energy;
//!
//! impl MetricPlugin for Energy {
//!     fn scope(&self) -> Scope {
//!         Scope::Host
//!     }
//!
//!     fn initialize(&self, _: Clock) -> Result<Vec<Metric>, PluginError> {
//!         Ok(vec![Metric { unit: "J".into(), exponent: -6, ..Metric::new("package") }])
//!     }
//!
//!     fn current_value(&self, _: CounterId) -> Option<Value> {
//!         let text = std::fs::read_to_string("/sys/class/powercap/intel-rapl:0/energy_uj").ok()?;
//!         text.trim().parse().ok().map(Value::Unsigned)
//!     }
//! }
//!
//! plugin::add(Energy);
//! let _solve = partitur::region!("solve");
//! ```

pub use partitur_counters::{
    Base, Clock, CounterId, Metric, MetricPlugin, Mode, Origin, Phase, PluginError, Scope, Timing,
    Value, ValueType,
};

/// Adds the metrics of `plugin` to the measurement. Call it before the program's first region, and
/// so not in an instrumented `main`. Says whether it came in time; if not, there is a warning.
pub fn add(plugin: impl MetricPlugin + 'static) -> bool {
    #[cfg(feature = "record")]
    return partitur_runtime::add_metric_plugin(std::sync::Arc::new(plugin));
    #[cfg(not(feature = "record"))]
    {
        drop(plugin);
        false
    }
}
