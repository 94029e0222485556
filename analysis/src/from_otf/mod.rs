//! Converts an OTF 1 trace to OTF2.
//!
//! Streams are converted one after the other, so memory depends on the definitions and on what is
//! under way at one time, not on the number of events. A location's id is its process's token.

mod attributes;
mod catalog;
mod communicators;
mod converter;
mod counters;
mod definitions;
mod events;
mod files;
mod groups;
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
use converter::Converter;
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
        let damage = read(trace, stream, stream == Trace::GLOBAL, |entry| {
            catalog.add(&mut output, stream, entry.clone());
            Ok(())
        })?;
        output.unreadable(damage);
    }
    let mut converter = Converter::new(output, catalog, trace, name)?;
    for stream in streams() {
        converter.stream(trace, stream)?;
    }
    for stream in global_and_streams() {
        let damage = read(trace, stream, false, |entry| {
            converter.marker(entry.clone())
        })?;
        converter.output.unreadable(damage);
        skip::<otf::Snapshot>(trace, stream, &mut converter.output, "snapshot records")?;
        skip::<otf::Statistic>(trace, stream, &mut converter.output, "statistics records")?;
    }
    converter.finish()
}

/// Calls `visit` with each of a stream's records up to any damage, and describes that.
fn read<R: Record>(
    trace: &Trace,
    stream: u32,
    is_required: bool,
    mut visit: impl FnMut(&otf::Entry<R>) -> Result<()>,
) -> Result<Option<String>> {
    Ok(Some(match trace.read::<R>(stream) {
        Ok(Some(mut reader)) => loop {
            // By reference: moving an entry costs as much as parsing it.
            match &reader.next() {
                Some(Ok(entry)) => visit(entry)?,
                Some(Err(error)) => break error.to_string(),
                None => return Ok(None),
            }
        },
        Ok(None) if is_required => format!("{} is missing", trace.path::<R>(stream).display()),
        Ok(None) => return Ok(None),
        Err(error) => error.to_string(),
    }))
}

/// These only restate the events, but damage in them is still worth knowing.
fn skip<R: Record>(
    trace: &Trace,
    stream: u32,
    output: &mut Output,
    what: &'static str,
) -> Result<()> {
    let damage = read::<R>(trace, stream, false, |_| {
        output.omit(what, 1);
        Ok(())
    })?;
    output.unreadable(damage);
    Ok(())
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
