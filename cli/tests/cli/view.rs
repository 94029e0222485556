//! The data in a page of `partitur view`. The end-to-end tests open pages in a browser.

use std::io::Read;
use std::path::Path;

use base64::prelude::*;
use serde_json::Value;

use crate::calling::{command, json, succeeds};
use crate::profiles::Job;

fn page(directory: &Path) -> String {
    succeeds(&mut command(directory, "view -o -"))
}

fn section(page: &str, name: &str) -> Vec<u8> {
    let (_, rest) = page.split_once(&format!("id=\"section-{name}\">")).unwrap();
    let mut bytes = Vec::new();
    for line in rest.split_once('<').unwrap().0.lines() {
        let packed = BASE64_STANDARD.decode(line).unwrap();
        flate2::read::GzDecoder::new(&packed[..])
            .read_to_end(&mut bytes)
            .unwrap();
    }
    bytes
}

#[test]
fn a_worker_has_its_number_in_the_team_whichever_was_recorded_first() {
    let mut job = Job::new(1, 3)
        .path("!$omp parallel", &[2.0, 6.0, 4.0])
        .path(" !$omp barrier", &[4.0, 0.0, 2.0]);
    job.definitions.locations[1].name = "OMP thread 2".into();
    job.definitions.locations[2].name = "OMP thread 1".into();
    let directory = job.saved();
    assert_eq!(
        json(directory.path(), "report --thread 2")["split"]["computation"],
        6.0
    );

    let page = page(directory.path());
    let data: Value = serde_json::from_slice(&section(&page, "data")).unwrap();
    assert_eq!(data["findings"][0]["thread"], 2);
    assert_eq!(
        section(&page, "spread")[..12],
        [2_f32, 4.0, 6.0].map(f32::to_le_bytes).concat()
    );
}

#[test]
fn a_name_cannot_reverse_the_text_around_it() {
    let directory = Job::new(1, 1).path("a\u{202e}b", &[1.0]).saved();
    let data: Value = serde_json::from_slice(&section(&page(directory.path()), "data")).unwrap();
    assert_eq!(data["regions"][0]["name"], r"a\u{202e}b");
}
