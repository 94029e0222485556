//! Reads all of a trace and checks that it is consistent.
//!
//! ```no_run
//! use partitur_analysis::check::{Severity, check};
//!
//! let report = check(&partitur_otf2::Archive::open("traces.otf2")?);
//! for tally in report.findings.tallies().filter(|tally| tally.severity == Severity::Fault) {
//!     println!("{}: {} times, first at {}", tally.rule, tally.count, tally.examples[0].place);
//! }
//! # Ok::<(), partitur_otf2::Error>(())
//! ```

mod calls;
mod catalog;
mod definitions;
mod findings;
mod io;
mod judge;
mod location;
mod locks;
mod messages;
mod metrics;
mod mpi;
mod notes;
mod process;
mod program;
mod rma;
mod rules;
mod schedule;
mod snapshots;
mod stack;
mod tasks;
mod threads;
mod totals;

pub use findings::{Finding, Findings, Moment, Place, Tally};
pub use rules::{Rule, Severity};

use partitur_otf2::{Archive, Definitions};

use catalog::Catalog;
use judge::Judge;

/// What was read, and what was found.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The number of global definitions.
    pub definitions: u64,
    /// The number of locations.
    pub locations: u64,
    /// The number of events.
    pub events: u64,
    /// The number of sends that were matched with a receive.
    pub messages: u64,
    /// The number of snapshots, summed over the locations.
    pub snapshots: u64,
    /// The number of markers.
    pub markers: u64,
    /// The number of thumbnails.
    pub thumbnails: u64,
    /// The faults and remarks.
    pub findings: Findings,
}

/// Checks an archive, on all of rayon's threads. Damage is a finding; the rest is still checked.
pub fn check(archive: &Archive) -> Report {
    let mut definitions = Definitions::default();
    let read = archive.global_definitions().and_then(|mut records| {
        records.try_for_each(|record| record.map(|record| definitions.push(record)))
    });
    let catalog = Catalog::new(archive.anchor(), &definitions, read.is_ok());
    let mut judge = Judge::new(&catalog);
    if let Err(error) = read {
        judge
            .findings
            .add(Rule::Unreadable, Place::Trace, format_args!("{error}"));
    }
    let totals = schedule::check_locations(archive, &catalog);
    let (events, snapshots) = (totals.events, totals.snapshots);
    definitions::check(&mut judge);
    let markers = notes::check_markers(archive, &mut judge);
    let thumbnails = notes::check_thumbnails(archive, &mut judge);
    judge.place = Place::Event;
    let messages = totals.check(&mut judge);
    Report {
        definitions: definitions.records().len() as u64,
        locations: definitions.location_ids().len() as u64,
        events,
        messages,
        snapshots,
        markers,
        thumbnails,
        findings: judge.findings,
    }
}
