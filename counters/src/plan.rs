//! From a request to the counters that work.

use std::sync::Arc;

use crate::counter::{Counter, Resolver, resolve_papi, resolve_perf, resolve_rusage};
use crate::os::{self, Target};
use crate::perf::Sysfs;
use crate::plugin::{Guarded, Library, PluginMetric};
use crate::{
    Clock, Duty, MAX_COUNTERS, Metric, MetricPlugin, Origin, Phase, Reason, Refusal, Request,
    Scope, Timing, ValueType, rusage,
};

/// A metric that has no value at every event of every thread. A [`Sampler`](crate::Sampler) reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampled {
    /// What its values mean.
    pub metric: Metric,
    /// What they describe.
    pub scope: Scope,
    /// When they are fetched; never [`Timing::Strict`].
    pub timing: Timing,
}

/// The counters of a process: those of a [`Request`] that work here.
#[derive(Default)]
pub struct Plan {
    strict: Vec<Metric>,
    pub(crate) strict_counters: Vec<Counter>,
    sampled: Vec<Sampled>,
    pub(crate) sampled_counters: Vec<Counter>,
    plugins: Vec<(Arc<Guarded>, Scope)>,
    refusals: Vec<Refusal>,
}

impl Plan {
    /// Tries every counter, and loads and initialises the plugins, which get `clock`.
    pub fn new(request: Request, clock: Clock) -> Self {
        Self::with_sysfs(request, clock, &Sysfs::of_this_machine())
    }

    pub(crate) fn with_sysfs(request: Request, clock: Clock, sysfs: &Sysfs) -> Self {
        let mut plan = Self::default();
        // Score-P's order of sources.
        let lists: [(_, Resolver, _); 6] = [
            (request.papi, resolve_papi, Target::Thread),
            (expand_all(request.rusage), resolve_rusage, Target::Thread),
            (request.perf, resolve_perf, Target::Thread),
            (request.papi_per_process, resolve_papi, Target::Process),
            (
                expand_all(request.rusage_per_process),
                resolve_rusage,
                Target::Process,
            ),
            (request.perf_per_process, resolve_perf, Target::Process),
        ];
        os::keeping_errno(|| {
            for (names, resolve, target) in lists {
                for (_, name) in names
                    .iter()
                    .enumerate()
                    .filter(|&(index, name)| !repeats(&names[..index], name))
                {
                    match resolve(name, target, sysfs) {
                        Ok((metric, counter, _)) => plan.add_built_in(metric, counter, target),
                        Err(reason) => plan.refuse(name, reason),
                    }
                }
            }
            for (index, (name, tokens)) in request.libraries.iter().enumerate() {
                if request.libraries[..index]
                    .iter()
                    .all(|(earlier, _)| earlier != name)
                {
                    plan.add_library(name, tokens.clone(), clock);
                }
            }
            for plugin in request.plugins {
                plan.add_plugin(plugin, clock);
            }
        });
        plan
    }

    /// The counters that every thread reads at every event: at most [`MAX_COUNTERS`].
    pub fn strict(&self) -> &[Metric] {
        &self.strict
    }

    /// The other metrics, the synchronous ones first.
    pub fn sampled(&self) -> &[Sampled] {
        &self.sampled
    }

    /// What was requested and is left out. Each deserves one warning.
    pub fn refusals(&self) -> &[Refusal] {
        &self.refusals
    }

    /// Tells the plugins that a phase begins. `duty` is that of the process's first thread.
    /// From [`Phase::End`] on, threads no longer call them, and their counters keep their values.
    pub fn synchronize(&self, phase: Phase, duty: Duty) {
        for (plugin, scope) in &self.plugins {
            if phase == Phase::Begin || plugin.stop() {
                plugin.call(|plugin| plugin.synchronize(phase, duty.covers(*scope)));
            }
        }
    }

    /// Whether any plugin has started.
    pub fn has_plugins(&self) -> bool {
        !self.plugins.is_empty()
    }

    /// Makes the last call to each plugin.
    pub fn finalize(&self) {
        for (plugin, _) in &self.plugins {
            plugin.finalize();
        }
    }

    fn refuse(&mut self, name: &str, reason: Reason) {
        let refusal = Refusal {
            name: name.into(),
            reason,
        };
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }

