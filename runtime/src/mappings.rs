//! The kernel's list of what is mapped. Reading it takes neither the loader's lock nor `malloc`.

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;
use nix::unistd::read;
use std::ops::Range;

/// Room for a line with the longest path.
pub const LINE: usize = libc::PATH_MAX as usize + 256;

/// A line of `/proc/self/maps`.
#[derive(Debug, PartialEq)]
pub struct Mapping<'a> {
    /// Where it is in memory.
    pub range: Range<usize>,
    /// Whether it can be run.
    pub is_code: bool,
    /// Where it begins in its file.
    pub offset: usize,
    /// Empty, or a name in brackets, if it has no file.
    pub path: &'a [u8],
}

impl<'a> Mapping<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let hex = |text| usize::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut range = fields.next()?.split(|&byte| byte == b'-');
        Some(Self {
            range: hex(range.next()?)?..hex(range.next()?)?,
            is_code: fields.next()?.contains(&b'x'),
            offset: hex(fields.next()?)?,
            path: fields.nth(2).map_or(&[], |path| {
                let path = path.trim_ascii_start();
                path.strip_suffix(b" (deleted)").unwrap_or(path)
            }),
        })
    }
}

/// The mapping that holds `address`. It and those below it are shown to `look` first, from the
/// lowest on. `buffer` needs [`LINE`] bytes.
pub fn find(
    address: usize,
    buffer: &mut [u8],
    mut look: impl FnMut(&Mapping),
) -> Option<Mapping<'_>> {
    // The first is empty once the main thread has ended, and emulators know only that one.
    let lists = [c"/proc/self/maps", c"/proc/thread-self/maps"];
    let (list, mut filled) = lists.into_iter().find_map(|path| {
        let list = open(path, OFlag::O_RDONLY | OFlag::O_CLOEXEC, Mode::empty()).ok()?;
        let filled = read(&list, buffer).ok().filter(|&count| count > 0)?;
        Some((list, filled))
    })?;
    let mut start = 0;
    loop {
        let Some(len) = buffer[start..filled].iter().position(|&it| it == b'\n') else {
            buffer.copy_within(start..filled, 0);
            (start, filled) = (0, filled - start);
            let count = read(&list, &mut buffer[filled..]).ok();
            filled += count.filter(|&count| count > 0)?;
            continue;
        };
        let line = start..start + len;
        let mapping = Mapping::parse(&buffer[line.clone()])?;
        (mapping.range.start <= address).then(|| look(&mapping))?;
        if mapping.range.contains(&address) {
            return Mapping::parse(&buffer[line]);
        }
        start = line.end + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_keeps_the_spaces_of_its_path() {
        let line = b"7f00-8f00 r-xp 00002000 fe:01 77     /my libs/a.so (deleted)";
        let expected = Mapping {
            range: 0x7f00..0x8f00,
            is_code: true,
            offset: 0x2000,
            path: b"/my libs/a.so",
        };
        assert_eq!(Mapping::parse(line), Some(expected));
        let anonymous = Mapping::parse(b"10-20 rw-p 00000000 00:00 0 ").unwrap();
        assert!(anonymous.path.is_empty() && !anonymous.is_code);
    }

    #[test]
    fn lines_may_cross_the_end_of_the_buffer() {
        let (address, mut buffer) = (libc::getpid as *const () as usize, [0; 400]);
        let found = find(address, &mut buffer, |_| ()).unwrap();
        assert!(found.is_code && found.path.ends_with(b"libc.so.6"));
        assert_eq!(find(1, &mut buffer, |_| ()), None);
    }
}
