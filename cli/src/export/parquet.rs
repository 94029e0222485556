//! Parquet tables: events partitioned by location, and small tables that explain their ids.

use std::io::Result;
use std::path::Path;

use partitur_analysis::messages::{Numbered, Numbering};
use partitur_analysis::progress::Progress;
use partitur_analysis::replay::call_path_names;
use partitur_analysis::tour::{Sight, Spot, Tour};
use partitur_analysis::wording::SEPARATOR;
use partitur_otf2::{CollectiveRoot, Definition, Event, def};
use rayon::prelude::*;

use super::table::{Schema, Table};
use super::{Damage, readings};

const fn schema(
    name: &'static str,
    integers: &'static [&'static str],
    reals: &'static [&'static str],
    texts: &'static [&'static str],
) -> Schema {
    Schema {
        name,
        integers,
        reals,
        texts,
    }
}

const END: &[&str] = &[
    "time_ns",
    "path",
    "sender",
    "receiver",
    "communicator",
    "tag",
    "number",
    "bytes",
];

/// The partitioned tables, in the order of [`Kind`].
static EVENTS: [Schema; 6] = [
    schema(
        "calls",
        &["start_ns", "duration_ns", "self_ns", "depth", "path"],
        &[],
        &[],
    ),
    schema("sends", END, &[], &[]),
    schema("receives", END, &[], &[]),
    schema(
        "collectives",
        &[
            "time_ns",
            "path",
            "communicator",
            "root",
            "bytes_sent",
            "bytes_received",
        ],
        &[],
        &["operation"],
    ),
    schema("counters", &["time_ns", "path", "metric"], &["value"], &[]),
    schema("samples", &["time_ns", "path"], &[], &[]),
];

#[derive(Clone, Copy)]
enum Kind {
    Calls,
    Sends,
    Receives,
    Collectives,
    Counters,
    Samples,
}

static LOCATIONS: Schema = schema(
    "locations",
    &["location", "rank", "thread"],
    &[],
    &["name", "process"],
);
static PATHS: Schema = schema(
    "paths",
    &["path", "parent", "line"],
    &[],
    &["region", "call_path", "file", "paradigm", "role"],
);
static METRICS: Schema = schema("metrics", &["metric"], &[], &["name", "unit", "mode"]);
static COMMUNICATORS: Schema = schema("communicators", &["communicator"], &[], &["name"]);

/// Written as -1.
const NONE: u64 = u64::MAX;

/// The rows of a group, and those of one table's unwritten groups in one process.
const GROUP: usize = 1 << 17;
const MOST_ROWS: usize = 1 << 20;

pub fn write(directory: &Path, tour: &Tour, progress: &Progress) -> Result<Damage> {
    let ranks = (0..tour.groups.len() as u32).into_par_iter();
    let damage = ranks.map_init(
        || Numbering::new(tour.trace()),
        |numbering, rank| write_process(directory, tour, rank, numbering, progress),
    );
    let damage = damage.collect::<Result<Vec<_>>>()?.concat();
    write_definitions(directory, tour)?;
    Ok(damage)
}

/// The tables of one process's locations, each made with its first row.
struct Tables<'a> {
    directory: &'a Path,
    tour: &'a Tour<'a>,
    first_place: usize,
    tables: Vec<[Option<Box<Table>>; EVENTS.len()]>,
}

impl Tables<'_> {
    #[inline]
    fn of(&mut self, spot: Spot, kind: Kind) -> Result<&mut Table> {
        let rows = (MOST_ROWS / self.tables.len()).clamp(1024, GROUP);
        match &mut self.tables[spot.place as usize - self.first_place][kind as usize] {
            Some(table) => Ok(table),
            empty => {
                let (schema, place) = (
                    &EVENTS[kind as usize],
                    &self.tour.places[spot.place as usize],
                );
                let file = format!("{}/location={}/0.parquet", schema.name, place.location.id);
                Ok(empty.insert(Box::new(Table::new(
                    schema,
                    self.directory.join(file),
                    rows,
                )?)))
            }
        }
    }

    fn add_ends(&mut self, ends: &mut Vec<Numbered<Spot>>) -> Result<()> {
        for Numbered {
            is_send,
            channel,
            number,
            bytes,
            mark,
        } in ends.drain(..)
        {
            let [sender, receiver] = [channel.sender, channel.receiver]
                .map(|it| self.tour.rank(it).map_or(NONE, u64::from));
            let (comm, tag) = (channel.comm.0.into(), channel.tag.into());
            let row = [
                mark.time,
                mark.path.into(),
                sender,
                receiver,
                comm,
                tag,
                number,
                bytes,
            ];
            self.of(mark, if is_send { Kind::Sends } else { Kind::Receives })?
                .push(&row, &[], &[])?;
        }
        Ok(())
    }
}

