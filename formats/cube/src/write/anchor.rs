//! The definitions as `anchor.xml`.

use std::fmt;
use std::io::{Result, Write};

use super::Trees;
use crate::{
    Attribute, Definitions, Forest, LocationGroupKind, LocationKind, MetricKind, ParameterValue,
    Region, Step, Topology,
};

pub(super) fn write(xml: &mut dyn Write, definitions: &Definitions, trees: &Trees) -> Result<()> {
    xml.write_all(b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<cube version=\"4.4\">\n")?;
    attributes(xml, &definitions.attributes)?;
    xml.write_all(b"<doc>\n<mirrors>\n</mirrors>\n</doc>\n<metrics>\n")?;
    metrics(xml, definitions, &trees.metrics)?;
    xml.write_all(b"</metrics>\n<program>\n")?;
    for (id, definition) in definitions.regions.iter().enumerate() {
        region(xml, id, definition)?;
    }
    call_nodes(xml, definitions, &trees.calls)?;
    xml.write_all(b"</program>\n<system>\n")?;
    system(xml, definitions, &trees.system)?;
    xml.write_all(b"<topologies>\n")?;
    for definition in &definitions.topologies {
        topology(xml, definition)?;
    }
    xml.write_all(b"</topologies>\n</system>\n</cube>\n")
}

fn attributes(xml: &mut dyn Write, attributes: &[Attribute]) -> Result<()> {
    attributes.iter().try_for_each(|(key, value)| {
        writeln!(
            xml,
            r#"<attr key="{}" value="{}"/>"#,
            Text(key),
            Text(value)
        )
    })
}

/// Elements that hold only text, as (tag, text).
fn fields(xml: &mut dyn Write, fields: &[(&str, &str)]) -> Result<()> {
    fields
        .iter()
        .try_for_each(|(tag, text)| writeln!(xml, "<{tag}>{}</{tag}>", Text(text)))
}

