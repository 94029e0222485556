//! Values that keep the visits of a region apart.

use crate::runtime::{self, Cache, Handle, ValueType};
use crate::text;
use std::borrow::Cow;
use std::fmt::Arguments;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

/// Gives the innermost open region of this thread a [value](ParameterValue). The profile keeps
/// visits with different values apart.
///
/// ```no_run
/// # let iterations = 12;
/// let _solve = partitur::region!("solve");
/// partitur::parameter!("iterations", iterations);
/// ```
///
/// The value is evaluated only if something is measured. In a future it describes the current poll;
/// `#[instrument(parameters(..))]` describes them all.
#[macro_export]
macro_rules! parameter {
    ($name:literal, $value:expr $(,)?) => {
        if !$crate::__private::is_off() {
            static __PARTITUR_PARAMETER: $crate::__private::Parameter =
                $crate::__private::Parameter::new($name);
            __PARTITUR_PARAMETER.setting(&$value).apply();
        }
    };
}

/// What a parameter can be. Integers of up to 64 bits are recorded as numbers; strings, paths,
/// `bool`, `char`, floating-point numbers and `format_args!` as text.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the value of a parameter",
    label = "not a number or a text",
    note = "record it as text, with `format_args!(\"{{value:?}}\")`"
)]
pub trait ParameterValue {
    #[doc(hidden)]
    fn setting_of(&self, parameter: &Parameter) -> Setting;
}

/// Only checks a type.
#[inline(always)]
pub fn is_value<T: ParameterValue + ?Sized>(_: &T) {}

/// The static of a parameter's call site.
pub struct Parameter {
    name: &'static str,
    // In a generic function one call site sees values of several types.
    signed: Cache,
    unsigned: Cache,
    text: Cache,
}

/// A parameter with a value.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    parameter: Handle,
    bits: u64,
}

impl Parameter {
    /// It is defined at its first use.
    #[inline]
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            signed: Cache::new(),
            unsigned: Cache::new(),
            text: Cache::new(),
        }
    }

    /// This parameter with `value`.
    #[inline(always)]
    pub fn setting<T: ParameterValue + ?Sized>(&self, value: &T) -> Setting {
        value.setting_of(self)
    }

    #[inline(always)]
    fn with(&self, cache: &Cache, value_type: ValueType, bits: u64) -> Setting {
        let parameter = cache.get(|| runtime::define_parameter(self.name, value_type));
        Setting { parameter, bits }
    }

    #[inline]
    fn with_text(&self, text: &[u8]) -> Setting {
        self.with(&self.text, ValueType::Text, runtime::text_value(text))
    }
}

impl Setting {
    pub(crate) const NONE: Self = Self {
        parameter: Handle::NONE,
        bits: 0,
    };

    /// Describes the innermost visit.
    #[inline(always)]
    pub fn apply(self) {
        if self.parameter.is_measured() {
            runtime::set_parameter(self.parameter, self.bits);
        }
    }
}

macro_rules! values {
    ($([$($generics:tt)*] $types:tt => |$value:ident, $parameter:ident| $setting:expr;)*) => {
        $(values!(@each [$($generics)*] $types $value $parameter $setting);)*
    };
    (@each $generics:tt ($($type:ty),*) $value:ident $parameter:ident $setting:expr) => {
        $(values!(@one $generics $type, $value $parameter $setting);)*
    };
    (@one [$($generics:tt)*] $type:ty, $value:ident $parameter:ident $setting:expr) => {
        impl<$($generics)*> ParameterValue for $type {
            #[inline(always)]
            fn setting_of(&self, $parameter: &Parameter) -> Setting {
                let $value = self;
                $setting
            }
        }
    };
}

values! {
    [] (i8, i16, i32, i64, isize) => |n, p| p.with(&p.signed, ValueType::Signed, *n as u64);
    [] (u64) => |n, p| p.with(&p.unsigned, ValueType::Unsigned, *n);
    [] (u8, u16, u32, usize) => |n, p| (*n as u64).setting_of(p);
    [] (str, String, Cow<'_, str>) => |text, p| p.with_text(text.as_bytes());
    [] (Path, PathBuf) => |path, p| p.with_text(path.as_os_str().as_encoded_bytes());
    [] (bool) => |truth, p| p.with_text(if *truth { b"true" } else { b"false" });
    [] (char, f32, f64, i128, u128) => |value, p| format_args!("{value}").setting_of(p);
    [] (Arguments<'_>) => |text, p| text::written(*text, |text| text.setting_of(p));
    [T: ParameterValue + ?Sized] (&T, &mut T, Box<T>, Rc<T>, Arc<T>) => |r, p| T::setting_of(r, p);
}
