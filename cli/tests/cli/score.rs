//! `partitur score`. The end-to-end tests hold its sizes against real traces.

use std::fs;

use partitur_analysis::score::filter::pattern;
use partitur_config::Filter;

use crate::calling::{command, fails, json, succeeds};
use crate::profiles::{Job, each};

fn job() -> Job {
    Job::new(2, 1)
        .path("solve", &[1.0; 2])
        .calls(100_000, 0)
        .path(" get(int) const", &[0.1, 0.0])
        .calls(1_000_000, 0)
        .path(" slow", &[5.0; 2])
        .calls(50_000, 0)
        .path(" rare", &[1e-6; 2])
        .calls(10, 0)
        .path(" MPI_Comm_rank", &[0.001; 2])
        .calls(100_000, 0)
}

#[test]
fn the_table_has_scoreps_groups_and_columns() {
    let directory = job().saved();
    fs::write(directory.path().join("f"), "\u{feff}SCOREP_REGION_NAMES_BEGIN\r\nEXCLUDE *\r\nINCLUDE solve\r\nSCOREP_REGION_NAMES_END\r\n").unwrap();
    let text = succeeds(&mut command(
        directory.path(),
        "score -r -f f -s visits run",
    ));
    let lines = Vec::from_iter(
        text.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")),
    );
    for line in [
        "Estimated aggregate size of event trace: 9375kB",
        "flt type max_buf[B] visits time[s] time[%] time/visit[us] region",
        "- ALL 30,000,240 1,500,020 12.10 100.0 8.07 ALL",
        "* COM 2,400,000 200,000 2.00 16.5 10.00 COM",
        "- MPI 2,400,000 200,000 0.00 0.0 0.01 MPI",
        "+ FLT 25,200,240 1,100,020 10.10 83.5 9.18 FLT",
        "+ USR 24,000,000 1,000,000 0.10 0.8 0.10 get(int) const",
    ] {
        assert!(
            lines.iter().any(|it| it == line),
            "{line} is not in\n{text}"
        );
    }
    let bytes = |line| json(directory.path(), line)["trace"]["bytes"].as_u64();
    assert!(bytes("score -c 2") > bytes("score -c 1") && bytes("score -c 1") > bytes("score"));
}

#[test]
fn criteria_choose_the_regions_and_no_earlier_filter_is_lost() {
    let directory = job().saved();
    let here = directory.path();
    fs::write(here.join("initial_scorep.filter"), "edited").unwrap();
    for (options, file, expected) in [
        ("-g run", "initial", &["get(int) const"][..]),
        (
            "-g timepervisit=200 run",
            "initial",
            &["get(int) const", "slow"],
        ),
        ("-g TimePerVisit=20,type=com", "initial", &["solve"]),
        (
            "-g bufferpercent=0,visits=20",
            "initial",
            &["get(int) const", "rare"],
        ),
        ("-g bufferabsolute=30", "initial", &[]),
        (
            "-g all run",
            "max",
            &["get(int) const", "rare", "slow", "solve"],
        ),
    ] {
        let promised = json(here, &format!("score {options}"));
        let score = json(here, &format!("score -s name -f {file}_scorep.filter"));
        let regions = each(&score["regions"], "region")
            .into_iter()
            .zip(each(&score["regions"], "filtered"));
        assert_eq!(
            Vec::from_iter(regions.filter(|(_, is)| **is == true).map(|(name, _)| name)),
            expected,
            "{options}"
        );
        assert_eq!(promised["generated"]["trace"], score["trace"]);
    }
    assert_eq!(
        fs::read_to_string(here.join("initial_scorep.filter.1")).unwrap(),
        "edited"
    );
}

#[test]
fn any_name_makes_a_pattern_that_matches_it_and_no_other() {
    let pieces = [
        "a", " ", "*", "?", "[", "]", "\\", "#", "\"", "!", "\n", "\t", "é", "“", "\u{a0}",
        "EXCLUDE", "include", "MANGLED",
    ];
    for [a, b, c] in (0..pieces.len().pow(3))
        .map(|n| [0, 1, 2].map(|digit| pieces[n / pieces.len().pow(digit) % pieces.len()]))
    {
        for name in [a.to_owned(), [a, b, c].concat()] {
            let text = format!(
                "SCOREP_REGION_NAMES_BEGIN EXCLUDE MANGLED {}\nSCOREP_REGION_NAMES_END",
                pattern(&name)
            );
            let (filter, warnings) = Filter::parse(text.as_bytes(), "f");
            let excludes = |name: &str| filter.excludes(name.as_bytes(), b"", b"");
            assert!(
                warnings.is_empty() && excludes(&name) && !excludes(&format!("{name}a")),
                "{text} {warnings:?}"
            );
        }
    }
}

#[test]
fn errors_say_what_to_do() {
    let directory = job().saved();
    let here = directory.path();
    fs::write(here.join("bad"), "EXCLUDE x").unwrap();
    fails(here, "score -f bad", "line 1");
    fails(here, "score -f absent", "absent");
    fails(here, "score -g bufferpercent=200", "from 0 to 100");
    fails(here, "score -g speed=1", "it takes all,");
    fails(here, "score -g absent", "cannot open absent");
    assert!(!here.join("initial_scorep.filter").exists());
}
