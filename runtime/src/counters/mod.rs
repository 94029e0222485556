//! The counters of a process. [`Meter`] reads those of one thread.

mod describe;
mod duty;
#[allow(unsafe_code)]
mod meter;
#[allow(unsafe_code)]
mod prefault;
mod sampling;

pub(crate) use meter::Meter;

use crate::clock::{self, Clock};
use crate::message::say;
use crate::session::Session;
use crate::{hooks, instances, os, tls};
use partitur_counters::{Duty, MetricPlugin, Phase, Plan, Request};
use partitur_spool::counter::{Counter, Fold, metric_id, occurrence};
use partitur_spool::layout::MAX_COUNTERS;
use partitur_spool::memory::Link;
use partitur_spool::{Definition, Loss, ValueType};
use sampling::Sampling;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// Made once, and shared with forked children.
static PLAN: OnceLock<Plan> = OnceLock::new();
/// The program's own plugins, until the plan takes them.
static PLUGINS: Mutex<Option<Vec<Arc<dyn MetricPlugin>>>> = Mutex::new(Some(Vec::new()));
/// Empty unless something is counted.
static CURRENT: Link<Counters> = Link::empty();

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How the values of a counter that nodes carry become counts.
#[derive(Clone, Copy)]
struct Slot {
    fold: Fold,
    value_type: ValueType,
    /// Whether its first value is growth already, as that of a built-in counter is.
    starts_at_zero: bool,
}

pub(crate) struct Counters {
    session: &'static Session,
    plan: &'static Plan,
    /// In the order of the journal.
    definitions: Vec<Counter<'static>>,
    slots: Vec<Slot>,
    /// Whether all strict counters are built-in counts.
    are_plain: bool,
    /// That of the first thread to record.
    duty: Duty,
    duty_is_taken: AtomicBool,
    /// What must be asked for its last values, though its thread may be gone by then.
    asynchronous: Mutex<Vec<Arc<Mutex<Sampling>>>>,
}

/// Adds the metrics of `plugin` to the measurement. It must come before the measurement starts, and
/// says whether it did; if not, there is a warning.
#[cold]
pub fn add_metric_plugin(plugin: Arc<dyn MetricPlugin>) -> bool {
    let name = plugin.name().to_owned();
    // The lock stays out of forked children, which have a plan from the start.
    let is_waiting = PLAN.get().is_none()
        && lock(&PLUGINS)
            .as_mut()
            .map(|plugins| plugins.push(plugin))
            .is_some();
    let problem = if !is_waiting {
        "it was added after the first region"
    } else if os::shielded(|| tls::internally(instances::elect)).is_some() {
        "another copy of partitur measures this process, such as that of `partitur run` or of a C library"
    } else {
        return true;
    };
    crate::warn(
        "late_plugin",
        format_args!("the metric plugin {name} is left out: {problem}"),
    );
    false
}

/// Runs work of the measurement's own without charging it to the counters of the open region.
#[inline]
pub fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    match tls::recorder() {
        Some(recorder) => recorder.uncounted(work),
        None => work(),
    }
}

/// Tries the counters that were asked for. It must precede the first node of the process.
pub(crate) fn start(session: &'static Session) {
    let is_forked = PLAN.get().is_some();
    let plan = PLAN.get_or_init(|| {
        let plugins = lock(&PLUGINS).take().unwrap_or_default();
        let request = Request {
            plugins,
            ..Request::from_settings(&session.config.settings)
        };
        Plan::new(request, plugin_clock(session.clock))
    });
    let definitions = describe::all(plan);
    if definitions.is_empty() && plan.refusals().is_empty() && !plan.has_plugins() {
        return;
    }
    let by_rank = if is_forked {
        Duty::Process
    } else {
        duty::by_rank()
    };
    let duty = if duty::has_elder(session) {
        Duty::Process
    } else {
        by_rank
    };
    let warn = |name: &str, text: std::fmt::Arguments| {
        // One process per machine speaks for the others, which have the same hardware.
        if by_rank >= Duty::Host {
            say(format_args!("warning: {text}"));
        }
        let (slug, text) = (format!("counter_{name}"), text.to_string());
        session.registry.note(&Definition::Warning {
            slug: slug.as_bytes(),
            text: text.as_bytes(),
        });
    };
    for refusal in plan.refusals() {
        warn(&refusal.name, format_args!("{refusal}"));
    }

    let is_in_nodes = |counter: &&Counter| counter.occurrence != occurrence::ASYNCHRONOUS;
    let slots: Vec<Slot> = (definitions
        .iter()
        .take(MAX_COUNTERS)
        .take_while(is_in_nodes))
    .zip(describe::metrics(plan))
    .map(|(counter, metric)| Slot {
        fold: counter.fold(),
        value_type: counter.value_type,
        starts_at_zero: metric.origin != partitur_counters::Origin::Plugin,
    })
    .collect();
    if let Some(metric) = describe::metrics(plan)
        .nth(slots.len())
        .filter(|_| !session.is_tracing())
    {
        let text = format_args!(
            "{:?} and {} more metrics are left out: a profile has no place for asynchronous metrics, nor for more than {MAX_COUNTERS} counters. Set SCOREP_ENABLE_TRACING=true to record them",
            metric.name,
            definitions.len() - slots.len() - 1
        );
        warn("needs_trace", text);
    }
    prefault::own_code();
    for &counter in &definitions {
        session.registry.note(&Definition::Counter(counter));
    }
    session
        .spool
        .header()
        .counters
        .store(slots.len() as u64, Relaxed);
    CURRENT.set(Some(Box::leak(Box::new(Counters {
        session,
        plan,
        definitions,
        are_plain: slots
            .iter()
            .take(plan.strict().len())
            .all(|slot| slot.starts_at_zero && slot.fold == Fold::Total),
        slots,
        duty,
        duty_is_taken: false.into(),
        asynchronous: Mutex::default(),
    }))));
}

