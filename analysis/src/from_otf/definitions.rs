//! Writes the anchor's texts, the clock, and the definitions of code and counters.

use foldhash::HashSet;
use partitur_otf2::*;

use super::catalog::{Catalog, Counter, Header};
use super::groups::Groups;
use super::output::{AttributeName, Output};

const DEFAULT_TICKS_PER_SECOND: u64 = 1_000_000;
/// For the creator and the description each. The whole anchor may take 256 KiB.
const ANCHOR_TEXT_LIMIT: usize = 64 << 10;

const ABSOLUTE: u32 = 1;
const SCOPE_BITS: u32 = 12;
const TYPE_BITS: u32 = 480;

pub fn header(output: &mut Output, header: &Header) -> Result<()> {
    let mut join = |lines: &[String]| {
        let mut length = 0;
        let fitting = lines.iter().take_while(|line| {
            length += line.len() + 1;
            length <= ANCHOR_TEXT_LIMIT
        });
        let fitting = fitting.count();
        output.omit(
            "comment and creator lines past 64 KiB",
            lines.len() - fitting,
        );
        lines[..fitting].join("\n")
    };
    let (creator, description) = (join(&header.creators), join(&header.comments));
    output.archive.set_creator(&creator);
    output.archive.set_description(&description);
    if let Some(id) = header.id {
        output.archive.set_trace_id(id);
    }
    let (first, last) = header.time_range.unwrap_or_default();
    output.define(def::ClockProperties {
        ticks_per_second: header.ticks_per_second.unwrap_or(DEFAULT_TICKS_PER_SECOND),
        global_offset: first,
        trace_length: last - first,
        epoch_nanoseconds: u64::MAX,
    })
}

pub fn keys(output: &mut Output, catalog: &Catalog) -> Result<()> {
    use Type as T;
    const TYPES: [Type; 12] = [
        T::UINT8,
        T::INT8,
        T::UINT8,
        T::INT16,
        T::UINT16,
        T::INT32,
        T::UINT32,
        T::INT64,
        T::UINT64,
        T::FLOAT,
        T::DOUBLE,
        T::STRING,
    ];
    for (key, index) in catalog.keys.entries.iter().zip(0..) {
        if let Some(&value_type) = TYPES.get(key.fields.value_type as usize) {
            output.attribute(
                AttributeName::Key(index),
                value_type,
                [&key.name, &key.fields.description],
            )?;
        }
    }
    Ok(())
}

pub fn code(mut groups: Groups<'_>, catalog: &mut Catalog) -> Result<()> {
    let Catalog {
        functions,
        function_groups,
        source_lines,
        source_files,
        ..
    } = catalog;
    let output = &mut *groups.output;
    let mut members = Vec::<Vec<u32>>::new();
    for (function, id) in functions.entries.iter().zip(0..) {
        let (file, begin_line) =
            match source_lines.optional(output, function.stream, function.fields.source) {
                Some(source) => {
                    let file = source_files.name(output, source.stream, source.fields.file);
                    (output.string(file)?, source.fields.line)
                }
                None => (StringId::UNDEFINED, 0),
            };
        let group = function_groups.optional_index(output, function.stream, function.fields.group);
        members.resize(function_groups.entries.len(), Vec::new());
        let group_name = group.map_or("", |group| {
            members[group as usize].push(id);
            &function_groups.entries[group as usize].name
        });
        let (name, description) = (output.string(&function.name)?, output.string(group_name)?);
        output.define(def::Region {
            id: RegionId(id),
            name,
            canonical_name: name,
            description,
            file,
            begin_line,
            role: RegionRole::FUNCTION,
            paradigm: paradigm(group_name),
            ..Default::default()
        })?;
    }
    for (source, id) in source_lines.entries.iter().zip(0..) {
        let file = source_files.name(output, source.stream, source.fields.file);
        let file = output.string(file)?;
        output.define(def::SourceCodeLocation {
            id: SourceCodeLocationId(id),
            file,
            line: source.fields.line,
        })?;
    }
    members.resize(function_groups.entries.len(), Vec::new());
    for (group, members) in function_groups.entries.iter().zip(members) {
        groups.add(&group.name, GroupType::REGIONS, Paradigm::UNKNOWN, members)?;
    }
    Ok(())
}

/// By the names that VampirTrace and TAU give their function groups.
fn paradigm(group: &str) -> Paradigm {
    match group
        .split(['-', '_', ' '])
        .next()
        .unwrap_or_default()
        .to_ascii_uppercase()
        .as_str()
    {
        "MPI" => Paradigm::MPI,
        "OMP" | "OPENMP" => Paradigm::OPENMP,
        "PTHREAD" => Paradigm::PTHREAD,
        "CUDA" | "CUDART" => Paradigm::CUDA,
        "VT" => Paradigm::MEASUREMENT_SYSTEM,
        _ => Paradigm::USER,
    }
}

/// Each counter is a metric of its own, since OTF 1 records them one by one.
pub fn counters(output: &mut Output, catalog: &mut Catalog, sampled: &HashSet<u32>) -> Result<()> {
    for (counter, id) in catalog.counters.entries.iter().zip(0..) {
        let group = catalog
            .counter_groups
            .name(output, counter.stream, counter.fields.group);
        let member = def::MetricMember {
            id: MetricMemberId(id),
            name: output.string(&counter.name)?,
            description: output.string(group)?,
            kind: MetricType::OTHER,
            mode: counter.fields.mode(),
            value_type: counter.fields.value(0).value_type,
            base: Base::DECIMAL,
            exponent: 0,
            unit: output.string(&counter.fields.unit)?,
        };
        let is_synchronous = member.mode == MetricMode::ACCUMULATED_START && !sampled.contains(&id);
        let occurrence = if is_synchronous {
            MetricOccurrence::SYNCHRONOUS
        } else {
            MetricOccurrence::ASYNCHRONOUS
        };
        output.define(member)?;
        output.define(def::MetricClass {
            id: MetricId(id),
            members: vec![MetricMemberId(id)],
            occurrence,
            recorder_kind: RecorderKind::CPU,
        })?;
    }
    Ok(())
}

impl Counter {
    fn mode(&self) -> MetricMode {
        let timing = MetricTiming(((self.properties & SCOPE_BITS) << 2) as u8);
        match (self.properties & ABSOLUTE, timing) {
            (0, _) => MetricMode::new(MetricValueProperty::ACCUMULATED, timing),
            // OTF2 has no absolute value "since the start", which is merely OTF 1's default.
            (_, MetricTiming::START) => MetricMode::ABSOLUTE_POINT,
            _ => MetricMode::new(MetricValueProperty::ABSOLUTE, timing),
        }
    }

    /// Widens a value to one of the three types that metrics have.
    #[inline]
    pub fn value(&self, bits: u64) -> MetricValue {
        match self.properties & TYPE_BITS {
            32 => (bits as i64).into(),
            96 => i64::from(bits as i32).into(),
            160 => i64::from(bits as i16).into(),
            256 => f64::from(f32::from_bits(bits as u32)).into(),
            288 => f64::from_bits(bits).into(),
            _ => bits.into(),
        }
    }
}
