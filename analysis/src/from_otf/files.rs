//! Converts file operations.

use foldhash::HashMap;
use partitur_otf2::*;

use super::converter::Converter;
use super::output::MACHINE;
use super::timeline::Timeline;
use crate::check::Rule;

const OPERATION_BITS: u32 = 31;
const OPEN: u32 = 0;
const CLOSE: u32 = 1;
const READ: u32 = 2;
const WRITE: u32 = 3;
const SEEK: u32 = 4;
const UNLINK: u32 = 5;
const DUPLICATE: u32 = 7;
const SYNC: u32 = 8;
const LOCK: u32 = 9;
const UNLOCK: u32 = 10;

const FAILED: u32 = 32;
const ASYNCHRONOUS: u32 = 64;
const COLLECTIVE: u32 = 128;
const DIRECT: u32 = 256;
const SYNCHRONOUS: u32 = 512;
const READ_LOCK: u32 = 1024;

/// OTF 1 does not say which library a program used.
const PARADIGM: IoParadigmId = IoParadigmId(0);

/// How many have been written.
#[derive(Default)]
pub struct FileDefinitions {
    files: usize,
    handles: u32,
}

/// What one location has open or under way.
#[derive(Default)]
pub struct OpenFiles {
    /// By file and handle number. Each thread has its own, as it may be in a stream of its own.
    handles: HashMap<(IoFileId, u64), IoHandleId>,
    /// The time and attributes of each operation whose end will tell what it is.
    pub begun: HashMap<u64, (u64, Vec<Attribute>)>,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub file: u32,
    pub handle: u64,
    /// What is done, and flags.
    pub code: u32,
    pub bytes: u64,
}

impl Operation {
    /// `yes` if the operation has `flag`, else the value without any flags.
    fn flag<T: Default>(self, flag: u32, yes: T) -> T {
        if self.code & flag == 0 {
            T::default()
        } else {
            yes
        }
    }
}

impl Converter {
    pub fn begin_file_operation(&mut self, timeline: &mut Timeline, matching: u64) {
        let begun = (self.time, std::mem::take(&mut self.attributes));
        if timeline.files.begun.insert(matching, begun).is_some() {
            self.output.flag(
                Rule::IoOperation,
                format_args!("file operation {matching} begins while it is pending"),
            );
        }
    }

    pub fn end_file_operation(
        &mut self,
        timeline: &mut Timeline,
        matching: u64,
        operation: Operation,
    ) -> Result<()> {
        let (begin, attributes) = timeline.files.begun.remove(&matching).unwrap_or_else(|| {
            self.output.flag(
                Rule::IoOperation,
                format_args!("file operation {matching} ends, but has not begun"),
            );
            (self.time, Vec::new())
        });
        attributes
            .into_iter()
            .for_each(|attribute| self.attach(attribute));
        self.file_operation(timeline, operation, begin.min(self.time), self.time)
    }

    pub fn file_operation(
        &mut self,
        timeline: &mut Timeline,
        operation: Operation,
        begin: u64,
        end: u64,
    ) -> Result<()> {
        let mode = match operation.code & OPERATION_BITS {
            READ => Some(IoOperationMode::READ),
            WRITE => Some(IoOperationMode::WRITE),
            SYNC => Some(IoOperationMode::FLUSH),
            _ if operation.code & FAILED != 0 => {
                self.output.omit(
                    "failed file operations other than reads, writes and syncs",
                    1,
                );
                return Ok(());
            }
            OPEN..=UNLINK | DUPLICATE | LOCK | UNLOCK => None,
            _ => {
                self.output
                    .omit("file operations that are renames or of another kind", 1);
                return Ok(());
            }
        };
        let file = IoFileId(self.catalog.files.index(
            &mut self.output,
            self.stream,
            operation.file,
        ));
        self.define_files()?;
        // Other events came between the begin and the end, and are written already.
        if begin < timeline.time {
            self.keep("otf::time", begin)?;
        }
        self.time = begin;
        match mode {
            Some(mode) => self.transfer(timeline, operation, file, mode, end),
            None => {
                self.keep("otf::duration", end - begin)?;
                let event = self.instant(timeline, operation, file)?;
                self.write(timeline, event)
            }
        }
    }

