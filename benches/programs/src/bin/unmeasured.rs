//! The workload without partitur: bare, or as the floor F.

use partitur_bench_programs::{Job, Rounds, workload};
use std::hint::black_box;

macro_rules! bare_function {
    ($name:ident, $value:ident, $body:block) => {
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(bare, bare_function);

#[allow(unsafe_code)]
#[inline(always)]
fn ticks() -> u64 {
    // SAFETY: every process may read this counter.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let ticks = std::arch::x86_64::_rdtsc();
        #[cfg(target_arch = "aarch64")]
        let ticks;
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks);
        ticks
    }
}

#[inline(never)]
fn empty() {
    black_box(());
}

fn floor(_: u32) {
    let mut total = 0_u64;
    for _ in 0..528 {
        let before = ticks();
        empty();
        total = total.wrapping_add(ticks().wrapping_sub(before));
    }
    black_box(total);
}

fn main() {
    let job = Job::from_arguments();
    let rounds = match job.variant.as_str() {
        "floor" => Rounds {
            hot: floor,
            tree: floor,
        },
        _ => bare::ROUNDS,
    };
    job.run(rounds, || ());
}
