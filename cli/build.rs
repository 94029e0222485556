//! `cargo install` copies only the command, so the command carries the rest of the installed tree.
//!
//! This writes the tree to `carried.tar` and its name to `carried.name`. Both are empty if
//! `CARRY_PARTITUR_LIBRARIES` is `no`, as the checkout's Cargo configuration says.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SWITCH: &str = "CARRY_PARTITUR_LIBRARIES";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={SWITCH}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (archive, name) = (out.join("carried.tar"), out.join("carried.name"));
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");

    let is_wanted = env::var_os(SWITCH).is_none_or(|value| value != "no");
    let is_possible = workspace.join("library/interposing").is_dir();
    if is_wanted && !is_possible {
        println!(
            "cargo::warning=outside its repository this command is built without the libraries: \
             it reads experiments, but cannot measure"
        );
    }
    if !(is_wanted && is_possible) {
        fs::write(archive, "")?;
        return Ok(fs::write(name, "")?);
    }

    watch_sources(&workspace, &out)?;
    build_tree(&workspace, &out.join("nested"), &archive)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(archive)?);
    let (version, hash) = (env::var("CARGO_PKG_VERSION")?, hasher.finish());
    Ok(fs::write(name, format!("{version}-{hash:016x}"))?)
}

fn watch_sources(workspace: &Path, out: &Path) -> io::Result<()> {
    for entry in fs::read_dir(workspace.canonicalize()?)? {
        let path = entry?.path();
        if !(out.starts_with(&path) || path.ends_with("target") || path.ends_with(".git")) {
            println!("cargo::rerun-if-changed={}", path.display());
        }
    }
    Ok(())
}

fn build_tree(workspace: &Path, target: &Path, archive: &Path) -> Result<(), Box<dyn Error>> {
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .args(["run", "--locked", "--package=xtask", "--", "bundle"])
        .arg(archive)
        .current_dir(workspace)
        // The outer Cargo holds the locks of its own folders.
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_BUILD_BUILD_DIR", target)
        .env_remove("CARGO_BUILD_TARGET")
        // It also takes what we print for instructions.
        .stdout(io::stderr());
    if env::var("PROFILE")? == "debug" {
        cargo.arg("--profile=dev");
    }
    if env::var("TARGET")? != env::var("HOST")? {
        cargo.args(["--target", &env::var("TARGET")?]);
    }
    if !cargo.status()?.success() {
        return Err(format!("the libraries did not build; {SWITCH}=no leaves them out").into());
    }
    Ok(())
}
