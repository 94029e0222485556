//! Forms that other writers use and ours does not, made by repacking our output.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use partitur_cube::*;

use crate::generate::{COMMON_TYPES, Profile};
use crate::outside::assert_pycubexr_agrees;

pub type Members = Vec<(String, Vec<u8>)>;

pub fn unpack(cubex: &[u8]) -> Members {
    let member = |entry: std::io::Result<tar::Entry<'_, _>>| {
        let (mut entry, mut content) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().display().to_string(), content)
    };
    tar::Archive::new(cubex)
        .entries()
        .unwrap()
        .map(member)
        .collect()
}

pub fn pack(members: &Members) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_ustar();
        header.set_size(content.len() as u64);
        builder
            .append_data(&mut header, name, &content[..])
            .unwrap();
    }
    builder.into_inner().unwrap()
}

fn reverse_fields(mut bytes: &mut [u8], widths: &[usize]) {
    for &width in widths.iter().cycle() {
        let Some(field) = bytes.split_off_mut(..width) else {
            return;
        };
        field.reverse();
    }
}

fn compress(data: &[u8], row_size: usize, number: fn(u64) -> [u8; 8]) -> Vec<u8> {
    let rows = data[10..].chunks(row_size);
    let mut head = [&b"ZCUBEX.DATA"[..], &number(rows.len() as u64)].concat();
    let mut streams = Vec::new();
    for (index, row) in rows.enumerate() {
        let start = streams.len();
        ZlibEncoder::new(&mut streams, Compression::fast())
            .write_all(row)
            .unwrap();
        let block = [index * row_size, start, streams.len() - start];
        head.extend(block.into_iter().flat_map(|field| number(field as u64)));
    }
    [head, streams].concat()
}

pub fn repack(profile: &Profile, big_endian: bool, compressed: bool) -> Members {
    let mut members = unpack(&profile.to_bytes());
    let (anchor, values) = members.split_last_mut().unwrap();
    for (metric, pair) in profile
        .definitions
        .metrics
        .iter()
        .zip(values.as_chunks_mut().0)
    {
        let [(_, data), (_, index)] = pair;
        let size = metric.value_type.size();
        if big_endian {
            index[11..15].reverse();
            reverse_fields(&mut index[18..], &[4]);
            match metric.value_type {
                ValueType::TauAtomic => reverse_fields(&mut data[10..], &[4, 8, 8, 8, 8]),
                _ => reverse_fields(&mut data[10..], &[size.min(8)]),
            }
        }
        if compressed {
            let number = if big_endian {
                u64::to_be_bytes
            } else {
                u64::to_le_bytes
            };
            *data = compress(data, size * profile.definitions.locations.len(), number);
        }
    }
    if compressed {
        let xml = std::mem::take(&mut anchor.1);
        GzEncoder::new(&mut anchor.1, Compression::fast())
            .write_all(&xml)
            .unwrap();
    }
    members
}

#[test]
fn big_endian_and_compressed_profiles_give_the_same_values() {
    let directory = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (seed, (big_endian, compressed)) in (0..).zip([(true, false), (false, true), (true, true)])
    {
        let profile = Profile::random(seed, &COMMON_TYPES, 1);
        let path = directory.path().join(format!("{seed}.cubex"));
        std::fs::write(&path, pack(&repack(&profile, big_endian, compressed))).unwrap();
        profile.assert_rows_in(&Reader::open(&path).unwrap());
        paths.push(path);
    }
    assert_pycubexr_agrees(&paths);
}

#[test]
fn a_cube_4_0_profile_with_a_dense_index_and_scattered_ids() {
    let anchor = b"\xef\xbb\xbf<?xml version=\"1.0\"?>\r\n<cube version='4.0'><metrics>
        <metric id='7'><uniq_name>bytes</uniq_name><dtype>INTEGER</dtype></metric>
        <metric id='8' type='POSTDERIVED'><uniq_name>rate</uniq_name><cubepl>1</cubepl></metric>
        </metrics><program>
        <region id='9' mod='caf\xe9.c' begin='3' end='-1'><name>late</name></region>
        <region id='4'><name>early</name></region>
        <cnode id='0' calleeId='9'><cnode id='1' calleeId='4'/></cnode></program>
        <system><machine Id='0'><name>m</name><node Id='0'><name>n</name><process Id='0'>
        <thread Id='1'><name>second</name></thread><thread Id='0'><name>first</name></thread>
        </process></node></machine></system></cube>";
    let data = [1_i64, 2, 3, -4].map(i64::to_le_bytes).concat();
    let members = vec![
        ("./7.index".into(), b"CUBEX.INDEX\x01\0\0\0\0\0\x03".into()),
        ("./7.data".into(), [&b"CUBEX.DATA"[..], &data].concat()),
        ("./anchor.xml".into(), anchor.into()),
    ];
    let reader = Reader::from_bytes(pack(&members)).unwrap();
    let Definitions {
        metrics,
        regions,
        call_nodes,
        locations,
        system_nodes,
        ..
    } = reader.definitions();
    assert_eq!(metrics[1].kind, MetricKind::Derived);
    assert_eq!(regions[call_nodes[0].region].file, "caf\u{fffd}.c");
    assert_eq!(regions[call_nodes[1].region].name, "early");
    assert_eq!(
        [&locations[0].name, &system_nodes[1].class],
        ["first", "node"]
    );
    let mut rows = reader.rows(0).unwrap();
    assert!(
        rows.get(1)
            .unwrap()
            .unwrap()
            .numbers::<i64>()
            .unwrap()
            .eq([3, -4])
    );
}
