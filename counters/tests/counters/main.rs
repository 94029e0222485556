//! The counters against the running kernel.

#![allow(unsafe_code)]

mod descriptors;
mod plugins;
mod pmu;
mod software;

use std::process::Command;
use std::{env, ptr, thread};

use partitur_counters::{Plan, Request, split_list};

extern "C" fn clock() -> u64 {
    7
}

fn plan(perf: &str, rusage: &str) -> Plan {
    let (perf, rusage) = (split_list(perf, ","), split_list(rusage, ","));
    Plan::new(
        Request {
            perf,
            rusage,
            ..Request::default()
        },
        clock,
    )
}

/// Makes exactly `pages` page faults, once it has run before.
fn touch_fresh_pages(pages: usize) {
    // SAFETY: the writes stay within a mapping of our own.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let start = libc::mmap(
            ptr::null_mut(),
            pages * page,
            libc::PROT_WRITE,
            flags,
            -1,
            0,
        );
        assert_ne!(start, libc::MAP_FAILED);
        libc::madvise(start, pages * page, libc::MADV_NOHUGEPAGE);
        for index in 0..pages {
            start.cast::<u8>().add(index * page).write_volatile(1);
        }
        libc::munmap(start, pages * page);
    }
}

/// Runs `test` on a thread without privileges.
fn unprivileged(test: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(|| {
            // SAFETY: the raw call changes only this thread. It fails if we are nobody special.
            unsafe { libc::syscall(libc::SYS_setresuid, 65534, 65534, 65534) };
            test();
        });
    });
}

/// Runs the calling test in a process of its own, with `variables` in its environment.
/// Forks make all threads fault again, so every test that counts faults exactly needs this.
fn isolated_with(variables: &[(&str, &std::ffi::OsStr)], test: impl FnOnce()) {
    if is_isolated() {
        return test();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    let output = command
        .env("ISOLATED_TEST", "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && text.contains("1 passed"),
        "{text}"
    );
}

fn isolated(test: impl FnOnce()) {
    isolated_with(&[], test);
}

fn is_isolated() -> bool {
    env::var_os("ISOLATED_TEST").is_some()
}
