//! The OTF 1 definitions, with an index for each that becomes its id in OTF2.

use std::collections::BTreeMap;

use foldhash::HashMap;
use partitur_otf::{Definition, Entry, KeyValue, Trace};

use super::output::Output;
use crate::check::Rule;

/// The definitions of one kind. A stream's own definition hides a global one, in that stream.
pub struct Tokens<T> {
    kind: &'static str,
    pub entries: Vec<Defined<T>>,
    global: HashMap<u32, u32>,
    local: HashMap<(u32, u32), u32>,
}

pub struct Defined<T> {
    /// The stream in which its references count.
    pub stream: u32,
    pub name: String,
    pub fields: T,
}

impl<T: Default + PartialEq> Tokens<T> {
    fn new(kind: &'static str) -> Self {
        Self {
            kind,
            entries: Vec::new(),
            global: HashMap::default(),
            local: HashMap::default(),
        }
    }

    fn define(&mut self, output: &mut Output, stream: u32, token: u32, name: String, fields: T) {
        let next = self.entries.len() as u32;
        match self
            .find(stream, token)
            .map(|index| &self.entries[index as usize])
        {
            // Merging tools leave definitions in one stream that others use.
            None => drop(self.global.insert(token, next)),
            Some(known) if known.name == name && known.fields == fields => return,
            Some(known) if known.stream != stream => drop(self.local.insert((stream, token), next)),
            Some(_) => {
                return output.flag(
                    Rule::DuplicateId,
                    format_args!("{} {token} is defined again", self.kind),
                );
            }
        }
        self.entries.push(Defined {
            stream,
            name,
            fields,
        });
    }

    #[inline(always)]
    pub fn find(&self, stream: u32, token: u32) -> Option<u32> {
        self.local
            .get(&(stream, token))
            .or_else(|| self.global.get(&token))
            .copied()
    }

    /// The index of the definition, or of a stand-in for it.
    #[inline(always)]
    pub fn index(&mut self, output: &mut Output, stream: u32, token: u32) -> u32 {
        self.find(stream, token)
            .unwrap_or_else(|| self.stand_in(output, token))
    }

    #[cold]
    fn stand_in(&mut self, output: &mut Output, token: u32) -> u32 {
        let name = format!("{} {token}", self.kind);
        output.flag(Rule::Reference, format_args!("{name} is not defined"));
        self.define(output, Trace::GLOBAL, token, name, T::default());
        self.entries.len() as u32 - 1
    }

    /// For a token that may be 0.
    pub fn optional(
        &mut self,
        output: &mut Output,
        stream: u32,
        token: u32,
    ) -> Option<&Defined<T>> {
        let index = self.optional_index(output, stream, token)?;
        self.entries.get(index as usize)
    }

    pub fn optional_index(&mut self, output: &mut Output, stream: u32, token: u32) -> Option<u32> {
        match token {
            0 => self.find(stream, token),
            _ => Some(self.index(output, stream, token)),
        }
    }

    /// The name of a token that may be 0.
    pub fn name(&mut self, output: &mut Output, stream: u32, token: u32) -> &str {
        self.optional(output, stream, token)
            .map_or("", |entry| &entry.name)
    }
}

#[derive(Default, PartialEq)]
pub struct Function {
    pub group: u32,
    pub source: u32,
}

#[derive(Default, PartialEq)]
pub struct SourceLine {
    pub file: u32,
    pub line: u32,
}

#[derive(Default, PartialEq)]
pub struct Counter {
    pub group: u32,
    pub properties: u32,
    pub unit: String,
}

#[derive(Default, PartialEq)]
pub struct Key {
    pub value_type: u32,
    pub description: String,
}

#[derive(Default, PartialEq)]
pub struct Process {
    pub name: String,
    pub parent: u32,
    pub key_values: Vec<KeyValue>,
}

/// What the definitions say about the trace as a whole.
#[derive(Default)]
pub struct Header {
    pub creators: Vec<String>,
    pub comments: Vec<String>,
    pub id: Option<u64>,
    pub ticks_per_second: Option<u64>,
    pub time_range: Option<(u64, u64)>,
}

