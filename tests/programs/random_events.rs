//! Records seeded random events of every kind on three threads. Usage: `random_events SEED`.

use partitur_runtime::*;

fn wander(seed: u64, may_pause: bool) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let region =
        |name: &str, kind| define_region(&RegionInfo::new(name.as_bytes(), kind, b"walk.rs", 3));
    let regions = [
        region("left", RegionType::FUNCTION),
        region("right", RegionType::LOOP),
        region("step", RegionType::DYNAMIC),
    ];
    set_region_group(regions[1], b"loops");
    let size = define_parameter(b"size", ValueType::Signed);
    let side = define_parameter(b"side", ValueType::Text);
    let items = define_metric(b"items", b"pieces", ValueType::Signed);
    let clash = define_metric(b"time", b"days", ValueType::Float);

    let mut open = Vec::new();
    for _ in 0..400 {
        match rng.u8(..20) {
            0..6 if open.len() < 4 => {
                let region = regions[rng.usize(..regions.len())];
                if rng.u8(..5) == 0 {
                    resume(region)
                } else {
                    enter(region)
                }
                open.push((region, is_recording()));
            }
            0..13 => open.pop().into_iter().for_each(|(region, _)| leave(region)),
            13 | 14 => set_parameter(size, rng.i64(-2..2).cast_unsigned()),
            15 => set_text_parameter(side, if rng.bool() { b"up" } else { b"<down>" }),
            16 => record_metric(items, rng.i64(-9..9).cast_unsigned()),
            17 => record_metric(clash, (f64::from(rng.u8(..)) / 4.0).to_bits()),
            // A trace does not show regions that were entered in a pause, so none may outlast it.
            _ if may_pause && open.iter().all(|&(_, is_seen)| is_seen) => {
                set_recording(rng.u8(..4) > 0)
            }
            _ => {}
        }
    }
    // The regions that are still open stay so.
}

/// More values, and more parameters in one visit, than get call paths of their own.
fn overflow() {
    let region = define_region(&RegionInfo::new(b"many", RegionType::FUNCTION, b"", 0));
    let index = define_parameter(b"index", ValueType::Unsigned);
    for (value, repeats) in (0..1010).map(|value| (value, 1)).chain([(0, 40)]) {
        enter(region);
        (0..repeats).for_each(|_| set_parameter(index, value));
        leave(region);
    }
}

fn main() {
    let seed: u64 = std::env::args()
        .nth(1)
        .and_then(|seed| seed.parse().ok())
        .expect("a seed");
    overflow();
    // Not a scope, which would not wait for the threads' ends, where their open regions end too.
    let threads = [1, 2].map(|index| std::thread::spawn(move || wander(3 * seed + index, false)));
    for thread in threads {
        thread.join().expect("no panic");
    }
    wander(3 * seed, true);
}
