//! `partitur waits` and `partitur export` beside `otf2-print --silent`, which only reads: whole
//! processes. The first argument is the number of events in millions, and the second chooses rows
//! by their names: `waits 500 4096` takes about 7 GB of `TMPDIR`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use partitur_benches::commands::{cost, medians};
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
    let prefix =
        std::env::var_os("PARTITUR_PREFIX").ok_or("run this through `cargo xtask bench waits`")?;
    let partitur = || Command::new(Path::new(&prefix).join("bin/partitur"));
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
    let usual = Stencil {
        ranks: 64,
        threads: 1,
        events,
        calls: 20,
        counter: false,
    };
    for (label, shape, exports) in [
        (
            "a small trace",
            Stencil {
                ranks: 4,
                events: 10_000,
                ..usual
            },
            false,
        ),
        ("64 ranks", usual, true),
        (
            "64 ranks, nearly all MPI",
            Stencil { calls: 1, ..usual },
            false,
        ),
        (
            "64 ranks, a counter",
            Stencil {
                counter: true,
                ..usual
            },
            true,
        ),
        (
            "16 ranks of 4 threads",
            Stencil {
                ranks: 16,
                threads: 4,
                ..usual
            },
            false,
        ),
        (
            "1 rank of 16 threads",
            Stencil {
                ranks: 1,
                threads: 16,
                ..usual
            },
            false,
        ),
        (
            "512 ranks",
            Stencil {
                ranks: 512,
                ..usual
            },
            false,
        ),
        (
            "4096 ranks",
            Stencil {
                ranks: 4096,
                ..usual
            },
            false,
        ),
        (
            "64 ranks, ten times as long",
            Stencil {
                events: 10 * events,
                ..usual
            },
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
