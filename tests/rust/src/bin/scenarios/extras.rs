//! Metrics, pauses, rewinding, topologies and an early end.

use partitur::{Dimension, Metric, RewindPoint, Topology, is_recording, region};
use std::thread;

pub(crate) fn metrics() {
    static SENT: Metric<usize> = Metric::new("sent", "bytes");
    static BALANCE: Metric<i32> = Metric::new("balance", "");
    static RESIDUAL: Metric<f32> = Metric::new("residual", "");
    let _outer = region!("outer");
    SENT.record(1);
    for _ in 0..3 {
        let _inner = region!("inner");
        SENT.record(100);
        BALANCE.record(-2);
        RESIDUAL.record(0.5);
    }
}

pub(crate) fn pauses() {
    drop(region!("before"));
    let (first, second) = (partitur::pause(), partitur::pause());
    drop(first);
    assert!(!is_recording());
    thread::spawn(|| drop(region!("paused"))).join().unwrap();
    drop(second);
    drop(region!("between"));
    partitur::set_recording(false);
    drop(partitur::pause());
    drop(region!("switched off"));
    partitur::set_recording(true);
    assert!(is_recording());
    drop(region!("after"));
}

pub(crate) fn rewind() {
    let _outer = region!("outer");
    for attempt in 0..3 {
        let point = RewindPoint::new("point");
        drop(region!("attempt {attempt}"));
        if attempt != 1 {
            point.rewind();
        }
    }
}

pub(crate) fn topology() {
    let axes = [Dimension::new("x", 2).periodic(), Dimension::new("y", 3)];
    let grid = Topology::new("tiles", axes);
    grid.place([0, 1]);
    thread::spawn(move || grid.place([1, 2])).join().unwrap();
    grid.place([2, 0]);
}

pub(crate) fn finish() {
    let _open = region!("open");
    let directory = partitur::finish().unwrap();
    assert!(directory.join("profile.cubex").is_file());
    drop(region!("late"));
    assert_eq!(partitur::finish(), Some(directory));
    print!("{}", directory.display());
}
