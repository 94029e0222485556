//! Every kind of call, as events and in the report.

use partitur_tests::{Mpi, tree};
use serde_json::Value;

use super::*;

fn expected() -> Bytes {
    table([
        ("plain", 5150, 5000),
        ("positional", 50, 100),
        ("vectored", 70, 90),
        ("copied", 0, 5006),
        ("folder", 0, 0),
        ("folder/inside", 11, 11),
        ("removed", 0, 0),
        ("duplicated", 0, 15),
        ("replaced", 0, 0),
        ("(pipe)", 33, 33),
        ("stream", 5023, 5023),
        ("inlined", 5555, 9999),
        ("wrapped", 0, 22),
        ("asynchronous", 300, 700),
    ])
}

fn report(scratch: &Scratch, experiment: &str, format: &str) -> String {
    let report = scratch
        .command("partitur")
        .args(["report", "--format", format]);
    report.arg(experiment).ok().stdout
}

#[test]
fn every_form_counts_for_its_file() {
    let fortified = "gcc -O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64";
    for (compiler, functions) in [
        ("gcc", ["open", "pread", "fprintf", "putc_unlocked"]),
        (
            fortified,
            ["__open64_2", "__pread64_chk", "__fprintf_chk", "__overflow"],
        ),
    ] {
        let scratch = Scratch::new();
        let finished = measure(&scratch, build(&scratch, compiler, "forms.c")).ok();
        assert_eq!(
            (&*finished.stdout, &*finished.stderr),
            ("done 6.5\nreally\n", "")
        );
        let bytes = checked(&scratch);
        assert_eq!(bytes["/tmp/(temporary)"], [0, 6]);
        let sums = [0, 1].map(|side| bytes.values().map(|it| it[side]).sum::<u64>() as f64);
        assert_eq!(local(bytes), expected());

        crate::replay::assert_rebuilt(&scratch.experiment());
        let profile = scratch.profile();
        assert!(
            functions.iter().all(|it| profile.visits(it) > 0),
            "{:?}",
            profile.call_paths()
        );
        let total = |metric| profile.nodes.iter().map(|it| it.total(metric)).sum::<f64>();
        assert_eq!(["io_bytes_read", "io_bytes_written"].map(total), sums);
        let node = profile.node("write");
        assert_eq!([&node.paradigm, &node.role], ["io", "file io"]);
    }
}

#[test]
fn the_trace_has_what_happens_to_handles() {
    let scratch = Scratch::new();
    measure(&scratch, build(&scratch, "gcc -O2", "forms.c")).ok();
    let trace = scratch.trace();
    let kinds = [
        ("IoDuplicateHandle", 4),
        ("IoChangeStatusFlags", 1),
        ("IoAcquireLock", 2),
        ("IoTryLock", 1),
        ("IoReleaseLock", 2),
        ("IoDeleteFile", 3),
        ("IoOperationIssued", 2),
    ];
    assert_eq!(
        kinds.map(|(kind, _)| (kind, trace.of_kind(kind).count())),
        kinds
    );
    let seeks = trace
        .of_kind("IoSeek")
        .map(|it| &it.fields["offset_result"]);
    assert_eq!(Vec::from_iter(seeks), [4850, 0, 5020, 0]);
    let offsets = trace.of_kind("IoOperationBegin");
    let offsets = offsets.filter_map(|it| it.attributes.get("Offset"));
    assert_eq!(Vec::from_iter(offsets), [7, 57, 30, 60, 0, 80, 0, 400]);

    let anchor = scratch.experiment().join("traces.otf2");
    let listing = partitur_tests::otf2_print(anchor, &["--show-global-defs"]);
    let lines = |text| Vec::from_iter(listing.lines().filter(move |it| it.contains(text)));
    assert!(
        matches!(lines("{PRE_CREATED}")[..], [only] if only.contains("\"stdout\"")),
        "{listing}"
    );
    assert!(matches!(lines("IO_DIRECTORY")[..], [only] if only.contains("/folder\"")));
}

