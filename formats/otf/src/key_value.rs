//! The lines `K<key>Y<type>V<value>`, which attach data to the record after them.

use crate::syntax::{Cursor, Malformed, Parsed};
use crate::table::{BARE, LEN, TYPE, VALUE};

/// A value attached to a record.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyValue {
    /// The token of a [`Definition::Key`](crate::Definition::Key).
    pub key: u32,
    /// The value.
    pub value: Value,
}

/// The value of a [`KeyValue`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the types say it all")]
pub enum Value {
    Char(u8),
    I8(i8),
    U8(u8),
    I16(i16),
    U16(u16),
    I32(i32),
    U32(u32),
    I64(i64),
    U64(u64),
    F32(f32),
    F64(f64),
    Bytes(Vec<u8>),
}

const BYTE_ARRAY: u32 = 11;
const REST_OF_ARRAY: Malformed = Malformed::Expected(&"the rest of a byte array");

/// The key-values that wait for their record.
#[derive(Default)]
pub(crate) struct Pending {
    list: Vec<KeyValue>,
    /// A long byte array takes several lines, each of which states how much of it is left.
    bytes_missing: u64,
    text_length: usize,
}

impl Pending {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The length of the lines that they came from.
    pub fn text_length(&self) -> usize {
        self.text_length
    }

    #[inline]
    pub fn take(&mut self) -> Parsed<Vec<KeyValue>> {
        if self.list.is_empty() {
            return Ok(Vec::new());
        }
        let taken = std::mem::take(self);
        if taken.bytes_missing > 0 {
            Err(REST_OF_ARRAY)
        } else {
            Ok(taken.list)
        }
    }

    /// Adds the line whose keyword has been read.
    pub fn parse(&mut self, cursor: &mut Cursor<'_>) -> Parsed<()> {
        let key = cursor.field(BARE)?;
        match cursor.field(TYPE)? {
            BYTE_ARRAY => self.parse_bytes(key, cursor)?,
            _ if self.bytes_missing > 0 => return Err(REST_OF_ARRAY),
            value_type => {
                let value = scalar(value_type, cursor.field(VALUE)?)?;
                self.list.push(KeyValue { key, value });
            }
        }
        self.text_length += cursor.column;
        Ok(())
    }

    fn parse_bytes(&mut self, key: u32, cursor: &mut Cursor<'_>) -> Parsed<()> {
        if !cursor.eat(VALUE.long) {
            cursor.expect(VALUE.short, VALUE.expected)?;
        }
        let piece = cursor.bytes()?;
        let left: u64 = cursor.field(LEN)?;
        let missing = left
            .checked_sub(piece.len() as u64)
            .ok_or(Malformed::Expected(
                &"no more bytes than the array's length",
            ))?;
        match self.list.last_mut() {
            _ if self.bytes_missing == 0 => self.list.push(KeyValue {
                key,
                value: Value::Bytes(piece),
            }),
            Some(KeyValue {
                key: begun,
                value: Value::Bytes(bytes),
            }) if *begun == key && left == self.bytes_missing => bytes.extend(piece),
            _ => return Err(REST_OF_ARRAY),
        }
        self.bytes_missing = missing;
        Ok(())
    }
}

/// Takes the low bits, so that a negative number reads the same with or without sign extension.
fn scalar(value_type: u32, bits: u64) -> Parsed<Value> {
    Ok(match value_type {
        0 => Value::Char(bits as u8),
        1 => Value::I8(bits as i8),
        2 => Value::U8(bits as u8),
        3 => Value::I16(bits as i16),
        4 => Value::U16(bits as u16),
        5 => Value::I32(bits as i32),
        6 => Value::U32(bits as u32),
        7 => Value::I64(bits as i64),
        8 => Value::U64(bits),
        9 => Value::F32(f32::from_bits(bits as u32)),
        10 => Value::F64(f64::from_bits(bits)),
        _ => return Err(Malformed::Expected(&"a value type from 0 to b")),
    })
}
