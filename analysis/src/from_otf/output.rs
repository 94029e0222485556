//! The archive that is being written, with the definitions that events can call for at any time.

use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use partitur_otf as otf;
use partitur_otf2::*;

use crate::check::{Findings, Place, Rule, Severity};

/// Events can bring new strings without end, so only so many are remembered for reuse.
const REMEMBERED_BYTES: usize = 1 << 20;

pub const MACHINE: SystemTreeNodeId = SystemTreeNodeId(0);

/// What tells one attribute from another, besides its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AttributeName {
    /// The index of a key.
    Key(u32),
    /// A field that the OTF2 event lacks.
    Field(&'static str),
}

pub struct Output {
    pub archive: ArchiveWriter,
    pub findings: Findings,
    /// The record that is being converted.
    pub place: Place,
    omitted: BTreeMap<&'static str, u64>,
    strings: HashMap<String, StringId>,
    remembered_bytes: usize,
    next_string: u32,
    attributes: HashMap<(AttributeName, Type), AttributeId>,
    markers: Option<MarkerWriter>,
}

impl Output {
    pub fn create(layout: Layout) -> Result<Self> {
        // All processes of a stream are written at once, each through a chunk of its own.
        let archive = ArchiveWriter::options()
            .event_chunk_size(*CHUNK_SIZES.start())
            .create(layout)?;
        let mut output = Self {
            archive,
            findings: Findings::default(),
            place: Place::Trace,
            omitted: BTreeMap::new(),
            strings: HashMap::default(),
            remembered_bytes: 0,
            next_string: 0,
            attributes: HashMap::default(),
            markers: None,
        };
        output.string("")?;
        let (name, class) = (output.string("unknown")?, output.string("machine")?);
        output.define(def::SystemTreeNode {
            id: MACHINE,
            name,
            class,
            ..Default::default()
        })?;
        Ok(output)
    }

    pub fn define(&mut self, definition: impl Into<Definition>) -> Result<()> {
        self.archive.define(definition)
    }

    pub fn string(&mut self, text: &str) -> Result<StringId> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = StringId(self.next_string);
        self.next_string += 1;
        self.define(def::String {
            id,
            text: text.to_owned(),
        })?;
        if self.remembered_bytes > REMEMBERED_BYTES {
            self.strings.clear();
            self.remembered_bytes = 0;
        }
        self.remembered_bytes += text.len() + size_of::<String>();
        self.strings.insert(text.to_owned(), id);
        Ok(id)
    }

    /// `texts` are the name and description, for when the attribute is new.
    pub fn attribute(
        &mut self,
        name: AttributeName,
        value_type: Type,
        texts: [&str; 2],
    ) -> Result<AttributeId> {
        if let Some(&id) = self.attributes.get(&(name, value_type)) {
            return Ok(id);
        }
        let id = AttributeId(self.attributes.len() as u32);
        self.attributes.insert((name, value_type), id);
        let (name, description) = (self.string(texts[0])?, self.string(texts[1])?);
        self.define(def::Attribute {
            id,
            name,
            value_type,
            description,
        })?;
        Ok(id)
    }

    /// Keeps a field that the OTF2 event lacks.
    pub fn field(&mut self, name: &'static str, value: impl Into<Value>) -> Result<Attribute> {
        let value = value.into();
        let id = self.attribute(AttributeName::Field(name), value.value_type(), [name, ""])?;
        Ok(Attribute { id, value })
    }

    /// OTF2 has no arrays, so bytes become a string of hexadecimal digits.
    pub fn value(&mut self, value: &otf::Value) -> Result<Value> {
        Ok(match *value {
            otf::Value::Char(number) | otf::Value::U8(number) => number.into(),
            otf::Value::I8(number) => number.into(),
            otf::Value::I16(number) => number.into(),
            otf::Value::U16(number) => number.into(),
            otf::Value::I32(number) => number.into(),
            otf::Value::U32(number) => number.into(),
            otf::Value::I64(number) => number.into(),
            otf::Value::U64(number) => number.into(),
            otf::Value::F32(number) => number.into(),
            otf::Value::F64(number) => number.into(),
            otf::Value::Bytes(ref bytes) => {
                let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                self.string(&digits)?.into()
            }
        })
    }

    pub fn marker(&mut self, record: impl Into<MarkerRecord>) -> Result<()> {
        match &mut self.markers {
            Some(markers) => markers.write(record),
            None => self.markers.insert(self.archive.markers()?).write(record),
        }
    }

    /// Reports something about the current record.
    #[cold]
    pub fn flag(&mut self, rule: Rule, message: fmt::Arguments<'_>) {
        self.findings.add(rule, self.place, message);
    }

    pub fn unreadable(&mut self, damage: Option<String>) {
        if let Some(damage) = damage {
            self.findings
                .add(Rule::Unreadable, Place::Trace, format_args!("{damage}"));
        }
    }

    /// Counts what has no counterpart; `what` is a plural.
    pub fn omit(&mut self, what: &'static str, count: usize) {
        if count > 0 {
            *self.omitted.entry(what).or_default() += count as u64;
        }
    }

    pub fn close(mut self) -> Result<Findings> {
        for (what, count) in self.omitted {
            let message = format_args!("{what}: {count}");
            self.findings.add_many(
                Rule::NotConverted,
                Severity::Remark,
                count,
                Place::Trace,
                message,
            );
        }
        let faults = self.findings.count(Severity::Fault);
        if faults > 0 {
            let properties = self.archive.properties_mut();
            let warning = "The OTF 1 trace that this was converted from is damaged or inconsistent; \
                `partitur check` on the original tells where.";
            properties.set("PARTITUR::WARNING::OTF_FAULTS", warning)?;
            properties.set("PARTITUR::COUNT::OTF_FAULTS", &faults.to_string())?;
        }
        self.markers.map(MarkerWriter::close).transpose()?;
        self.archive.close()?;
        Ok(self.findings)
    }
}
