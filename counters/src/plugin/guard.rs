//! Calling a plugin so that it cannot harm the program, nor the program's threads it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU32};
use std::thread;
use std::time::Duration;

use super::{CounterId, MetricPlugin};
use crate::os::{self, Generation};
use crate::{Value, ValueType};

const RUNNING: u8 = 0;
/// Threads no longer ask it for values; its last ones may still be fetched.
const STOPPED: u8 = 1;
const FINALIZED: u8 = 2;
const BROKEN: u8 = 3;

/// Why a plugin was not called, or gave no answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Silence {
    Ended,
    Failed,
}

/// Calls under way, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Callers(AtomicU32);

/// A plugin whose panics and `errno` stay here, and which no thread is inside when it is ended.
pub(crate) struct Guarded {
    plugin: Arc<dyn MetricPlugin>,
    state: AtomicU8,
    /// Threads take turns at these, so that they seldom share one.
    callers: [Callers; 64],
    next_lane: AtomicU32,
    /// A forked child has the plugin's locks but not its threads, so it never calls it.
    generation: Generation,
}

impl Guarded {
    pub fn new(plugin: Arc<dyn MetricPlugin>) -> Self {
        Self {
            plugin,
            state: RUNNING.into(),
            callers: std::array::from_fn(|_| Callers::default()),
            next_lane: 0.into(),
            generation: Generation::current(),
        }
    }

    /// Calls the plugin, unless it is past the state `latest`.
    fn call_until<T>(
        &self,
        latest: u8,
        lane: u32,
        call: impl FnOnce(&dyn MetricPlugin) -> T,
    ) -> Result<T, Silence> {
        let Callers(callers) = &self.callers[lane as usize % self.callers.len()];
        // SeqCst: either `advance` sees this caller, or this caller sees the new state.
        callers.fetch_add(1, SeqCst);
        let outcome = match self.state.load(SeqCst) {
            state if state == BROKEN || !self.generation.is_current() => Err(Silence::Failed),
            state if state > latest => Err(Silence::Ended),
            _ => {
                os::keeping_errno(|| panic::catch_unwind(AssertUnwindSafe(|| call(&*self.plugin))))
                    .map_err(|_| {
                        self.state.store(BROKEN, SeqCst);
                        Silence::Failed
                    })
            }
        };
        callers.fetch_sub(1, SeqCst);
        outcome
    }

    /// For the steps of its life cycle.
    pub fn call<T>(&self, call: impl FnOnce(&dyn MetricPlugin) -> T) -> Option<T> {
        self.call_until(STOPPED, 0, call).ok()
    }

    /// Moves on to `state` and waits for the calls under way. A plugin that keeps a thread for a
    /// second is left alone from then on.
    fn advance(&self, state: u8) -> bool {
        if self.state.fetch_max(state, SeqCst) >= state || !self.generation.is_current() {
            return false;
        }
        for _ in 0..1000 {
            if self
                .callers
                .iter()
                .all(|callers| callers.0.load(SeqCst) == 0)
            {
                return true;
            }
            thread::sleep(Duration::from_millis(1));
        }
        self.state.store(BROKEN, SeqCst);
        false
    }

    /// Ends the requests of threads, and says whether this was the first time.
    pub fn stop(&self) -> bool {
        self.advance(STOPPED)
    }

    pub fn finalize(&self) {
        if self.advance(FINALIZED) {
            let _ = self.call_until(FINALIZED, 0, |plugin| plugin.finalize());
        }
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
        let lane = self.plugin.next_lane.fetch_add(1, SeqCst);
        let id = match self
            .plugin
            .call_until(RUNNING, lane, |plugin| plugin.add_counter(self.index))
        {
            Ok(id) => id?,
            // A thread that starts while the process exits has lost nothing; the id is never used.
            Err(Silence::Ended) => 0,
            Err(Silence::Failed) => return None,
        };
        Some(PluginCounter {
            plugin: Arc::clone(&self.plugin),
            id,
            lane,
            value_type: self.value_type,
            latest: 0,
        })
    }
}

/// One metric of a plugin on one thread. Its methods give `None` if the plugin has failed.
pub(crate) struct PluginCounter {
    plugin: Arc<Guarded>,
    id: CounterId,
    lane: u32,
    value_type: ValueType,
    latest: u64,
}

impl PluginCounter {
    fn ask(&self) -> Result<Option<u64>, Silence> {
        let value = self
            .plugin
            .call_until(RUNNING, self.lane, |plugin| plugin.current_value(self.id))?;
        Ok(value.map(|value| value.to_bits(self.value_type)))
    }

    /// After the plugin's end, the last value stays.
    pub fn current_value(&mut self) -> Option<u64> {
        match self.ask() {
            Err(Silence::Ended) => {}
            answer => self.latest = answer.ok()??,
        }
        Some(self.latest)
    }

    pub fn optional_value(&self, record: impl FnOnce(u64)) -> Option<()> {
        let answer = self.ask();
        if let Ok(Some(value)) = answer {
            record(value);
        }
        (answer != Err(Silence::Failed)).then_some(())
    }

    pub fn take_values(&self, is_last: bool, mut record: impl FnMut(u64, u64)) -> Option<()> {
        let mut convert = |time, value: Value| record(time, value.to_bits(self.value_type));
        let latest = if is_last { STOPPED } else { RUNNING };
        let answer = self.plugin.call_until(latest, self.lane, |plugin| {
            plugin.take_values(self.id, &mut convert)
        });
        (answer != Err(Silence::Failed)).then_some(())
    }
}
