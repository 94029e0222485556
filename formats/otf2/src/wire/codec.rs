//! How each field type is read, written and shown. The record tables are built from these.

use super::{Input, Output};
use crate::field::{Field, Visitor};
use crate::translation::Translation;

/// A field that can be written and shown.
pub(crate) trait Put {
    fn put(&self, output: &mut Output<'_>);
    fn show(&self, name: &'static str, visitor: &mut impl Visitor);
}

/// A field that can be read.
pub(crate) trait Get: Sized {
    fn get(input: &mut Input<'_>) -> Self;

    /// Turns a location's own id or time into the global one.
    #[inline(always)]
    fn translate(self, _: &Translation) -> Self {
        self
    }
}

/// What lists hold. In OTF2 the element type happens to fix the width of the count.
pub(crate) trait Element: Get + Put {
    /// Whether the count is one byte, not a compressed integer.
    const BYTE_COUNT: bool;
}

impl Element for u32 {
    const BYTE_COUNT: bool = true;
}

impl Element for u64 {
    const BYTE_COUNT: bool = false;
}

macro_rules! scalars {
    ($($type:ty: $shown:ident, |$input:ident| $get:expr, |$value:ident, $output:ident| $put:expr;)*) => {$(
        impl Get for $type {
            #[inline(always)]
            fn get($input: &mut Input<'_>) -> Self {
                $get
            }
        }

        impl Put for $type {
            #[inline(always)]
            fn put(&self, $output: &mut Output<'_>) {
                let $value = *self;
                $put
            }

            #[inline(always)]
            fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
                visitor(name, Field::$shown((*self).into()));
            }
        }
    )*};
}

scalars! {
    u8: Unsigned, |i| i.u8(), |v, o| o.u8(v);
    u16: Unsigned, |i| Self::from_le_bytes(i.raw()), |v, o| o.bytes(&v.to_le_bytes());
    u32: Unsigned, |i| i.compressed(4) as u32, |v, o| o.compressed(v.into(), u32::MAX.into());
    u64: Unsigned, |i| i.compressed(8), |v, o| o.compressed(v, u64::MAX);
    i8: Signed, |i| u8::get(i) as i8, |v, o| (v as u8).put(o);
    i16: Signed, |i| u16::get(i) as i16, |v, o| (v as u16).put(o);
    i32: Signed, |i| u32::get(i) as i32, |v, o| (v as u32).put(o);
    i64: Signed, |i| u64::get(i) as i64, |v, o| (v as u64).put(o);
    f32: Float, |i| Self::from_le_bytes(i.raw()), |v, o| o.bytes(&v.to_le_bytes());
    f64: Float, |i| Self::from_le_bytes(i.raw()), |v, o| o.bytes(&v.to_le_bytes());
}

/// A time that is stored uncompressed.
#[derive(Clone, Copy)]
pub(crate) struct RawTime(pub(crate) u64);

impl RawTime {
    #[inline(always)]
    pub(crate) fn into_inner(self) -> u64 {
        self.0
    }
}

impl Get for RawTime {
    #[inline(always)]
    fn get(input: &mut Input<'_>) -> Self {
        Self(input.raw_u64())
    }

    #[inline(always)]
    fn translate(self, translation: &Translation) -> Self {
        Self(translation.clock.correct(self.0))
    }
}

impl Put for RawTime {
    #[inline(always)]
    fn put(&self, output: &mut Output<'_>) {
        output.bytes(&self.0.to_le_bytes());
    }

    #[inline(always)]
    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor(name, Field::Unsigned(self.0));
    }
}

/// A table's field, wrapped in the type that its `as` clause names.
macro_rules! via {
    ($field:ident) => {
        $field
    };
    ($field:ident, $wrapper:ident) => {
        $wrapper(*$field)
    };
}
pub(crate) use via;

impl Get for String {
    fn get(input: &mut Input<'_>) -> Self {
        input.text()
    }
}

impl Put for String {
    fn put(&self, output: &mut Output<'_>) {
        output.text(self);
    }

    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor(name, Field::Text(self));
    }
}

/// Reads a counted list into `list`, whose memory is reused.
#[inline(always)]
pub(crate) fn get_list<T: Element>(
    input: &mut Input<'_>,
    list: &mut Vec<T>,
    convert: impl Fn(T) -> T,
) {
    let count = if T::BYTE_COUNT {
        input.u8().into()
    } else {
        u32::get(input).into()
    };
    list.clear();
    for _ in 0..input.bounded(count) {
        list.push(convert(T::get(input)));
    }
}

impl<T: Element> Get for Vec<T> {
    fn get(input: &mut Input<'_>) -> Self {
        let mut list = Self::new();
        get_list(input, &mut list, |element| element);
        list
    }
}

impl<T: Element> Put for [T] {
    #[inline(always)]
    fn put(&self, output: &mut Output<'_>) {
        match (u8::try_from(self.len()), u32::try_from(self.len())) {
            (Ok(count), _) if T::BYTE_COUNT => count.put(output),
            (_, Ok(count)) if !T::BYTE_COUNT => count.put(output),
            _ => return output.fail(),
        }
        for element in self {
            element.put(output);
        }
    }

    #[inline(always)]
    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        visitor(name, Field::List(self.len()));
        for element in self {
            element.show(name, visitor);
        }
    }
}
