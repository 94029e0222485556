//! Unsigned LEB128, which the page's sections and Protocol Buffers both use.

#[inline(always)]
pub fn put(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}
