//! Reads a spool, trusting nothing in it.

use super::{Block, Image, ImageError, Location, Node};
use crate::counter::CounterState;
use crate::journal::split_texts;
use crate::layout::{self, MAX_COUNTERS, RecordKind, Segment, SegmentKind, VERSION};
use crate::{Definition, Entry, Fate, Loss, StoredEntry};
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::mem::offset_of;

fn number<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    bytes
        .get(offset..)
        .and_then(|rest| rest.first_chunk().copied())
        .unwrap_or([0; N])
}

fn word(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(number(bytes, offset))
}

fn words<const N: usize>(bytes: &[u8], offset: usize) -> [u64; N] {
    std::array::from_fn(|i| word(bytes, offset + 8 * i))
}

fn halves<const N: usize>(bytes: &[u8], offset: usize) -> [u32; N] {
    std::array::from_fn(|i| u32::from_le_bytes(number(bytes, offset + 4 * i)))
}

fn published<const N: usize>(bytes: &[u8], offset: usize) -> [u64; N] {
    let slot = (word(bytes, offset) % 2) as usize;
    words(
        bytes,
        offset + offset_of!(layout::Published<N>, slots) + slot * 8 * N,
    )
}

struct Part<'a> {
    kind: u64,
    order: u64,
    file_offset: usize,
    address: u64,
    /// After the segment's header; for `Events` up to its size, else up to what is published.
    body: &'a [u8],
}

/// Cuts `bytes` into segments, and says where that stopped making sense.
fn parts(bytes: &[u8]) -> (Vec<Part<'_>>, Option<usize>) {
    const HEAD: usize = size_of::<Segment>();
    let (mut parts, mut offset) = (Vec::new(), 0);
    while offset < bytes.len() {
        let rest = &bytes[offset..];
        let kind = word(rest, offset_of!(Segment, kind));
        if kind == 0 {
            offset += HEAD;
            continue;
        }
        let size = word(rest, offset_of!(Segment, size)) as usize;
        let is_events = kind == SegmentKind::Events as u64;
        let used = if is_events {
            size
        } else {
            word(rest, offset_of!(Segment, used)) as usize
        };
        let body = rest.get(..size).and_then(|segment| segment.get(HEAD..used));
        let Some(body) = body else {
            return (parts, Some(offset));
        };
        let (order, address) = (
            word(rest, offset_of!(Segment, order)),
            word(rest, offset_of!(Segment, address)),
        );
        parts.push(Part {
            kind,
            order,
            file_offset: offset,
            address: address.wrapping_add(HEAD as u64),
            body,
        });
        offset += size;
    }
    (parts, None)
}

