//! Where a thread's time went since it last met another.

use super::notes::Stretch;

/// Sums by node. However many events a lap has, it leaves one stretch for each call path.
#[derive(Default)]
pub(super) struct Lap {
    start: u64,
    now: u64,
    sums: Vec<u64>,
    touched: Vec<u32>,
    latest: usize,
}

impl Lap {
    #[inline(always)]
    pub fn spend(&mut self, node: usize, until: u64) {
        if until <= self.now {
            return;
        }
        if node >= self.sums.len() {
            self.sums.resize(node + 1, 0);
        }
        if self.sums[node] == 0 {
            self.touched.push(node as u32);
        }
        self.sums[node] += until - self.now;
        (self.now, self.latest) = (until, node);
    }

    /// Lays the sums end to end, the latest node's last, and begins a new lap.
    #[inline]
    pub fn close(&mut self, out: &mut Vec<Stretch>, mut path: impl FnMut(usize) -> u32) {
        if self.touched.is_empty() {
            return;
        }
        if let Some(place) = self
            .touched
            .iter()
            .rposition(|&it| it as usize == self.latest)
            && place + 1 < self.touched.len()
        {
            let latest = self.touched.remove(place);
            self.touched.push(latest);
        }
        let (sums, mut end) = (&mut self.sums[..], self.start);
        out.extend(self.touched.iter().map(|&node| {
            end += std::mem::take(&mut sums[node as usize]);
            let path = path(node as usize);
            Stretch { end, path }
        }));
        self.start = end;
        self.touched.clear();
    }

    /// Adds a lap of one stretch, after a closed one.
    #[inline]
    pub fn add(&mut self, stretch: Stretch, out: &mut Vec<Stretch>) {
        if stretch.end > self.now {
            (self.start, self.now) = (stretch.end, stretch.end);
            out.push(stretch);
        }
    }
}
