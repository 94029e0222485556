//! A trace with every kind of record, written by libotf and listed by `otfprint`.

use std::fmt::{Debug, Display};
use std::fs;
use std::path::Path;
use std::process::Command;

use partitur_otf::*;
use tempfile::TempDir;

use crate::{drain, entries, parse};

fn run(directory: &Path, command: &[&str]) -> String {
    let output = Command::new(command[0])
        .args(&command[1..])
        .current_dir(directory)
        .output();
    let output = output.unwrap_or_else(|error| panic!("{}: {error}", command[0]));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A directory with the traces `short`, `long` and `packed`.
fn written() -> TempDir {
    let directory = TempDir::new().unwrap();
    let here = directory.path();
    let flags = run(here, &["otfconfig", "--includes", "--libs"]);
    let mut compile = vec![
        "cc",
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/otf/every_record.c"),
    ];
    compile.extend(flags.split_whitespace().filter(|&flag| flag != "-lz"));
    run(here, &compile);
    let writer = here.join("a.out");
    for [name, keywords, level] in [
        ["short", "short", "0"],
        ["long", "long", "0"],
        ["packed", "long", "6"],
    ] {
        run(here, &[writer.to_str().unwrap(), name, keywords, level]);
    }
    directory
}

fn open(directory: &TempDir, name: &str) -> Trace {
    Trace::open(directory.path().join(name)).unwrap()
}

/// The trace's records without the id, which differs from one writing to the next.
fn contents(trace: &Trace) -> String {
    let mut definitions = entries::<Definition>(trace);
    definitions.retain(|entry| !matches!(entry.record, Definition::UniqueId { .. }));
    let (events, markers) = (entries::<Event>(trace), entries::<Marker>(trace));
    let (snapshots, statistics) = (entries::<Snapshot>(trace), entries::<Statistic>(trace));
    format!("{definitions:#?}{events:#?}{markers:#?}{snapshots:#?}{statistics:#?}")
}

#[test]
fn spelling_and_compression_change_nothing() {
    let directory = written();
    let expected = contents(&open(&directory, "short.otf"));
    assert!(!expected.contains("Unknown"));
    assert_eq!(contents(&open(&directory, "long.otf")), expected);
    assert_eq!(contents(&open(&directory, "packed.otf")), expected);

    run(
        directory.path(),
        &["otfcompress", "short.a.events", "short.0.def"],
    );
    assert!(!directory.path().join("short.a.events").exists());
    assert_eq!(contents(&open(&directory, "short.otf")), expected);
}

/// Printing gives libotf's own line back, so no field was dropped or read under a wrong label.
fn assert_lines_return<R: Record + Display>(trace: &Trace, stream: u32, long: bool) -> usize {
    let text = fs::read_to_string(trace.path::<R>(stream)).unwrap();
    let is_record = |line: &&str| line.starts_with(|c| matches!(c, 'A'..='J' | 'L'..='Z' | '#'));
    let lines: Vec<_> = text.lines().filter(is_record).collect();
    let records = parse::<R>(&text);
    assert_eq!(records.len(), lines.len());
    for (Entry { record, .. }, line) in records.iter().zip(lines) {
        let printed = if long {
            format!("{record:#}")
        } else {
            format!("{record}")
        };
        let (printed, line) = (printed.replace(' ', ""), line.replace(' ', ""));
        assert!(
            printed == line || printed == format!("{line}0"),
            "{printed} is not {line}"
        );
    }
    records.len()
}

#[test]
fn every_record_prints_as_libotf_wrote_it() {
    let directory = written();
    for (name, long) in [("short.otf", false), ("long.otf", true)] {
        let trace = open(&directory, name);
        assert_eq!(assert_lines_return::<Definition>(&trace, 0, long), 44);
        assert_eq!(assert_lines_return::<Marker>(&trace, 0, long), 3);
        assert_eq!(assert_lines_return::<Event>(&trace, 10, long), 33);
        assert_eq!(assert_lines_return::<Snapshot>(&trace, 10, long), 8);
        assert_eq!(assert_lines_return::<Statistic>(&trace, 10, long), 7);
    }
}

/// What `otfprint` says about an event, where it shows all fields as they are.
fn as_otfprint(process: u32, event: &Event) -> Option<String> {
    use Event::*;
    Some(match event {
        Enter { function, source } => {
            format!("Enter: function {function}, process {process}, source {source}")
        }
        Leave { function, source } => {
            format!("Leave: function {function}, process {process}, source {source}")
        }
        Counter { counter, bits } if *counter != 16 => {
            format!("Counter: process {process}, counter {counter}, value {bits}")
        }
        Send {
            receiver,
            bytes,
            tag,
            communicator,
            source,
        } => format!(
            "SendMessage: sender {process}, receiver {receiver}, group {communicator}, type {tag}, \
             length {bytes}, source {source}"
        ),
        Receive {
            sender,
            bytes,
            tag,
            communicator,
            source,
        } => format!(
            "ReceiveMessage: receiver {process}, sender {sender}, group {communicator}, type {tag}, \
             length {bytes}, source {source}"
        ),
        Collective {
            operation,
            communicator,
            root,
            sent,
            received,
            duration,
            source,
        } => format!(
            "Collective: process {process}, collective {operation}, group {communicator}, root {root}, \
             sent {sent}, received {received}, duration {duration}, source {source}"
        ),
        CollectiveBegin {
            operation,
            matching,
            communicator,
            root,
            sent,
            received,
            source,
        } => format!(
            "BeginCollective: process {process}, collective {operation}, group {communicator}, \
             matchingId {matching}, root {root}, sent {sent}, received {received}, source {source}"
        ),
        CollectiveEnd { matching } => {
            format!("EndCollective: process {process}, matchingId {matching}")
        }
        FileOperation {
            file,
            handle,
            operation: 2,
            bytes,
            duration,
            source,
        } => format!(
            "FileOperation: file ID {file}, process {process}, handle ID {handle}, operation READ, \
             flags EMPTY, bytes {bytes}, duration {duration}, source {source}"
        ),
        FileBegin { matching, source } | OldFileBegin { matching, source } => format!(
            "BeginFileOperation: process {process}, matching ID {matching}, source {source}"
        ),
        FileEnd {
            file,
            matching,
            handle,
            operation: 0x83,
            bytes,
            source,
        } => format!(
            "EndFileOperation: process {process}, file ID {file}, matching ID {matching}, \
             handle ID {handle}, operation WRITE, flags COLL, bytes {bytes}, source {source}"
        ),
        OldFileEnd {
            file,
            matching,
            operation: 2,
            bytes,
            source,
        } => format!(
            "EndFileOperation: process {process}, file ID {file}, matching ID {matching}, \
             handle ID 0, operation READ, flags EMPTY, bytes {bytes}, source {source}"
        ),
        RmaPut {
            origin: 0,
            target,
            communicator,
            tag,
            bytes,
            source,
        } => format!(
            "RMAPut: origin {process}, target {target}, communicator {communicator}, tag {tag}, \
             bytes {bytes}, source {source}"
        ),
        RmaPutRemoteEnd {
            origin: 0,
            target,
            communicator,
            tag,
            bytes,
            source,
        } => format!(
            "RMAPutRemoteEnd: origin {process}, target {target}, communicator {communicator}, \
             tag {tag}, bytes {bytes}, source {source}"
        ),
        RmaGet {
            origin,
            target,
            communicator,
            tag,
            bytes,
            source,
        } => format!(
            "RMAGet: initiator {process}, origin {origin}, target {target}, \
             communicator {communicator}, tag {tag}, bytes {bytes}, source {source}"
        ),
        RmaEnd {
            remote: remote @ 1..,
            communicator,
            tag,
            source,
        } => format!(
            "RMAEnd: initiator {process}, remote {remote}, communicator {communicator}, tag {tag}, \
             source {source}"
        ),
        ProcessBegin => format!("BeginProcess: process {process}"),
        ProcessEnd => format!("EndProcess: process {process}"),
        NoOp => format!("NoOp: process {process}"),
        Comment { text } => format!("EventComment: process {process}, comment \"{text}\""),
        _ => return None,
    })
}

#[test]
fn events_mean_what_otfprint_says() {
    let directory = written();
    // Today's libotf reads these but no longer writes them.
    let file = directory.path().join("short.b.events");
    let old = "3e8\n*2b\nFB5Xe\nFEdH5OP2B40Xe\nFILEOPBEGIN 6\nFILEOPEND d HANDLEID 6 OPERATION 2 BYTES 9\n";
    fs::write(&file, fs::read_to_string(&file).unwrap() + old).unwrap();
    let listing = run(
        directory.path(),
        &[
            "otfprint",
            "--nokeyvalue",
            "--nodef",
            "--nostat",
            "--nosnap",
            "--nomarker",
            "short.otf",
        ],
    );
    let events = entries::<Event>(&open(&directory, "short.otf"));
    assert_eq!(events.len(), listing.matches("(#").count());
    let expected = events
        .iter()
        .filter_map(|e| Some((e.time, as_otfprint(e.process, &e.record)?)));
    assert_eq!(expected.clone().count(), 49);
    for (time, line) in expected {
        assert!(
            listing.contains(&format!("\t{time} {line}\n")),
            "{time} {line}\n{listing}"
        );
    }
}

fn assert_has<R: Record + PartialEq + Debug>(trace: &Trace, record: R) {
    assert!(
        entries::<R>(trace)
            .iter()
            .any(|entry| entry.record == record),
        "{record:?}"
    );
}

#[test]
fn values_are_those_that_libotf_was_given() {
    let directory = written();
    let trace = open(&directory, "packed.otf");
    let events = entries::<Event>(&trace);
    let carrier = events
        .iter()
        .find(|event| !event.key_values.is_empty())
        .unwrap();
    assert_eq!((carrier.time, carrier.process), (110, 0x1a));
    use Value::*;
    let bytes = Bytes((0..300).map(|byte| byte as u8).collect());
    let values = [
        Char(b'x'),
        I8(i8::MIN),
        U8(u8::MAX),
        I16(i16::MIN),
        U16(u16::MAX),
        I32(-2),
        U32(u32::MAX),
        I64(-3),
        U64(u64::MAX),
        F32(1.5),
        F64(-0.25),
        bytes,
    ];
    let expected: Vec<_> = (1..)
        .zip(values)
        .map(|(key, value)| KeyValue { key, value })
        .collect();
    assert_eq!(carrier.key_values, expected);

    assert_has(
        &trace,
        Definition::Comment {
            text: "say  hi , café".into(),
        },
    );
    assert_has(
        &trace,
        Definition::ProcessGroup {
            id: 0x52,
            members: vec![],
            name: "nobody".into(),
        },
    );
    assert_has(
        &trace,
        Definition::SourceLocation {
            id: 14,
            file: 9,
            line: 42,
        },
    );
    assert_has(
        &trace,
        Marker::Spot {
            definition: 0x65,
            time: 300,
            process: 0x2b,
            text: "too hot".into(),
        },
    );
    assert_has(
        &trace,
        Snapshot::Counter {
            since: 110,
            counter: 15,
            bits: 17,
        },
    );
    assert_has(
        &trace,
        Statistic::Function {
            function: 10,
            calls: 1,
            exclusive: 2,
            inclusive: 3,
        },
    );
}

#[test]
fn a_compressed_file_cut_anywhere_gives_a_prefix_and_an_error() {
    let directory = written();
    let file = directory.path().join("packed.a.events.z");
    let packed = fs::read(&file).unwrap();
    let (whole, error) = drain(Reader::<Event>::open(&file).unwrap());
    assert!(whole.len() == 33 && error.is_none());
    for length in 1..packed.len() {
        let (events, error) = drain(Reader::<Event>::compressed(&packed[..length]));
        assert!(whole.starts_with(&events), "cut at {length}");
        assert!(error.is_some() || events == whole, "cut at {length}");
    }
    fs::write(&file, &packed[..packed.len() - 60]).unwrap();
    let (events, error) = drain(Reader::<Event>::open(&file).unwrap());
    let error = error.unwrap();
    assert!(events.len() > 10);
    assert_eq!(error.path(), Some(file.as_path()));
    assert!(
        error.to_string().contains("the compressed data is cut off"),
        "{error}"
    );
}
