//! `cargo xtask bench`.

use anyhow::{Result, bail, ensure};
use xshell::cmd;

use crate::test::prerequisites::node_packages;
use crate::{Project, tree};

/// Runs each benchmark in turn, with `PARTITUR_PREFIX` naming a tree as users install it.
pub fn run(project: &Project, name: Option<String>, arguments: &[String]) -> Result<()> {
    let shell = &project.shell;
    let mut names: Vec<String> = shell
        .read_dir("benches/src/bin")?
        .iter()
        .filter_map(|path| Some(path.file_stem()?.to_str()?.into()))
        .collect();
    if let Some(name) = name {
        ensure!(
            names.contains(&name),
            "no benchmark {name:?}; there are: {}",
            names.join(", ")
        );
        names = vec![name];
    }
    if names.iter().any(|name| name == "view")
        && let Some(advice) = node_packages(project)?
    {
        bail!(advice);
    }
    let prefix = project.target.join("bench-tree");
    tree::build_and_install(project, tree::SHIPPED, &prefix)?;
    shell.set_var("PARTITUR_PREFIX", prefix);
    for name in names {
        let manifest = "benches/Cargo.toml";
        cmd!(
            shell,
            "cargo run --release --manifest-path {manifest} --bin {name} -- {arguments...}"
        )
        .run()?;
    }
    Ok(())
}
