//! The anchor file, which describes an archive.
//!
//! `03`, the byte order mark, `OTF2` and a NUL, the anchor's layout, the trace format, and then
//! the fields of [`Anchor`] with every integer uncompressed. Layout 1 stops after the
//! description, layout 2 after the trace id.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::RangeInclusive;

use crate::wire::{
    BIG_ENDIAN, CHUNK_HEADER, END_OF_BUFFER, END_OF_FILE, Get, Input, LITTLE_ENDIAN, Output, Put,
};
use crate::{Compression, Error, ErrorKind, FileSubstrate, Result};

/// The chunk sizes that OTF2 allows.
pub const CHUNK_SIZES: RangeInclusive<u64> = 256 << 10..=16 << 20;
/// The chunk size of event and snapshot files unless another is chosen.
pub const DEFAULT_EVENT_CHUNK_SIZE: u64 = 1 << 20;
/// The chunk size of definition and marker files unless another is chosen.
pub const DEFAULT_DEFINITION_CHUNK_SIZE: u64 = 4 << 20;
pub(crate) const THUMBNAIL_CHUNK_SIZE: u64 = 1 << 20;

const MAGIC: &[u8; 5] = b"OTF2\0";
const LAYOUT: u8 = 3;
const TRACE_FORMAT: u8 = 2;

/// What an archive says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// The producer's version of OTF2: major, minor and patch.
    pub version: (u8, u8, u8),
    /// The chunk size of event and snapshot files.
    pub event_chunk_size: u64,
    /// The chunk size of definition and marker files.
    pub definition_chunk_size: u64,
    /// How the files are stored.
    pub substrate: FileSubstrate,
    /// How the files are compressed.
    pub compression: Compression,
    /// How many locations are defined.
    pub locations: u64,
    /// How many global definitions there are.
    pub global_definitions: u64,
    /// The machine that was measured.
    pub machine_name: String,
    /// The tool that wrote the archive.
    pub creator: String,
    /// Free text.
    pub description: String,
    /// Named values.
    pub properties: Properties,
    /// A random number that tells this trace from others.
    pub trace_id: u64,
    /// How many snapshots each location has.
    pub snapshots: u32,
    /// How many thumbnail files there are.
    pub thumbnails: u32,
}

impl Default for Anchor {
    /// An empty archive of OTF2 3.2 with a fresh trace id.
    fn default() -> Self {
        Self {
            version: (3, 2, 0),
            event_chunk_size: DEFAULT_EVENT_CHUNK_SIZE,
            definition_chunk_size: DEFAULT_DEFINITION_CHUNK_SIZE,
            substrate: FileSubstrate::POSIX,
            compression: Compression::NONE,
            locations: 0,
            global_definitions: 0,
            machine_name: String::new(),
            creator: String::new(),
            description: String::new(),
            properties: Properties::default(),
            trace_id: RandomState::new().hash_one(std::time::SystemTime::now()),
            snapshots: 0,
            thumbnails: 0,
        }
    }
}

impl Anchor {
    /// The longest anchor that libotf2 handles.
    pub(crate) const MAX_LEN: usize = *CHUNK_SIZES.start() as usize;

