//! What is written is read back.

use std::io::{Cursor, ErrorKind};

use partitur_cube::*;

use crate::generate::{COMMON_TYPES, Profile, one_thread};

fn reread(definitions: &Definitions, time: impl Fn(usize) -> f64) -> Reader {
    let mut writer = Writer::new(Cursor::new(Vec::new()), definitions).unwrap();
    let fill = |node, row: &mut [f64]| {
        row[0] = time(node);
        Ok(())
    };
    writer.write_metric(1, fill).unwrap();
    Reader::from_bytes(writer.finish().unwrap().into_inner()).unwrap()
}

#[test]
fn random_profiles_survive() {
    let types = [&COMMON_TYPES[..], &[ValueType::Histogram(2)]].concat();
    for seed in 0..60 {
        let profile = Profile::random(seed, &types, 1 + seed as usize % 3);
        let reader = Reader::from_bytes(profile.to_bytes()).unwrap();
        profile.assert_rows_in(&reader);

        let mut read = reader.definitions().clone();
        let original_index: Vec<_> = read.call_nodes.iter().map(|node| node.region).collect();
        for node in &mut read.call_nodes {
            node.parent = node.parent.map(|parent| original_index[parent]);
        }
        read.call_nodes.sort_by_key(|node| node.region);
        assert_eq!(read, profile.definitions, "seed {seed}");
    }
}

#[test]
fn inclusive_rows_keep_siblings_together() {
    let parents = [
        None,
        Some(0),
        Some(1),
        Some(2),
        Some(0),
        Some(4),
        None,
        Some(6),
    ];
    let nodes = parents.map(|parent| CallNode::new(parent, 0));
    let definitions = one_thread(vec![Region::new("f")], nodes.into());
    let writer = Writer::new(Cursor::new(Vec::new()), &definitions).unwrap();
    assert_eq!(
        writer.row_order(MetricKind::Exclusive),
        [0, 1, 2, 3, 4, 5, 6, 7]
    );
    assert_eq!(
        writer.row_order(MetricKind::Inclusive),
        [0, 1, 4, 2, 3, 5, 6, 7]
    );
}

#[test]
fn a_tree_50_000_deep_needs_no_stack() {
    let nodes = (0..50_000_usize)
        .map(|node| CallNode::new(node.checked_sub(1), 0))
        .collect();
    let reader = reread(&one_thread(vec![Region::new("f")], nodes), |node| {
        node as f64
    });
    assert_eq!(reader.definitions().call_nodes[49_999].parent, Some(49_998));
    let mut rows = reader.rows(1).unwrap();
    assert!(
        rows.get(49_999)
            .unwrap()
            .unwrap()
            .numbers::<f64>()
            .unwrap()
            .eq([49_999.0])
    );
}

#[test]
fn control_characters_become_their_symbols() {
    let regions = vec![Region::new("a\0b\x1b[0m\u{ffff}")];
    let reader = reread(&one_thread(regions, vec![CallNode::new(None, 0)]), |_| 1.0);
    assert_eq!(reader.definitions().regions[0].name, "a␀b␛[0m\u{fffd}");
    assert!(
        !reader.rows(0).unwrap().has_data(),
        "visits were not written"
    );
}

#[test]
fn the_anchor_is_ascii_whatever_the_names() {
    let profile = Profile::random(1, &[], 1);
    assert!(
        profile
            .definitions
            .regions
            .iter()
            .any(|region| !region.name.is_ascii())
    );
    assert!(profile.to_bytes().is_ascii());
}

#[test]
fn the_writer_refuses_what_no_reader_would_accept() {
    let refusal = |nodes: Vec<CallNode>| {
        let definitions = one_thread(vec![Region::new("f")], nodes);
        Writer::new(Cursor::new(Vec::new()), &definitions)
            .err()
            .map(|error| error.kind())
    };
    assert_eq!(
        refusal(vec![CallNode::new(None, 1)]),
        Some(ErrorKind::InvalidInput)
    );
    assert_eq!(
        refusal(vec![CallNode::new(Some(0), 0)]),
        Some(ErrorKind::InvalidInput)
    );

    let definitions = one_thread(vec![Region::new("f")], vec![CallNode::new(None, 0)]);
    let mut writer = Writer::new(Cursor::new(Vec::new()), &definitions).unwrap();
    assert!(
        writer.write_metric::<f64>(0, |_, _| Ok(())).is_err(),
        "visits are u64"
    );
    assert!(
        writer.write_metric::<u64>(2, |_, _| Ok(())).is_err(),
        "there are two metrics"
    );
    assert!(writer.write_metric::<u64>(0, |_, _| Ok(())).is_ok());
    assert!(
        writer.write_metric::<u64>(0, |_, _| Ok(())).is_err(),
        "written before"
    );
}
