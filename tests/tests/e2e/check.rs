//! `partitur check`, and OTF 1 as the input of the subcommands.

use std::fs;

use partitur_tests::{Finished, Scratch, Trace, shared, workspace};

fn partitur(scratch: &Scratch, line: &str) -> Finished {
    let script = format!("mkdir -p tmp; ulimit -n 1024; TMPDIR=$PWD/tmp partitur {line}");
    let finished = scratch.command("sh").args(["-c", &script]).run();
    assert_eq!(
        fs::read_dir(scratch.join("tmp")).unwrap().count(),
        0,
        "a temporary copy is left"
    );
    finished
}

#[track_caller]
fn expect(finished: &Finished, status: i32, pieces: &[&str]) {
    let text = format!("{}{}", finished.stdout, finished.stderr);
    assert_eq!(finished.status.code(), Some(status), "{finished}");
    assert!(
        pieces.iter().all(|piece| text.contains(piece)),
        "{finished}"
    );
}

fn one_process(events: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("app.otf", "1:1\n");
    scratch.write(
        "app.0.def",
        "DP1NM\"p\"\nDF1G0NM\"solve\"\nDF2G0NM\"odd\x1b[2J\"\n",
    );
    scratch.write("app.1.events", events);
    scratch
}

#[test]
fn faults_fail_and_remarks_do_not() {
    let open = one_process("a\n*1\nE1\n");
    expect(
        &partitur(&open, "check app.otf"),
        0,
        &["remark [open-region]", "0 faults, 1 remark."],
    );
    expect(&partitur(&open, "check --strict app.otf"), 1, &[]);

    let crossed = one_process("a\n*1\nE1\n14\nL2\nL1\n");
    expect(&partitur(&crossed, "export --to otf2 app.otf new"), 0, &[]);
    let finding =
        r#"location 1, event 2, time 20: Region 1 "odd\u{1b}[2J" is left while Region 0 "solve""#;
    for trace in ["app.otf", "new"] {
        expect(
            &partitur(&crossed, &format!("check {trace}")),
            1,
            &["fault [nesting]", finding],
        );
    }
}

#[test]
fn a_cut_off_file_gives_what_was_read_and_fails() {
    let scratch = one_process("a\n*1\nE1\n14\nL1\n1e\nE");
    let place = "app.1.events, offset 17 (line 7)";
    expect(
        &partitur(&scratch, "check app.otf"),
        1,
        &["Read 2 events", place],
    );
    expect(
        &partitur(&scratch, "print app.otf"),
        1,
        &["Leave", "solve", place],
    );
    expect(&partitur(&scratch, "report app.otf"), 1, &["solve", place]);
    expect(
        &partitur(&scratch, "export --to cubex app.otf new.cubex"),
        1,
        &[place],
    );
    expect(
        &partitur(&scratch, "export --to otf2 app.otf new"),
        1,
        &[place],
    );
    assert_eq!(
        Trace::read(scratch.join("new/traces.otf2")).enters("solve"),
        1
    );
}

#[test]
fn ten_thousand_locations_need_few_open_files() {
    // Processes of 100 threads. Each thread opens a file, so that they are read together.
    let scratch = one_process("");
    let (mut definitions, mut events) = ("DFL1NM\"f\"G0\n".to_owned(), String::new());
    for token in 1..=10_000 {
        let main = (token - 1) / 100 * 100 + 1;
        definitions += &format!(
            "DP{token:x}NM\"p\"PT{:x}\n",
            if token == main { 0 } else { main }
        );
        events += &format!("*{token:x}\nF1H1OP0B0D0\n");
    }
    scratch.write("app.0.def", definitions);
    scratch.write("app.1.events", events);
    expect(
        &partitur(&scratch, "check app.otf"),
        0,
        &["10000 events on 10000 locations", "0 remarks"],
    );
}

#[test]
fn every_kind_of_otf_1_record_converts() {
    let scratch = Scratch::new();
    let script = r#"cc "$0" $(otfconfig --includes) -lopen-trace-format && ./a.out all long 6"#;
    let source = workspace().join("formats/otf/tests/otf/every_record.c");
    scratch.command("sh").args(["-c", script]).arg(source).ok();
    expect(
        &partitur(&scratch, "export --to otf2 all.otf new"),
        0,
        &["NoOp events: 2", "snapshot records: 8"],
    );
    expect(
        &partitur(&scratch, "check new"),
        0,
        &["4 markers", "0 faults"],
    );

    let trace = Trace::read(scratch.join("new/traces.otf2"));
    let paths = [("main", 3), ("main/MPI_Bcast", 2), ("main/MPI_Sendrecv", 2)];
    assert_eq!(
        trace.call_paths(),
        paths.map(|(path, visits)| (path.to_owned(), visits)).into()
    );
    assert_eq!(trace.clock["timer_resolution"], 2_500_000_000u64);
    // Of each kind, the first event of the first process.
    let first = |kind| {
        trace
            .of_kind(kind)
            .find(|event| event.location == 0)
            .expect(kind)
    };
    for (kind, ticks, field, value) in [
        ("MpiSend", 210, "receiver", 0),
        ("MpiRecv", 220, "msg_length", 1024),
        ("MpiCollectiveEnd", 320, "root", 1),
        ("MpiCollectiveEnd", 320, "size_received", 1u64 << 40),
        ("IoOperationBegin", 410, "bytes_request", 4096),
        ("IoOperationComplete", 420, "bytes_result", 4096),
        ("RmaPut", 500, "remote", 1),
        ("RmaGet", 510, "bytes", 32),
    ] {
        assert_eq!(
            (first(kind).ticks, &first(kind).fields[field]),
            (ticks, &value.into()),
            "{kind}"
        );
    }
    let values = trace
        .of_kind("Metric")
        .take(3)
        .map(|event| event.fields["values"][0].to_string());
    assert_eq!(
        values.collect::<Vec<_>>(),
        ["18446744073709551614", "300.5", "-5"]
    );
    let attributes = &first("Enter").attributes;
    assert_eq!(
        (&attributes["i16"], &attributes["f64"]),
        (&(-32768).into(), &(-0.25).into())
    );
    assert_eq!(
        attributes["bytes"]
            .as_str()
            .map(|hex| (hex.len(), &hex[..6])),
        Some((600, "000102"))
    );
    let markers = scratch.command("otf2-marker").arg("new/traces.otf2").ok();
    expect(
        &markers,
        0,
        &[
            r#"Time: 300, Duration 0, Scope: LOCATION:43, Text: "too hot""#,
            "MEDIUM",
            "half way",
        ],
    );
}

#[test]
fn the_public_otf_1_sample_has_a_profile_with_its_counter() {
    let Some(sample) = shared("samples/otf1-hello-world/zlib.otf") else {
        return;
    };
    let scratch = Scratch::new();
    scratch
        .command("partitur")
        .args(["export", "--to", "cubex"])
        .arg(sample)
        .arg("new.cubex")
        .ok();
    let profile = partitur_tests::Profile::read(scratch.join("new.cubex"));
    let bar = profile.node("main/foo/bar");
    assert_eq!((bar.total("visits"), bar.total("my counter")), (4.0, 400.0));
    assert!(
        (bar.total("time") - 4136e-6).abs() < 1e-9,
        "{}",
        bar.total("time")
    );
}