    /// Parses the bytes of an anchor file.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (big_endian, layout, format) = match bytes.first_chunk::<9>() {
            Some(
                &[
                    CHUNK_HEADER,
                    order @ (LITTLE_ENDIAN | BIG_ENDIAN),
                    ref magic @ ..,
                    layout,
                    format,
                ],
            ) if magic == MAGIC => (order == BIG_ENDIAN, layout, format),
            _ => return Err(Error::new(ErrorKind::Damaged("no OTF2 anchor begins")).at(0)),
        };
        if format > TRACE_FORMAT {
            return Err(Error::new(ErrorKind::Unsupported(format!(
                "trace format {format}"
            ))));
        }
        let input = &mut Input::new(bytes, 9, bytes.len(), big_endian);
        let raw_u32 = |input: &mut Input<'_>| u32::from_le_bytes(input.raw());
        let anchor = Self {
            version: (input.u8(), input.u8(), input.u8()),
            event_chunk_size: input.raw_u64(),
            definition_chunk_size: input.raw_u64(),
            substrate: Get::get(input),
            compression: Get::get(input),
            locations: input.raw_u64(),
            global_definitions: input.raw_u64(),
            machine_name: input.text(),
            creator: input.text(),
            description: input.text(),
            properties: if layout >= 2 {
                Properties::decode(input)
            } else {
                Properties::default()
            },
            trace_id: if layout >= 2 { input.raw_u64() } else { 0 },
            snapshots: if layout >= 3 { raw_u32(input) } else { 0 },
            thumbnails: if layout >= 3 { raw_u32(input) } else { 0 },
        };
        if !input.is_valid() {
            return Err(Error::new(ErrorKind::Truncated).at(bytes.len() as u64));
        }
        for (offset, size) in [
            (12, anchor.event_chunk_size),
            (20, anchor.definition_chunk_size),
        ] {
            if !CHUNK_SIZES.contains(&size) {
                return Err(
                    Error::new(ErrorKind::Damaged("a chunk size is out of range")).at(offset),
                );
            }
        }
        Ok(anchor)
    }

    /// The bytes of an anchor file. Fails if they would exceed 256 KiB.
    pub fn encode(&self) -> Result<Vec<u8>> {
        check_chunk_size(self.event_chunk_size)?;
        check_chunk_size(self.definition_chunk_size)?;
        let mut bytes = Vec::new();
        loop {
            let mut output = Output::new(&mut bytes);
            self.put(&mut output);
            match output.finish() {
                Ok(_) => return Ok(bytes),
                Err(needed @ ..Self::MAX_LEN) => bytes.resize(needed, 0),
                Err(_) => {
                    return Err(Error::invalid(
                        "the anchor's texts and properties exceed 256 KiB",
                    ));
                }
            }
        }
    }

    fn put(&self, output: &mut Output<'_>) {
        output.bytes(&[CHUNK_HEADER, LITTLE_ENDIAN]);
        output.bytes(MAGIC);
        output.bytes(&[
            LAYOUT,
            TRACE_FORMAT,
            self.version.0,
            self.version.1,
            self.version.2,
        ]);
        output.bytes(&self.event_chunk_size.to_le_bytes());
        output.bytes(&self.definition_chunk_size.to_le_bytes());
        self.substrate.put(output);
        self.compression.put(output);
        output.bytes(&self.locations.to_le_bytes());
        output.bytes(&self.global_definitions.to_le_bytes());
        for text in [&self.machine_name, &self.creator, &self.description] {
            output.text(text);
        }
        output.bytes(&(self.properties.0.len() as u32).to_le_bytes());
        for (name, value) in self.properties.iter() {
            output.text(name);
            output.text(value);
        }
        output.bytes(&self.trace_id.to_le_bytes());
        output.bytes(&self.snapshots.to_le_bytes());
        output.bytes(&self.thumbnails.to_le_bytes());
        output.bytes(&[END_OF_FILE, END_OF_BUFFER, 0]);
    }
}

pub(crate) fn check_chunk_size(size: u64) -> Result<u64> {
    if CHUNK_SIZES.contains(&size) {
        Ok(size)
    } else {
        Err(Error::invalid(format!(
            "a chunk size must lie between 256 KiB and 16 MiB, and {size} does not"
        )))
    }
}

/// An archive's named values. Names are not case-sensitive and are kept in upper case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    /// Sets a property, or removes it if `value` is empty. Returns the value before.
    ///
    /// A name has two or more parts joined by `::`, each of ASCII letters, digits and `_`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<Option<String>> {
        let is_word = |part: &str| {
            !part.is_empty()
                && part
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if !name.contains("::") || !name.split("::").all(is_word) {
            return Err(Error::invalid(format!(
                "the property name {name:?} is not words of letters, digits and _ joined by ::"
            )));
        }
        Ok(self.store(name, value.to_owned()))
    }

    /// Sets a property to `true` or `false`.
    pub fn set_bool(&mut self, name: &str, value: bool) -> Result<Option<String>> {
        self.set(name, if value { "true" } else { "false" })
    }

    /// The value of a property.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&name.to_ascii_uppercase()).map(String::as_str)
    }

    /// The value of a property, if it is `true` or `false` in any case.
    pub fn get_bool(&self, name: &str) -> Option<bool> {
        self.get(name)?.to_ascii_lowercase().parse().ok()
    }

    /// Every name and value, ordered by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    fn store(&mut self, name: &str, value: String) -> Option<String> {
        let name = name.to_ascii_uppercase();
        if value.is_empty() {
            self.0.remove(&name)
        } else {
            self.0.insert(name, value)
        }
    }

    fn decode(input: &mut Input<'_>) -> Self {
        let mut properties = Self::default();
        let count = u32::from_le_bytes(input.raw());
        for _ in 0..input.bounded(count.into()) {
            properties.store(&input.text(), input.text());
        }
        properties
    }
}
