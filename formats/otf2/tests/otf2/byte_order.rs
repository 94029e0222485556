//! An archive from a big-endian machine, spelt out byte by byte.

use std::fs;

use partitur_otf2::*;

use crate::support::{otf2_print, scratch};

fn bytes(hex: &str) -> Vec<u8> {
    let digits: String = hex.split_whitespace().collect();
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

#[test]
fn big_endian_reads_as_it_does_in_libotf2() {
    let (_directory, layout) = scratch();
    let location = LocationId(0x0102);
    let chunk = |events: u8, records: &str| {
        format!("0323 0000000000000001 00000000000000{events:02x} {records} 0201")
    };
    let anchor = "0323 4f54463200 03 02 030000 0000000000040000 0000000000040000 01 01
        0000000000000001 0000000000000005 00 6300 00 00000001 413a3a4200 7600
        0000000000000102 00000000 00000000 020100";
    let global = "05 06 0203e8 00 00 ff    0a 03 00 6600    0e 07 020102 00 01 00 ff
        0f 0e 020304 00 00 00 00 00 00 00 01 01 00 00    0b 04 00 00 02 00";
    let local = "05 09 03 0101 01 0107 020304
        06 13 0000000000000000 020100 3ff0000000000000    06 13 0000000000010000 020100 0000000000000000";
    let events = "05 0000000000000102    06 ff 000000000000000e 0102 00 02 0102 0101 09 3fc00000 00    0c 0107
        0e 0b 020102 00 0103 0401020304    1f 0c 00 01 0a 083ff8000000000000
        05 0000000000000203    0d 0107";
    fs::create_dir(layout.location_directory()).unwrap();
    fs::write(layout.anchor(), bytes(anchor)).unwrap();
    fs::write(layout.global_definitions(), bytes(&chunk(0, global))).unwrap();
    fs::write(layout.local_definitions(location), bytes(&chunk(0, local))).unwrap();
    fs::write(layout.events(location), bytes(&chunk(4, events))).unwrap();

    let archive = Archive::open(layout.anchor()).unwrap();
    assert_eq!(
        (
            archive.anchor().trace_id,
            archive.anchor().properties.get("a::b")
        ),
        (258, Some("v"))
    );
    let definitions = archive.definitions().unwrap();
    let line = |record: Record<'_>| {
        format!(
            "{} {}",
            record.time,
            definitions.describe(&record.event, record.attributes)
        )
    };
    assert_eq!(
        archive
            .events(location)
            .unwrap()
            .map(line)
            .collect::<Result<Vec<_>>>()
            .unwrap(),
        [
            r#"514 Enter region=772:"f" +0:"f"=258 +1=1.5"#,
            "514 MpiSend receiver=258 comm=0 tag=3 bytes=16909060",
            "514 Metric metric=0 values=[1.5]",
            r#"771 Leave region=772:"f""#,
        ]
    );
    let printed = otf2_print(&[], &layout)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    for part in [
        r#"ENTER 258 514 Region: "f" <772>"#,
        "UINT16; 258",
        "FLOAT; 1.5",
        "Length: 16909060",
        "DOUBLE; 1.5",
        "LEAVE 258 771",
    ] {
        assert!(printed.contains(part), "{part} is not in {printed}");
    }
}
