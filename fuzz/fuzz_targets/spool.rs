//! Any bytes as the image of a dead process: nothing that reads it may panic or hang.
//! `collect/tests/killed.image` is a seed. The same bytes are read as the sums of a file.

#![no_main]

use partitur_spool::io::Tally;
use partitur_spool::{Definition, Image, SPOOL_FOLDER};
use std::fs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for tally in Tally::all_in(&String::from_utf8_lossy(bytes)) {
        assert!(Tally::all_in(&tally.to_string()).eq([tally]));
    }
    let Ok(image) = Image::parse(bytes) else {
        return;
    };
    // Each missing rank rightly costs a file.
    if image
        .definitions
        .iter()
        .any(|it| matches!(it, Definition::Rank { size: 17.., .. }))
    {
        return;
    }
    let directory = tempfile::tempdir().unwrap();
    let folder = directory.path().join(SPOOL_FOLDER);
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("elsewhere_1_0_0.image"), bytes).unwrap();
    let _ = partitur_collect::watch(directory.path());
    let recovery = partitur_collect::recover(directory.path(), true);
    let is_written = recovery.is_ok_and(|recovery| !recovery.kept_spools);
    assert_ne!(
        is_written,
        folder.exists(),
        "a spool goes only with its results written"
    );
});
