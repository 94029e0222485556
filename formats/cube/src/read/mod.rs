//! Reading a profile: the definitions at once, rows on demand.

mod anchor;
mod archive;
mod element;
mod error;
mod index;
mod row;
mod rows;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use crate::layout::{self, ANCHOR};
use crate::{Definitions, Forest, MetricKind};
use anchor::Anchor;
use archive::{Archive, Source};
pub use error::{Error, ErrorKind};
pub use row::{Row, ScaleMeasurement, ScaleTerm, Value};
pub use rows::Rows;

/// Room for some ten million locations or call paths.
const MAX_UNPACKED_ANCHOR: u64 = 2 << 30;

/// An open `.cubex`. Several threads may read rows from it at once.
///
/// Call nodes come in pre-order, and every reference among the definitions is valid.
pub struct Reader {
    archive: Archive,
    anchor: Anchor,
    calls: Forest,
}

impl Reader {
    /// Opens a file and reads its definitions.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        match File::open(&path) {
            Ok(file) => Self::new(path, Source::File(file)),
            Err(e) => Err(Error {
                file: path,
                member: None,
                offset: 0,
                kind: ErrorKind::Io(e),
            }),
        }
    }

    /// Reads a profile that is held in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new("(memory)".into(), Source::Bytes(bytes))
    }

    fn new(path: PathBuf, source: Source) -> Result<Self, Error> {
        let archive = Archive::new(path, source)?;
        let member = archive
            .member(ANCHOR)
            .ok_or_else(|| archive.missing(ANCHOR))?;
        let mut xml = member.read(0, member.size)?;
        if xml.starts_with(b"\x1f\x8b") {
            let packed = std::mem::take(&mut xml);
            let mut unpacker = GzDecoder::new(&packed[..]).take(MAX_UNPACKED_ANCHOR);
            let unpacked = unpacker.read_to_end(&mut xml);
            unpacked.map_err(|error| member.damaged(xml.len() as u64, error))?;
            if unpacker.limit() == 0 {
                return Err(member.damaged(0, "it unpacks to 2 GiB or more, which is the limit"));
            }
        }
        // Score-P copies the bytes of names and paths, whatever their encoding.
        let anchor = anchor::parse(&String::from_utf8_lossy(&xml))
            .map_err(|(offset, kind)| member.error(offset, kind))?;
        let calls = anchor
            .definitions
            .call_tree()
            .expect("nested elements follow their parents");
        Ok(Self {
            archive,
            anchor,
            calls,
        })
    }

    /// Everything but the values.
    pub fn definitions(&self) -> &Definitions {
        &self.anchor.definitions
    }

    /// The shape of the call tree.
    pub fn call_tree(&self) -> &Forest {
        &self.calls
    }

    /// Opens the rows of one metric.
    ///
    /// # Panics
    /// If `metric` is not an index into the metrics.
    pub fn rows(&self, metric: usize) -> Result<Rows<'_>, Error> {
        let definition = &self.definitions().metrics[metric];
        let id = self.anchor.metric_ids[metric];
        let [index_name, data_name] = [format!("{id}.index"), format!("{id}.data")];
        let (index, data) = match (
            self.archive.member(&index_name),
            self.archive.member(&data_name),
        ) {
            (Some(index), Some(data)) => (index, data),
            (None, None) => return Ok(Rows::none()),
            (None, Some(_)) => return Err(self.archive.missing(&index_name)),
            (Some(_), None) => return Err(self.archive.missing(&data_name)),
        };
        let mut order = layout::row_order(&self.calls, definition.kind);
        if definition.kind == MetricKind::Simple {
            order.sort_by_key(|&node| self.anchor.call_node_ids[node]);
        }
        let index = index::Index::read(index, &order)?;
        Rows::new(
            data,
            index,
            definition.value_type,
            self.definitions().locations.len(),
        )
    }
}
