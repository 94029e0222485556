//! `partitur print`: the records of a trace, one on each line.

mod filter;

use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::RangeInclusive;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use partitur_otf2::{
    Archive, Definition, Definitions, Event, Fields, LocalDefinition, MarkerRecord, Record,
    RecordReader, ThumbnailRecord,
};

use self::filter::Kinds;
use crate::experiment::ExperimentArg;
use crate::ranges::IdRange;
use crate::terminal::{self, safe};
use crate::time::{Time, TimeColumn};

/// List the events of a trace in the order of time, or its other records
///
/// An event's line is its time, its location, its kind and its fields. An id is followed by the
/// name of what it refers to, and a + begins an attribute.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,

    /// What to list
    #[arg(short, long, value_enum, value_name = "WHAT", default_value_t = Part::Events, ignore_case = true)]
    show: Part,

    /// Only these locations, such as 0,4-7; `--show definitions --kind location` lists them
    #[arg(short, long, value_name = "IDS", value_delimiter = ',')]
    location: Vec<IdRange>,

    /// Only from this time on, such as 1.5s or 20ms; a bare number is in the time column's unit
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<Time>,

    /// Only up to and including this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<Time>,

    /// Only these kinds of record, such as enter,leave or 'mpi*'
    #[arg(short, long, value_name = "KINDS", value_delimiter = ',')]
    kind: Vec<String>,

    /// Show times as ticks of the trace's clock, not as seconds from its start
    #[arg(long)]
    ticks: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Events,
    Definitions,
    /// Each location's mapping tables and clock offsets
    LocalDefinitions,
    Snapshots,
    Markers,
    Thumbnails,
    /// The producer, the chunk sizes and the properties
    Anchor,
}

impl Part {
    fn kinds(self) -> Vec<&'static str> {
        let tables: &[&[(u8, &str)]] = match self {
            Self::Events => &[Event::KINDS],
            Self::Definitions => &[Definition::KINDS],
            Self::LocalDefinitions => &[LocalDefinition::KINDS, Definition::KINDS],
            Self::Snapshots => &[&[(0, "SnapshotStart"), (0, "SnapshotEnd")], Event::KINDS],
            Self::Markers => &[MarkerRecord::KINDS],
            Self::Thumbnails => &[ThumbnailRecord::KINDS],
            Self::Anchor => &[],
        };
        tables
            .concat()
            .into_iter()
            .map(|(_, name)| name)
            .chain(["Unknown"])
            .collect()
    }
}

impl Args {
    /// A filter that did nothing would pass for one that matched everything.
    fn check_filters(&self) -> Result<()> {
        let is_timed = matches!(self.show, Part::Events | Part::Snapshots);
        ensure!(
            is_timed || (self.from.is_none() && self.to.is_none()),
            "--from and --to apply only to events and snapshots"
        );
        ensure!(
            is_timed || self.show == Part::LocalDefinitions || self.location.is_empty(),
            "--location applies only to events, snapshots and local definitions"
        );
        ensure!(
            self.show != Part::Anchor || self.kind.is_empty(),
            "--kind does not apply to the anchor"
        );
        Ok(())
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.check_filters()?;
    let kinds = Kinds::choose(&args.kind, &args.show.kinds())?;
    let experiment = args.experiment.find()?;
    let archive = experiment.require_trace()?.open()?;
    let mut printer = Printer {
        out: terminal::stdout(),
        definitions: Definitions::default(),
        kinds,
        errors: 0,
    };
    if args.show != Part::Anchor {
        printer.load_definitions(&archive)?;
    }
    printer.part(&archive, &args)?;
    printer.out.flush()?;
    ensure!(
        printer.errors == 0 && archive.damage().is_empty(),
        "the trace is damaged, so the list is incomplete"
    );
    Ok(ExitCode::SUCCESS)
}

/// The columns and the span of time of events and snapshots.
struct Timeline {
    column: TimeColumn,
    span: RangeInclusive<u64>,
    location_width: usize,
}

struct Printer {
    out: BufWriter<StdoutLock<'static>>,
    definitions: Definitions,
    kinds: Kinds,
    errors: u64,
}

impl Printer {
    /// Keeps what comes before any damage, which is enough to show most of a trace.
    fn load_definitions(&mut self, archive: &Archive) -> Result<()> {
        for definition in archive.global_definitions()? {
            if let Some(definition) = self.or_report(definition)? {
                self.definitions.push(definition);
            }
        }
        Ok(())
    }

