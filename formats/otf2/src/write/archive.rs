//! Begins an archive, hands out its writers, and completes it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use super::chunks::{ChunkWriter, Shared};
use super::files::{create_if_missing, make_directories, replace_atomically};
use super::{
    Collective, EventWriter, LocalDefinitionWriter, MarkerWriter, SnapshotWriter, ThumbnailWriter,
    WriterOptions,
};
use crate::anchor::{THUMBNAIL_CHUNK_SIZE, check_chunk_size};
use crate::{
    Anchor, Archive, Definition, Error, FileType, Layout, LocationId, Properties, Result, StringId,
    ThumbnailHeader, def,
};

/// An archive that is being written.
///
/// It takes the global definitions itself, and hands out a writer for each other file. Those are
/// independent of each other and can be sent to other threads. The anchor is written last, by
/// [`close`](Self::close), so an archive that was cut short never looks complete.
pub struct ArchiveWriter {
    layout: Layout,
    anchor: Anchor,
    shared: Arc<Shared>,
    collective: Box<dyn Collective>,
    is_annotating: bool,
    /// The files for which a writer was handed out.
    begun: Mutex<HashSet<(FileType, LocationId)>>,
    definitions: Option<ChunkWriter>,
    /// Each defined location, and whether it has events.
    locations: Vec<(LocationId, bool)>,
    strings: HashMap<String, StringId>,
    next_string: u32,
}

impl ArchiveWriter {
    /// Begins an archive with the default [options](Self::options), and makes its directories.
    ///
    /// Fails if the anchor exists already. Event files may be there, or be moved there later.
    pub fn create(layout: Layout) -> Result<Self> {
        Self::options().create(layout)
    }

    /// To choose chunk sizes and callbacks.
    pub fn options() -> WriterOptions {
        WriterOptions::default()
    }

    /// Switches an archive from reading to writing, to add thumbnails and properties, or to
    /// replace its snapshots and markers. Its events and definitions cannot be written.
    pub fn annotate(archive: &Archive) -> Self {
        let (layout, anchor) = (archive.layout().clone(), archive.anchor().clone());
        Self {
            is_annotating: true,
            ..Self::new(layout, anchor, Self::options())
        }
    }

    fn new(layout: Layout, anchor: Anchor, options: WriterOptions) -> Self {
        let WriterOptions {
            flush,
            memory,
            collective,
            ..
        } = options;
        Self {
            layout,
            anchor,
            shared: Arc::new(Shared {
                flush,
                memory,
                ..Shared::default()
            }),
            collective,
            is_annotating: false,
            begun: Mutex::default(),
            definitions: None,
            locations: Vec::new(),
            strings: HashMap::new(),
            next_string: 0,
        }
    }

    pub(super) fn begin(layout: Layout, options: WriterOptions) -> Result<Self> {
        let (event_chunk_size, definition_chunk_size) =
            (options.event_chunk_size, options.definition_chunk_size);
        let mut writer = Self::new(layout, Anchor::default(), options);
        writer.anchor.event_chunk_size = check_chunk_size(writer.of_primary(event_chunk_size)?)?;
        writer.set_definition_chunk_size(definition_chunk_size)?;
        writer.anchor.trace_id = writer.of_primary(writer.anchor.trace_id)?;
        writer.agree(if writer.is_primary() {
            make_directories(&writer.layout)
        } else {
            Ok(())
        })?;
        Ok(writer)
    }

    /// Whether this process writes the anchor and the global definitions.
    pub fn is_primary(&self) -> bool {
        self.collective.rank() == 0
    }

    /// Where the files lie.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The anchor as it stands.
    pub fn anchor(&self) -> &Anchor {
        &self.anchor
    }

    /// Names the machine that was measured.
    pub fn set_machine_name(&mut self, name: &str) {
        name.clone_into(&mut self.anchor.machine_name);
    }

    /// Names the tool that writes the archive.
    pub fn set_creator(&mut self, creator: &str) {
        creator.clone_into(&mut self.anchor.creator);
    }

    /// Describes the archive.
    pub fn set_description(&mut self, description: &str) {
        description.clone_into(&mut self.anchor.description);
    }

    /// Replaces the random trace id, for output that is the same each time.
    pub fn set_trace_id(&mut self, id: u64) {
        self.anchor.trace_id = id;
    }

