//! Any bytes as a filter file, as a selective recording file and as an environment.

#![no_main]

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use partitur_config::{Filter, SETTINGS, Selection, Settings};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let lines = || data.split(|&byte| byte == b'\n');
    let mut warnings = Vec::new();
    for start in [
        "",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE ",
        "SCOREP_FILE_NAMES_BEGIN EXCLUDE ",
    ] {
        let (filter, found) = Filter::parse(&[start.as_bytes(), data].concat(), "filter");
        warnings.extend(found);
        lines().for_each(|line| _ = filter.excludes(line, b"", line));
    }

    let (selection, found) = Selection::parse(data, "selection");
    warnings.extend(found);
    lines()
        .filter_map(|line| selection.find(line))
        .for_each(|index| _ = selection.records(index, 1));

    let values = SETTINGS
        .iter()
        .map(|setting| setting.variable())
        .zip(lines().map(OsStr::from_bytes));
    let names = lines().map(|line| {
        (
            format!("SCOREP_{}", String::from_utf8_lossy(line)),
            OsStr::new("1"),
        )
    });
    let (settings, found) = Settings::from_vars(values.chain(names));
    warnings.extend(found);
    settings.to_cfg();

    assert!(
        !warnings
            .iter()
            .any(|warning| warning.contains(char::is_control)),
        "{warnings:?}"
    );
});
