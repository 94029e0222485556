//! Gathers the attributes of the next event: key-values, and fields that OTF2's record lacks.

use partitur_otf::{self as otf, KeyValue};
use partitur_otf2::{Attribute, LocationId, Result, SourceCodeLocationId, Value};

use super::converter::Converter;
use super::output::AttributeName;

/// An event with its attributes must fit a chunk.
const KEY_VALUE_LIMIT: usize = 1024;

impl Converter {
    /// Keeps a field that the next OTF2 event lacks, as its attribute.
    pub fn keep(&mut self, name: &'static str, value: impl Into<Value>) -> Result<()> {
        let attribute = self.output.field(name, value)?;
        self.attach(attribute);
        Ok(())
    }

    pub fn attach(&mut self, attribute: Attribute) {
        match self
            .attributes
            .iter()
            .find(|known| known.id == attribute.id)
        {
            Some(known) if *known == attribute => {}
            None if self.attributes.len() < KEY_VALUE_LIMIT => self.attributes.push(attribute),
            _ => self.output.omit(
                "key-values that repeat a key, or are past 1024 on one event",
                1,
            ),
        }
    }

    pub fn key_values(&mut self, pairs: &[KeyValue]) -> Result<()> {
        for pair in pairs {
            let index = self
                .catalog
                .keys
                .index(&mut self.output, self.stream, pair.key);
            let (key, value) = (
                &self.catalog.keys.entries[index as usize],
                self.output.value(&pair.value)?,
            );
            let texts = [&key.name[..], &key.fields.description];
            let id = self
                .output
                .attribute(AttributeName::Key(index), value.value_type(), texts)?;
            self.attach(Attribute { id, value });
        }
        Ok(())
    }

    #[inline(always)]
    pub fn source(&mut self, event: &otf::Event) -> Result<()> {
        let token = source_of(event);
        if token == 0 {
            return Ok(());
        }
        let index = self
            .catalog
            .source_lines
            .index(&mut self.output, self.stream, token);
        self.keep("otf::source", SourceCodeLocationId(index))
    }

    /// Keeps `other` and returns true if it is neither 0 nor the process itself.
    pub fn third_party(&mut self, name: &'static str, process: u32, other: u32) -> Result<bool> {
        if other == 0 || other == process {
            return Ok(false);
        }
        self.processes.member(&mut self.output, other);
        self.keep(name, LocationId(other.into())).map(|()| true)
    }
}

#[inline(always)]
fn source_of(event: &otf::Event) -> u32 {
    use otf::Event::*;
    match *event {
        Enter { source, .. }
        | Leave { source, .. }
        | Send { source, .. }
        | Receive { source, .. }
        | Collective { source, .. }
        | CollectiveBegin { source, .. }
        | FileOperation { source, .. }
        | FileBegin { source, .. }
        | FileEnd { source, .. }
        | OldFileBegin { source, .. }
        | OldFileEnd { source, .. }
        | RmaPut { source, .. }
        | RmaPutRemoteEnd { source, .. }
        | RmaGet { source, .. }
        | RmaEnd { source, .. } => source,
        _ => 0,
    }
}
