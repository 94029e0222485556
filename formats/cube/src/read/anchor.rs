//! The definitions from `anchor.xml`.

use quick_xml::events::Event;

use super::ErrorKind;
use super::element::{self, Element};
use crate::{
    CallNode, Coordinate, Definitions, Dimension, Location, LocationGroup, LocationGroupKind,
    LocationKind, Metric, MetricKind, Parameter, ParameterValue, Region, SystemNode, Topology,
    ValueType,
};

type Result<T, E = ErrorKind> = std::result::Result<T, E>;

#[derive(Default)]
pub(super) struct Anchor {
    pub definitions: Definitions,
    /// The numbers in the names of each metric's members.
    pub metric_ids: Vec<u64>,
    pub call_node_ids: Vec<u64>,
}

/// An open element, with the index of the definition that it makes.
#[derive(Clone, Copy)]
enum Open {
    Cube,
    /// One that only groups others, such as `<program>`.
    Section,
    Metric(usize),
    Region(usize),
    CallNode(usize),
    SystemNode(usize),
    Group(usize),
    Location(usize),
    Topology(usize),
}

/// Until [`Parser::finish`], references to regions and locations hold the file's ids.
#[derive(Default)]
struct Parser {
    anchor: Anchor,
    region_ids: Vec<usize>,
    group_ids: Vec<usize>,
    location_ids: Vec<usize>,
}

/// An error comes with its offset.
pub(super) fn parse(xml: &str) -> Result<Anchor, (u64, ErrorKind)> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    Parser::default()
        .run(&mut reader)
        .map_err(|kind| (reader.buffer_position(), kind))
}

impl Parser {
    fn run(mut self, reader: &mut quick_xml::Reader<&[u8]>) -> Result<Anchor> {
        let mut stack = Vec::new();
        loop {
            match reader.read_event().map_err(ErrorKind::damaged)? {
                Event::Start(start) => {
                    let element = Element(start);
                    let Some(&parent) = stack.last() else {
                        stack.push(root(&element)?);
                        continue;
                    };
                    if let Some(open) = self.open(parent, &element)? {
                        stack.push(open);
                    } else {
                        let text = reader
                            .read_text(element.0.name())
                            .map_err(ErrorKind::damaged)?;
                        self.leaf(parent, &element, || {
                            element::unescape(text.into_inner()).map(String::from)
                        })?;
                    }
                }
                Event::End(_) => {
                    if let Some(Open::Cube) = stack.pop() {
                        return self.finish();
                    }
                }
                Event::Eof => return Err(ErrorKind::CutOff),
                _ => {}
            }
        }
    }

    /// Starts the definition that `element` makes; `None` if it is a leaf or unknown.
    fn open(&mut self, parent: Open, element: &Element) -> Result<Option<Open>> {
        let Anchor {
            definitions,
            metric_ids,
            call_node_ids,
        } = &mut self.anchor;
        let above = match parent {
            Open::Metric(index) | Open::CallNode(index) | Open::SystemNode(index) => Some(index),
            _ => None,
        };
        // `machine`, `node`, `process` and `thread` are the tags of CUBE 4.0 and 4.1.
        Ok(Some(match (parent, element.tag()) {
            (Open::Cube, "metrics" | "program" | "system") | (Open::Section, "topologies") => {
                Open::Section
            }
            (Open::Section | Open::Metric(_), "metric") => {
                metric_ids.push(element.number("id")?);
                Open::Metric(push(&mut definitions.metrics, metric(element, above)?))
            }
            (Open::Section, "region") => {
                self.region_ids.push(element.number("id")?);
                Open::Region(push(&mut definitions.regions, region(element)?))
            }
            (Open::Section | Open::CallNode(_), "cnode") => {
                call_node_ids.push(element.number("id")?);
                Open::CallNode(push(
                    &mut definitions.call_nodes,
                    call_node(element, above)?,
                ))
            }
            (
                Open::Section | Open::SystemNode(_),
                tag @ ("systemtreenode" | "machine" | "node"),
            ) => {
                let node = SystemNode {
                    parent: above,
                    class: tag.into(),
                    ..SystemNode::default()
                };
                Open::SystemNode(push(&mut definitions.system_nodes, node))
            }
            (Open::SystemNode(system_node), "locationgroup" | "process") => {
                self.group_ids.push(element.number("Id")?);
                let group = LocationGroup::process(system_node, 0, "");
                Open::Group(push(&mut definitions.location_groups, group))
            }
            (Open::Group(group), "location" | "thread") => {
                self.location_ids.push(element.number("Id")?);
                let location = Location::thread(self.group_ids[group], 0, "");
                Open::Location(push(&mut definitions.locations, location))
            }
            (Open::Section, "cart") => {
                let topology = Topology {
                    name: element.text("name")?,
                    ..Topology::default()
                };
                Open::Topology(push(&mut definitions.topologies, topology))
            }
            _ => return Ok(None),
        }))
    }

