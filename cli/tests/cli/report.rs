//! `partitur report` and `partitur export`, as a user calls them.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use partitur_cube::*;
use partitur_otf2 as otf2;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::calling::{command, fails, succeeds};

const ODD_NAME: &str = "=cmd|\"a\",\nb\u{9b}2J";

/// Two threads in app > solve (size=3) > an oddly named region, and `idle` more call paths.
fn write_profile(directory: &Path, idle: usize) {
    let counter = |name| Metric::new(name, MetricKind::Inclusive, ValueType::Uint64, "#");
    let size = Parameter {
        name: "size".into(),
        value: ParameterValue::Integer(3),
    };
    let attributes = [
        ("partitur::warning::lost", "Events were lost."),
        ("partitur::count::lost", "12"),
        ("partitur::estimated::PAPI_TOT_CYC", "true"),
    ];
    let mut definitions = Definitions {
        attributes: attributes
            .map(|(key, value)| (key.into(), value.into()))
            .into(),
        metrics: vec![
            Metric::visits(),
            Metric::time(),
            counter("PAPI_TOT_CYC"),
            counter("instructions"),
        ],
        regions: vec![
            Region {
                role: "artificial".into(),
                ..Region::new("app")
            },
            Region {
                file: "/home/user/project/src/solve.c".into(),
                first_line: Some(7),
                ..Region::new("solve")
            },
            Region::new(ODD_NAME),
        ],
        call_nodes: vec![
            CallNode::new(None, 0),
            CallNode {
                parameters: vec![size],
                ..CallNode::new(Some(0), 1)
            },
            CallNode::new(Some(1), 2),
        ],
        system_nodes: vec![SystemNode::new(None, "node", "alpha")],
        location_groups: vec![LocationGroup::process(0, 0, "Process")],
        locations: vec![
            Location::thread(0, 0, "first"),
            Location::thread(0, 1, "second"),
        ],
        ..Definitions::default()
    };
    definitions
        .call_nodes
        .extend(vec![CallNode::new(Some(0), 1); idle]);

    fn rows<T: Copy + Default>(
        rows: [[T; 2]; 3],
    ) -> impl Fn(usize, &mut [T]) -> std::io::Result<()> {
        move |node, row| {
            row.copy_from_slice(&rows.get(node).copied().unwrap_or_default());
            Ok(())
        }
    }
    fs::create_dir_all(directory).unwrap();
    let mut writer = Writer::new(
        File::create(directory.join("profile.cubex")).unwrap(),
        &definitions,
    )
    .unwrap();
    writer
        .write_metric(0, rows([[1_u64, 0], [2, 2], [5, 0]]))
        .unwrap();
    writer
        .write_metric(1, rows([[3.0, 2.0], [2.5, 2.0], [0.25, 0.0]]))
        .unwrap();
    writer
        .write_metric(2, rows([[600_u64, 400], [600, 400], [200, 0]]))
        .unwrap();
    writer
        .write_metric(3, rows([[900_u64, 400], [900, 400], [100, 0]]))
        .unwrap();
    writer.finish().unwrap();
}

fn with_profile() -> TempDir {
    let directory = tempdir().unwrap();
    write_profile(&directory.path().join("run"), 0);
    directory
}

/// One thread that spends two seconds in `solve`, twice.
fn with_trace() -> TempDir {
    let directory = tempdir().unwrap();
    let mut archive =
        otf2::ArchiveWriter::create(otf2::Layout::new(directory.path().join("run"), "traces"))
            .unwrap();
    let (id, region, name) = (
        otf2::LocationId(0),
        otf2::RegionId(0),
        archive.string("solve").unwrap(),
    );
    archive
        .define(otf2::def::ClockProperties {
            ticks_per_second: 10,
            ..Default::default()
        })
        .unwrap();
    archive
        .define(otf2::def::Region {
            id: region,
            name,
            ..Default::default()
        })
        .unwrap();
    archive
        .define(otf2::def::Location {
            id,
            ..Default::default()
        })
        .unwrap();
    let mut events = archive.events(id).unwrap();
    for start in [0, 30] {
        events.enter(start, region).unwrap();
        events.leave(start + 20, region).unwrap();
    }
    events.close().unwrap();
    archive.close().unwrap();
    directory
}

#[test]
fn the_flat_report() {
    let expected = r#"warning: Events were lost. (count: 12)
warning: ~ marks estimates, scaled up from part of the run: PAPI_TOT_CYC.

app ran for 3.00 s on alpha (1 process, 2 threads)
Experiment run

1. Hot code: 85% of the time is in `solve` (solve.c:7). Make it faster, or run it less.

self and total add up all threads (100% is 5.00 s); slowest is one thread's total.
  self  share   total  slowest  max/mean  threads  visits     mean  region                source
4.25 s  85.0%  4.50 s   2.50 s      1.11        2       4   1.12 s  solve                 /home/user/project/src/solve.c:7
500 ms  10.0%  5.00 s   3.00 s         -        1       1   3.00 s  app
250 ms   5.0%  250 ms   250 ms         -        1       5  50.0 ms  =cmd|"a",\nb\u{9b}2J
--tree tells visits apart by their parameters.

Counters and metrics, without the regions that each calls:
  IPC  PAPI_TOT_CYC  instructions  region
~1.50          ~800          1200  solve
~0.50          ~200           100  =cmd|"a",\nb\u{9b}2J

Next: partitur report --tree run   # the same by call path
"#;
    assert_eq!(
        succeeds(&mut command(with_profile().path(), "report")),
        expected
    );
}