    fn transfer(
        &mut self,
        timeline: &mut Timeline,
        operation: Operation,
        file: IoFileId,
        mode: IoOperationMode,
        end: u64,
    ) -> Result<()> {
        let (handle, matching) = (
            self.handle(timeline, file, operation.handle)?,
            timeline.new_id(),
        );
        let flags = operation.flag(ASYNCHRONOUS, IoOperationFlag::NON_BLOCKING)
            | operation.flag(COLLECTIVE, IoOperationFlag::COLLECTIVE);
        self.write(
            timeline,
            Event::IoOperationBegin {
                handle,
                mode,
                flags,
                bytes: operation.bytes,
                matching,
            },
        )?;
        if flags.contains(IoOperationFlag::NON_BLOCKING) {
            self.write(timeline, Event::IoOperationIssued { handle, matching })?;
        }
        // An undefined size is OTF2's mark of failure.
        let bytes = operation.bytes | operation.flag(FAILED, u64::MAX);
        timeline.write_later(
            end,
            Event::IoOperationComplete {
                handle,
                bytes,
                matching,
            },
        );
        Ok(())
    }

    /// The event of an operation that takes no time in OTF2.
    fn instant(
        &mut self,
        timeline: &mut Timeline,
        operation: Operation,
        file: IoFileId,
    ) -> Result<Event<'static>> {
        let (kind, key) = (operation.code & OPERATION_BITS, (file, operation.handle));
        if kind == UNLINK {
            return Ok(Event::IoDeleteFile {
                paradigm: PARADIGM,
                file,
            });
        }
        // A duplicate names only one of its two handles.
        if matches!(kind, OPEN | DUPLICATE) {
            let handle = self.define_handle(key, IoHandleFlag::NONE)?;
            timeline.files.handles.insert(key, handle);
            let status_flags = operation.flag(DIRECT, IoStatusFlag::AVOID_CACHING)
                | operation.flag(SYNCHRONOUS, IoStatusFlag::SYNC);
            let (mode, creation_flags) = (IoAccessMode::READ_WRITE, IoCreationFlag::NONE);
            return Ok(Event::IoCreateHandle {
                handle,
                mode,
                creation_flags,
                status_flags,
            });
        }
        let handle = self.handle(timeline, file, operation.handle)?;
        let lock_type = operation.flag(READ_LOCK, LockType::SHARED);
        Ok(match kind {
            CLOSE => {
                timeline.files.handles.remove(&key);
                Event::IoDestroyHandle { handle }
            }
            SEEK => Event::IoSeek {
                handle,
                offset: operation.bytes as i64,
                whence: IoSeekOption::FROM_START,
                result: operation.bytes,
            },
            LOCK => Event::IoAcquireLock { handle, lock_type },
            _ => Event::IoReleaseLock { handle, lock_type },
        })
    }

    /// One that this location has not opened counts as open from the start.
    fn handle(
        &mut self,
        timeline: &mut Timeline,
        file: IoFileId,
        number: u64,
    ) -> Result<IoHandleId> {
        if let Some(&handle) = timeline.files.handles.get(&(file, number)) {
            return Ok(handle);
        }
        let handle = self.define_handle((file, number), IoHandleFlag::PRE_CREATED)?;
        let (mode, status_flags) = (IoAccessMode::READ_WRITE, IoStatusFlag::NONE);
        self.output.define(def::IoPreCreatedHandleState {
            handle,
            mode,
            status_flags,
        })?;
        timeline.files.handles.insert((file, number), handle);
        Ok(handle)
    }

    fn define_handle(
        &mut self,
        (file, number): (IoFileId, u64),
        flags: IoHandleFlag,
    ) -> Result<IoHandleId> {
        let (id, name) = (
            IoHandleId(self.files.handles),
            self.output.string(&format!("handle {number}"))?,
        );
        self.files.handles += 1;
        self.output.define(def::IoHandle {
            id,
            name,
            file,
            paradigm: PARADIGM,
            flags,
            ..Default::default()
        })?;
        Ok(id)
    }

    /// Writes those that are not written yet.
    pub fn define_files(&mut self) -> Result<()> {
        let Self {
            output,
            catalog,
            files,
            ..
        } = self;
        while let Some(file) = catalog.files.entries.get(files.files) {
            if files.files == 0 {
                let (identification, name) = (output.string("OTF")?, output.string("File I/O")?);
                output.define(def::IoParadigm {
                    id: PARADIGM,
                    identification,
                    name,
                    ..Default::default()
                })?;
            }
            let (id, name) = (IoFileId(files.files as u32), output.string(&file.name)?);
            output.define(def::IoRegularFile {
                id,
                name,
                scope: MACHINE,
            })?;
            if let Some(group) = catalog
                .file_groups
                .optional(output, file.stream, file.fields)
            {
                let (name, value) = (
                    output.string("otf::group")?,
                    output.string(&group.name)?.into(),
                );
                output.define(def::IoFileProperty {
                    file: id,
                    name,
                    value,
                })?;
            }
            files.files += 1;
        }
        Ok(())
    }
}
