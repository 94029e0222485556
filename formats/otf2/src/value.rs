//! Values that carry their type: in attributes, properties and metrics.

use std::fmt;

use crate::Type;
use crate::field::{Field, Visitor};
use crate::ids::*;
use crate::translation::Translation;
use crate::wire::{Element, Get, Input, Output, Put};

/// A [`Value`] was converted to a type that it does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WrongType {
    /// The type asked for.
    pub expected: Type,
    /// The value's type.
    pub found: Type,
}

impl fmt::Display for WrongType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "expected a value of type {}, found {}",
            self.expected, self.found
        )
    }
}

impl std::error::Error for WrongType {}

macro_rules! values {
    ($($type:ident $variant:ident($inner:ty),)*) => {
        /// The value of an attribute or a property.
        ///
        /// Numbers, ids and every enumeration convert to it with `From` and back with `TryFrom`.
        ///
        /// ```
        /// use partitur_otf2::{Paradigm, Value};
        ///
        /// let value = Value::from(Paradigm::MPI);
        /// assert_eq!(value, Value::U8(4));
        /// assert_eq!(Paradigm::try_from(value), Ok(Paradigm::MPI));
        /// assert!(u64::try_from(value).is_err());
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Value {
            $(#[doc = concat!("Of type [`Type::", stringify!($type), "`].")] $variant($inner),)*
            /// Of [`Type::NONE`] or a type newer than this crate, with its 64 bits.
            Other(Type, u64),
        }

        impl Value {
            /// The type that is stored with the value.
            #[inline]
            pub fn value_type(self) -> Type {
                match self {
                    $(Self::$variant(_) => Type::$type,)*
                    Self::Other(other, _) => other,
                }
            }

            /// The value as a number or a reference.
            #[inline]
            pub fn field(self) -> Field<'static> {
                let mut plain = Field::Unsigned(0);
                let mut keep = |_, field: Field<'_>| match field {
                    Field::Unsigned(number) => plain = Field::Unsigned(number),
                    Field::Signed(number) => plain = Field::Signed(number),
                    Field::Float(number) => plain = Field::Float(number),
                    Field::Reference(id) => plain = Field::Reference(id),
                    _ => {}
                };
                match self {
                    $(Self::$variant(inner) => inner.show("", &mut keep),)*
                    Self::Other(_, bits) => bits.show("", &mut keep),
                }
                plain
            }
        }

        impl Get for Value {
            fn get(input: &mut Input<'_>) -> Self {
                match Type::get(input) {
                    $(Type::$type => Self::$variant(Get::get(input)),)*
                    other => Self::Other(other, Get::get(input)),
                }
            }

            fn translate(self, translation: &Translation) -> Self {
                match self {
                    $(Self::$variant(inner) => Self::$variant(inner.translate(translation)),)*
                    Self::Other(..) => self,
                }
            }
        }

        impl Put for Value {
            #[inline]
            fn put(&self, output: &mut Output<'_>) {
                self.value_type().put(output);
                match self {
                    $(Self::$variant(inner) => inner.put(output),)*
                    // Readers would expect that type's own encoding.
                    Self::Other($(Type::$type)|*, _) => output.fail(),
                    Self::Other(_, bits) => bits.put(output),
                }
            }

            #[inline(always)]
            fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
                visitor(name, Field::Value(*self));
            }
        }

        $(
            impl From<$inner> for Value {
                #[inline]
                fn from(inner: $inner) -> Self {
                    Self::$variant(inner)
                }
            }

            impl TryFrom<Value> for $inner {
                type Error = WrongType;

                #[inline]
                fn try_from(value: Value) -> Result<Self, WrongType> {
                    match value {
                        Value::$variant(inner) => Ok(inner),
                        _ => Err(WrongType { expected: Type::$type, found: value.value_type() }),
                    }
                }
            }
        )*
    };
}

