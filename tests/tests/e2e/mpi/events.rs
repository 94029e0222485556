//! The events and byte counts of each family of calls.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use partitur_tests::{Mpi, Profile, Scratch, otf2_print, shared};

use super::listing::events;
use super::{check, quiet};

/// For each kind of event, the metrics that its last values add to.
fn metrics_of(event: &str) -> &'static [&'static str] {
    match event {
        "MPI_SEND" | "MPI_ISEND" => &["bytes_sent"],
        "MPI_RECV" | "MPI_IRECV" => &["bytes_received"],
        "MPI_COLLECTIVE_END" | "NON_BLOCKING_COLLECTIVE_COMPLETE" => {
            &["bytes_sent", "bytes_received"]
        }
        "RMA_PUT" => &["bytes_put"],
        "RMA_GET" => &["bytes_get"],
        "RMA_ATOMIC" => &["bytes_put", "bytes_get"],
        "IO_OPERATION_COMPLETE" => &["io_bytes"],
        _ => &[],
    }
}

/// By region and metric.
type Bytes = BTreeMap<(String, String), u64>;

fn bytes_in_events(events: &[String]) -> Bytes {
    let mut bytes = Bytes::new();
    for event in events {
        let words: Vec<_> = event.split([':', ' ']).collect();
        for (metric, value) in metrics_of(words[2]).iter().rev().zip(words.iter().rev()) {
            *bytes
                .entry((words[0].into(), metric.to_string()))
                .or_default() += value.parse::<u64>().unwrap();
        }
    }
    bytes.retain(|_, sum| *sum > 0);
    bytes
}

fn bytes_in_profile(profile: &Profile, rank: usize) -> Bytes {
    let mut bytes = Bytes::new();
    for node in &profile.nodes {
        for (metric, values) in node
            .stored
            .iter()
            .filter(|(metric, _)| metric.contains("bytes"))
        {
            let metric = metric
                .trim_end_matches("_read")
                .trim_end_matches("_written");
            *bytes
                .entry((node.region.clone(), metric.into()))
                .or_default() += values[rank] as u64;
        }
    }
    bytes.retain(|_, sum| *sum > 0);
    bytes
}

/// Holds the trace and the profile against what a program says that it does.
fn expect(source: &str, ranks: usize) -> [Scratch; 2] {
    Mpi::ALL.map(|mpi| {
        let scratch = Scratch::new();
        quiet(
            mpi.measure(&scratch, ranks, mpi.compile(&scratch, source, &[]))
                .ok(),
        );
        check(&scratch);
        let profile = scratch.profile();
        if mpi == Mpi::Open {
            let untraced = Scratch::new();
            let program = scratch.join(Path::new(source).file_stem().unwrap());
            quiet(
                mpi.measure(&untraced, ranks, program)
                    .env("SCOREP_ENABLE_TRACING", "false")
                    .ok(),
            );
            let other = untraced.profile();
            (0..ranks).for_each(|rank| {
                assert_eq!(
                    bytes_in_profile(&other, rank),
                    bytes_in_profile(&profile, rank)
                )
            });
        }
        for rank in 0..ranks {
            let stated = fs::read_to_string(scratch.join(format!("expected.{rank}"))).unwrap();
            let mut missing = Vec::new();
            let mut found = events(&scratch.experiment().join("traces.otf2"), rank as u64);
            assert_eq!(
                bytes_in_profile(&profile, rank),
                bytes_in_events(&found),
                "{mpi:?}, rank {rank}"
            );
            for (call, events) in stated.lines().filter_map(|line| line.split_once(": ")) {
                for event in events.split("; ").filter(|event| !event.is_empty()) {
                    let event = format!("{call}: {event}");
                    match found.iter().position(|other| *other == event) {
                        Some(index) => _ = found.remove(index),
                        None => missing.push(event),
                    }
                }
            }
            assert!(
                missing.is_empty() && found.is_empty(),
                "{mpi:?}, rank {rank}\nmissing: {missing:#?}\nunexpected: {found:#?}"
            );
        }
        scratch
    })
}

#[test]
fn point_to_point() {
    for scratch in expect("mpi/messages.c", 2) {
        assert_eq!(
            scratch.trace().properties["OTF2::MPI_COMMUNICATION_COMPLETE"],
            "true"
        );
    }
}

#[test]
fn collectives() {
    expect("mpi/collectives.c", 3);
}

