//! pycubexr reads what we write, and we read what it does.

use std::path::{Path, PathBuf};
use std::process::Command;

use partitur_cube::*;
use serde_json::{Map, Value as Json, json};

use crate::generate::{COMMON_TYPES, Profile};

fn fields(value: Value) -> Vec<Json> {
    match value {
        Value::Signed(value) => vec![json!(value)],
        Value::Unsigned(value) => vec![json!(value)],
        Value::Double(value) => vec![json!(value)],
        Value::Rate { amount, time } => vec![json!(amount), json!(time)],
        Value::Complex { real, imaginary } => vec![json!(real), json!(imaginary)],
        Value::TauAtomic {
            count,
            min,
            max,
            sum,
            sum_of_squares,
        } => {
            vec![
                json!(count),
                json!(min),
                json!(max),
                json!(sum),
                json!(sum_of_squares),
            ]
        }
        Value::Doubles(values) => values.into_iter().map(Json::from).collect(),
        other => unreachable!("pycubexr does not read {other:?}"),
    }
}

/// What `dump.py` prints for one profile.
fn dump(reader: &Reader) -> Json {
    let Definitions {
        metrics,
        regions,
        call_nodes,
        locations,
        ..
    } = reader.definitions();
    let rows = |metric: usize| {
        if matches!(
            metrics[metric].value_type,
            ValueType::Histogram(_) | ValueType::ScaleFunction
        ) {
            return Json::Null;
        }
        let mut rows = reader.rows(metric).unwrap();
        let row = |node: usize| {
            let values = rows.get(node).unwrap()?.values();
            Some((node.to_string(), values.flat_map(fields).collect::<Json>()))
        };
        (0..call_nodes.len())
            .filter_map(row)
            .collect::<Map<_, _>>()
            .into()
    };
    let node = |node: &CallNode| {
        json!([
            node.parent,
            regions[node.region].name,
            node.parameters.len()
        ])
    };
    json!({
        "nodes": call_nodes.iter().map(node).collect::<Json>(),
        "locations": locations.iter().map(|location| &*location.name).collect::<Json>(),
        "metrics": (0..metrics.len()).map(|m| (metrics[m].name.clone(), rows(m))).collect::<Map<_, _>>(),
    })
}

pub fn assert_pycubexr_agrees(paths: &[PathBuf]) {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cube/dump.py");
    let output = Command::new("python3")
        .arg(script)
        .args(paths)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let theirs: Vec<Json> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(theirs.len(), paths.len());
    for (path, theirs) in paths.iter().zip(theirs) {
        assert_eq!(
            dump(&Reader::open(path).unwrap()),
            theirs,
            "{}",
            path.display()
        );
    }
}

fn shared() -> Option<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    if !shared.exists() {
        eprintln!("skipped: {} is absent", shared.display());
    }
    shared.exists().then_some(shared)
}

#[test]
fn pycubexr_reads_our_profiles() {
    let directory = tempfile::tempdir().unwrap();
    let write = |seed| {
        let path = directory.path().join(format!("{seed}.cubex"));
        std::fs::write(&path, Profile::random(seed, &COMMON_TYPES, 1).to_bytes()).unwrap();
        path
    };
    assert_pycubexr_agrees(&(0..6).map(write).collect::<Vec<_>>());
}

#[test]
fn public_profiles_read_as_in_pycubexr() {
    let Some(shared) = shared() else { return };
    let paths = [
        "samples/extrap-threaded/cube-example1.cubex",
        "samples/pycubexr-bt-mz/cube4.8_with_checksum_bug.cubex",
        "samples/pycubexr-call-tree/call_tree_test.cubex",
        "samples/pycubexr-values/cube-values_example.cubex",
        "reference/mpi/scorep-6.0/profile.cubex",
        "reference/openmp/scorep-6.0/profile.cubex",
        "reference/pthread/scorep-6.0/profile.cubex",
    ];
    assert_pycubexr_agrees(&paths.map(|path| shared.join(path)));
}

#[test]
fn public_profiles_that_pycubexr_cannot_read() {
    let Some(shared) = shared() else { return };
    let value = |reader: &Reader, metric: &str, node: usize| {
        let mut rows = reader
            .rows(reader.definitions().find_metric(metric).unwrap())
            .unwrap();
        rows.get(node).unwrap().unwrap().values().next().unwrap()
    };

    let types = Reader::open(shared.join("samples/pycubexr-values/cube-values_example.cubex"));
    let types = types.unwrap();
    let Value::ScaleFunction { terms, .. } = value(&types, "SCALE_FUNC3", 0) else {
        panic!()
    };
    assert_eq!(
        terms[0],
        ScaleTerm {
            factor: 2.0,
            numerator: 2,
            denominator: 3,
            log_power: 4
        }
    );
    let Value::Histogram { min, max, bins } = value(&types, "HISTOGRAM5", 0) else {
        panic!()
    };
    assert!(min <= max && bins.len() == 5);

    // A phase is a second root.
    for language in ["c", "fortran"] {
        let path = shared.join(format!(
            "reference/user-{language}/scorep-6.0/profile.cubex"
        ));
        let reader = Reader::open(path).unwrap();
        let phase = reader.call_tree().roots().nth(1).unwrap();
        assert_eq!(value(&reader, "visits", phase), Value::Unsigned(2));
        assert_eq!(
            value(&reader, "time", phase)
                .as_f64()
                .map(|time| time < 1e-4),
            Some(true)
        );
    }
}