values! {
    UINT8 U8(u8),
    UINT16 U16(u16),
    UINT32 U32(u32),
    UINT64 U64(u64),
    INT8 I8(i8),
    INT16 I16(i16),
    INT32 I32(i32),
    INT64 I64(i64),
    FLOAT F32(f32),
    DOUBLE F64(f64),
    STRING String(StringId),
    ATTRIBUTE Attribute(AttributeId),
    LOCATION Location(LocationId),
    REGION Region(RegionId),
    GROUP Group(GroupId),
    METRIC Metric(MetricId),
    COMM Comm(CommId),
    PARAMETER Parameter(ParameterId),
    RMA_WIN RmaWin(RmaWinId),
    SOURCE_CODE_LOCATION SourceCodeLocation(SourceCodeLocationId),
    CALLING_CONTEXT CallingContext(CallingContextId),
    INTERRUPT_GENERATOR InterruptGenerator(InterruptGeneratorId),
    IO_FILE IoFile(IoFileId),
    IO_HANDLE IoHandle(IoHandleId),
    LOCATION_GROUP LocationGroup(LocationGroupId),
}

impl Value {
    /// The definition that the value refers to, if it is an id.
    #[inline]
    pub fn reference(self) -> Option<Reference> {
        match self.field() {
            Field::Reference(reference) => Some(reference),
            _ => None,
        }
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::Other(Type::NONE, 0)
    }
}

/// One entry of an event's attribute list. A list is a slice of these, with each id at most once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    /// Refers to a [`def::Attribute`](crate::def::Attribute).
    pub id: AttributeId,
    /// Has the type that the definition states.
    pub value: Value,
}

impl Attribute {
    /// An entry from a number, an id or an enumerator.
    #[inline]
    pub fn new(id: AttributeId, value: impl Into<Value>) -> Self {
        Self {
            id,
            value: value.into(),
        }
    }
}

impl Get for Attribute {
    #[inline]
    fn get(input: &mut Input<'_>) -> Self {
        Self {
            id: Get::get(input),
            value: Get::get(input),
        }
    }

    #[inline]
    fn translate(self, translation: &Translation) -> Self {
        Self {
            id: self.id.translate(translation),
            value: self.value.translate(translation),
        }
    }
}

impl Put for Attribute {
    #[inline]
    fn put(&self, output: &mut Output<'_>) {
        self.id.put(output);
        self.value.put(output);
    }

    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        self.id.show(name, visitor);
        self.value.show(name, visitor);
    }
}

impl Element for Attribute {
    const BYTE_COUNT: bool = false;
}

/// One value of a Metric event: a type and 64 bits.
///
/// Make one with `From<u64>`, `From<i64>` or `From<f64>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MetricValue {
    /// [`Type::UINT64`], [`Type::INT64`] or [`Type::DOUBLE`].
    pub value_type: Type,
    /// The bit pattern of the number.
    pub bits: u64,
}

impl MetricValue {
    /// The number, in its own type. Any type but the three usual ones gives [`Value::Other`].
    #[inline]
    pub fn value(self) -> Value {
        match self.value_type {
            Type::UINT64 => Value::U64(self.bits),
            Type::INT64 => Value::I64(self.bits as i64),
            Type::DOUBLE => Value::F64(f64::from_bits(self.bits)),
            other => Value::Other(other, self.bits),
        }
    }

    /// The nearest floating-point number.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.value() {
            Value::I64(number) => number as f64,
            Value::F64(number) => number,
            _ => self.bits as f64,
        }
    }
}

impl From<u64> for MetricValue {
    #[inline]
    fn from(number: u64) -> Self {
        Self {
            value_type: Type::UINT64,
            bits: number,
        }
    }
}

impl From<i64> for MetricValue {
    #[inline]
    fn from(number: i64) -> Self {
        Self {
            value_type: Type::INT64,
            bits: number as u64,
        }
    }
}

impl From<f64> for MetricValue {
    #[inline]
    fn from(number: f64) -> Self {
        Self {
            value_type: Type::DOUBLE,
            bits: number.to_bits(),
        }
    }
}

impl Get for MetricValue {
    #[inline(always)]
    fn get(input: &mut Input<'_>) -> Self {
        Self {
            value_type: Get::get(input),
            bits: Get::get(input),
        }
    }
}

impl Put for MetricValue {
    #[inline(always)]
    fn put(&self, output: &mut Output<'_>) {
        self.value_type.put(output);
        self.bits.put(output);
    }

    #[inline(always)]
    fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
        self.value().show(name, visitor);
    }
}

impl Element for MetricValue {
    const BYTE_COUNT: bool = true;
}
