//! Reads the file of a spool while its process may be writing it.

use crate::layout::{Buffer, Segment, SegmentKind};
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

const HEAD: usize = size_of::<Segment>();

/// The first 64 bytes of a segment or of a buffer.
struct Head([u8; HEAD]);

impl Head {
    fn read(file: &File, offset: u64) -> io::Result<Self> {
        let mut bytes = [0; HEAD];
        file.read_exact_at(&mut bytes, offset).map(|()| Self(bytes))
    }

    fn get(&self, field: usize) -> u64 {
        u64::from_le_bytes(self.0.as_chunks().0[field / 8])
    }

    fn set(&mut self, field: usize, value: usize) {
        self.0.as_chunks_mut().0[field / 8] = value.to_le_bytes();
    }
}

/// The offset and size of each segment of one kind.
fn segments(file: &File, kind: SegmentKind) -> io::Result<Vec<(u64, u64)>> {
    let (mut found, mut offset, length) = (Vec::new(), 0, file.metadata()?.len());
    while length - offset >= HEAD as u64 {
        let head = Head::read(file, offset)?;
        let size = match head.get(offset_of!(Segment, kind)) {
            0 => HEAD as u64,
            _ => head.get(offset_of!(Segment, size)),
        };
        if !(HEAD as u64..=length - offset).contains(&size) {
            break;
        }
        if head.get(offset_of!(Segment, kind)) == kind as u64 {
            found.push((offset, size));
        }
        offset += size;
    }
    Ok(found)
}

/// An image in which nothing dangles, taken in the order of [`crate::Spool::copy_to`].
pub fn read_live(file: &File, with_events: bool) -> io::Result<Vec<u8>> {
    use SegmentKind::*;
    let mut image = Vec::new();
    let kinds = [Header, Events, Tree, Journal];
    for kind in kinds
        .into_iter()
        .filter(|&kind| with_events || kind != Events)
    {
        for (offset, size) in segments(file, kind)?.into_iter().rev() {
            // Each length is read before the bytes that it covers.
            let mut head = Head::read(file, offset)?;
            let buffer = (kind == Events).then(|| Head::read(file, offset + HEAD as u64));
            let buffer = buffer.transpose()?;
            let (heads, used) = match &buffer {
                Some(buffer) => (
                    2 * HEAD,
                    2 * HEAD + buffer.get(offset_of!(Buffer, fill)) as u32 as usize,
                ),
                None => (HEAD, head.get(offset_of!(Segment, used)) as usize),
            };
            let (used, start) = (used.min(size as usize).max(heads), image.len());
            head.set(offset_of!(Segment, size), used.next_multiple_of(HEAD));
            image.extend(head.0);
            image.extend(buffer.iter().flat_map(|buffer| buffer.0));
            image.resize(start + used.next_multiple_of(HEAD), 0);
            file.read_exact_at(
                &mut image[start + heads..start + used],
                offset + heads as u64,
            )?;
        }
    }
    Ok(image)
}
