//! Opens an archive and hands out its readers.

use std::fs;
use std::path::{Path, PathBuf};

use super::chunks::{Budget, Chunks, regular_file_len};
use super::stream::Stream;
use super::{
    Definitions, EventReader, MergedEvents, MergedSnapshots, RecordReader, SnapshotReader,
};
use crate::anchor::THUMBNAIL_CHUNK_SIZE;
use crate::translation::Translation;
use crate::{
    Anchor, CHUNK_SIZES, Compression, Definition, Error, ErrorKind, FileSubstrate, Layout,
    LocalDefinition, LocationId, MarkerRecord, Result, ThumbnailRecord,
};

/// An archive that is open for reading.
///
/// It holds no file open. Its readers are independent of it and of each other, and can be sent
/// to other threads.
#[derive(Clone, Debug)]
pub struct Archive {
    layout: Layout,
    anchor: Anchor,
    maps_ids: bool,
    corrects_clocks: bool,
}

impl Archive {
    /// Opens an anchor file, or a directory that holds `traces.otf2` or just one anchor.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_path(path.as_ref())
    }

    fn open_path(path: &Path) -> Result<Self> {
        let path = &if path.is_dir() {
            find_anchor(path)?
        } else {
            path.to_owned()
        };
        if regular_file_len(path)? > *CHUNK_SIZES.end() {
            return Err(Error::invalid("too large for an OTF2 anchor").in_file(path));
        }
        let bytes = fs::read(path).map_err(|cause| Error::io(path, cause))?;
        let anchor = Anchor::decode(&bytes).map_err(|error| error.in_file(path))?;
        let unsupported = |what| Err(Error::new(ErrorKind::Unsupported(what)).in_file(path));
        if anchor.substrate != FileSubstrate::POSIX {
            return unsupported(format!("the file substrate {}", anchor.substrate));
        }
        if anchor.compression != Compression::NONE {
            return unsupported(format!("the compression {}", anchor.compression));
        }
        let layout = Layout::new(
            path.parent().unwrap_or(path),
            path.file_stem().unwrap_or_default(),
        );
        if !layout.has_plain_name() {
            return Err(Error::invalid("an archive's name cannot be . or ..").in_file(path));
        }
        Ok(Self {
            layout,
            anchor,
            maps_ids: true,
            corrects_clocks: true,
        })
    }

    /// Whether event readers turn local ids into global ones. They do by default.
    #[must_use]
    pub fn apply_mapping_tables(self, apply: bool) -> Self {
        Self {
            maps_ids: apply,
            ..self
        }
    }

    /// Whether event readers turn local times into global ones. They do by default.
    #[must_use]
    pub fn apply_clock_offsets(self, apply: bool) -> Self {
        Self {
            corrects_clocks: apply,
            ..self
        }
    }

    /// What the archive says about itself.
    pub fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    /// Where its files lie.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Reads all global definitions, to be looked up by id.
    pub fn definitions(&self) -> Result<Definitions> {
        self.global_definitions()?.collect()
    }

    /// The global definitions, one at a time.
    pub fn global_definitions(&self) -> Result<RecordReader<Definition>> {
        let chunks = self.definition_file(self.layout.global_definitions())?;
        Ok(RecordReader::new(Some(chunks)))
    }

    /// A location's own definitions, or none if it has no such file.
    pub fn local_definitions(&self, location: LocationId) -> Result<RecordReader<LocalDefinition>> {
        optional(self.definition_file(self.layout.local_definitions(location)))
            .map(RecordReader::new)
    }

    /// The events of one location.
    pub fn events(&self, location: LocationId) -> Result<EventReader> {
        self.event_stream(location, Budget::shared_by(1))
            .map(EventReader)
    }

    /// The events of `locations`, by time. A location that cannot be opened gives its error
    /// ahead of the first event.
    pub fn merged_events(&self, locations: &[LocationId]) -> MergedEvents {
        self.merged_events_among(locations, locations.len())
    }

    /// Like [`merged_events`](Self::merged_events), for one of several readers that are used
    /// together and have `all` locations between them. They share one budget of memory and files.
    pub fn merged_events_among(&self, locations: &[LocationId], all: usize) -> MergedEvents {
        let budget = Budget::shared_by(all);
        MergedEvents::new(ascending(locations).map(|location| self.event_stream(location, budget)))
    }

    /// A reader for each of `locations`, on rayon's threads. Each is opened when its turn comes.
    #[cfg(feature = "parallel")]
    pub fn par_events<'a>(
        &'a self,
        locations: &'a [LocationId],
    ) -> impl rayon::iter::IndexedParallelIterator<Item = Result<EventReader>> + 'a {
        use rayon::prelude::*;
        locations.par_iter().map(|&location| self.events(location))
    }

    /// The snapshots of one location, if it has a file of them.
    pub fn snapshots(&self, location: LocationId) -> Result<Option<SnapshotReader>> {
        Ok(self
            .snapshot_stream(location, Budget::shared_by(1))?
            .map(SnapshotReader))
    }

    /// The snapshots of `locations`, by time.
    pub fn merged_snapshots(&self, locations: &[LocationId]) -> MergedSnapshots {
        let budget = Budget::shared_by(locations.len());
        MergedSnapshots::new(
            ascending(locations)
                .filter_map(|location| self.snapshot_stream(location, budget).transpose()),
        )
    }

    /// The markers and their definitions, or none if there is no such file.
    pub fn markers(&self) -> Result<RecordReader<MarkerRecord>> {
        optional(self.definition_file(self.layout.markers())).map(RecordReader::new)
    }

    /// One of the [`Anchor::thumbnails`], counted from 0.
    pub fn thumbnail(&self, number: u32) -> Result<RecordReader<ThumbnailRecord>> {
        let chunks = Chunks::open(
            self.layout.thumbnail(number),
            THUMBNAIL_CHUNK_SIZE,
            Budget::shared_by(1),
        )?;
        Ok(RecordReader::new(Some(chunks)))
    }

    fn definition_file(&self, path: PathBuf) -> Result<Chunks> {
        Chunks::open(
            path,
            self.anchor.definition_chunk_size,
            Budget::shared_by(1),
        )
    }

    fn event_stream(&self, location: LocationId, budget: Budget) -> Result<Stream> {
        let chunks = Chunks::open(
            self.layout.events(location),
            self.anchor.event_chunk_size,
            budget,
        )?;
        Ok(Stream::new(chunks, location, self.translation(location)?))
    }

    fn snapshot_stream(&self, location: LocationId, budget: Budget) -> Result<Option<Stream>> {
        let chunks = optional(Chunks::open(
            self.layout.snapshots(location),
            self.anchor.event_chunk_size,
            budget,
        ))?;
        Ok(chunks.map(|chunks| Stream::new(chunks, location, Translation::default())))
    }

    fn translation(&self, location: LocationId) -> Result<Translation> {
        let mut translation = Translation::default();
        if !self.maps_ids && !self.corrects_clocks {
            return Ok(translation);
        }
        let mut reader = self.local_definitions(location)?;
        while let Some(definition) = reader.next() {
            match definition? {
                LocalDefinition::MappingTable(table) if self.maps_ids => {
                    translation.add_table(table.kind, &table.map)
                }
                LocalDefinition::ClockOffset(offset) if self.corrects_clocks => {
                    translation.clock.add(&offset)
                }
                _ => Ok(()),
            }
            .map_err(|what| reader.reject(what))?;
        }
        Ok(translation)
    }
}

fn optional(chunks: Result<Chunks>) -> Result<Option<Chunks>> {
    match chunks {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

fn ascending(locations: &[LocationId]) -> impl Iterator<Item = LocationId> + use<> {
    let mut locations = locations.to_vec();
    locations.sort_unstable();
    locations.dedup();
    locations.into_iter()
}

fn find_anchor(directory: &Path) -> Result<PathBuf> {
    let usual = Layout::new(directory, "traces").anchor();
    if usual.exists() {
        return Ok(usual);
    }
    let entries = fs::read_dir(directory).map_err(|cause| Error::io(directory, cause))?;
    let mut anchors = entries.flatten().map(|entry| entry.path()).filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "otf2")
    });
    match (anchors.next(), anchors.next()) {
        (Some(anchor), None) => Ok(anchor),
        (None, _) => Err(Error::invalid("the directory holds no .otf2 file").in_file(directory)),
        _ => Err(
            Error::invalid("the directory holds several .otf2 files; name one").in_file(directory),
        ),
    }
}
