//! Tests of the analyses.

mod check;
mod from_otf;
mod replay;
mod script;
mod summary;
mod timeline;
mod waits;

use std::path::{Path, PathBuf};

/// The folder of public samples, which lies outside the repository.
fn shared() -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !folder.is_dir() {
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    Some(folder)
}