/// What links the segments of an image to each other while it is read.
#[derive(Default)]
struct Links<'a> {
    /// With the sequence number of the next buffer and the address of `flushed_at`.
    locations: BTreeMap<u32, (Location<'a>, u32, u64)>,
    /// From an address to a location's index and a node's place there.
    nodes: HashMap<u64, (u32, usize)>,
    /// By identity, with whether it is sealed.
    blocks: HashMap<u64, (Block<'a>, bool)>,
}

impl<'a> Links<'a> {
    fn read_tree(&mut self, part: &Part<'a>, counters: usize) -> Option<()> {
        let mut rest = part.body;
        self.nodes.reserve(rest.len() / size_of::<layout::Node>());
        while !rest.is_empty() {
            let address = part
                .address
                .wrapping_add((part.body.len() - rest.len()) as u64);
            let (kind, id) = RecordKind::of_key(word(rest, 0))?;
            if kind == RecordKind::Location {
                self.read_location(id, rest.split_off(..size_of::<layout::Location>())?)?;
            } else {
                let size = size_of::<layout::Node>() + counters * size_of::<layout::NodeCounter>();
                self.read_node(kind, id, address, rest.split_off(..size)?)?;
            }
        }
        Some(())
    }

    fn read_location(&mut self, index: u32, record: &'a [u8]) -> Option<()> {
        use layout::Location as Stored;
        let name = record[offset_of!(Stored, name)..][..16]
            .split(|&byte| byte == 0)
            .next()?;
        let [sequence, flushed @ .., flushed_time, node] =
            published::<6>(record, offset_of!(Stored, flushed));
        let location = Location {
            index,
            name,
            last: word(record, offset_of!(Stored, last)),
            trace_state: word(record, offset_of!(Stored, trace_state)),
            nodes: Vec::new(),
            flushed,
            flushed_time,
            flushed_at: 0,
            pending: Vec::new(),
            implicit_task: word(record, offset_of!(Stored, implicit_task)),
            team: word(record, offset_of!(Stored, team)),
            team_ended: word(record, offset_of!(Stored, team_ended)),
            sequence: word(record, offset_of!(Stored, sequence)),
            counters: CounterState::from_words(halves(record, offset_of!(Stored, counters))),
        };
        (!self.locations.contains_key(&index)).then(|| {
            self.locations
                .insert(index, (location, sequence as u32, node));
        })
    }

    fn read_node(&mut self, kind: RecordKind, id: u32, address: u64, record: &[u8]) -> Option<()> {
        use layout::Node as Stored;
        let is_root = kind == RecordKind::Root;
        let (location, owner) = if is_root {
            (id, 0)
        } else {
            *self.nodes.get(&word(record, offset_of!(Stored, owner)))?
        };
        let nodes = &mut self.locations.get_mut(&location)?.0.nodes;
        if is_root != nodes.is_empty() {
            return None;
        }
        self.nodes.insert(address, (location, nodes.len()));
        nodes.push(Node {
            kind,
            id,
            owner,
            value: word(record, offset_of!(Stored, value)),
            visits: word(record, offset_of!(Stored, visits)),
            total: word(record, offset_of!(Stored, total)),
            min: word(record, offset_of!(Stored, min)),
            max: word(record, offset_of!(Stored, max)),
            entered: word(record, offset_of!(Stored, entered)),
            counters: record[size_of::<Stored>()..]
                .chunks(16)
                .map(|pair| words(pair, 0))
                .collect(),
        });
        Some(())
    }

    fn read_buffer(&mut self, body: &'a [u8]) -> Option<()> {
        use layout::Buffer as Stored;
        let length = word(body, offset_of!(Stored, fill)) as u32 as usize;
        let records = body.get(size_of::<Stored>()..)?.get(..length)?;
        if length > 0 {
            let block = Block {
                position: words(body, offset_of!(Stored, position)),
                records,
            };
            let sealed = word(body, offset_of!(Stored, sealed_at)) != 0;
            self.blocks
                .insert(word(body, offset_of!(Stored, identity)), (block, sealed));
        }
        Some(())
    }

    fn into_locations(mut self) -> Vec<Location<'a>> {
        let finish =
            |(index, (mut location, mut sequence, node)): (u32, (Location<'a>, u32, u64))| {
                location.flushed_at = self
                    .nodes
                    .get(&node)
                    .filter(|(of, _)| *of == index)
                    .map_or(0, |(_, place)| *place);
                for team in (location.nodes.iter_mut()).filter(|it| it.kind == RecordKind::Team) {
                    let fork = self.nodes.get(&team.value);
                    team.value = fork.map_or(u64::MAX, |&(of, at)| u64::from(of) << 32 | at as u64);
                }
                let mut more = location.trace_state == layout::trace_state::TRACED;
                while more
                    && let Some((block, sealed)) = self
                        .blocks
                        .remove(&(u64::from(index) << 32 | u64::from(sequence)))
                {
                    location.pending.push(block);
                    // An unsealed buffer may have grown after it was copied.
                    more = sealed;
                    sequence = sequence.wrapping_add(1);
                }
                location
            };
        self.locations.into_iter().map(finish).collect()
    }
}

fn read_journal<'a>(mut rest: &'a [u8], definitions: &mut Vec<Definition<'a>>) -> Option<()> {
    while !rest.is_empty() {
        let head = rest.split_off(..size_of::<StoredEntry>())?;
        let lengths = halves(head, offset_of!(StoredEntry, lengths));
        let length: usize = lengths.iter().map(|&length| length as usize).sum();
        let texts = split_texts(rest.split_off(..length.next_multiple_of(8))?, lengths)?;
        let [kind] = halves(head, offset_of!(StoredEntry, kind));
        definitions.push(Definition::from_entry(&Entry {
            kind,
            numbers: halves(head, offset_of!(StoredEntry, numbers)),
            texts,
        })?);
    }
    Some(())
}

