//! Reads the input as a `.cubex`, and as the members of one; what is read must survive a copy.

#![no_main]

use std::io::Cursor;

use partitur_cube::{Reader, Writer};

/// Packs the parts between `@@` marks, so that mutations need not keep tar sizes right.
fn pack(input: &[u8]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    let mut rest = input;
    for name in ["anchor.xml", "0.index", "0.data", "1.index", "1.data"] {
        let end = rest
            .windows(2)
            .position(|pair| pair == b"@@")
            .unwrap_or(rest.len());
        let mut header = tar::Header::new_ustar();
        header.set_size(end as u64);
        builder
            .append_data(&mut header, name, &rest[..end])
            .unwrap();
        rest = rest.get(end + 2..).unwrap_or_default();
    }
    builder.into_inner().unwrap()
}

fn exercise(cubex: Vec<u8>) {
    let Ok(reader) = Reader::from_bytes(cubex) else {
        return;
    };
    let definitions = reader.definitions();
    for metric in 0..definitions.metrics.len() {
        let Ok(mut rows) = reader.rows(metric) else {
            continue;
        };
        for node in 0..definitions.call_nodes.len() {
            if let Ok(Some(row)) = rows.get(node) {
                assert_eq!(
                    row.values().map(|value| value.as_f64()).count(),
                    definitions.locations.len()
                );
            }
        }
    }
    if let Ok(writer) = Writer::new(Cursor::new(Vec::new()), definitions) {
        let copy = Reader::from_bytes(writer.finish().unwrap().into_inner()).unwrap();
        assert!(copy.call_tree().walk().eq(reader.call_tree().walk()));
        assert_eq!(
            copy.definitions().locations.len(),
            definitions.locations.len()
        );
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    exercise(input.to_vec());
    exercise(pack(input));
});
