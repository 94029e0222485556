//! One id type for each kind of definition.

use std::fmt;

use crate::MappingType;
use crate::field::{Field, Visitor};
use crate::translation::Translation;
use crate::wire::{Element, Get, Input, Output, Put};

/// An id of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reference {
    /// The id space.
    pub kind: IdKind,
    /// The id.
    pub id: u64,
}

macro_rules! ids {
    ($($(#[$doc:meta])* $kind:ident: $name:ident($raw:ty) $(mapped by $mapping:ident)?;)*) => {
        /// The id spaces of an archive.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum IdKind {
            $($(#[$doc])* $kind,)*
        }

        impl IdKind {
            /// Every id space; `kind as usize` is its index here.
            pub const ALL: &'static [Self] = &[$(Self::$kind),*];
        }

        impl Reference {
            /// Whether this is the id that stands for "none".
            #[inline]
            pub fn is_undefined(self) -> bool {
                match self.kind {
                    $(IdKind::$kind => self.id == u64::from(<$raw>::MAX),)*
                }
            }
        }

        $(
            $(#[$doc])*
            ///
            /// The default is [`UNDEFINED`](Self::UNDEFINED).
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            #[repr(transparent)]
            pub struct $name(pub $raw);

            impl $name {
                /// Refers to nothing.
                pub const UNDEFINED: Self = Self(<$raw>::MAX);

                /// The id, unless it is [`UNDEFINED`](Self::UNDEFINED).
                #[inline]
                pub fn defined(self) -> Option<Self> {
                    (self != Self::UNDEFINED).then_some(self)
                }
            }

            impl Default for $name {
                #[inline]
                fn default() -> Self {
                    Self::UNDEFINED
                }
            }

            impl fmt::Display for $name {
                #[inline]
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.fmt(f)
                }
            }

            impl From<$name> for Reference {
                #[inline]
                fn from(id: $name) -> Self {
                    Self { kind: IdKind::$kind, id: id.0.into() }
                }
            }

            impl Get for $name {
                #[inline(always)]
                fn get(input: &mut Input<'_>) -> Self {
                    Self(Get::get(input))
                }

                $(
                    #[inline(always)]
                    fn translate(self, translation: &Translation) -> Self {
                        Self(translation.map(MappingType::$mapping, self.0.into()) as $raw)
                    }
                )?
            }

            impl Put for $name {
                #[inline(always)]
                fn put(&self, output: &mut Output<'_>) {
                    self.0.put(output);
                }

                #[inline(always)]
                fn show(&self, name: &'static str, visitor: &mut impl Visitor) {
                    visitor(name, Field::Reference((*self).into()));
                }
            }
        )*
    };
}

ids! {
    /// Identifies a string.
    String: StringId(u32) mapped by STRING;
    /// Identifies an attribute.
    Attribute: AttributeId(u32) mapped by ATTRIBUTE;
    /// Identifies a node of the system tree.
    SystemTreeNode: SystemTreeNodeId(u32);
    /// Identifies a location group, such as a process.
    LocationGroup: LocationGroupId(u32) mapped by LOCATION_GROUP;
    /// Identifies a location, such as a thread.
    Location: LocationId(u64) mapped by LOCATION;
    /// Identifies a code region.
    Region: RegionId(u32) mapped by REGION;
    /// Identifies a call site.
    Callsite: CallsiteId(u32);
    /// Identifies a call path.
    Callpath: CallpathId(u32);
    /// Identifies a group.
    Group: GroupId(u32) mapped by GROUP;
    /// Identifies one quantity of a metric.
    MetricMember: MetricMemberId(u32);
    /// Identifies a metric class or a metric instance.
    Metric: MetricId(u32) mapped by METRIC;
    /// Identifies a communicator or an inter-communicator.
    Comm: CommId(u32) mapped by COMM;
    /// Identifies a parameter.
    Parameter: ParameterId(u32) mapped by PARAMETER;
    /// Identifies a window for remote memory access.
    RmaWin: RmaWinId(u32) mapped by RMA_WIN;
    /// Identifies a dimension of Cartesian topologies.
    CartDimension: CartDimensionId(u32);
    /// Identifies a Cartesian topology.
    CartTopology: CartTopologyId(u32);
    /// Identifies a line of source code.
    SourceCodeLocation: SourceCodeLocationId(u32) mapped by SOURCE_CODE_LOCATION;
    /// Identifies a node of the calling context tree.
    CallingContext: CallingContextId(u32) mapped by CALLING_CONTEXT;
    /// Identifies a source of samples.
    InterruptGenerator: InterruptGeneratorId(u32) mapped by INTERRUPT_GENERATOR;
    /// Identifies an I/O library.
    IoParadigm: IoParadigmId(u8);
    /// Identifies a regular file or a directory.
    IoFile: IoFileId(u32) mapped by IO_FILE;
    /// Identifies an I/O handle.
    IoHandle: IoHandleId(u32) mapped by IO_HANDLE;
    /// Identifies a kind of marker.
    Marker: MarkerId(u32);
}

impl Element for StringId {
    const BYTE_COUNT: bool = false;
}

impl Element for MetricMemberId {
    const BYTE_COUNT: bool = true;
}

impl Element for CartDimensionId {
    const BYTE_COUNT: bool = true;
}
