//! A record's fields, for code that treats all records alike.

use crate::{Reference, Symbol, Value};

/// One field of a record, as [`Event::fields`](crate::Event::fields) and its like report it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Field<'a> {
    /// A count, size, rank or time.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// A floating-point number.
    Float(f64),
    /// A string that is stored in the record itself.
    Text(&'a str),
    /// The id of a definition.
    Reference(Reference),
    /// An enumerator or a set of flags.
    Symbol(Symbol),
    /// A value that carries its type.
    Value(Value),
    /// A list of this many fields, which follow under the same name.
    List(usize),
    /// The payload of an unknown record.
    Bytes(&'a [u8]),
}

impl Field<'_> {
    /// The definition that the field refers to, directly or through a typed value.
    #[inline]
    pub fn reference(self) -> Option<Reference> {
        match self {
            Self::Reference(reference) => Some(reference),
            Self::Value(value) => value.reference(),
            _ => None,
        }
    }
}

pub(crate) trait Visitor: FnMut(&'static str, Field<'_>) {}

impl<F: FnMut(&'static str, Field<'_>)> Visitor for F {}
