//! The append-only list of definitions.

use crate::layout::SegmentKind;
use crate::{Arena, Entry, Spool};

/// Appends definitions to a spool, for one thread at a time.
///
/// An entry is a [`StoredEntry`], then its three texts, then zeros up to a multiple of 8 bytes.
pub struct Journal(Arena);

/// The fixed part of a journal entry.
#[repr(C)]
pub struct StoredEntry {
    pub(crate) kind: u32,
    /// For the recorder alone: what it answers when it is given this definition again.
    pub handle: u32,
    pub(crate) numbers: [u32; crate::NUMBERS],
    pub(crate) lengths: [u32; 3],
    /// For the recorder alone: where the texts are.
    texts: &'static [u8],
}

const _: () = assert!(size_of::<StoredEntry>() == 72);

impl StoredEntry {
    /// Its content.
    #[inline]
    pub fn entry(&self) -> Entry<'static> {
        let texts = split_texts(self.texts, self.lengths).unwrap_or_default();
        Entry {
            kind: self.kind,
            numbers: self.numbers,
            texts,
        }
    }

    /// Whether it is of this kind and `text` is all of its text.
    #[inline]
    pub fn is(&self, kind: u32, text: &[u8]) -> bool {
        self.kind == kind && self.texts == text
    }
}

#[inline]
pub(crate) fn split_texts(mut bytes: &[u8], lengths: [u32; 3]) -> Option<[&[u8]; 3]> {
    let mut next = |length: u32| bytes.split_off(..length as usize);
    Some([next(lengths[0])?, next(lengths[1])?, next(lengths[2])?])
}

impl Journal {
    /// The journal of `spool`.
    pub fn new(spool: &'static Spool) -> Self {
        Self(Arena::new(spool, SegmentKind::Journal))
    }

    /// Stores and publishes `entry`, unless memory has run out.
    pub fn append(&self, entry: &Entry, handle: u32) -> Option<&'static StoredEntry> {
        let length: usize = entry.texts.iter().map(|text| text.len()).sum();
        let padded = length.next_multiple_of(8);
        self.0.append(size_of::<StoredEntry>() + padded, |pages| {
            let mut head = pages.split_off(size_of::<StoredEntry>())?;
            let texts = pages.take_bytes(padded)?.get_mut(..length)?;
            let mut rest = &mut *texts;
            for text in entry.texts {
                rest.split_off_mut(..text.len())?.copy_from_slice(text);
            }
            let lengths = entry.texts.map(|text| text.len() as u32);
            head.place(StoredEntry {
                kind: entry.kind,
                handle,
                numbers: entry.numbers,
                lengths,
                texts,
            })
        })
    }
}
