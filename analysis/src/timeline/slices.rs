//! Sums up which regions were innermost in each slice of time.

use super::regions::{Kind, Regions};

/// A lane's time in equal slices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slices {
    /// The ticks in a slice. The last may be cut short by the end of the timeline.
    pub width: u64,
    /// In order of time. What the parts of a slice leave is time in no region.
    pub parts: Vec<Part>,
}

/// The self time of one region in one slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The slice, counted from 0.
    pub slice: u32,
    /// An index in the timeline's regions.
    pub region: u32,
    /// Its part of the slice's width, in units of which [`Part::WHOLE`] fill it.
    pub share: u8,
}

impl Part {
    /// The share of a region that fills its slice.
    pub const WHOLE: u8 = 255;
}

/// The regions that a slice names. The others are added up by [`Kind`].
const NAMED: usize = 4;

pub(super) struct Slicer<'a> {
    regions: &'a Regions,
    done: Slices,
    slice: u32,
    slice_end: u64,
    /// For each region, its ticks in the current slice.
    ticks: Vec<u64>,
    /// The regions that have any.
    present: Vec<u32>,
}

impl<'a> Slicer<'a> {
    pub fn new(regions: &'a Regions, length: u64, slices: usize) -> Self {
        let width = length.div_ceil(slices as u64);
        Self {
            regions,
            done: Slices {
                width,
                parts: Vec::new(),
            },
            slice: 0,
            slice_end: width,
            ticks: vec![0; regions.list.len()],
            present: Vec::new(),
        }
    }

    /// `region` was innermost `from` the end of the previous stretch, or later, `to` a later time.
    #[inline(always)]
    pub fn add(&mut self, region: u32, mut from: u64, to: u64) {
        if to > self.slice_end {
            from = self.fill_slices(region, from, to);
        }
        self.count(region, to - from);
    }

    #[inline(always)]
    fn count(&mut self, region: u32, ticks: u64) {
        let sum = &mut self.ticks[region as usize];
        if *sum == 0 {
            self.present.push(region);
        }
        *sum += ticks;
    }

    /// Ends the slices before the one with `to`, and returns where the rest of the stretch begins.
    #[cold]
    fn fill_slices(&mut self, region: u32, mut from: u64, to: u64) -> u64 {
        while to > self.slice_end {
            if from < self.slice_end {
                self.count(region, self.slice_end - from);
                from = self.slice_end;
            }
            self.end_slice();
        }
        from
    }

    fn end_slice(&mut self) {
        if self.present.len() > NAMED + 1 {
            self.fold_smallest();
        }
        // Rounding the running sum keeps the shares of a full slice at exactly the whole.
        let (mut sum, mut given) = (0, 0);
        let scale = f64::from(Part::WHOLE) / self.done.width as f64;
        for region in self.present.drain(..) {
            sum += std::mem::take(&mut self.ticks[region as usize]);
            let share = (sum as f64 * scale + 0.5) as u8 - given;
            given += share;
            if share > 0 {
                self.done.parts.push(Part {
                    slice: self.slice,
                    region,
                    share,
                });
            }
        }
        self.slice += 1;
        self.slice_end = self.slice_end.saturating_add(self.done.width);
    }

    fn fold_smallest(&mut self) {
        let ticks = &mut self.ticks;
        self.present
            .select_nth_unstable_by_key(NAMED, |&r| std::cmp::Reverse(ticks[r as usize]));
        let mut others = [0; Kind::ALL.len()];
        for region in self.present.drain(NAMED..) {
            others[self.regions.kind(region) as usize] +=
                std::mem::take(&mut ticks[region as usize]);
        }
        for (kind, ticks) in Kind::ALL.into_iter().zip(others) {
            if ticks > 0 {
                self.count(Regions::others(kind), ticks);
            }
        }
    }

    pub fn finish(mut self) -> Slices {
        self.end_slice();
        self.done.parts.shrink_to_fit();
        self.done
    }
}
