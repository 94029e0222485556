//! A counter that works here, and the ways from a name to one.

use crate::os::Target;
use crate::perf::{self, Event, Sysfs};
use crate::plugin::PluginMetric;
use crate::rusage::{self, Field};
use crate::{Access, Metric, Origin, Reason, papi};

#[derive(Clone)]
pub(crate) enum Counter {
    Perf(Event),
    Usage(Field),
    Plugin(PluginMetric),
}

type Resolved = Result<(Metric, Counter, Access), Reason>;

/// Finds a built-in counter by its name, and tries it.
pub(crate) type Resolver = fn(&str, Target, &Sysfs) -> Resolved;

pub(crate) fn resolve_perf(name: &str, target: Target, sysfs: &Sysfs) -> Resolved {
    let (metric, mut event) = perf::parse(name, sysfs)?;
    let access = perf::probe(&mut event, target, sysfs)?;
    Ok((metric, Counter::Perf(event), access))
}

pub(crate) fn resolve_papi(name: &str, target: Target, sysfs: &Sysfs) -> Resolved {
    let (name, event) = papi::translate(name)?;
    let (metric, counter, access) = resolve_perf(event, target, sysfs)?;
    Ok((
        Metric {
            name: name.into(),
            origin: Origin::Papi,
            ..metric
        },
        counter,
        access,
    ))
}

pub(crate) fn resolve_rusage(name: &str, _: Target, _: &Sysfs) -> Resolved {
    let (metric, field) = rusage::resolve(name)?;
    Ok((metric, Counter::Usage(field), Access::SystemCall))
}