    /// States how many snapshots each location has.
    pub fn set_snapshot_count(&mut self, count: u32) {
        self.anchor.snapshots = count;
    }

    /// The properties, to be set. Only the primary's are written.
    pub fn properties_mut(&mut self) -> &mut Properties {
        &mut self.anchor.properties
    }

    /// Changes the definition chunk size to the primary's `bytes`. This call is collective, and
    /// must come before the first definition or marker.
    pub fn set_definition_chunk_size(&mut self, bytes: u64) -> Result<()> {
        let bytes = check_chunk_size(self.of_primary(bytes)?)?;
        let uses_it =
            |(file, _): &(FileType, _)| matches!(*file, FileType::LOCAL_DEFS | FileType::MARKER);
        let is_late =
            self.is_annotating || self.definitions.is_some() || self.begun().iter().any(uses_it);
        self.agree(if is_late {
            Err(Error::invalid(
                "the definition chunk size is in use already",
            ))
        } else {
            Ok(())
        })?;
        self.anchor.definition_chunk_size = bytes;
        Ok(())
    }

    /// Writes a global definition. libotf2 needs everything defined before it is referred to.
    pub fn define(&mut self, definition: impl Into<Definition>) -> Result<()> {
        self.define_record(&definition.into())
    }

    fn define_record(&mut self, definition: &Definition) -> Result<()> {
        self.definitions()?.append(definition)?;
        self.anchor.global_definitions += 1;
        match definition {
            Definition::Location(location) => {
                self.anchor.locations += 1;
                self.locations.push((location.id, location.events > 0));
            }
            Definition::String(string) => {
                self.next_string = self.next_string.max(string.id.0.saturating_add(1))
            }
            _ => {}
        }
        Ok(())
    }

