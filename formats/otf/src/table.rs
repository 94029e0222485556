//! Turns the table of records into types, parsers and printers, and lists the field labels.

use crate::syntax::{Cursor, Label, Parsed};

/// The records of one kind of file.
pub trait Record: Parse {
    /// The ending of such a file's name.
    const EXTENSION: &'static str;
}

/// Not exported, so that only the table implements [`Record`].
pub trait Parse: Sized {
    fn parse(keyword: &[u8], cursor: &mut Cursor<'_>) -> Parsed<Self>;
}

/// A row is `Name(short keyword, long keyword) { field: type = label, ... }`.
macro_rules! records {
    (
        $(#[$doc:meta])*
        $kind:ident in $extension:literal {$(
            $(#[$record_doc:meta])*
            $record:ident($short:literal, $long:literal) $({ $($field:ident: $type:ty = $label:expr),* })?
        )*}
    ) => {
        $(#[$doc])*
        ///
        /// It displays as its line in a file: `{}` with short keywords, `{:#}` with long ones.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "each record's text explains its fields")]
        pub enum $kind {
            $($(#[$record_doc])* $record $({ $($field: $type),* })?,)*
            /// A line with a keyword that the format does not have in this kind of file.
            Unknown { line: String },
        }

        impl Record for $kind {
            const EXTENSION: &'static str = $extension;
        }

        impl Parse for $kind {
            #[inline(always)]
            fn parse(keyword: &[u8], cursor: &mut Cursor<'_>) -> Parsed<Self> {
                Ok(match keyword {
                    $($short | $long => Self::$record $({ $($field: cursor.field($label)?),* })?,)*
                    _ => Self::Unknown { line: cursor.whole_line() },
                })
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$record $({ $($field),* })? => {
                        let keyword: &[u8] = if f.alternate() { $long } else { $short };
                        write!(f, "{}", keyword.escape_ascii())?;
                        $($($label.write($field, f)?;)*)?
                        Ok(())
                    })*
                    Self::Unknown { line } => f.write_str(line),
                }
            }
        }
    };
}
pub(crate) use records;

/// Each label is named by its long spelling.
macro_rules! labels {
    ($($long:ident $short:literal)*) => {$(
        pub const $long: Label = Label {
            short: $short,
            long: stringify!($long),
            expected: &concat!("the field ", $short, " (", stringify!($long), ")"),
            optional: false,
        };
    )*};
}

labels! {
    BYTES "B"  BYTESREAD "BR"  BYTESWRITE "BW"  COLL "CL"  COMM "C"  COUNT "N"  COUNTER "CNT"
    DUR "D"  EXCL "E"  FILE "F"  GROUP "G"  HANDLEID "H"  INCL "I"  LEN "L"  LINE "LN"
    MATCHID "MI"  MEMBERS "M"  NAME "NM"  NUMCLOSE "NC"  NUMOPEN "NO"  NUMREAD "NRD"  NUMRECVD "NR"
    NUMSEEK "NSK"  NUMSENT "NS"  NUMWRITTEN "NW"  OPERATION "OP"  OTIME "O"  PARENT "PT"
    PROCESS "P"  PROPERTIES "P"  RECVD "R"  ROOT "RT"  SCL "X"  SENT "S"  TAG "T"  TIME "T"
    TYPE "Y"  UNIT "U"  VALUE "V"
}

/// A field that follows the keyword without a label.
pub const BARE: Label = Label {
    short: "",
    long: "",
    expected: &"",
    optional: false,
};

/// The source code location with which many records may end.
pub const SOURCE: Label = SCL.optional();
