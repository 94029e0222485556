//! Hardware and system counters: perf events, PAPI presets, `getrusage` and metric plugins.
//!
//! A [`Plan`] is made once per process. It tries every requested counter and keeps those that
//! work. Each thread then opens [`ThreadCounters`], which it reads at every event, and perhaps a
//! [`Sampler`] for the metrics that do not have a value at every event of every thread.
//!
//! ```
//! use partitur_counters::{Plan, Request, ThreadCounters};
//!
//! // Only plugins look at the clock.
//! extern "C" fn clock() -> u64 { 0 }
//!
//! let request = Request { perf: vec!["page-faults".into()], ..Request::default() };
//! let plan = Plan::new(request, clock);
//! let mut counters = ThreadCounters::open(&plan);
//!
//! let before = counters.read()[0];
//! std::hint::black_box(vec![1_u8; 1 << 20]);
//! assert!(counters.read()[0] > before);
//! ```

mod catalog;
mod counter;
mod cpu_clock;
#[allow(unsafe_code)]
mod list;
mod metric;
#[allow(unsafe_code)]
mod os;
mod papi;
mod perf;
mod plan;
mod plugin;
mod refusal;
mod request;
mod rusage;
mod sampler;
mod set;
mod source;
mod system_calls;
mod thread;

pub use catalog::{Entry, Family, catalog};
pub use metric::{Base, Metric, Mode, Origin, Scope, Timing, Value, ValueType};
pub use perf::Interrupt;
pub use plan::{Plan, Sampled};
pub use plugin::{Clock, CounterId, MetricPlugin, Phase, PluginError};
pub use refusal::{Reason, Refusal};
pub use request::{Request, split_list};
pub use sampler::{Duty, Sample, Sampler};
pub use set::{MAX_COUNTERS, Mask};
pub use source::Access;
pub use thread::ThreadCounters;
