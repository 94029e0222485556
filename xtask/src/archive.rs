//! The tree in one file: the tarball of `cargo xtask dist`, and what `cli/build.rs` embeds.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tar::{Builder, EntryType, Header};
use xshell::cmd;

use crate::install::{self, Content, Files};
use crate::{Project, tree};

/// Fixed, so that equal files make equal archives. GNU tar warns about time 0.
const MODIFIED: u64 = 1_000_000_000;

/// Gives the path of the tarball.
pub fn dist(project: &Project, profile: &str, folder: &Path) -> Result<PathBuf> {
    let mut files = tree::build(project, profile)?;
    // So that a later install over the unpacked tree knows what it may replace.
    files.insert(install::RECORD.into(), install::record(&files));
    let name = format!("partitur-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let archive = std::path::absolute(folder.join(format!("{name}.tar")))?;
    write(&files, name.as_ref(), &archive)?;
    cmd!(project.shell, "gzip --force --no-name {archive}").run()?;
    Ok(archive.with_added_extension("gz"))
}

pub fn bundle(project: &Project, profile: &str, target: Option<&str>, path: &Path) -> Result<()> {
    let built = tree::compile(project, tree::LIBRARIES, profile, target)?;
    write(&tree::carried_files(project, &built)?, "".as_ref(), path)
}

fn write(files: &Files, top: &Path, path: &Path) -> Result<()> {
    let fill = || {
        let mut builder = Builder::new(File::create(path)?);
        for (name, content) in files {
            let (name, mut header) = (top.join(name), Header::new_gnu());
            header.set_mtime(MODIFIED);
            header.set_uid(0);
            header.set_gid(0);
            header.set_mode(content.mode());
            match content {
                Content::Data(bytes) | Content::Program(bytes) => {
                    header.set_size(bytes.len() as u64);
                    builder.append_data(&mut header, name, &bytes[..])?;
                }
                Content::Link(target) => {
                    header.set_size(0);
                    header.set_entry_type(EntryType::Symlink);
                    builder.append_link(&mut header, name, target)?;
                }
            }
        }
        builder.finish()
    };
    fill().with_context(|| format!("cannot write {}", path.display()))
}
