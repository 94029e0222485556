//! Whether the crates build from what `cargo package` puts into them, with the oldest Rust.
//!
//! Cargo's own verification generates code for each crate and its dependencies, one after another.
//! Checking the unpacked crates finds the same omissions, in a fraction of the time.

use anyhow::Result;
use toml_edit::{DocumentMut, table, value};
use xshell::cmd;

use super::toolchain;
use crate::Project;

/// Users depend on these, so each must build without the features that the others turn on.
const PUBLIC: [&str; 5] = [
    "partitur",
    "partitur-otf2",
    "partitur-cube",
    "partitur-otf",
    "partitur-cli",
];

pub fn run(project: &Project) -> Result<()> {
    // Every crate that is not a tool of the project is one of these, or a library of the C API.
    let root: DocumentMut = project.shell.read_file("Cargo.toml")?.parse()?;
    let shared = root["workspace"]["dependencies"]
        .as_table()
        .into_iter()
        .flatten();
    let crates = shared
        .filter(|(_, entry)| entry.get("path").is_some())
        .map(|(name, _)| name);
    let crates = Vec::from_iter(crates.chain(["partitur-library", "partitur-interposing"]));
    let packages = crates.iter().map(|name| format!("--package={name}"));
    cmd!(
        project.shell,
        "cargo package --quiet --locked --allow-dirty --no-verify {packages...}"
    )
    .run()?;

    let shell = toolchain::oldest(project)?;
    let (target, unpacked) = (&project.target, project.target.join("oldest-rust/crates"));
    shell.remove_path(&unpacked)?;
    shell.create_dir(&unpacked)?;
    shell.copy_file("Cargo.lock", &unpacked)?;
    shell.change_dir(&unpacked);
    let mut manifest: DocumentMut =
        "[workspace]\nresolver = '3'\nmembers = ['partitur*']\n[patch]".parse()?;
    manifest["patch"]["crates-io"] = table();
    for name in crates {
        let folder = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        // A package's files all have one old date, which would hide changes from Cargo.
        cmd!(
            shell,
            "tar --extract --touch --file {target}/package/{folder}.crate"
        )
        .quiet()
        .run()?;
        manifest["patch"]["crates-io"][name]["path"] = value(folder);
    }
    shell.write_file("Cargo.toml", manifest.to_string())?;

    shell.set_var("CARGO_TARGET_DIR", target.join("oldest-rust"));
    for name in PUBLIC {
        cmd!(shell, "cargo check --package {name}").run()?;
    }
    Ok(cmd!(shell, "cargo check --workspace --all-features").run()?)
}