#[test]
fn text_fits_the_terminal() {
    let directory = with_profile();
    for (line, width) in ["report", "report --tree"]
        .into_iter()
        .flat_map(|line| [40, 60, 80, 100].map(|w| (line, w)))
    {
        let text = succeeds(command(directory.path(), line).env("COLUMNS", width.to_string()));
        assert!(
            text.lines().all(|line| line.chars().count() <= width),
            "{text}"
        );
        assert!(text.contains("4.25 s") && text.contains(" solve"), "{text}");
    }
}

#[test]
fn json_and_csv_hold_the_same_numbers_and_names_stay_text() {
    let directory = with_profile();
    let report = succeeds(&mut command(
        directory.path(),
        "report --tree --format json",
    ));
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(
        report["warnings"],
        json!([{"kind": "lost", "message": "Events were lost.", "count": 12}])
    );
    let [_, solve, odd] = &report["call_paths"].as_array().unwrap()[..] else {
        panic!()
    };
    assert_eq!(
        [&odd["region"], &odd["parent"], &odd["min_seconds"]],
        [&json!(ODD_NAME), &json!(1), &Value::Null]
    );
    assert_eq!(solve["parameters"], json!([{"name": "size", "value": 3}]));
    assert_eq!(solve["ratios"]["IPC"], json!({"self": 1.5, "total": 1.3}));

    let output = command(directory.path(), "report --tree --format CSV")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Events were lost."));
    let rows = csv::Reader::from_reader(&output.stdout[..]).into_deserialize();
    let rows: Vec<std::collections::HashMap<String, String>> = rows.map(Result::unwrap).collect();
    for field in [
        "self_seconds",
        "share",
        "visits",
        "line",
        "slowest_thread_seconds",
    ] {
        assert_eq!(rows[1][field], solve[field].to_string());
    }
    assert_eq!(
        [&rows[1]["parameters"], &rows[1]["self:IPC (estimated)"]],
        ["size=3", "1.5"]
    );
    assert_eq!(rows[2]["region"], format!("'{ODD_NAME}"));
}

#[test]
fn top_keeps_the_heaviest_paths_and_says_what_it_left_out() {
    let directory = tempdir().unwrap();
    write_profile(directory.path(), 50);
    let text = succeeds(&mut command(directory.path(), "report --tree --top 3"));
    assert!(
        text.contains("=cmd") && text.contains("--all shows 50 more rows."),
        "{text}"
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let directory = tempdir().unwrap();
    write_profile(directory.path(), 5000);
    for format in ["text", "json", "csv"] {
        let mut command = command(
            directory.path(),
            &format!("report --tree --format {format}"),
        );
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"),
            "{format}"
        );
    }
}

#[test]
fn the_newest_experiment_is_the_default() {
    let directory = with_profile();
    write_profile(&directory.path().join("zebra"), 0);
    let older = File::open(directory.path().join("zebra/profile.cubex")).unwrap();
    older
        .set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
    assert!(succeeds(&mut command(directory.path(), "report")).contains("Experiment run\n"));
}

#[test]
fn errors_say_what_to_do() {
    let directory = tempdir().unwrap();
    let here = directory.path();
    fails(here, "report", "there is no experiment in this directory");
    fails(here, "report absent", "cannot open absent");
    fs::create_dir_all(here.join("dead/partitur.spool")).unwrap();
    fails(here, "report", "dead has no results: no process has left");
    fs::write(here.join("a.cubex"), "text").unwrap();
    fails(here, "report .", "a.cubex: not a CUBE4 profile");
    fs::write(here.join("b.CUBEX"), "").unwrap();
    fails(here, "report .", "2 .cubex files");

    write_profile(&here.join("dead"), 0);
    assert!(succeeds(&mut command(here, "report dead")).starts_with("warning: dead is unfinished"));
    fails(
        here,
        "export --to otf2 dead/profile.cubex out",
        "PARTITUR_ENABLE_TRACING",
    );
    assert!(!here.join("out").exists());
}