fn write_process(
    directory: &Path,
    tour: &Tour,
    rank: u32,
    numbering: &mut Numbering<Spot>,
    progress: &Progress,
) -> Result<Damage> {
    let places = tour.places_of(rank..rank + 1);
    let mut tables = Tables {
        directory,
        tour,
        first_place: places.start,
        tables: places.map(|_| Default::default()).collect(),
    };
    let mut ends = Vec::new();
    let damage = tour.walk(rank..rank + 1, progress, |spot, sight| {
        let (time, path) = (spot.time, spot.path.into());
        match sight {
            Sight::Enter(_) => Ok(()),
            Sight::Leave { start, own, depth } => tables.of(spot, Kind::Calls)?.push(
                &[start, time - start, own, depth.into(), path],
                &[],
                &[],
            ),
            Sight::Sample(_) => tables
                .of(spot, Kind::Samples)?
                .push(&[time, path], &[], &[]),
            Sight::Other(&Event::Metric { metric, values }) => {
                readings(tour.trace(), metric, values).try_for_each(|(member, value)| {
                    tables.of(spot, Kind::Counters)?.push(
                        &[time, path, member.0.into()],
                        &[value],
                        &[],
                    )
                })
            }
            Sight::Other(
                &(Event::MpiCollectiveEnd {
                    op,
                    comm,
                    root,
                    sent,
                    received,
                }
                | Event::NonBlockingCollectiveComplete {
                    op,
                    comm,
                    root,
                    sent,
                    received,
                    ..
                }),
            ) => {
                let root = if root.0 < CollectiveRoot::THIS_GROUP.0 {
                    root.0.into()
                } else {
                    NONE
                };
                let row = [time, path, comm.0.into(), root, sent, received];
                tables
                    .of(spot, Kind::Collectives)?
                    .push(&row, &[], &[&op.to_string()])
            }
            Sight::Other(event) => {
                numbering.push(tour.groups[rank as usize], event, spot, &mut ends);
                tables.add_ends(&mut ends)
            }
        }
    });
    numbering.finish(&mut ends);
    let damage = damage?;
    tables.add_ends(&mut ends)?;
    tables
        .tables
        .into_iter()
        .flatten()
        .flatten()
        .try_for_each(|table| table.close())?;
    Ok(damage)
}

fn write_definitions(directory: &Path, tour: &Tour) -> Result<()> {
    let trace = tour.trace();
    let text = |string| trace.string(string).unwrap_or_default();
    let open = |schema: &'static Schema| {
        Table::new(
            schema,
            directory.join(schema.name).with_extension("parquet"),
            GROUP / 8,
        )
    };

    let mut table = open(&LOCATIONS)?;
    for place in &tour.places {
        let def::Location {
            id, name, group, ..
        } = *place.location;
        let numbers = [
            id.0,
            place.rank.into(),
            place.thread.map_or(NONE, u64::from),
        ];
        table.push(
            &numbers,
            &[],
            &[text(name), trace.name(group).unwrap_or_default()],
        )?;
    }
    table.close()?;

    let (mut table, paths, unknown) = (open(&PATHS)?, tour.paths(), def::Region::default());
    for (index, path) in paths.iter().enumerate() {
        let region = trace.region(path.region).unwrap_or(&unknown);
        let parent = path.parent.map_or(NONE, |parent| parent as u64);
        let (paradigm, role) = (region.paradigm.to_string(), region.role.to_string());
        let call_path = call_path_names(&paths, index).join(SEPARATOR);
        let texts = [&path.name, &call_path, text(region.file), &paradigm, &role];
        table.push(
            &[index as u64, parent, region.begin_line.into()],
            &[],
            &texts,
        )?;
    }
    table.close()?;

    let (mut metrics, mut communicators) = (open(&METRICS)?, open(&COMMUNICATORS)?);
    for definition in trace.records() {
        match *definition {
            Definition::MetricMember(def::MetricMember {
                id,
                name,
                unit,
                mode,
                ..
            }) => {
                metrics.push(
                    &[id.0.into()],
                    &[],
                    &[text(name), text(unit), &mode.to_string()],
                )?;
            }
            Definition::Comm(def::Comm { id, name, .. })
            | Definition::InterComm(def::InterComm { id, name, .. }) => {
                communicators.push(&[id.0.into()], &[], &[text(name)])?;
            }
            _ => {}
        }
    }
    metrics.close()?;
    communicators.close()
}
