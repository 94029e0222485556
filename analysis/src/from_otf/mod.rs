//! Converts an OTF 1 trace to OTF2.
//!
//! Streams are converted one after the other, so memory depends on the definitions and on what is
//! under way at one time, not on the number of events. A location's id is its process's token.

mod catalog;
mod counters;
mod definitions;
mod events;
mod files;
mod markers;
mod messages;
mod output;
mod processes;
mod timeline;

use std::io;
use std::path::Path;

use partitur_otf::{self as otf, Record, Trace};
use partitur_otf2::{Archive, Layout, Result};
use tempfile::TempDir;

use crate::check::{Findings, Report, Rule};
use catalog::Catalog;
use events::Converter;
use output::Output;

/// Writes `trace` as a new archive at `layout`.
///
/// The findings tell what has no counterpart in OTF2, and which faults of the trace had to be
/// mended. A damaged file is a finding too, and is converted up to the damage.
pub fn convert(trace: &Trace, name: &str, layout: Layout) -> Result<Findings> {
    let mut output = Output::create(layout)?;
    let streams = || trace.streams().iter().map(|stream| stream.id);
    let global_and_streams = || {
        [Trace::GLOBAL]
            .into_iter()
            .chain(streams().filter(|&id| id != Trace::GLOBAL))
    };

    let mut catalog = Catalog::default();
    for stream in global_and_streams() {
        for entry in records(trace, stream, stream == Trace::GLOBAL) {
            match entry {
                Ok(entry) => catalog.add(&mut output, stream, entry),
                Err(damage) => output.unreadable(&damage),
            }
        }
    }
    let mut converter = Converter::new(output, catalog, trace, name)?;
    for stream in streams() {
        converter.stream(stream, records(trace, stream, true))?;
    }
    for stream in global_and_streams() {
        converter.markers(records(trace, stream, false))?;
        skip::<otf::Snapshot>(trace, stream, &mut converter.output, "snapshot records");
        skip::<otf::Statistic>(trace, stream, &mut converter.output, "statistics records");
    }
    converter.finish()
}

/// A record, or a description of the damage that ends its file.
type Read<R> = Result<otf::Entry<R>, String>;

fn records<R: Record>(
    trace: &Trace,
    stream: u32,
    is_required: bool,
) -> impl Iterator<Item = Read<R>> {
    let (reader, failure) = match trace.read::<R>(stream) {
        Ok(None) if is_required => (
            None,
            Some(format!("{} is missing", trace.path::<R>(stream).display())),
        ),
        Ok(reader) => (reader, None),
        Err(error) => (None, Some(error.to_string())),
    };
    let entries = reader
        .into_iter()
        .flatten()
        .map(|entry| entry.map_err(|error| error.to_string()));
    entries.chain(failure.map(Err))
}

/// These only restate the events, but damage in them is still worth knowing.
fn skip<R: Record>(trace: &Trace, stream: u32, output: &mut Output, what: &'static str) {
    for entry in records::<R>(trace, stream, false) {
        match entry {
            Ok(_) => output.omit(what, 1),
            Err(damage) => output.unreadable(&damage),
        }
    }
}

/// Converts the trace with the master file `master`, which also names the program.
pub fn convert_file(master: &Path, layout: Layout) -> io::Result<Findings> {
    let trace = Trace::open(master).map_err(io::Error::other)?;
    Ok(convert(
        &trace,
        &master.file_stem().unwrap_or_default().to_string_lossy(),
        layout,
    )?)
}

/// An OTF 1 trace as an OTF2 archive in the temporary directory, for as long as this value lives.
pub struct Converted {
    /// The archive.
    pub archive: Archive,
    /// What [`convert`] found.
    pub findings: Findings,
    _directory: TempDir,
}

impl Converted {
    /// Converts the trace with the master file `master`.
    pub fn new(master: &Path) -> io::Result<Self> {
        let directory = tempfile::Builder::new().prefix("partitur-otf-").tempdir()?;
        let findings = convert_file(master, Layout::new(directory.path(), "traces"))?;
        Ok(Self {
            archive: Archive::open(directory.path())?,
            findings,
            _directory: directory,
        })
    }

    /// Checks the archive, and adds what the conversion found.
    pub fn check(self) -> Report {
        let mut report = crate::check::check(&self.archive);
        // The archive's warning only sums up the findings that are added here.
        report.findings.remove(Rule::RecorderWarning);
        report.findings.merge(self.findings);
        report
    }
}