#[test]
fn a_trace_and_its_exports_give_the_same_report() {
    let directory = with_trace();
    let report = |of: &str| {
        succeeds(&mut command(
            directory.path(),
            &format!("report --format csv {of}"),
        ))
    };
    assert!(report("run").contains("\nsolve,,,2,4.0,4.0,1.0,2.0,2.0,2.0,1,4.0,,,,,false,false\n"));
    for line in [
        "cubex run first.cubex",
        "cubex first.cubex second.cubex",
        "otf2 run/traces.otf2 copy",
    ] {
        succeeds(&mut command(
            directory.path(),
            &format!("export --to {line}"),
        ));
        assert_eq!(report(line.rsplit(' ').next().unwrap()), report("run"));
    }
}

#[test]
fn export_replaces_nothing() {
    let directory = with_trace();
    let here = directory.path();
    let anchor = fs::read(here.join("run/traces.otf2")).unwrap();
    std::os::unix::fs::symlink("elsewhere", here.join("link")).unwrap();
    for output in ["run", "run/traces.otf2", "run/traces", "link", "."] {
        for format in ["cubex", "otf2"] {
            fails(
                here,
                &format!("export --to {format} run {output}"),
                "exists already",
            );
        }
    }
    assert_eq!(fs::read(here.join("run/traces.otf2")).unwrap(), anchor);
    assert!(!here.join("elsewhere").exists());
}

#[test]
fn a_damaged_trace_gives_what_it_can_and_a_failure() {
    let directory = with_trace();
    let here = directory.path();
    File::options()
        .write(true)
        .open(here.join("run/traces/0.evt"))
        .unwrap()
        .set_len(45)
        .unwrap();
    fails(here, "report run", "warning: the trace is damaged");
    fails(
        here,
        "export --to cubex run part.cubex",
        "0.evt: the file is cut off",
    );
    let text = succeeds(&mut command(here, "report part.cubex"));
    assert!(
        text.starts_with("warning: the trace is damaged") && text.contains("ran for 2.00 s"),
        "{text}"
    );

    fs::write(here.join("run/traces.def"), "junk").unwrap();
    for format in ["cubex", "otf2"] {
        fails(
            here,
            &format!("export --to {format} run none"),
            "traces.def",
        );
        assert!(!here.join("none").exists());
    }
}

#[test]
fn ranks_are_compared_without_the_threads_that_never_call_mpi() {
    // Ranks 0, 1 and 5 run for 10 s and wait for 6, 5 and 1 s; each has an idle helper thread.
    let definitions = Definitions {
        metrics: vec![Metric::visits(), Metric::time()],
        regions: vec![
            Region::new("app"),
            Region {
                paradigm: "mpi".into(),
                ..Region::new("MPI_Barrier")
            },
        ],
        call_nodes: vec![CallNode::new(None, 0), CallNode::new(Some(0), 1)],
        system_nodes: vec![SystemNode::new(None, "node", "host")],
        location_groups: [0, 1, 5]
            .map(|rank| LocationGroup::process(0, rank, "rank"))
            .into(),
        locations: (0..6)
            .map(|column| Location::thread(column / 2, column as u64 % 2, "thread"))
            .collect(),
        ..Definitions::default()
    };
    let directory = tempdir().unwrap();
    let file = File::create(directory.path().join("profile.cubex")).unwrap();
    let mut writer = Writer::new(file, &definitions).unwrap();
    let times = [
        [10.0, 0.0, 10.0, 0.0, 10.0, 0.0],
        [6.0, 0.0, 5.0, 0.0, 1.0, 0.0],
    ];
    writer
        .write_metric(0, |_, row| {
            row.copy_from_slice(&[1_u64, 0, 1, 0, 1, 0]);
            Ok(())
        })
        .unwrap();
    writer
        .write_metric(1, |node, row| {
            row.copy_from_slice(&times[node]);
            Ok(())
        })
        .unwrap();
    writer.finish().unwrap();

    let json: Value = succeeds(&mut command(directory.path(), "report --format json"))
        .parse()
        .unwrap();
    let barrier = &json["regions"][1];
    let fields = [
        "region",
        "rank_min_seconds",
        "rank_mean_seconds",
        "rank_max_seconds",
        "slowest_rank",
    ];
    assert_eq!(
        fields.map(|field| barrier[field].clone()),
        [
            json!("MPI_Barrier"),
            json!(1.0),
            json!(4.0),
            json!(6.0),
            json!(0)
        ]
    );
    let text = succeeds(&mut command(directory.path(), "report"));
    assert!(
        text.contains("Rank 5 is the slowest, with 9.00 s outside MPI"),
        "{text}"
    );
}

#[test]
fn json_has_nothing_that_a_terminal_would_obey() {
    let json = succeeds(&mut command(with_profile().path(), "report --format json"));
    assert!(
        json.contains("\\u009b2J") && !json.contains('\u{9b}'),
        "{json}"
    );
}

#[test]
fn the_other_half_of_an_experiment_is_offered() {
    let directory = with_profile();
    let here = directory.path();
    fs::write(here.join("run/traces.otf2"), "").unwrap();
    fails(here, "waits run/profile.cubex", "name its directory");
    fs::write(here.join("run/profile.cubex"), "cut").unwrap();
    fails(here, "report run", "name run/traces.otf2");
}
