//! Records as text.

use std::fmt::{self, Display, Formatter};

use crate::{
    Attribute, Definition, Definitions, Event, Field, LocalDefinition, MarkerRecord, Reference,
    Snapshot, ThumbnailRecord,
};

/// A record of any file, seen as a name and a row of fields.
pub trait Fields {
    /// The name of the record's type.
    fn name(&self) -> &'static str;

    /// Calls `visit` with the name and value of each field.
    fn fields(&self, visit: &mut dyn FnMut(&'static str, Field<'_>));
}

macro_rules! forward_fields {
    ($($record:ty),*) => {$(
        impl Fields for $record {
            #[inline]
            fn name(&self) -> &'static str {
                self.name()
            }

            #[inline]
            fn fields(&self, visit: &mut dyn FnMut(&'static str, Field<'_>)) {
                self.fields(visit);
            }
        }
    )*};
}

forward_fields!(
    Event<'_>,
    Snapshot<'_>,
    Definition,
    LocalDefinition,
    MarkerRecord,
    ThumbnailRecord
);

impl Definitions {
    /// A record and its attributes as one line, with the name of whatever an id refers to.
    ///
    /// Text is quoted and escaped, so the line is safe to show on a terminal.
    ///
    /// ```
    /// use partitur_otf2::{Definitions, Event, RegionId, StringId, def};
    ///
    /// let (id, name) = (RegionId(3), StringId(0));
    /// let mut definitions = Definitions::default();
    /// definitions.push(def::String { id: name, text: "solve".into() }.into());
    /// definitions.push(def::Region { id, name, ..Default::default() }.into());
    ///
    /// let line = definitions.describe(&Event::Enter { region: id }, &[]).to_string();
    /// assert_eq!(line, r#"Enter region=3:"solve""#);
    /// ```
    pub fn describe<'a>(
        &'a self,
        record: &'a dyn Fields,
        attributes: &'a [Attribute],
    ) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            f.write_str(record.name())?;
            let mut line = Line {
                f,
                definitions: self,
                open_lists: Vec::new(),
                is_list_start: false,
            };
            let mut result = Ok(());
            record
                .fields(&mut |name, field| result = result.and_then(|()| line.field(name, field)));
            result?;
            attributes
                .iter()
                .try_for_each(|attribute| line.attribute(attribute))
        })
    }
}

struct Line<'a, 'f> {
    f: &'a mut Formatter<'f>,
    definitions: &'a Definitions,
    /// How many elements each enclosing list still lacks.
    open_lists: Vec<usize>,
    is_list_start: bool,
}

impl Line<'_, '_> {
    fn field(&mut self, name: &str, field: Field<'_>) -> fmt::Result {
        match self.open_lists.last_mut() {
            None => [" ", name, "="]
                .into_iter()
                .try_for_each(|part| self.f.write_str(part))?,
            Some(lacking) => {
                *lacking -= 1;
                self.f
                    .write_str(if self.is_list_start { "" } else { "," })?;
            }
        }
        self.is_list_start = matches!(field, Field::List(1..));
        match field {
            Field::Reference(own) if name == "id" => own.id.fmt(self.f)?,
            _ => self.value(field)?,
        }
        while self.open_lists.pop_if(|lacking| *lacking == 0).is_some() {
            self.f.write_str("]")?;
        }
        Ok(())
    }

    fn attribute(&mut self, attribute: &Attribute) -> fmt::Result {
        self.f.write_str(" +")?;
        self.reference(attribute.id.into())?;
        self.f.write_str("=")?;
        self.value(attribute.value.field())
    }

    fn value(&mut self, field: Field<'_>) -> fmt::Result {
        match field {
            Field::Unsigned(number) => number.fmt(self.f),
            Field::Signed(number) => number.fmt(self.f),
            Field::Float(number) => fmt::Debug::fmt(&number, self.f),
            Field::Text(text) => fmt::Debug::fmt(text, self.f),
            Field::Reference(reference) => self.reference(reference),
            Field::Symbol(symbol) => symbol.fmt(self.f),
            Field::Value(value) => self.value(value.field()),
            Field::Bytes(bytes) => bytes
                .iter()
                .try_for_each(|byte| write!(self.f, "{byte:02x}")),
            Field::List(len) => {
                self.open_lists.push(len);
                self.f.write_str("[")
            }
        }
    }

    fn reference(&mut self, reference: Reference) -> fmt::Result {
        if reference.is_undefined() {
            return self.f.write_str("none");
        }
        reference.id.fmt(self.f)?;
        match self.definitions.name(reference) {
            Some(name) => write!(self.f, ":{name:?}"),
            None => Ok(()),
        }
    }
}
