//! A faithful copy of an archive.
//!
//! What leads to the event decoders is `#[inline]`, so that only programs that copy compile them.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::wire::{ChunkHeader, END_OF_FILE};
use crate::write::{create_empty, make_directories};
use crate::{Archive, Error, Layout, LocationId, RecordReader, Result};

const WARNING: &str = "PARTITUR::WARNING::DAMAGED_ORIGINAL";
const COUNT: &str = "PARTITUR::COUNT::DAMAGED_ORIGINAL";

/// Reads every record of `source`, and writes the same archive to `target`.
///
/// Records are kept byte for byte, so nothing changes that this crate does not understand. No
/// existing file is overwritten, and nothing is written if the definitions are damaged.
///
/// A damaged file of events or snapshots is copied up to the damage and closed properly. Its
/// error is in the returned list, and the copy's properties state that it is incomplete.
#[inline]
pub fn copy(source: &Archive, target: &Layout) -> Result<Vec<Error>> {
    let source = &source
        .clone()
        .apply_mapping_tables(false)
        .apply_clock_offsets(false);
    let mut plan = Plan {
        source,
        target,
        files: Vec::new(),
        damage: Vec::new(),
    };
    plan.survey()?;

    make_directories(target)?;
    for (from, to, extent) in &plan.files {
        copy_file(from, to, *extent, source.anchor().event_chunk_size)?;
    }
    if plan.damage.is_empty() {
        copy_file(&source.layout().anchor(), &target.anchor(), None, 0)?;
    } else {
        let mut anchor = source.anchor().clone();
        anchor.properties.set(
            WARNING,
            "This is a copy of a damaged trace: some locations end early.",
        )?;
        anchor
            .properties
            .set(COUNT, &plan.damage.len().to_string())?;
        let (path, bytes) = (target.anchor(), anchor.encode()?);
        File::create_new(&path)
            .and_then(|mut file| file.write_all(&bytes))
            .map_err(|cause| Error::io(&path, cause))?;
    }
    Ok(plan.damage)
}

/// The part of a damaged file that holds whole events.
#[derive(Clone, Copy, Default)]
struct Intact {
    len: u64,
    events: u64,
}

struct Plan<'a> {
    source: &'a Archive,
    target: &'a Layout,
    /// From, to, and how much if not all.
    files: Vec<(PathBuf, PathBuf, Option<Intact>)>,
    damage: Vec<Error>,
}

impl Plan<'_> {
    #[inline]
    fn survey(&mut self) -> Result<()> {
        let source = self.source;
        for location in source.definitions()?.location_ids() {
            self.add_records(source.local_definitions(location)?, |layout| {
                layout.local_definitions(location)
            })?;
            self.add_stream(
                |layout| layout.events(location),
                |reached| scan_events(source, location, reached),
            );
            if source.layout().snapshots(location).exists() {
                self.add_stream(
                    |layout| layout.snapshots(location),
                    |reached| scan_snapshots(source, location, reached),
                );
            }
        }
        self.add(Layout::global_definitions, None);
        self.add_records(source.markers()?, Layout::markers)?;
        for number in 0..source.anchor().thumbnails {
            self.add_records(source.thumbnail(number)?, |layout| layout.thumbnail(number))?;
        }
        Ok(())
    }

    fn add(&mut self, path: impl Fn(&Layout) -> PathBuf, extent: Option<Intact>) {
        self.files
            .push((path(self.source.layout()), path(self.target), extent));
    }

    fn add_records<T>(
        &mut self,
        mut records: RecordReader<T>,
        path: impl Fn(&Layout) -> PathBuf,
    ) -> Result<()> {
        records.try_for_each(|record| record.map(drop))?;
        if path(self.source.layout()).exists() {
            self.add(path, None);
        }
        Ok(())
    }

    /// `scan` calls back with the offset after each event.
    fn add_stream(
        &mut self,
        path: impl Fn(&Layout) -> PathBuf,
        scan: impl FnOnce(&mut dyn FnMut(u64)) -> Result<()>,
    ) {
        let chunk_size = self.source.anchor().event_chunk_size;
        let (mut last, mut before) = (Intact::default(), Intact::default());
        let result = scan(&mut |len| {
            (before, last) = (
                last,
                Intact {
                    len,
                    events: last.events + 1,
                },
            )
        });
        // An event that fills its chunk leaves no room for the end mark.
        let intact = if last.len % chunk_size == 0 {
            before
        } else {
            last
        };
        self.add(path, result.is_err().then_some(intact));
        self.damage.extend(result.err());
    }
}

#[inline]
fn scan_events(source: &Archive, location: LocationId, reached: &mut dyn FnMut(u64)) -> Result<()> {
    let mut reader = source.events(location)?;
    while reader.next()?.is_some() {
        reached(reader.offset());
    }
    Ok(())
}

#[inline]
fn scan_snapshots(
    source: &Archive,
    location: LocationId,
    reached: &mut dyn FnMut(u64),
) -> Result<()> {
    if let Some(mut reader) = source.snapshots(location)? {
        while reader.next()?.is_some() {
            reached(reader.offset());
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path, extent: Option<Intact>, chunk_size: u64) -> Result<()> {
    if extent.is_some_and(|intact| intact.events == 0) {
        return create_empty(to).map_err(|cause| Error::io(to, cause));
    }
    let original = File::open(from).map_err(|cause| Error::io(from, cause))?;
    let write = || {
        let mut file = File::create_new(to)?;
        io::copy(
            &mut original.take(extent.map_or(u64::MAX, |intact| intact.len)),
            &mut file,
        )?;
        extent.map_or(Ok(()), |intact| close_early(file, intact, chunk_size))
    };
    write().map_err(|cause| Error::io(to, cause))
}

/// Appends the end mark, and corrects the last chunk's header in its own byte order.
fn close_early(mut file: File, intact: Intact, chunk_size: u64) -> io::Result<()> {
    file.write_all(&[END_OF_FILE])?;
    let (start, mut bytes) = (intact.len - intact.len % chunk_size, [0; ChunkHeader::LEN]);
    file.read_exact_at(&mut bytes, start)?;
    let header = ChunkHeader::decode(&bytes).ok_or(io::ErrorKind::InvalidData)?;
    file.write_all_at(
        &ChunkHeader {
            last_event: intact.events,
            ..header
        }
        .encode(),
        start,
    )
}
