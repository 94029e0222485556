//! Takes a call to whoever serves it: this thread's recorder, this process's measurement, another
//! copy of the runtime, or nobody.

use crate::event::{Action, Event};
use crate::lifecycle::{self, Role};
use crate::process::Process;
use crate::{RegionId, gate, tls};
use partitur_spool::{Definition, Entry};
use std::ffi::CStr;

/// The numbers are part of the interface between copies of the runtime.
#[derive(Clone, Copy)]
#[repr(u32)]
pub(crate) enum Request {
    /// Gives the entry's handle.
    Define,
    /// The same for a region that its name alone identifies.
    DefineByName,
    /// The entry's first text says what was wrong.
    BadCall,
    SwitchOn,
    SwitchOff,
    /// Gives 1 if so.
    IsRecording,
    Finish,
    /// The entry is a warning.
    Warn,
}

/// For a thread that may have no recorder yet.
#[inline(never)]
pub(crate) fn record(event: Event) {
    let recorder = tls::recorder().or_else(|| match lifecycle::role() {
        Role::Here(process) => lifecycle::attach(process),
        Role::Elsewhere(primary) => {
            primary.record(event);
            None
        }
        Role::Off | Role::Internal => None,
    });
    match (recorder, event.action) {
        (Some(recorder), Action::Enter) => recorder.enter(event.handle, true),
        (Some(recorder), Action::Leave) => recorder.leave(event.handle),
        (Some(recorder), _) => recorder.record(event),
        (None, _) => {}
    }
}

#[inline(never)]
pub(crate) fn request(request: Request, entry: &Entry) -> u32 {
    match lifecycle::role() {
        Role::Here(process) => match request {
            Request::Define | Request::DefineByName | Request::BadCall | Request::Warn => {
                crate::uncounted(|| serve(process, request, entry))
            }
            _ => serve(process, request, entry),
        },
        Role::Elsewhere(primary) => primary.request(request, entry),
        Role::Off => RegionId::IGNORED.0,
        Role::Internal => RegionId::UNDEFINED.0,
    }
}

fn serve(process: &Process, request: Request, entry: &Entry) -> u32 {
    let session = process.session;
    match request {
        Request::Define => return session.define(entry),
        Request::DefineByName => {
            let name = Definition::RegionName(entry.texts[0]);
            return session.registry.find(&name.to_entry()).unwrap_or_else(|| {
                let region = session.define(entry);
                session.add_as(&name, |_| region)
            });
        }
        Request::IsRecording => return gate::is_recording().into(),
        Request::BadCall => session.bad_call(format_args!(
            "{}",
            str::from_utf8(entry.texts[0]).unwrap_or_default()
        )),
        Request::SwitchOn | Request::SwitchOff => {
            // The caller needs its location first, or its pause would begin before it.
            record(Event::default());
            gate::switch(matches!(request, Request::SwitchOn), session.clock.now());
            record(Event::default());
        }
        Request::Warn => {
            let [slug, text, _] = entry
                .texts
                .map(|text| str::from_utf8(text).unwrap_or_default());
            session.warn(slug, format_args!("{text}"));
        }
        Request::Finish => lifecycle::finish(None),
    }
    0
}

pub(crate) fn directory() -> Option<&'static CStr> {
    match lifecycle::role() {
        Role::Here(process) => Some(process.session.place.get().directory_name()),
        Role::Elsewhere(primary) => primary.directory(),
        Role::Off | Role::Internal => lifecycle::finished_directory(),
    }
}
