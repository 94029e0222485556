//! What an installed tree holds.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Cmd, cmd};

use crate::install::{Content, Files, install, read, read_folder};
use crate::{Project, rust_crate};

/// Score-P's commands. Each is a link to `partitur`, which looks at the name it is called by.
const TOOLS: &str = "config info score wrapper";
/// The compilers that get a `scorep-<compiler>`; `scorep-wrapper --create` adds others.
const COMPILERS: &str = "cc c++ CC ftn gcc g++ gfortran clang clang++ flang flang-new \
    icc icpc ifort icx icpx ifx nvc nvc++ nvfortran nvcc amdclang amdclang++ amdflang hipcc \
    mpicc mpic++ mpicxx mpiCC mpif77 mpif90 mpifort mpiicc mpiicpc mpiifort mpiicx mpiicpx mpiifx \
    oshcc oshcxx oshfort";

/// The Cargo profile of what users get.
pub const SHIPPED: &str = "dist";

/// Built together, so that they share their dependencies.
pub const LIBRARIES: &[&str] = &[
    "--package=partitur-library",
    "--package=partitur-interposing",
];

/// Built after them: together, the libraries would get the features of the command's readers.
pub const COMMAND: &[&str] = &["--package=partitur-cli"];

/// Where each file of `xtask/package` goes.
const PACKAGE_FILES: [(&str, &str); 4] = [
    ("partitur.pc", "lib/pkgconfig/partitur.pc"),
    (
        "partitur-config.cmake",
        "lib/cmake/partitur/partitur-config.cmake",
    ),
    (
        "partitur-config-version.cmake",
        "lib/cmake/partitur/partitur-config-version.cmake",
    ),
    (
        "modulefile",
        concat!("share/modulefiles/partitur/", env!("CARGO_PKG_VERSION")),
    ),
];

/// Where each shell looks.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/partitur"),
    ("zsh", "share/zsh/site-functions/_partitur"),
    ("fish", "share/fish/vendor_completions.d/partitur.fish"),
];

pub fn build_and_install(project: &Project, profile: &str, prefix: &Path) -> Result<()> {
    install(&build(project, profile)?, prefix)
}

pub fn build(project: &Project, profile: &str) -> Result<Files> {
    compile(project, LIBRARIES, profile, None)?;
    let built = compile(project, COMMAND, profile, None)?;
    files(project, &built)
}

/// Gives the directory where Cargo puts the results.
pub fn compile(
    project: &Project,
    packages: &[&str],
    profile: &str,
    target: Option<&str>,
) -> Result<PathBuf> {
    cargo_build(project, packages, profile, target).run()?;
    let folder = if profile == "dev" { "debug" } else { profile };
    Ok(project.target.join(target.unwrap_or("")).join(folder))
}

pub fn cargo_build<'a>(
    project: &'a Project,
    packages: &[&str],
    profile: &str,
    target: Option<&str>,
) -> Cmd<'a> {
    let cargo = env::var_os("CARGO").unwrap_or("cargo".into());
    let cross = target.map(|target| format!("--target={target}"));
    cmd!(
        project.shell,
        "{cargo} build --profile {profile} {cross...} {packages...}"
    )
    // This command gets a tree around it.
    .env("CARRY_PARTITUR_LIBRARIES", "no")
}

/// The whole tree, from the directory where Cargo put the command and the libraries.
pub fn files(project: &Project, built: &Path) -> Result<Files> {
    let (shell, command) = (&project.shell, built.join("partitur"));
    let mut files = carried_files(project, built)?;
    files.insert("bin/partitur".into(), Content::Program(read(&command)?));
    for (name, path) in COMPLETIONS {
        let script = cmd!(shell, "{command} completions {name}").output()?.stdout;
        files.insert(path.into(), Content::Data(script));
    }
    let pages = shell.create_temp_dir()?;
    cmd!(shell, "{command} man-pages")
        .arg(pages.path())
        .quiet()
        .run()?;
    files.extend(read_folder(pages.path(), "share/man/man1")?);
    Ok(files)
}

/// The tree without the command and what that writes.
pub fn carried_files(project: &Project, built: &Path) -> Result<Files> {
    let library = |name| read(&built.join(format!("libpartitur_{name}")));
    let licence = read(&project.root.join("LICENSE"))?;
    let mut files = Files::from(
        [
            (
                "lib/libpartitur.so.1",
                Content::Program(library("interposing.so")?),
            ),
            (
                "lib/libpartitur.so",
                Content::Program(library("library.so")?),
            ),
            ("lib/libpartitur.a", Content::Data(library("library.a")?)),
            ("share/partitur/LICENSE", Content::Data(licence)),
        ]
        .map(|(path, content)| (path.into(), content)),
    );
    for (template, path) in PACKAGE_FILES {
        let text = project
            .shell
            .read_file(format!("xtask/package/{template}"))?;
        let text = text.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        files.insert(path.into(), Content::Data(text.into()));
    }
    let suffixes = TOOLS
        .split(' ')
        .chain(COMPILERS.split(' '))
        .map(|name| format!("-{name}"));
    for suffix in suffixes.chain([String::new()]) {
        files.insert(
            format!("bin/scorep{suffix}"),
            Content::Link("partitur".into()),
        );
    }
    files.extend(read_folder(
        &project.root.join("library/include"),
        "include",
    )?);
    files.extend(rust_crate::files(project)?);
    Ok(files)
}
