//! A profile computed from a trace equals the one that was recorded with it.

use std::collections::BTreeMap;
use std::path::Path;

use partitur_analysis::replay::Replayed;
use partitur_cube::Reader;
use partitur_otf2::Archive;
use partitur_tests::{Scratch, shared};

/// Each row that is not all zeros, by call path and metric.
type Rows = BTreeMap<(String, String), Vec<f64>>;

fn rows(profile: &Reader, with_parameters: bool) -> Rows {
    let definitions = profile.definitions();
    let mut paths: Vec<String> = Vec::new();
    for node in &definitions.call_nodes {
        let mut path = node
            .parent
            .map_or(String::new(), |parent| paths[parent].clone());
        let region = &definitions.regions[node.region];
        path += &format!("/{}", region.name);
        // A sample can hit a function just outside the region of its name.
        if region.paradigm == "sampling" {
            path.push('~');
        }
        for parameter in node.parameters.iter().filter(|_| with_parameters) {
            path += &format!(" {}={}", parameter.name, parameter.value);
        }
        paths.push(path);
    }
    let mut all = Rows::new();
    for (index, metric) in definitions.metrics.iter().enumerate() {
        let mut rows = profile.rows(index).unwrap();
        for (node, path) in paths.iter().enumerate() {
            let values = rows
                .get(node)
                .unwrap()
                .into_iter()
                .flat_map(|row| row.values());
            let values: Vec<f64> = values.map(|value| value.as_f64().unwrap()).collect();
            if values.iter().any(|&value| value != 0.0) {
                assert!(
                    all.insert((path.clone(), metric.name.clone()), values)
                        .is_none(),
                    "{path}"
                );
            }
        }
    }
    all
}

fn recorded_and_replayed(experiment: &Path) -> [Reader; 2] {
    let replayed = Replayed::of(&Archive::open(experiment).unwrap()).unwrap();
    assert!(replayed.damage.is_empty());
    [
        Reader::open(experiment.join("profile.cubex")).unwrap(),
        replayed.to_reader().unwrap(),
    ]
}

/// `tolerance` is relative.
fn assert_close([recorded, replayed]: &[Rows; 2], tolerance: f64) {
    assert!(recorded.len() > 4);
    for key in recorded.keys().chain(replayed.keys()) {
        let (a, b) = (recorded.get(key), replayed.get(key));
        let is_close = |(a, b): (&Vec<f64>, &Vec<f64>)| {
            a.len() == b.len()
                && a.iter()
                    .zip(b)
                    .all(|(a, b)| (a - b).abs() <= tolerance * a.abs())
        };
        assert!(
            a.zip(b).is_some_and(is_close),
            "{key:?}: recorded {a:?}, replayed {b:?}"
        );
    }
}

/// Fails the test unless an experiment's trace gives its profile, parameters included.
pub fn assert_rebuilt(experiment: &Path) {
    let profiles = recorded_and_replayed(experiment);
    assert_close(
        &profiles.each_ref().map(|profile| rows(profile, true)),
        1e-9,
    );
}

/// The same for times and samples alone, between ranks whose clocks were brought in line.
pub fn assert_samples_rebuilt(experiment: &Path) {
    let mut profiles = recorded_and_replayed(experiment).map(|profile| rows(&profile, true));
    for rows in &mut profiles {
        rows.retain(|(_, metric), _| ["visits", "time", "hits"].contains(&&**metric));
    }
    assert_close(&profiles, 0.01);
}

#[test]
fn our_profiles_are_rebuilt_exactly() {
    for seed in 0..8 {
        let scratch = Scratch::new();
        scratch
            .measure(env!("CARGO_BIN_EXE_random_events"))
            .arg(seed.to_string())
            .ok();
        let profiles = recorded_and_replayed(&scratch.experiment());
        assert_close(&profiles.each_ref().map(|profile| rows(profile, true)), 0.0);
        let [recorded, replayed] = profiles.each_ref().map(Reader::definitions);
        assert_eq!(recorded.regions, replayed.regions);
        assert_eq!(recorded.metrics, replayed.metrics);
        assert_eq!(recorded.system_nodes, replayed.system_nodes);
        assert_eq!(recorded.locations, replayed.locations);
        assert_eq!(recorded.topologies, replayed.topologies);
    }
}