    fn add_built_in(&mut self, mut metric: Metric, counter: Counter, target: Target) {
        let (mut scope, timing) = match target {
            Target::Thread => (Scope::Thread, Timing::Strict),
            Target::Process => (Scope::Process, Timing::Synchronous),
        };
        if let Counter::Perf(event) = &counter {
            if !event.cpus.is_empty() {
                scope = Scope::Host;
            }
            match (event.scale, target) {
                // A thread's counts stay whole numbers, so that discounting them is exact.
                (Some(scale), Target::Thread) => metric.unit = format!("{scale} {}", metric.unit),
                (Some(_), Target::Process) => metric.value_type = ValueType::Double,
                (None, _) => {}
            }
        }
        self.add(metric, counter, scope, timing);
    }

    fn add(&mut self, metric: Metric, counter: Counter, scope: Scope, timing: Timing) {
        let peers = || {
            self.sampled
                .iter()
                .filter(|other| other.scope == scope)
                .map(|other| &other.metric)
        };
        let strict_peers = self.strict.iter().filter(|_| scope == Scope::Thread);
        let is_full = match timing {
            Timing::Strict => self.strict.len() == MAX_COUNTERS,
            _ => metric.origin != Origin::Plugin && peers().count() == MAX_COUNTERS,
        };
        if peers()
            .chain(strict_peers)
            .any(|other| other.name == metric.name)
        {
            self.refuse(&metric.name, Reason::NameTaken);
        } else if is_full {
            self.refuse(&metric.name, Reason::TooMany);
        } else if timing == Timing::Strict {
            self.strict.push(metric);
            self.strict_counters.push(counter);
        } else {
            let is_earlier = |other: &Sampled| {
                other.timing == Timing::Synchronous || timing != Timing::Synchronous
            };
            let place = self.sampled.partition_point(is_earlier);
            self.sampled.insert(
                place,
                Sampled {
                    metric,
                    scope,
                    timing,
                },
            );
            self.sampled_counters.insert(place, counter);
        }
    }

    fn add_library(&mut self, name: &str, tokens: Vec<String>, clock: Clock) {
        match Library::load(name, tokens).map(Arc::new) {
            Ok(library) => {
                self.add_plugin(library.clone(), clock);
                for (name, reason) in library.rejected() {
                    self.refuse(name, Reason::Plugin(reason.clone()));
                }
            }
            Err(reason) => self.refuse(name, Reason::Plugin(reason)),
        }
    }

    fn add_plugin(&mut self, plugin: Arc<dyn MetricPlugin>, clock: Clock) {
        let plugin = Arc::new(Guarded::new(plugin));
        let name = plugin
            .call(|plugin| plugin.name().to_owned())
            .unwrap_or_default();
        let started = plugin.call(|plugin| {
            let (scope, timing) = (plugin.scope(), plugin.timing());
            if timing == Timing::Strict && scope != Scope::Thread {
                return Err("a strictly synchronous plugin must run per thread".to_owned());
            }
            let metrics = plugin
                .initialize(clock)
                .map_err(|error| format!("the plugin cannot start ({error})"))?;
            Ok((metrics, scope, timing, plugin.interval()))
        });
        let (metrics, scope, timing, interval) =
            match started.unwrap_or_else(|| Err("the plugin panicked".into())) {
                Ok(started) => started,
                Err(reason) => return self.refuse(&name, Reason::Plugin(reason)),
            };
        for (index, metric) in metrics.into_iter().enumerate() {
            let value_type = metric.value_type;
            let counter = Counter::Plugin(PluginMetric {
                plugin: Arc::clone(&plugin),
                index,
                value_type,
                interval,
            });
            self.add(
                Metric {
                    origin: Origin::Plugin,
                    ..metric
                },
                counter,
                scope,
                timing,
            );
        }
        self.plugins.push((plugin, scope));
    }
}

fn repeats(earlier: &[String], name: &str) -> bool {
    earlier.iter().any(|other| other.eq_ignore_ascii_case(name))
}

fn expand_all(names: Vec<String>) -> Vec<String> {
    let expand = |name: String| match name.eq_ignore_ascii_case("all") {
        true => rusage::names().map(String::from).collect(),
        false => vec![name],
    };
    names.into_iter().flat_map(expand).collect()
}