#[test]
fn communicators() {
    let [scratch, _] = expect("mpi/communicators.c", 3);
    // OTF2's Python module cannot read the definition of any inter-communicator.
    let definitions = otf2_print(scratch.experiment().join("traces.otf2"), &["-G"]);
    let named = |name: &str| {
        let lines = definitions.lines().filter(|line| line.starts_with("COMM "));
        lines
            .filter(|line| line.contains(&format!("Name: {name:?}")))
            .collect::<Vec<_>>()
    };
    assert!(named("later")[0].contains("Parent: \"reversed\""));
    assert_eq!(named("alone").len(), 1, "one definition serves all ranks");
}

#[test]
fn one_sided() {
    expect("mpi/windows.c", 2);
}

#[test]
fn files() {
    let [scratch, _] = expect("mpi/files.c", 2);
    assert_eq!(
        scratch.profile().node("MPI_File_read").stored["io_bytes_read"],
        [12.0; 2]
    );
    assert_eq!(scratch.trace().of_kind("IoCreateHandle").count(), 2);
}

#[test]
fn the_reference_program_gives_what_scorep_gives() {
    let Some(reference) = shared("reference/mpi") else {
        return;
    };
    let (scratch, theirs) = (Scratch::new(), reference.join("scorep-6.0"));
    let program = Mpi::Open.compile(&scratch, reference.join("mpi.c"), &[]);
    quiet(Mpi::Open.measure(&scratch, 2, program).ok());
    let profiles = [
        scratch.profile(),
        Profile::read(theirs.join("profile.cubex")),
    ];
    for rank in 0..2 {
        let mut ours = events(&scratch.experiment().join("traces.otf2"), rank);
        // These events are younger than that version.
        ours.retain(|event| !event.starts_with("MPI_Comm_"));
        assert_eq!(ours, events(&theirs.join("traces.otf2"), rank));
        assert_eq!(
            bytes_in_profile(&profiles[0], rank as usize),
            bytes_in_profile(&profiles[1], rank as usize)
        );
    }
    for node in profiles[1]
        .nodes
        .iter()
        .filter(|node| node.paradigm == "mpi")
    {
        let ours = profiles[0].node(&node.region);
        assert_eq!(
            (&ours.role, &ours.file, ours.visits()),
            (&node.role, &node.file, profiles[1].visits(&node.region))
        );
    }
}

#[test]
fn errors_stay_the_programs_and_pcontrol_switches_recording() {
    for mpi in Mpi::ALL {
        let scratch = Scratch::new();
        let run = mpi.measure(&scratch, 1, mpi.compile(&scratch, "mpi/control.c", &[]));
        quiet(run.env("SCOREP_MPI_ENABLE_GROUPS", "default,xreqtest").ok());
        assert_eq!(
            events(&scratch.experiment().join("traces.otf2"), 0),
            [
                "MPI_Bcast: MPI_COLLECTIVE_END BCAST world NONE 0 0",
                "MPI_Irecv: MPI_IRECV_REQUEST",
                "MPI_Test: MPI_REQUEST_TEST",
                ": MEASUREMENT_ON_OFF OFF",
                ": MEASUREMENT_ON_OFF ON",
                "MPI_Send: MPI_SEND 0 world 1 4",
                "MPI_Send: MPI_SEND 0 world 2 8",
                "MPI_Waitall: MPI_IRECV 0 world 1 4",
            ]
        );
        assert_eq!(
            scratch.trace().properties["OTF2::MPI_COMMUNICATION_COMPLETE"],
            "false"
        );
        scratch.partitur("check experiment").ok();
    }
}

#[test]
fn groups_take_calls_away_and_filters_only_their_regions() {
    let (scratch, mpi) = (Scratch::new(), Mpi::Open);
    let filter = scratch.write(
        "filter",
        "SCOREP_REGION_NAMES_BEGIN EXCLUDE * MPI_Sendr* SCOREP_REGION_NAMES_END",
    );
    let run = mpi
        .measure(&scratch, 2, mpi.compile(&scratch, "mpi/ring.c", &[]))
        .arg("3");
    quiet(
        run.env("SCOREP_MPI_ENABLE_GROUPS", "Default ~COLL ~cg")
            .env("SCOREP_FILTERING_FILE", filter)
            .ok(),
    );
    assert_eq!(
        scratch.profile().call_paths(),
        [("MPI_Init", 2), ("MPI_Finalize", 2)].into()
    );
    let trace = scratch.trace();
    assert_eq!(
        (
            trace.of_kind("MpiRecv").count(),
            trace.of_kind("MpiCollectiveEnd").count()
        ),
        (6, 0)
    );
    assert!(check(&scratch).contains(" 6 matched messages"));
}
