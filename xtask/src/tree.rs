//! What an installed tree holds.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use xshell::cmd;

use crate::Project;
use crate::install::{Content, Files, install};

/// Score-P's commands. Each is a link to `partitur`, which looks at the name it is called by.
const TOOLS: &str = "config info score wrapper";
/// The compilers that get a `scorep-<compiler>`; `scorep-wrapper --create` adds others.
const COMPILERS: &str = "cc c++ CC ftn gcc g++ gfortran clang clang++ flang flang-new \
    icc icpc ifort icx icpx ifx nvc nvc++ nvfortran nvcc amdclang amdclang++ amdflang hipcc \
    mpicc mpic++ mpicxx mpiCC mpif77 mpif90 mpifort mpiicc mpiicpc mpiifort mpiicx mpiicpx mpiifx \
    oshcc oshcxx oshfort";

/// Built together, so that they share their dependencies.
const LIBRARIES: &[&str] = &[
    "--package=partitur-library",
    "--package=partitur-interposing",
];

const PACKAGE_FILES: [(&str, &str); 3] = [
    (
        "lib/pkgconfig/partitur.pc",
        include_str!("../package/partitur.pc"),
    ),
    (
        "lib/cmake/partitur/partitur-config.cmake",
        include_str!("../package/partitur-config.cmake"),
    ),
    (
        "lib/cmake/partitur/partitur-config-version.cmake",
        include_str!("../package/partitur-config-version.cmake"),
    ),
];

pub fn build_and_install(project: &Project, profile: &str, prefix: &Path) -> Result<()> {
    // One at a time: built together, the library would get the features of the command's readers.
    for packages in [LIBRARIES, &["--package=partitur-cli"]] {
        cmd!(
            project.shell,
            "cargo build --profile {profile} {packages...}"
        )
        .run()?;
    }
    let built = project
        .target
        .join(if profile == "dev" { "debug" } else { profile });
    install(&files(project, &built)?, prefix)
}

/// The whole tree, from the directory where Cargo put the command and the libraries.
pub fn files(project: &Project, built: &Path) -> Result<Files> {
    let mut files = library_files(project, built)?;
    files.insert(
        "bin/partitur".into(),
        Content::Program(read(&built.join("partitur"))?),
    );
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
    Ok(files)
}

/// The tree without its commands.
pub fn library_files(project: &Project, built: &Path) -> Result<Files> {
    let library = |extension| read(&built.join("libpartitur_library").with_extension(extension));
    let mut files = Files::from([
        (
            "lib/libpartitur.so.1".into(),
            Content::Program(read(&built.join("libpartitur_interposing.so"))?),
        ),
        (
            "lib/libpartitur.so".into(),
            Content::Program(library("so")?),
        ),
        ("lib/libpartitur.a".into(), Content::Data(library("a")?)),
        (
            "share/partitur/LICENSE".into(),
            Content::Data(read(&project.root.join("LICENSE"))?),
        ),
    ]);
    for (path, template) in PACKAGE_FILES {
        let text = template.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
        files.insert(path.into(), Content::Data(text.into()));
    }
    let sources = project.root.join("library");
    let mut pending = vec![sources.join("include")];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(project.shell.read_dir(path)?);
        } else {
            let name = path.strip_prefix(&sources)?.display().to_string();
            files.insert(name, Content::Data(read(&path)?));
        }
    }
    Ok(files)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
