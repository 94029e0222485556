//! The conversion of OTF 1, as `otf2-print` sees its result.

use std::fs;
use std::process::Command;

use partitur_analysis::from_otf::Converted;
use tempfile::TempDir;

use crate::check::summary;

const DEFINITIONS: &str = "DP1NM\"one\"\nDP2NM\"two\"\nDP3NM\"three\"PT2\nDP4NM\"four\"\n\
    DPG9M4,2,NM\"pair\"\nDF1G0NM\"f\"\nDF2G0NM\"g\"\nDCNT1G0NM\"ops\"P0U\"\"\nDFL1NM\"data\"G0\n\
    DCO1NM\"MPI_Allreduce\"Y4\nDCO2NM\"MPI_Ibcast\"Y2\nDK1Y6NM\"key\"T\"\"\n";

/// Converts `events`, whose lines are separated by spaces, with `more` files.
fn convert_with(events: &str, more: &[(&str, &str)]) -> Converted {
    let directory = TempDir::new().unwrap();
    let events = format!("*2\n{}\n", events.replace(' ', "\n"));
    let usual = [
        ("otf", "1:1,2,3,4\n"),
        ("0.def", DEFINITIONS),
        ("1.events", &events),
    ];
    for (ending, text) in usual.iter().chain(more) {
        fs::write(directory.path().join(format!("app.{ending}")), text).unwrap();
    }
    Converted::new(&directory.path().join("app.otf")).unwrap()
}

fn listing(converted: &Converted, option: &str) -> Vec<String> {
    let anchor = converted.archive.layout().anchor();
    let output = Command::new("otf2-print")
        .args(["-Werror", option])
        .arg(anchor)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(!text.contains("INVALID"), "{text}");
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("---"))
        .skip(1);
    lines
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// Each expected line lists the pieces that its line of the listing has, separated by `..`.
#[track_caller]
fn expect_of(converted: Converted, expected: &[&str], findings: &str) {
    let lines = listing(&converted, "-Werror");
    assert_eq!(lines.len(), expected.len(), "{lines:#?}");
    for (line, pieces) in lines.iter().zip(expected) {
        assert!(
            pieces.split("..").all(|piece| line.contains(piece)),
            "{pieces} in {lines:#?}"
        );
    }
    assert_eq!(summary(&converted.check()).join(", "), findings);
}

#[track_caller]
fn expect(events: &str, expected: &[&str], findings: &str) {
    expect_of(convert_with(events, &[]), expected, findings);
}

#[test]
fn peers_become_ranks() {
    expect(
        "1 S4L8T7C9 2 S4L8T7C0 3 *4 R3L8T7C9 4 R2L8T7C0",
        &[
            "MPI_SEND 2 1 Receiver: 0 (\"four\"..\"pair\"",
            "MPI_SEND 2 2 Receiver: 2 (\"four\"..\"all processes\"",
            "MPI_RECV 4 3 Sender: 1 (\"two\"..\"pair\"",
            "MPI_RECV 4 4 Sender: 1 (\"two\"..Tag: 7, Length: 8",
        ],
        "",
    );
    expect(
        "1 S1L8T7C9",
        &["Receiver: 0 (\"one\"..\"all processes\""],
        "rank 2:1, unbalanced trace",
    );
}

#[test]
fn durations_end_in_order_of_time() {
    expect(
        "1 E1 COP1C9RT0S1R2D8 2 COP1C9RT0S3R4D2 5 E2 6 L 9 L",
        &[
            "ENTER 2 1",
            "MPI_COLLECTIVE_BEGIN 2 1",
            "NON_BLOCKING_COLLECTIVE_REQUEST 2 2",
            "NON_BLOCKING_COLLECTIVE_COMPLETE 2 4 Operation: ALLREDUCE..Sent: 3, Received: 4",
            "ENTER 2 5 Region: \"g\"",
            "LEAVE 2 6 Region: \"g\"",
            "MPI_COLLECTIVE_END 2 9 Operation: ALLREDUCE..Root: NONE, Sent: 1",
            "LEAVE 2 9 Region: \"f\"",
        ],
        "",
    );
    expect(
        "1 COPB2H5C9RT2S1R2 3 COPE5",
        &[
            "COLLECTIVE_REQUEST 2 1",
            "COMPLETE 2 3 Operation: BCAST..Root: 1",
        ],
        "",
    );
}

#[test]
fn a_file_operation_keeps_its_time_when_others_come_between() {
    expect(
        "1 FA7 2 N 3 FF1MI7H5OP2B10 4 FA8 5 E1 L1 6 FF1MI8H5OP63B20 7 F1H5OP4B40D1 F1H5OP409B0D0 F1H5OP20B0D0",
        &[
            "IO_OPERATION_BEGIN 2 1 Handle: \"handle 5\"..READ..Bytes Request: 16",
            "IO_OPERATION_COMPLETE 2 3..Bytes Result: 16",
            "ENTER 2 5",
            "LEAVE 2 5",
            "IO_OPERATION_BEGIN 2 5..WRITE..NON_BLOCKING",
            "\"otf::time\"..UINT64; 4)",
            "IO_OPERATION_ISSUED 2 5",
            "IO_OPERATION_COMPLETE 2 6..Bytes Result: 18446744073709551615",
            "IO_SEEK 2 7..Offset Result: 64",
            "\"otf::duration\"..UINT64; 1)",
            "IO_ACQUIRE_LOCK 2 7..SHARED",
            "\"otf::duration\"",
        ],
        "not-converted trace x2",
    );
}

