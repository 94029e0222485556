//! A tar archive whose members' sizes are known only once they are written.

use std::io::{self, Seek, SeekFrom, Write};
use std::time::UNIX_EPOCH;

use tar::{EntryType, Header};

use crate::layout::TAR_BLOCK;

const FLUSH_AT: usize = 256 << 10;

/// Members that may come close to the 8 GiB of a ustar header get a pax header too, which is
/// the extension that Cube understands.
const NEEDS_PAX: u64 = (8 << 30) - TAR_BLOCK;

pub(super) struct Archive<W> {
    output: W,
    buffer: Vec<u8>,
    /// Bytes handed to `output` so far.
    flushed: u64,
    modified: u64,
}

impl<W: Write + Seek> Archive<W> {
    pub fn new(output: W) -> Self {
        let modified = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self {
            output,
            buffer: Vec::with_capacity(16 << 10),
            flushed: 0,
            modified,
        }
    }

    /// Adds the member that `content` writes, which is expected to stay within `largest` bytes.
    pub fn member(
        &mut self,
        name: &str,
        largest: u64,
        content: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let pax = largest >= NEEDS_PAX;
        let headers_at = self.position();
        self.append_zeros(if pax { 3 * TAR_BLOCK } else { TAR_BLOCK });
        let content_at = self.position();
        content(self)?;
        let size = self.position() - content_at;
        self.append_zeros(size.next_multiple_of(TAR_BLOCK) - size);

        if pax {
            // The record's first number is its own length.
            let record = format!("29 size={size:020}\n");
            let header = self.header(name, EntryType::XHeader, record.len() as u64)?;
            self.overwrite(headers_at, header.as_bytes())?;
            self.overwrite(headers_at + TAR_BLOCK, record.as_bytes())?;
        }
        let header = self.header(name, EntryType::Regular, size)?;
        self.overwrite(content_at - TAR_BLOCK, header.as_bytes())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.append_zeros(2 * TAR_BLOCK);
        self.flush()?;
        self.output.flush()?;
        Ok(self.output)
    }

    fn header(&self, name: &str, kind: EntryType, size: u64) -> io::Result<Header> {
        let mut header = Header::new_ustar();
        header.set_path(name)?;
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.modified);
        header.set_cksum();
        Ok(header)
    }

    fn position(&self) -> u64 {
        self.flushed + self.buffer.len() as u64
    }

    /// Never flushes, so a header lies either wholly in the buffer or wholly in the output.
    fn append_zeros(&mut self, count: u64) {
        self.buffer.resize(self.buffer.len() + count as usize, 0);
    }

    fn overwrite(&mut self, position: u64, bytes: &[u8]) -> io::Result<()> {
        if let Some(offset) = position.checked_sub(self.flushed) {
            self.buffer[offset as usize..][..bytes.len()].copy_from_slice(bytes);
            return Ok(());
        }
        let end = self.output.stream_position()?;
        self.output
            .seek(SeekFrom::Start(end - (self.flushed - position)))?;
        self.output.write_all(bytes)?;
        self.output.seek(SeekFrom::Start(end)).map(drop)
    }
}

impl<W: Write> Write for Archive<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() >= FLUSH_AT {
            self.flush()?;
        }
        self.buffer.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.write_all(&self.buffer)?;
        self.flushed += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Read};

    use super::*;

    #[test]
    fn the_tar_crate_reads_small_flushed_and_pax_members() {
        let members = [
            ("small", 3, 3),
            ("flushed", 3 * FLUSH_AT, 0),
            ("pax", 700, NEEDS_PAX),
        ];
        let mut archive = Archive::new(Cursor::new(Vec::new()));
        for (name, size, largest) in members {
            let mut content = |out: &mut dyn Write| (0..size).try_for_each(|_| out.write_all(b"x"));
            archive.member(name, largest, &mut content).unwrap();
        }
        let bytes = archive.finish().unwrap().into_inner();

        let mut archive = tar::Archive::new(&bytes[..]);
        let mut entries = archive.entries().unwrap();
        for (name, size, largest) in members {
            let mut entry = entries.next().unwrap().unwrap();
            assert_eq!(&*entry.path_bytes(), name.as_bytes());
            let pax_size = entry.pax_extensions().unwrap().map(|mut records| {
                records
                    .next()
                    .unwrap()
                    .unwrap()
                    .value()
                    .unwrap()
                    .parse::<usize>()
                    .unwrap()
            });
            assert_eq!(pax_size, (largest == NEEDS_PAX).then_some(size));
            let mut content = Vec::new();
            entry.read_to_end(&mut content).unwrap();
            assert_eq!(content, vec![b'x'; size]);
        }
        assert!(entries.next().is_none());
    }
}
