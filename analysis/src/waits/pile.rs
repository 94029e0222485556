//! Stacks that grow with the trace, and so move to a temporary file when they get large.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 32 << 20;
const BLOCK: usize = 512;

type Entry = [[u8; 8]; 2];

/// The full blocks of all piles.
pub(super) struct Cellar(Mutex<SpooledTempFile>);

impl Cellar {
    pub fn new() -> Self {
        Self(Mutex::new(SpooledTempFile::new(IN_MEMORY)))
    }

    fn with<T>(&self, work: impl FnOnce(&mut SpooledTempFile) -> io::Result<T>) -> io::Result<T> {
        work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)).map_err(|error| {
            let directory = std::env::temp_dir();
            let problem = format!(
                "cannot keep the critical path in {} ({error}): set TMPDIR to a directory with room",
                directory.display()
            );
            io::Error::other(problem)
        })
    }
}

/// A stack of pairs of numbers.
#[derive(Default)]
pub(super) struct Pile {
    top: Vec<Entry>,
    blocks: Vec<u64>,
}

impl Pile {
    #[inline]
    pub fn push(&mut self, cellar: &Cellar, entry: [u64; 2]) -> io::Result<()> {
        if self.top.len() == BLOCK {
            self.blocks.push(cellar.with(|file| {
                let offset = file.seek(SeekFrom::End(0))?;
                file.write_all(self.top.as_flattened().as_flattened())?;
                Ok(offset)
            })?);
            self.top.clear();
        }
        self.top.push(entry.map(u64::to_ne_bytes));
        Ok(())
    }

    #[inline]
    pub fn pop(&mut self, cellar: &Cellar) -> io::Result<Option<[u64; 2]>> {
        if self.top.is_empty()
            && let Some(offset) = self.blocks.pop()
        {
            self.top.resize(BLOCK, Entry::default());
            cellar.with(|file| {
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(self.top.as_flattened_mut().as_flattened_mut())
            })?;
        }
        Ok(self.top.pop().map(|entry| entry.map(u64::from_ne_bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn piles_that_share_a_file_give_back_their_own_entries() {
        let cellar = Cellar(Mutex::new(SpooledTempFile::new(10_000)));
        let mut piles = [Pile::default(), Pile::default()];
        for number in 0..5000 {
            piles[number as usize % 2]
                .push(&cellar, [number, !number])
                .unwrap();
        }
        assert!(cellar.0.lock().unwrap().is_rolled());
        for number in (0..5000).rev() {
            let entry = piles[number as usize % 2].pop(&cellar).unwrap();
            assert_eq!(entry, Some([number, !number]));
        }
        assert_eq!(piles[0].pop(&cellar).unwrap(), None);
    }
}
