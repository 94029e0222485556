//! Walks a call stack, by the tables that exceptions use.

use crate::machine::{Registers, SAVED, SIGNAL_CONTEXT, SIGNAL_RETURN};
use crate::modules::{self, Module};
use crate::probe::{self, Words};
use framehop::{CacheNative, FrameAddress, MustNotAllocateDuringUnwind, Unwinder as _};
use partitur_runtime::stacks::{Frame, IsOpen, Stack};
use std::ops::Range;

/// Of a deeper stack only the innermost frames are kept. Readers in Python fail at twice this depth.
const MAX_FRAMES: usize = 512;
/// An address that is in no module costs a search of all mappings. Each walk earns this share of one.
const WALKS_PER_MISS: u32 = 64;
/// How far above [`Extent::outermost`] the frame that it lies in can end.
const OUTERMOST_FRAME: usize = 4096;

/// A thread's own stack.
#[derive(Clone, Default)]
pub(crate) struct Extent {
    pub range: Range<usize>,
    /// A frame that ends above this only starts the thread; 0 if unknown.
    pub outermost: usize,
}

enum End {
    Open,
    Complete,
    Broken,
}

/// What one thread needs to unwind, in a signal handler too.
pub(crate) struct Unwinder {
    cache: CacheNative<MustNotAllocateDuringUnwind>,
    /// Never grows beyond the room that it begins with.
    frames: Vec<Frame>,
    /// Walks that must pass before the mappings are searched for a return address again.
    debt: u32,
}

fn placeholder(module: u32) -> Frame {
    Frame {
        module,
        ..Frame::default()
    }
}

impl Unwinder {
    pub fn new() -> Self {
        Self {
            cache: CacheNative::new_in(),
            frames: Vec::with_capacity(MAX_FRAMES + 2),
            debt: 0,
        }
    }

    /// The frames from `registers` outwards, without our own. `leaf` is a frame to put before them,
    /// and `incomplete` the one that follows them if the rest cannot be found.
    pub fn unwind(
        &mut self,
        registers: Registers,
        extent: &Extent,
        is_open: IsOpen,
        [leaf, incomplete]: [Option<u32>; 2],
    ) -> Stack<'_> {
        self.frames.clear();
        self.frames.extend(leaf.map(placeholder));
        self.debt = self.debt.saturating_sub(1);
        let end = self.walk(registers, extent, is_open).unwrap_or(End::Broken);
        let incomplete = incomplete.filter(|_| matches!(end, End::Broken));
        self.frames.extend(incomplete.map(placeholder));
        Stack {
            frames: &self.frames,
            ends_open: matches!(end, End::Open),
        }
    }

    fn module_at(&mut self, address: usize, is_certain: bool) -> Option<&'static Module> {
        modules::find(address).or_else(|| {
            let is_worthwhile = is_certain || self.debt < 4 * WALKS_PER_MISS;
            probe::bytes(address..address.saturating_add(1)).filter(|_| is_worthwhile)?;
            let module = modules::discover(address);
            self.debt += WALKS_PER_MISS * u32::from(module.is_none() && !is_certain);
            module
        })
    }

    fn walk(&mut self, mut now: Registers, extent: &Extent, is_open: IsOpen) -> Option<End> {
        let mut words = Words::new(&extent.range, now.stack());
        let (mut is_return, mut module) = (false, None::<&Module>);
        for _ in 0..MAX_FRAMES {
            let before = now;
            let address = match is_return {
                true => FrameAddress::from_return_address(now.at as u64)?,
                false => FrameAddress::from_instruction_pointer(now.at as u64),
            };
            let inside = address.address_for_lookup() as usize;
            let same = module.filter(|module| module.holds(inside));
            let module = *module.insert(same.or_else(|| self.module_at(now.at, !is_return))?);
            if is_return && module.system_word(now.at) == Some(SIGNAL_RETURN) {
                let context = now.stack().wrapping_add(SIGNAL_CONTEXT);
                let [at, stack, frame, link] = SAVED.map(|it| words.read(context.wrapping_add(it)));
                now = Registers::new([at?, stack?, frame?, link?]);
                words.move_to(&extent.range, now.stack());
                is_return = false;
                continue;
            }
            let mut read = |address| words.read(address as usize).ok_or(());
            let step =
                (module.tables).unwind_frame(address, &mut now.rest, &mut self.cache, &mut read);
            let caller = step.ok().flatten();
            now.at = caller.unwrap_or(0) as usize;
            now.undo_alignment(&before, |address| words.read(address));
            if caller.is_some() && now.stack().wrapping_sub(extent.outermost) < OUTERMOST_FRAME {
                return Some(End::Complete);
            }
            if !module.is_ours {
                let frame = Frame {
                    module: module.id(),
                    address: module.own_address(inside),
                    top: now.stack(),
                    returns_to: now.at,
                };
                self.frames.push(frame);
                if caller.is_some() && is_open(&frame) {
                    return Some(End::Open);
                }
            }
            if caller.is_none() {
                // Code without tables ends in the same way as a thread does.
                let is_start = module.is_system || extent.outermost == 0;
                return (step.is_ok() && is_start).then_some(End::Complete);
            }
            is_return = true;
        }
        None
    }
}
