//! What the tests share.

use std::path::{Path, PathBuf};
use std::process::Command;

use partitur_otf2::{Archive, ArchiveWriter, Layout};

/// Runs a command that must succeed, and returns what it printed.
pub fn run(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn otf2_print(options: &[&str], layout: &Layout) -> String {
    run(Command::new("otf2-print")
        .args(options)
        .arg(layout.anchor()))
}

/// A path under the folder of public files, if that folder is there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !folder.exists() {
        eprintln!("skipped: {} is absent", folder.display());
        return None;
    }
    Some(folder.join(path))
}

/// Decodes every record of `source` and encodes it again.
pub fn rewrite(source: &Archive, layout: &Layout) {
    let source = source
        .clone()
        .apply_mapping_tables(false)
        .apply_clock_offsets(false);
    let mut writer = ArchiveWriter::create(layout.clone()).unwrap();
    let definitions = source.definitions().unwrap();
    for definition in definitions.records() {
        writer.define(definition.clone()).unwrap();
    }
    for location in definitions.location_ids() {
        let mut local = writer.local_definitions(location).unwrap();
        for definition in source.local_definitions(location).unwrap() {
            local.write(definition.unwrap()).unwrap();
        }
        let mut events = writer.events(location).unwrap();
        source
            .events(location)
            .unwrap()
            .for_each(|record| {
                events
                    .write_with(record.time, record.attributes, record.event)
                    .unwrap()
            })
            .unwrap();
    }
    writer.close().unwrap();
}
