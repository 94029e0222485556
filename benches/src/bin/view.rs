//! `partitur view` beside `otf2-print --silent`, which only reads; and its page in Chromium.
//!
//! The targets: 20 million events a second, faster than the peer, under 1 GiB, and a page of at
//! most 20 MB that opens in 2 s. The first argument is the number of events in millions; the last
//! row has ten times as many, so `view 50` goes up to 500 million, in about 7 GB of `TMPDIR`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;

use partitur_benches::commands::{cost, medians, partitur};
use partitur_benches::traces::Stencil;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The seconds until the page is drawn, until its second view is, and for a zoom in that.
fn opening(page: &Path) -> Result<Vec<f64>> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cli/page/tests/opening.js");
    let output = Command::new("node").arg(script).arg(page).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let text = String::from_utf8(output.stdout)?;
    text.split_whitespace().map(|it| Ok(it.parse()?)).collect()
}

fn main() -> Result<()> {
    let events = std::env::args().nth(1).map_or(Ok(10), |it| it.parse())? * 1_000_000;
    println!(
        "{:30} million  CPU ns million    peak otf2-print takes    page    seconds in Chromium",
        ""
    );
    println!(
        "{:30}  events an event a second   MiB     CPU    wall      MB    open timeline   zoom",
        ""
    );

    let shape = |ranks, threads| Stencil::new(ranks, threads, events);
    let (usual, mut hybrid) = (shape(64, 1), shape(16, 4));
    hybrid.counter = true;
    for (label, shape, has_profile) in [
        ("a small trace", Stencil::new(4, 1, 10_000), true),
        ("64 ranks", usual, true),
        ("64 ranks, no profile", usual, false),
        (
            "64 ranks, nearly all MPI",
            Stencil { calls: 1, ..usual },
            true,
        ),
        ("16 x 4 threads, a counter", hybrid, true),
        ("4096 ranks", shape(4096, 1), true),
        (
            "64 ranks, ten times as long",
            Stencil::new(64, 1, 10 * events),
            true,
        ),
    ] {
        let directory = tempfile::tempdir()?;
        let (anchor, count) = shape.write(directory.path())?;
        let [profile, page] = ["profile.cubex", "page.html"].map(|it| directory.path().join(it));
        if has_profile {
            cost(
                partitur()
                    .args(["export", "--to", "cubex"])
                    .args([&anchor, &profile]),
            )?;
        }
        let runs = if shape.events > events { 1 } else { 3 };
        let [cpu, wall, peak] = medians(runs, || {
            cost(
                partitur()
                    .arg("view")
                    .arg(directory.path())
                    .arg("-o")
                    .arg(&page),
            )
        })?;
        let millions = count as f64 / 1e6;
        print!(
            "{label:30}{millions:8.2}{:8.1}{:8.1}{peak:8.0}",
            cpu * 1e3 / millions,
            millions / wall
        );

        // otf2-print holds a megabyte and a descriptor for each location.
        if shape.ranks < 1000 {
            let peer = cost(Command::new("otf2-print").arg("--silent").arg(&anchor))?;
            print!("{:7.1}x{:7.1}x", peer[0] / cpu, peer[1] / wall);
        } else {
            print!("{:16}", "");
        }
        print!("{:8.1}", fs::metadata(&page)?.len() as f64 / 1e6);
        opening(&page)?
            .iter()
            .for_each(|seconds| print!("{seconds:8.2}"));
        println!();
    }
    Ok(())
}