pub struct Catalog {
    pub header: Header,
    pub processes: BTreeMap<u32, Process>,
    /// The members.
    pub process_groups: Tokens<Vec<u32>>,
    pub trait_lists: Tokens<Vec<u32>>,
    /// The stream, owner and trait list of each assignment.
    pub traits: Vec<(u32, u32, u32)>,
    pub functions: Tokens<Function>,
    pub function_groups: Tokens<()>,
    pub source_lines: Tokens<SourceLine>,
    pub source_files: Tokens<()>,
    /// The pattern.
    pub collectives: Tokens<u32>,
    pub counters: Tokens<Counter>,
    pub counter_groups: Tokens<()>,
    /// The file group.
    pub files: Tokens<u32>,
    pub file_groups: Tokens<()>,
    pub keys: Tokens<Key>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            header: Header::default(),
            processes: BTreeMap::new(),
            process_groups: Tokens::new("process group"),
            trait_lists: Tokens::new("attribute list"),
            traits: Vec::new(),
            functions: Tokens::new("function"),
            function_groups: Tokens::new("function group"),
            source_lines: Tokens::new("source location"),
            source_files: Tokens::new("source file"),
            collectives: Tokens::new("collective operation"),
            counters: Tokens::new("counter"),
            counter_groups: Tokens::new("counter group"),
            files: Tokens::new("file"),
            file_groups: Tokens::new("file group"),
            keys: Tokens::new("key"),
        }
    }
}

impl Catalog {
    pub fn add(&mut self, output: &mut Output, stream: u32, entry: Entry<Definition>) {
        use Definition as D;
        let Entry {
            record, key_values, ..
        } = entry;
        if !matches!(record, D::Process { .. }) {
            output.omit(
                "key-values of definitions other than processes",
                key_values.len(),
            );
        }
        match record {
            D::Version { .. } => {}
            D::UniqueId { id } => self.header.id = self.header.id.or(Some(id)),
            D::Creator { text } => self.header.creators.push(text),
            D::Comment { text } => self.header.comments.push(text),
            D::TimerResolution { ticks_per_second } => {
                if *self.header.ticks_per_second.get_or_insert(ticks_per_second) != ticks_per_second
                {
                    output.flag(
                        Rule::Clock,
                        format_args!("a second timer resolution is {ticks_per_second}"),
                    );
                }
            }
            D::TimeRange { first, last } => self.header.cover(first, last),
            D::Process { id, name, parent } => {
                let process = Process {
                    name,
                    parent,
                    key_values,
                };
                match self.processes.get(&id) {
                    None => drop(self.processes.insert(id, process)),
                    Some(known) if *known == process => {}
                    Some(_) => output.flag(
                        Rule::DuplicateId,
                        format_args!("process {id} is defined again"),
                    ),
                }
            }
            D::ProcessGroup { id, members, name } => self
                .process_groups
                .define(output, stream, id, name, members),
            D::AttributeList { id, traits } => {
                self.trait_lists
                    .define(output, stream, id, String::new(), traits)
            }
            D::ProcessAttributes { owner, list } => self.traits.push((stream, owner, list)),
            D::Function {
                id,
                group,
                name,
                source,
            } => self
                .functions
                .define(output, stream, id, name, Function { group, source }),
            D::FunctionGroup { id, name } => {
                self.function_groups.define(output, stream, id, name, ())
            }
            D::SourceLocation { id, file, line } => self.source_lines.define(
                output,
                stream,
                id,
                String::new(),
                SourceLine { file, line },
            ),
            D::SourceFile { id, name } => self.source_files.define(output, stream, id, name, ()),
            D::Collective { id, name, pattern } => {
                self.collectives.define(output, stream, id, name, pattern)
            }
            D::Counter {
                id,
                group,
                name,
                properties,
                unit,
            } => {
                self.counters.define(
                    output,
                    stream,
                    id,
                    name,
                    Counter {
                        group,
                        properties,
                        unit,
                    },
                );
            }
            D::CounterGroup { id, name } => {
                self.counter_groups.define(output, stream, id, name, ())
            }
            D::File { id, name, group } => self.files.define(output, stream, id, name, group),
            D::FileGroup { id, name } => self.file_groups.define(output, stream, id, name, ()),
            D::Key {
                id,
                value_type,
                name,
                description,
            } => self.keys.define(
                output,
                stream,
                id,
                name,
                Key {
                    value_type,
                    description,
                },
            ),
            D::ProcessSubstitutes { .. } => output.omit("process substitutes", 1),
            D::CounterAssignments { .. } => output.omit("counter assignments", 1),
            D::SamplePoint { .. } => output.omit("sample points", 1),
            D::Unknown { .. } => output.omit("unknown lines", 1),
        }
    }
}

impl Header {
    /// Widens the time range.
    pub fn cover(&mut self, first: u64, last: u64) {
        let range = self.time_range.get_or_insert((first, first));
        *range = (range.0.min(first), range.1.max(last).max(first));
    }
}
