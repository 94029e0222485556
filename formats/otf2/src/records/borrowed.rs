//! Turns the table of events into an enum whose lists are borrowed, so that it needs no heap.

use crate::translation::Translation;
use crate::wire::{Get, Input, get_list};
use crate::{MetricValue, StringId};

/// Where a reader keeps the list of the event that it last returned.
#[derive(Default)]
pub(crate) struct Lists {
    values: Vec<MetricValue>,
    strings: Vec<StringId>,
}

/// What decoding one event needs besides its bytes.
pub(crate) struct Context<'a> {
    /// Taken by the event's list; no event has two.
    lists: Option<&'a mut Lists>,
    translation: &'a Translation,
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub(crate) fn new(lists: &'a mut Lists, translation: &'a Translation) -> Self {
        Self {
            lists: Some(lists),
            translation,
        }
    }
}

pub(super) trait EventField<'a> {
    fn read(input: &mut Input<'_>, context: &mut Context<'a>) -> Self;
}

impl<T: Get> EventField<'_> for T {
    #[inline(always)]
    fn read(input: &mut Input<'_>, context: &mut Context<'_>) -> Self {
        T::get(input).translate(context.translation)
    }
}

macro_rules! list_fields {
    ($($list:ident: $element:ty),*) => {$(
        impl<'a> EventField<'a> for &'a [$element] {
            #[inline(always)]
            fn read(input: &mut Input<'_>, context: &mut Context<'a>) -> Self {
                let Some(Lists { $list, .. }) = context.lists.take() else {
                    return &[];
                };
                get_list(input, $list, |element| element.translate(context.translation));
                $list
            }
        }
    )*};
}

list_fields!(values: MetricValue, strings: StringId);

/// A row is a type number, a name, and the fields in the order of the file.
macro_rules! events {
    ($life:lifetime; $(
        $(#[$doc:meta])*
        $kind:literal $name:ident $({ $($field:ident: $type:ty $(as $wrapper:ident)?),* $(,)? })?
    )*) => {
        /// Something that happened on a location. Ranks count within the event's communicator.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[allow(missing_docs, reason = "each event's text covers its fields")]
        #[non_exhaustive]
        pub enum Event<$life> {
            $($(#[$doc])* $name $({ $($field: $type),* })?,)*
            /// An event newer than this crate, with its type number and its fields as stored.
            Unknown { kind: u8, payload: &$life [u8] },
        }

        impl<$life> Event<$life> {
            /// The type number and name of every known event.
            pub const KINDS: &'static [(u8, &'static str)] = &[$(($kind, stringify!($name))),*];

            /// The type number in the file.
            #[inline]
            pub fn kind(&self) -> u8 {
                match self {
                    $(Self::$name { .. } => $kind,)*
                    Self::Unknown { kind, .. } => *kind,
                }
            }

            /// The name of the variant, which is OTF2's name for the event.
            #[inline]
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$name { .. } => stringify!($name),)*
                    Self::Unknown { .. } => "Unknown",
                }
            }

            /// Calls `visit` with the name and value of each field.
            #[inline]
            pub fn fields(&self, mut visit: impl FnMut(&'static str, Field<'_>)) {
                match self {
                    $(Self::$name { $($($field),*)? } => {
                        $($(via!($field $(, $wrapper)?).show(stringify!($field), &mut visit);)*)?
                    })*
                    Self::Unknown { kind, payload } => {
                        visit("kind", Field::Unsigned((*kind).into()));
                        visit("payload", Field::Bytes(payload));
                    }
                }
            }

            /// Reads the fields. The result counts only if `input` is valid afterwards.
            #[inline(always)]
            pub(crate) fn get(kind: u8, input: &mut Input<$life>, mut context: Context<$life>) -> Self {
                match kind {
                    $($kind => Self::$name { $($(
                        $field: $($wrapper::into_inner)?(EventField::read(input, &mut context)),
                    )*)? },)*
                    _ => Self::Unknown { kind, payload: input.rest() },
                }
            }

            /// Writes the whole record.
            #[inline(always)]
            pub(crate) fn put(&self, output: &mut Output<'_>) {
                self.put_as::<true>(output);
            }

            /// Writes the fields, and if `FRAMED` the type and length before them.
            #[inline(always)]
            pub(super) fn put_as<const FRAMED: bool>(&self, output: &mut Output<'_>) {
                let start = match self {
                    $(Self::$name { $($($field),*)? } => {
                        let start = if FRAMED { output.begin_event($kind) } else { None };
                        $($(via!($field $(, $wrapper)?).put(output);)*)?
                        start
                    })*
                    // Readers would take these for something else.
                    Self::Unknown { kind: ..=ATTRIBUTE_LIST $(| $kind)*, .. } => {
                        return output.fail();
                    }
                    Self::Unknown { kind, payload } => {
                        let start = FRAMED.then(|| output.begin_record(*kind));
                        output.bytes(payload);
                        start
                    }
                };
                if let Some(start) = start {
                    output.end_record(start);
                }
            }
        }
    };
}

pub(super) use events;
