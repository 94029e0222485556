//! Times the CUBE writer and `partitur report`, `score` and `diff`, beside merely reading the same files.
//!
//! `cargo xtask bench report --tenfold` adds two profiles of 1.3 GB.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use partitur_benches::{children_cpu_time, cpu_time, median};
use partitur_cube::{
    CallNode, Definitions, Location, LocationGroup, Metric, Region, SystemNode, Writer,
};
use partitur_otf2::{self as otf2, def};

/// How a call tree grows: the parent of each node.
type Shape = fn(usize) -> usize;
const BUSHY: Shape = |node| (node - 1) / 6;
const CHAIN: Shape = |node| node - 1;

const TRACE_EVENTS: u64 = 20_000_000;

fn definitions(locations: usize, paths: usize, regions: usize, shape: Shape) -> Definitions {
    // Every fifth is a library's, so that the split and the findings have work to do.
    let kinds = [
        ("mpi", "point2point"),
        ("openmp", "parallel"),
        ("openmp", "barrier"),
    ];
    let kind = |n: usize| {
        if n % 5 == 4 {
            kinds[n / 5 % 3]
        } else {
            ("compiler", "function")
        }
    };
    let region = |n| Region {
        paradigm: kind(n).0.into(),
        role: kind(n).1.into(),
        file: format!("src/part_{}.c", n / 20),
        first_line: Some(7),
        ..Region::new(&format!("function_{n}"))
    };
    Definitions {
        metrics: vec![
            Metric::visits(),
            Metric::time(),
            Metric::min_time(),
            Metric::max_time(),
        ],
        regions: (0..regions).map(region).collect(),
        call_nodes: (0..paths)
            .map(|n| CallNode::new((n > 0).then(|| shape(n)), n % regions))
            .collect(),
        system_nodes: vec![SystemNode::new(None, "node", "host")],
        location_groups: (0..locations)
            .map(|rank| LocationGroup::process(0, rank as u64, "MPI Rank"))
            .collect(),
        locations: (0..locations)
            .map(|rank| Location::thread(rank, 0, "Master thread"))
            .collect(),
        ..Definitions::default()
    }
}

/// Every location visits every path. Returns the CPU seconds that writing took.
fn write_profile(path: &Path, definitions: &Definitions) -> io::Result<f64> {
    let mut sizes = vec![1.0; definitions.call_nodes.len()];
    for (node, definition) in definitions.call_nodes.iter().enumerate().skip(1).rev() {
        sizes[definition.parent.unwrap_or(0)] += sizes[node];
    }
    let start = cpu_time();
    let mut writer = Writer::new(File::create(path)?, definitions)?;
    writer.write_metric(0, |_, row| {
        row.fill(1_u64);
        Ok(())
    })?;
    for metric in 1..4 {
        writer.write_metric(metric, |node, row| {
            (0..)
                .zip(row)
                .for_each(|(rank, time)| *time = sizes[node] * f64::from(100 + rank % 7) * 1e-5);
            Ok(())
        })?;
    }
    writer.finish()?;
    Ok((cpu_time() - start).as_secs_f64())
}

/// Threads that wander through 584 call paths, alone or as one OpenMP team.
fn write_trace(directory: &Path, threads: u64, is_team: bool) -> io::Result<()> {
    let mut archive = otf2::ArchiveWriter::create(otf2::Layout::new(directory, "traces"))?;
    archive.define(def::ClockProperties {
        ticks_per_second: 1_000_000_000,
        ..Default::default()
    })?;
    for id in (0..8).map(otf2::RegionId) {
        let name = archive.string(&format!("function_{}", id.0))?;
        archive.define(def::Region {
            id,
            name,
            ..Default::default()
        })?;
    }
    let (mut rng, team) = (fastrand::Rng::with_seed(1), otf2::CommId(0));
    for id in (0..threads).map(otf2::LocationId) {
        let (mut writer, mut open, mut time) = (archive.events(id)?, Vec::new(), 0);
        if is_team {
            writer.write(time, otf2::Event::ThreadTeamBegin { team })?;
        }
        while writer.events() < TRACE_EVENTS / threads || !open.is_empty() {
            time += rng.u64(20..200);
            if open.is_empty() || open.len() < 3 && rng.bool() {
                open.push(otf2::RegionId(rng.u32(..8)));
                writer.enter(time, open[open.len() - 1])?;
            } else if let Some(region) = open.pop() {
                writer.leave(time, region)?;
            }
        }
        archive.define(def::Location {
            id,
            events: writer.close()?,
            ..Default::default()
        })?;
    }
    if is_team {
        let kinds = [otf2::GroupType::COMM_LOCATIONS, otf2::GroupType::COMM_GROUP];
        for (id, kind) in (0..).map(otf2::GroupId).zip(kinds) {
            let (paradigm, members) = (otf2::Paradigm::OPENMP, (0..threads).collect());
            archive.define(def::Group {
                id,
                kind,
                paradigm,
                members,
                ..Default::default()
            })?;
        }
        archive.define(def::Comm {
            id: team,
            group: otf2::GroupId(1),
            ..Default::default()
        })?;
    }
    Ok(archive.close()?)
}