#[test]
fn the_report_lists_files_from_a_profile_or_a_trace() {
    for (without, source) in [
        ("SCOREP_ENABLE_TRACING", "experiment/profile.cubex"),
        ("SCOREP_ENABLE_PROFILING", "experiment"),
    ] {
        let scratch = Scratch::new();
        let program = build(&scratch, "partitur cc --io=posix gcc -O2", "forms.c");
        let run = scratch.measure(program).env("SCOREP_IO_POSIX", "true");
        run.env(without, "false").ok();
        let json: Value = serde_json::from_str(&report(&scratch, source, "json")).unwrap();
        let name = |file: &Value| relative(&scratch, file["path"].as_str().unwrap());
        let mut files = json["files"].as_array().unwrap().iter();
        let plain = files.find(|file| name(file) == "plain").unwrap();
        let sizes = serde_json::json!([
            {"up_to": 128, "calls": 2, "bytes": 150},
            {"up_to": 1024, "calls": 1, "bytes": 1000},
            {"up_to": 4096, "calls": 1, "bytes": 4000},
        ]);
        assert_eq!(plain["read"]["sizes"], sizes);
        assert_eq!([&plain["flush"]["calls"], &plain["other"]["calls"]], [2, 5]);
        let [rate, seconds] =
            ["bytes_per_second", "seconds"].map(|it| plain["write"][it].as_f64().unwrap());
        assert!((rate * seconds - 5000.0).abs() < 1e-6);

        let text = report(&scratch, source, "text");
        let line = text.lines().find(|line| line.ends_with("/plain"));
        assert!(
            line.is_some_and(|it| it.contains("≤ 128 B") && it.contains("≤ 8 KiB")),
            "{text}"
        );
    }
}

#[test]
fn nothing_is_recorded_unless_it_is_asked_for() {
    let scratch = Scratch::new();
    let program = build(&scratch, "partitur cc --io gcc -O2", "forms.c");
    assert_eq!(scratch.measure(program).ok().stdout, "done 6.5\nreally\n");
    let profile = scratch.profile();
    assert!(profile.nodes.iter().all(|node| node.paradigm != "io"));
    assert_eq!(
        (profile.metrics.len(), recorded(&scratch)),
        (4, Files::default())
    );
}

#[test]
fn a_library_that_cannot_stand_in_says_so() {
    let scratch = Scratch::new();
    let source = program_source("late_load.c");
    scratch.command("gcc").arg(source).ok();
    let run = scratch.measure("./a.out").env("SCOREP_IO_POSIX", "true");
    let stderr = run.arg(tree().join("lib/libpartitur.so.1")).ok().stderr;
    assert!(stderr.contains("POSIX I/O was not recorded"), "{stderr}");
}

#[test]
fn descriptors_beneath_mpi_have_its_handle_as_their_parent() {
    for mpi in Mpi::ALL {
        let scratch = Scratch::new();
        let program = mpi.compile(&scratch, "mpi/files.c", &[]);
        let run = mpi.measure(&scratch, 2, program);
        run.env("SCOREP_IO_POSIX", "true").ok();
        let bytes = checked(&scratch);
        assert_eq!(bytes["data"][1], 120, "{bytes:?}");
        assert!(
            !bytes.keys().any(|path| path.starts_with("/sys/devices")),
            "{bytes:?}"
        );
        let files = recorded(&scratch).files;
        let row = files.iter().find(|it| it.interface == "MPI-IO").unwrap();
        assert_eq!(
            (row.processes, row.read.bytes, row.write.bytes),
            (2, 56, 120)
        );

        let anchor = scratch.experiment().join("traces.otf2");
        let listing = partitur_tests::otf2_print(anchor, &["--show-global-defs"]);
        let handles = listing.lines().filter(|it| it.starts_with("IO_HANDLE"));
        let beneath =
            Vec::from_iter(handles.filter(|it| it.contains("/data\"") && it.contains("POSIX")));
        assert!(
            !beneath.is_empty() && beneath.iter().all(|it| it.ends_with("<0>")),
            "{listing}"
        );
        // Each byte counts once, for the outermost call.
        let profile = scratch.profile();
        let mut inner = profile
            .nodes
            .iter()
            .filter(|it| it.path.starts_with("MPI_File_write_at_all/"));
        assert!(inner.clone().count() > 0 && inner.all(|it| it.total("io_bytes_written") == 0.0));
        crate::replay::assert_rebuilt(&scratch.experiment());
    }
}

#[test]
fn a_trace_in_the_manner_of_scorep_gives_its_files() {
    let scratch = Scratch::new();
    let writer = program_source("io/foreign_trace.py");
    scratch.command("python3").arg(writer).ok();
    let json: Value = serde_json::from_str(&report(&scratch, "foreign", "json")).unwrap();
    let rows = json["files"].as_array().unwrap().iter().map(|file| {
        let [write, other] = [&file["write"], &file["other"]];
        let size = &write["sizes"][0]["up_to"];
        serde_json::json!([
            file["path"],
            file["interface"],
            write["bytes"],
            size,
            write["seconds"],
            other["seconds"]
        ])
    });
    let expected = serde_json::json!([
        ["/data/out", "POSIX", 600, 1024, 4.0, 2.0],
        ["stdout", "POSIX", 7, 8, 1.0, 0.0],
    ]);
    assert_eq!(Value::from_iter(rows), expected);
}
