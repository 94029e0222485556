//! The attributes and text of XML elements, as the types that the definitions need.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::BytesStart;

use super::ErrorKind;

/// A start tag.
pub(super) struct Element<'a>(pub BytesStart<'a>);

impl Element<'_> {
    pub fn tag(&self) -> &str {
        self.0.name().0
    }

    pub fn attribute(&self, name: &str) -> Result<Option<Cow<'_, str>>, ErrorKind> {
        match self.0.try_get_attribute(name).map_err(ErrorKind::damaged)? {
            Some(attribute) => unescape(attribute.value).map(Some),
            None => Ok(None),
        }
    }

    /// The attribute's value, or nothing if it is absent.
    pub fn text(&self, name: &str) -> Result<String, ErrorKind> {
        Ok(self.attribute(name)?.unwrap_or_default().into_owned())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<T, ErrorKind> {
        match self.attribute(name)? {
            Some(text) => number(&text),
            None => Err(ErrorKind::damaged(format_args!(
                "<{}> lacks {name}",
                self.tag()
            ))),
        }
    }

    /// A line number, which is absent or -1 where unknown.
    pub fn line(&self, name: &str) -> Result<Option<u32>, ErrorKind> {
        Ok(self.attribute(name)?.and_then(|line| line.parse().ok()))
    }
}

pub(super) fn number<T: FromStr>(text: &str) -> Result<T, ErrorKind> {
    let not_a_number = |_| ErrorKind::damaged(format_args!("expected a number, found {text:.40}"));
    text.trim().parse().map_err(not_a_number)
}

pub(super) fn unescape(text: Cow<'_, str>) -> Result<Cow<'_, str>, ErrorKind> {
    match quick_xml::escape::unescape(&text).map_err(ErrorKind::damaged)? {
        Cow::Owned(unescaped) => Ok(Cow::Owned(unescaped)),
        Cow::Borrowed(_) => Ok(text),
    }
}
