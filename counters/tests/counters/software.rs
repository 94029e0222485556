//! Counters that the kernel keeps.

use std::thread;
use std::time::Duration;

use partitur_counters::{
    Access, Duty, MAX_COUNTERS, Plan, Reason, Request, Sampler, ThreadCounters,
};

use crate::{clock, isolated, plan, touch_fresh_pages, unprivileged};

/// What each counter adds while `work` runs for the second time, when its code is in memory.
fn counted<const N: usize>(
    counters: &mut ThreadCounters,
    work: impl Fn(&mut ThreadCounters),
) -> [u64; N] {
    let mut measure = || {
        let before: [u64; N] = counters.read().try_into().unwrap();
        work(counters);
        let after: [u64; N] = counters.read().try_into().unwrap();
        std::array::from_fn(|index| after[index] - before[index])
    };
    measure();
    measure()
}

#[test]
fn page_faults_are_exact_for_any_user() {
    let test = || {
        let mut counters =
            ThreadCounters::open(&plan("page-faults,minor-faults,major-faults", "ru_minflt"));
        assert_eq!(counters.access(1), Some(Access::Memory));
        assert_eq!(
            counted(&mut counters, |_| touch_fresh_pages(5000)),
            [5000, 5000, 5000, 0]
        );
        assert_eq!(counted(&mut counters, |_| ()), [0; 4]);
        assert_eq!(counters.lost() | counters.estimated(), 0);
    };
    isolated(|| {
        test();
        unprivileged(test);
    });
}

#[test]
fn faults_in_our_own_work_are_discounted_however_they_are_read() {
    isolated(|| {
        for (perf, rusage) in [("page-faults", ""), ("", "ru_minflt")] {
            let mut counters = ThreadCounters::open(&plan(perf, rusage));
            let work = |counters: &mut ThreadCounters| {
                touch_fresh_pages(30);
                counters.discount_cheap();
                touch_fresh_pages(7);
            };
            assert_eq!(counted(&mut counters, work), [7], "{perf}{rusage}");
        }
    });
}

#[test]
fn time_in_a_cold_step_is_discounted() {
    let mut counters = ThreadCounters::open(&plan("task-clock", ""));
    let [kept] = counted(&mut counters, |_| touch_fresh_pages(20_000));
    let [discounted] = counted(&mut counters, |counters| {
        touch_fresh_pages(20_000);
        counters.discount_all();
    });
    assert!(
        kept > 1_000_000 && discounted < kept / 10,
        "{discounted} of {kept}"
    );
}

#[test]
fn the_cheap_clock_agrees_with_the_kernels_across_short_sleeps() {
    let kernel = || {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: `time` is a valid place for the result.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    };
    let mut counters = ThreadCounters::open(&plan("task-clock", ""));
    assert_eq!(counters.access(0), Some(Access::Memory));
    let mut errors = Vec::new();
    for round in 0..200 {
        let before = (counters.read()[0], kernel());
        match round % 2 {
            0 => thread::sleep(Duration::from_micros(300)),
            _ => while kernel() < before.1 + 300_000 {},
        }
        errors.push((counters.read()[0] - before.0).abs_diff(kernel() - before.1));
    }
    // A hypervisor may disturb some rounds, but not half of either kind.
    errors.sort_unstable();
    assert!(errors[150] < 100_000, "{errors:?}");
}

#[test]
fn context_switches_are_true_for_an_unprivileged_user() {
    isolated(|| {
        unprivileged(|| {
            let mut counters =
                ThreadCounters::open(&plan("context-switches,cs:u", "ru_nvcsw,ru_nivcsw"));
            assert_eq!(counters.access(2), Some(Access::Memory));
            let naps = |_: &mut _| (0..50).for_each(|_| thread::sleep(Duration::from_micros(500)));
            let [voluntary, involuntary, switches, in_user_mode] = counted(&mut counters, naps);
            // A switch may fall between the reads of two counters.
            assert!(
                switches >= 45 && switches.abs_diff(voluntary + involuntary) <= 2,
                "{switches}"
            );
            assert!(in_user_mode.abs_diff(switches) <= 2);
        });
    });
}

