//! Text in memory: clean, as editors save it, and damaged.

use std::io::{self, Read};

use partitur_otf::*;

use crate::{drain, parse};

const DEFINITIONS: &str = "DV1.9.2\"beta\"\nDTR3b9aca00\nDP1NM\"left\"\nDP2NM\"right\"PT1\n\
    DFG1aNM\"solver\"\nDFG1bNM\"output\"\nDF1G1aNM\"start\"\nDF2G1aNM\"step\"\nDFaG1bNM\"dump\"\n\
    DCG2cNM\"energy\"\nDCNT7G2cNM\"package\"P1U\"J\"\n";

fn error_of(text: &str) -> (usize, String) {
    let (events, error) = drain(Reader::<Event>::from_bytes(text.as_bytes()));
    (events.len(), error.expect("an error").to_string())
}

#[test]
fn a_buffer_of_definitions_yields_its_records() {
    let records: Vec<Definition> = parse(DEFINITIONS).into_iter().map(|e| e.record).collect();
    assert_eq!(records.len(), 11);
    assert_eq!(
        records[1],
        Definition::TimerResolution {
            ticks_per_second: 1_000_000_000
        }
    );
    assert_eq!(
        records[3],
        Definition::Process {
            id: 2,
            name: "right".into(),
            parent: 1
        }
    );
    assert_eq!(
        records[8],
        Definition::Function {
            id: 10,
            group: 27,
            name: "dump".into(),
            source: 0
        }
    );
}

#[test]
fn an_editor_changes_nothing() {
    for saved in [
        DEFINITIONS.replace('\n', "\r\n"),
        DEFINITIONS.replace('\n', " \n\n\t"),
        DEFINITIONS.trim_end().to_owned(),
        format!("\u{feff}{DEFINITIONS}"),
    ] {
        assert_eq!(parse::<Definition>(&saved), parse(DEFINITIONS), "{saved:?}");
    }
    let typed = Trace::with_master("a.otf", "\u{feff}B: 2, 1F\r\n\r\na:3".as_bytes()).unwrap();
    let stream = |id, processes: &[u32]| Stream {
        id,
        processes: processes.to_vec(),
    };
    assert_eq!(typed.streams(), [stream(10, &[3]), stream(11, &[2, 31])]);
    assert_eq!(typed.path::<Event>(11).to_str(), Some("a.b.events"));
}

#[test]
fn unknown_lines_are_kept_with_their_key_values() {
    let events = parse::<Event>("K1Y2V3\nQUUX 7 \"x\"\r\nE1\n");
    assert_eq!(
        events[0].record,
        Event::Unknown {
            line: "QUUX 7 \"x\"".into()
        }
    );
    assert_eq!(
        events[0].key_values,
        [KeyValue {
            key: 1,
            value: Value::U8(3)
        }]
    );
    assert_eq!(events[1].key_values, []);
}

#[test]
fn damage_is_named_with_its_place_after_the_records_before_it() {
    for (text, message) in [
        ("E1\nE2", "offset 3 (line 2): the last line has no line end"),
        (
            "E1\nS2L8C1\n",
            "offset 7 (line 2): expected the field T (TAG)",
        ),
        (
            "E1\nE1F\n",
            "offset 5 (line 2): expected the end of the line",
        ),
        (
            "E1\nE100000000\n",
            "offset 13 (line 2): a number is too large",
        ),
        (
            "E1\n10000000000000000\n",
            "offset 20 (line 2): a number is too large",
        ),
        (
            "E1\n#\"open\nE2\n",
            "offset 9 (line 2): expected a closing double quote",
        ),
        ("E1\n\0\0\0\n", "offset 3 (line 2): expected a keyword"),
        (
            "E1\nK1Y2V3\n",
            "offset 10 (line 3): cut off between key-values and their record",
        ),
        ("E1\nK1YcV3\nE2\n", "expected a value type"),
        (
            "E1\nK1YbV00L2\nE2\n",
            "(line 3): expected the rest of a byte array",
        ),
        (
            "E1\nK1YbV00Lffffffffffff\nK2YbV00L1\nE2\n",
            "expected the rest of a byte array",
        ),
        (
            "E1\nK1YbV0000L1\nE2\n",
            "no more bytes than the array's length",
        ),
    ] {
        let (count, error) = error_of(text);
        assert!(
            count == 1 && error.contains(message),
            "{text:?}: {count}, {error}"
        );
    }
}

#[test]
fn a_file_that_is_no_master_is_refused() {
    for text in ["", "\n", "1 2\n", "\u{3}BOTF2\n"] {
        let error = Trace::with_master("a.otf", text.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("a.otf, offset") && error.contains("STREAM:PROCESS"),
            "{error}"
        );
    }
}

#[test]
fn an_endless_line_is_refused() {
    let (events, error) = drain(Reader::<Event>::new(b"E1\n#\"".chain(io::repeat(b'x'))));
    assert_eq!(events.len(), 1);
    assert!(matches!(error.unwrap().kind(), ErrorKind::TooLong));
}

#[test]
fn a_line_may_be_longer_than_the_buffer() {
    let members: Vec<u32> = (1..100_000).collect();
    let group = Definition::ProcessGroup {
        id: 1,
        members,
        name: "world".into(),
    };
    assert_eq!(
        parse::<Definition>(format!("DUI1\n{group}\n"))[1].record,
        group
    );
}
