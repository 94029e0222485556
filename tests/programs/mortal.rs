//! Makes 1,000 visits inside an open region, and ends in the way that its argument names.

use partitur_runtime::{RegionInfo, RegionType, define_region, enter, leave};
use std::hint::black_box;

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX {
        return 0;
    }
    black_box([depth; 64])[0] + descend(depth + 1)
}

/// A panic cannot leave this, so it aborts as with `panic = "abort"`.
extern "C" fn give_up() {
    panic!("giving up");
}

#[allow(unsafe_code)]
fn main() {
    let region = |name| define_region(&RegionInfo::new(name, RegionType::FUNCTION, b"", 0));
    enter(region(b"outer"));
    let step = region(b"step");
    for _ in 0..1000 {
        enter(step);
        leave(step);
    }
    match std::env::args().nth(1).unwrap().as_str() {
        "exit" => std::process::exit(3),
        "panic" => give_up(),
        "overflow" => _ = descend(0),
        // SAFETY: none; the fault is the point.
        "fault" => unsafe { black_box(16 as *mut u8).write_volatile(1) },
        _ => nix::sys::signal::raise(nix::sys::signal::SIGTERM).unwrap(),
    }
}
