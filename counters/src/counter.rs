//! A counter that a plan has accepted.

use crate::perf::Event;
use crate::plugin::PluginMetric;
use crate::rusage::Field;

#[derive(Clone)]
pub(crate) enum Counter {
    Perf(Event),
    Usage(Field),
    Plugin(PluginMetric),
}
