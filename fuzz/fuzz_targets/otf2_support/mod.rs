//! Turns a fuzzer's bytes into the files of an OTF2 archive.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use partitur_otf2::{Archive, ArchiveWriter, CHUNK_SIZES, Layout};

const CHUNK: u64 = *CHUNK_SIZES.start();

/// An empty archive, whose files the target then replaces.
pub fn archive() -> Archive {
    let name = format!("partitur-fuzz-otf2-{}", std::process::id());
    let layout = Layout::new(std::env::temp_dir().join(name), "traces");
    let options = ArchiveWriter::options()
        .event_chunk_size(CHUNK)
        .definition_chunk_size(CHUNK);
    options.create(layout).unwrap().into_reader().unwrap()
}

/// Each stretch between two `EE` bytes becomes a chunk. Its first byte chooses the byte order,
/// the event numbers, and a filler that moves the rest across the end of the window or chunk.
pub fn write_chunks(path: &Path, bytes: &[u8]) {
    let file = File::create(path).unwrap();
    for (index, chunk) in (0..4).zip(bytes.split(|&byte| byte == 0xEE)) {
        let Some((&choice, records)) = chunk.split_first() else {
            continue;
        };
        let is_big = choice & 1 == 1;
        let number = if is_big {
            u64::to_be_bytes
        } else {
            u64::to_le_bytes
        };
        let events = u64::from(choice >> 5);
        let mut head = vec![3, if is_big { 0x23 } else { 0x42 }];
        head.extend(
            [index * events + 1, (index + 1) * events]
                .map(number)
                .as_flattened(),
        );
        let start = match choice >> 1 & 15 {
            14 => CHUNK / 2 - 20,
            15 => CHUNK - 20,
            _ => 18,
        };
        if start > 18 {
            head.extend([200, 0xFF].into_iter().chain(number(start - 28)));
        }
        file.write_all_at(&head, index * CHUNK).unwrap();
        file.write_all_at(records, index * CHUNK + start).unwrap();
    }
}
