//! The three ways to install, each used while the checkout is out of sight.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::Project;

/// Cargo names its copies of a repository after it.
const REPOSITORY: &str = "partitur-install-check";

pub fn run(project: &Project) -> Result<()> {
    let shell = &project.shell;
    let scratch = shell.create_temp_dir()?;
    let scratch = scratch.path();

    let staged = scratch.join("staged");
    cmd!(shell, "cargo xtask install --prefix {staged}").run()?;
    std::fs::rename(staged, scratch.join("installed"))?;

    let tarball = cmd!(shell, "cargo xtask dist --output {scratch}").read()?;
    let unpacked = shell.create_dir(scratch.join("unpacked"))?;
    cmd!(
        shell,
        "tar --extract --strip-components 1 --file {tarball} --directory {unpacked}"
    )
    .run()?;

    cargo_install(project, &scratch.join("cargo"))?;

    let (script, root) = (scratch.join("installed.sh"), project.root);
    shell.copy_file("xtask/checks/installed.sh", &script)?;
    let hide = r#"mount -t tmpfs none "$0" && exec "$@""#;
    for name in ["installed", "unpacked", "cargo"] {
        let user = as_user(project, &scratch.join(format!("home-{name}")))?;
        user.set_var("CARGO_TARGET_DIR", scratch.join("target"));
        crate::put_first_on_path(&user, scratch.join(name).join("bin"))?;
        cmd!(
            user,
            "unshare --map-root-user --mount sh -c {hide} {root} bash {script} {name}"
        )
        .run()?;
    }
    Ok(())
}

/// Installs from a repository that holds the working tree, and removes Cargo's copies of it.
///
/// It does not optimise, since it can share no build with the other two ways.
fn cargo_install(project: &Project, root: &Path) -> Result<()> {
    let (shell, target) = (&project.shell, &project.target);
    let repository = target.join(REPOSITORY);
    shell.remove_path(&repository)?;
    cmd!(shell, "git init --quiet --bare {repository}").run()?;
    let git = || {
        cmd!(
            shell,
            "git --git-dir {repository} --work-tree . -c user.name=test -c user.email=test@localhost"
        )
    };
    git().args(["add", "--all"]).run()?;
    git()
        .args([
            "commit",
            "--quiet",
            "--no-gpg-sign",
            "--no-verify",
            "--message=Test",
        ])
        .run()?;

    let installed = cmd!(
        shell,
        "cargo install --git file://{repository} partitur-cli --locked --debug --root {root} --target-dir {target}"
    )
    // `cargo xtask` got this from the checkout's configuration.
    .env_remove("CARRY_PARTITUR_LIBRARIES")
    .run();
    let copies = home_of("CARGO_HOME", ".cargo")?.join("git");
    let is_ours = |name: &OsStr| name.to_string_lossy().starts_with(REPOSITORY);
    for folder in ["db", "checkouts"] {
        for path in shell.read_dir(copies.join(folder)).unwrap_or_default() {
            if path.file_name().is_some_and(is_ours) {
                shell.remove_path(path)?;
            }
        }
    }
    shell.remove_path(repository)?;
    Ok(installed?)
}

/// A shell in a new home, for someone who has Rust and an MPI.
pub fn as_user(project: &Project, home: &Path) -> Result<Shell> {
    let shell = project.shell.clone();
    shell.change_dir(shell.create_dir(home)?);
    shell.set_var("CARGO_HOME", home_of("CARGO_HOME", ".cargo")?);
    shell.set_var("RUSTUP_HOME", home_of("RUSTUP_HOME", ".rustup")?);
    shell.set_var("HOME", home);
    for (name, value) in [
        ("XDG_CACHE_HOME", ""),
        // Cargo has put its own folders there.
        ("LD_LIBRARY_PATH", ""),
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("OMPI_MCA_mpi_yield_when_idle", "1"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
    ] {
        shell.set_var(name, value);
    }
    Ok(shell)
}

fn home_of(variable: &str, usual: &str) -> Result<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from);
    named
        .or_else(|| Some(env::home_dir()?.join(usual)))
        .context("there is no home directory")
}
