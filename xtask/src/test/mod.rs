//! `cargo xtask test`: all that CI checks.

mod aarch64;
mod installs;
mod manual;
mod packages;
pub mod prerequisites;
mod shipped;
mod toolchain;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::ValueEnum;
use xshell::cmd;

use crate::install::install;
use crate::{Project, generate, tree};

/// In the order in which they run: the quick ones first, and those that need the optimised tree last.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Step {
    /// rustfmt, ruff, mypy, shellcheck, tsc, oxlint, Prettier, and whether generated files are fresh
    Style,
    /// Clippy, and whether the fuzz targets compile
    Clippy,
    /// Whether rustdoc has no warnings
    Docs,
    /// Every test and documentation test, but for those of `shipped` if that runs too
    Tests,
    /// The crate `partitur` with recording compiled out
    NoRecord,
    /// Whether the packaged crates build with the oldest Rust that they claim
    Packages,
    /// The core's tests and a measured C program, for aarch64 under QEMU
    Aarch64,
    /// Whether the optimised tree builds without a warning, and end-to-end tests against it
    Shipped,
    /// The commands in the README and the getting-started pages
    Manual,
    /// `cargo xtask install`, `cargo xtask dist` and `cargo install`, without the checkout
    Installs,
}

pub fn run(project: &Project, chosen: &[Step], complete: bool) -> Result<()> {
    // Whoever names a step wants all of it.
    if let Some(advice) = prerequisites::provide(project, complete || !chosen.is_empty())? {
        eprintln!("checking only what needs nothing but Rust and a C compiler; {advice}");
        with_rust_alone(project)?;
        eprintln!(
            "INCOMPLETE: Rust's lints, the unit tests and the documentation tests passed.\n\
             Not run: the integration and end-to-end tests, the other linters, and the steps \
             packages, aarch64, shipped, manual and installs;\n{advice}"
        );
        return Ok(());
    }
    let is_chosen = |step: &&Step| chosen.is_empty() || chosen.contains(step);
    let ships = is_chosen(&&Step::Shipped);
    let _build = ships.then(|| shipped::begin_build(project));
    for step in Step::value_variants().iter().filter(is_chosen) {
        let start = Instant::now();
        match step {
            Step::Style => style(project),
            Step::Clippy => clippy(project),
            Step::Docs => docs(project),
            Step::Tests => tests(project, ships),
            Step::NoRecord => no_record(project),
            Step::Packages => packages::run(project),
            Step::Aarch64 => aarch64::run(project),
            Step::Shipped => shipped::run(project),
            Step::Manual => manual::run(project),
            Step::Installs => installs::run(project),
        }
        .with_context(|| format!("step {step:?} failed"))?;
        eprintln!("step {step:?} passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn with_rust_alone(project: &Project) -> Result<()> {
    rust_style(project)?;
    clippy(project)?;
    docs(project)?;
    for kinds in [&["--lib", "--bins"][..], &["--doc"]] {
        cmd!(
            project.shell,
            "cargo test --locked --workspace --no-fail-fast {kinds...}"
        )
        .run()?;
    }
    no_record(project)
}

fn rust_style(project: &Project) -> Result<()> {
    let shell = &project.shell;
    generate::check(project)?;
    cmd!(shell, "cargo fmt --all --check").run()?;
    Ok(cmd!(shell, "cargo fmt --manifest-path fuzz/Cargo.toml --check").run()?)
}

fn style(project: &Project) -> Result<()> {
    let shell = &project.shell;
    rust_style(project)?;
    cmd!(shell, "ruff check --no-cache --extend-exclude target .").run()?;
    cmd!(shell, "npm run --silent --prefix cli/page check").run()?;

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
    let is_script = |path: &&str| path.ends_with(".sh") || path.ends_with(".bash");
    let scripts = sources.lines().filter(is_script);
    Ok(cmd!(shell, "shellcheck .ci/run {scripts...}").run()?)
}

fn clippy(project: &Project) -> Result<()> {
    let Project { shell, target, .. } = project;
    cmd!(
        shell,
        "cargo clippy --locked --workspace --all-targets -- -D warnings"
    )
    .run()?;
    // With the workspace's versions, what they share is checked already.
    shell.copy_file("Cargo.lock", "fuzz")?;
    // libFuzzer's C++ is needed only to link, so naming an archive that is not there spares compiling it.
    cmd!(
        shell,
        "cargo check --manifest-path fuzz/Cargo.toml --target-dir {target}"
    )
    .env("CUSTOM_LIBFUZZER_PATH", "/dev/null/libunused.a")
    .run()?;
    Ok(())
}

fn docs(project: &Project) -> Result<()> {
    let rustdoc = cmd!(
        project.shell,
        "cargo doc --locked --workspace --lib --no-deps --keep-going"
    );
    Ok(rustdoc.env("RUSTDOCFLAGS", "--deny warnings").run()?)
}

fn tests(project: &Project, ships: bool) -> Result<()> {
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
    let later = ships.then(|| shipped::test_names(shell)).transpose()?;
    let skipped = later.iter().flatten().map(|name| format!("--skip={name}"));
    cmd!(shell, "cargo test --locked --workspace --no-fail-fast --")
        .arg("--exact")
        .args(skipped)
        .quiet()
        .env("PARTITUR_INTERNAL_TEST_TREE", prefix)
        .run()?;
    Ok(())
}

fn no_record(project: &Project) -> Result<()> {
    let package = ["--package", "partitur", "--no-default-features"];
    cmd!(project.shell, "cargo clippy {package...} -- -D warnings").run()?;
    Ok(cmd!(project.shell, "cargo test {package...}").run()?)
}