/// The rows of one of Score-P's experiments, less the minima and maxima that it makes up for
/// threads that never visited a call path.
fn scorep_rows(name: &str, with_parameters: bool) -> Option<[Rows; 2]> {
    let profiles = recorded_and_replayed(&shared(&format!("reference/{name}/scorep-6.0"))?);
    let [theirs, ours] = profiles.each_ref().map(Reader::definitions);
    assert_eq!(
        (&theirs.locations, &theirs.system_nodes),
        (&ours.locations, &ours.system_nodes)
    );
    assert_eq!(theirs.topologies, ours.topologies);
    Some(profiles.map(|profile| {
        let mut rows = rows(&profile, with_parameters);
        let all = rows.clone();
        rows.retain(|(path, metric), values| {
            if metric.ends_with("_time") {
                let Some(visits) = all.get(&(path.clone(), "visits".into())) else {
                    return false;
                };
                values
                    .iter_mut()
                    .zip(visits)
                    .for_each(|(value, visits)| *value *= visits.min(1.0));
            }
            true
        });
        rows
    }))
}

/// Replaces `old` in every path; a path that then exists twice keeps the later rows.
fn rename(rows: &mut Rows, old: &str, new: &str) {
    let renamed = rows.extract_if(.., |(path, _), _| path.contains(old));
    let renamed: Vec<_> = renamed
        .map(|((path, metric), row)| ((path.replace(old, new), metric), row))
        .collect();
    rows.extend(renamed);
}

#[test]
fn scoreps_mpi_profile_is_rebuilt() {
    // Its profile has parameters for one-sided calls, and times without the clock correction.
    let Some(rows) = scorep_rows("mpi", false) else {
        return;
    };
    assert!(rows[1].keys().any(|(_, metric)| metric == "bytes_get"));
    assert_close(&rows, 1e-2);
}

#[test]
fn scoreps_openmp_profile_is_rebuilt() {
    let Some(mut rows) = scorep_rows("openmp", true) else {
        return;
    };
    // It has what tasks call in a tree of its own, and we have that where the tasks ran.
    let mut cube_visits = [0.0; 2];
    for (rows, sum) in rows.iter_mut().zip(&mut cube_visits) {
        let apart = rows.extract_if(.., |(path, _), _| {
            path.contains("/TASKS") || path.ends_with("/cube")
        });
        let visits =
            apart.filter(|((path, metric), _)| path.ends_with("/cube") && metric == "visits");
        *sum = visits.flat_map(|(_, visits)| visits).sum();
    }
    assert_eq!(cube_visits, [4.0; 2]);
    assert_close(&rows, 1e-9);
}

#[test]
fn scoreps_pthread_profile_is_rebuilt() {
    let Some(mut rows) = scorep_rows("pthread", true) else {
        return;
    };
    // It puts threads under a node THREADS, which it counts as visited like the root above.
    for rows in &mut rows {
        rows.retain(|(path, _), _| path != "/pthread" && !path.ends_with("/THREADS"));
        rename(rows, "/THREADS", "");
    }
    assert_close(&rows, 1e-9);
}

#[test]
fn scoreps_user_profiles_are_rebuilt() {
    for name in ["user-c", "user-fortran"] {
        let Some(mut rows) = scorep_rows(name, true) else {
            return;
        };
        // A rewind takes a visit out of the trace and leaves a pause; a phase is also a root.
        let differs = ["/tried", "/MEASUREMENT OFF"];
        for rows in &mut rows {
            rows.retain(|(path, _), _| {
                path != "/phase" && !differs.iter().any(|end| path.ends_with(end))
            });
        }
        // It has instances as children, and numbers them in the order of its clusters.
        for (rows, instance) in rows.iter_mut().zip(["/instance=", " instance="]) {
            let is_dynamic = |(path, _): &(String, String)| path.contains("/dynamic");
            let dynamic: Rows = rows.extract_if(.., |key, _| is_dynamic(key)).collect();
            let visits = dynamic
                .keys()
                .filter(|(path, metric)| path.contains(instance) && metric == "visits");
            assert_eq!(visits.count(), 4);
        }
        assert_close(&rows, 1e-9);
    }
}
