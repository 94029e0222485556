//! Each OTF2 event that decodes from memory is encoded to bytes that decode to the same.

#![no_main]

use partitur_otf2::block::{Decoder, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut decoder = Decoder::new(bytes);
    let (mut first, mut second) = (vec![0; bytes.len() + 64], vec![0; bytes.len() + 64]);
    while let Ok(Some(record)) = decoder.next() {
        let len = encode(&mut first, record.time, record.attributes, &record.event).unwrap();
        let mut again = Decoder::new(&first[..len]);
        let copy = again.next().unwrap().unwrap();
        // A NaN differs from itself, so attributes are compared as bytes.
        assert_eq!((copy.time, copy.event), (record.time, record.event));
        assert_eq!(
            encode(&mut second[..len], copy.time, copy.attributes, &copy.event),
            Some(len)
        );
        assert_eq!(first[..len], second[..len]);
    }
});
