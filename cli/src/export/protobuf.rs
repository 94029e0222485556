//! As much of Protocol Buffers' encoding as a Perfetto trace needs, straight into one buffer.

#[derive(Default)]
pub struct Encoder(pub Vec<u8>);

const VARINT: u64 = 0;
const FIXED: u64 = 1;
const DELIMITED: u64 = 2;

impl Encoder {
    #[inline(always)]
    pub fn number(&mut self, field: u64, value: u64) -> &mut Self {
        self.varint(field << 3 | VARINT).varint(value)
    }

    /// A `fixed64`, or the bits of a `double`.
    #[inline(always)]
    pub fn fixed(&mut self, field: u64, value: u64) -> &mut Self {
        self.varint(field << 3 | FIXED)
            .0
            .extend(value.to_le_bytes());
        self
    }

    pub fn text(&mut self, field: u64, text: &str) -> &mut Self {
        self.message(field, |it| it.0.extend(text.as_bytes()))
    }

    #[inline(always)]
    pub fn message(&mut self, field: u64, fill: impl FnOnce(&mut Self)) -> &mut Self {
        // Nearly all lengths take one byte.
        self.varint(field << 3 | DELIMITED).0.push(0);
        let start = self.0.len();
        fill(self);
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => self.widen(start, length),
        }
        self
    }

    #[cold]
    fn widen(&mut self, start: usize, length: usize) {
        let mut prefix = Self::default();
        prefix.varint(length as u64);
        self.0.splice(start - 1..start, prefix.0);
    }

    #[inline(always)]
    fn varint(&mut self, value: u64) -> &mut Self {
        crate::varint::put(&mut self.0, value);
        self
    }
}
