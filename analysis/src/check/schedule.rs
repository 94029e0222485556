//! Decides which locations are read alone and which together, and reads them in parallel.
//!
//! Requests, tasks, windows and files belong to a process, so their rules need the events
//! of its threads in order of time. Merging is slower and serial, though. Each location therefore
//! starts alone, and is put off for a merged reading only when it turns out to have such an event.

use std::ops::ControlFlow::{Break, Continue};

use foldhash::HashMap;
use partitur_otf2::{Archive, LocationGroupId, LocationId, LocationType, def};
use rayon::prelude::*;

use super::catalog::Catalog;
use super::location::{Location, NeedsProcess};
use super::process::Process;
use super::totals::Totals;

/// A merged reading may hold a file open for each location; the usual limit is 1024.
const LOCATIONS_AT_ONCE: usize = 256;

pub fn check_locations(archive: &Archive, catalog: &Catalog<'_>) -> Totals {
    let ids = catalog.definitions.location_ids();
    let locations: Vec<_> = ids
        .iter()
        .filter_map(|&id| catalog.definitions.location(id))
        .collect();
    let mut threads = HashMap::<LocationGroupId, usize>::default();
    for location in locations
        .iter()
        .filter(|location| location.kind != LocationType::METRIC)
    {
        *threads.entry(location.group).or_default() += 1;
    }
    let mut totals = locations
        .par_iter()
        .map(|location| {
            let has_company =
                location.group.defined().is_some() && threads.get(&location.group) > Some(&1);
            read_alone(
                archive,
                catalog,
                location,
                (!has_company).then(Process::default),
            )
        })
        .reduce(Totals::default, Totals::merge);

    let mut postponed = std::mem::take(&mut totals.postponed);
    postponed.sort_unstable_by_key(|location| (location.group, location.id));
    let mut processes = postponed.chunk_by(|a, b| a.group == b.group).peekable();
    while let Some(first) = processes.next() {
        let (mut batch, mut size) = (vec![first], first.len());
        while let Some(process) =
            processes.next_if(|process| size + process.len() <= LOCATIONS_AT_ONCE)
        {
            size += process.len();
            batch.push(process);
        }
        let read = batch.par_iter().map(|&process| match process {
            [only] => read_alone(archive, catalog, only, Some(Process::default())),
            _ => read_together(archive, catalog, process),
        });
        totals = totals.merge(read.reduce(Totals::default, Totals::merge));
    }
    totals
}

fn read_alone(
    archive: &Archive,
    catalog: &Catalog<'_>,
    definition: &def::Location,
    mut process: Option<Process>,
) -> Totals {
    let mut location = Location::new(catalog, definition);
    let read = archive.events(definition.id).and_then(|mut events| {
        events.try_for_each(
            #[inline(always)]
            |record| location.event(&record, process.as_mut()),
        )
    });
    match read {
        Ok(Continue(())) => {}
        Ok(Break(NeedsProcess)) => {
            return Totals {
                postponed: vec![definition.clone()],
                ..Totals::default()
            };
        }
        Err(error) => location.cut_off(&error),
    }
    let shared = process.map(|process| process.finish(catalog, location.is_cut()));
    location.finish(archive).merge(shared.unwrap_or_default())
}

/// `definitions` are sorted by id.
fn read_together(
    archive: &Archive,
    catalog: &Catalog<'_>,
    definitions: &[def::Location],
) -> Totals {
    let ids: Vec<LocationId> = definitions.iter().map(|location| location.id).collect();
    let mut locations: Vec<_> = definitions
        .iter()
        .map(|location| Location::new(catalog, location))
        .collect();
    let (mut events, mut process) = (archive.merged_events(&ids), Process::default());
    loop {
        // By reference: moving a record costs as much as checking it.
        match &events.next() {
            Ok(Some(record)) => {
                let index = ids.partition_point(|&id| id < record.location);
                // It has its process, so it cannot ask for one.
                let _ = locations[index].event(record, Some(&mut process));
            }
            Ok(None) => break,
            Err(error) => {
                let layout = archive.layout();
                let is_damaged = |&id| {
                    [layout.events(id), layout.local_definitions(id)]
                        .iter()
                        .any(|path| error.path() == Some(path))
                };
                locations[ids.iter().position(is_damaged).unwrap_or(0)].cut_off(error);
                process.after_gap = true;
            }
        }
    }
    let shared = process.finish(catalog, locations.iter().any(Location::is_cut));
    locations
        .into_iter()
        .map(|location| location.finish(archive))
        .fold(shared, Totals::merge)
}