/// Median wall and CPU milliseconds; `None` if the program is missing or fails.
fn time(program: impl AsRef<Path>, options: &[&str], file: &Path) -> Option<[f64; 2]> {
    let run = |_| {
        let (wall, cpu) = (Instant::now(), children_cpu_time());
        let mut command = Command::new(program.as_ref());
        let status = command
            .args(options)
            .arg(file)
            .stdout(Stdio::null())
            .status()
            .ok()?;
        status
            .success()
            .then(|| [wall.elapsed(), children_cpu_time() - cpu].map(|t| 1e3 * t.as_secs_f64()))
    };
    let runs: Vec<_> = (0..3).map(run).collect::<Option<_>>()?;
    Some([0, 1].map(|clock| median(runs.iter().map(|run| run[clock]))))
}

fn main() -> io::Result<()> {
    let partitur = partitur_benches::installed("bin/partitur");
    let report = |options: &[&str], file: &Path| {
        time(&partitur, &[&["report"], options].concat(), file).expect("a report")
    };

    let mut cases = vec![
        ("1 location, 10 paths", definitions(1, 10, 10, BUSHY)),
        ("8 locations, 300 paths", definitions(8, 300, 100, BUSHY)),
        (
            "4,096 locations, 1,000 paths",
            definitions(4096, 1000, 300, BUSHY),
        ),
        ("recursion 50,000 deep", definitions(1, 50_000, 2, CHAIN)),
        ("200,000 regions", definitions(1, 200_000, 200_000, BUSHY)),
    ];
    if std::env::args().any(|argument| argument == "--tenfold") {
        cases.push((
            "40,960 locations, 1,000 paths",
            definitions(40_960, 1000, 300, BUSHY),
        ));
        cases.push((
            "8,192 locations, 5,000 paths",
            definitions(8192, 5000, 1500, BUSHY),
        ));
    }
    let columns = [
        "write", "cat", "report", "--tree", "json", "score -r", "diff", "at most",
    ];
    println!(
        "{:30}{}",
        "profile (CPU ms)",
        columns.map(|it| format!("{it:>10}")).concat()
    );
    for (name, definitions) in cases {
        let scratch = tempfile::tempdir()?;
        let file = scratch.path().join("profile.cubex");
        let write = 1e3 * write_profile(&file, &definitions)?;
        let [_, cat] = time("cat", &[], &file).expect("cat");
        let [flat, tree, json] = [&[][..], &["--tree"], &["--tree", "--format=json"]]
            .map(|options| report(options, &file)[1]);
        let [score, diff] = [["score", "-r"], ["diff", &*file.to_string_lossy()]]
            .map(|options| time(&partitur, &options, &file).expect("an answer")[1]);
        let times = [write, cat, flat, tree, json, score, diff].map(|it| format!("{it:10.1}"));
        let size = (definitions.locations.len(), definitions.call_nodes.len());
        let target = match size {
            (..=8, ..=300) => Some(50.0),
            (4096, 1000) => Some(2000.0),
            _ => None,
        };
        let verdict =
            target.map(|most| format!("{most:10} {}", if flat <= most { "met" } else { "MISSED" }));
        println!("{name:30}{}{}", times.concat(), verdict.unwrap_or_default());
    }

    println!(
        "\n{:30} {:>9} {:>9} {:>24}",
        "trace of 20 million events", "wall ms", "CPU ms", "otf2-print --silent, CPU"
    );
    for (name, threads, is_team) in [
        ("2 locations", 2, false),
        ("256 locations", 256, false),
        ("a team of 8", 8, true),
    ] {
        let scratch = tempfile::tempdir()?;
        write_trace(scratch.path(), threads, is_team)?;
        let anchor = scratch.path().join("traces.otf2");
        let [wall, cpu] = report(&[], &anchor);
        let peer = time("otf2-print", &["--silent"], &anchor)
            .map_or("absent".into(), |[_, cpu]| format!("{cpu:.0}"));
        println!("{name:30} {wall:9.0} {cpu:9.0} {peer:>24}");
    }
    Ok(())
}
