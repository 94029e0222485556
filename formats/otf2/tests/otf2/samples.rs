//! Traces that Score-P and old versions of OTF2 wrote.

use std::process::Command;

use partitur_otf2::{Archive, Layout, Record, Result, copy, def};
use tempfile::TempDir;

use crate::support::{otf2_print, printed_events, rewrite, run, scratch, shared};

fn scorep_traces() -> impl Iterator<Item = Archive> {
    let folders = [
        "samples/pipit-ping-pong-otf2",
        "samples/tracer-stencil4d-32",
    ];
    folders
        .into_iter()
        .filter_map(shared)
        .map(|path| Archive::open(path).unwrap())
}

fn version_1_1() -> Option<(TempDir, Archive)> {
    let (packed, directory) = (
        shared("samples/otf2-integrity-1.1/trace.tar.xz")?,
        scratch().0,
    );
    let files = run(Command::new("tar")
        .arg("-xvf")
        .arg(packed)
        .current_dir(&directory));
    let anchor = files.lines().find(|file| file.ends_with(".otf2")).unwrap();
    let archive = Archive::open(directory.path().join(anchor)).unwrap();
    Some((directory, archive))
}

fn assert_printed_alike(modes: &[&[&str]], left: &Layout, right: &Layout) {
    for options in modes {
        assert!(
            otf2_print(options, left) == otf2_print(options, right),
            "{options:?}"
        );
    }
}

#[test]
fn decoding_and_encoding_changes_nothing() {
    for source in scorep_traces() {
        let (_directory, layout) = scratch();
        rewrite(
            &source,
            &source.definitions().unwrap().location_ids(),
            &layout,
        );
        assert_printed_alike(&[&[], &["-G"], &["-M", "-C"]], source.layout(), &layout);
    }
}

#[test]
fn a_copy_prints_like_the_original() {
    let old = version_1_1();
    for source in scorep_traces().chain(old.iter().map(|(_, archive)| archive.clone())) {
        let (_directory, layout) = scratch();
        assert!(copy(&source, &layout).unwrap().is_empty());
        assert_printed_alike(&[&[], &["-G"], &["-I"]], source.layout(), &layout);
    }
}

#[test]
fn a_merge_has_the_order_and_corrected_times_of_libotf2() {
    for archive in scorep_traces() {
        let events = archive.merged_events(&archive.definitions().unwrap().location_ids());
        let place = |record: Record<'_>| (record.location.0, record.time);
        let printed = printed_events(&[], archive.layout());
        let expected: Vec<_> = printed
            .iter()
            .map(|(_, location, time)| (*location, *time))
            .collect();
        assert_eq!(
            events.map(place).collect::<Result<Vec<_>>>().unwrap(),
            expected
        );
    }
}

#[test]
fn version_1_1_is_read_in_full() {
    let Some((_directory, archive)) = version_1_1() else {
        return;
    };
    assert_eq!(archive.anchor().version.0, 1);
    let definitions = archive.definitions().unwrap();
    assert_eq!(
        definitions.records().len() as u64,
        archive.anchor().global_definitions
    );
    assert!(definitions.all::<def::Region>().count() > 0);
    assert!(
        definitions
            .all::<def::Region>()
            .all(|region| region.role.symbol().name().is_some())
    );

    let mut count = 0;
    archive
        .merged_events(&definitions.location_ids())
        .for_each(|_| count += 1)
        .unwrap();
    let printed = otf2_print(&[], archive.layout());
    assert_eq!(
        count,
        printed
            .lines()
            .filter(
                |line| line.starts_with(|first: char| first.is_ascii_uppercase())
                    && !line.starts_with("Event")
            )
            .count()
    );
}
