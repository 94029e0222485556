//! A metric's `.index`: which call nodes have rows, and the byte order.

use super::archive::Member;
use super::{Error, ErrorKind};
use crate::layout::{INDEX_MAGIC, SPARSE_INDEX};

const DENSE_INDEX: u8 = 3;
const FORMAT_AT: usize = INDEX_MAGIC.len() + 6;

pub(super) struct Index {
    pub big_endian: bool,
    pub row_count: usize,
    /// For each call node, the number of its row in `.data`.
    pub row_of_node: Vec<Option<usize>>,
}

impl Index {
    /// `order` is the call node at each row position.
    pub fn read(member: Member<'_>, order: &[usize]) -> Result<Self, Error> {
        let bytes = member.read(0, member.size)?;
        let cut_off = || member.error(member.size, ErrorKind::CutOff);
        let (head, list) = bytes.split_at_checked(FORMAT_AT + 1).ok_or_else(cut_off)?;
        let big_endian = match head.strip_prefix(INDEX_MAGIC) {
            Some([1, 0, 0, 0, ..]) => false,
            Some([0, 0, 0, 1, ..]) => true,
            _ => return Err(member.damaged(0, "this is not an index")),
        };
        let decode = if big_endian {
            u32::from_be_bytes
        } else {
            u32::from_le_bytes
        };
        let mut numbers = list
            .as_chunks()
            .0
            .iter()
            .map(|&number| decode(number) as usize);
        let positions: Vec<usize> = match head[FORMAT_AT] {
            DENSE_INDEX => (0..order.len()).collect(),
            SPARSE_INDEX => {
                let count = numbers.next().filter(|&count| count <= numbers.len());
                numbers.take(count.ok_or_else(cut_off)?).collect()
            }
            _ => return Err(member.damaged(FORMAT_AT as u64, "unknown index format")),
        };

        let mut row_of_node = vec![None; order.len()];
        for (row, &position) in positions.iter().enumerate() {
            if order
                .get(position)
                .is_none_or(|&node| row_of_node[node].replace(row).is_some())
            {
                let offset = head.len() + 4 * (row + 1);
                return Err(member.damaged(offset as u64, "a row has no call node of its own"));
            }
        }
        Ok(Self {
            big_endian,
            row_count: positions.len(),
            row_of_node,
        })
    }
}