impl<'a> Image<'a> {
    /// The bytes that [`Image::status`] needs.
    pub const HEAD_SIZE: usize = size_of::<Segment>() + size_of::<layout::Header>();

    /// Reads just the flags, the interval and the fate from the beginning of an image.
    pub fn status(head: &[u8]) -> (u64, u64, Fate) {
        use layout::Header;
        let field = |offset| word(head, size_of::<Segment>() + offset);
        (
            field(offset_of!(Header, flags)),
            field(offset_of!(Header, interval)),
            Fate::of_word(field(offset_of!(Header, fate))),
        )
    }

    /// Reads as much of `bytes` as makes sense, in time and memory that are linear in their length.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ImageError> {
        Self::parse_parts(bytes, true)
    }

    /// Like [`Image::parse`], but quicker, because it leaves out the locations.
    pub fn outline(bytes: &'a [u8]) -> Result<Self, ImageError> {
        Self::parse_parts(bytes, false)
    }

    fn parse_parts(bytes: &'a [u8], with_locations: bool) -> Result<Self, ImageError> {
        use layout::Header;
        let (mut parts, mut damaged_at) = parts(bytes);
        let header = parts.first().filter(|part| {
            part.kind == SegmentKind::Header as u64 && part.body.len() >= size_of::<Header>()
        });
        let header = header.ok_or(ImageError::NoHeader)?.body;
        let version = word(header, offset_of!(Header, version));
        if version != VERSION {
            return Err(ImageError::Version(version));
        }
        let counters = word(header, offset_of!(Header, counters)).min(MAX_COUNTERS as u64) as usize;

        parts.retain(|part| with_locations || part.kind == SegmentKind::Journal as u64);
        parts.sort_by_key(|part| part.order);
        let (mut links, mut definitions) = (Links::default(), Vec::new());
        // Ids count entries, so the journal is worthless after a gap.
        let mut journal_is_whole = true;
        for part in &parts {
            let is = |kind| part.kind == kind as u64;
            let whole = if is(SegmentKind::Journal) {
                journal_is_whole =
                    journal_is_whole && read_journal(part.body, &mut definitions).is_some();
                journal_is_whole
            } else if is(SegmentKind::Tree) {
                links.read_tree(part, counters).is_some()
            } else if is(SegmentKind::Events) {
                links.read_buffer(part.body).is_some()
            } else {
                is(SegmentKind::Header)
            };
            if !whole {
                damaged_at.get_or_insert(part.file_offset);
            }
        }

        let counts = words::<{ Loss::ROOM }>(header, offset_of!(Header, losses));
        Ok(Self {
            flags: word(header, offset_of!(Header, flags)),
            exit_status: word(header, offset_of!(Header, exit_status)) as i64,
            fate: Fate::of_word(word(header, offset_of!(Header, fate))),
            alive_at: word(header, offset_of!(Header, alive_at)),
            counters,
            start: published(header, offset_of!(Header, start)),
            anchor: published(header, offset_of!(Header, anchor)),
            losses: Loss::ALL
                .iter()
                .copied()
                .zip(counts)
                .filter(|(_, count)| *count > 0)
                .collect(),
            definitions,
            locations: links.into_locations(),
            damaged_at,
        })
    }
}
