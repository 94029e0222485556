//! The merge at the end of an MPI job, with every rank simulated in this process, one after another.
//!
//! Arguments: ranks and call paths per rank.

use nix::sys::resource::{UsageWho, getrusage};
use partitur_benches::cpu_time;
use partitur_spool::layout::{RecordKind, flags};
use partitur_spool::{Arena, Definition, Journal, Region, Spool};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const REGIONS: usize = 200;
/// Ranks take turns among this many images, which number regions and call paths differently.
const IMAGES: u64 = 61;

/// The same call tree for every seed, found in another order.
fn image(seed: u64, paths: usize) -> Vec<u8> {
    let (spool, mut random) = (
        Spool::in_memory().expect("there is memory"),
        fastrand::Rng::with_seed(seed),
    );
    let journal = Journal::new(spool);
    let mut regions = Vec::from_iter(0..REGIONS);
    random.shuffle(&mut regions[3..]);
    journal.append(
        &Definition::Process {
            host: format!("node{seed}").as_bytes(),
            machine: b"Linux",
        }
        .to_entry(),
        0,
    );
    for region in &regions {
        let name = format!("solver::module::function_{region}");
        journal.append(
            &Definition::Region(Region {
                name: name.as_bytes(),
                file: b"src/solver.c",
                ..Region::default()
            })
            .to_entry(),
            0,
        );
    }
    spool
        .header()
        .flags
        .store(flags::PROFILE | flags::ENDED, Relaxed);
    spool.header().start.publish([1, 1, 1]);
    spool.header().anchor.publish([1 << 40, 1 << 40]);

    let arena = Arena::for_trees(spool);
    arena.location(0);
    let mut open = vec![(0, arena.node(RecordKind::Root.key(0), 0, None))];
    while !open.is_empty() {
        let (path, node) = open.swap_remove(random.usize(..open.len()));
        for child in (8 * path + 1..=8 * path + 8).filter(|&child| child < paths) {
            let region = regions
                .iter()
                .position(|&region| region == 3 + child % (REGIONS - 3))
                .expect("it is one of them");
            let child_node = arena
                .node(RecordKind::Region.key(region as u32), 0, node)
                .expect("there is memory");
            for word in [
                &child_node.visits,
                &child_node.total,
                &child_node.min,
                &child_node.max,
            ] {
                word.store(random.u64(1..1 << 20), Relaxed);
            }
            open.push((child, Some(child_node)));
        }
    }
    let mut bytes = Vec::new();
    spool.copy_to(&mut bytes).expect("memory takes any write");
    bytes
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |index, default| {
        std::env::args()
            .nth(index)
            .map_or(Ok(default), |text| text.parse::<usize>())
    };
    let (ranks, paths) = (argument(1, 16_384)?, argument(2, 1000)?);
    let images = Vec::from_iter((0..IMAGES).map(|seed| image(seed, paths)));
    let directory = tempfile::tempdir()?;

    let (wall, cpu) = (Instant::now(), cpu_time());
    partitur_collect::simulate_job(directory.path(), ranks as u32, &|rank| {
        &images[rank as usize % images.len()]
    })?;
    let (wall, cpu) = (wall.elapsed(), cpu_time() - cpu);
    let peak = getrusage(UsageWho::RUSAGE_SELF)?.max_rss() >> 10;

    let file = directory.path().join("profile.cubex");
    let profile = partitur_cube::Reader::open(&file)?;
    assert_eq!(
        (
            profile.definitions().locations.len(),
            profile.definitions().call_nodes.len()
        ),
        (ranks, paths)
    );
    println!(
        "{ranks} ranks x {paths} call paths: {wall:.1?} ({cpu:.1?} CPU), {peak} MiB at most, a profile of {} MB",
        file.metadata()?.len() / 1_000_000
    );
    println!("target for 16384 x 1000: under 10 s and 1024 MiB");
    Ok(())
}
