//! `partitur print`, as a user calls it.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use partitur_otf2::*;
use tempfile::{TempDir, tempdir};

use crate::calling::{command, fails, succeeds};

/// Locations 2 and 10 call a region in turn, 30 ticks apart, on a clock of 3,000 ticks a second.
fn trace(calls: u64) -> TempDir {
    let directory = tempdir().unwrap();
    let mut writer = ArchiveWriter::create(Layout::new(directory.path(), "traces")).unwrap();
    let (name, region) = (writer.string("so\u{1b}[2Jlve").unwrap(), RegionId(0));
    writer.set_creator("a\ntool");
    writer
        .define(def::ClockProperties {
            ticks_per_second: 3000,
            global_offset: 100,
            trace_length: calls * 60,
            epoch_nanoseconds: 0,
        })
        .unwrap();
    writer
        .define(def::Region {
            id: region,
            name,
            ..Default::default()
        })
        .unwrap();
    for (id, start) in [(LocationId(2), 100), (LocationId(10), 130)] {
        let mut events = writer.events(id).unwrap();
        for time in (0..calls).map(|call| start + call * 60) {
            let (comm, mark) = (CommId::UNDEFINED, [Attribute::new(AttributeId(4), -1i8)]);
            events.enter(time, region).unwrap();
            events
                .write_with(
                    time + 1,
                    &mark,
                    Event::MpiSend {
                        receiver: 1,
                        comm,
                        tag: 7,
                        bytes: 64,
                    },
                )
                .unwrap();
            events.leave(time + 2, region).unwrap();
        }
        let events = events.close().unwrap();
        writer
            .define(def::Location {
                id,
                events,
                ..Default::default()
            })
            .unwrap();
    }
    let mut local = writer.local_definitions(LocationId(2)).unwrap();
    local
        .write(def::MappingTable {
            kind: MappingType::COMM,
            map: IdMap::Sparse(vec![(5, 6)]),
        })
        .unwrap();
    local.close().unwrap();
    writer.close().unwrap();
    directory
}

fn print(trace: &TempDir, options: &str) -> String {
    succeeds(&mut command(trace.path(), &format!("print {options}")))
}

#[test]
fn events_come_by_time_with_safe_names() {
    let expected = r#"0.000000000  2 Enter region=0:"so\u{1b}[2Jlve"
0.000333333  2 MpiSend receiver=1 comm=none tag=7 bytes=64 +4=-1
0.000666666  2 Leave region=0:"so\u{1b}[2Jlve"
0.010000000 10 Enter region=0:"so\u{1b}[2Jlve"
"#;
    assert!(print(&trace(1), "traces.otf2").starts_with(expected));
}

#[test]
fn filters_choose_locations_times_and_kinds() {
    let trace = trace(2);
    for (options, expected) in [
        ("-l 10 -k ENTER", "0.010000000 0.030000000"),
        ("-l 0-5,2 -k mpi_send,leave --ticks", "101 102 161 162"),
        ("-k Mpi* --from 10ms --to 0.025", "0.010333333 0.020333333"),
        // A time that was printed selects its own line.
        ("--from 0.000333333 --to 0.000333333", "0.000333333"),
        ("--ticks --from 131 --to 20000us", "131 132 160"),
        ("--from -1s --to 0", "0.000000000"),
        ("--to -1s", ""),
        ("--from 1e30", ""),
    ] {
        let listing = print(&trace, &format!(". {options}"));
        let times: Vec<_> = listing
            .lines()
            .filter_map(|line| line.split(' ').next())
            .collect();
        assert_eq!(times.join(" "), expected, "{options}");
    }
    for (options, reason) in [
        ("-l 3", "no location 3"),
        ("-k entre", "Enter, Leave"),
        ("--from 2s --to 1s", "later than"),
        ("--ticks --from 0.5", "whole number"),
        ("-s definitions --from 1", "only to events"),
    ] {
        fails(trace.path(), &format!("print . {options}"), reason);
    }
}

#[test]
fn other_records_are_listed_on_request() {
    let trace = trace(1);
    assert_eq!(
        print(&trace, ". -s definitions -k location").lines().last(),
        Some("Location id=10 name=none kind=UNKNOWN events=3 group=none")
    );
    assert_eq!(
        print(&trace, ". -s local-definitions"),
        "2 MappingTable kind=COMM map=[[5,6]]\n"
    );
    assert!(print(&trace, ". -s anchor").contains("creator: a\\ntool\n"));
    for absent in ["snapshots", "markers", "thumbnails"] {
        assert_eq!(print(&trace, &format!(". -s {absent}")), "");
    }
}

#[test]
fn damage_is_named_and_the_rest_is_listed() {
    let trace = trace(2);
    let file = File::options()
        .write(true)
        .open(trace.path().join("traces/2.evt"))
        .unwrap();
    file.set_len(35).unwrap();
    let output = command(trace.path(), "print .").output().unwrap();
    assert_eq!(
        String::from_utf8(output.stdout).unwrap().lines().count(),
        1 + 6
    );
    fails(
        trace.path(),
        "print .",
        "2.evt: the file is cut off at offset 29",
    );
}

#[test]
fn a_closed_pipe_ends_the_list_quietly() {
    let trace = trace(5000);
    let mut child = command(trace.path(), "print .")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdout
        .take()
        .unwrap()
        .read_exact(&mut [0; 10])
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
