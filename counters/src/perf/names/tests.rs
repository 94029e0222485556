//! Names, against a made-up sysfs.

use std::fs;

use tempfile::TempDir;

use super::*;
use crate::{Duty, Plan, Request, Sampler, Scope, ValueType, split_list};

/// `meter` is the kernel's software PMU in the guise of an energy meter.
fn machine() -> (TempDir, Sysfs) {
    let root = TempDir::new().unwrap();
    for (file, text) in [
        ("cpu/type", "4"),
        ("cpu/format/event", "config:0-7,32-35"),
        ("cpu/format/umask", "config:8-15"),
        ("cpu/format/edge", "config:18"),
        ("cpu/format/ldlat", "config1:0-15"),
        ("cpu/format/wide", "config:60-70"),
        ("cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
        ("meter/type", "1"),
        ("meter/cpumask", "0"),
        ("meter/format/event", "config:0-7"),
        ("meter/events/energy", "event=0"),
        ("meter/events/energy.scale", "1e-9"),
        ("meter/events/energy.unit", "Joules"),
    ] {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    }
    let sysfs = Sysfs::at(root.path());
    (root, sysfs)
}

#[test]
fn names_give_the_codes_that_perf_gives() {
    let (_root, sysfs) = machine();
    for (text, name, pmu, config) in [
        ("cycles", "cycles", 0, [0, 0, 0]),
        ("CPU-Cycles:u", "cpu-cycles:u", 0, [0, 0, 0]),
        ("ref-cycles", "ref-cycles", 0, [9, 0, 0]),
        ("cs", "cs", 1, [3, 0, 0]),
        (
            "l1-dcache-load-misses",
            "L1-dcache-load-misses",
            3,
            [0x1_0000, 0, 0],
        ),
        ("LLC-stores", "LLC-stores", 3, [0x102, 0, 0]),
        ("dTLB-prefetches", "dTLB-prefetches", 3, [0x203, 0, 0]),
        ("r01c2", "r01c2", 4, [0x1c2, 0, 0]),
        (
            "cpu/event=0x1c2,umask=3,edge/",
            "cpu/event=0x1c2,umask=3,edge/",
            4,
            [0x1_0004_03c2, 0, 0],
        ),
        ("cpu/config=5,config2=6,name=mine/k", "mine", 4, [5, 0, 6]),
        (
            "cpu/mem-loads,ldlat=32/",
            "cpu/mem-loads,ldlat=32/",
            4,
            [0x1cd, 32, 0],
        ),
        ("mem-loads", "mem-loads", 4, [0x1cd, 3, 0]),
    ] {
        let (metric, event) = parse(text, &sysfs).unwrap();
        assert_eq!(
            (&*metric.name, event.pmu, event.config),
            (name, pmu, config)
        );
    }
    let modes = |text| parse(text, &sysfs).unwrap().1.modes();
    assert_eq!(modes("cycles"), Modes::USER);
    assert_eq!(modes("cycles:ukh"), Modes::ALL);
    assert!(modes("cpu/event=1/k").kernel && !modes("cpu/event=1/k").user);
}

#[test]
fn mistakes_are_named() {
    let (_root, sysfs) = machine();
    for (text, complaint) in [
        ("cyclesx", "no counter has this name"),
        ("r", "no counter has this name"),
        ("cycles:p", "modifier 'p'"),
        ("cpu/event=1", "closing slash"),
        ("cpu//", "no event between"),
        ("gpu/event=1/", "no PMU named \"gpu\""),
        ("cpu/colour=1/", "\"colour\" is not an event or field"),
        ("cpu/event=x/", "needs a number"),
        ("cpu/umask=256/", "does not fit"),
        ("cpu/wide=1/", "cannot fill"),
    ] {
        let reason = parse(text, &sysfs).unwrap_err().to_string();
        assert!(reason.contains(complaint), "{text}: {reason}");
    }
}

#[test]
fn any_list_is_split_without_loss_and_parsed_without_a_panic() {
    let (_root, sysfs) = machine();
    let pieces = [
        "cpu", "/", "/", ",", "=", ":", "event", "0x", "1", "u", "r", "ß", " ", "name", "cs",
    ];
    let mut seed = 1_u64;
    for _ in 0..1000 {
        let mut list = String::new();
        for _ in 0..9 {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            list += pieces[(seed >> 33) as usize % pieces.len()];
        }
        let names = split_list(&list, ",");
        assert_eq!(
            names.concat().replace([',', ' '], ""),
            list.replace([',', ' '], "")
        );
        for name in names {
            assert!(
                !parse(&name, &sysfs).is_ok_and(|(metric, _)| metric.name.is_empty()),
                "{name}"
            );
        }
    }
}

#[test]
fn a_meter_of_the_machine_is_read_per_host_in_its_unit() {
    extern "C" fn clock() -> u64 {
        0
    }
    let (_root, sysfs) = machine();
    let names = vec!["meter/energy/".to_owned()];
    let request = Request {
        perf: names.clone(),
        perf_per_process: names,
        ..Request::default()
    };
    let plan = Plan::with_sysfs(request, clock, &sysfs);
    assert_eq!(plan.refusals()[0].reason, Reason::MachineWide);
    let [sampled] = plan.sampled() else {
        // Without the right to watch a whole processor, the user must learn how to get it.
        assert!(matches!(
            plan.refusals()[1].reason,
            Reason::Forbidden { needed: 0, .. }
        ));
        return;
    };
    assert_eq!(
        (
            sampled.scope,
            &*sampled.metric.unit,
            sampled.metric.value_type
        ),
        (Scope::Host, "Joules", ValueType::Double)
    );
    assert!(Sampler::open(&plan, Duty::Process).is_none());

    let mut sampler = Sampler::open(&plan, Duty::Host).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    let mut seconds = 0.0;
    sampler.poll(0, |sample| seconds = f64::from_bits(sample.value));
    assert!((0.019..60.0).contains(&seconds), "{seconds}");
}
