//! Tasks: their data gets a header, and their body runs through a function of ours.
//!
//! A copy function of ours would save one copy of the data. But libgomp treats a task that has one
//! differently: it runs it even when cancelled, and puts all of a taskloop's on the stack at once.

use super::Call;
use crate::construct::Construct;
use crate::steps;
use partitur_runtime::{RegionId, Step, TaskId};
use smallvec::SmallVec;
use std::mem::{MaybeUninit, transmute};
use std::ptr;

const IS_UNTIED: usize = 1;
const HAS_REDUCTIONS: usize = 1 << 12;
const IS_DETACHED: usize = 1 << 13;

#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    /// libgomp takes these for the data's first words. It writes a taskloop's bounds to two and
    /// reads its reductions from the third, and writes a detached task's event to one.
    first_words: [usize; 3],
    /// How many of them the body needs.
    written: usize,
    /// The distance from the header to the data.
    offset: usize,
    function: usize,
    region: RegionId,
    id: TaskId,
}

/// What [`copy`] gets instead of the data.
#[repr(C)]
struct Source {
    header: Header,
    function: usize,
    data: *mut usize,
    is_detached: bool,
}

unsafe extern "C-unwind" fn copy(to: *mut Header, from: &Source) {
    type Copy = extern "C-unwind" fn(*mut Header, *mut usize);
    // SAFETY: libgomp has made room for the header and the data, and would have done the rest.
    unsafe {
        if from.is_detached {
            from.data.write(from.header.first_words[0]);
        }
        to.write(from.header);
        transmute::<usize, Copy>(from.function)(to.byte_add(from.header.offset), from.data);
    }
}

unsafe extern "C-unwind" fn run(block: *mut Header) {
    // SAFETY: the block is a header and the data, and the body takes the data.
    unsafe {
        let header = &*block;
        let data = block.byte_add(header.offset).cast::<usize>();
        data.copy_from_nonoverlapping(header.first_words.as_ptr(), header.written);
        let names = (block.addr() as u64, header.function);
        Step::now().inspect(|step| step.begin_task(header.id, names, header.region, true));
        transmute::<usize, extern "C-unwind" fn(*mut usize)>(header.function)(data);
    }
    Step::now().inspect(Step::end_task);
}

/// Makes the call with `header` in front of the data.
#[inline]
fn make_with(call: &mut Call, mut header: Header, is_detached: bool) -> usize {
    let [_, data, copy_function, size, align, ..] = call.arguments;
    let data = ptr::with_exposed_provenance_mut::<u8>(data);
    let align = align.max(align_of::<Header>());
    header.offset = size_of::<Header>().next_multiple_of(align);
    call.arguments[0] = run as *const () as usize;
    call.arguments[3] = header.offset + size;
    call.arguments[4] = align;
    if copy_function != 0 {
        let mut source = Source {
            header,
            function: copy_function,
            data: data.cast(),
            is_detached,
        };
        call.arguments[1] = (&raw mut source).expose_provenance();
        call.arguments[2] = copy as *const () as usize;
        return call.make();
    }
    header.written += usize::from(is_detached);
    let mut room = SmallVec::<[MaybeUninit<u8>; 256]>::with_capacity(align + header.offset + size);
    let start = room.as_mut_ptr();
    // SAFETY: the room suffices wherever it begins, and libgomp would copy the same bytes.
    let block = unsafe {
        let block = start.add(start.addr().wrapping_neg() % align).cast::<u8>();
        block.cast::<Header>().write(header);
        if !data.is_null() {
            block
                .add(header.offset)
                .copy_from_nonoverlapping(data, size);
        }
        block
    };
    call.arguments[1] = block.expose_provenance();
    call.make()
}

fn header(function: usize, flags: usize) -> Header {
    let construct = [Construct::Task, Construct::UntiedTask][flags & IS_UNTIED];
    Header {
        first_words: [0; 3],
        written: 0,
        offset: 0,
        function,
        region: construct.at(function),
        id: TaskId::default(),
    }
}

pub(super) fn create(mut call: Call) -> usize {
    let [function, data, _, _, _, _, flags, ..] = call.arguments;
    let (mut header, creation) = (header(function, flags), Construct::CreateTask.at(function));
    let Some(step) = Step::now() else {
        return call.make();
    };
    step.enter(creation);
    header.id = step.create_task();
    drop(step);
    let result = make_with(&mut call, header, flags & IS_DETACHED != 0 && data != 0);
    Step::now().inspect(|step| step.leave(creation));
    result
}

/// libgomp makes the tasks by itself, so they are regions without task events.
pub(super) fn create_loop(mut call: Call) -> usize {
    let [function, data, _, _, _, flags, ..] = call.arguments;
    let mut header = header(function, flags);
    header.written = 2;
    if flags & HAS_REDUCTIONS != 0 {
        // SAFETY: libgomp would read the same word.
        header.first_words[2] = unsafe { *ptr::with_exposed_provenance::<usize>(data).add(2) };
    }
    steps::enter([Construct::Taskloop], function);
    let result = make_with(&mut call, header, false);
    steps::leave([Construct::Taskloop]);
    result
}
