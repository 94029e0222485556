//! What annotations add to a Rust program: bytes in its executable, and seconds in a clean build.

use std::fs;
use std::path::Path;
use std::process::Command;

use partitur_benches::programs::{Workshop, cost_of, succeed};

const TARGET_MB: f64 = 1.0;
const TARGET_SECONDS: f64 = 15.0;
const VISITS: u64 = 100;

/// The figures of one program.
#[derive(Clone, Copy)]
struct Footprint {
    megabytes: f64,
    stripped_megabytes: f64,
    wall_seconds: f64,
    cpu_seconds: f64,
}

/// `features` are those of the crate `partitur`; without any, the program does not depend on it.
fn write_project(folder: &Path, features: Option<&str>) {
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut manifest = "[workspace]\n[package]\nname = 'app'\nedition = '2024'\n".to_owned();
    let (mut attribute, mut region) = ("", "");
    if let Some(features) = features {
        let path = checkout.join("user-api");
        manifest += &format!(
            "[dependencies.partitur]\npath = {path:?}\ndefault-features = false\nfeatures = [{features}]"
        );
        attribute = "#[partitur::instrument(parameters(size))]";
        region = r#"let _all = partitur::region!("all");"#;
    }
    let source = format!(
        r#"{attribute} fn step(size: u64) -> u64 {{ std::hint::black_box(size) }}
        fn main() {{ {region} println!("{{}}", (0..{VISITS}).map(step).sum::<u64>()); }}"#
    );
    let _ = fs::remove_dir_all(folder);
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/main.rs"), source).unwrap();
    fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
}

fn measure(workshop: &Workshop, profile: &str, features: Option<&str>) -> Footprint {
    let folder = workshop.join("app");
    write_project(&folder, features);
    let cargo = || {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(&folder).env("RUSTC_WRAPPER", "");
        cargo
            .env("CARGO_TARGET_DIR", "target")
            .env("CARGO_BUILD_BUILD_DIR", "target");
        cargo
    };
    succeed(cargo().arg("fetch"));
    let release = (profile == "release").then_some("--release");
    let cost = cost_of(
        cargo()
            .args(["build", "--offline", "--quiet"])
            .args(release),
    );

    let program = folder.join("target").join(profile).join("app");
    succeed(&mut workshop.command(&program));
    if features.is_some_and(|features| features.contains("record")) {
        assert_eq!(workshop.visits_of(|name| name == "step"), VISITS);
    }
    let size = || program.metadata().unwrap().len() as f64 / 1e6;
    let megabytes = size();
    succeed(Command::new("strip").arg(&program));
    Footprint {
        megabytes,
        stripped_megabytes: size(),
        wall_seconds: cost.wall.as_secs_f64(),
        cpu_seconds: cost.cpu.as_secs_f64(),
    }
}

fn main() {
    let workshop = Workshop::default();
    let cores = std::thread::available_parallelism().unwrap();
    println!(
        "Targets, for release builds: under {TARGET_MB} MB and {TARGET_SECONDS} s. {cores} cores."
    );
    println!(
        "{:28}{:>8}{:>10}{:>8}{:>8}",
        "added by annotations", "MB", "stripped", "wall s", "CPU s"
    );
    for (profile, name, features) in [
        ("release", "recording", "'record'"),
        ("release", "compiled out", ""),
        ("debug", "recording", "'record'"),
    ] {
        let [plain, marked] =
            [None, Some(features)].map(|features| measure(&workshop, profile, features));
        let megabytes = marked.megabytes - plain.megabytes;
        let stripped = marked.stripped_megabytes - plain.stripped_megabytes;
        let wall = marked.wall_seconds - plain.wall_seconds;
        let cpu = marked.cpu_seconds - plain.cpu_seconds;
        let is_miss = profile == "release" && (megabytes >= TARGET_MB || wall >= TARGET_SECONDS);
        let (name, mark) = (
            format!("{profile}, {name}"),
            if is_miss { " !" } else { "" },
        );
        println!("{name:28}{megabytes:8.2}{stripped:10.2}{wall:8.1}{cpu:8.1}{mark}");
    }
}
