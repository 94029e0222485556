//! Traces that Score-P and old versions of OTF2 wrote.

use partitur_otf2::{Archive, Layout};

use crate::support::{otf2_print, rewrite, shared};

const SCOREP_TRACES: [&str; 2] = [
    "samples/pipit-ping-pong-otf2",
    "samples/tracer-stencil4d-32",
];

#[test]
fn decoding_and_encoding_changes_nothing() {
    for path in SCOREP_TRACES.into_iter().filter_map(shared) {
        let (source, directory) = (Archive::open(path).unwrap(), tempfile::tempdir().unwrap());
        let layout = Layout::new(directory.path(), "traces");
        rewrite(&source, &layout);
        for options in [&[][..], &["-G"], &["-M", "-C"]] {
            assert_eq!(
                otf2_print(options, &layout),
                otf2_print(options, source.layout())
            );
        }
    }
}
