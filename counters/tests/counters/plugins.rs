//! Plugins in C and in Rust.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use partitur_counters::{
    Clock, CounterId, Duty, Metric, MetricPlugin, Mode, Phase, Plan, PluginError, Request, Sampler,
    Scope, ThreadCounters, Timing, Value, ValueType, split_list,
};

use crate::{clock, is_isolated, isolated_with};

/// Builds `plugin.c` once per `(name, flags)`, and runs `test` where the loader finds them.
fn with_libraries(libraries: &[(&str, &str)], test: impl FnOnce()) {
    let folder = tempfile::tempdir().unwrap();
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (name, flags) in libraries.iter().filter(|_| !is_isolated()) {
        let mut cc = Command::new("cc");
        cc.args([
            "-shared",
            "-fPIC",
            "-Wall",
            "-Werror",
            &format!("-DNAME={name}"),
        ])
        .args(flags.split_whitespace());
        cc.arg("-I")
            .arg(package.join("../library/include"))
            .arg(package.join("tests/counters/plugin.c"));
        assert!(
            cc.arg("-o")
                .arg(folder.path().join(format!("lib{name}.so")))
                .status()
                .unwrap()
                .success()
        );
    }
    isolated_with(&[("LD_LIBRARY_PATH", folder.path().as_os_str())], test);
}

fn load(libraries: &[(&str, &str)]) -> Plan {
    let libraries = libraries
        .iter()
        .map(|&(name, tokens)| (name.into(), split_list(tokens, ",")))
        .collect();
    Plan::new(
        Request {
            libraries,
            ..Request::default()
        },
        clock,
    )
}

#[test]
fn a_strict_library_describes_its_metrics_and_is_read_at_every_event() {
    with_libraries(&[("meter", "")], || {
        let plan = load(&[("meter", "calls,level,broken")]);
        let [calls, level, _] = plan.strict() else {
            panic!("{:?}", plan.refusals())
        };
        assert_eq!(
            (&*calls.name, &*calls.unit, calls.exponent),
            ("meter_calls", "J", -3)
        );
        assert_eq!(
            (&*level.unit, level.value_type, level.mode),
            ("#", ValueType::Double, Mode::AbsolutePoint)
        );

        let mut counters = ThreadCounters::open(&plan);
        assert_eq!(counters.lost(), 0b100);
        assert_eq!(counters.read()[..2], [1, 0.5_f64.to_bits()]);
        counters.discount_all();
        assert_eq!(counters.read()[..2], [2, 1.0_f64.to_bits()]);
        plan.finalize();
        assert_eq!((counters.read()[0], counters.lost()), (2, 0b100));
    });
}

#[test]
fn sampled_libraries_follow_their_scope_timing_and_interval() {
    let libraries = [
        (
            "sync",
            "-DSYNC=SCOREP_METRIC_SYNC -DPER=SCOREP_METRIC_PER_PROCESS -DDELTA=10",
        ),
        (
            "event",
            "-DSYNC=SCOREP_METRIC_ASYNC_EVENT -DPER=SCOREP_METRIC_PER_HOST",
        ),
        (
            "late",
            "-DSYNC=SCOREP_METRIC_ASYNC -DPER=SCOREP_METRIC_ONCE",
        ),
    ];
    with_libraries(&libraries, || {
        let plan = load(&[("sync", "calls"), ("event", "calls"), ("late", "calls")]);
        assert_eq!(
            Vec::from_iter(Sampler::open(&plan, Duty::Host).unwrap().metrics()),
            [0, 1]
        );

        let mut sampler = Sampler::open(&plan, Duty::Job).unwrap();
        let mut samples = Vec::new();
        let mut record = |sample: partitur_counters::Sample| {
            samples.push((sample.metric, sample.time, sample.value))
        };
        plan.synchronize(Phase::Begin, Duty::Job);
        for now in [100, 105, 110] {
            sampler.poll(now, &mut record);
        }
        sampler.poll_last(111, &mut record);
        plan.synchronize(Phase::End, Duty::Job);
        sampler.drain(&mut record);
        plan.finalize();
        // The synchronous plugin has no news at every second request.
        let expected = [
            (0, 100, 1),
            (1, 7, 1),
            (1, 7, 2),
            (1, 7, 3),
            (0, 111, 3),
            (1, 7, 4),
            (2, 7, 1),
        ];
        assert_eq!(samples, expected);
    });
}

#[test]
fn a_faulty_library_is_refused_with_the_cause() {
    let libraries = [
        ("good", ""),
        ("fails", "-DSTATUS=3"),
        ("wide", "-DPER=SCOREP_METRIC_PER_HOST"),
        ("odd", "-DSYNC=9"),
    ];
    with_libraries(&libraries, || {
        let plan = load(&[
            ("missing", "a"),
            ("fails", "a"),
            ("wide", "a"),
            ("odd", "a"),
            ("idle", ""),
            ("good", "unknown,calls"),
        ]);
        let causes = [
            "libmissing.so",
            "returned 3",
            "must run per thread",
            "9 for sync",
            "SCOREP_METRIC_IDLE",
            "no such metric",
        ];
        assert_eq!(
            (plan.refusals().len(), plan.strict().len()),
            (causes.len(), 1)
        );
        for (refusal, cause) in plan.refusals().iter().zip(causes) {
            assert!(refusal.to_string().contains(cause), "{refusal}");
        }
    });
}

/// Panics at its third value.
struct Fragile(Scope, AtomicU64);

impl MetricPlugin for Fragile {
    fn scope(&self) -> Scope {
        self.0
    }

    fn initialize(&self, _: Clock) -> Result<Vec<Metric>, PluginError> {
        Ok(vec![Metric {
            value_type: ValueType::Double,
            ..Metric::new("fragile")
        }])
    }

    fn current_value(&self, _: CounterId) -> Option<Value> {
        let call = self.1.fetch_add(1, Relaxed) + 1;
        assert_ne!(call, 3);
        Some(Value::Unsigned(call))
    }
}

#[test]
fn a_rust_plugin_has_its_values_converted_and_is_lost_when_it_panics() {
    let plugins =
        [Scope::Thread, Scope::Process].map(|scope| Arc::new(Fragile(scope, 0.into())) as _);
    let plan = Plan::new(
        Request {
            plugins: plugins.into(),
            ..Request::default()
        },
        clock,
    );
    assert_eq!(plan.sampled()[0].timing, Timing::Synchronous);

    let (mut counters, mut sampler) = (
        ThreadCounters::open(&plan),
        Sampler::open(&plan, Duty::Process).unwrap(),
    );
    let (mut strict, mut sampled) = (Vec::new(), Vec::new());
    for now in 0..4 {
        strict.push((f64::from_bits(counters.read()[0]), counters.lost()));
        sampler.poll(now, |sample| sampled.push(f64::from_bits(sample.value)));
    }
    assert_eq!(strict, [(1.0, 0), (2.0, 0), (2.0, 1), (2.0, 1)]);
    assert_eq!((sampled, sampler.lost().count()), (vec![1.0, 2.0], 1));
}
