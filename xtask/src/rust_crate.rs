//! The source of the crate `partitur` and of those it needs, as a workspace in the installed tree.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, Item, value};

use crate::Project;
use crate::install::{Content, Files, read_folder};

const PLACE: &str = "share/partitur/rust";

pub fn files(project: &Project) -> Result<Files> {
    let mut root = manifest(project, ".")?;
    let (mut files, mut members) = (Files::new(), BTreeSet::new());
    let mut pending = vec!["partitur".to_owned()];
    while let Some(name) = pending.pop() {
        let shared = root["workspace"]["dependencies"].get(&name);
        let folder = shared.and_then(|entry| entry.get("path")?.as_str());
        let Some(folder) = folder.filter(|&folder| members.insert(folder.to_owned())) else {
            continue;
        };
        let mut member = manifest(project, folder)?;
        // Tests are left out.
        member.retain(|key, _| !matches!(key, "dev-dependencies" | "test"));
        let needed = member.get("dependencies").and_then(Item::as_table);
        pending.extend(needed.into_iter().flatten().map(|(name, _)| name.into()));
        files.insert(format!("{PLACE}/{folder}/Cargo.toml"), text(&member));
        let sources = project.root.join(folder).join("src");
        files.extend(read_folder(&sources, &format!("{PLACE}/{folder}/src"))?);
    }
    root["workspace"]["members"] = value(Array::from_iter(members));
    files.insert(format!("{PLACE}/Cargo.toml"), text(&root));
    Ok(files)
}

fn manifest(project: &Project, folder: &str) -> Result<DocumentMut> {
    let path = format!("{folder}/Cargo.toml");
    let text = project.shell.read_file(&path)?;
    text.parse().with_context(|| format!("cannot read {path}"))
}

fn text(manifest: &DocumentMut) -> Content {
    Content::Data(manifest.to_string().into())
}
