//! The programs that the checks call: Debian packages and a Python environment.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::Project;

const PACKAGES: &[&str] = &[
    // Compilers and build systems, as users have them.
    "build-essential",
    "gfortran",
    "clang",
    "libomp-dev",
    "libclang-rt-dev",
    "cmake",
    "autoconf",
    "pkg-config",
    // Readers and writers of the formats that are not ours.
    "otf2-tools",
    "libotf2-trace-dev",
    "otf-trace",
    "libopen-trace-format-dev",
    // Score-P's Python binding is compiled when it is installed.
    "python3-dev",
    "python3-venv",
    "git",
    "shellcheck",
    // It counts the bytes of programs.
    "strace",
    // `unshare` and `prlimit`.
    "util-linux",
    // Both families of MPI, a program of someone else's, and a network to run jobs on.
    "openmpi-bin",
    "libopenmpi-dev",
    "mpich",
    "libmpich-dev",
    "hpcc",
    "iproute2",
    // The `mpi` crate reads mpi.h with it.
    "libclang-dev",
    // Readers of the completions, the man pages and the module file.
    "zsh",
    "fish",
    "man-db",
    "environment-modules",
    // Other allocators, and a second count of allocations.
    "libjemalloc2",
    "libmimalloc2.0",
    "valgrind",
    // A command's peak memory, in benchmarks.
    "time",
    // The page of `partitur view`.
    "chromium",
    "nodejs",
    // aarch64.
    "gcc-aarch64-linux-gnu",
    "libc6-dev-arm64-cross",
    "qemu-user",
];

const REQUIREMENTS: &str = "tests/requirements.txt";

/// Installs what is missing, and puts the Python environment first on the shell's `PATH`.
///
/// Gives a sentence that says what to do, if this user cannot install the packages. `insist` makes
/// that an error, and on systems other than Debian's takes the packages for granted.
pub fn provide(project: &Project, insist: bool) -> Result<Option<String>> {
    rust_components(project)?;
    if let Some(advice) = debian_packages(project, insist)? {
        ensure!(!insist, "{advice}");
        return Ok(Some(advice));
    }
    let environment = project.target.join("python");
    python_environment(project, &environment)?;
    crate::put_first_on_path(&project.shell, environment.join("bin"))?;
    let advice = node_packages(project)?;
    ensure!(
        !insist || advice.is_none(),
        "{}",
        advice.unwrap_or_default()
    );
    Ok(advice)
}

/// Installs what drives and checks the viewer's page, or says what that needs.
pub fn node_packages(project: &Project) -> Result<Option<String>> {
    let shell = &project.shell;
    let _inside = shell.push_dir("cli/page");
    let (lock, stamp) = ("package-lock.json", "node_modules/installed.json");
    if shell.read_file(stamp).ok() == Some(shell.read_file(lock)?) {
        return Ok(None);
    }
    let install = cmd!(
        shell,
        "npm ci --engine-strict --ignore-scripts --no-audit --no-fund"
    );
    if let Err(error) = install.run() {
        let needs = "the checks of the viewer's page need npm, and Node 18 or later";
        return Ok(Some(format!("{needs}: {error}")));
    }
    shell.copy_file(lock, stamp)?;
    Ok(None)
}

/// rustup's minimal profile lacks them.
fn rust_components(project: &Project) -> Result<()> {
    let shell = &project.shell;
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if cmd!(shell, "cargo {command} --version").output().is_err() {
            cmd!(shell, "rustup component add {component}").run()?;
        }
    }
    Ok(())
}

fn debian_packages(project: &Project, insist: bool) -> Result<Option<String>> {
    let shell = &project.shell;
    let format = "${db:Status-Status} ${Package}\n";
    let Ok(known) = cmd!(shell, "dpkg-query --show --showformat {format}").read() else {
        return Ok((!insist).then(|| {
            format!(
                "without dpkg, install the likes of these packages and add --complete: {}",
                PACKAGES.join(" ")
            )
        }));
    };
    let installed: Vec<_> = known
        .lines()
        .filter_map(|line| line.strip_prefix("installed "))
        .collect();
    // Node from other sources brings its own npm, which Debian's would displace.
    let has_npm = cmd!(shell, "npm --version").output().is_ok();
    let missing: Vec<_> = PACKAGES
        .iter()
        .copied()
        .chain((!has_npm).then_some("npm"))
        .filter(|name| !installed.contains(name))
        .collect();
    if missing.is_empty() {
        return Ok(None);
    }
    let names = missing.join(" ");
    let sudo = (cmd!(shell, "id -u").read()? != "0").then_some("sudo");
    if sudo.is_some() && cmd!(shell, "sudo true").run().is_err() {
        return Ok(Some(format!(
            "packages are missing, which only root can install: apt-get install {names}"
        )));
    }
    let apt = |arguments: &[&str]| {
        cmd!(
            shell,
            "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get -q {arguments...}"
        )
        .run()
    };
    apt(&["update"])
        .and_then(|()| {
            apt(&[
                &["install", "--yes", "--no-install-recommends"],
                &missing[..],
            ]
            .concat())
        })
        .with_context(|| format!("cannot install the Debian packages {names}"))?;
    Ok(None)
}

fn python_environment(project: &Project, environment: &Path) -> Result<()> {
    let shell = &project.shell;
    let stamp = environment.join("requirements.txt");
    if shell.read_file(&stamp).ok() != Some(shell.read_file(REQUIREMENTS)?) {
        cmd!(shell, "python3 -m venv --clear {environment}").run()?;
        cmd!(
            shell,
            "{environment}/bin/pip install --quiet --requirement {REQUIREMENTS}"
        )
        .run()?;
        shell.copy_file(REQUIREMENTS, stamp)?;
    }
    Ok(())
}
