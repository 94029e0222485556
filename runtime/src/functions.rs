//! What the hooks that compilers put into functions call.

use crate::event::{Action, Event};
use crate::{dispatch, lifecycle, tls};

/// What a hook knows about the function that has called it.
#[derive(Clone, Copy, Default, Debug)]
pub struct Hook {
    /// An address in the function, the same at every entry. At an exit, 0 if `site` is.
    pub function: usize,
    /// Without a `site`, where on the stack the function's return address is. With one, the
    /// function's stack pointer.
    pub frame: usize,
    /// Where the function returns to, from hooks that inlined functions can have too; else 0.
    pub site: usize,
    /// Where the hook returns to. Without a `site`, anything that tells callers apart.
    pub at: usize,
    /// The hook's own stack pointer.
    pub stack: usize,
}

/// Programs get no higher addresses unless they ask for them.
const ADDRESS_BITS: u32 = 48;

impl Hook {
    /// Whether the function has given up its frame and jumped to its exit hook.
    #[inline(always)]
    pub(crate) fn is_jumped_to(&self) -> bool {
        self.site != 0 && self.at == self.site
    }

    /// As an event that can wait, or go to another copy of the runtime.
    pub(crate) fn packed(&self, action: Action) -> Event {
        let value = (self.frame >> 32) << ADDRESS_BITS | self.function;
        Event::new(action, self.frame as u32, value as u64)
    }

    pub(crate) fn unpacked(event: Event) -> Option<Self> {
        let value = event.value as usize;
        let frame = (value >> ADDRESS_BITS) << 32 | event.handle as usize;
        (frame != 0).then_some(Self {
            function: value & ((1 << ADDRESS_BITS) - 1),
            frame,
            ..Self::default()
        })
    }
}

#[inline(always)]
fn is_unmeasured() -> bool {
    tls::is_internal() || lifecycle::is_off()
}

/// Records that a function begins, or says that this takes [`enter_function`].
///
/// It calls nothing that uses the wide vector registers.
#[inline(always)]
pub fn try_enter_function(hook: &Hook) -> bool {
    match tls::recorder() {
        Some(recorder) => recorder.try_enter_function(hook),
        None => is_unmeasured(),
    }
}

/// The same for the function's end, and [`leave_function`].
#[inline(always)]
pub fn try_leave_function(hook: &Hook) -> bool {
    match tls::recorder() {
        Some(recorder) => recorder.try_leave_function(hook),
        None => is_unmeasured(),
    }
}

fn record(action: Action, hook: Hook) {
    // Packing loses the site, so a thread gets its recorder first.
    if tls::recorder().is_none() {
        dispatch::record(Event::default());
    }
    match tls::recorder() {
        Some(recorder) => recorder.record_hook(action, hook),
        None => dispatch::record(hook.packed(action)),
    }
}

/// Records that a function begins, in any state.
#[cold]
pub fn enter_function(hook: Hook) {
    record(Action::Call, hook);
}

/// Records that a function ends, in any state.
#[cold]
pub fn leave_function(hook: Hook) {
    record(Action::Return, hook);
}

/// Ends the calling thread's functions that an exception or a `longjmp` is about to leave, on its
/// way to code that has this stack pointer.
pub fn unwind_functions(stack_pointer: usize) {
    crate::io::unwind(stack_pointer);
    if let Some(recorder) = tls::recorder().filter(|it| it.is_in_function()) {
        let hook = Hook {
            frame: stack_pointer,
            ..Hook::default()
        };
        recorder.record_hook(Action::Unwind, hook);
    }
}
