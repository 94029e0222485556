//! `partitur waits` and `partitur export` beside `otf2-print --silent`, which only reads: whole
//! processes. The first argument is the number of events in millions, and the second chooses rows
//! by their names: `waits 500 4096` takes about 7 GB of `TMPDIR`.

use std::error::Error;
use std::fs;
use std::process::Command;

use partitur_benches::commands::{cost, medians, partitur};
use partitur_benches::traces::Stencil;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn show(label: &str, events: u64, [cpu, wall, peak]: [f64; 3], peer: Option<[f64; 3]>) {
    let millions = events as f64 / 1e6;
    print!(
        "{label:<40}{millions:>9.2}{:>9.1}{:>9.1}{peak:>9.0}",
        cpu * 1e3 / millions,
        millions / wall
    );
    match peer {
        Some(peer) => println!("{:>9.1}x{:>9.1}x", peer[0] / cpu, peer[1] / wall),
        None => println!(),
    }
}

fn main() -> Result<()> {
    let events = std::env::args()
        .nth(1)
        .map_or(Ok(8), |millions| millions.parse())?
        * 1_000_000;
    println!(
        "{:<40}{:>9}{:>9}{:>9}{:>9}{:>20}\n{:>49}{:>9}{:>9}{:>9}{:>10}{:>10}",
        "",
        "million",
        "CPU ns",
        "million",
        "peak",
        "otf2-print takes",
        "events",
        "an event",
        "a second",
        "MiB",
        "CPU",
        "wall"
    );
    let shape = |ranks, threads| Stencil::new(ranks, threads, events);
    let (usual, counter) = (shape(64, 1), true);
    for (label, shape, exports) in [
        ("a small trace", Stencil::new(4, 1, 10_000), false),
        ("64 ranks", usual, true),
        (
            "64 ranks, nearly all MPI",
            Stencil { calls: 1, ..usual },
            false,
        ),
        ("64 ranks, a counter", Stencil { counter, ..usual }, true),
        ("16 ranks of 4 threads", shape(16, 4), false),
        ("1 rank of 16 threads", shape(1, 16), false),
        ("512 ranks", shape(512, 1), false),
        ("4096 ranks", shape(4096, 1), false),
        (
            "64 ranks, ten times as long",
            Stencil::new(64, 1, 10 * events),
            false,
        ),
    ] {
        if std::env::args()
            .nth(2)
            .is_some_and(|wanted| !label.contains(&wanted))
        {
            continue;
        }
        let directory = tempfile::tempdir()?;
        let (anchor, count) = shape.write(directory.path())?;
        let runs = if shape.events > 20_000_000 { 1 } else { 3 };
        // otf2-print holds a megabyte and a descriptor for each location.
        let peer = (shape.ranks < 1000)
            .then(|| {
                medians(runs, || {
                    cost(Command::new("otf2-print").arg("--silent").arg(&anchor))
                })
            })
            .transpose()?;
        let ours = medians(runs, || cost(partitur().arg("waits").arg(&anchor)))?;
        show(&format!("waits, {label}"), count, ours, peer);
        for format in ["perfetto", "parquet", "folded"]
            .into_iter()
            .filter(|_| exports)
        {
            let output = directory.path().join(format);
            let ours = medians(runs, || {
                let cost = cost(
                    partitur()
                        .args(["export", "--to", format])
                        .args([&anchor, &output]),
                )?;
                if output.is_dir() {
                    fs::remove_dir_all(&output)
                } else {
                    fs::remove_file(&output)
                }?;
                std::io::Result::Ok(cost)
            })?;
            show(&format!("  export --to {format}"), count, ours, peer);
        }
    }
    Ok(())
}
