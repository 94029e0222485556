//! Seeded random profiles.

use std::io::Cursor;

use fastrand::Rng;
use partitur_cube::*;

/// The types that pycubexr knows too.
pub const COMMON_TYPES: [ValueType; 15] = {
    use ValueType::*;
    [
        Int8,
        Uint8,
        Int16,
        Uint16,
        Int32,
        Uint32,
        Int64,
        Uint64,
        Double,
        MinDouble,
        MaxDouble,
        Rate,
        Complex,
        TauAtomic,
        Doubles(3),
    ]
};

pub struct Profile {
    pub definitions: Definitions,
    /// Little-endian bytes by metric and call node.
    pub rows: Vec<Vec<Vec<u8>>>,
}

impl Profile {
    /// Call node `n` is the only one of region `n`, so that it can be found after renumbering.
    pub fn random(seed: u64, types: &[ValueType], roots: usize) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let nodes = rng.usize(roots..40);
        let groups = rng.usize(1..4);
        let locations = [1, 3, 70][rng.usize(..3)];
        let definitions = Definitions {
            attributes: vec![(text(rng), text(rng))],
            metrics: (0..)
                .zip(types)
                .map(|(n, &value_type)| metric(rng, n, value_type))
                .collect(),
            regions: (0..nodes).map(|_| region(rng)).collect(),
            call_nodes: (0..nodes).map(|node| call_node(rng, node, roots)).collect(),
            system_nodes: vec![
                SystemNode {
                    attributes: vec![(text(rng), text(rng))],
                    ..machine()
                },
                SystemNode::new(Some(0), "node", &text(rng)),
                SystemNode::new(Some(0), "node", &text(rng)),
            ],
            location_groups: (0..groups)
                .map(|rank| LocationGroup::process(rng.usize(1..3), rank as u64, &text(rng)))
                .collect(),
            locations: (0..locations)
                .map(|rank| Location::thread(rng.usize(..groups), rank, &text(rng)))
                .collect(),
            topologies: vec![Topology {
                name: text(rng),
                dimensions: vec![
                    Dimension {
                        name: text(rng),
                        size: 9,
                        periodic: rng.bool()
                    };
                    2
                ],
                coordinates: vec![Coordinate {
                    location: 0,
                    position: vec![rng.u64(..9), 8],
                }],
            }],
        };
        let mut row = |size: usize| {
            // Bytes below 0x7f make no NaN, and no integer that pycubexr takes for "undefined".
            let bound = if rng.bool() { 0x7f } else { 1 };
            (0..size * locations as usize)
                .map(|_| rng.u8(..bound))
                .collect()
        };
        let rows = types
            .iter()
            .map(|t| (0..nodes).map(|_| row(t.size())).collect())
            .collect();
        Self { definitions, rows }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut writer = Writer::new(Cursor::new(Vec::new()), &self.definitions).unwrap();
        for (metric, rows) in self.rows.iter().enumerate() {
            let mut fill = |node: usize, row: &mut [u8]| {
                row.copy_from_slice(&rows[node]);
                Ok(())
            };
            writer.write_metric_bytes(metric, &mut fill).unwrap();
        }
        writer.finish().unwrap().into_inner()
    }

    /// Asserts that `reader` holds these values.
    pub fn assert_rows_in(&self, reader: &Reader) {
        for (metric, expected) in self.rows.iter().enumerate() {
            let mut rows = reader.rows(metric).unwrap();
            for (index, node) in reader.definitions().call_nodes.iter().enumerate().rev() {
                let expected = &expected[node.region];
                match rows.get(index).unwrap() {
                    Some(row) => assert_eq!(row.bytes(), expected),
                    None => assert!(expected.iter().all(|&byte| byte == 0)),
                }
            }
        }
    }
}

/// One thread, the metrics `visits` and `time`, and these call nodes.
pub fn one_thread(regions: Vec<Region>, call_nodes: Vec<CallNode>) -> Definitions {
    Definitions {
        metrics: vec![Metric::visits(), Metric::time()],
        regions,
        call_nodes,
        system_nodes: vec![machine()],
        location_groups: vec![LocationGroup::process(0, 0, "Process")],
        locations: vec![Location::thread(0, 0, "Master thread")],
        ..Definitions::default()
    }
}

fn machine() -> SystemNode {
    SystemNode::new(None, "machine", "Linux")
}

fn text(rng: &mut Rng) -> String {
    let pieces = [
        "a", " ", "<", ">", "&", "&amp;", "\"", "'", "]]>", "\n", "\r", "\t", "ß", "🎼",
    ];
    (0..rng.usize(..6))
        .map(|_| pieces[rng.usize(..pieces.len())])
        .collect()
}

fn metric(rng: &mut Rng, number: usize, value_type: ValueType) -> Metric {
    let kind = if rng.bool() {
        MetricKind::Inclusive
    } else {
        MetricKind::Exclusive
    };
    let metric = Metric::new(
        &format!("{number}{}", text(rng)),
        kind,
        value_type,
        &text(rng),
    );
    Metric {
        parent: number.checked_sub(1).filter(|_| rng.bool()),
        ..metric
    }
}

fn region(rng: &mut Rng) -> Region {
    Region {
        file: text(rng),
        first_line: rng.bool().then(|| rng.u32(..)),
        description: text(rng),
        attributes: vec![(text(rng), text(rng))],
        ..Region::new(&text(rng))
    }
}

fn call_node(rng: &mut Rng, node: usize, roots: usize) -> CallNode {
    let mut values = vec![
        ParameterValue::Integer(i64::MIN.into()),
        ParameterValue::Integer(u64::MAX.into()),
        ParameterValue::Float(2.0),
        ParameterValue::String(text(rng)),
    ];
    values.retain(|_| rng.u8(..4) == 0);
    let parameter = |(n, value)| Parameter {
        name: format!("{n}{}", text(rng)),
        value,
    };
    CallNode {
        parameters: values.into_iter().enumerate().map(parameter).collect(),
        call_site: rng.bool().then(|| (text(rng), rng.u32(..))),
        ..CallNode::new((node >= roots).then(|| rng.usize(..node)), node)
    }
}
