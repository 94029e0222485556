//! Selective recording files: the regions, and their instances, during which recording is on.

use std::collections::BTreeMap;
use std::path::Path;

use crate::text::{self, Format, Warnings, quoted};

/// The first and the last instance of a stretch.
type Interval = (u64, u64);

/// The regions that switch recording on.
///
/// Unless the selection is empty, a run starts with recording off. Entering a
/// selected instance of a selected region switches it on until that instance is
/// left. A region's instances are its entries, counted from 0.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// Sorted by name; each region's intervals are sorted and disjoint.
    regions: Vec<(Vec<u8>, Vec<Interval>)>,
}

const FORMAT: Format<Selection> = Format {
    kind: "selective recording file",
    without: "everything is recorded",
    read: Selection::read_lines,
};

impl Selection {
    /// Reads a file. One that cannot be read gives the empty selection and a warning.
    pub fn load(path: &Path) -> (Self, Vec<String>) {
        FORMAT.load(path)
    }

    /// Reads a file's content. `file_name` is for the warnings.
    pub fn parse(text: &[u8], file_name: &str) -> (Self, Vec<String>) {
        FORMAT.parse(text, file_name)
    }

    fn read_lines(text: &[u8], warnings: &mut Warnings) -> Result<Self, String> {
        let mut regions = BTreeMap::<Vec<u8>, Vec<Interval>>::new();
        for (number, line) in text::lines(text)? {
            let mut words = text::words(line).take_while(|word| word[0] != b'#');
            let Some(name) = words.next() else { continue };
            let mut items = words
                .flat_map(|word| word.split(|&byte| byte == b','))
                .filter(|item| !item.is_empty())
                .peekable();
            let mut intervals = Vec::new();
            if items.peek().is_none() {
                intervals.push((0, u64::MAX));
            }
            for item in items {
                match interval(item) {
                    Some(interval) => intervals.push(interval),
                    None => warnings.at_line(
                        number,
                        &format!(
                            "{} is ignored: write an instance of {} as 3, a range as 3:7, \
                             and a backslash before a blank in a name",
                            quoted(item),
                            quoted(name)
                        ),
                    ),
                }
            }
            if !intervals.is_empty() {
                regions.entry(unescape(name)).or_default().extend(intervals);
            }
        }
        if regions.is_empty() {
            return Err("it selects no region".into());
        }
        regions.values_mut().for_each(merge);
        Ok(Self {
            regions: regions.into_iter().collect(),
        })
    }

    /// Whether nothing is selected, in which case everything is recorded.
    pub fn is_empty(&self) -> bool {
        self.regions.is_empty()
    }

    /// The number of selected regions. Their indices run from 0 up to this.
    pub fn len(&self) -> usize {
        self.regions.len()
    }

    /// The index of the region with exactly this name, if it is selected.
    pub fn find(&self, region_name: &[u8]) -> Option<usize> {
        self.regions
            .binary_search_by(|(name, _)| name.as_slice().cmp(region_name))
            .ok()
    }

    /// Whether this instance, counted from 0, of the region at `index` is recorded.
    pub fn records(&self, index: usize, instance: u64) -> bool {
        self.regions.get(index).is_some_and(|(_, intervals)| {
            let next = intervals.partition_point(|&(_, last)| last < instance);
            intervals
                .get(next)
                .is_some_and(|&(first, _)| first <= instance)
        })
    }
}

/// Reads `3`, `3:7`, `3:` or `:7`.
fn interval(item: &[u8]) -> Option<Interval> {
    let item = str::from_utf8(item).ok()?;
    let (first, last) = match item.split_once(':').unwrap_or((item, item)) {
        ("", last) => (0, last.parse().ok()?),
        (first, "") => (first.parse().ok()?, u64::MAX),
        (first, last) => (first.parse().ok()?, last.parse().ok()?),
    };
    (first <= last).then_some((first, last))
}

fn merge(intervals: &mut Vec<Interval>) {
    intervals.sort_unstable();
    intervals.dedup_by(|next, kept| {
        let overlaps = next.0 <= kept.1;
        if overlaps {
            kept.1 = kept.1.max(next.1);
        }
        overlaps
    });
}

fn unescape(word: &[u8]) -> Vec<u8> {
    let mut bytes = word.iter().copied();
    std::iter::from_fn(|| match bytes.next()? {
        b'\\' => bytes.next().or(Some(b'\\')),
        byte => Some(byte),
    })
    .collect()
}
