//! Random access to the members of a tar archive.
//!
//! The `tar` crate decodes the headers, but its own walk refuses the wrong checksums that
//! CubeW 4.8 writes.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use tar::{EntryType, Header, PaxExtensions};

use super::{Error, ErrorKind};
use crate::layout::{ANCHOR, TAR_BLOCK};

pub(super) enum Source {
    File(File),
    Bytes(Vec<u8>),
}

pub(super) struct Archive {
    path: PathBuf,
    source: Source,
    /// Start and size by name, all within the source.
    members: HashMap<String, (u64, u64)>,
}

impl Archive {
    pub fn new(path: PathBuf, source: Source) -> Result<Self, Error> {
        let mut archive = Self {
            path,
            source,
            members: HashMap::new(),
        };
        let mut position = 0;
        match archive.list(&mut position) {
            Ok(()) => Ok(archive),
            Err(kind) => Err(Error {
                file: archive.path,
                member: None,
                offset: position,
                kind,
            }),
        }
    }

    pub fn member(&self, name: &str) -> Option<Member<'_>> {
        let (name, &(start, size)) = self.members.get_key_value(name)?;
        Some(Member {
            archive: self,
            name,
            start,
            size,
        })
    }

    pub fn missing(&self, name: &str) -> Error {
        let kind = ErrorKind::damaged(format_args!("it holds no {name}"));
        Error {
            file: self.path.clone(),
            member: None,
            offset: 0,
            kind,
        }
    }

    fn list(&mut self, position: &mut u64) -> Result<(), ErrorKind> {
        let end = match &self.source {
            Source::File(file) => file.metadata().map_err(ErrorKind::Io)?.len(),
            Source::Bytes(bytes) => bytes.len() as u64,
        };
        let mut pax_size = None;
        let mut header = Header::new_old();
        while *position + TAR_BLOCK <= end {
            self.read(*position, header.as_mut_bytes())?;
            if header.as_bytes()[0] == 0 && *position > 0 {
                return Ok(());
            }
            let size = match pax_size.take().map_or_else(|| header.entry_size(), Ok) {
                Ok(size) => size,
                Err(_) if *position == 0 => return Err(ErrorKind::NotCubex),
                Err(_) => return Err(ErrorKind::damaged("a tar header has no size")),
            };
            let start = *position + TAR_BLOCK;
            if size > end - start {
                return Err(ErrorKind::CutOff);
            }
            if header.entry_type() == EntryType::XHeader {
                pax_size = self.pax_size(start, size)?;
            } else {
                let name = String::from_utf8_lossy(&header.path_bytes()).into_owned();
                self.members
                    .insert(name.trim_start_matches("./").into(), (start, size));
            }
            *position = start + size.next_multiple_of(TAR_BLOCK);
        }
        // The end marker is missing. The anchor comes last, so with it nothing else can be.
        if self.members.contains_key(ANCHOR) {
            Ok(())
        } else if *position == 0 && end > 0 {
            Err(ErrorKind::NotCubex)
        } else {
            Err(ErrorKind::CutOff)
        }
    }

    fn pax_size(&self, start: u64, size: u64) -> Result<Option<u64>, ErrorKind> {
        let mut records = vec![0; size as usize];
        self.read(start, &mut records)?;
        let record = PaxExtensions::new(&records)
            .flatten()
            .find(|r| r.key_bytes() == b"size");
        Ok(record.and_then(|record| record.value().ok()?.parse().ok()))
    }

    fn read(&self, position: u64, buffer: &mut [u8]) -> Result<(), ErrorKind> {
        match &self.source {
            Source::File(file) => file.read_exact_at(buffer, position).map_err(ErrorKind::Io),
            Source::Bytes(bytes) => {
                buffer.copy_from_slice(&bytes[position as usize..][..buffer.len()]);
                Ok(())
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    archive: &'a Archive,
    name: &'a str,
    start: u64,
    pub size: u64,
}

impl Member<'_> {
    /// Makes `buffer` the `length` bytes at `offset`, after checking that they exist.
    pub fn read_into(&self, offset: u64, length: u64, buffer: &mut Vec<u8>) -> Result<(), Error> {
        if offset.checked_add(length).is_none_or(|end| end > self.size) {
            return Err(self.error(offset.min(self.size), ErrorKind::CutOff));
        }
        buffer.resize(length as usize, 0);
        self.archive
            .read(self.start + offset, buffer)
            .map_err(|kind| self.error(offset, kind))
    }

    pub fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>, Error> {
        let mut buffer = Vec::new();
        self.read_into(offset, length, &mut buffer)?;
        Ok(buffer)
    }

    pub fn error(&self, offset: u64, kind: ErrorKind) -> Error {
        Error {
            file: self.archive.path.clone(),
            member: Some(self.name.into()),
            offset,
            kind,
        }
    }

    pub fn damaged(&self, offset: u64, problem: impl std::fmt::Display) -> Error {
        self.error(offset, ErrorKind::damaged(problem))
    }
}
