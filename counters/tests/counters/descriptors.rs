//! Living among the program's descriptors, forks and limits.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::process::Command;
use std::sync::Barrier;
use std::thread;

use partitur_counters::{Access, Duty, Plan, Request, Sampler, ThreadCounters};

use crate::{clock, isolated, plan, touch_fresh_pages};

/// Counters of the process are the ones that keep a descriptor on any machine.
fn plan_with_descriptors() -> Plan {
    let perf_per_process = vec!["page-faults:u".into(), "minor-faults:u".into()];
    Plan::new(
        Request {
            perf_per_process,
            ..Request::default()
        },
        clock,
    )
}

fn perf_descriptors() -> Vec<i32> {
    let entries = fs::read_dir("/proc/self/fd").unwrap().flatten();
    let is_perf = |entry: &fs::DirEntry| {
        fs::read_link(entry.path()).is_ok_and(|to| to.ends_with("anon_inode:[perf_event]"))
    };
    entries
        .filter(is_perf)
        .map(|entry| entry.file_name().to_str().unwrap().parse().unwrap())
        .collect()
}

fn perf_mappings() -> usize {
    fs::read_to_string("/proc/self/maps")
        .unwrap()
        .matches("perf_event")
        .count()
}

fn limit_descriptors(most: u64) {
    let limit = libc::rlimit {
        rlim_cur: most,
        rlim_max: most,
    };
    // SAFETY: the argument is valid.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) }, 0);
}

#[test]
fn threads_keep_no_descriptor_for_software_counters() {
    isolated(|| {
        limit_descriptors(64);
        let plan = plan("page-faults,context-switches,task-clock", "");
        let all_open = Barrier::new(200);
        thread::scope(|scope| {
            for _ in 0..200 {
                scope.spawn(|| {
                    let mut counters = ThreadCounters::open(&plan);
                    if all_open.wait().is_leader() {
                        assert_eq!(perf_descriptors(), []);
                    }
                    touch_fresh_pages(3);
                    assert!(counters.read()[0] >= 3 && counters.lost() == 0);
                });
            }
        });
        assert_eq!(perf_mappings(), 0);
    });
}

#[test]
fn without_a_free_descriptor_a_counter_has_a_stand_in_or_is_lost() {
    isolated(|| {
        let plan = plan("page-faults,page-faults:u", "");
        limit_descriptors(3);
        let mut counters = ThreadCounters::open(&plan);
        assert_eq!(
            (counters.access(0), counters.lost()),
            (Some(Access::SystemCall), 0b10)
        );
        touch_fresh_pages(100);
        assert!((100..110).contains(&counters.read()[0]));
    });
}

#[test]
fn kept_descriptors_leave_three_quarters_to_the_program() {
    isolated(|| {
        limit_descriptors(64);
        let plan = plan_with_descriptors();
        let samplers: Vec<_> = (0..20)
            .map(|_| Sampler::open(&plan, Duty::Process).unwrap())
            .collect();
        assert_eq!(perf_descriptors(), Vec::from_iter(48..64));
        let mut lost = 0;
        for mut sampler in samplers {
            let mut values = 0;
            sampler.poll(0, |_| values += 1);
            assert_eq!(values + sampler.lost().count(), 2);
            lost += sampler.lost().count();
        }
        assert_eq!((lost, perf_descriptors()), (24, vec![]));
    });
}

#[test]
fn descriptors_close_on_exec() {
    isolated(|| {
        let _sampler = Sampler::open(&plan_with_descriptors(), Duty::Process);
        assert_eq!(perf_descriptors().len(), 2);
        let listing = Command::new("ls")
            .args(["-l", "/proc/self/fd"])
            .output()
            .unwrap()
            .stdout;
        let listing = String::from_utf8_lossy(&listing);
        assert!(
            listing.contains("pipe") && !listing.contains("perf_event"),
            "{listing}"
        );
    });
}

#[test]
fn a_descriptor_that_the_program_reuses_is_neither_read_nor_closed() {
    isolated(|| {
        let mut sampler = Sampler::open(&plan_with_descriptors(), Duty::Process).unwrap();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[1; 100]).unwrap();
        file.rewind().unwrap();
        let leader = perf_descriptors()[0];
        // SAFETY: the new descriptor has no other owner that may use it.
        let mut reused = unsafe { File::from_raw_fd(libc::dup2(file.as_raw_fd(), leader)) };

        sampler.poll(0, |sample| {
            panic!("{sample:?} came from the program's file")
        });
        assert_eq!(sampler.lost().count(), 2);
        drop(sampler);
        assert_eq!(reused.read(&mut [0; 200]).unwrap(), 100);
    });
}

#[test]
fn a_child_forked_without_handlers_loses_the_old_counters_and_opens_its_own() {
    isolated(|| {
        let plan = plan("page-faults,task-clock", "ru_minflt");
        let mut inherited = ThreadCounters::open(&plan);
        // SAFETY: the child neither allocates nor returns.
        let status = unsafe {
            let child = libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0);
            if child == 0 {
                let mut own = ThreadCounters::open(&plan);
                inherited.read();
                let lost = inherited.lost();
                // The new mapping may well have the address of the old one.
                drop(inherited);
                touch_fresh_pages(100);
                libc::_exit(i32::from(
                    lost != 0b111 || own.read()[1] < 100 || own.lost() != 0,
                ));
            }
            let mut status = -1;
            libc::waitpid(child as i32, &mut status, 0);
            status
        };
        inherited.read();
        assert_eq!((status, inherited.lost()), (0, 0));
    });
}
