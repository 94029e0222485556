//! Metric plugins written in Rust, in a measured copy of this test.

#![cfg(feature = "record")]

use partitur::plugin::{
    self, Clock, CounterId, Metric, MetricPlugin, Phase, PluginError, Scope, Timing, Value,
    ValueType,
};
use partitur_tests::{Run, Scratch};
use std::cell::Cell;
use std::sync::{Mutex, OnceLock};

thread_local!(static BALANCE: Cell<i64> = const { Cell::new(1000) });

struct Balance;

impl MetricPlugin for Balance {
    fn initialize(&self, _: Clock) -> Result<Vec<Metric>, PluginError> {
        Ok(vec![Metric {
            value_type: ValueType::Signed,
            ..Metric::new("balance")
        }])
    }

    fn current_value(&self, _: CounterId) -> Option<Value> {
        let _unseen = partitur::region!("inside the plugin");
        Some(Value::Signed(BALANCE.get()))
    }
}

/// Notes the time of each phase.
#[derive(Default)]
struct Phases(OnceLock<Clock>, Mutex<Vec<u64>>);

impl MetricPlugin for Phases {
    fn scope(&self) -> Scope {
        Scope::Process
    }

    fn timing(&self) -> Timing {
        Timing::Async
    }

    fn initialize(&self, clock: Clock) -> Result<Vec<Metric>, PluginError> {
        self.0.get_or_init(|| clock);
        Ok(vec![Metric::new("phase")])
    }

    fn synchronize(&self, _: Phase, _: bool) {
        self.1.lock().unwrap().push(self.0.get().unwrap()());
    }

    fn take_values(&self, _: CounterId, record: &mut dyn FnMut(u64, Value)) {
        for (time, number) in self.1.lock().unwrap().drain(..).zip(1..) {
            record(time, Value::Unsigned(number));
        }
    }
}

fn program() {
    assert!(plugin::add(Balance) && plugin::add(Phases::default()));
    let _spend = partitur::region!("spend");
    BALANCE.set(958);
    assert!(!plugin::add(Balance));
}

#[test]
fn plugins_added_before_the_first_region_are_recorded() {
    if std::env::var_os("PARTITUR_EXPERIMENT_DIRECTORY").is_some() {
        return program();
    }
    let scratch = Scratch::new();
    let run = Run::new(std::env::current_exe().unwrap()).env("PARTITUR_ENABLE_TRACING", "true");
    let stderr = run
        .env("PARTITUR_EXPERIMENT_DIRECTORY", scratch.experiment())
        .ok()
        .stderr;
    assert!(
        stderr.contains("Balance is left out") && stderr.lines().count() == 1,
        "{stderr}"
    );

    let profile = scratch.profile();
    assert_eq!(profile.node("spend").total("balance"), -42.0);
    assert_eq!(profile.visits("inside the plugin"), 0);
    let trace = scratch.trace();
    let values: Vec<_> = trace
        .of_kind("Metric")
        .map(|event| &event.fields["values"][0])
        .collect();
    assert_eq!(values, [1, 1000, 958, 2]);
}
