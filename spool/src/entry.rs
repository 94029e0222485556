//! The one shape in which every definition is stored.

/// How many numbers an entry has.
pub const NUMBERS: usize = 8;

/// A definition's fields, in their order, sorted into numbers and texts.
#[derive(Clone, Copy, Eq, Debug)]
#[allow(missing_docs)]
pub struct Entry<'a> {
    pub kind: u32,
    pub numbers: [u32; NUMBERS],
    pub texts: [&'a [u8]; 3],
}

impl PartialEq for Entry<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        // An empty text may point nowhere, and there `memcmp` with AVX-512 takes over 100 ns.
        let are_equal = |(a, b): (&[u8], &[u8])| (a.is_empty() && b.is_empty()) || a == b;
        (self.kind, self.numbers) == (other.kind, other.numbers)
            && self.texts.into_iter().zip(other.texts).all(are_equal)
    }
}

/// An entry, and how many of its numbers and texts have been put or taken.
pub(crate) struct Packer<'a> {
    pub entry: Entry<'a>,
    numbers: usize,
    texts: usize,
}

impl<'a> Packer<'a> {
    #[inline(always)]
    pub fn new(entry: Entry<'a>) -> Self {
        Self {
            entry,
            numbers: 0,
            texts: 0,
        }
    }

    #[inline(always)]
    fn number(&mut self) -> &mut u32 {
        self.numbers += 1;
        &mut self.entry.numbers[self.numbers - 1]
    }

    #[inline(always)]
    fn text(&mut self) -> &mut &'a [u8] {
        self.texts += 1;
        &mut self.entry.texts[self.texts - 1]
    }
}

pub(crate) trait Field<'a> {
    fn put(self, packer: &mut Packer<'a>);
    fn take(packer: &mut Packer<'a>) -> Self;
}

macro_rules! numbers {
    ($($type:ty: $convert:expr),*) => {$(
        impl Field<'_> for $type {
            #[inline(always)]
            fn put(self, packer: &mut Packer) {
                *packer.number() = self.into();
            }

            #[inline(always)]
            fn take(packer: &mut Packer) -> Self {
                $convert(*packer.number())
            }
        }
    )*};
}
numbers!(u32: |number| number, u8: |number| number as u8, bool: |number| number != 0);

impl Field<'_> for u64 {
    #[inline(always)]
    fn put(self, packer: &mut Packer) {
        (self as u32).put(packer);
        ((self >> 32) as u32).put(packer);
    }

    #[inline(always)]
    fn take(packer: &mut Packer) -> Self {
        Self::from(u32::take(packer)) | Self::from(u32::take(packer)) << 32
    }
}

impl<'a> Field<'a> for &'a [u8] {
    #[inline(always)]
    fn put(self, packer: &mut Packer<'a>) {
        *packer.text() = self;
    }

    #[inline(always)]
    fn take(packer: &mut Packer<'a>) -> Self {
        packer.text()
    }
}
