//! `partitur waits` and the exports of traces, as a user calls them.

use std::fs::{self, File};
use std::process::Stdio;

use partitur_otf2::*;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::calling::{command, fails, succeeds};

const ODD: &str = "=a,\"b\"\u{1b}[2J;";

/// In each step rank 1 spends 2 s in a region of its own before it sends, and rank 0 waits.
fn trace(steps: u64) -> TempDir {
    trace_within(steps, &[])
}

/// All of it happens inside the `callers`.
fn trace_within(steps: u64, callers: &[&str]) -> TempDir {
    let directory = tempdir().unwrap();
    let write = || -> Result<()> {
        let mut writer = ArchiveWriter::create(Layout::new(directory.path(), "traces"))?;
        writer.define(def::ClockProperties {
            ticks_per_second: 1,
            ..Default::default()
        })?;
        let [work, send, receive] = [0, 1, 2].map(RegionId);
        let callers = Vec::from_iter((3..).map(RegionId).zip(callers.iter().copied()));
        let own = [(work, ODD), (send, "MPI_Send"), (receive, "MPI_Recv")];
        for &(id, name) in own.iter().chain(&callers) {
            let name = writer.string(name)?;
            writer.define(def::Region {
                id,
                name,
                ..Default::default()
            })?;
        }
        for (id, kind) in (0..)
            .map(GroupId)
            .zip([GroupType::COMM_LOCATIONS, GroupType::COMM_GROUP])
        {
            let (members, paradigm) = (vec![0, 1], Paradigm::MPI);
            writer.define(def::Group {
                id,
                kind,
                members,
                paradigm,
                ..Default::default()
            })?;
        }
        let (comm, tag, bytes) = (CommId(0), 0, 8);
        writer.define(def::Comm {
            id: comm,
            group: GroupId(1),
            ..Default::default()
        })?;
        let [mut first, mut second] =
            [writer.events(LocationId(0))?, writer.events(LocationId(1))?];
        for &(caller, _) in &callers {
            first.enter(0, caller)?;
            second.enter(0, caller)?;
        }
        for time in (0..steps).map(|step| 4 * step) {
            first.enter(time, receive)?;
            first.write(
                time + 4,
                Event::MpiRecv {
                    sender: 1,
                    comm,
                    tag,
                    bytes,
                },
            )?;
            first.leave(time + 4, receive)?;
            second.enter(time, work)?;
            second.leave(time + 2, work)?;
            second.enter(time + 2, send)?;
            second.write(
                time + 2,
                Event::MpiSend {
                    receiver: 0,
                    comm,
                    tag,
                    bytes,
                },
            )?;
            second.leave(time + 4, send)?;
        }
        for (rank, events) in (0..).zip([first, second]) {
            let (id, group, events) = (events.location(), LocationGroupId(rank), events.close()?);
            writer.define(def::Location {
                id,
                group,
                events,
                ..Default::default()
            })?;
        }
        writer.close()
    };
    write().unwrap();
    directory
}

#[test]
fn text_names_the_waiter_and_the_cause() {
    let trace = trace(1);
    let text = succeeds(&mut command(trace.path(), "waits"));
    for line in [
        "Waiting takes 2.00 s, 25.0% of the time of all threads:",
        "  2.00 s  late sender in MPI_Recv: rank 0, 1 time",
        "          caused by rank 1 in =a,\"b\"\\u{1b}[2J;",
        "2.00 s  50.0%      1.00 s  rank 1 100.0%  =a,\"b\"\\u{1b}[2J;",
    ] {
        assert!(text.lines().any(|it| it == line), "{line}\n{text}");
    }
    let narrow = succeeds(command(trace.path(), "waits").env("COLUMNS", "56"));
    assert!(
        narrow.lines().all(|line| line.chars().count() <= 56),
        "{narrow}"
    );
    assert!(succeeds(&mut command(trace.path(), "waits --rank 1")).contains("No thread waits"));
}

