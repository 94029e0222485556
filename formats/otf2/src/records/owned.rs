//! Turns a table of rarer records into structs that own their data, and an enum over them.

use crate::field::{Field, Visitor};
use crate::wire::{FIRST_RECORD, Input, Output};

/// The records of one kind of file.
pub(crate) trait OwnedRecord: Sized {
    /// Reads the fields. The result counts only if `input` is valid afterwards.
    fn get(kind: u8, input: &mut Input<'_>) -> Self;
    /// Writes the whole record.
    fn put(&self, output: &mut Output<'_>);
    fn show(&self, visitor: &mut impl Visitor);
}

/// A record newer than this crate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRecord {
    /// The type number.
    pub kind: u8,
    /// The fields as stored.
    pub payload: Vec<u8>,
}

impl UnknownRecord {
    pub(super) fn kind(&self) -> u8 {
        self.kind
    }

    pub(super) fn name(&self) -> &'static str {
        "Unknown"
    }
}

impl OwnedRecord for UnknownRecord {
    fn get(kind: u8, input: &mut Input<'_>) -> Self {
        Self {
            kind,
            payload: input.rest().to_vec(),
        }
    }

    fn put(&self, output: &mut Output<'_>) {
        let start = output.begin_record(self.kind);
        output.bytes(&self.payload);
        output.end_record(start);
        if self.kind < FIRST_RECORD {
            output.fail();
        }
    }

    fn show(&self, visitor: &mut impl Visitor) {
        visitor("kind", Field::Unsigned(self.kind.into()));
        visitor("payload", Field::Bytes(&self.payload));
    }
}

/// A row is a type number, a name, and the fields in the order of the file.
///
/// - `field: Type = default` is a field that older producers leave out.
/// - `[old: Type = value]` is an obsolete field. It is written for old readers, and is read only
///   to be used in defaults.
///
/// The last variant takes the records whose type is not in the table.
macro_rules! records {
    (
        $(#[$family_doc:meta])*
        $family:ident, $(#[$other_doc:meta])* else $other:ident($other_type:ty);
        $(
            $(#[$doc:meta])*
            $kind:literal $name:ident {$(
                $([$old:ident: $old_type:ty = $old_value:expr])?
                $field:ident: $type:ty $(as $wrapper:ident)? $(= $default:expr)?
            ),* $(,)?}
        )*
    ) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Default, PartialEq)]
            #[allow(missing_docs, reason = "the record's text covers its fields")]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl From<$name> for $family {
                #[inline]
                fn from(record: $name) -> Self {
                    Self::$name(record)
                }
            }

            impl<'a> TryFrom<&'a $family> for &'a $name {
                type Error = ();

                #[inline]
                fn try_from(record: &'a $family) -> Result<Self, ()> {
                    match record {
                        $family::$name(record) => Ok(record),
                        _ => Err(()),
                    }
                }
            }
        )*

        $(#[$family_doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum $family {
            $($(#[$doc])* $name($name),)*
            $(#[$other_doc])*
            $other($other_type),
        }

        impl $family {
            /// The type number and name of every record in this enum's table.
            pub const KINDS: &'static [(u8, &'static str)] = &[$(($kind, stringify!($name))),*];

            /// The type number in the file.
            #[inline]
            pub fn kind(&self) -> u8 {
                match self {
                    $(Self::$name(_) => $kind,)*
                    Self::$other(record) => record.kind(),
                }
            }

            /// The name of the record's type.
            #[inline]
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name(_) => stringify!($name),)*
                    Self::$other(record) => record.name(),
                }
            }

            /// Calls `visit` with the name and value of each field.
            #[inline]
            pub fn fields(&self, mut visit: impl FnMut(&'static str, Field<'_>)) {
                self.show(&mut visit);
            }
        }

        impl OwnedRecord for $family {
            #[inline]
            fn get(kind: u8, input: &mut Input<'_>) -> Self {
                match kind {
                    $($kind => {
                        $(
                            $(let $old: $old_type = Get::get(input);)?
                            let $field: $type = $(if input.remaining() == 0 { $default } else)? {
                                $($wrapper::into_inner)?(Get::get(input))
                            };
                        )*
                        Self::$name($name { $($field),* })
                    })*
                    _ => Self::$other(OwnedRecord::get(kind, input)),
                }
            }

            #[inline]
            fn put(&self, output: &mut Output<'_>) {
                match self {
                    $(Self::$name($name { $($field),* }) => {
                        let start = output.begin_record($kind);
                        $(
                            $(<$old_type>::put(&$old_value, output);)?
                            via!($field $(, $wrapper)?).put(output);
                        )*
                        output.end_record(start);
                    })*
                    // Readers would take it for a record of the table.
                    Self::$other(record) if [$($kind),*].contains(&record.kind()) => output.fail(),
                    Self::$other(record) => record.put(output),
                }
            }

            fn show(&self, visitor: &mut impl Visitor) {
                match self {
                    $(Self::$name($name { $($field),* }) => {
                        $(via!($field $(, $wrapper)?).show(stringify!($field), visitor);)*
                    })*
                    Self::$other(record) => record.show(visitor),
                }
            }
        }
    };
}

pub(super) use records;