#[test]
fn migrations_are_counted_or_refused_with_the_remedy() {
    let test = || {
        let plan = plan("cpu-migrations", "");
        if let [refusal] = plan.refusals() {
            assert!(
                refusal.to_string().contains("perf_event_paranoid=1"),
                "{refusal}"
            );
            return assert!(plan.strict().is_empty());
        }
        // SAFETY: the sets are valid for their size.
        let cpus: Vec<usize> = unsafe {
            let mut allowed = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&allowed), &mut allowed);
            (0..1024)
                .filter(|&cpu| libc::CPU_ISSET(cpu, &allowed))
                .take(2)
                .collect()
        };
        let hop = |_: &mut _| {
            for &cpu in cpus.iter().cycle().take(10) {
                // SAFETY: as above.
                unsafe {
                    let mut one = std::mem::zeroed();
                    libc::CPU_SET(cpu, &mut one);
                    libc::sched_setaffinity(0, size_of_val(&one), &one);
                }
            }
        };
        let expected = if cpus.len() == 2 { 10 } else { 0 };
        assert_eq!(counted(&mut ThreadCounters::open(&plan), hop), [expected]);
    };
    isolated(|| {
        unprivileged(test);
        test();
    });
}

#[test]
fn each_bad_name_is_refused_once_and_the_rest_go_on() {
    let request = Request {
        perf: ["nonsense", "Page-Faults", "nonsense", "page-faults"]
            .map(String::from)
            .into(),
        papi: ["PAPI_L1_DCM", "PAPI_FP_OPS", "perf::task-clock"]
            .map(String::from)
            .into(),
        rusage: ["ru_nswap", "ru_utime"].map(String::from).into(),
        ..Request::default()
    };
    let plan = Plan::new(request, clock);
    let names: Vec<_> = plan.strict().iter().map(|metric| &metric.name).collect();
    assert_eq!(names, ["perf::task-clock", "ru_utime", "page-faults"]);
    let refusals: Vec<_> = plan
        .refusals()
        .iter()
        .map(|refusal| (&*refusal.name, refusal.reason.clone()))
        .collect();
    assert_eq!(
        refusals,
        [
            (
                "PAPI_L1_DCM",
                Reason::NoEquivalent {
                    nearest: Some("L1-dcache-load-misses")
                }
            ),
            ("PAPI_FP_OPS", Reason::NoEquivalent { nearest: None }),
            ("ru_nswap", Reason::NotKept),
            ("nonsense", Reason::Unknown),
        ]
    );
}

#[test]
fn counters_past_the_limit_are_refused() {
    let names: Vec<_> = (0..24)
        .map(|n| format!("software/config=2,name=n{n}/"))
        .collect();
    let plan = plan(&names.join(","), "all");
    assert_eq!(plan.strict().len(), MAX_COUNTERS);
    assert_eq!(plan.refusals()[0].name, "n23");
    assert_eq!(plan.refusals()[0].reason, Reason::TooMany);
    assert_eq!(ThreadCounters::open(&plan).read().len(), MAX_COUNTERS);
}

#[test]
fn counters_of_the_process_include_its_threads() {
    isolated(|| {
        let request = Request {
            perf_per_process: ["page-faults", "page-faults:u", "minor-faults:u"]
                .map(String::from)
                .into(),
            rusage_per_process: vec!["ru_minflt".into()],
            ..Request::default()
        };
        let plan = Plan::new(request, clock);
        assert!(Sampler::open(&plan, Duty::Thread).is_none());
        let mut sampler = Sampler::open(&plan, Duty::Process).unwrap();
        thread::spawn(|| touch_fresh_pages(5000)).join().unwrap();
        let mut values = Vec::new();
        sampler.poll(0, |sample| values.push(sample.value));
        assert!(
            values.len() == 4 && values.iter().all(|value| (5000..5100).contains(value)),
            "{values:?}"
        );
    });
}