fn metrics(xml: &mut dyn Write, definitions: &Definitions, tree: &Forest) -> Result<()> {
    for step in tree.walk() {
        let Step::Enter(id) = step else {
            xml.write_all(b"</metric>\n")?;
            continue;
        };
        let metric = &definitions.metrics[id];
        let kind = match metric.kind {
            MetricKind::Exclusive => "EXCLUSIVE",
            MetricKind::Inclusive => "INCLUSIVE",
            MetricKind::Simple => "SIMPLE",
            MetricKind::Derived => "POSTDERIVED",
        };
        writeln!(xml, r#"<metric id="{id}" type="{kind}">"#)?;
        fields(
            xml,
            &[
                ("disp_name", &metric.display_name),
                ("uniq_name", &metric.name),
                ("dtype", &metric.value_type.to_string()),
                ("uom", &metric.unit),
                ("url", ""),
                ("descr", &metric.description),
            ],
        )?;
    }
    Ok(())
}

fn region(xml: &mut dyn Write, id: usize, region: &Region) -> Result<()> {
    let [begin, end] = [region.first_line, region.last_line].map(|l| l.map_or(-1, i64::from));
    let file = Text(&region.file);
    writeln!(
        xml,
        r#"<region id="{id}" mod="{file}" begin="{begin}" end="{end}">"#
    )?;
    fields(
        xml,
        &[
            ("name", &region.name),
            ("mangled_name", &region.mangled_name),
            ("paradigm", &region.paradigm),
            ("role", &region.role),
            ("url", ""),
            ("descr", &region.description),
        ],
    )?;
    attributes(xml, &region.attributes)?;
    xml.write_all(b"</region>\n")
}

fn call_nodes(xml: &mut dyn Write, definitions: &Definitions, tree: &Forest) -> Result<()> {
    let mut id = 0;
    for step in tree.walk() {
        let Step::Enter(index) = step else {
            xml.write_all(b"</cnode>\n")?;
            continue;
        };
        let node = &definitions.call_nodes[index];
        write!(xml, r#"<cnode id="{id}""#)?;
        id += 1_usize;
        if let Some((file, line)) = &node.call_site {
            write!(xml, r#" line="{line}" mod="{}""#, Text(file))?;
        }
        writeln!(xml, r#" calleeId="{}">"#, node.region)?;
        for parameter in &node.parameters {
            let kind = match parameter.value {
                ParameterValue::String(_) => "string",
                _ => "numeric",
            };
            writeln!(
                xml,
                r#"<parameter partype="{kind}" parkey="{}" parvalue="{}"/>"#,
                Text(&parameter.name),
                Text(&parameter.value.to_string())
            )?;
        }
    }
    Ok(())
}

fn system(xml: &mut dyn Write, definitions: &Definitions, tree: &Forest) -> Result<()> {
    let Definitions {
        system_nodes,
        location_groups,
        locations,
        ..
    } = definitions;
    let groups_of = members(
        system_nodes.len(),
        location_groups.iter().map(|g| g.system_node),
    );
    let locations_of = members(location_groups.len(), locations.iter().map(|l| l.group));
    for step in tree.walk() {
        match step {
            Step::Enter(id) => {
                let node = &system_nodes[id];
                writeln!(xml, r#"<systemtreenode Id="{id}">"#)?;
                fields(xml, &[("name", &node.name), ("class", &node.class)])?;
                attributes(xml, &node.attributes)?;
            }
            Step::Leave(id) => {
                for &group in &groups_of[id] {
                    location_group(xml, definitions, group, &locations_of[group])?;
                }
                xml.write_all(b"</systemtreenode>\n")?;
            }
        }
    }
    Ok(())
}

/// For each of `count` owners, the indices at which `owners` names it.
fn members(count: usize, owners: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); count];
    for (member, owner) in owners.enumerate() {
        members[owner].push(member);
    }
    members
}

fn location_group(
    xml: &mut dyn Write,
    definitions: &Definitions,
    id: usize,
    locations: &[usize],
) -> Result<()> {
    let group = &definitions.location_groups[id];
    let kind = match group.kind {
        LocationGroupKind::Process => "process",
        LocationGroupKind::Metrics => "metrics",
        LocationGroupKind::Accelerator => "accelerator",
    };
    writeln!(xml, r#"<locationgroup Id="{id}">"#)?;
    fields(
        xml,
        &[
            ("name", &group.name),
            ("rank", &group.rank.to_string()),
            ("type", kind),
        ],
    )?;
    for &id in locations {
        let location = &definitions.locations[id];
        let kind = match location.kind {
            LocationKind::Thread => "thread",
            LocationKind::Accelerator => "gpu",
            LocationKind::Metric => "metric",
        };
        writeln!(xml, r#"<location Id="{id}">"#)?;
        let rank = location.rank.to_string();
        fields(
            xml,
            &[("name", &location.name), ("rank", &rank), ("type", kind)],
        )?;
        xml.write_all(b"</location>\n")?;
    }
    xml.write_all(b"</locationgroup>\n")
}

fn topology(xml: &mut dyn Write, topology: &Topology) -> Result<()> {
    let Topology {
        name,
        dimensions,
        coordinates,
    } = topology;
    writeln!(
        xml,
        r#"<cart name="{}" ndims="{}">"#,
        Text(name),
        dimensions.len()
    )?;
    for dimension in dimensions {
        let (name, size, periodic) = (Text(&dimension.name), dimension.size, dimension.periodic);
        writeln!(
            xml,
            r#"<dim name="{name}" size="{size}" periodic="{periodic}"/>"#
        )?;
    }
    for coordinate in coordinates {
        let position: Vec<_> = coordinate.position.iter().map(u64::to_string).collect();
        writeln!(
            xml,
            r#"<coord locId="{}">{}</coord>"#,
            coordinate.location,
            position.join(" ")
        )?;
    }
    xml.write_all(b"</cart>\n")
}

/// Any text as XML content or as an attribute's value, in ASCII: the scanner of CubeLib 4.4 has
/// seven bits, and one name in UTF-8 can make it refuse the file.
///
/// XML 1.0 has no spelling at all for most control characters, so they become their symbols
/// in Unicode (escape becomes ␛). That keeps names that differ only in them apart.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CONTROL_PICTURES: u32 = 0x2400;
        let special = |c| matches!(c, ..' ' | '<' | '>' | '&' | '"' | '\'' | '\x7f'..);
        let mut rest = self.0;
        while let Some((at, character)) = rest.char_indices().find(|&(_, c)| special(c)) {
            f.write_str(&rest[..at])?;
            let code = u32::from(character);
            match character {
                '<' => f.write_str("&lt;"),
                '>' => f.write_str("&gt;"),
                '&' => f.write_str("&amp;"),
                '"' => f.write_str("&quot;"),
                '\'' => f.write_str("&apos;"),
                '\u{fffe}' | '\u{ffff}' => f.write_str("&#xfffd;"),
                '\t' | '\n' | '\r' | ' '.. => write!(f, "&#x{code:x};"),
                _ => write!(f, "&#x{:x};", CONTROL_PICTURES + code),
            }?;
            rest = &rest[at + character.len_utf8()..];
        }
        f.write_str(rest)
    }
}
