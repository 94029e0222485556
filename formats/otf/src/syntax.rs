//! The tokens of a line: keywords, labels, hexadecimal numbers, strings and lists.

use std::fmt;

use crate::ErrorKind;

/// Why a line does not parse. Unlike [`ErrorKind`] it needs no destructor, which keeps the
/// parser's results in registers.
#[derive(Clone, Copy)]
pub enum Malformed {
    Expected(&'static &'static str),
    Overflow,
}

impl From<Malformed> for ErrorKind {
    fn from(malformed: Malformed) -> Self {
        match malformed {
            Malformed::Expected(what) => Self::Expected(what),
            Malformed::Overflow => Self::Overflow,
        }
    }
}

pub type Parsed<T> = Result<T, Malformed>;

const NO_DIGIT: u8 = 0xff;

/// Only lower case: capitals are what separates keywords from numbers.
const DIGITS: [u8; 256] = {
    let mut digits = [NO_DIGIT; 256];
    let mut value = 0;
    while value < 16 {
        digits[b"0123456789abcdef"[value] as usize] = value as u8;
        value += 1;
    }
    digits
};

/// A position in the first line of `text`. Nothing but [`Cursor::end_line`] passes the line's end.
pub struct Cursor<'a> {
    text: &'a [u8],
    pub column: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8]) -> Self {
        Self { text, column: 0 }
    }

    #[inline(always)]
    fn byte(&self) -> u8 {
        self.text.get(self.column).copied().unwrap_or(b'\n')
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        while matches!(self.byte(), b' ' | b'\t' | b'\r') {
            self.column += 1;
        }
        self.byte()
    }

    #[inline(always)]
    pub fn at_digit(&mut self) -> bool {
        DIGITS[usize::from(self.peek())] != NO_DIGIT
    }

    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let first = self.peek();
        let found = token.as_bytes().first() == Some(&first)
            && self.text[self.column..].starts_with(token.as_bytes());
        self.column += if found { token.len() } else { 0 };
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, token: &str, what: &'static &'static str) -> Parsed<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(Malformed::Expected(what))
        }
    }

    #[inline(always)]
    pub fn keyword(&mut self) -> &'a [u8] {
        let start = self.column;
        while matches!(self.byte(), b'A'..=b'Z' | b'#') {
            self.column += 1;
        }
        &self.text[start..self.column]
    }

    #[inline(always)]
    fn digit(&mut self) -> Option<u8> {
        let digit = DIGITS[usize::from(self.byte())];
        (digit != NO_DIGIT).then(|| {
            self.column += 1;
            digit
        })
    }

    /// Bytes written as two digits each.
    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        self.peek();
        while let Some(high) = self.digit() {
            let low = self
                .digit()
                .ok_or(Malformed::Expected(&"two digits for each byte"))?;
            bytes.push(high << 4 | low);
        }
        Ok(bytes)
    }

    /// The field after its label; an optional field that is left out has its type's default.
    #[inline(always)]
    pub fn field<T: Field>(&mut self, label: Label) -> Parsed<T> {
        let present = match label.short {
            "" => !label.optional || self.at_digit(),
            // By prefix, since an empty list joins two labels: `DPG1MNM"nobody"`.
            short => self.eat(label.long) || self.eat(short),
        };
        match (present, label.optional) {
            (true, _) => T::parse(self),
            (false, true) => Ok(T::default()),
            (false, false) => Err(Malformed::Expected(label.expected)),
        }
    }

    /// All of the line, from its start.
    pub fn whole_line(&mut self) -> String {
        self.column = memchr::memchr(b'\n', self.text).unwrap_or(self.text.len());
        String::from_utf8_lossy(self.text[..self.column].trim_ascii()).into_owned()
    }

    /// The length of the line, if all of it has been read.
    #[inline(always)]
    pub fn end_line(&mut self) -> Parsed<usize> {
        match self.peek() {
            b'\n' => Ok(self.column + 1),
            _ => Err(Malformed::Expected(
                &"the end of the line (numbers are lower-case hexadecimal)",
            )),
        }
    }
}

/// The word in front of a field.
#[derive(Clone, Copy)]
pub struct Label {
    pub short: &'static str,
    pub long: &'static str,
    pub expected: &'static &'static str,
    pub optional: bool,
}

impl Label {
    pub const fn optional(self) -> Self {
        Self {
            optional: true,
            ..self
        }
    }

    /// Writes the field as [`Cursor::field`] reads it; in the long spelling for `{:#}`.
    pub fn write<T: Field>(self, value: &T, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // An unlabelled field stays, or the next label would run into the keyword.
        if self.optional && !self.short.is_empty() && *value == T::default() {
            return Ok(());
        }
        match (f.alternate(), self.long) {
            (false, _) => f.write_str(self.short)?,
            (true, "") => f.write_str(" ")?,
            (true, long) => write!(f, " {long} ")?,
        }
        value.write(f)
    }
}

/// A type that a record's field can have.
pub trait Field: Default + PartialEq {
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self>;
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl Field for u64 {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        if !cursor.at_digit() {
            return Err(Malformed::Expected(&"a lower-case hexadecimal number"));
        }
        let (mut number, mut lost) = (0, 0);
        while let Some(digit) = cursor.digit() {
            lost |= number >> 60;
            number = number << 4 | u64::from(digit);
        }
        if lost == 0 {
            Ok(number)
        } else {
            Err(Malformed::Overflow)
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:x}")
    }
}

impl Field for u32 {
    #[inline(always)]
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        u64::parse(cursor)?
            .try_into()
            .map_err(|_| Malformed::Overflow)
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:x}")
    }
}

impl Field for String {
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        cursor.expect("\"", &"a string in double quotes")?;
        let rest = &cursor.text[cursor.column..];
        let length = memchr::memchr2(b'"', b'\n', rest).unwrap_or(rest.len());
        cursor.column += length;
        cursor.expect("\"", &"a closing double quote")?;
        Ok(String::from_utf8_lossy(&rest[..length]).into_owned())
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.replace(['"', '\n'], " "))
    }
}

impl Field for Vec<u32> {
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let mut list = Vec::new();
        while cursor.at_digit() {
            list.push(u32::parse(cursor)?);
            if !cursor.eat(",") {
                break;
            }
        }
        Ok(list)
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|member| write!(f, "{member:x},"))
    }
}

/// The release of the library that wrote a trace: major, minor and patch number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Field for Version {
    fn parse(cursor: &mut Cursor<'_>) -> Parsed<Self> {
        let major = u32::parse(cursor)?;
        let mut part = || {
            cursor.expect(".", &"a version of three numbers")?;
            u32::parse(cursor)
        };
        Ok(Self(major, part()?, part()?))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}.{:x}.{:x}", self.0, self.1, self.2)
    }
}
