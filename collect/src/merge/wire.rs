//! Requests and definitions as bytes: little-endian 32-bit numbers, and lists after their length.
//!
//! Both ends are the same build of partitur, so this is no stored format.

use super::{Mapping, Quantity, Request};
use partitur_spool::{Definition, Entry, NUMBERS};
use std::iter;

/// The bytes of a definition without text.
pub(super) const SHORTEST_DEFINITION: usize = 4 * (NUMBERS + 4);

fn put(numbers: &[u32], out: &mut Vec<u8>) {
    out.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
}

fn take<const N: usize>(input: &mut &[u8]) -> Option<[u32; N]> {
    let (numbers, _) = input.split_off(..4 * N)?.as_chunks();
    Some(std::array::from_fn(|index| {
        u32::from_le_bytes(numbers[index])
    }))
}

fn put_list(list: &[u32], out: &mut Vec<u8>) {
    put(&[list.len() as u32], out);
    put(list, out);
}

fn take_list(input: &mut &[u8]) -> Option<Vec<u32>> {
    let [len] = take(input)?;
    Some(
        input
            .split_off(..4 * len as usize)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_le_bytes)
            .collect(),
    )
}

pub(crate) fn encode_definition(definition: &Definition, out: &mut Vec<u8>) {
    let entry = definition.to_entry();
    let mut head = [entry.kind; NUMBERS + 4];
    head[1..4].copy_from_slice(&entry.texts.map(|text| text.len() as u32));
    head[4..].copy_from_slice(&entry.numbers);
    out.extend_from_slice(head.map(u32::to_le_bytes).as_flattened());
    entry
        .texts
        .iter()
        .for_each(|text| out.extend_from_slice(text));
}

pub(crate) fn decode_definitions(mut input: &[u8]) -> impl Iterator<Item = Definition<'_>> {
    iter::from_fn(move || {
        let ([kind, first, second, third], numbers) = (take(&mut input)?, take(&mut input)?);
        let mut text = |len: u32| input.split_off(..len as usize);
        Definition::from_entry(&Entry {
            kind,
            numbers,
            texts: [text(first)?, text(second)?, text(third)?],
        })
    })
}

const FIXED_QUANTITIES: [Quantity; 4] = [
    Quantity::Visits,
    Quantity::Time,
    Quantity::MinTime,
    Quantity::MaxTime,
];

impl Request {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Self::Describe { with_contexts } => put(&[0, (*with_contexts).into(), 0], &mut out),
            Self::Assign {
                ids,
                chunk_size,
                mpi_comms,
            } => {
                put(
                    &[1, chunk_size.unwrap_or(0) as u32, ids.0.len() as u32],
                    &mut out,
                );
                for (kind, ids) in &ids.0 {
                    put(&[*kind], &mut out);
                    put_list(ids, &mut out);
                }
                put(&[*mpi_comms], &mut out);
            }
            Self::Values {
                quantity,
                rows,
                row_of_path,
            } => {
                let code = match quantity {
                    Quantity::Metric(id) => FIXED_QUANTITIES.len() as u32 + 3 * id,
                    Quantity::Counter(id) => FIXED_QUANTITIES.len() as u32 + 3 * id + 1,
                    Quantity::Heap(place) => FIXED_QUANTITIES.len() as u32 + 3 * place + 2,
                    fixed => FIXED_QUANTITIES
                        .iter()
                        .take_while(|other| *other != fixed)
                        .count() as u32,
                };
                put(&[2, code, *rows], &mut out);
                put_list(row_of_path, &mut out);
            }
            Self::Close { complete } => put(&[3, (*complete).into(), 0], &mut out),
        }
        out
    }

    pub fn decode(mut input: &[u8]) -> Option<Self> {
        let input = &mut input;
        Some(match take::<3>(input)? {
            [0, with_contexts, _] => Self::Describe {
                with_contexts: with_contexts != 0,
            },
            [1, chunk_size, kinds] => {
                let ids = (0..kinds)
                    .map(|_| Some((take::<1>(input)?[0], take_list(input)?)))
                    .collect::<Option<_>>()?;
                Self::Assign {
                    ids: Mapping(ids),
                    chunk_size: (chunk_size > 0).then_some(chunk_size.into()),
                    mpi_comms: take::<1>(input)?[0],
                }
            }
            [2, code, rows] => {
                let fixed = FIXED_QUANTITIES.get(code as usize).copied();
                Self::Values {
                    quantity: fixed.unwrap_or_else(|| {
                        let rest = code - FIXED_QUANTITIES.len() as u32;
                        [Quantity::Metric, Quantity::Counter, Quantity::Heap][rest as usize % 3](
                            rest / 3,
                        )
                    }),
                    rows,
                    row_of_path: take_list(input)?,
                }
            }
            [3, complete, _] => Self::Close {
                complete: complete != 0,
            },
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_survive_the_wire_and_cut_ones_are_refused() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut list = || {
                (0..random.usize(..20))
                    .map(|_| random.u32(..))
                    .collect::<Vec<u32>>()
            };
            let (ids, row_of_path) = (Mapping(vec![(3, list()), (49, list())]), list());
            let quantity = random
                .choice(
                    FIXED_QUANTITIES
                        .into_iter()
                        .chain([
                            Quantity::Metric(0),
                            Quantity::Metric(7),
                            Quantity::Counter(7),
                            Quantity::Heap(4),
                        ])
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            for request in [
                Request::Describe {
                    with_contexts: true,
                },
                Request::Assign {
                    ids,
                    chunk_size: random.bool().then_some(1 << 18),
                    mpi_comms: random.u32(..),
                },
                Request::Values {
                    quantity,
                    rows: random.u32(..),
                    row_of_path,
                },
                Request::Close {
                    complete: random.bool(),
                },
            ] {
                let bytes = request.encode();
                assert_eq!(Request::decode(&bytes[..random.usize(..bytes.len())]), None);
                assert_eq!(Request::decode(&bytes), Some(request));
            }
        }
    }

    #[test]
    fn every_kind_of_definition_survives_the_wire() {
        let entry = |kind| Entry {
            kind,
            numbers: [1; NUMBERS],
            texts: [b"a", b"", b"\xffc"],
        };
        let definitions: Vec<Definition> = (0..64)
            .filter_map(|kind| Definition::from_entry(&entry(kind)))
            .collect();
        let mut bytes = Vec::new();
        definitions
            .iter()
            .for_each(|definition| encode_definition(definition, &mut bytes));
        assert!(definitions.len() > 10);
        assert_eq!(decode_definitions(&bytes).collect::<Vec<_>>(), definitions);
    }
}