    /// The id of `text`, which is defined with the next free id when it is first asked for.
    pub fn string(&mut self, text: &str) -> Result<StringId> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = StringId(self.next_string)
            .defined()
            .ok_or_else(|| Error::invalid("no string id is left"))?;
        self.define(def::String {
            id,
            text: text.to_owned(),
        })?;
        self.strings.insert(text.to_owned(), id);
        Ok(id)
    }

    /// The one writer of a location's events.
    pub fn events(&self, location: LocationId) -> Result<EventWriter> {
        self.require_new()?;
        self.begin_file(FileType::EVENTS, location)
            .map(EventWriter::new)
    }

    /// The one writer of a location's own definitions.
    pub fn local_definitions(&self, location: LocationId) -> Result<LocalDefinitionWriter> {
        self.require_new()?;
        self.begin_file(FileType::LOCAL_DEFS, location)
            .map(LocalDefinitionWriter::new)
    }

    /// The one writer of a location's snapshots.
    pub fn snapshots(&self, location: LocationId) -> Result<SnapshotWriter> {
        self.begin_file(FileType::SNAPSHOTS, location)
            .map(SnapshotWriter::new)
    }

    /// The one writer of markers.
    pub fn markers(&self) -> Result<MarkerWriter> {
        self.require_primary()?;
        self.begin_file(FileType::MARKER, LocationId::UNDEFINED)
            .map(MarkerWriter)
    }

    /// Adds a thumbnail.
    pub fn thumbnail(&mut self, header: ThumbnailHeader) -> Result<ThumbnailWriter> {
        self.require_primary()?;
        let writer = ThumbnailWriter::new(
            self.chunk_writer(FileType::THUMBNAIL, LocationId::UNDEFINED),
            header,
        )?;
        self.anchor.thumbnails += 1;
        Ok(writer)
    }

    /// Completes the archive. Every writer must be closed first. This call is collective.
    ///
    /// Readers expect two files of each location, so a location gets empty local definitions if
    /// it has none, and an empty event file if it is defined with no events.
    pub fn close(mut self) -> Result<()> {
        let own = self.finish_own_files();
        self.agree(own)?;
        self.agree(if self.is_primary() {
            self.finish_archive()
        } else {
            Ok(())
        })
    }

    /// Completes the archive and opens it for reading.
    pub fn into_reader(self) -> Result<Archive> {
        let anchor = self.layout.anchor();
        self.close()?;
        Archive::open(anchor)
    }

    fn finish_own_files(&mut self) -> Result<()> {
        if self.is_primary() && !self.is_annotating {
            self.definitions()?.close()?;
        }
        let begun = self.begun();
        for &(file, location) in begun.iter() {
            if file == FileType::EVENTS && !begun.contains(&(FileType::LOCAL_DEFS, location)) {
                self.chunk_writer(FileType::LOCAL_DEFS, location).close()?;
            }
        }
        // Acquire: pairs with the decrement after each file is complete.
        match self.shared.unfinished.load(Ordering::Acquire) {
            0 => Ok(()),
            count => Err(Error::invalid(format!(
                "{count} of the archive's files are still open or could not be written"
            ))
            .in_file(&self.layout.anchor())),
        }
    }

    fn finish_archive(&self) -> Result<()> {
        let begun = self.begun();
        for &(location, has_events) in &self.locations {
            if begun.contains(&(FileType::EVENTS, location)) {
                continue;
            }
            create_if_missing(&self.layout.local_definitions(location))?;
            if !has_events {
                create_if_missing(&self.layout.events(location))?;
            }
        }
        let path = self.layout.anchor();
        let bytes = self.anchor.encode().map_err(|error| error.in_file(&path))?;
        replace_atomically(&path, &bytes).map_err(|cause| Error::io(&path, cause))
    }

    fn definitions(&mut self) -> Result<&mut ChunkWriter> {
        self.require_new()?;
        self.require_primary()?;
        let writer = self
            .definitions
            .take()
            .unwrap_or_else(|| self.chunk_writer(FileType::GLOBAL_DEFS, LocationId::UNDEFINED));
        Ok(self.definitions.insert(writer))
    }

    fn begun(&self) -> MutexGuard<'_, HashSet<(FileType, LocationId)>> {
        self.begun.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin_file(&self, file: FileType, location: LocationId) -> Result<ChunkWriter> {
        if !self.begun().insert((file, location)) {
            return Err(Error::invalid("the file has had a writer already")
                .in_file(&self.file(file, location).0));
        }
        Ok(self.chunk_writer(file, location))
    }

    fn chunk_writer(&self, file: FileType, location: LocationId) -> ChunkWriter {
        let (path, chunk_size) = self.file(file, location);
        if self.is_annotating {
            // Someone else's archive may have a link here, which must not be written through.
            let _ = fs::remove_file(&path);
        }
        ChunkWriter::new(path, chunk_size, file, location, Arc::clone(&self.shared))
    }

    /// The path and the chunk size.
    fn file(&self, file: FileType, location: LocationId) -> (PathBuf, u64) {
        let Self { layout, anchor, .. } = self;
        match file {
            FileType::EVENTS => (layout.events(location), anchor.event_chunk_size),
            FileType::SNAPSHOTS => (layout.snapshots(location), anchor.event_chunk_size),
            FileType::LOCAL_DEFS => (
                layout.local_definitions(location),
                anchor.definition_chunk_size,
            ),
            FileType::MARKER => (layout.markers(), anchor.definition_chunk_size),
            FileType::THUMBNAIL => (layout.thumbnail(anchor.thumbnails), THUMBNAIL_CHUNK_SIZE),
            _ => (layout.global_definitions(), anchor.definition_chunk_size),
        }
    }

    fn require_new(&self) -> Result<()> {
        if self.is_annotating {
            return Err(Error::invalid(
                "a finished archive's events and definitions are fixed",
            ));
        }
        Ok(())
    }

    fn require_primary(&self) -> Result<()> {
        if self.is_primary() {
            Ok(())
        } else {
            Err(Error::invalid(
                "only the primary process writes files of the whole archive",
            ))
        }
    }

    fn of_primary(&self, value: u64) -> Result<u64> {
        let mut bytes = value.to_le_bytes();
        self.collective
            .broadcast(&mut bytes)
            .map_err(|cause| Error::io(&self.layout.anchor(), cause))?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Fails in every process if `own` is a failure in any, so that none waits for another.
    fn agree(&self, own: Result<()>) -> Result<()> {
        let all = self.collective.all(own.is_ok());
        own?;
        match all {
            Ok(true) => Ok(()),
            Ok(false) => Err(Error::io(
                &self.layout.anchor(),
                io::Error::other("another process failed to write its part"),
            )),
            Err(cause) => Err(Error::io(&self.layout.anchor(), cause)),
        }
    }
}
