//! `cargo xtask test`: all that CI checks.

mod aarch64;
mod prerequisites;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::cmd;

use crate::install::install;
use crate::{Project, generate, tree};

/// In the order in which they run: the quick ones first.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Step {
    /// rustfmt, ruff, mypy, shellcheck, and whether generated files are fresh
    Style,
    /// Clippy, and whether the fuzz targets compile
    Clippy,
    /// Every test and documentation test
    Tests,
    /// The crate `partitur` with recording compiled out
    NoRecord,
    /// The core's tests and a measured C program, for aarch64 under QEMU
    Aarch64,
}

pub fn run(project: &Project, chosen: &[Step]) -> Result<()> {
    prerequisites::provide(project)?;
    for step in Step::value_variants() {
        if !chosen.is_empty() && !chosen.contains(step) {
            continue;
        }
        let start = Instant::now();
        match step {
            Step::Style => style(project),
            Step::Clippy => clippy(project),
            Step::Tests => tests(project),
            Step::NoRecord => no_record(project),
            Step::Aarch64 => aarch64::run(project),
        }
        .with_context(|| format!("step {step:?} failed"))?;
        eprintln!("step {step:?} passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn style(project: &Project) -> Result<()> {
    let shell = &project.shell;
    generate::check(project)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo fmt --manifest-path fuzz/Cargo.toml --check").run()?;
    cmd!(shell, "ruff check --no-cache --extend-exclude target .").run()?;

    let sources = cmd!(shell, "git ls-files --cached --others --exclude-standard").read()?;
    let is_test = |path: &str| Path::new(path).iter().any(|part| part == "tests");
    for script in sources
        .lines()
        .filter(|path| path.ends_with(".py") && !is_test(path))
    {
        let cache = project.target.join("mypy");
        cmd!(
            shell,
            "mypy --strict --ignore-missing-imports --cache-dir {cache} {script}"
        )
        .run()?;
    }
    let scripts = sources.lines().filter(|path| path.ends_with(".sh"));
    Ok(cmd!(shell, "shellcheck .ci/run {scripts...}").run()?)
}

fn clippy(project: &Project) -> Result<()> {
    let Project { shell, target, .. } = project;
    cmd!(
        shell,
        "cargo clippy --locked --workspace --all-targets -- -D warnings"
    )
    .run()?;
    // libFuzzer's C++ is needed only to link, so naming an archive that is not there spares compiling it.
    cmd!(
        shell,
        "cargo check --manifest-path fuzz/Cargo.toml --target-dir {target}"
    )
    .env("CUSTOM_LIBFUZZER_PATH", "/dev/null/libunused.a")
    .run()?;
    Ok(())
}

fn tests(project: &Project) -> Result<()> {
    let shell = &project.shell;
    // The tree under test comes out of the same build as the tests, so nothing is compiled twice.
    cmd!(
        shell,
        "cargo build --locked --workspace --lib --bins --tests"
    )
    .run()?;
    let prefix = project.target.join("test-tree");
    install(
        &tree::files(project, &project.target.join("debug"))?,
        &prefix,
    )?;
    cmd!(shell, "cargo test --locked --workspace --no-fail-fast")
        .env("PARTITUR_INTERNAL_TEST_TREE", prefix)
        .run()?;
    Ok(())
}

fn no_record(project: &Project) -> Result<()> {
    let package = ["--package", "partitur", "--no-default-features"];
    cmd!(project.shell, "cargo clippy {package...} -- -D warnings").run()?;
    Ok(cmd!(project.shell, "cargo test {package...}").run()?)
}