fn plugin_clock(clock: Clock) -> partitur_counters::Clock {
    extern "C" fn counter() -> u64 {
        clock::counter()
    }
    extern "C" fn monotonic() -> u64 {
        Clock::Monotonic.now()
    }
    match clock {
        Clock::Counter => counter,
        Clock::Monotonic => monotonic,
    }
}

/// The counters of this process, unless there are none.
pub(crate) fn of(session: &Session) -> Option<&'static Counters> {
    CURRENT.get().filter(|counters| {
        std::ptr::eq(counters.session, session) && !counters.definitions.is_empty()
    })
}

/// Fetches the plugins' last values and ends them. Later calls do nothing.
pub(crate) fn end_plugins(session: &Session) {
    let Some(counters) = CURRENT
        .get()
        .filter(|counters| std::ptr::eq(counters.session, session))
    else {
        return;
    };
    if counters.duty_is_taken.load(Relaxed) {
        counters.plan.synchronize(Phase::End, counters.duty);
    }
    for sampling in std::mem::take(&mut *lock(&counters.asynchronous)) {
        // A thread holds the lock only for one round, unless a plugin keeps it.
        let attempts = (0..200).map(|_| {
            sampling
                .try_lock()
                .map_err(|_| std::thread::sleep(std::time::Duration::from_millis(1)))
        });
        match attempts.flatten().next() {
            Some(mut sampling) => sampling.finish(),
            None => counters.lose(0),
        }
    }
    counters.plan.finalize();
}

impl Counters {
    /// What the calling thread, which is new, has to record.
    fn take_duty(&self) -> Duty {
        if self.duty_is_taken.swap(true, Relaxed) {
            Duty::Thread
        } else {
            self.duty
        }
    }

    /// The first thread has added its counters.
    fn begin_plugins(&self) {
        if self.plan.has_plugins() {
            self.plan.synchronize(Phase::Begin, self.duty);
            // The measurement ends after all destructors, which is too late for a plugin in C++.
            // A handler that is registered now runs before those of the plugins' objects.
            extern "C" fn at_exit() {
                if let Some(process) =
                    crate::lifecycle::running().filter(|process| process.is_this_process())
                {
                    if let Some(recorder) = tls::recorder() {
                        recorder.record(crate::event::Event::LAST_READING);
                    }
                    os::shielded(|| tls::internally(|| end_plugins(process.session)));
                }
            }
            hooks::at_exit(at_exit);
        }
    }

    /// The id in Metric events of the first user metric.
    fn first_user_metric(&self) -> u32 {
        metric_id::first_of_user(self.definitions.len())
    }

    /// Counts that one thread lacks values of the counter at `index`.
    #[cold]
    fn lose(&self, index: usize) {
        let name = crate::message::Quoted(
            self.definitions
                .get(index)
                .map_or(&[], |counter| counter.name),
        );
        let text = format_args!(
            "a thread has no values of the counter {name}, or none from some point on, so its counts are too low. There may be too few descriptors (ulimit -n) or registers, the program may have closed the counter, or a plugin has failed"
        );
        self.session.lose(Loss::Counters, 1, text);
    }
}