#[test]
fn long_call_paths_lose_their_outer_callers() {
    let solve = "solve(Matrix const&, Vector const&, Vector&)";
    let trace = trace_within(1, &["main", "the_outer_loop_over_time", solve]);
    let text = succeeds(command(trace.path(), "waits --rank 0-1").env("COLUMNS", "90"));
    for part in [
        "late sender in … > solve > MPI_Recv: rank 0",
        "caused by rank 1 in … > solve > =a",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn csv_and_json_have_the_same_rows() {
    let trace = trace(3);
    let csv = |options| {
        succeeds(&mut command(
            trace.path(),
            &format!("waits --format {options}"),
        ))
    };
    assert_eq!(
        csv("csv"),
        "kind,rank,thread,region,call_path,seconds,count,cause_rank,cause_thread,cause_region,cause_call_path\n\
         late_sender,0,0,MPI_Recv,MPI_Recv,6.0,3,1,0,\"'=a,\"\"b\"\"\u{1b}[2J;\",\"'=a,\"\"b\"\"\u{1b}[2J;\"\n"
    );
    assert_eq!(
        csv("CSV --table matrix"),
        "rank,cause_rank,seconds\n0,1,6.0\n"
    );
    assert_eq!(csv("csv --table critical-path --top 1").lines().count(), 2);
    let result: Value = serde_json::from_str(&csv("json")).unwrap();
    assert_eq!(result["waits"][0]["cause_region"], ODD);
    assert_eq!(
        result["matrix"],
        json!([{"rank": 0, "cause_rank": 1, "seconds": 6.0}])
    );
    assert_eq!(
        [&result["waiting_seconds"], &result["critical_path_seconds"]],
        [6.0, 12.0]
    );
}

#[test]
fn folded_stacks_keep_a_name_in_one_frame() {
    let trace = trace(2);
    succeeds(&mut command(trace.path(), "export --to folded . stacks"));
    let stacks = fs::read_to_string(trace.path().join("stacks")).unwrap();
    let mut lines: Vec<_> = stacks.lines().collect();
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "(program);=a,\"b\"␛[2J: 4000000000",
            "(program);MPI_Recv 8000000000",
            "(program);MPI_Send 4000000000"
        ]
    );
}

#[test]
fn bad_input_says_what_to_do() {
    let trace = trace(1000);
    let here = trace.path();
    fails(here, "waits nowhere", "cannot open nowhere");
    fails(here, "waits --rank 0,2", "there is no rank 2");
    fails(here, "waits --table matrix", "needs --format csv");
    succeeds(&mut command(here, "export --to cubex . only.cubex"));
    for line in [
        "waits only.cubex",
        "export --to perfetto only.cubex new",
        "export --to parquet only.cubex new",
    ] {
        fails(here, line, "has a profile but no trace");
        assert!(!here.join("new").exists());
    }
    for format in ["perfetto", "folded", "parquet"] {
        fails(
            here,
            &format!("export --to {format} traces.otf2 traces"),
            "exists already",
        );
    }

    let events = File::options()
        .write(true)
        .open(here.join("traces/1.evt"))
        .unwrap();
    events
        .set_len(events.metadata().unwrap().len() / 2)
        .unwrap();
    fails(here, "waits", "the trace is damaged");
    fails(here, "waits --format csv", "late_sender,0,0,MPI_Recv");
    for format in ["perfetto", "folded", "parquet"] {
        fails(
            here,
            &format!("export --to {format} traces.otf2 {format}"),
            "holds the events before the damage",
        );
        assert!(here.join(format).exists());
    }
    fs::write(here.join("traces.def"), "nonsense").unwrap();
    fails(here, "waits", "traces.def");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let trace = trace(1);
    for format in ["text", "json", "csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = command(trace.path(), &format!("waits --format {format}"));
        let output = command
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}
