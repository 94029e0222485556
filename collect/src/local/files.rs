//! A process's files: into the archive, and away at the end.

use super::Local;
use crate::merge::Mapping;
use crate::{SPENT_FOLDER, TRACE, location_id};
use partitur_otf2::block::{self, Position};
use partitur_otf2::{IdMap, Layout, LocalDefinition, LocalDefinitionWriter, MappingType, def};
use partitur_spool::layout::CHUNK_SIZE;
use partitur_spool::{Kind, SPOOL_FOLDER};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The kinds of definition that events refer to. Their unified ids are their ids in the trace.
pub(crate) const MAPPED_KINDS: &[(Kind, MappingType)] = &[
    (Kind::String, MappingType::STRING),
    (Kind::Region, MappingType::REGION),
    (Kind::Metric, MappingType::METRIC),
    (Kind::Parameter, MappingType::PARAMETER),
    (Kind::MpiGroup, MappingType::GROUP),
    (Kind::MpiComm, MappingType::COMM),
    (Kind::MpiWindow, MappingType::RMA_WIN),
    (Kind::Context, MappingType::CALLING_CONTEXT),
    (Kind::Generator, MappingType::INTERRUPT_GENERATOR),
    (Kind::File, MappingType::IO_FILE),
];

/// Where the event file `staged` is written anew for a trace with samples.
pub(super) fn with_contexts(staged: &Path) -> PathBuf {
    staged.with_added_extension("contexts")
}

impl Local<'_> {
    fn traced_locations(&self) -> impl Iterator<Item = u32> {
        self.locations
            .iter()
            .copied()
            .chain(self.streams.metric_location())
    }

    /// Events keep their process's ids and ticks; the local definitions make them global.
    pub(super) fn enter_archive(
        &self,
        mapping: &Mapping,
        chunk_size: u64,
        mpi_comms: u32,
    ) -> io::Result<()> {
        let layout = Layout::new(self.directory, TRACE);
        // On a node-local disk nobody else has made it.
        fs::create_dir_all(layout.location_directory())?;
        let Some(source) = &self.source else {
            return block::finish(
                &File::create(layout.events(location_id(self.rank, 0)))?,
                CHUNK_SIZE,
                Position::START,
            );
        };

        let tables = MAPPED_KINDS
            .iter()
            .filter(|(of, _)| *of != Kind::Metric)
            .filter_map(|&(of, kind)| {
                let map = IdMap::compact(mapping.ids(of).iter().map(|&id| id.into()))?;
                Some(def::MappingTable { kind, map }.into())
            });
        let offsets = source
            .clock
            .line
            .into_iter()
            .flatten()
            .map(|(time, global)| {
                def::ClockOffset {
                    time,
                    offset: global.wrapping_sub(time) as i64,
                    deviation: 0.0,
                }
                .into()
            });
        let kind = MappingType::IO_HANDLE;
        let handles = super::file_use::handle_map(mapping);
        let tables = tables.chain(handles.map(|map| def::MappingTable { kind, map }.into()));
        let definitions: Vec<LocalDefinition> = tables.chain(offsets).collect();
        for index in self.traced_locations() {
            let (id, staged) = (
                location_id(self.rank, index),
                source.name.events(&source.folder, index),
            );
            let is_anew = self.has_contexts && self.locations.binary_search(&index).is_ok();
            let staged = if is_anew {
                with_contexts(&staged)
            } else {
                staged
            };
            // A link leaves the spool whole until everything is written.
            fs::hard_link(&staged, layout.events(id))
                .or_else(|_| fs::copy(&staged, layout.events(id)).map(drop))?;
            let mut writer = LocalDefinitionWriter::create(&layout, id, chunk_size)?;
            let comms = self.teams.id_map(index, mapping, mpi_comms);
            let is_replaced = |definition: &&LocalDefinition| {
                comms.is_some()
                    && matches!(definition, LocalDefinition::MappingTable(table) if table.kind == MappingType::COMM)
            };
            definitions
                .iter()
                .filter(|definition| !is_replaced(definition))
                .try_for_each(|definition| writer.write(definition.clone()))?;
            if let Some(map) = comms {
                let kind = MappingType::COMM;
                writer.write(def::MappingTable { kind, map })?;
            }
            // Threads differ in their counters, and so in this table.
            let metrics = self.streams.ids(index, mapping.ids(Kind::Metric));
            if let Some(map) = IdMap::compact(metrics.map(u64::from)) {
                writer.write(def::MappingTable {
                    kind: MappingType::METRIC,
                    map,
                })?;
            }
            writer.close()?;
        }
        Ok(())
    }

    pub(super) fn close(&self, complete: bool) {
        let Some(source) = &self.source else { return };
        if !complete {
            // The one who asks reports the failure behind this; a second message would not help.
            let _ = source.image.map(|image| {
                fs::create_dir_all(&source.folder).and_then(|()| {
                    source
                        .name
                        .save_image(&source.folder, |file| file.write_all(image))
                })
            });
            return;
        }
        // Each rank removes its own files, so that this takes no longer for more ranks.
        let shared = self.directory.join(SPOOL_FOLDER);
        let spent = self.directory.join(SPENT_FOLDER);
        let folder = if source.folder == shared && spent.exists() {
            &spent
        } else {
            &source.folder
        };
        let files = self
            .traced_locations()
            .map(|index| source.name.events(folder, index));
        let anew = |file: &PathBuf| self.has_contexts.then(|| with_contexts(file));
        files
            .flat_map(|file| [anew(&file), Some(file)])
            .flatten()
            .chain([source.name.image(folder)])
            .for_each(|file| _ = fs::remove_file(file));
        if *folder != spent && fs::remove_dir(folder).is_ok() && *folder != shared {
            let _ = folder.parent().map(fs::remove_dir);
        }
    }
}
