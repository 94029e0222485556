//! Gives the sampled functions of a thread their times.

use super::{Paths, Process};
use crate::merge::Unified;
use crate::sampled::{Basis, Share, divide, is_opaque};
use partitur_otf2::{Paradigm, RegionRole};
use partitur_spool::image::Location;
use partitur_spool::layout::RecordKind;
use partitur_spool::{Definition, Kind, NONE};

impl Paths {
    fn basis(&self, unified: &Unified, index: usize) -> Basis {
        let path = &self.paths[index];
        let region = match unified.get(Kind::Region, path.region) {
            Some(Definition::Region(it)) => Some((RegionRole(it.role), Paradigm(it.paradigm))),
            _ => None,
        };
        match region {
            Some((_, Paradigm::SAMPLING)) => Basis::Frame,
            _ if path.values.visits == 0 && path.values.min == u64::MAX => Basis::Unmeasured,
            Some((role, paradigm)) if is_opaque(role, paradigm) => Basis::Opaque,
            _ => Basis::Measured,
        }
    }

    /// Comes after all that was measured has been added.
    pub(super) fn add_frames(
        &mut self,
        process: &Process,
        unified: &Unified,
        location: &Location,
        path_of_node: &[Option<usize>],
    ) -> Option<()> {
        let (off_cpu, ticks_per_second) = process.sampled?;
        let off_cpu = process.mapping.get(Kind::Region, off_cpu)?;
        let share = |index: usize| Share {
            parent: self.paths[index].parent,
            basis: self.basis(unified, index),
            samples: Default::default(),
            own: 0,
            off_cpu: 0,
        };
        let mut shares: Vec<Share> = (0..self.paths.len()).map(share).collect();
        for (node, path) in location.nodes.iter().zip(path_of_node) {
            if let (RecordKind::Hits, Some(path)) = (node.kind, *path) {
                shares[path].samples.add(node.visits, node.value);
            }
        }

        let mut below = vec![0u64; shares.len()];
        for (index, share) in shares.iter_mut().enumerate().rev() {
            let is_measured = matches!(share.basis, Basis::Measured | Basis::Opaque);
            let time = self.paths[index].values.time;
            share.own = time.saturating_sub(below[index]) * u64::from(is_measured);
            below[share.parent] = below[share.parent].saturating_add(below[index] + share.own);
        }
        divide(&mut shares, ticks_per_second);

        for (index, share) in shares.iter().enumerate() {
            self.paths[index].values.time = share.own.saturating_add(share.off_cpu);
            if share.off_cpu > 0 {
                let child = self.find(index, off_cpu, NONE, None);
                self.paths[child].values.time = share.off_cpu;
            }
            if share.basis == Basis::Frame {
                self.paths[index].counts = self.tally.zeros();
            }
        }
        for (index, share) in shares.iter().enumerate().skip(1).rev() {
            let [parent, child] = self.paths.get_disjoint_mut([share.parent, index]).ok()?;
            parent.values.time = parent.values.time.saturating_add(child.values.time);
            if shares[share.parent].basis == Basis::Frame {
                self.tally.merge(&mut parent.counts, &child.counts);
            }
        }
        Some(())
    }
}
