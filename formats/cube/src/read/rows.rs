//! A metric's `.data`.
//!
//! The compressed form is `ZCUBEX.DATA`, a u64 count, that many blocks of three u64 (plain
//! offset, packed offset from the end of this table, packed size), and one zlib stream per row.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::Error;
use super::archive::Member;
use super::index::Index;
use super::row::{Row, swap_byte_order};
use crate::ValueType;
use crate::layout::DATA_MAGIC;

const COMPRESSED_MAGIC: &[u8] = b"ZCUBEX.DATA";
const BLOCK_ENTRY: u64 = 24;

/// Rows up to this size are fetched all at once, since a system call each would cost more.
const SMALL_ROW: u64 = 512;

/// The rows of one metric, to be read in any order.
pub struct Rows<'a>(Option<Data<'a>>);

struct Data<'a> {
    member: Member<'a>,
    index: Index,
    value_type: ValueType,
    row_size: u64,
    storage: Storage,
    row: Vec<u8>,
}

enum Storage {
    Plain,
    Loaded(Vec<u8>),
    /// Offset and size of each row's stream; size 0 stands for zeros.
    Compressed(Vec<(u64, u64)>),
}

impl<'a> Rows<'a> {
    pub(super) fn none() -> Self {
        Self(None)
    }

    pub(super) fn new(
        member: Member<'a>,
        index: Index,
        value_type: ValueType,
        locations: usize,
    ) -> Result<Self, Error> {
        let row_size = value_type.size() as u64 * locations as u64;
        let start = DATA_MAGIC.len() as u64;
        let magic = member.read(0, member.size.min(COMPRESSED_MAGIC.len() as u64))?;
        let storage = if magic == COMPRESSED_MAGIC {
            Storage::Compressed(read_blocks(member, &index, row_size)?)
        } else if !magic.starts_with(DATA_MAGIC) {
            return Err(member.damaged(0, "this is not a metric's data"));
        } else if row_size.checked_mul(index.row_count as u64) != Some(member.size - start) {
            let rows = index.row_count;
            let problem = format!("expected {rows} rows of {locations} {value_type} values");
            return Err(member.damaged(member.size, problem));
        } else if row_size <= SMALL_ROW {
            Storage::Loaded(member.read(start, member.size - start)?)
        } else {
            Storage::Plain
        };
        Ok(Self(Some(Data {
            member,
            index,
            value_type,
            row_size,
            storage,
            row: Vec::new(),
        })))
    }

    /// Whether the profile holds any rows of this metric.
    pub fn has_data(&self) -> bool {
        self.0.as_ref().is_some_and(|data| data.index.row_count > 0)
    }

    /// The row of a call node; `None` if the file leaves it out, which means all zeros.
    pub fn get(&mut self, node: usize) -> Result<Option<Row<'_>>, Error> {
        let Some(Data {
            member,
            index,
            value_type,
            row_size,
            storage,
            row,
        }) = &mut self.0
        else {
            return Ok(None);
        };
        let Some(&Some(number)) = index.row_of_node.get(node) else {
            return Ok(None);
        };
        let offset = number as u64 * *row_size;
        match storage {
            Storage::Plain => member.read_into(DATA_MAGIC.len() as u64 + offset, *row_size, row)?,
            Storage::Loaded(all) => all[offset as usize..][..*row_size as usize].clone_into(row),
            Storage::Compressed(blocks) if blocks[number].1 == 0 => return Ok(None),
            Storage::Compressed(blocks) => unpack(*member, blocks[number], *row_size, row)?,
        }
        if index.big_endian {
            swap_byte_order(row, *value_type);
        }
        Ok(Some(Row::new(row, *value_type)))
    }
}

fn read_blocks(member: Member<'_>, index: &Index, row_size: u64) -> Result<Vec<(u64, u64)>, Error> {
    let decode = if index.big_endian {
        u64::from_be_bytes
    } else {
        u64::from_le_bytes
    };
    let numbers = |offset, length| -> Result<Vec<u64>, Error> {
        Ok(member
            .read(offset, length)?
            .as_chunks()
            .0
            .iter()
            .map(|&n| decode(n))
            .collect())
    };
    let table_at = COMPRESSED_MAGIC.len() as u64 + 8;
    let table_size = numbers(table_at - 8, 8)?[0].saturating_mul(BLOCK_ENTRY);
    let table = numbers(table_at, table_size)?;

    let mut blocks = vec![(0, 0); index.row_count];
    for (entry, &[plain_offset, packed_offset, packed_size]) in (0..).zip(table.as_chunks().0) {
        if packed_size == 0 {
            continue;
        }
        let row = plain_offset
            .checked_div(row_size)
            .filter(|row| row * row_size == plain_offset);
        let Some(block) = row.and_then(|row| blocks.get_mut(row as usize)) else {
            let offset = table_at + entry * BLOCK_ENTRY;
            return Err(member.damaged(offset, "a compressed block does not start a row"));
        };
        *block = (
            packed_offset.saturating_add(table_at + table_size),
            packed_size,
        );
    }
    Ok(blocks)
}

fn unpack(
    member: Member<'_>,
    (offset, size): (u64, u64),
    row_size: u64,
    row: &mut Vec<u8>,
) -> Result<(), Error> {
    let packed = member.read(offset, size)?;
    row.clear();
    // The row grows only as far as the stream really goes.
    match ZlibDecoder::new(&packed[..])
        .take(row_size + 1)
        .read_to_end(row)
    {
        Ok(length) if length as u64 == row_size => Ok(()),
        Ok(_) => Err(member.damaged(offset, "a compressed block is not one row long")),
        Err(error) => Err(member.damaged(offset, error)),
    }
}
