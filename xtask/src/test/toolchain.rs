//! Toolchains other than the active one.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::Project;

/// The `rust-version` that the crates state.
const OLDEST: &str = concat!(env!("CARGO_PKG_RUST_VERSION"), ".0");

/// A shell whose `cargo` can build for `target`.
pub fn for_target(project: &Project, target: &str) -> Result<Shell> {
    let shell = &project.shell;
    let libraries = cmd!(shell, "rustc --print target-libdir --target {target}").read()?;
    if shell.path_exists(libraries) || cmd!(shell, "rustup target add {target}").run().is_ok() {
        return Ok(shell.clone());
    }
    from_conda(project, Some(target))
}

/// A shell whose `cargo` and `rustc` are of the oldest version that the crates claim to support.
pub fn oldest(project: &Project) -> Result<Shell> {
    let mut shell = project.shell.clone();
    shell.set_var("RUSTUP_TOOLCHAIN", OLDEST);
    let is_oldest = |shell: &Shell| {
        let version = cmd!(shell, "rustc --version").ignore_stderr().read();
        version.is_ok_and(|version| version.split(' ').nth(1) == Some(OLDEST))
    };
    if !is_oldest(&shell) {
        let rustup = cmd!(
            shell,
            "rustup toolchain install {OLDEST} --profile minimal --no-self-update"
        );
        if conda_folder(project).exists() || rustup.run().is_err() {
            shell = from_conda(project, None)?;
        }
    }
    ensure!(is_oldest(&shell), "`rustc` is not version {OLDEST}");
    Ok(shell)
}

fn conda_folder(project: &Project) -> PathBuf {
    project.target.join(format!("conda-rust-{OLDEST}"))
}

fn from_conda(project: &Project, target: Option<&str>) -> Result<Shell> {
    let (shell, folder) = (project.shell.clone(), conda_folder(project));
    let host = cmd!(shell, "rustc --print host-tuple").read()?;
    let targets = Vec::from_iter(target.into_iter().chain([host.as_str()]));
    if !folder.join("lib/rustlib").join(targets[0]).exists() {
        let libraries = targets
            .iter()
            .map(|name| format!("rust-std-{name}={OLDEST}"));
        // Without `--no-deps`, conda's C compilers would come along and shadow the system's.
        cmd!(
            shell,
            "micromamba create --yes --quiet --no-deps -c conda-forge -p {folder} rust={OLDEST} {libraries...}"
        )
        .run()
        .with_context(|| format!("neither rustup nor micromamba can provide Rust {OLDEST} for {}", targets[0]))?;
    }
    crate::put_first_on_path(&shell, folder.join("bin"))?;
    Ok(shell)
}