    /// Adds what a childless element says to the definition that it stands in.
    fn leaf(
        &mut self,
        parent: Open,
        element: &Element,
        text: impl FnOnce() -> Result<String>,
    ) -> Result<()> {
        let Definitions {
            attributes,
            metrics,
            regions,
            call_nodes,
            system_nodes,
            location_groups: groups,
            locations,
            topologies,
        } = &mut self.anchor.definitions;
        let attribute = || Ok((element.text("key")?, element.text("value")?));
        match (parent, element.tag()) {
            (Open::Cube, "attr") => attributes.push(attribute()?),
            (Open::Metric(i), "uniq_name") => metrics[i].name = text()?,
            (Open::Metric(i), "disp_name") => metrics[i].display_name = text()?,
            (Open::Metric(i), "dtype") => metrics[i].value_type = value_type(text()?)?,
            (Open::Metric(i), "uom") => metrics[i].unit = text()?,
            (Open::Metric(i), "descr") => metrics[i].description = text()?,
            (Open::Region(i), "name") => regions[i].name = text()?,
            (Open::Region(i), "mangled_name") => regions[i].mangled_name = text()?,
            (Open::Region(i), "paradigm") => regions[i].paradigm = text()?,
            (Open::Region(i), "role") => regions[i].role = text()?,
            (Open::Region(i), "descr") => regions[i].description = text()?,
            (Open::Region(i), "attr") => regions[i].attributes.push(attribute()?),
            (Open::CallNode(i), "parameter") => call_nodes[i].parameters.push(parameter(element)?),
            (Open::SystemNode(i), "name") => system_nodes[i].name = text()?,
            (Open::SystemNode(i), "class") => system_nodes[i].class = text()?,
            (Open::SystemNode(i), "attr") => system_nodes[i].attributes.push(attribute()?),
            (Open::Group(i), "name") => groups[i].name = text()?,
            (Open::Group(i), "rank") => groups[i].rank = element::number(&text()?)?,
            (Open::Group(i), "type") => groups[i].kind = group_kind(&text()?),
            (Open::Location(i), "name") => locations[i].name = text()?,
            (Open::Location(i), "rank") => locations[i].rank = element::number(&text()?)?,
            (Open::Location(i), "type") => locations[i].kind = location_kind(&text()?),
            (Open::Topology(i), "dim") => topologies[i].dimensions.push(dimension(element)?),
            (Open::Topology(i), "coord") => {
                topologies[i]
                    .coordinates
                    .extend(coordinate(element, &text()?)?);
            }
            _ => {}
        }
        Ok(())
    }

