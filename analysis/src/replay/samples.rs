//! Calling contexts: the frames between two regions, and the samples that give them their times.

use foldhash::{HashMap, HashSet};
use partitur_collect::sampled::{Basis, OFF_CPU, Samples, Share, UNSAMPLED, divide, is_opaque};
use partitur_otf2::{
    Base, CallingContextId, Definitions, InterruptGeneratorId, InterruptGeneratorMode, LocationId,
    Paradigm, RegionId, def,
};

use super::Context;
use super::tree::{Callee, Step, Tree};

/// Deeper than any stack that is recorded; a damaged trace can have a circle.
const MOST_FRAMES: usize = 1 << 16;

/// What the definitions say about samples.
pub(super) struct Sampling {
    /// The ticks that one sample stands for; 0 if it counts something else.
    periods: HashMap<InterruptGeneratorId, u64>,
    off_cpu: Option<RegionId>,
    unsampled: HashSet<LocationId>,
    ticks_per_second: u64,
    pub patience: u64,
}

/// In the generator's own unit, which for time is the second.
pub(super) fn period(generator: &def::InterruptGenerator) -> f64 {
    let base: f64 = if generator.base == Base::BINARY {
        2.0
    } else {
        10.0
    };
    generator.period as f64 * base.powf(generator.exponent as f64)
}

/// For how many ticks a thread may give no sample though it runs: two periods of the slowest timer,
/// since one sample may come late; for ever without a timer.
pub(crate) fn patience(trace: &Definitions) -> u64 {
    let rate = trace.clock().map_or(0, |clock| clock.ticks_per_second) as f64;
    let generators = trace.all::<def::InterruptGenerator>();
    let timers = generators.filter(|it| it.mode == InterruptGeneratorMode::TIME);
    let ticks = timers.map(|it| (2.0 * period(it) * rate) as u64);
    ticks.max().unwrap_or(u64::MAX)
}

impl Sampling {
    pub fn of(trace: &Definitions, ticks_per_second: u64) -> Self {
        let ticks = |generator: &def::InterruptGenerator| match generator.mode {
            InterruptGeneratorMode::TIME => (period(generator) * ticks_per_second as f64).round(),
            _ => 0.0,
        };
        let generators = trace.all::<def::InterruptGenerator>();
        let mut frames =
            (trace.all::<def::Region>()).filter(|it| it.paradigm == Paradigm::SAMPLING);
        let off_cpu = frames.find(|it| trace.string(it.name) == Some(OFF_CPU));
        let properties = trace.all::<def::LocationProperty>();
        let unsampled = properties.filter(|it| trace.string(it.name) == Some(UNSAMPLED));
        Self {
            unsampled: unsampled.map(|it| it.location).collect(),
            periods: generators.map(|it| (it.id, ticks(it) as u64)).collect(),
            off_cpu: off_cpu.map(|region| region.id),
            ticks_per_second,
            patience: patience(trace),
        }
    }

    pub fn period(&self, generator: InterruptGeneratorId) -> u64 {
        self.periods.get(&generator).copied().unwrap_or(0)
    }

    /// The region for the time that `location`'s samples leave, if they are known to cover the rest.
    pub fn off_cpu_of(&self, location: LocationId) -> Option<RegionId> {
        self.off_cpu.filter(|_| self.covers(location))
    }

    fn covers(&self, location: LocationId) -> bool {
        !self.periods.is_empty() && !self.unsampled.contains(&location)
    }
}

/// The frames and samples of one location.
#[derive(Default)]
pub(super) struct Frames {
    /// By the node of the region around a context: the node of its innermost frame.
    nodes: HashMap<(usize, CallingContextId), usize>,
    samples: HashMap<usize, Samples>,
}

impl Frames {
    /// The node below `outer` that the sampled functions at the end of `context` lead to.
    pub fn node(
        &mut self,
        trace: &Definitions,
        tree: &mut Tree,
        outer: usize,
        context: CallingContextId,
    ) -> usize {
        *self.nodes.entry((outer, context)).or_insert_with(|| {
            let first = trace.calling_context(context);
            let contexts = std::iter::successors(first, |it| trace.calling_context(it.parent));
            let is_frame = |&id: &RegionId| {
                (trace.region(id)).is_some_and(|region| region.paradigm == Paradigm::SAMPLING)
            };
            let regions = contexts.take(MOST_FRAMES).map(|context| context.region);
            let frames: Vec<_> = regions.take_while(is_frame).collect();
            (frames.into_iter()).rfold(outer, |owner, region| {
                tree.step(owner, Step::Call(Callee::Region(region)))
            })
        })
    }

    pub fn add_sample(&mut self, sampling: &Sampling, node: usize, from: InterruptGeneratorId) {
        (self.samples.entry(node).or_default()).add(1, sampling.period(from));
    }

    /// Moves time from the regions of `tree` to its frames.
    pub fn finish(&self, context: &Context, location: LocationId, tree: &mut Tree) {
        if !context.sampling.covers(location) {
            return;
        }
        let mut regions = Vec::with_capacity(tree.nodes.len());
        let mut shares = Vec::with_capacity(tree.nodes.len());
        for (index, node) in tree.nodes.iter().enumerate() {
            let region = match node.step {
                Step::Call(Callee::Region(id)) => context.trace.region(id),
                Step::Call(_) => None,
                Step::Argument(_) => regions[node.owner],
            };
            regions.push(region);
            let basis = match region {
                Some(region) if region.paradigm == Paradigm::SAMPLING => Basis::Frame,
                _ if node.cell.visits == 0 && node.cell.min > node.cell.max => Basis::Unmeasured,
                Some(region) if !is_opaque(region.role, region.paradigm) => Basis::Measured,
                None if index == 0 => Basis::Measured,
                _ => Basis::Opaque,
            };
            // Another tool's samples may have other gaps than ours.
            let has_no_rest = basis == Basis::Measured && context.sampling.off_cpu.is_none();
            shares.push(Share {
                parent: node.parent,
                basis: if has_no_rest { Basis::Opaque } else { basis },
                samples: self.samples.get(&index).copied().unwrap_or_default(),
                own: node.cell.time,
                off_cpu: 0,
            });
        }
        divide(&mut shares, context.sampling.ticks_per_second);
        for (index, share) in shares.into_iter().enumerate() {
            tree.nodes[index].cell.time = share.own;
            if let Some(region) = context.sampling.off_cpu.filter(|_| share.off_cpu > 0) {
                let child = tree.step(index, Step::Call(Callee::Region(region)));
                tree.nodes[child].cell.time = share.off_cpu;
            }
        }
    }
}