    fn part(&mut self, archive: &Archive, args: &Args) -> Result<()> {
        let locations = filter::locations(&args.location, self.definitions.location_ids())?;
        let column = TimeColumn::new(self.definitions.clock(), args.ticks);
        let timeline = Timeline {
            span: column.span(args.from, args.to)?,
            column,
            location_width: locations.last().map_or(0, |id| id.to_string().len()),
        };
        // The two readers lend their records, so no iterator trait covers both.
        macro_rules! list {
            ($reader:expr) => {{
                let mut reader = $reader;
                if args.from.is_some() {
                    reader.seek_time(*timeline.span.start());
                }
                loop {
                    match self.or_report(reader.next())? {
                        Some(Some(record)) if record.time <= *timeline.span.end() => {
                            self.timed(&timeline, record)?
                        }
                        Some(_) => break Ok(()),
                        None => {}
                    }
                }
            }};
        }
        match args.show {
            Part::Events => list!(archive.merged_events(&locations)),
            Part::Snapshots => list!(archive.merged_snapshots(&locations)),
            Part::LocalDefinitions => locations
                .iter()
                .try_for_each(|&id| self.file(&format!("{id} "), archive.local_definitions(id))),
            Part::Markers => self.file("", archive.markers()),
            Part::Thumbnails => (0..archive.anchor().thumbnails).try_for_each(|number| {
                self.file(&format!("{number} "), Ok(archive.thumbnail(number)?))
            }),
            Part::Anchor => Ok(self.anchor(archive)?),
            Part::Definitions => {
                for definition in self
                    .definitions
                    .records()
                    .iter()
                    .filter(|record| self.kinds.has(record.name()))
                {
                    writeln!(self.out, "{}", self.definitions.describe(definition, &[]))?;
                }
                Ok(())
            }
        }
    }

    /// Ids in these files are not global ones, so they go without names.
    fn file<T: Fields>(
        &mut self,
        prefix: &str,
        records: partitur_otf2::Result<RecordReader<T>>,
    ) -> Result<()> {
        let nameless = Definitions::default();
        for record in self.or_report(records)?.into_iter().flatten() {
            if let Some(record) = self
                .or_report(record)?
                .filter(|record| self.kinds.has(record.name()))
            {
                writeln!(self.out, "{prefix}{}", nameless.describe(&record, &[]))?;
            }
        }
        Ok(())
    }

    fn timed(&mut self, timeline: &Timeline, record: Record<'_, impl Fields>) -> io::Result<()> {
        if record.time < *timeline.span.start() || !self.kinds.has(record.event.name()) {
            return Ok(());
        }
        let (time, width) = (timeline.column.show(record.time), timeline.location_width);
        let rest = self.definitions.describe(&record.event, record.attributes);
        writeln!(self.out, "{time} {:>width$} {rest}", record.location)
    }

    fn anchor(&mut self, archive: &Archive) -> io::Result<()> {
        let anchor = archive.anchor();
        let (major, minor, patch) = anchor.version;
        let rows: [(&str, &dyn std::fmt::Display); 11] = [
            ("version", &format!("{major}.{minor}.{patch}")),
            ("creator", &safe(&anchor.creator)),
            ("machine", &safe(&anchor.machine_name)),
            ("description", &safe(&anchor.description)),
            ("trace id", &format!("{:016x}", anchor.trace_id)),
            ("locations", &anchor.locations),
            ("definitions", &anchor.global_definitions),
            ("snapshots", &anchor.snapshots),
            ("thumbnails", &anchor.thumbnails),
            ("event chunk size", &anchor.event_chunk_size),
            ("definition chunk size", &anchor.definition_chunk_size),
        ];
        for (name, value) in rows {
            writeln!(self.out, "{name}: {value}")?;
        }
        anchor
            .properties
            .iter()
            .try_for_each(|(name, value)| writeln!(self.out, "{}: {}", safe(name), safe(value)))
    }

    /// Says what is damaged, after the lines that came before it, and carries on.
    fn or_report<T>(&mut self, result: partitur_otf2::Result<T>) -> io::Result<Option<T>> {
        if let Err(error) = &result {
            self.errors += 1;
            self.out.flush()?;
            writeln!(io::stderr(), "partitur: {}", safe(&error.to_string()))?;
        }
        Ok(result.ok())
    }
}