#[test]
fn readings_at_calls_are_synchronous() {
    let occurrence = |converted: &Converted| {
        listing(converted, "-G")
            .into_iter()
            .find(|line| line.starts_with("METRIC_CLASS"))
            .unwrap()
    };
    let at_calls = convert_with("1 K1Y6V5 E1 CNT1V1 CNT1V2 L1 2 E2 CNT1V3 3 CNT1V4 L2", &[]);
    assert!(occurrence(&at_calls).contains(" SYNCHRONOUS,"));
    let expected = [
        "METRIC..; 1)",
        "ENTER 2 1",
        "\"key\"..5)",
        "; 2)",
        "LEAVE 2 1",
        "; 3)",
        "ENTER 2 2",
        "; 4)",
        "LEAVE 2 3",
    ];
    expect_of(at_calls, &expected, "");
    let between = convert_with("1 E1 2 CNT1V1 3 L1", &[]);
    assert!(occurrence(&between).contains("ASYNCHRONOUS"));
    expect_of(between, &["ENTER 2 1", "METRIC 2 2", "LEAVE 2 3"], "");
}

#[test]
fn a_streams_own_definitions_hide_global_ones() {
    let files = [
        ("otf", "1:2\n2:4\n"),
        ("2.def", "DF1G0NM\"local\"\n"),
        ("2.events", "5\n*4\nE1\nL1\n"),
    ];
    expect_of(
        convert_with("1 E1 L1", &files),
        &["2 1..\"f\"", "\"f\"", "4 5..\"local\"", "\"local\""],
        "",
    );
}

#[test]
fn faults_are_mended_and_reported() {
    expect(
        "1 E7 L7",
        &["ENTER..\"function 7\"", "LEAVE"],
        "reference 2:1",
    );
    expect("1 *8 E1 L1", &["ENTER 8 1", "LEAVE"], "reference trace");
    expect(
        "5 E1 4 L1",
        &["ENTER 2 5", "LEAVE 2 5", "\"otf::time\"..4)"],
        "time-order 2:2",
    );
    expect("1 L COPE1", &[], "nesting 2:1, collective 2:1");
    expect(
        "1 E1 L2",
        &["ENTER", "LEAVE..\"g\""],
        "nesting 2:2, open-region 2:1",
    );
    expect(
        "1 K1Y6V1 K1Y6V2 K1Y2V3 E1 L1",
        &["ENTER", "UINT32; 1)..UINT8; 3)", "LEAVE"],
        "not-converted trace",
    );
    let cycle = format!("{DEFINITIONS}DP5NM\"a\"PT6\nDP6NM\"b\"PT5\nDF1G0NM\"again\"\n");
    expect_of(
        convert_with("1 *5 N", &[("0.def", &cycle)]),
        &[],
        "duplicate-id trace, not-converted trace",
    );
}

#[test]
fn damage_keeps_what_came_before_and_marks_the_archive() {
    let converted = convert_with("1 E1 L1 2 E1? E2", &[("otf", "1:2\n2:4\n")]);
    let messages: Vec<_> = converted
        .findings
        .tallies()
        .flat_map(|tally| &tally.examples)
        .map(|f| &f.message)
        .collect();
    assert!(
        messages[0].contains("app.1.events, offset 15 (line 6)"),
        "{messages:?}"
    );
    assert!(
        messages[1].ends_with("app.2.events is missing"),
        "{messages:?}"
    );
    assert_eq!(
        converted
            .archive
            .anchor()
            .properties
            .get("PARTITUR::COUNT::OTF_FAULTS"),
        Some("2")
    );
    expect_of(converted, &["ENTER", "LEAVE"], "unreadable trace x2");
}

#[test]
fn any_sequence_of_records_gives_a_readable_archive() {
    const RECORDS: &str = "% % *% E% L% L CNT%V% S%L%T%C% R%L%T%C9 COP%C%RT%S%R%D% COPB%H%C9RT%S%R%X% COPE% PB PE N #\"c\" \
        F%H%OP%B%D% F1H1OP4%B%D% FA% FF%MI%H%OP%B% FE%H%OP%B% T%P%C%T%L% U%P%C9T%L% G%P%C9T%L% M%C9T% K%Y6V% K%YaV% K%YbV0%L1";
    let records: Vec<_> = RECORDS.split(' ').collect();
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut text = String::new();
        for _ in 0..200 {
            let record = records[random.usize(..records.len())];
            text.extend(
                record
                    .chars()
                    .map(|c| if c == '%' { random.digit(12) } else { c })
                    .chain([' ']),
            );
        }
        let converted = convert_with(&(text + "N"), &[]);
        assert!(listing(&converted, "-Werror").len() > 50);
        // Only the conversion itself may have these to report.
        let found = summary(&partitur_analysis::check::check(&converted.archive));
        let ours = [
            "unreadable",
            "reference",
            "definition",
            "time-order",
            "attribute",
            "metric",
            "rank",
            "io-op",
            "event-count",
            "clock",
        ];
        assert!(
            !found
                .iter()
                .any(|line| ours.iter().any(|rule| line.starts_with(rule))),
            "seed {seed}: {found:?}"
        );
    }
}