    /// Puts definitions in the order of their ids, and turns references into indices.
    fn finish(mut self) -> Result<Anchor> {
        let definitions = &mut self.anchor.definitions;
        let region_index = sort_by_id(&mut definitions.regions, self.region_ids)?;
        let group_index = sort_by_id(&mut definitions.location_groups, self.group_ids)?;
        let location_index = sort_by_id(&mut definitions.locations, self.location_ids)?;
        for node in &mut definitions.call_nodes {
            node.region = region_index(node.region);
        }
        for location in &mut definitions.locations {
            location.group = group_index(location.group);
        }
        for coordinate in definitions
            .topologies
            .iter_mut()
            .flat_map(|t| &mut t.coordinates)
        {
            coordinate.location = location_index(coordinate.location);
        }
        match definitions.dangling_reference() {
            Some(problem) => Err(ErrorKind::damaged(problem)),
            None => Ok(self.anchor),
        }
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// Returns the way from an id to its new index; an unknown id gets one that is out of range.
fn sort_by_id<T>(
    list: &mut Vec<T>,
    mut ids: Vec<usize>,
) -> Result<impl Fn(usize) -> usize + use<T>> {
    if !ids.is_sorted() {
        let mut pairs: Vec<_> = ids.into_iter().zip(list.drain(..)).collect();
        pairs.sort_by_key(|&(id, _)| id);
        (ids, *list) = pairs.into_iter().unzip();
    }
    if let Some(pair) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(ErrorKind::damaged(format_args!(
            "the id {} is defined twice",
            pair[0]
        )));
    }
    Ok(move |id| ids.binary_search(&id).unwrap_or(usize::MAX))
}

fn root(element: &Element) -> Result<Open> {
    (element.tag() == "cube")
        .then_some(Open::Cube)
        .ok_or(ErrorKind::NotCubex)
}

fn metric(element: &Element, parent: Option<usize>) -> Result<Metric> {
    let kind = match element.attribute("type")?.as_deref() {
        None | Some("EXCLUSIVE") => MetricKind::Exclusive,
        Some("INCLUSIVE") => MetricKind::Inclusive,
        Some("SIMPLE") => MetricKind::Simple,
        Some(kind) if kind.contains("DERIVED") => MetricKind::Derived,
        Some(kind) => {
            return Err(ErrorKind::damaged(format_args!(
                "unknown metric type {kind:.40}"
            )));
        }
    };
    Ok(Metric {
        parent,
        ..Metric::new("", kind, ValueType::Double, "")
    })
}

fn value_type(name: String) -> Result<ValueType> {
    ValueType::from_name(name.trim()).ok_or(ErrorKind::UnknownValueType(name))
}

fn region(element: &Element) -> Result<Region> {
    Ok(Region {
        file: element.text("mod")?,
        first_line: element.line("begin")?,
        last_line: element.line("end")?,
        ..Region::default()
    })
}

fn call_node(element: &Element, parent: Option<usize>) -> Result<CallNode> {
    let call_site = match element.line("line")? {
        Some(line) => Some((element.text("mod")?, line)),
        None => None,
    };
    Ok(CallNode {
        call_site,
        ..CallNode::new(parent, element.number("calleeId")?)
    })
}

fn parameter(element: &Element) -> Result<Parameter> {
    let text = element.text("parvalue")?;
    let value = if element.attribute("partype")?.as_deref() != Some("numeric") {
        ParameterValue::String(text)
    } else if let Ok(integer) = text.parse() {
        ParameterValue::Integer(integer)
    } else {
        ParameterValue::Float(element::number(&text)?)
    };
    Ok(Parameter {
        name: element.text("parkey")?,
        value,
    })
}

fn group_kind(name: &str) -> LocationGroupKind {
    match name.trim() {
        "metrics" => LocationGroupKind::Metrics,
        "accelerator" => LocationGroupKind::Accelerator,
        _ => LocationGroupKind::Process,
    }
}

fn location_kind(name: &str) -> LocationKind {
    match name.trim() {
        "gpu" | "accelerator stream" => LocationKind::Accelerator,
        "metric" => LocationKind::Metric,
        _ => LocationKind::Thread,
    }
}

fn dimension(element: &Element) -> Result<Dimension> {
    Ok(Dimension {
        name: element.text("name")?,
        size: element.number("size")?,
        periodic: element.text("periodic")?.eq_ignore_ascii_case("true"),
    })
}

/// `None` for the place of something else than a location, such as a whole process.
fn coordinate(element: &Element, text: &str) -> Result<Option<Coordinate>> {
    let Some(id) = element.attribute("locId")?.or(element.attribute("thrdId")?) else {
        return Ok(None);
    };
    let position = text
        .split_whitespace()
        .map(element::number)
        .collect::<Result<_>>()?;
    Ok(Some(Coordinate {
        location: element::number(&id)?,
        position,
    }))
}
