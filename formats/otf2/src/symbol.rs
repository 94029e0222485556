//! What all enumerations share. They are open: a value without a name is kept as it is.

use std::fmt;

/// A value of any enumeration or set of flags. It displays as its name, or else as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The number that is stored.
    pub value: u32,
    pub(crate) names: &'static [(u32, &'static str)],
    pub(crate) is_flags: bool,
}

impl Symbol {
    /// The name of exactly this value.
    pub fn name(self) -> Option<&'static str> {
        self.names
            .iter()
            .find(|(value, _)| *value == self.value)
            .map(|(_, name)| *name)
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name() {
            return f.write_str(name);
        }
        if !self.is_flags {
            return write!(f, "{}", self.value);
        }
        let (mut rest, mut separator) = (self.value, "");
        for (bit, name) in self.names.iter().filter(|(bit, _)| self.value & bit != 0) {
            write!(f, "{separator}{name}")?;
            (rest, separator) = (rest & !bit, "|");
        }
        if rest != 0 {
            write!(f, "{separator}{rest:#x}")?;
        }
        Ok(())
    }
}

/// Defines enumerations (`false`) or sets of flags (`true`).
macro_rules! symbols {
    ($is_flags:tt $($(#[$doc:meta])* $name:ident($raw:ty) { $($constant:ident = $value:expr),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub $raw);

        #[allow(missing_docs, reason = "the names are OTF2's and speak for themselves")]
        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }

        impl $name {
            /// The value together with the names that it can have.
            #[inline]
            pub fn symbol(self) -> Symbol {
                Symbol { value: self.0.into(), names: &[$(($value, stringify!($constant))),*], is_flags: $is_flags }
            }
        }

        impl fmt::Display for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.symbol().fmt(f)
            }
        }

        impl fmt::Debug for $name {
            #[inline]
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl From<$name> for Value {
            #[inline]
            fn from(symbol: $name) -> Self {
                symbol.0.into()
            }
        }

        impl TryFrom<Value> for $name {
            type Error = WrongType;

            #[inline]
            fn try_from(value: Value) -> Result<Self, WrongType> {
                value.try_into().map(Self)
            }
        }

        impl Get for $name {
            #[inline(always)]
            fn get(input: &mut Input<'_>) -> Self {
                Self(Get::get(input))
            }
        }

        impl Put for $name {
            #[inline(always)]
            fn put(&self, output: &mut Output<'_>) {
                self.0.put(output);
            }

            #[inline(always)]
            fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
                visitor(name, Field::Symbol(self.symbol()));
            }
        }

        set_operations!($is_flags $name);
    )*};
}

macro_rules! set_operations {
    (false $name:ident) => {};
    (true $name:ident) => {
        impl $name {
            /// Whether every flag of `flags` is set.
            #[inline]
            pub const fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    };
}

pub(crate) use {set_operations, symbols};
